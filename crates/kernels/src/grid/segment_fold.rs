//! Reductions of consecutive segments of any lengths.
//!
//! The items and the offsets are merged, each offset before the item that it names, and the merged
//! sequence is cut into tiles. So every cube has the same work, however long or empty the segments
//! are. A cube scans its items, and each of its offsets then picks up the fold that ends there.
//! Only a tile's first offset can end a segment that began in an earlier tile. Those few segments are
//! finished afterwards, so no cube waits for another.

use impel_core::trace::{
    Index, SharedAtomics, Traced, Update, Val, Value, choose, cube_position, for_range, lit,
    sync_cube, unit, when,
};
use impel_core::{Kind, Shape};
use impel_views::{Node, Plan, Port};

use super::finish;
use crate::cube::{SegmentedScan, Staged, Tile, striped};
use crate::unit::{Maybe, Operator, partition_point};

/// The view of how many `offsets` come before each tile of `tile` merged positions, as `u64`s.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct OffsetCuts {
    pub offsets: Plan,
    pub tile: u32,
}

impl Node for OffsetCuts {
    fn open(&self) -> Port {
        let offsets = self.offsets.open();
        let tile = self.tile;
        Port::new(Index::endless(), vec![Kind::U64]).reading(move |number| {
            let is_before = |n: Index| (Index::from_value(offsets.read(n)) + n).lt(number * tile);
            partition_point(offsets.len, is_before).to_usize().value()
        })
    }
}

/// Folds each segment of `input` to one item of `output`, as [`Reduce`](super::Reduce) folds a range,
/// except the segment that each tile's first offset ends. `offsets` are within `input`, and if they
/// decrease the results are unspecified. `merged` has the length of both together, and `cuts` are its
/// [`OffsetCuts`]. A unit has at most 32 items.
///
/// Each tile writes two [`Maybe`] folds: to `heads` that of its items before its first offset, and to
/// `tails` that of those after its last. The latter follows a flag for whether it has any offset.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct SegmentFold {
    pub shape: Shape,
    pub merged: Plan,
    pub cuts: Plan,
    pub offsets: Plan,
    pub input: Plan,
    pub op: Operator,
    pub init: Option<Plan>,
    pub heads: Plan,
    pub tails: Plan,
    pub output: Plan,
}
super::kernel!(SegmentFold, "segment_fold");

impl SegmentFold {
    fn run(&self) {
        let merged = Tile::new(cube_position(), self.merged.open().len, self.shape);
        when(merged.live.ne(0), || self.fold_tile(&merged));
    }

    fn fold_tile(&self, merged: &Tile) {
        let input = self.input.open();
        let offsets = self.offsets.open();
        let output = self.output.open();
        let cuts = self.cuts.open();
        let cut = |number: Val<u32>| Index::from_value(cuts.read(number.into())).min(offsets.len);
        let first = cut(merged.number);
        let last = cut(merged.number + 1);
        let start = merged.start.saturating_sub(first).min(input.len);
        let end = (merged.start + merged.live).saturating_sub(last).min(input.len);
        let live = end.saturating_sub(start).min(self.shape.tile()).low();
        let tile = Tile { start, live, ..*merged };
        let count = last.saturating_sub(first).low();
        // The position in the tile of the item that the tile's offset `n` names.
        let position = |n: Val<u32>| {
            Index::from_value(offsets.read(first + n)).saturating_sub(start).min(live).low()
        };

        let masks = SharedAtomics::new(self.shape.units);
        masks.at(unit()).store(unit().eq(0).cast());
        sync_cube();
        let items = Staged::load_with(&tile, &input.kinds, |set| {
            load_uneven(&tile, &input, set);
            for_range(unit(), count, self.shape.units, |n| {
                let head = position(n);
                let bit = lit(1u32) << (head % self.shape.items);
                when(head.lt(live), || {
                    _ = masks.at(head / self.shape.items).update(Update::Or, bit)
                });
            });
        });
        let mask = masks.at(unit()).load();
        let heads = (0..self.shape.items).map(|row| (mask & (1 << row)).ne(0)).collect();
        let scan = SegmentedScan::new(&items, heads, &self.op, None);
        scan.finish(Maybe::none(scan.total().value));

        let between = |from: Val<u32>, to: Val<u32>| Maybe {
            present: from.lt(to),
            value: items.get(to.saturating_sub(lit(1))),
        };
        for_range(unit() + 1, count, self.shape.units, |n| {
            let fold = between(position(n - 1), position(n));
            output.write_if_room(first + (n - 1), finish(fold, self.init.as_ref(), &self.op));
        });
        when(unit().eq(0), || {
            let has_offsets = count.ne(0);
            let head_end = choose(has_offsets, || position(lit(0)), || lit(0));
            let tail_start = choose(has_offsets, || position(count - 1), || lit(0));
            let tail = Value::join([has_offsets.value(), between(tail_start, live).value()]);
            self.heads.open().write(merged.number.into(), between(lit(0), head_end).value());
            self.tails.open().write(merged.number.into(), tail);
        });
    }
}

/// The sink that finishes the segments which a [`SegmentFold`] left out. Item `n` is the inclusive scan
/// of the tails through tile `n`, by [`Operator::Runs`] of [`Operator::Optional`], and then the head of
/// tile `n + 1`. `cuts` start with that of tile 1.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Straddlers {
    pub kinds: Vec<Kind>,
    pub cuts: Plan,
    pub op: Operator,
    pub init: Option<Plan>,
    pub output: Plan,
}

impl Node for Straddlers {
    fn open(&self) -> Port {
        let cuts = self.cuts.open();
        let output = self.output.open();
        let op = self.op.clone();
        let init = self.init.clone();
        Port::new(Index::endless(), self.kinds.clone()).writing(move |n, folds| {
            let [first, last] = [n, n + 1].map(|at| Index::from_value(cuts.read(at)));
            let parts = folds.split(1).1.parts(2);
            // Offset 0 ends no segment.
            when(first.lt(last) & !first.eq(0), || {
                let fold =
                    Maybe::from_value(parts[0]).then(Maybe::from_value(parts[1]), &op.open());
                output.write_if_room(first - 1, finish(fold, init.as_ref(), &op));
            });
        })
    }
}

/// Runs `set(position, item)` for this unit's items of a tile that is seldom full. All the loads are
/// in flight together. Positions past the last item may be set too.
fn load_uneven(tile: &Tile, input: &Port, set: &dyn Fn(Val<u32>, Value)) {
    if input.footprint.packet_items() > 1 {
        return Staged::read_into(tile, input, set);
    }
    when(tile.live.ne(0), || {
        let positions = striped(tile.shape);
        let read = |at: &Val<u32>| input.read(tile.start + at.min(tile.live - 1));
        let items: Vec<Value> = positions.iter().map(read).collect();
        positions.into_iter().zip(items).for_each(|(at, item)| set(at, item));
    });
}
