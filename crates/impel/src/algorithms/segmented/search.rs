//! Binary searches within segments.

use impel_core::{Element, Result};
use impel_runtime::DeviceVec;
use impel_views::{AnyOrder, AnyView, Erase, Order, Sink, View, erase};

use super::{Segments, checked, guarded, ranked};
use crate::Device;
use crate::algorithms::Rank;

/// Items, and their segments.
type Segmented<'a> = (&'a dyn Erase, &'a dyn Segments);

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
        let ranks =
            self.ranks::<u32>((&sorted, &segments), (&needles, &needle_segments), &order, false)?;
        self.collected::<u32>(&ranks)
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
        let haystack: Segmented = (&sorted, &segments);
        self.ranks_into::<R>(haystack, (&needles, &needle_segments), &order, false, &erase(&out)?)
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
        let ranks =
            self.ranks::<u32>((&sorted, &segments), (&needles, &needle_segments), &order, true)?;
        self.collected::<u32>(&ranks)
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
        let haystack: Segmented = (&sorted, &segments);
        self.ranks_into::<R>(haystack, (&needles, &needle_segments), &order, true, &erase(&out)?)
    }

    /// Writes [`Self::ranks`] to `out`, unless the device finds that either input has the wrong shape.
    fn ranks_into<R: Rank>(
        &self,
        (sorted, segments): Segmented,
        (needles, needle_segments): Segmented,
        order: &AnyOrder,
        is_upper: bool,
        out: &AnyView,
    ) -> Result<()> {
        let ranks =
            self.ranks::<R>((sorted, segments), (needles, needle_segments), order, is_upper)?;
        let out = guarded(segments, &erase(sorted)?, out)?;
        let out = guarded(needle_segments, &erase(needles)?, &out)?;
        self.primitives.copy(&ranks, &out)
    }

    /// The view of each needle's lower bound, or its upper bound if `is_upper`, as an `R`.
    fn ranks<R: Rank>(
        &self,
        (sorted, segments): Segmented,
        (needles, needle_segments): Segmented,
        order: &AnyOrder,
        is_upper: bool,
    ) -> Result<AnyView> {
        let sorted = erase(sorted)?;
        let needles = erase(needles)?;
        let haystack = (&sorted, &ranked::<R>(segments, &sorted)?);
        let queries = (&needles, &checked(needle_segments, &needles)?);
        Ok(self.primitives.ranks_in_segments(haystack, queries, order, is_upper)?.cast(&[R::KIND]))
    }
}
