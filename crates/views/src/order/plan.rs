//! An order inside a kernel.

use std::rc::Rc;

use impel_core::trace::{Comparison, Traced, Val, Value, capabilities, choose, lit, select};
use impel_core::{Kind, Layout, Uniform};

use super::Radix;
use crate::Function;

/// A bound order. The default is the natural one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct OrderPlan {
    /// How many of an item's first leaves it looks at, if not all.
    leaves: Option<usize>,
    key: Option<Function>,
    descending: bool,
    /// The live bits of each word. There are no masks if all bits are live.
    masks: Vec<Uniform>,
    /// What compares two keys, in place of their radices.
    comparator: Option<Function>,
}

impl OrderPlan {
    pub(super) fn keyed(key: Function, descending: bool, masks: Vec<Uniform>) -> Self {
        Self { key: Some(key), descending, masks, ..Self::default() }
    }

    pub(super) fn compared(comparator: Function) -> Self {
        Self { comparator: Some(comparator), ..Self::default() }
    }

    /// The natural order, reversed.
    pub fn descending() -> Self {
        Self { descending: true, ..Self::default() }
    }

    /// The same order, for items whose first `leaves` leaves are what it compares.
    pub fn on_first(self, leaves: usize) -> Self {
        Self { leaves: self.leaves.or(Some(leaves)), ..self }
    }

    /// Opens the order in the current kernel.
    pub fn open(&self) -> Comparer {
        let open = |function: &Function| Rc::new(function.open()) as _;
        Comparer {
            leaves: self.leaves,
            key: self.key.as_ref().map(open),
            key_layout: self.key.as_ref().map(|key| key.output),
            descending: self.descending,
            masks: self.masks.iter().map(|mask| Val::from_value(mask.get())).collect(),
            comparator: self.comparator.as_ref().map(open),
        }
    }
}

type Call = Rc<dyn Fn(Value) -> Value>;

/// An open order. An item has a *key*, and a key has a *form* that is ready to compare.
#[derive(Clone)]
pub struct Comparer {
    leaves: Option<usize>,
    key: Option<Call>,
    key_layout: Option<Layout>,
    descending: bool,
    masks: Vec<Val<u32>>,
    comparator: Option<Call>,
}

impl Comparer {
    /// The leaves of the key of an item with these leaves.
    pub fn key_kinds(&self, item: &[Kind]) -> Vec<Kind> {
        let whole = || item[..self.leaves.unwrap_or(item.len())].to_vec();
        self.key_layout.map_or_else(whole, Layout::kinds)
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
            words.iter_mut().for_each(|word| *word = !*word);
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

    /// Whether forms are numbers, so that any two can be compared, and consistently.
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

    /// Whether form `a` comes before form `b`, where a tie goes to the lower position. It is false,
    /// and a comparator does not run, unless both are `real`.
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

/// A tuple of words as one of `u64`s where the device has those. It orders alike, in fewer steps.
fn paired(words: Value) -> Value {
    if !capabilities().int64 {
        return words;
    }
    Value::join(words.words().rchunks(2).rev().map(|pair| match *pair {
        [high, low] => Value::from_words(&[Kind::U64], [low, high]),
        _ => pair[0].value(),
    }))
}
