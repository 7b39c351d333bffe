//! Sorts of segments, and what follows from them.

use impel_core::{Element, Layout, Result};
use impel_runtime::{Column, Columns, Count, DeviceVec, Vecs};
use impel_views::{Bind, Counts, Order, Plus, Sequence, Sink, View, ViewMut, constant};

use super::{Bounds, Segments};
use crate::Device;
use crate::algorithms::sort_order::{SortOrder, erased};
use crate::algorithms::{Clip, Rank, Span, Typed, bound, check_count, untyped};
use crate::prelude::functor;

/// A copy of the items with each segment sorted, and where in its segment each was.
struct Sorted<R> {
    items: Column,
    sources: DeviceVec<R>,
}

#[impel_macros::spans]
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
        self.sort_in_place(
            &inout,
            &M::Item::LAYOUT.kinds(),
            &erased(order),
            Some(&self.bounds(&segments, &inout)?),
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
        let (pairs, kinds) = ((keys, values), <(K::Item, M::Item)>::LAYOUT.kinds());
        self.sort_in_place(&pairs, &kinds, &erased(order), Some(&self.bounds(&segments, &pairs)?))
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
        let bounds = self.bounds(&segments, &items)?;
        let mut sources =
            self.sorted_copy(&items, V::Item::LAYOUT, &bounds, &erased(order))?.sources;
        sources.truncate(self.exact_len(&items)?);
        Ok(sources)
    }

    /// [`Self::segmented_argsort`] to `out`, which must be as long as `items`.
    pub fn segmented_argsort_into<V: View, R: Rank>(
        &self,
        items: V,
        segments: impl Segments,
        order: impl Order<V::Item>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        let (len, bounds) = (Span(&(&items, &out as &dyn Bind)), self.bounds(&segments, &items)?);
        bound(&len)?;
        let sorted = self.sorted_copy::<R>(&items, V::Item::LAYOUT, &bounds, &erased(order))?;
        self.copy_first(len, &&sorted.sources, &out, R::KIND.words())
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
        let (bounds, item) = (self.bounds(&segments, &items)?, V::Item::LAYOUT);
        let most = bound(&items)?.min(k.saturating_mul(bound(&bounds.ranges())?));
        let out = Columns::new(&self.context, <(V::Item, u32)>::LAYOUT, most)?;
        let sorted = self.sorted_copy::<u32>(&items, item, &bounds, &erased(order))?;
        let count = self.write_firsts::<V::Item, u32>(&sorted, &bounds, k, &out)?;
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
        let bounds = self.bounds(&segments, &items)?;
        let sorted = self.sorted_copy::<R>(&items, V::Item::LAYOUT, &bounds, &erased(order))?;
        self.write_firsts::<V::Item, R>(&sorted, &bounds, k, &(out, positions))
    }

    fn sorted_copy<R: Rank>(
        &self,
        items: &dyn Bind,
        item: Layout,
        bounds: &Bounds,
        order: &dyn SortOrder,
    ) -> Result<Sorted<R>> {
        let len = bound(items)?;
        check_count::<R>(bounds.lengths()?.1)?;
        let sorted = Sorted {
            items: Column::new(&self.context, item.kinds(), len)?,
            sources: self.scratch(len)?,
        };
        self.copy_erased(items, &sorted.items, item.words())?;
        self.scan_runs(
            &self.heads(bounds)?,
            &constant(R::one(), len),
            Some(R::zero()),
            Plus,
            &&sorted.sources,
        )?;
        let kinds = [item.kinds(), vec![R::KIND]].concat();
        self.sort_in_place(
            &Clip((&sorted.items, &sorted.sources), items),
            &kinds,
            order,
            Some(bounds),
        )?;
        Ok(sorted)
    }

    fn write_firsts<T: Element, R: Rank>(
        &self,
        sorted: &Sorted<R>,
        bounds: &Bounds,
        k: usize,
        out: &dyn Bind,
    ) -> Result<Count> {
        let (k, ranges) = (k as u64, bounds.ranges());
        let sizes =
            ranges.transform(functor!([k: u64] |start: u64, end: u64| (end - start).min(k)));
        let ends = self.ends(&sizes)?;
        let expansion = self.expansion(&ends, out.extent(Counts::Unread)?.known())?;
        let starts = Typed::<u64, _>::new(bounds);
        let place = functor!([starts: [u64]] |segment: u64, rank: u64| starts[segment] + rank);
        let places = Typed::new(Clip(&expansion, out)).transform(place);
        self.copy_first(
            Span(&places),
            &untyped((&sorted.items, &sorted.sources)).permute(places),
            out,
            <(T, R)>::LAYOUT.words(),
        )?;
        self.total(&ends)
    }
}
