//! An order inside a kernel.

use std::sync::Arc;

use impel_core::trace::{Comparison, Traced, Val, Value, capabilities, choose, lit, select};
use impel_core::{Kind, UniformValue};

use super::{Radix, mask};
use crate::{FunctorPlan, OpenFunctor};

/// An order that is bound to a launch. The default is the natural, ascending order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct OrderPlan {
    /// How many of an item's leading leaves the order reads, or `None` for all.
    pub(super) leaves: Option<usize>,
    pub(super) key: Option<FunctorPlan>,
    pub(super) descending: bool,
    /// The live bits of each word. There are no masks if all bits are live.
    pub(super) masks: Vec<UniformValue>,
    /// The user's comparator of two keys. Without one, radix keys are compared.
    pub(super) comparator: Option<FunctorPlan>,
}

impl OrderPlan {
    /// The natural order, reversed.
    pub fn descending() -> Self {
        Self { descending: true, ..Self::default() }
    }

    /// Opens the order in the current kernel.
    pub fn open(&self) -> Comparer {
        Comparer {
            leaves: self.leaves,
            key: self.key.as_ref().map(FunctorPlan::open),
            key_kinds: self.key.as_ref().map(|key| key.output.clone()),
            descending: self.descending,
            masks: self.masks.iter().map(|mask| Val::from_value(mask.get())).collect(),
            comparator: self.comparator.as_ref().map(FunctorPlan::open),
        }
    }
}

/// An order inside a kernel. An item has a *key*, and a key has a *form* that is ready to compare:
/// its radix key, or under a comparator the key itself.
#[derive(Clone)]
pub struct Comparer {
    leaves: Option<usize>,
    key: Option<OpenFunctor>,
    key_kinds: Option<Arc<[Kind]>>,
    descending: bool,
    masks: Vec<Val<u32>>,
    comparator: Option<OpenFunctor>,
}

impl Comparer {
    /// The leaves of the key of an item with these leaves.
    pub fn key_kinds(&self, item: &[Kind]) -> Vec<Kind> {
        let whole = || item[..self.leaves.unwrap_or(item.len())].to_vec();
        self.key_kinds.as_deref().map_or_else(whole, Vec::from)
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

    /// An item's key.
    pub fn key(&self, item: Value) -> Value {
        let item = self.leaves.map_or(item, |leaves| item.split(leaves).0);
        self.key.as_ref().map_or(item, |key| key(item))
    }

    /// A key's radix, in an order that has no comparator.
    pub fn radix(&self, key: Value) -> Radix {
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
        self.comparator.is_none()
    }

    /// Whether form `a` comes strictly before form `b`.
    pub fn before(&self, a: Value, b: Value) -> Val<bool> {
        match &self.comparator {
            Some(less) => Val::from_value(less(Value::join([a, b]))),
            None => a.compare(Comparison::Lt, b),
        }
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
