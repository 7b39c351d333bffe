//! Sorts of segments, and what follows from them.

use impel_core::{Element, Kind, Result};
use impel_primitives::{Clamp, ItemCount, SegmentBounds};
use impel_runtime::{Columns, Count, DeviceVec, Vecs};
use impel_views::{AnyView, ByKey, Order, Sink, View, ViewMut, erase};

use super::Segments;
use crate::Device;
use crate::algorithms::{Rank, check_count};

#[impel_macros::calls]
impl Device {
    /// [`Self::sort`] of each of the [`Segments`]. Items outside them stay as they are.
    ///
    /// Short segments sort in registers, middle ones in shared memory and long ones by radix, and
    /// the device sorts out which are which.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut x = gpu.upload(&[3, 1, 2, 9, 7, 8])?;
    /// gpu.segmented_sort(&mut x, rows(3), Descending)?;
    /// assert_eq!(x.to_vec()?, [3, 2, 1, 9, 8, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn segmented_sort<M: ViewMut>(
        &self,
        inout: M,
        segments: impl Segments,
        order: impl Order<M::Item>,
    ) -> Result<()> {
        let items = erase(&inout)?;
        self.primitives.segmented_sort(
            &items,
            &self.bounds(&segments, &items, Clamp::Ascending)?,
            &order.erase_order()?,
        )
    }

    /// [`Self::sort_by_key`] of each of the [`Segments`]. See [`Self::segmented_sort`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (mut keys, mut values) = (gpu.upload(&[2, 1, 5, 4, 3])?, gpu.upload(b"abcde")?);
    /// gpu.segmented_sort_by_key(&mut keys, &mut values, offsets(&gpu.upload(&[0, 2, 5])?), Ascending)?;
    /// assert_eq!(values.to_vec()?, b"baedc");
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn segmented_sort_by_key<K: ViewMut, M: ViewMut>(
        &self,
        keys: K,
        values: M,
        segments: impl Segments,
        order: impl Order<K::Item>,
    ) -> Result<()> {
        self.segmented_sort((keys, values), segments, ByKey(order))
    }

    /// [`Self::argsort`] of each of the [`Segments`]. Positions count from the start of the segment.
    /// Items before the first segment are numbered in their order, and so are those after the last.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let x = gpu.upload(&[3, 1, 2, 9, 7, 8])?;
    /// assert_eq!(gpu.segmented_argsort(&x, rows(3), Ascending)?.to_vec()?, [1, 2, 0, 1, 2, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn segmented_argsort<V: View>(
        &self,
        items: V,
        segments: impl Segments,
        order: impl Order<V::Item>,
    ) -> Result<DeviceVec<u32>> {
        let items = erase(&items)?;
        let bounds = self.ranked_bounds::<u32>(&segments, &items)?;
        let order = order.erase_order()?;
        self.allocating::<u32>(&items, &|out| {
            self.primitives.segmented_sorted_copy(&items, &bounds, &order, out).map(drop)
        })
    }

    /// [`Self::segmented_argsort`] to `out`, which must be as long as `items`.
    pub fn segmented_argsort_into<V: View, R: Rank>(
        &self,
        items: V,
        segments: impl Segments,
        order: impl Order<V::Item>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        let items = erase(&items)?;
        let bounds = self.ranked_bounds::<R>(&segments, &items)?;
        let out = erase(&out)?;
        let len = ItemCount::common([&items, &out])?;
        let sources = self.primitives.scratch(&[R::KIND], items.bound())?;
        self.primitives.segmented_sorted_copy(&items, &bounds, &order.erase_order()?, &sources)?;
        self.primitives.map(&len, &sources, &out)
    }

    /// [`Self::top_k`] of each of the [`Segments`], one after another: `k` items from each, or all
    /// from one that has fewer. Positions count from the start of the segment.
    ///
    /// It sorts a copy of each segment, and waits to learn the result's length.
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
        let bounds = self.ranked_bounds::<u32>(&segments, &items)?;
        let most = items.bound().min(k.saturating_mul(bounds.ranges.bound()));
        let out = Columns::new(self.context(), <(V::Item, u32)>::LAYOUT, most)?;
        let order = order.erase_order()?;
        let count =
            self.primitives.segmented_top(&items, &bounds, &order, k, Kind::U32, &out.view()?)?;
        Ok(out.finish::<(V::Item, u32)>(count.read()?))
    }

    /// [`Self::segmented_top_k`] to the start of two sinks, as [`Self::expand_into`] writes.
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
        let bounds = self.ranked_bounds::<R>(&segments, &items)?;
        let out = erase(&(out, positions))?;
        self.primitives.segmented_top(&items, &bounds, &order.erase_order()?, k, R::KIND, &out)
    }

    /// Checks the segments, and that `R` can number the items of each.
    fn ranked_bounds<R: Rank>(
        &self,
        segments: &dyn Segments,
        items: &AnyView,
    ) -> Result<SegmentBounds> {
        let bounds = self.bounds(segments, items, Clamp::Ascending)?;
        check_count::<R>(bounds.longest).map(|()| bounds)
    }
}
