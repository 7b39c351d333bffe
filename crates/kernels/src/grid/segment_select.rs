//! Radix selection in each segment, for ranks that are too deep for a queue.
//!
//! An item's *entry* is the words of its radix key and then its position in its segment, so no two
//! entries tie. A segment's *goal* is a `u32` rank, and then the prefix of the wanted entry that has
//! been found so far. Each [`Stage::Narrow`] decides one more digit of it.
//!
//! A cube takes each segment. So that none has much to read, the items are also cut into equal
//! blocks, and a segment can *own* the blocks that lie within it, which cubes of their own then read.

use impel_core::trace::{
    Atomic, Comparison, Index, SharedAtomics, Traced, Val, Value, choose, cube_position, for_range,
    lit, select, sync_cube, sync_memory, unit, when,
};
use impel_core::{Length, Shape, Slot};
use impel_views::{OrderPlan, Plan};

use crate::cube::{Tile, broadcast, cube_sum};
use crate::unit::{Cover, Interval};
use crate::views::{SELECT_BITS, SelectDigit};

const BINS: u32 = 1 << SELECT_BITS;

/// The blocks of `block` items, of which there are `count`. `state` starts as zeros. For each block it
/// has the number of segments that claimed it, its owner's number plus one, and a histogram. A segment
/// uses the histogram of its first block.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct OwnedBlocks {
    pub state: Slot,
    pub block: Length,
    pub count: Length,
}

impl OwnedBlocks {
    /// The words of `state` for each block.
    pub const WORDS: usize = BINS as usize + 2;

    fn word(&self, block: Index, word: Val<u32>) -> Atomic {
        self.state.atomic(block * Self::WORDS as u32 + word)
    }

    fn claims(&self, block: Index) -> Atomic {
        self.word(block, lit(BINS))
    }

    fn owner(&self, block: Index) -> Atomic {
        self.word(block, lit(BINS + 1))
    }
}

/// The work of one launch of [`SegmentSelect`].
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// A cube for each segment claims its blocks, and owns them unless another segment, which
    /// overlaps it, came first to any.
    Claim,
    /// A cube for each block adds the digits of its entries to its owner's histogram.
    CountBlocks(SelectDigit),
    /// A cube for each segment counts the rest of the digits, and adds one to the goal.
    Narrow(SelectDigit),
    /// A cube for each block, and then one for each segment, copies the entries up to the goal.
    Take(Taken),
}

/// Where [`Stage::Take`] writes each item and its position, in any order within a segment. `starts` has
/// each segment's place in `output`, and `cursors`, which starts as zeros, has a word for each segment.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Taken {
    pub starts: Plan,
    pub cursors: Slot,
    pub output: Plan,
}

/// One `stage` of finding the entry at `rank` in each of `ranges` of `items`. A range is a start and an
/// end, under 2^32 apart. One that has no such rank keeps its goal, and is taken whole.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct SegmentSelect {
    pub shape: Shape,
    pub stage: Stage,
    pub ranges: Plan,
    pub items: Plan,
    pub order: OrderPlan,
    pub rank: Length,
    pub goals: Plan,
    pub blocks: OwnedBlocks,
}
super::kernel!(SegmentSelect, "segment_select");

/// The items that one cube reads, all of one segment.
struct Share {
    number: Index,
    segment: Interval,
    /// The segment's first whole block, if it owns its blocks.
    first_block: Index,
    owns_blocks: Val<bool>,
    parts: [Interval; 2],
}

impl SegmentSelect {
    fn run(&self) {
        let cube = Index::from(cube_position());
        match &self.stage {
            Stage::Claim => when(cube.lt(self.ranges.open().len), || self.claim(cube)),
            Stage::CountBlocks(digit) => self.with_share(lit(true), cube, |share| {
                let histogram = self.count(share, digit);
                for_range(unit(), lit(BINS), self.shape.units, |bin| {
                    let count = histogram.at(bin).load();
                    let total = self.blocks.word(share.first_block, bin);
                    // Offsets that change between launches can move the owner off its blocks.
                    when(count.ne(0) & share.owns_blocks, || _ = total.fetch_add(count));
                });
            }),
            Stage::Narrow(digit) => self.with_share(lit(false), cube, |share| {
                when(self.rank.get().lt(share.segment.len), || self.narrow(share, digit));
            }),
            Stage::Take(taken) => {
                let blocks = self.blocks.count.get();
                let is_block = cube.lt(blocks);
                let number = select(is_block, cube, cube - blocks);
                self.with_share(is_block, number, |share| self.take(share, taken));
            }
        }
    }

    fn cover(&self, segment: Interval) -> Cover {
        Cover::with_blocks(segment, self.blocks.block.get())
    }

    fn claim(&self, number: Index) {
        let segment = Interval::between(self.ranges.open().read(number));
        let blocks = self.cover(segment).blocks;
        let count = select(self.rank.get().lt(segment.len), blocks.len.low(), lit(0));
        let rivals = SharedAtomics::new(1).at(lit(0));
        when(unit().eq(0), || rivals.store(lit(0)));
        sync_cube();
        for_range(unit(), count, self.shape.units, |n| {
            let earlier = self.blocks.claims(blocks.start + n).fetch_add(lit(1));
            when(earlier.ne(0), || _ = rivals.fetch_add(lit(1)));
        });
        sync_cube();
        for_range(unit(), select(rivals.load().eq(0), count, lit(0)), self.shape.units, |n| {
            self.blocks.owner(blocks.start + n).store(number.low() + 1);
        });
    }

