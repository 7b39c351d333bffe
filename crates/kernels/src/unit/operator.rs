//! Associative operators. None has an identity, so an empty fold is a [`Maybe`] that is absent.

use impel_core::trace::{Comparison, Traced, Val, Value, choose, lit, select};
use impel_core::{Arithmetic, Kind};
use impel_views::{FunctorPlan, OrderPlan};

/// Emits `left ⊕ right`. Both operands must be folds of real, adjacent items, never padding.
pub type Combine<'a> = &'a dyn Fn(Value, Value) -> Value;

/// An operator that is open in the current kernel.
pub type OpenOperator = Box<dyn Fn(Value, Value) -> Value>;

/// An associative operator.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// The sum of numbers, by component.
    Add,
    /// A user's functor of a pair.
    Functor(FunctorPlan),
    /// The operator of a segmented scan. An operand stands for a range of items: the number of run
    /// heads in the range, or a flag for whether it has any, and then the fold from its last head
    /// on.
    Runs(Box<Operator>),
    /// An operator whose operands are each a [`Maybe`]: a flag, and then an operand that is there
    /// only if the flag is set.
    Optional(Box<Operator>),
    /// An operator on tuples of this many operands, by component.
    Tuples(Box<Operator>, usize),
    /// Arg-min, where the first of equal items wins. An operand is a position plus one, and then
    /// the form of an item's key.
    Least(OrderPlan),
    /// Arg-max, with the operands of [`Self::Least`].
    Greatest(OrderPlan),
    /// The item that comes first in an order.
    First(OrderPlan),
}

/// The sum of numbers.
pub fn add(a: Value, b: Value) -> Value {
    a.calculate(Arithmetic::Add, b)
}

/// `op` of each pair of components of two tuples of `width` operands.
pub fn by_component(op: Combine, width: usize, a: Value, b: Value) -> Value {
    Value::join(a.parts(width).into_iter().zip(b.parts(width)).map(|(a, b)| op(a, b)))
}

fn on_tuples(op: OpenOperator, width: usize) -> OpenOperator {
    Box::new(move |a, b| by_component(&op, width, a, b))
}

fn is_zero(number: Value) -> Val<bool> {
    number.compare(Comparison::Eq, Value::zero(&number.kinds()))
}

impl Operator {
    /// Opens the operator in the current kernel.
    pub fn open(&self) -> OpenOperator {
        match self {
            Self::Add => Box::new(add),
            Self::Functor(function) => {
                let f = function.open();
                Box::new(move |a, b| f(Value::join([a, b])))
            }
            Self::Runs(inner) => {
                let op = inner.open();
                Box::new(move |a, b| {
                    let (a_starts, a) = a.split(1);
                    let (b_starts, b) = b.split(1);
                    let continues = is_zero(b_starts);
                    let starts = match b_starts.kinds()[0] {
                        Kind::Bool => select(continues, a_starts, b_starts),
                        _ => add(a_starts, b_starts),
                    };
                    Value::join([starts, choose(continues, || op(a, b), || b)])
                })
            }
            Self::Optional(inner) => {
                let op = inner.open();
                Box::new(move |a, b| Maybe::from_value(a).then(Maybe::from_value(b), &op).value())
            }
            Self::Tuples(inner, width) => on_tuples(inner.open(), *width),
            Self::First(order) => {
                let order = order.open();
                Box::new(move |a, b| select(order.before(order.form(b), order.form(a)), b, a))
            }
            Self::Least(order) | Self::Greatest(order) => {
                let order = order.open();
                let least = matches!(self, Self::Least(_));
                Box::new(move |a, b| {
                    let (low, high) = if least { (b, a) } else { (a, b) };
                    select(order.before(low.split(1).1, high.split(1).1), b, a)
                })
            }
        }
    }

    /// A form of the operator that takes its operands in either order, if it has one. With it, units
    /// may fold interleaved items, each by [`Self::open`], and combine their folds only at the end.
    pub fn open_commutative(&self) -> Option<OpenOperator> {
        match self {
            Self::Add => Some(self.open()),
            Self::Tuples(inner, width) => Some(on_tuples(inner.open_commutative()?, *width)),
            Self::Least(_) | Self::Greatest(_) => {
                let op = self.open();
                Some(Box::new(move |a, b| {
                    let is_swapped = b.split(1).0.compare(Comparison::Lt, a.split(1).0);
                    op(select(is_swapped, b, a), select(is_swapped, a, b))
                }))
            }
            _ => None,
        }
    }
}

/// The fold of some items, which is absent, with an undefined value, if there are none.
#[derive(Clone, Copy)]
pub struct Maybe {
    /// Whether there are any items.
    pub present: Val<bool>,
    /// Their fold.
    pub value: Value,
}

impl Traced for Maybe {
    fn value(self) -> Value {
        Value::join([self.present.value(), self.value])
    }

    fn from_value(joined: Value) -> Self {
        let (present, value) = joined.split(1);
        Self { present: Val::from_value(present), value }
    }
}

impl Maybe {
    /// A fold that is present.
    pub fn some(value: Value) -> Self {
        Self { present: lit(true), value }
    }

    /// An absent fold of values like `like`.
    pub fn none(like: Value) -> Self {
        Self { present: lit(false), value: like }
    }

    /// The fold of these items and then those of `next`.
    pub fn then(self, next: Self, op: Combine) -> Self {
        let either = || select(next.present, next.value, self.value);
        let value = choose(self.present & next.present, || op(self.value, next.value), either);
        Self { present: self.present | next.present, value }
    }

    /// The fold from the last head on, of these items and then of `next`. This is a plain fold, and `next` is a flagged operand of
    /// `runs`, an open [`Operator::Runs`].
    pub fn then_runs(self, next: Self, runs: Combine) -> Value {
        let flagged = Self { value: Value::join([lit(true).value(), self.value]), ..self };
        flagged.then(next, runs).value.split(1).1
    }

    /// The fold, or zero if it is absent.
    pub fn or_zero(self) -> Value {
        select(self.present, self.value, Value::zero(&self.value.kinds()))
    }
}

/// One unit's results from a scan across units.
pub struct Scanned {
    /// The exclusive prefix. It is absent in the first unit, and in units that have no value.
    pub before: Maybe,
    /// The fold of all values. It is undefined if there are none.
    pub total: Value,
}
