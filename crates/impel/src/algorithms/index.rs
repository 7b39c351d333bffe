//! Sorted keys, laid out for many searches.

use std::fmt;
use std::marker::PhantomData;

use impel_core::{Args, Element, Extent, Float, Kind, Number, Result};
use impel_kernels::unit::eytzinger::LaidOut;
use impel_kernels::unit::{KeysOf, Tree, TreeNodes};
use impel_kernels::{Haystack, IndexLayout, Search, Sought};
use impel_runtime::{Column, Scalar};
use impel_views::{Ascending, Bind, Counts, Order, OrderPlan, Plan, Sequence, View};

use super::search::check_haystack;
use super::{BindPlan, Clip, Derived, Span, bound};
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
/// # Ok::<(), impel::Error>(())
/// ```
pub struct SearchIndex<T, O = Ascending> {
    stored: Stored,
    order: O,
    item: PhantomData<T>,
}

pub struct Stored {
    device: Device,
    nodes: Column,
    len: usize,
    layout: IndexLayout,
}

/// The keys in a node, for the layouts that are a [`Tree`].
fn fan_out(layout: IndexLayout) -> Option<u32> {
    match layout {
        IndexLayout::Tree4 => Some(4),
        IndexLayout::Tree8 => Some(8),
        IndexLayout::Tree16 => Some(16),
        _ => None,
    }
}

impl Stored {
    pub fn haystack(&self, args: &mut Args) -> Result<Haystack> {
        let nodes = self.nodes.bind(args)?;
        Ok(match self.tree(args) {
            Some(tree) => Haystack::Tree(tree, nodes),
            None => Haystack::Eytzinger(nodes),
        })
    }

    fn tree(&self, args: &mut Args) -> Option<Tree> {
        let fan_out = fan_out(self.layout)?;
        let root_shift = args.length(Tree::measure(self.len, fan_out).1);
        Some(Tree { fan_out, len: args.length(self.len), root_shift })
    }
}

#[impel_macros::spans]
impl Device {
    /// Builds a [`SearchIndex`] of `sorted`, which must be sorted by `order`, in the layout that
    /// suits its size. It waits only if the view's length is a [`Count`](crate::Count).
    pub fn search_index<T: Element, O: Order<T>>(
        &self,
        sorted: impl View<Item = T>,
        order: O,
    ) -> Result<SearchIndex<T, O>> {
        let layout = self.tuning.index_layout(bound(&sorted)?, order.key_layout().words());
        self.search_index_as(sorted, order, layout)
    }

    /// [`Self::search_index`] in the layout of your choice.
    pub fn search_index_as<T: Element, O: Order<T>>(
        &self,
        sorted: impl View<Item = T>,
        order: O,
        layout: IndexLayout,
    ) -> Result<SearchIndex<T, O>> {
        let key = order.key_layout().kinds();
        let stored = self.lay_out(&sorted, &|args| order.plan(args), &key, layout, None)?;
        Ok(SearchIndex { stored, order, item: PhantomData })
    }

    /// An index of `sorted`. With a `limit`, no more nodes are filled than that has items.
    pub(super) fn lay_out(
        &self,
        sorted: &dyn Bind,
        order: BindPlan,
        key: &[Kind],
        layout: IndexLayout,
        limit: Option<Span>,
    ) -> Result<Stored> {
        let len = self.exact_len(sorted)?;
        let (count, kinds) = match fan_out(layout) {
            Some(keys) => (Tree::measure(len, keys).0, key.repeat(keys as usize)),
            None => (len, key.to_vec()),
        };
        let words = Kind::total_words(&kinds);
        let nodes = Column::new(&self.context, kinds, count)?;
        let stored = Stored { device: self.clone(), nodes, len, layout };
        let plan = |args: &mut Args| {
            let keys = Plan::new(KeysOf(sorted.bind(args)?, order(args)?));
            Ok(match stored.tree(args) {
                Some(tree) => Plan::new(TreeNodes { tree, nodes: args.length(count), keys }),
                None => Plan::new(LaidOut(keys)),
            })
        };
        let all = Span(&stored.nodes);
        let filled = Clip(all, limit.unwrap_or(all));
        self.copy_first(Span(&filled), &Derived { like: &all, plan: &plan }, &stored.nodes, words)?;
        Ok(stored)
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
        self.lookup(needles, Sought::LowerBound(Kind::U32))
    }

