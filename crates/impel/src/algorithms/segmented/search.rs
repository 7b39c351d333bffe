//! Binary searches within segments.

use impel_core::{Element, Result};
use impel_primitives::{Division, Primitives, Segmentation};
use impel_runtime::DeviceVec;
use impel_views::{AnyOrder, AnyView, Erase, Order, Sink, View, erase};

use super::{Segments, ranked};
use crate::Device;
use crate::algorithms::Rank;

#[impel_macros::calls]
impl Device {
    /// [`Self::lower_bound`] in each of the [`Segments`] of `sorted`. The needles have as many segments
    /// of their own, and those of segment `i` search segment `i`. Ranks count from the start of the
    /// segment, and a needle in no segment gives zero.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (sorted, needles) = (gpu.upload(&[1, 3, 5, 10, 30, 50])?, gpu.upload(&[3, 9, 3, 31])?);
    /// let ranks = gpu.segmented_lower_bound(&sorted, rows(3), &needles, rows(2), Ascending)?;
    /// assert_eq!(ranks.to_vec()?, [1, 3, 0, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "searchsorted")]
    pub fn segmented_lower_bound<T: Element>(
        &self,
        sorted: impl View<Item = T>,
        segments: impl Segments,
        needles: impl View<Item = T>,
        needle_segments: impl Segments,
        order: impl Order<T>,
    ) -> Result<DeviceVec<u32>> {
        let order = order.erase_order()?;
        let search = Search::new((&sorted, &segments), (&needles, &needle_segments), order)?;
        self.collected::<u32>(&search.ranks::<u32>(&self.primitives, false)?)
    }

    /// [`Self::segmented_lower_bound`] to `out`, which must be as long as `needles`.
    pub fn segmented_lower_bound_into<T: Element, R: Rank>(
        &self,
        sorted: impl View<Item = T>,
        segments: impl Segments,
        needles: impl View<Item = T>,
        needle_segments: impl Segments,
        order: impl Order<T>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        let order = order.erase_order()?;
        let search = Search::new((&sorted, &segments), (&needles, &needle_segments), order)?;
        search.write::<R>(&self.primitives, false, &erase(&out)?)
    }

    /// [`Self::upper_bound`] in each of the [`Segments`] of `sorted`. See
    /// [`Self::segmented_lower_bound`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (sorted, needles) = (gpu.upload(&[1, 3, 3, 10, 30, 50])?, gpu.upload(&[3, 30])?);
    /// let ranks = gpu.segmented_upper_bound(&sorted, rows(3), &needles, rows(1), Ascending)?;
    /// assert_eq!(ranks.to_vec()?, [3, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn segmented_upper_bound<T: Element>(
        &self,
        sorted: impl View<Item = T>,
        segments: impl Segments,
        needles: impl View<Item = T>,
        needle_segments: impl Segments,
        order: impl Order<T>,
    ) -> Result<DeviceVec<u32>> {
        let order = order.erase_order()?;
        let search = Search::new((&sorted, &segments), (&needles, &needle_segments), order)?;
        self.collected::<u32>(&search.ranks::<u32>(&self.primitives, true)?)
    }

    /// [`Self::segmented_upper_bound`] to `out`, which must be as long as `needles`.
    pub fn segmented_upper_bound_into<T: Element, R: Rank>(
        &self,
        sorted: impl View<Item = T>,
        segments: impl Segments,
        needles: impl View<Item = T>,
        needle_segments: impl Segments,
        order: impl Order<T>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        let order = order.erase_order()?;
        let search = Search::new((&sorted, &segments), (&needles, &needle_segments), order)?;
        search.write::<R>(&self.primitives, true, &erase(&out)?)
    }
}

/// The erased arguments of a search.
struct Search {
    sorted: AnyView,
    division: Division,
    needles: AnyView,
    needle_division: Division,
    order: AnyOrder,
}

impl Search {
    fn new(
        (sorted, segments): (&dyn Erase, &dyn Segments),
        (needles, needle_segments): (&dyn Erase, &dyn Segments),
        order: AnyOrder,
    ) -> Result<Self> {
        Ok(Self {
            sorted: erase(sorted)?,
            needles: erase(needles)?,
            division: segments.division()?,
            needle_division: needle_segments.division()?,
            order,
        })
    }

    /// The view of each needle's lower bound, or its upper bound if `is_upper`, as an `R`.
    fn ranks<R: Rank>(self, device: &Primitives, is_upper: bool) -> Result<AnyView> {
        let haystack = (&self.sorted, &ranked::<R>(self.division, &self.sorted)?);
        let queries = (&self.needles, &Segmentation::new(self.needle_division, &self.needles)?);
        Ok(device.ranks_in_segments(haystack, queries, &self.order, is_upper)?.cast(&[R::KIND]))
    }

    /// Writes [`Self::ranks`] to `out`, unless the device finds that either input has the wrong shape.
    fn write<R: Rank>(self, device: &Primitives, is_upper: bool, out: &AnyView) -> Result<()> {
        let out = self.division.guard(&self.sorted, out);
        let out = self.needle_division.guard(&self.needles, &out);
        device.copy(&self.ranks::<R>(device, is_upper)?, &out)
    }
}
