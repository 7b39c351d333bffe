//! Histograms.

mod bins;
mod even;

pub use bins::{Bins, Edges, EvenBins, edges, even_bins};
pub use even::BinNumber;
use impel_core::{Error, Result};
use impel_kernels::{CountBins, Counters};
use impel_runtime::{Column, DeviceVec};
use impel_views::{Bind, Sink, View};

use super::carry::counter_kind;
use super::{Cast, Rank, Span, bound, check_count};
use crate::Device;

/// The most tiles for one cube, which keeps its loop short and its counts within 32 bits.
const MAX_ROUNDS: usize = 256;

#[impel_macros::spans]
impl Device {
    /// Counts the items in each of the [`Bins`]. Those outside every bin are not counted, and nor
    /// are NaNs. It waits only if the number of edges is a [`Count`](crate::Count).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let x = gpu.upload(&[0.5f32, 1.0, 1.5, 4.0, -1.0, f32::NAN])?;
    /// assert_eq!(gpu.histogram(&x, even_bins(0.0..4.0, 4))?.to_vec()?, [1, 2, 0, 0]);
    /// assert_eq!(gpu.histogram(&x, edges(&gpu.upload(&[-5.0, 1.0, 9.0])?))?.to_vec()?, [2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "bincount")]
    pub fn histogram<V: View>(&self, items: V, bins: impl Bins<V::Item>) -> Result<DeviceVec<u32>> {
        let (all, assigned) = (bins.checked(self)?, bins.assign(items)?);
        self.allocating::<u32>(&all, &|out| self.write_histogram::<u32>(&assigned, &all, out))
    }

    /// [`Self::histogram`] to `out`, which must have an item for each bin.
    pub fn histogram_into<V: View, R: Rank>(
        &self,
        items: V,
        bins: impl Bins<V::Item>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        self.write_histogram::<R>(&bins.assign(items)?, &bins.checked(self)?, &out)
    }

    fn write_histogram<R: Rank>(
        &self,
        assigned: &dyn Bind,
        bins: &dyn Bind,
        out: &dyn Bind,
    ) -> Result<()> {
        check_count::<R>(bound(assigned)?)?;
        let len = Span(&(bins, out));
        let counts = self.count_bins(assigned, bound(&len)?)?;
        self.copy_first(len, &Cast(&counts, R::KIND), out, R::KIND.words())
    }

    /// How often each number below `bins` is in `input`, as integers of the [`counter_kind`].
    pub(super) fn count_bins(&self, input: &dyn Bind, bins: usize) -> Result<Column> {
        Error::check_limit("bins", bins as u64, u32::MAX.into())?;
        let len = bound(input)?;
        let counter = counter_kind(len);
        let counts = Column::zeroed(&self.context, vec![counter], bins)?;
        let (shape, words) =
            (self.tuning.in_registers(self.tuning.histogram, 1), self.tuning.histogram_counters);
        let rounds = shape.tiles(len).div_ceil(self.tuning.resident_cubes).min(MAX_ROUNDS);
        self.context.launch(shape.tiles(len).div_ceil(rounds), |args| {
            let counters = match (words as usize / bins.max(1)).checked_ilog2() {
                Some(log) => Counters::Copies(args.length(log.min(5) as usize)),
                None => Counters::Cache,
            };
            Ok(CountBins {
                shape,
                words,
                counters,
                counter,
                rounds: args.length(rounds),
                len: Span(input).bind(args)?,
                input: input.bind(args)?,
                bins: args.length(bins),
                counts: counts.slot(args)?,
            })
        })?;
        Ok(counts)
    }
}
