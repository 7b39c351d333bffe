//! The first few items of each segment, the item at a rank, and the extremes.

use impel_core::{Element, Error, Result};
use impel_primitives::{Extreme, InnerViews, Ranks, Segmentation, Total};
use impel_runtime::{Columns, Count, DeviceVec, Vecs};
use impel_views::{AnyOrder, AnyView, Order, Sink, View, erase};

use super::{Segments, ranked};
use crate::Device;
use crate::algorithms::Rank;

/// The one item that a call picks from each segment.
#[derive(Clone, Copy)]
enum Pick {
    Extreme(Extreme),
    Rank(usize),
}

#[impel_macros::calls]
impl Device {
    /// [`Self::top_k`] of each of the [`Segments`], one after another: `k` items from each, or all
    /// from one that has fewer. Positions count from the start of the segment.
    ///
    /// A `k` up to 1,024 takes at most four launches, and two for equal segments. It waits to learn
    /// the result's length, unless the segments are equal and the host knows their number.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (largest, columns) = gpu.segmented_top_k(&gpu.upload(&[3u32, 1, 2, 7, 8, 9])?, rows(3), 2, Descending)?;
    /// assert_eq!((largest.to_vec()?, columns.to_vec()?), (vec![3, 2, 9, 8], vec![0, 2, 2, 1]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn segmented_top_k<V: View>(
        &self,
        items: V,
        segments: impl Segments,
        k: usize,
        order: impl Order<V::Item>,
    ) -> Result<(Vecs<V::Item>, DeviceVec<u32>)> {
        let items = erase(&items)?;
        let segments = ranked::<u32>(segments.division()?, &items)?;
        let order = order.erase_order()?;
        let (ranks, total) = self.primitives.packed_ranks(&items, &segments, k)?;
        let len = match total {
            Total::Derived(len) => self.primitives.exact_len(len.view())?,
            Total::Summed(count) => count.read()?,
        };
        let out = Columns::new(self.context(), <(V::Item, u32)>::LAYOUT, len)?;
        self.primitives.segmented_select(
            &items,
            &segments,
            &order,
            &ranks,
            &out.view()?.unnumbered(),
        )?;
        Ok(out.finish::<(V::Item, u32)>(len))
    }

    /// [`Self::segmented_top_k`] to the start of two sinks, which must be equally long. It returns the
    /// length of the whole result. Sinks that are shorter get its first items, and that is no error.
    pub fn segmented_top_k_into<V: View, R: Rank>(
        &self,
        items: V,
        segments: impl Segments,
        k: usize,
        order: impl Order<V::Item>,
        out: impl Sink<Item = V::Item>,
        positions: impl Sink<Item = R>,
    ) -> Result<Count> {
        let items = erase(&items)?;
        let segments = ranked::<R>(segments.division()?, &items)?;
        let out = erase(&(out, positions))?.unnumbered();
        let (ranks, total) = self.primitives.packed_ranks(&items, &segments, k)?;
        self.primitives.segmented_select(&items, &segments, &order.erase_order()?, &ranks, &out)?;
        match total {
            Total::Derived(len) => self.primitives.measure(len.view()),
            Total::Summed(count) => Ok(count),
        }
    }

    /// [`Self::min_element`] of each of the [`Segments`]: the items, and their positions, which count
    /// from the start of the segment. An empty segment gives an item of zeros and the position
    /// `u32::MAX`. It waits only if the number of segments is a [`Count`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let starts = gpu.upload(&[0u32, 3, 3, 5])?;
    /// let (least, at) = gpu.segmented_min_element(&gpu.upload(&[4u32, 2, 2, 9, 7])?, offsets(&starts), Ascending)?;
    /// assert_eq!((least.to_vec()?, at.to_vec()?), (vec![2, 0, 7], vec![1, u32::MAX, 1]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "argmin")]
    pub fn segmented_min_element<V: View>(
        &self,
        items: V,
        segments: impl Segments,
        order: impl Order<V::Item>,
    ) -> Result<(Vecs<V::Item>, DeviceVec<u32>)> {
        self.picked(items, &segments, Pick::Extreme(Extreme::Least), order)
    }

    /// [`Self::segmented_min_element`] to two sinks, which must each have an item for each segment. The
    /// position of an empty segment has all its bits set.
    pub fn segmented_min_element_into<V: View, R: Rank>(
        &self,
        items: V,
        segments: impl Segments,
        order: impl Order<V::Item>,
        out: impl Sink<Item = V::Item>,
        positions: impl Sink<Item = R>,
    ) -> Result<()> {
        let out = erase(&(out, positions))?;
        self.pick_into::<V, R>(items, &segments, Pick::Extreme(Extreme::Least), order, &out)
    }

    /// [`Self::max_element`] of each of the [`Segments`]. See [`Self::segmented_min_element`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let logits = gpu.upload(&[0.5f32, 3.0, 3.0, 8.0, -1.0, 2.0])?;
    /// let (largest, at) = gpu.segmented_max_element(&logits, rows(3), Ascending)?;
    /// assert_eq!((largest.to_vec()?, at.to_vec()?), (vec![3.0, 8.0], vec![1, 0]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "argmax")]
    pub fn segmented_max_element<V: View>(
        &self,
        items: V,
        segments: impl Segments,
        order: impl Order<V::Item>,
    ) -> Result<(Vecs<V::Item>, DeviceVec<u32>)> {
        self.picked(items, &segments, Pick::Extreme(Extreme::Greatest), order)
    }

    /// [`Self::segmented_max_element`] to two sinks. See [`Self::segmented_min_element_into`].
    pub fn segmented_max_element_into<V: View, R: Rank>(
        &self,
        items: V,
        segments: impl Segments,
        order: impl Order<V::Item>,
        out: impl Sink<Item = V::Item>,
        positions: impl Sink<Item = R>,
    ) -> Result<()> {
        let out = erase(&(out, positions))?;
        self.pick_into::<V, R>(items, &segments, Pick::Extreme(Extreme::Greatest), order, &out)
    }

    /// [`Self::nth_element`] of each of the [`Segments`], with results as
    /// [`Self::segmented_min_element`] gives them. A segment with no rank `n` counts as empty, but if
    /// the segments are equal that is an error.
    ///
    /// It sorts no copy of the items, unless the order is a comparator and `n` is 1,024 or more.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (medians, at) = gpu.segmented_nth_element(&gpu.upload(&[3u32, 1, 2, 8, 9, 7])?, rows(3), 1, Ascending)?;
    /// assert_eq!((medians.to_vec()?, at.to_vec()?), (vec![2, 8], vec![2, 0]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "kthvalue", alias = "median")]
    pub fn segmented_nth_element<V: View>(
        &self,
        items: V,
        segments: impl Segments,
        n: usize,
        order: impl Order<V::Item>,
    ) -> Result<(Vecs<V::Item>, DeviceVec<u32>)> {
        self.picked(items, &segments, Pick::Rank(n), order)
    }

    /// [`Self::segmented_nth_element`] to two sinks. See [`Self::segmented_min_element_into`].
    pub fn segmented_nth_element_into<V: View, R: Rank>(
        &self,
        items: V,
        segments: impl Segments,
        n: usize,
        order: impl Order<V::Item>,
        out: impl Sink<Item = V::Item>,
        positions: impl Sink<Item = R>,
    ) -> Result<()> {
        self.pick_into::<V, R>(items, &segments, Pick::Rank(n), order, &erase(&(out, positions))?)
    }

    fn picked<V: View>(
        &self,
        items: V,
        segments: &dyn Segments,
        pick: Pick,
        order: impl Order<V::Item>,
    ) -> Result<(Vecs<V::Item>, DeviceVec<u32>)> {
        let items = erase(&items)?;
        let segments = ranked::<u32>(segments.division()?, &items)?;
        let order = order.erase_order()?;
        self.allocating::<(V::Item, u32)>(segments.count().view(), &|out| {
            self.pick(&items, &segments, pick, &order, out)
        })
    }

    fn pick_into<V: View, R: Rank>(
        &self,
        items: V,
        segments: &dyn Segments,
        pick: Pick,
        order: impl Order<V::Item>,
        out: &AnyView,
    ) -> Result<()> {
        let items = erase(&items)?;
        let division = segments.division()?;
        let out = division.guard(&items, out);
        self.pick(&items, &ranked::<R>(division, &items)?, pick, &order.erase_order()?, &out)
    }

    /// Writes the picked item of each segment, and then its position.
    fn pick(
        &self,
        items: &AnyView,
        segments: &Segmentation,
        pick: Pick,
        order: &AnyOrder,
        out: &AnyView,
    ) -> Result<()> {
        let out = out.unnumbered();
        match (pick, segments) {
            (Pick::Extreme(which), _) => {
                self.primitives.segmented_extreme(items, segments, order, which, &out)
            }
            (Pick::Rank(n), Segmentation::Equal(axis))
                if n >= axis.len && segments.count().bound() > 0 =>
            {
                Err(Error::InvalidArgument(format!(
                    "segments of {} items have no rank {n}",
                    axis.len
                )))
            }
            (Pick::Rank(n), _) => {
                let rank = Ranks::Only(n.min(segments.longest(items)));
                self.primitives.segmented_select(items, segments, order, &rank, &out)
            }
        }
    }
}
