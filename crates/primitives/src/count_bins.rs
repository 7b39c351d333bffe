//! Histograms.

use impel_core::{Error, Result};
use impel_kernels::{CountBins, Counters};
use impel_runtime::Column;
use impel_views::AnyView;

use crate::{InnerViews, Primitives, counter_kind};

pub fn count_bins(device: &Primitives, input: &AnyView, bins: usize) -> Result<AnyView> {
    Error::check_limit("bins", bins as u64, u32::MAX.into())?;
    let tuning = &device.tuning;
    let len = input.item_count();
    let counter = counter_kind(len.bound());
    let counts = Column::zeroed(&device.context, &[counter], bins)?;
    let shape = tuning.into_counters(tuning.histogram, 1);
    let tiles = shape.tiles(len.bound());
    let rounds = tiles.div_ceil(tuning.cubes_to_fill(shape)).min(tuning.histogram_rounds);
    let words = tuning.histogram_counters;
    device.launch_over(&len, rounds * shape.tile() as usize, shape, |args| CountBins {
        shape,
        words,
        counters: Counters::new(words, bins, args),
        counter,
        rounds: args.length(rounds),
        len: len.bind(args),
        input: input.bind(args),
        bins: args.length(bins),
        counts: counts.slot(args),
    })?;
    Ok(counts.view())
}
