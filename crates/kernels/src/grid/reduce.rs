//! Reductions of ranges of consecutive items: of all the items, of rows, or of spans.

use impel_core::trace::{Index, Value, choose, cube_position, lit, raise, select, unit, when};
use impel_core::{Fault, Length, Shape};
use impel_views::{Plan, Port};

use crate::cube::Group;
use crate::unit::{Cover, Interval, Maybe, Operator, Summaries};

/// Folds each of `ranges` of `input` with `op`, in order, to one item of `output`. A range is a
/// start and an end, and is taken by a group of `members` units. If a plane holds several groups,
/// all ranges must be equally long. A unit loads `batch_rounds` times its `shape.items` items at once.
///
/// The single item of `init` is folded in front of each range. Without it, an empty range gives
/// zero. With `summaries`, which are the folds of blocks, a range is read as its [`Cover`].
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Reduce {
    pub shape: Shape,
    pub members: Length,
    pub batch_rounds: u32,
    pub ranges: Plan,
    pub input: Plan,
    pub summaries: Option<Summaries>,
    pub op: Operator,
    pub init: Option<Plan>,
    pub output: Plan,
}
super::kernel!(Reduce, "reduce");

impl Reduce {
    fn run(&self) {
        let ranges = self.ranges.open();
        let output = self.output.open();
        let group = Group::consecutive(self.members.get().low());
        let shift = group.members.trailing_zeros();
        let first = Index::from(cube_position()) * (lit(self.shape.units) >> shift);
        raise(Fault::OutOfBounds, output.len.lt(ranges.len) & output.counted);
        when(first.lt(ranges.len), || {
            let number = first + (unit() >> shift);
            // A group past the last range repeats that range, since it must take part in shuffles.
            let range = Interval::between(ranges.read(number.min(ranges.len - 1)));
            let operands = operands(&self.input, self.summaries.as_ref(), range);
            let total = group.fold_in_batches(&operands, &self.op, self.shape, self.batch_rounds);
            when(group.member.eq(0) & number.lt(ranges.len), || {
                output.write_if_room(number, finish(total, self.init.as_ref(), &self.op));
            });
        });
    }
}

/// The items of `input` in `range`, or with `summaries` its [`Cover`].
pub(crate) fn operands(input: &Plan, summaries: Option<&Summaries>, range: Interval) -> Port {
    let input = input.open();
    let Some(summaries) = summaries else { return input.slice(range.start, range.len) };
    let Cover { head, blocks, tail } = Cover::new(range, Some(summaries));
    let folds = summaries.entries.open();
    Port::new(head.len + blocks.len + tail.len, input.kinds.clone()).reading(move |i| {
        let in_head = i.lt(head.len);
        let after_head = i - head.len;
        let item = || {
            let in_tail = tail.start + (after_head - blocks.len);
            input.read(select(in_head, head.start + i, in_tail))
        };
        choose(!in_head & after_head.lt(blocks.len), || folds.read(blocks.start + after_head), item)
    })
}

/// The result of a segment whose items fold to `total`: the single item of `init` and then `total`.
/// With neither, it is zero.
pub(crate) fn finish(total: Maybe, init: Option<&Plan>, op: &Operator) -> Value {
    match init {
        Some(init) => Maybe::some(init.open().read(0.into())).then(total, &op.open()).value,
        None => total.or_zero(),
    }
}
