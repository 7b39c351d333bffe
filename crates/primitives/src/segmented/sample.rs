//! Weighted sampling within each segment.

use impel_core::{Error, Float, Kind, Result};
use impel_kernels::SegmentSample;
use impel_macros::functor;
use impel_views::{AnyFunctor, AnyView, Functor, Maximum};

use super::Segmentation;
use crate::sample::checked_weight;
use crate::{Fold, InnerViews, Primitives};

pub fn sample(
    device: &Primitives,
    weights: &AnyView,
    segments: &Segmentation,
    count: usize,
    draw: &AnyFunctor,
    output: &AnyView,
) -> Result<()> {
    Error::check_u32_count(segments.longest(weights))?;
    let output = output.taking(&segments.count().times(count))?.cast(&[Kind::U32]);
    let output = segments.as_results(count, &output);
    let weights = segments.as_ranges(weights);
    let (weights, maximum, scale) = match weights.kinds() {
        [Kind::F64] => arithmetic::<f64>(&weights),
        _ => arithmetic::<f32>(&weights),
    }?;
    let tuning = &device.tuning;
    let ranges = segments.ranges();
    let is_short = weights.bound() / ranges.bound().max(1) <= tuning.short_segment_len;
    let row = if is_short { tuning.short_top_k } else { tuning.segment_sample };
    let (shape, draws_per_cube) = match &tuning.chunks {
        Some(chunks) => (chunks.shape(), chunks.items),
        None => {
            let shape = tuning.staged(row, Kind::U64.words());
            (shape, shape.units)
        }
    };
    if count == 0 {
        return Ok(());
    }
    let batches = ranges.item_count().times(count.div_ceil(draws_per_cube as usize));
    device.launch_over(&batches, 1, shape, |args| SegmentSample {
        shape,
        fold_items: shape.items.next_power_of_two(),
        ranges: ranges.bind(args),
        weights: weights.bind(args),
        maximum: maximum.op.bind(args),
        scale: scale.bind(args),
        draw: draw.bind(args),
        count: args.length(count),
        output: output.bind(args),
    })
}

/// The checked weights as `F`s, the fold that finds the largest, and the functor of a weight and the
/// largest that scales the weight to an integer. The largest becomes 2^31, so no sum overflows.
fn arithmetic<F: Float>(weights: &AnyView) -> Result<(AnyView, Fold, AnyFunctor)> {
    let weights = weights.cast(&[F::KIND]).transform::<F>(checked_weight)?;
    let maximum = Fold::by(&Functor::<(F, F)>::erase_functor(&Maximum)?);
    let unit = F::from(1u32 << 31).expect("a float holds any `u32`");
    let scale = functor!([unit: F] |weight: F, largest: F| {
        if weight > F::zero() { weight / largest * unit } else { F::zero() }
    });
    Ok((weights, maximum, scale.erase_functor()?))
}
