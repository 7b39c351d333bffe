//! Searching sorted keys, however they are laid out.

use std::rc::Rc;

use impel_core::trace::{Index, Val, Value, Var, choose, lit, repeat, select};
use impel_views::{Comparer, Port};

use super::eytzinger;

/// The first position below `len` where `is_before` fails, or `len`. Whatever `is_before` answers,
/// it is asked only about positions below `len`, and a logarithmic number of times.
pub fn partition_point(len: Index, is_before: impl Fn(Index) -> Val<bool>) -> Index {
    let first = Var::new(Index::from(0));
    let left = Var::new(len);
    repeat(|exit| {
        let start = first.get();
        let count = left.get();
        exit.leave_if(count.eq(0));
        let half = count >> 1;
        let before = is_before(start + half);
        first.set(select(before, start + half + 1, start));
        left.set(select(before, count - half - 1, half));
    });
    first.get()
}

/// Exponential search: the first number below `limit` for which `holds` fails, or `limit`. The cost
/// grows with the logarithm of the answer, not of `limit`.
pub fn gallop(limit: Index, holds: impl Fn(Index) -> Val<bool>) -> Index {
    let known = Var::new(Index::from(0));
    repeat(|exit| {
        let probe = known.get() * 2;
        exit.leave_if(!choose(probe.lt(limit), || holds(probe), || lit(false)));
        known.set(probe + 1);
    });
    let known = known.get();
    known + partition_point((known * 2).min(limit) - known, |n| holds(known + n))
}

/// Says whether a key comes before the partition point of a search.
pub type IsBefore<'a> = &'a dyn Fn(Value) -> Val<bool>;

/// A layout's search: the first rank whose key fails `IsBefore`, or the length.
type Partition = dyn Fn(IsBefore) -> Index;

/// Sorted keys, in any layout. A needle is a whole item, and the order extracts its key.
#[derive(Clone)]
pub struct SortedKeys {
    /// The keys by rank.
    pub(super) keys: Port,
    order: Comparer,
    partition: Rc<Partition>,
}

impl SortedKeys {
    pub(super) fn new(
        keys: Port,
        order: Comparer,
        partition: impl Fn(IsBefore) -> Index + 'static,
    ) -> Self {
        Self { keys, order, partition: Rc::new(partition) }
    }

    /// The keys of `items`, which are sorted.
    pub fn plain(items: Port, order: Comparer) -> Self {
        let keys = keys_of(items, &order);
        Self::new(keys.clone(), order, move |is_before| {
            partition_point(keys.len, |rank| is_before(keys.read(rank)))
        })
    }

    /// The keys of `items`, which lie in the Eytzinger layout.
    pub fn eytzinger(items: Port, order: Comparer) -> Self {
        Self::eytzinger_keys(keys_of(items, &order), order)
    }

    pub(crate) fn eytzinger_keys(keys: Port, order: Comparer) -> Self {
        Self::new(eytzinger::in_order(keys.clone()), order, move |is_before| {
            eytzinger::partition_point(&keys, is_before)
        })
    }

    /// The keys of the sorted `items`, searched in two levels. `self` must hold the last key of
    /// each whole `block` of items: it selects a block, and a binary search within the block
    /// finishes.
    pub(crate) fn refined(self, items: Port, block: u32) -> Self {
        let keys = keys_of(items, &self.order);
        Self::new(keys.clone(), self.order, move |is_before| {
            let first = (self.partition)(is_before) * block;
            first
                + partition_point((keys.len - first).min(block - 1), |n| {
                    is_before(keys.read(first + n))
                })
        })
    }

    /// The same keys, with a hint. Where `is_likely`, a search tries the ranks from `low` to `high`
    /// first, and then all ranks, by plain binary search: it never reads a search index.
    pub(crate) fn within(&self, is_likely: Val<bool>, [low, high]: [Index; 2]) -> Self {
        let keys = self.keys.clone();
        let full_search = self.partition.clone();
        Self::new(keys.clone(), self.order.clone(), move |is_before| {
            let between = |first: Index, end: Index| {
                first + partition_point(end - first, |n| is_before(keys.read(first + n)))
            };
            let hinted_search = || {
                // One more key on each side shows whether the result lies outside the hinted ranks.
                let first = low.saturating_sub(1);
                let end = high.saturating_add(1.into()).min(keys.len);
                let rank = between(first, end);
                let is_beyond = rank.lt(low) | high.lt(rank);
                choose(is_beyond, || between(0.into(), keys.len), || rank)
            };
            choose(is_likely, hinted_search, || full_search(is_before))
        })
    }

    /// How many keys there are.
    pub fn count(&self) -> Index {
        self.keys.len
    }

    /// How many keys come before the needle's.
    pub fn lower_bound(&self, needle: Value) -> Index {
        let order = &self.order;
        let needle = self.order.form(needle);
        (self.partition)(&|key| order.before(order.form_of_key(key), needle))
    }

    /// How many keys come before the needle's or equal it.
    pub fn upper_bound(&self, needle: Value) -> Index {
        let order = &self.order;
        let needle = self.order.form(needle);
        (self.partition)(&|key| !order.before(needle, order.form_of_key(key)))
    }

    /// Whether a key equals the needle's.
    pub fn contains(&self, needle: Value) -> Val<bool> {
        let order = &self.order;
        let rank = self.lower_bound(needle);
        let equals = || !order.before(order.form(needle), order.form_of_key(self.keys.read(rank)));
        choose(rank.lt(self.count()), equals, || lit(false))
    }
}

/// The view of each item's key.
pub(crate) fn keys_of(items: Port, order: &Comparer) -> Port {
    let order = order.clone();
    let kinds = order.key_kinds(&items.kinds);
    Port::new(items.len, kinds).following(&items).reading(move |i| order.key(items.read(i)))
}
