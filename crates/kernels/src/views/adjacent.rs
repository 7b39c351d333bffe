//! Views of each item together with its neighbour.

use std::rc::Rc;

use impel_core::Kind;
use impel_core::trace::{Index, Traced, Val, Value, choose, lit, select};
use impel_views::{FunctorPlan, Node, OrderPlan, Plan, Port};

/// What [`Adjacent`] computes from an item and its predecessor.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Neighbours {
    /// A head flag: whether the item starts a run of equal items. `None` compares radix keys, as a
    /// sort does. The first item is a head.
    Head(Option<FunctorPlan>),
    /// Whether the item sorts strictly before its predecessor. It is false for the first item.
    Descent(OrderPlan),
    /// `f(item, predecessor)`. The first item is unchanged.
    Difference(FunctorPlan),
}

/// The view of a function of each item and its predecessor.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Adjacent(pub Plan, pub Neighbours);

type PairFunction = Rc<dyn Fn(Val<bool>, Value, Value) -> Value>;

impl Neighbours {
    /// The function `(is_first, predecessor, item)`.
    fn open(&self) -> PairFunction {
        match self {
            Self::Head(None) => Rc::new(|first, a, b| (first | !a.ties_with(b)).value()),
            Self::Head(Some(equal)) => {
                let equal = equal.open();
                Rc::new(move |first, a, b| {
                    (first | !Val::<bool>::from_value(equal(Value::join([a, b])))).value()
                })
            }
            Self::Descent(order) => {
                let order = order.open();
                Rc::new(move |first, a, b| {
                    (!first & order.before(order.form(b), order.form(a))).value()
                })
            }
            Self::Difference(f) => {
                let f = f.open();
                Rc::new(move |first, a, b| choose(first, || b, || f(Value::join([b, a]))))
            }
        }
    }
}

impl Node for Adjacent {
    fn open(&self) -> Port {
        let items = self.0.open();
        let of_pair = self.1.open();
        let kinds = if let Neighbours::Difference(_) = self.1 {
            items.kinds.clone()
        } else {
            vec![Kind::Bool]
        };
        let mut port = Port::new(items.len, kinds).following(&items);
        port.footprint = items.footprint;
        let of_each_pair = of_pair.clone();
        let packet_items = items.clone();
        port.reading(move |i| of_pair(i.eq(0), items.read(i.saturating_sub(1)), items.read(i)))
            .reading_packets(move |packets| {
                let loaded = packet_items.read_packets(packets);
                let mut results = Vec::new();
                for (&start, packet) in
                    packets.starts.iter().zip(loaded.chunks(packets.items as usize))
                {
                    let before = packet_items.read(start.saturating_sub(1).opaque());
                    results.push(of_each_pair(start.eq(0), before, packet[0]));
                    results.extend(
                        packet.windows(2).map(|pair| of_each_pair(lit(false), pair[0], pair[1])),
                    );
                }
                results
            })
    }
}

/// The operands of [`Operator::Runs`](crate::Operator::Runs) for an exclusive scan that restarts
/// from `init` in each run. The last value of a run is replaced by `init` and flagged as a head, so
/// the next run's first prefix is `init`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Restarts {
    /// Whether each value starts a run.
    pub heads: Plan,
    /// The values.
    pub values: Plan,
    /// A view of one item: the initial value of every run.
    pub init: Plan,
}

impl Node for Restarts {
    fn open(&self) -> Port {
        let heads = self.heads.open();
        let values = self.values.open();
        let init = self.init.open().read(0.into());
        let mut port = Port::new(values.len, [&[Kind::Bool], &values.kinds[..]].concat());
        port.footprint = values.footprint.beside(heads.footprint);
        let operand = move |is_last: Value, value: Value| {
            Value::join([is_last, select(Val::from_value(is_last), init, value)])
        };
        let packet_heads = heads.clone();
        let packet_values = values.clone();
        let ends_run = move |i: Index| heads.read((i + 1).min(heads.len - 1));
        let packet_ends_run = ends_run.clone();
        port.reading(move |i| operand(ends_run(i), values.read(i))).reading_packets(
            move |packets| {
                let heads = packet_heads.read_packets(packets);
                let mut ends = Vec::new();
                for (&start, heads) in
                    packets.starts.iter().zip(heads.chunks(packets.items as usize))
                {
                    ends.extend(&heads[1..]);
                    ends.push(packet_ends_run(start + (packets.items - 1)));
                }
                let pairs = ends.into_iter().zip(packet_values.read_packets(packets));
                pairs.map(|(is_last, value)| operand(is_last, value)).collect()
            },
        )
    }
}
