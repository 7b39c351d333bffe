//! Reductions and scans of segments.

use impel_core::{Element, Result};
use impel_primitives::{Fold, Segmentation};
use impel_runtime::Vecs;
use impel_views::{AnyView, Functor, Sink, View, ViewMut, erase};

use super::Segments;
use crate::Device;

#[impel_macros::calls]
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
        let items = erase(&items)?;
        let segments = Segmentation::new(segments.division()?, &items)?;
        self.allocating::<T>(segments.count().view(), &|out| {
            self.fold_segments(&items, &segments, init, op, out)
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
        let items = erase(&items)?;
        let division = segments.division()?;
        let out = division.guard(&items, &erase(&out)?);
        self.fold_segments(&items, &Segmentation::new(division, &items)?, init, op, &out)
    }

    /// [`Self::inclusive_scan`] of each of the [`Segments`]. Each stretch of items outside
    /// them is scanned as one more.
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
        let items = erase(&items)?;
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
        self.scan_segments(&erase(&items)?, &segments, None, op, &erase(&out)?)
    }

    /// [`Self::segmented_inclusive_scan`] that replaces the items.
    pub fn segmented_inclusive_scan_in_place<T: Element>(
        &self,
        inout: impl ViewMut<Item = T>,
        segments: impl Segments,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<()> {
        let items = erase(&inout)?;
        self.scan_segments(&items, &segments, None, op, &items)
    }

    /// [`Self::exclusive_scan`] of each of the [`Segments`]. Each stretch of items outside
    /// them is scanned as one more.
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
        let items = erase(&items)?;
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
        self.scan_segments(&erase(&items)?, &segments, Some(init), op, &erase(&out)?)
    }

    /// [`Self::segmented_exclusive_scan`] that replaces the items.
    pub fn segmented_exclusive_scan_in_place<T: Element>(
        &self,
        inout: impl ViewMut<Item = T>,
        segments: impl Segments,
        init: T,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<()> {
        let items = erase(&inout)?;
        self.scan_segments(&items, &segments, Some(init), op, &items)
    }

    fn fold_segments<T: Element>(
        &self,
        items: &AnyView,
        segments: &Segmentation,
        init: T,
        op: impl Functor<(T, T)>,
        out: &AnyView,
    ) -> Result<()> {
        let fold = Fold::by(&op.erase_functor()?.for_folding());
        let init = AnyView::constant(init, 1);
        let [init, out] = [&init, out].map(|view| view.cast(&fold.kinds));
        self.primitives.segmented_fold(items, segments, Some(&init), &fold, &out)
    }

    /// Scans each segment. The scan is exclusive if there is an `init`, and inclusive if not.
    fn scan_segments<T: Element>(
        &self,
        items: &AnyView,
        segments: &dyn Segments,
        init: Option<T>,
        op: impl Functor<(T, T)>,
        out: &AnyView,
    ) -> Result<()> {
        let division = segments.division()?;
        let out = division.guard(items, out);
        let segments = Segmentation::new(division, items)?;
        let init = init.map(|init| AnyView::constant(init, 1));
        self.primitives.segmented_scan(items, &segments, init.as_ref(), &op.erase_functor()?, &out)
    }
}
