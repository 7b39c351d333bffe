//! An order inside a kernel.

use std::sync::Arc;

use impel_core::trace::{Comparison, Traced, Val, Value, capabilities, choose, lit, select};
use impel_core::{Kind, UniformValue};

use super::{Radix, mask};
use crate::{FunctorPlan, OpenFunctor};

/// An order that is bound to a launch. The default is the natural, ascending order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OrderPlan(pub(super) Vec<CriterionPlan>);

/// One key of an item, and the way to compare it. Each criterion of an order breaks the ties of
/// those before it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct CriterionPlan {
    /// The first of an item's leaves that the criterion reads.
    pub first_leaf: usize,
    /// How many leaves it reads, or `None` for all.
    pub leaves: Option<usize>,
    pub key: Option<FunctorPlan>,
    /// Whether the key functor reads device memory.
    pub key_may_change: bool,
    pub descending: bool,
    /// The live bits of each word. There are no masks if all bits are live.
    pub masks: Vec<UniformValue>,
    /// The user's comparator of two keys. Without one, radix keys are compared.
    pub comparator: Option<FunctorPlan>,
}

impl Default for OrderPlan {
    fn default() -> Self {
        Self(vec![CriterionPlan::default()])
    }
}

impl OrderPlan {
    /// The natural order, reversed.
    pub fn descending() -> Self {
        Self(vec![CriterionPlan { descending: true, ..CriterionPlan::default() }])
    }

    /// Opens the order in the current kernel.
    pub fn open(&self) -> Comparer {
        Comparer(self.0.iter().map(CriterionPlan::open).collect())
    }
}

impl CriterionPlan {
    fn open(&self) -> OpenCriterion {
        OpenCriterion {
            first_leaf: self.first_leaf,
            leaves: self.leaves,
            key: self.key.as_ref().map(FunctorPlan::open),
            key_may_change: self.key_may_change,
            key_kinds: self.key.as_ref().map(|key| key.output.clone()),
            descending: self.descending,
            masks: self.masks.iter().map(|mask| Val::from_value(mask.get())).collect(),
            comparator: self.comparator.as_ref().map(FunctorPlan::open),
        }
    }
}

#[derive(Clone)]
struct OpenCriterion {
    first_leaf: usize,
    leaves: Option<usize>,
    key: Option<OpenFunctor>,
    key_may_change: bool,
    key_kinds: Option<Arc<[Kind]>>,
    descending: bool,
    masks: Vec<Val<u32>>,
    comparator: Option<OpenFunctor>,
}

impl OpenCriterion {
    fn key_kinds<'a>(&'a self, item: &'a [Kind]) -> &'a [Kind] {
        let read = || &item[self.first_leaf..][..self.leaves.unwrap_or(item.len())];
        self.key_kinds.as_deref().unwrap_or_else(read)
    }

    fn key(&self, item: Value) -> Value {
        let rest = item.split(self.first_leaf).1;
        let read = self.leaves.map_or(rest, |leaves| rest.split(leaves).0);
        self.key.as_ref().map_or(read, |key| key(read))
    }

    fn radix(&self, key: Value) -> Radix {
        let Radix(mut words) = Radix::of(key);
        if self.descending {
            // Bits above the key's width stay zero, because radix selection expects every bit that
            // is not live to be zero.
            let key_bits = 0..Kind::total_bits(&key.kinds());
            (0..).zip(&mut words).for_each(|(n, word)| *word = *word ^ mask(&key_bits, 32 * n));
        }
        words.iter_mut().zip(&self.masks).for_each(|(word, &mask)| *word = *word & mask);
        Radix(words)
    }

    /// Whether key `a` comes strictly before key `b`.
    fn before(&self, a: Value, b: Value) -> Val<bool> {
        match &self.comparator {
            Some(less) => Val::from_value(less(Value::join([a, b]))),
            None => self.radix(a).tuple().compare(Comparison::Lt, self.radix(b).tuple()),
        }
    }
}

/// Whether keys `a` come strictly before keys `b`, with one key for each of `criteria`. As on the
/// host, a comparator runs only where the criteria before it tie.
fn lexicographically_before(criteria: &[OpenCriterion], a: &[Value], b: &[Value]) -> Val<bool> {
    let (first, rest) = criteria.split_first().expect("an order has a criterion");
    let is_before = first.before(a[0], b[0]);
    if rest.is_empty() {
        return is_before;
    }
    let is_decided = is_before | first.before(b[0], a[0]);
    choose(is_decided, || is_before, || lexicographically_before(rest, &a[1..], &b[1..]))
}