    /// The lazy form of [`Device::upper_bound`].
    #[must_use = "views are lazy"]
    pub fn upper_bound(&self, needles: impl View<Item = T> + Copy) -> impl View<Item = u32> + Copy {
        self.lookup(needles, Sought::UpperBound(Kind::U32))
    }

    /// The lazy form of [`Device::equal_range`].
    #[must_use = "views are lazy"]
    pub fn equal_range(
        &self,
        needles: impl View<Item = T> + Copy,
    ) -> impl View<Item = (u32, u32)> + Copy {
        self.lookup(needles, Sought::EqualRange(Kind::U32))
    }

    /// The lazy form of [`Device::binary_search`].
    #[must_use = "views are lazy"]
    pub fn binary_search(
        &self,
        needles: impl View<Item = T> + Copy,
    ) -> impl View<Item = bool> + Copy {
        self.lookup(needles, Sought::Presence)
    }

    fn lookup<V: View + Copy, R: Element>(
        &self,
        needles: V,
        sought: Sought,
    ) -> impl View<Item = R> + Copy {
        Lookup { index: self, needles, sought, result: PhantomData }
    }

    /// Adds it to a launch.
    pub(crate) fn plan(&self, args: &mut Args) -> Result<(Haystack, OrderPlan)> {
        Ok((self.stored.haystack(args)?, self.order.plan(args)?))
    }
}

impl<T: Number> SearchIndex<T, Ascending> {
    /// The lazy form of [`Device::cdf`].
    #[must_use = "views are lazy"]
    pub fn cdf<F: Float>(&self, points: impl View<Item = T> + Copy) -> impl View<Item = F> + Copy {
        self.lookup(points, Sought::Cdf(F::KIND))
    }

    /// The lazy form of [`Device::quantile`].
    #[must_use = "views are lazy"]
    pub fn quantile<F: Float>(
        &self,
        probabilities: impl View<Item = F> + Copy,
    ) -> impl View<Item = F> + Copy {
        self.lookup(probabilities, Sought::Quantile(F::KIND))
    }
}

impl<T, O> fmt::Debug for SearchIndex<T, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Stored { len, layout, .. } = &self.stored;
        f.debug_struct("SearchIndex").field("len", len).field("layout", layout).finish()
    }
}

/// The view of what an index gives for each needle.
#[derive(Clone, Copy)]
struct Lookup<'a, T, O, V, R> {
    index: &'a SearchIndex<T, O>,
    needles: V,
    sought: Sought,
    result: PhantomData<R>,
}

impl<T: Element, O: Order<T>, V: View, R> Bind for Lookup<'_, T, O, V, R> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        check_haystack(self.index.len(), self.sought)?;
        self.needles.extent(counts)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        let ((haystack, order), needles) = (self.index.plan(args)?, self.needles.bind(args)?);
        Ok(Plan::new(Search { haystack, guide: None, needles, order, sought: self.sought }))
    }
}

impl<T: Element, O: Order<T>, V: View, R: Element> Sequence for Lookup<'_, T, O, V, R> {
    type Item = R;
}

impl<T: Element, O: Order<T>, V: View, R: Element> View for Lookup<'_, T, O, V, R> {
    fn fetch(&self, index: usize) -> Result<R> {
        let device = &self.index.stored.device;
        let result = Scalar::undefined(&device.context)?;
        device.copy_erased(&self.slice(index..=index), &&result, R::LAYOUT.words())?;
        result.read()
    }
}
