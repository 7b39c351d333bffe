//! A cube's chunk, and loops over positions.

use impel_core::Length;
use impel_core::trace::{
    Index, Val, Value, Var, choose, cube_position, instructions_in, repeat, when,
};
use impel_views::Plan;

use crate::Carry;
use crate::unit::{Interval, Maybe};

/// The items in one turn of an unrolled loop, and the most instructions in a loop that is worth unrolling.
const TURN_ITEMS: u32 = 8;
const MOST_UNROLLED_INSTRUCTIONS: usize = 40;

/// This cube's chunk of `len` items, where a whole chunk has `size`. Past the last chunk it is empty.
pub fn own_chunk(len: Index, size: impl Into<Index>) -> Interval {
    let size = size.into();
    let start = (Index::from(cube_position()) * size).min(len);
    Interval { start, len: (len - start).min(size) }
}

/// Runs `body` with each position of `interval`, in order.
pub fn walk(interval: Interval, body: impl FnOnce(Index)) {
    let next = Var::new(interval.start);
    let end = interval.end();
    // With its test at the bottom, a turn takes one branch.
    when(interval.start.lt(end), || {
        repeat(|exit| {
            let position = next.get();
            body(position);
            next.set(position + 1);
            exit.leave_if(!next.get().lt(end));
        });
    });
}

/// [`walk`] that unrolls a short `body`, so that the loop's branch costs less.
pub fn walk_unrolled(interval: Interval, body: impl Fn(Index)) {
    let turns = interval.len >> TURN_ITEMS.ilog2();
    let head = Interval { len: interval.len - turns * TURN_ITEMS, ..interval };
    if instructions_in(|| walk(head, &body)) > MOST_UNROLLED_INSTRUCTIONS {
        return walk(interval.rest_from(head.end()), body);
    }
    walk(Interval { start: 0.into(), len: turns }, |turn| {
        let first = head.end() + turn * TURN_ITEMS;
        (0..TURN_ITEMS).for_each(|n| body(first + n));
    });
}

/// Runs `body` with each run of `size` positions of `interval`. The last may be shorter, but not empty.
pub fn walk_runs(interval: Interval, size: impl Into<Index>, body: impl FnOnce(Interval)) {
    let size = size.into();
    let next = Var::new(interval.start);
    repeat(|exit| {
        let start = next.get();
        exit.leave_if(!start.lt(interval.end()));
        let run = Interval { start, len: (interval.end() - start).min(size) };
        body(run);
        next.set(run.end());
    });
}

/// Ranges of items, each a start and an end, of which a cube takes `per_cube`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Ranges {
    pub ranges: Plan,
    pub per_cube: Length,
}

impl Ranges {
    /// Runs `body` with the number and the positions of each of this cube's ranges.
    pub(super) fn for_each(&self, body: impl FnOnce(Index, Interval)) {
        let ranges = self.ranges.open();
        walk(own_chunk(ranges.len, self.per_cube.get()), |number| {
            body(number, Interval::between(ranges.read(number)));
        });
    }
}

/// One launch of a reduce-then-scan of `len` items. It writes the `total` of this cube's chunk, or runs
/// `finish` with the chunk, the fold of all earlier chunks, and whether it is the last. An empty input
/// has one empty chunk. `like` has the leaves of a total.
pub fn with_carry(
    carry: &Carry,
    (len, size): (Index, u32),
    like: Value,
    total: impl FnOnce(Interval) -> Value,
    finish: impl FnOnce(Interval, Maybe, Val<bool>),
) {
    let number = cube_position();
    let chunk = own_chunk(len, size);
    when(number.eq(0) | !chunk.len.eq(0), || {
        let prefix = match carry {
            Carry::WriteTotals(totals) => return totals.open().write(number.into(), total(chunk)),
            Carry::Alone => Maybe::none(like),
            Carry::ReadPrefixes(scanned) => {
                let present = number.ne(0);
                let value = choose(present, || scanned.open().read((number - 1).into()), || like);
                Maybe { present, value }
            }
            Carry::LookBack(_) => unreachable!("a chunk does not look back"),
        };
        finish(chunk, prefix, chunk.end().eq(len));
    });
}
