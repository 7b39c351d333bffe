//! Sorted keys, laid out for many searches.

mod capture;

use std::fmt;
use std::marker::PhantomData;

use impel_core::{Element, Float, Kind, Number, Result};
use impel_kernels::{IndexLayout, SearchKind};
use impel_primitives::{Primitives, StoredIndex, check_haystack};
use impel_runtime::Scalar;
use impel_views::{AnyView, Ascending, Counts, Erase, Order, Sequence, View, erase};

use crate::Device;

/// A copy of sorted keys, laid out so that a search touches little memory.
///
/// [`Device::search_index`] makes one. Its searches give exactly what those of [`Device`] give, but
/// as lazy views, which fuse into the call that consumes them.
///
/// ```
/// # use impel::prelude::*;
/// # let gpu = Device::open()?;
/// let index = gpu.search_index(&gpu.upload(&[10u32, 20, 20, 30])?, Ascending)?;
/// let needles = gpu.upload(&[20, 5, 25])?;
/// assert_eq!(gpu.collect(index.lower_bound(&needles))?.to_vec()?, [1, 0, 3]);
/// assert_eq!(gpu.copy_if(&needles, index.binary_search(&needles))?.to_vec()?, [20]);
///
/// // A functor can capture the index, and search it for one needle at a time.
/// let within_ten = functor!([index: &SearchIndex<u32>] |x: u32| {
///     index.upper_bound(x + 10) - index.lower_bound(x)
/// });
/// assert_eq!(gpu.collect(needles.transform(within_ten))?.to_vec()?, [3, 1, 1]);
/// # Ok::<(), impel::Error>(())
/// ```
pub struct SearchIndex<T, O = Ascending> {
    device: Device,
    stored: StoredIndex,
    order: O,
    item: PhantomData<T>,
}

#[impel_macros::calls]
impl Device {
    /// Builds a [`SearchIndex`] of `sorted`, which must be sorted by `order`, in the layout that
    /// suits its size. It waits only if the view's length is a [`Count`](crate::Count).
    pub fn search_index<T: Element, O: Order<T>>(
        &self,
        sorted: impl View<Item = T>,
        order: O,
    ) -> Result<SearchIndex<T, O>> {
        let key_words = Kind::total_words(order.erase_order()?.key_kinds());
        let layout = self.tuning().index_layout(erase(&sorted)?.bound(), key_words);
        self.search_index_as(sorted, order, layout)
    }

    /// [`Self::search_index`] in the layout of your choice.
    pub fn search_index_as<T: Element, O: Order<T>>(
        &self,
        sorted: impl View<Item = T>,
        order: O,
        layout: IndexLayout,
    ) -> Result<SearchIndex<T, O>> {
        let stored =
            self.primitives.build_index(&erase(&sorted)?, &order.erase_order()?, layout, None)?;
        Ok(SearchIndex { device: self.clone(), stored, order, item: PhantomData })
    }
}

impl<T: Element, O: Order<T>> SearchIndex<T, O> {
    /// How many keys it has.
    pub fn len(&self) -> usize {
        self.stored.len
    }

    /// Whether it has no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How its keys are laid out.
    pub fn layout(&self) -> IndexLayout {
        self.stored.layout
    }

    /// The lazy form of [`Device::lower_bound`].
    #[must_use = "views are lazy"]
    pub fn lower_bound(&self, needles: impl View<Item = T> + Copy) -> impl View<Item = u32> + Copy {
        self.lookup(needles, SearchKind::LowerBound(Kind::U32))
    }

    /// The lazy form of [`Device::upper_bound`].
    #[must_use = "views are lazy"]
    pub fn upper_bound(&self, needles: impl View<Item = T> + Copy) -> impl View<Item = u32> + Copy {
        self.lookup(needles, SearchKind::UpperBound(Kind::U32))
    }

    /// The lazy form of [`Device::equal_range`].
    #[must_use = "views are lazy"]
    pub fn equal_range(
        &self,
        needles: impl View<Item = T> + Copy,
    ) -> impl View<Item = (u32, u32)> + Copy {
        self.lookup(needles, SearchKind::EqualRange(Kind::U32))
    }

    /// The lazy form of [`Device::binary_search`].
    #[must_use = "views are lazy"]
    pub fn binary_search(
        &self,
        needles: impl View<Item = T> + Copy,
    ) -> impl View<Item = bool> + Copy {
        self.lookup(needles, SearchKind::Presence)
    }

    fn lookup<V: View + Copy, R: Element>(
        &self,
        needles: V,
        kind: SearchKind,
    ) -> impl View<Item = R> + Copy {
        Lookup { index: self, needles, kind, result: PhantomData }
    }
}

impl<T: Number> SearchIndex<T, Ascending> {
    /// The lazy form of [`Device::cdf`].
    #[must_use = "views are lazy"]
    pub fn cdf<F: Float>(&self, points: impl View<Item = T> + Copy) -> impl View<Item = F> + Copy {
        self.lookup(points, SearchKind::Cdf(F::KIND))
    }

    /// The lazy form of [`Device::quantile`].
    #[must_use = "views are lazy"]
    pub fn quantile<F: Float>(
        &self,
        probabilities: impl View<Item = F> + Copy,
    ) -> impl View<Item = F> + Copy {
        self.lookup(probabilities, SearchKind::Quantile(F::KIND))
    }
}

impl<T, O> fmt::Debug for SearchIndex<T, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let StoredIndex { len, layout, .. } = &self.stored;
        f.debug_struct("SearchIndex").field("len", len).field("layout", layout).finish()
    }
}

/// The view of what an index gives for each needle.
#[derive(Clone, Copy)]
struct Lookup<'a, T, O, V, R> {
    index: &'a SearchIndex<T, O>,
    needles: V,
    kind: SearchKind,
    result: PhantomData<R>,
}

impl<T: Element, O: Order<T>, V: View, R> Erase for Lookup<'_, T, O, V, R> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        check_haystack(self.index.len(), self.kind)?;
        let order = self.index.order.erase_order()?;
        Ok(Primitives::lookup(
            self.index.stored.haystack(),
            &self.needles.erase(counts)?,
            &order,
            self.kind,
        ))
    }
}

impl<T: Element, O: Order<T>, V: View, R: Element> Sequence for Lookup<'_, T, O, V, R> {
    type Item = R;
}

impl<T: Element, O: Order<T>, V: View, R: Element> View for Lookup<'_, T, O, V, R> {
    fn fetch(&self, index: usize) -> Result<R> {
        let device = &self.index.device;
        let mut result = Scalar::undefined(device.context())?;
        device.context().run_alone(|| device.copy(self.slice(index..=index), &mut result))?;
        (&result).fetch(0)
    }
}