    /// Runs `work` with the share of block or segment `index`, unless there is no such segment, or
    /// the block has no owner.
    fn with_share(&self, is_block: Val<bool>, index: Index, work: impl FnOnce(&Share)) {
        let ranges = self.ranges.open();
        let owner_of = |block: Index| {
            let exists = block.lt(self.blocks.count.get());
            choose(exists, || self.blocks.owner(block).load(), || lit(0))
        };
        // No owner wraps around to no segment.
        let number = broadcast(|| choose(is_block, || owner_of(index) - 1, || index.low()));
        let number = Index::from(number);
        when(number.lt(ranges.len), || {
            let segment = Interval::between(ranges.read(number));
            let cover = self.cover(segment);
            let first_owner = broadcast(|| owner_of(cover.blocks.start));
            let owns_blocks = !cover.blocks.len.eq(0) & first_owner.eq(number.low() + 1);
            let block = self.blocks.block.get();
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

    /// Runs `visit(entry, item)` once in the cube for each item of the share.
    fn for_each(&self, share: &Share, visit: impl Fn(Value, Value)) {
        let items = self.items.open();
        let order = self.order.open();
        let [first, second] = share.parts;
        let first_tiles = first.len.div_ceil(self.shape.tile()).low();
        let tiles = first_tiles + second.len.div_ceil(self.shape.tile()).low();
        for_range(lit(0), tiles, 1, |number| {
            let is_first = number.lt(first_tiles);
            let start = select(is_first, first.start, second.start);
            let len = select(is_first, first.len, second.len);
            let tile = Tile::new(select(is_first, number, number - first_tiles), len, self.shape);
            let origin = (start - share.segment.start + tile.start).low();
            tile.for_each(&items.clone().slice(start, len), |at, item| {
                visit(Value::join([order.form(item), (origin + at).value()]), item)
            });
        });
    }

    /// The rank and the prefix of a segment's goal.
    fn goal(&self, share: &Share) -> (Val<u32>, Value) {
        let (rank, prefix) = self.goals.open().read(share.number).split(1);
        (Val::from_value(rank), prefix)
    }

    /// The histogram of `digit`, over the share's entries that have the goal's prefix. It ends with a
    /// barrier.
    fn count(&self, share: &Share, digit: &SelectDigit) -> SharedAtomics {
        let histogram = SharedAtomics::new(BINS);
        for_range(unit(), lit(BINS), self.shape.units, |bin| histogram.at(bin).store(lit(0)));
        sync_cube();
        let prefix = self.goal(share).1;
        self.for_each(share, |entry, _| {
            let bin = digit.bin(entry, prefix);
            when(bin.lt(BINS), || _ = histogram.at(bin).fetch_add(lit(1)));
        });
        sync_cube();
        histogram
    }

    fn narrow(&self, share: &Share, digit: &SelectDigit) {
        let (rank, prefix) = self.goal(share);
        let histogram = self.count(share, digit);
        when(share.owns_blocks, || {
            for_range(unit(), lit(BINS), self.shape.units, |bin| {
                let of_blocks = self.blocks.word(share.first_block, bin);
                histogram.at(bin).fetch_add(of_blocks.load());
                of_blocks.store(lit(0));
            });
        });
        // Every unit must have read the goal before one replaces it.
        sync_memory();
        sync_cube();

        let each = BINS / self.shape.units;
        let bins: Vec<Val<u32>> = (0..each).map(|n| unit() * each + n).collect();
        let counts: Vec<Val<u32>> = bins.iter().map(|&bin| histogram.at(bin).load()).collect();
        let sum = counts.iter().fold(lit(0), |sum, &count| count + sum);
        let mut before = cube_sum(sum, self.shape.units).0;
        for (bin, count) in bins.into_iter().zip(counts) {
            when((rank - before).lt(count), || {
                let goal = Value::join([(rank - before).value(), digit.extend(prefix, bin)]);
                self.goals.open().write(share.number, goal);
            });
            before = before + count;
        }
    }

    fn take(&self, share: &Share, taken: &Taken) {
        let last = self.goal(share).1;
        let rank = self.rank.get();
        let is_whole = !rank.lt(share.segment.len);
        let start = Index::saturating_from(taken.starts.open().read(share.number));
        let output = taken.output.open();
        self.for_each(share, |entry, item| {
            when(is_whole | entry.compare(Comparison::Le, last), || {
                let slot = Index::from(taken.cursors.atomic(share.number).fetch_add(lit(1)));
                let position = entry.split(entry.kinds().len() - 1).1;
                // Keys that change between launches can give too many entries.
                when(!rank.lt(slot), || {
                    output.write_if_room(start.saturating_add(slot), Value::join([item, position]))
                });
            });
        });
    }
}
