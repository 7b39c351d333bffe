//! Views of each item together with its neighbour.

use impel_core::Kind;
use impel_core::trace::{Comparison, Traced, Val, Value, choose, select};
use impel_views::{FunctorPlan, Node, OrderPlan, Plan, Port};

/// What [`Adjacent`] makes of an item and the one before it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Neighbours {
    /// Whether it starts a run, by this equality or else by that of a sort. The first item does.
    Head(Option<FunctorPlan>),
    /// Whether it belongs before the other. The first item does not.
    Descent(OrderPlan),
    /// This function of it and the other. The first item stays as it is.
    Difference(FunctorPlan),
}

/// The view of what each item is to the one before it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Adjacent(pub Plan, pub Neighbours);

type Rule = Box<dyn Fn(Val<bool>, Value, Value) -> Value>;

impl Neighbours {
    /// A function of whether an item is the first, the one before it, and the item.
    fn open(&self) -> Rule {
        match self {
            Self::Head(None) => Box::new(|first, a, b| {
                (first | a.radix().compare(Comparison::Ne, b.radix())).value()
            }),
            Self::Head(Some(equal)) => {
                let equal = equal.open();
                Box::new(move |first, a, b| {
                    (first | !Val::<bool>::from_value(equal(Value::join([a, b])))).value()
                })
            }
            Self::Descent(order) => {
                let order = order.open();
                Box::new(move |first, a, b| {
                    (!first & order.before(order.form(b), order.form(a))).value()
                })
            }
            Self::Difference(f) => {
                let f = f.open();
                Box::new(move |first, a, b| choose(first, || b, || f(Value::join([b, a]))))
            }
        }
    }
}

impl Node for Adjacent {
    fn open(&self) -> Port {
        let (items, rule) = (self.0.open(), self.1.open());
        let kinds = if let Neighbours::Difference(_) = self.1 {
            items.kinds.clone()
        } else {
            vec![Kind::Bool]
        };
        Port::new(items.len, kinds)
            .following(&items)
            .reading(move |i| rule(i.eq(0), items.read(i.saturating_sub(1)), items.read(i)))
    }
}

/// The operands of [`Operator::Runs`](crate::Operator::Runs) whose exclusive scan starts from `init`
/// in each run: a run's last value gives way to the next run's `init`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Restarts {
    /// Whether each value starts a run.
    pub heads: Plan,
    /// The values.
    pub values: Plan,
    /// A view of one item.
    pub init: Plan,
}

impl Node for Restarts {
    fn open(&self) -> Port {
        let (heads, values, init) =
            (self.heads.open(), self.values.open(), self.init.open().read(0.into()));
        Port::new(values.len, [&[Kind::Bool], &values.kinds[..]].concat()).reading(move |i| {
            let is_last = heads.read((i + 1).min(heads.len - 1));
            Value::join([is_last, select(Val::from_value(is_last), init, values.read(i))])
        })
    }
}
