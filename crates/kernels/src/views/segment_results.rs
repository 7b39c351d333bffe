//! Views that turn what a kernel has found into a result for each segment.

use impel_core::trace::{Index, Traced, Value, choose};
use impel_core::{Kind, Length};
use impel_views::{Node, OrderPlan, Plan, Port};

use crate::unit::{Interval, partition_point};

/// The view of the operands of [`Operator::Least`](crate::Operator::Least): each item's position plus one, as an integer of
/// kind `counter`, and the form of its key.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Contestants {
    pub items: Plan,
    pub order: OrderPlan,
    pub counter: Kind,
}

impl Node for Contestants {
    fn open(&self) -> Port {
        let items = self.items.open();
        let order = self.order.open();
        let counter = self.counter;
        Port::new(items.len, [&[counter], &order.form_kinds(&items.kinds)[..]].concat())
            .reading_from(&items, move |i, item| {
                Value::join([(i + 1).value().cast(counter), order.form(item)])
            })
    }
}

/// The sink of each segment's fold of [`Contestants`], which have the leaves `kinds`. It writes to
/// `output` the winner's position in its segment plus one, as a `u64`, and then the winning item. An
/// empty segment gives zeros.
///
/// A segment's items are `stride` apart, from the position that `starts` has for the segment.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Winners {
    pub kinds: Vec<Kind>,
    pub items: Plan,
    pub starts: Plan,
    pub stride: Length,
    pub output: Plan,
}

impl Node for Winners {
    fn open(&self) -> Port {
        let items = self.items.open();
        let starts = self.starts.open();
        let stride = self.stride.get();
        let output = self.output.open();
        Port::new(output.len, self.kinds.clone()).counted(output.counted).writing(move |i, fold| {
            // The position wraps around if there is no winner.
            let position = Index::from_value(fold.split(1).0) - 1;
            let winner = || {
                let rank = (position - Index::from_value(starts.read(i))).div_rem(stride).0;
                Value::join([(rank + 1).to_u64().value(), items.read(position)])
            };
            output.write(i, choose(position.lt(items.len), winner, || Value::zero(&output.kinds)));
        })
    }
}

/// The view of the range that holds each position of `items`, as a `u64`, or of a number past the last
/// range if none does. `ranges` ascend and do not overlap. With `numbers`, a range is named by its
/// item of that view.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Owners {
    pub items: Plan,
    pub ranges: Plan,
    pub numbers: Option<Plan>,
}

impl Node for Owners {
    fn open(&self) -> Port {
        let items = self.items.open();
        let ranges = self.ranges.open();
        let numbers = self.numbers.as_ref().map(Plan::open);
        Port::new(items.len, vec![Kind::U64]).counted(items.counted).reading(move |i| {
            let range = |n: Index| Interval::between(ranges.read(n));
            let ends_before = |range: Interval| !i.lt(range.end());
            let found = partition_point(ranges.len, |n| ends_before(range(n)));
            let is_inside =
                choose(found.lt(ranges.len), || !i.lt(range(found).start), || false.into());
            let number = || numbers.as_ref().map_or(found, |it| Index::from_value(it.read(found)));
            choose(is_inside, || number().to_u64(), || u64::MAX.into()).value()
        })
    }
}

/// The view of each needle's rank, as a `u64`, within one of `ranges` of `sorted`: that of the first
/// item which does not come before the needle, or with `is_upper` that of the first which comes after
/// it. `owners` has each needle's range, and a number past the last range gives zero.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct RanksInRanges {
    pub sorted: Plan,
    pub ranges: Plan,
    pub needles: Plan,
    pub owners: Plan,
    pub order: OrderPlan,
    pub is_upper: bool,
}

impl Node for RanksInRanges {
    fn open(&self) -> Port {
        let sorted = self.sorted.open();
        let ranges = self.ranges.open();
        let needles = self.needles.open();
        let owners = self.owners.open();
        let order = self.order.open();
        let is_upper = self.is_upper;
        Port::new(needles.len, vec![Kind::U64]).following(&needles).reading(move |i| {
            let owner = Index::saturating_from(owners.read(i));
            let search = || {
                let range = Interval::between(ranges.read(owner));
                let needle = order.form(needles.read(i));
                partition_point(range.len, |rank| {
                    let key = order.form(sorted.read(range.start + rank));
                    if is_upper { !order.before(needle, key) } else { order.before(key, needle) }
                })
            };
            choose(owner.lt(ranges.len), search, || 0.into()).to_u64().value()
        })
    }
}
