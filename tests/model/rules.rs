//! What a call compares, folds or tests with. Each [`Rule`] has a type that makes its device form.

use std::ops::{Bound, Range};

use impel::prelude::*;

use crate::elements::Item;
use crate::trial::Trial;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// The call takes no order and no functor.
    Plain,
    Ascending,
    Descending,
    /// `.bits(range)`, in either direction.
    Bits,
    /// `.on(Item::key())`, in either direction, with or without `.bits(range)`.
    On,
    /// `By(Item::has_larger_key())`.
    By,
    /// [`Item::sum`].
    Sum,
    /// [`Item::compose`].
    Compose,
    /// [`Item::has_key_below`].
    Predicate,
}

impl Rule {
    /// Whether a functor calculates with the items, which takes more of a device than moving them.
    pub fn calculates(self) -> bool {
        !matches!(self, Self::Plain | Self::Ascending | Self::Descending | Self::Bits)
    }
}

/// A type that stands for some rules, which differ only in values.
pub trait RuleType {
    const RULES: &[Rule];
}

macro_rules! rule_types {
    ($($Type:ident: $($rule:ident),*;)*) => {$(
        pub struct $Type;

        impl RuleType for $Type {
            const RULES: &[Rule] = &[$(Rule::$rule),*];
        }
    )*};
}

rule_types! {
    Natural: Ascending, Descending, Bits;
    Keyed: On;
    Compared: By;
    Sum: Sum;
    Compose: Compose;
}

pub trait Ordering {
    fn order<T: Item>(trial: &Trial) -> impl Order<T> + use<Self, T>;
}

fn directed(descending: bool, bits: &Option<Range<u32>>) -> impel::KeyOrder {
    let range = match bits {
        Some(bits) => (Bound::Included(bits.start), Bound::Excluded(bits.end)),
        None => (Bound::Unbounded, Bound::Unbounded),
    };
    if descending { Descending.bits(range) } else { Ascending.bits(range) }
}

impl Ordering for Natural {
    fn order<T: Item>(trial: &Trial) -> impl Order<T> + use<T> {
        directed(trial.order.descending, &trial.order.bits)
    }
}

impl Ordering for Keyed {
    fn order<T: Item>(trial: &Trial) -> impl Order<T> + use<T> {
        directed(trial.order.descending, &trial.order.bits).on(T::key())
    }
}

impl Ordering for Compared {
    fn order<T: Item>(_: &Trial) -> impl Order<T> + use<T> {
        By(T::has_larger_key())
    }
}

pub trait Operator {
    fn op<T: Item>() -> impl Functor<(T, T), Output = T>;
}

impl Operator for Sum {
    fn op<T: Item>() -> impl Functor<(T, T), Output = T> {
        T::sum()
    }
}

impl Operator for Compose {
    fn op<T: Item>() -> impl Functor<(T, T), Output = T> {
        T::compose()
    }
}
