//! Reductions.

use impel_core::trace::{Index, Packets, Value, Var, raise, repeat};
use impel_core::{Fault, Shape};
use impel_views::{Plan, Port};

use super::Ranges;
use super::chunk::{walk, walk_runs};
use crate::grid::{finish, operands};
use crate::unit::{Combine, Interval, Maybe, Operator, Summaries};

/// This many items are folded as a balanced tree, whose operations a CPU can overlap.
const TREE_ITEMS: u32 = 8;

/// This many items are folded before they join the earlier ones, which limits the rounding of floats.
pub const RUN_ITEMS: u32 = 256;

/// The fold of the items of `input` in `interval`, in order.
pub fn fold(input: &Port, interval: Interval, op: Combine) -> Maybe {
    let nothing = Maybe::none(Value::zero(&input.kinds));
    let total = Var::new(nothing);
    walk_runs(interval, RUN_ITEMS, |run| {
        let of_run = Var::new(nothing);
        let append = |fold: Value| of_run.set(of_run.get().then(Maybe::some(fold), op));
        let rest = walk_trees(run, |first| {
            let packet = Packets { starts: vec![first], items: TREE_ITEMS };
            append(fold_tree(input.read_packets(&packet), op))
        });
        walk(rest, |i| append(input.read(i)));
        total.set(total.get().then(of_run.get(), op));
    });
    total.get()
}

/// Runs `body` with the first position of each whole tree in `interval`, and gives the positions that are left.
pub fn walk_trees(interval: Interval, body: impl FnOnce(Index)) -> Interval {
    let next = Var::new(interval.start);
    repeat(|exit| {
        let first = next.get();
        exit.leave_if((interval.end() - first).lt(TREE_ITEMS));
        body(first);
        next.set(first + TREE_ITEMS);
    });
    interval.rest_from(next.get())
}

/// The fold of one tree's items, which are `stride` apart.
pub fn fold_strided_tree(input: &Port, first: Index, stride: Index, op: Combine) -> Value {
    let starts = (0..TREE_ITEMS).map(|n| first + stride * n).collect();
    fold_tree(input.read_packets(&Packets { starts, items: 1 }), op)
}

fn fold_tree(items: Vec<Value>, op: Combine) -> Value {
    let mut level = items;
    while level.len() > 1 {
        level = level.chunks(2).map(|pair| op(pair[0], pair[1])).collect();
    }
    level[0]
}

/// [`crate::Reduce`], where a cube folds its ranges one after another.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Reduce {
    pub shape: Shape,
    pub ranges: Ranges,
    pub input: Plan,
    pub summaries: Option<Summaries>,
    pub op: Operator,
    pub init: Option<Plan>,
    pub output: Plan,
}
super::kernel!(Reduce, "reduce");

impl Reduce {
    fn run(&self) {
        let output = self.output.open();
        let op = self.op.open();
        raise(Fault::OutOfBounds, output.len.lt(self.ranges.ranges.open().len) & output.counted);
        self.ranges.for_each(|number, range| {
            let operands = operands(&self.input, self.summaries.as_ref(), range);
            let total = fold(&operands, Interval { start: 0.into(), len: operands.len }, &op);
            output.write_if_room(number, finish(total, self.init.as_ref(), &self.op));
        });
    }
}
