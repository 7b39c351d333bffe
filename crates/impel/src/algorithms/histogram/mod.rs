//! Histograms.

mod bins;
mod even;

pub use bins::{Bins, Edges, EvenBins, edges, even_bins};
pub use even::BinNumber;
use impel_core::Result;
use impel_primitives::ItemCount;
use impel_runtime::DeviceVec;
use impel_views::{AnyView, Sink, View, erase};

use super::{Rank, check_count};
use crate::Device;

#[impel_macros::calls]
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
        let all = bins.checked(self)?;
        let assigned = erase(&bins.assign(items)?)?;
        self.allocating::<u32>(&all, &|out| self.write_histogram::<u32>(&assigned, &all, out))
    }

    /// [`Self::histogram`] to `out`, which must have an item for each bin.
    pub fn histogram_into<V: View, R: Rank>(
        &self,
        items: V,
        bins: impl Bins<V::Item>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        self.write_histogram::<R>(
            &erase(&bins.assign(items)?)?,
            &bins.checked(self)?,
            &erase(&out)?,
        )
    }

    /// Counts the `assigned` bin numbers. `bins` has an item for each bin.
    fn write_histogram<R: Rank>(
        &self,
        assigned: &AnyView,
        bins: &AnyView,
        out: &AnyView,
    ) -> Result<()> {
        check_count::<R>(assigned.bound())?;
        let len = ItemCount::common([bins, out])?;
        let counts = self.primitives.count_bins(assigned, len.bound())?;
        self.primitives.map(&len, &counts.cast(&[R::KIND]), out)
    }
}