/// An order inside a kernel. An item has a *key*, and a key has a *form* that is ready to compare:
/// its radix key, or under a comparator the key itself.
#[derive(Clone)]
pub struct Comparer(Vec<OpenCriterion>);

impl Comparer {
    /// The leaves of the key of an item with these leaves.
    pub fn key_kinds(&self, item: &[Kind]) -> Vec<Kind> {
        self.0.iter().flat_map(|criterion| criterion.key_kinds(item)).copied().collect()
    }

    /// The leaves of the form of an item with these leaves.
    pub fn form_kinds(&self, item: &[Kind]) -> Vec<Kind> {
        let key = self.key_kinds(item);
        if self.is_total() {
            vec![Kind::U32; Kind::total_bits(&key).div_ceil(32) as usize]
        } else {
            key
        }
    }

    /// Whether an item's key may differ each time that it is computed.
    pub fn key_may_change(&self) -> bool {
        self.0.iter().any(|criterion| criterion.key_may_change)
    }

    /// An item's key.
    pub fn key(&self, item: Value) -> Value {
        Value::join(self.0.iter().map(|criterion| criterion.key(item)))
    }

    /// Each criterion's part of a key.
    fn key_parts(&self, key: Value) -> Vec<Value> {
        let mut rest = key;
        let next_part = |criterion: &OpenCriterion| {
            let leaves = criterion.key_kinds.as_ref().map(|kinds| kinds.len()).or(criterion.leaves);
            let (part, after) = rest.split(leaves.unwrap_or_else(|| rest.kinds().len()));
            rest = after;
            part
        };
        self.0.iter().map(next_part).collect()
    }

    /// A key's radix, in an order that has no comparator.
    pub fn radix(&self, key: Value) -> Radix {
        let parts = self.0.iter().zip(self.key_parts(key));
        Radix::join(
            parts.map(|(criterion, key)| (criterion.radix(key), Kind::total_bits(&key.kinds()))),
        )
    }

    /// A key's form.
    pub fn form_of_key(&self, key: Value) -> Value {
        if self.is_total() { self.radix(key).tuple() } else { key }
    }

    /// The form of an item's key.
    pub fn form(&self, item: Value) -> Value {
        self.form_of_key(self.key(item))
    }

    /// Whether forms are radix keys and not a comparator's operands. Any two forms can then be
    /// compared, padding included, and the order is consistent.
    pub fn is_total(&self) -> bool {
        self.0.iter().all(|criterion| criterion.comparator.is_none())
    }

    /// Whether form `a` comes strictly before form `b`.
    pub fn before(&self, a: Value, b: Value) -> Val<bool> {
        if self.is_total() {
            return a.compare(Comparison::Lt, b);
        }
        lexicographically_before(&self.0, &self.key_parts(a), &self.key_parts(b))
    }

    /// Whether form `a` comes before form `b`, where a tie goes to the lower position. `real` says
    /// that neither is padding. Otherwise the result is false, and no comparator runs.
    pub fn stably_before(
        &self,
        real: Val<bool>,
        (a, a_position): (Value, Val<u32>),
        (b, b_position): (Value, Val<u32>),
    ) -> Val<bool> {
        if self.is_total() {
            let [a, b] = [(a, a_position), (b, b_position)]
                .map(|(form, position)| paired(Value::join([form, position.value()])));
            return real & self.before(a, b);
        }
        let wins_ties = a_position.lt(b_position);
        let strictly = || self.before(select(wins_ties, b, a), select(wins_ties, a, b));
        choose(real, || strictly() ^ wins_ties, || lit(false))
    }
}

/// Packs a tuple of words into `u64`s, where the device compares those. The order is the same, and takes
/// fewer comparisons.
fn paired(words: Value) -> Value {
    if !capabilities().int64_comparisons {
        return words;
    }
    Value::join(words.words().rchunks(2).rev().map(|pair| match *pair {
        [high, low] => Value::from_words(&[Kind::U64], [low, high]),
        _ => pair[0].value(),
    }))
}
