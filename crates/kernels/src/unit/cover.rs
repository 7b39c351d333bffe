//! Reading a long segment through *summaries*. The items are cut into equal blocks, wherever the
//! segments lie, and an earlier launch summarises each block. A segment is then a few items, the
//! summaries of the blocks that lie within it, and a few more items.

use impel_core::Length;
use impel_core::trace::{Index, Traced, Value, select};
use impel_views::Plan;

/// The summaries of all whole blocks.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Summaries {
    /// The entries of each block's summary, block after block.
    pub entries: Plan,
    /// The items in a block.
    pub block: Length,
}

/// A range of positions.
#[derive(Clone, Copy)]
pub struct Interval {
    /// The first position.
    pub start: Index,
    /// How many positions there are.
    pub len: Index,
}

impl Interval {
    /// The interval of a pair of integers: its start and its end.
    pub fn between(ends: Value) -> Self {
        let (start, end) = ends.split(1);
        let start = Index::from_value(start);
        Self { start, len: Index::from_value(end) - start }
    }

    /// The position after the last.
    pub fn end(self) -> Index {
        self.start + self.len
    }

    /// The positions from `start` on, which is at most the end.
    pub fn rest_from(self, start: Index) -> Self {
        Self { start, len: self.end() - start }
    }
}

/// The three parts of a segment.
pub struct Cover {
    /// The items before the first whole block, or all the items if there is no such block.
    pub head: Interval,
    /// The numbers of the whole blocks.
    pub blocks: Interval,
    /// The items after the last whole block.
    pub tail: Interval,
}

impl Cover {
    /// Divides `segment` at the blocks of `summaries`. Without summaries, it is all head.
    pub fn new(segment: Interval, summaries: Option<&Summaries>) -> Self {
        let Some(summaries) = summaries else {
            let empty = Interval { start: 0.into(), len: 0.into() };
            return Self { head: segment, blocks: empty, tail: empty };
        };
        Self::with_blocks(segment, summaries.block.get())
    }

    /// Divides `segment` at blocks of `block` items.
    pub fn with_blocks(segment: Interval, block: Index) -> Self {
        let end = segment.end();
        let first = segment.start.div_ceil(block);
        let blocks = end.div_rem(block).0.saturating_sub(first);
        let head_end = select(blocks.eq(0), end, first * block);
        let tail_start = head_end + blocks * block;
        Self {
            head: Interval { start: segment.start, len: head_end - segment.start },
            blocks: Interval { start: first, len: blocks },
            tail: Interval { start: tail_start, len: end - tail_start },
        }
    }
}
