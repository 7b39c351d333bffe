//! Reductions and scans of segments. Tiles take equal shares of the items, wherever segments end.

use impel_core::{Element, Result};
use impel_runtime::Vecs;
use impel_views::{Bind, Functor, Plus, Sequence, Sink, View, ViewMut, constant, discard};

use super::{Bounds, Segments};
use crate::Device;
use crate::algorithms::runs::Stream;
use crate::algorithms::{Span, Typed, bound};
use crate::prelude::functor;

#[impel_macros::spans]
impl Device {
    /// [`Self::reduce`] of each of the [`Segments`], so an empty one gives `init`. It waits only if
    /// their number is a [`Count`](crate::Count).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let starts = gpu.upload(&[0u32, 2, 2, 5])?;
    /// let sums = gpu.segmented_reduce(counter(1u32, 5), offsets(&starts), 0, Plus)?;
    /// assert_eq!(sums.to_vec()?, [3, 0, 12]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn segmented_reduce<T: Element>(
        &self,
        items: impl View<Item = T>,
        segments: impl Segments,
        init: T,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<Vecs<T>> {
        let bounds = self.bounds(&segments, &items)?;
        self.allocating::<T>(&bounds.ranges(), &|out| {
            self.fold_segments(&items, &bounds, init, op, out)
        })
    }

    /// [`Self::segmented_reduce`] to `out`, which must have an item for each segment.
    pub fn segmented_reduce_into<T: Element>(
        &self,
        items: impl View<Item = T>,
        segments: impl Segments,
        init: T,
        op: impl Functor<(T, T), Output = T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        self.fold_segments(&items, &self.bounds(&segments, &items)?, init, op, &out)
    }

    /// [`Self::inclusive_scan`] of each of the [`Segments`]. Items before the first segment are scanned as
    /// one more, and so are those after the last.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let sums = gpu.segmented_inclusive_scan(counter(1u32, 6), rows(3), Plus)?;
    /// assert_eq!(sums.to_vec()?, [1, 3, 6, 4, 9, 15]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn segmented_inclusive_scan<T: Element>(
        &self,
        items: impl View<Item = T>,
        segments: impl Segments,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<Vecs<T>> {
        self.allocating::<T>(&items, &|out| self.scan_segments(&items, &segments, None, op, out))
    }

    /// [`Self::segmented_inclusive_scan`] to `out`, which must be as long as `items`.
    pub fn segmented_inclusive_scan_into<T: Element>(
        &self,
        items: impl View<Item = T>,
        segments: impl Segments,
        op: impl Functor<(T, T), Output = T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        self.scan_segments(&items, &segments, None, op, &out)
    }

    /// [`Self::segmented_inclusive_scan`] that replaces the items.
    pub fn segmented_inclusive_scan_in_place<T: Element>(
        &self,
        inout: impl ViewMut<Item = T>,
        segments: impl Segments,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<()> {
        self.scan_segments(&inout, &segments, None, op, &inout)
    }

    /// [`Self::exclusive_scan`] of each of the [`Segments`]. Items before the first segment are scanned as
    /// one more, and so are those after the last.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let starts = gpu.upload(&[0u32, 2, 2, 5])?;
    /// let ranks = gpu.segmented_exclusive_scan(constant(1u32, 5), offsets(&starts), 0, Plus)?;
    /// assert_eq!(ranks.to_vec()?, [0, 1, 0, 1, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn segmented_exclusive_scan<T: Element>(
        &self,
        items: impl View<Item = T>,
        segments: impl Segments,
        init: T,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<Vecs<T>> {
        self.allocating::<T>(&items, &|out| {
            self.scan_segments(&items, &segments, Some(init), op, out)
        })
    }

    /// [`Self::segmented_exclusive_scan`] to `out`, which must be as long as `items`.
    pub fn segmented_exclusive_scan_into<T: Element>(
        &self,
        items: impl View<Item = T>,
        segments: impl Segments,
        init: T,
        op: impl Functor<(T, T), Output = T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        self.scan_segments(&items, &segments, Some(init), op, &out)
    }

    /// [`Self::segmented_exclusive_scan`] that replaces the items.
    pub fn segmented_exclusive_scan_in_place<T: Element>(
        &self,
        inout: impl ViewMut<Item = T>,
        segments: impl Segments,
        init: T,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<()> {
        self.scan_segments(&inout, &segments, Some(init), op, &inout)
    }

    fn scan_segments<T: Element>(
        &self,
        items: &dyn Bind,
        segments: &dyn Segments,
        init: Option<T>,
        op: impl Functor<(T, T), Output = T>,
        out: &dyn Bind,
    ) -> Result<()> {
        self.scan_runs(&self.heads(&self.bounds(segments, items)?)?, items, init, op, out)
    }

    /// Folds each run between two heads, and then gives each segment that has items its own.
    fn fold_segments<T: Element>(
        &self,
        items: &dyn Bind,
        bounds: &Bounds,
        init: T,
        op: impl Functor<(T, T), Output = T>,
        out: &dyn Bind,
    ) -> Result<()> {
        let (ranges, heads) = (bounds.ranges(), self.heads(bounds)?);
        let segments = bound(&(ranges, out))?;
        // The first is of the items before every segment, if there are any.
        let (folds, mut runs) = (self.scratch::<T>(segments + 1)?, self.scratch::<u64>(segments)?);
        let (keys, values) = (Span(items), Typed::<T, _>::new(items));
        self.fold_runs(
            &heads,
            [Stream::new(&keys, &discard::<()>()), Stream::new(&values, &&folds)],
            &|args| op.function(args),
        )?;

        let has_items = ranges.transform(functor!(|start: u64, end: u64| start < end));
        self.exclusive_scan_into(
            has_items.transform(functor!(|flag: bool| u64::from(flag))),
            0,
            Plus,
            &mut runs,
        )?;
        let starts = Typed::<u64, _>::new(bounds);
        let totals = (constant(init, folds.len()), &folds).transform(op);
        let result = functor!([totals: [T], starts: [u64], init: T] |has_items: bool, run: u64| {
            if has_items { totals[run + u64::from(starts[0] > 0)] } else { init }
        });
        self.copy_erased(&(has_items, &runs).transform(result), out, T::LAYOUT.words())
    }
}
