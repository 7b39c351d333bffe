//! Weighted sampling within each segment.

use impel_core::trace::{
    Index, SharedItems, Traced, Val, Var, cube_position, lit, raise, repeat, select, when,
};
use impel_core::{Fault, Kind};
use impel_views::Port;

use super::chunk::{walk, walk_runs};
use super::fold::fold;
use crate::SegmentSample;
use crate::unit::{Interval, add, partition_point};

/// The most blocks that a segment is cut into, and the fewest weights in one.
const BLOCKS: u32 = 1024;
const LEAST_BLOCK_ITEMS: u32 = 16;

impl SegmentSample {
    /// A cube takes a chunk of one range's draws. It scans the sums of blocks of the weights, so that a draw
    /// searches those, and then walks one block.
    pub(crate) fn run_serially(&self) {
        let ranges = self.ranges.open();
        let count = self.count.get();
        let (number, batch) =
            Index::from(cube_position()).div_rem(count.div_ceil(self.shape.items));
        when(number.lt(ranges.len), || {
            let range = Interval::between(ranges.read(number));
            let weights = self.weights.open().slice(range.start, range.len);
            let all = Interval { start: 0.into(), len: weights.len };
            let largest = fold(&weights, all, &self.maximum.open()).or_zero();
            let blocks = Blocks::new(self.scaled(&weights, largest));
            raise(Fault::OutOfDomain, blocks.total.eq(0));

            let first = batch * self.shape.items;
            let len = (count - first).min(self.shape.items);
            walk(Interval { start: number * count + first, len }, |result| {
                let position = blocks.locate(self.target(blocks.total, result));
                self.output.open().write_checked(result, position.low().value());
            });
        });
    }
}

/// Integer weights, in equal blocks.
struct Blocks {
    weights: Port,
    /// The weights in a block.
    size: Index,
    /// The sum of the weights before each block.
    starts: SharedItems,
    total: Val<u64>,
}

impl Blocks {
    fn new(weights: Port) -> Self {
        let size = weights.len.div_ceil(BLOCKS).max(LEAST_BLOCK_ITEMS);
        let starts = SharedItems::new(BLOCKS, Kind::U64.words());
        let number = Var::new(lit(0u32));
        let total = Var::new(lit(0u64));
        walk_runs(Interval { start: 0.into(), len: weights.len }, size, |block| {
            starts.set(number.get(), total.get());
            number.set(number.get() + 1);
            total.set(total.get() + Val::from_value(fold(&weights, block, &add).value));
        });
        Self { weights, size, starts, total: total.get() }
    }

    /// The position of the first weight whose inclusive sum passes `target`, or zero if there is none.
    fn locate(&self, target: Val<u64>) -> Index {
        let len = self.weights.len;
        let start =
            |block: Index| Val::<u64>::from_value(self.starts.get(&[Kind::U64], block.low()));
        let begun = partition_point(len.div_ceil(self.size), |block| start(block).le(target));
        let block = begun.saturating_sub(1);
        let position = Var::new(block * self.size);
        let sum = Var::new(start(block));
        repeat(|exit| {
            exit.leave_if(!position.get().lt(len));
            sum.set(sum.get() + Val::from_value(self.weights.read(position.get())));
            exit.leave_if(target.lt(sum.get()));
            position.set(position.get() + 1);
        });
        select(position.get().lt(len), position.get(), 0.into())
    }
}
