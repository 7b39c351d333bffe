//! Sharing out segments of any lengths among cubes that each read a bounded number of items.
//!
//! A cube takes each segment. So that none has much to read, the items are also cut into equal
//! blocks, and a segment can *own* the blocks that lie within it, which cubes of their own then read.

use impel_core::trace::{
    Atomic, Index, SharedAtomics, Val, Value, choose, for_range, lit, select, sync_cube, unit, when,
};
use impel_core::{Length, Shape, Slot};
use impel_views::Port;

use crate::cube::{Tile, broadcast};
use crate::unit::{Cover, Interval};

/// The blocks of `block` items, of which there are `count`. `state` starts as zeros. For each block it
/// has the number of segments that claimed it, its owner's number plus one, and `tally_words` more. A
/// segment keeps the findings of all its blocks in the *tally* of the first.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct OwnedBlocks {
    pub state: Slot,
    pub block: Length,
    pub count: Length,
    pub tally_words: u32,
}

/// The items that one cube reads, all of one segment.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub number: Index,
    pub segment: Interval,
    pub owns_blocks: Val<bool>,
    /// The segment's first whole block, if it owns its blocks.
    first_block: Index,
    parts: [Interval; 2],
}

impl OwnedBlocks {
    /// The words of `state` for each block, beside its tally.
    pub const HEADER_WORDS: u32 = 2;

    fn word(&self, block: Index, word: Val<u32>) -> Atomic {
        self.state.atomic(block * (Self::HEADER_WORDS + self.tally_words) + word)
    }

    fn claims(&self, block: Index) -> Atomic {
        self.word(block, lit(0))
    }

    fn owner(&self, block: Index) -> Atomic {
        self.word(block, lit(1))
    }

    /// A word of the tally of a segment that owns its blocks.
    pub(super) fn tally(&self, share: &Share, word: Val<u32>) -> Atomic {
        self.word(share.first_block, word + Self::HEADER_WORDS)
    }

    fn cover(&self, segment: Interval) -> Cover {
        Cover::with_blocks(segment, self.block.get())
    }

    /// Has a cube of `units` units claim the blocks of `segment`. It owns them unless another segment,
    /// which overlaps it, came first to any.
    pub(super) fn claim(&self, number: Index, segment: Interval, units: u32) {
        let blocks = self.cover(segment).blocks;
        let count = blocks.len.low();
        let rivals = SharedAtomics::new(1).at(lit(0));
        when(unit().eq(0), || rivals.store(lit(0)));
        sync_cube();
        for_range(unit(), count, units, |n| {
            let earlier = self.claims(blocks.start + n).fetch_add(lit(1));
            when(earlier.ne(0), || _ = rivals.fetch_add(lit(1)));
        });
        sync_cube();
        for_range(unit(), select(rivals.load().eq(0), count, lit(0)), units, |n| {
            self.owner(blocks.start + n).store(number.low() + 1);
        });
    }

    /// Runs `work` with the share of block or segment `index`, unless there is no such segment in
    /// `ranges`, or the block has no owner.
    pub(super) fn with_share(
        &self,
        ranges: &Port,
        is_block: Val<bool>,
        index: Index,
        work: impl FnOnce(&Share),
    ) {
        let owner_of = |block: Index| {
            let exists = block.lt(self.count.get());
            choose(exists, || self.owner(block).load(), || lit(0))
        };
        // No owner wraps around to no segment.
        let number = broadcast(|| choose(is_block, || owner_of(index) - 1, || index.low()));
        let number = Index::from(number);
        when(number.lt(ranges.len), || {
            let segment = Interval::between(ranges.read(number));
            let cover = self.cover(segment);
            let first_owner = broadcast(|| owner_of(cover.blocks.start));
            let owns_blocks = !cover.blocks.len.eq(0) & first_owner.eq(number.low() + 1);
            let block = self.block.get();
            let head_len = select(owns_blocks, cover.head.len, segment.len);
            let first = Interval {
                start: select(is_block, index * block, segment.start),
                len: select(is_block, block, head_len),
            };
            let tail_len = select(owns_blocks & !is_block, cover.tail.len, 0.into());
            let parts = [first, Interval { len: tail_len, ..cover.tail }];
            work(&Share { number, segment, first_block: cover.blocks.start, owns_blocks, parts });
        });
    }
}

impl Share {
    /// This share if `keeps_parts`, and otherwise the whole segment.
    pub fn or_whole(&self, keeps_parts: Val<bool>) -> Self {
        let [first, second] = self.parts;
        let first = Interval {
            start: select(keeps_parts, first.start, self.segment.start),
            len: select(keeps_parts, first.len, self.segment.len),
        };
        let second = Interval { len: select(keeps_parts, second.len, 0.into()), ..second };
        Self { parts: [first, second], owns_blocks: self.owns_blocks & keeps_parts, ..*self }
    }

    /// Runs `visit(position, item)` once in the cube for each of `items` in the share. Positions count
    /// from the segment's start.
    pub fn for_each(&self, items: &Port, shape: Shape, visit: impl Fn(Val<u32>, Value)) {
        let [first, second] = self.parts;
        let first_tiles = first.len.div_ceil(shape.tile()).low();
        let tiles = first_tiles + second.len.div_ceil(shape.tile()).low();
        for_range(lit(0), tiles, 1, |number| {
            let is_first = number.lt(first_tiles);
            let start = select(is_first, first.start, second.start);
            let len = select(is_first, first.len, second.len);
            let tile = Tile::new(select(is_first, number, number - first_tiles), len, shape);
            let origin = (start - self.segment.start + tile.start).low();
            tile.for_each(&items.clone().slice(start, len), |at, item| visit(origin + at, item));
        });
    }
}
