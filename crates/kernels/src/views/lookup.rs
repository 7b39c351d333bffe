//! Searches as views.

use impel_core::Kind;
use impel_core::trace::{Traced, Value};
use impel_views::{Node, OrderPlan, Plan, Port};

use super::Guide;
use crate::unit::{SortedKeys, Tree, keys_of};

/// How a search index lays out its keys. All layouts give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IndexLayout {
    /// A binary tree stored level by level, which is fastest while it fits the nearest cache.
    Eytzinger,
    /// A tree with four keys to a node, which takes a third more memory than the keys.
    Tree4,
    /// A tree with eight keys to a node, which takes a seventh more memory than the keys.
    Tree8,
    /// A tree with sixteen keys to a node, which takes a fifteenth more memory than the keys.
    Tree16,
}

/// What a search looks in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Haystack {
    /// Items in order.
    Sorted(Plan),
    /// Keys in the Eytzinger layout.
    Eytzinger(Plan),
    /// The nodes of a tree.
    Tree(Tree, Plan),
    /// Items in order, with an index of the last key in each block.
    Sampled {
        /// The items.
        items: Plan,
        /// The items in a block.
        block: u32,
        /// The index.
        samples: Box<Self>,
    },
}

impl Haystack {
    /// Opens the keys in the current kernel.
    pub fn open(&self, order: &OrderPlan) -> SortedKeys {
        match self {
            Self::Sorted(items) => SortedKeys::plain(items.open(), order.open()),
            Self::Eytzinger(keys) => SortedKeys::eytzinger_keys(keys.open(), order.open()),
            Self::Tree(tree, nodes) => tree.open(nodes.open(), order.open()),
            Self::Sampled { items, block, samples } => {
                samples.open(order).refined(items.open(), *block)
            }
        }
    }
}

/// The view of each item's key in an order.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct KeysOf(pub Plan, pub OrderPlan);

impl Node for KeysOf {
    fn open(&self) -> Port {
        keys_of(self.0.open(), &self.1.open())
    }
}

/// What a search finds for a needle, and the kind of number that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SearchKind {
    /// How many items come before the needle.
    LowerBound(Kind),
    /// How many items come before the needle or equal it.
    UpperBound(Kind),
    /// The lower and the upper bound.
    EqualRange(Kind),
    /// Whether an item equals the needle.
    Presence,
    /// The empirical distribution function at the needle.
    Cdf(Kind),
    /// The quantile whose probability is the needle.
    Quantile(Kind),
}

impl SearchKind {
    /// The leaves of a result.
    pub fn result_kinds(self) -> Vec<Kind> {
        match self {
            Self::Presence => vec![Kind::Bool],
            Self::EqualRange(kind) => vec![kind; 2],
            Self::LowerBound(kind)
            | Self::UpperBound(kind)
            | Self::Cdf(kind)
            | Self::Quantile(kind) => vec![kind],
        }
    }
}

/// The view of what a search finds for each needle.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Search {
    /// What to search, sorted by `order`.
    pub haystack: Haystack,
    /// Hints for sorted needles. If the guide's ranks ascend, no index in `haystack` is read.
    pub guide: Option<Guide>,
    /// The items to look for.
    pub needles: Plan,
    /// How needles and keys compare.
    pub order: OrderPlan,
    /// What to find.
    pub kind: SearchKind,
}

impl Node for Search {
    fn open(&self) -> Port {
        let keys = self.haystack.open(&self.order);
        let needles = self.needles.open();
        let search = self.kind;
        let guide = self.guide.as_ref().map(|guide| (guide.ascends(), guide.bracket()));
        Port::new(needles.len, search.result_kinds()).following(&needles).reading(move |i| {
            let needle = needles.read(i);
            let keys = match &guide {
                Some((ascends, bracket)) => keys.within(*ascends, bracket(i, keys.count())),
                None => keys.clone(),
            };
            let lower = |kind| keys.lower_bound(needle).value().cast(kind);
            let upper = |kind| keys.upper_bound(needle).value().cast(kind);
            match search {
                SearchKind::LowerBound(kind) => lower(kind),
                SearchKind::UpperBound(kind) => upper(kind),
                SearchKind::EqualRange(kind) => Value::join([lower(kind), upper(kind)]),
                SearchKind::Presence => keys.contains(needle).value(),
                SearchKind::Cdf(kind) => keys.cdf(needle, kind),
                SearchKind::Quantile(_) => keys.quantile(needle),
            }
        })
    }
}
