//! Reductions of consecutive segments of any lengths, in one pass.
//!
//! The items and the offsets are merged, each offset before the item that it names, and the merged
//! sequence is cut into tiles. So every cube has the same work, however long or empty the segments
//! are. A cube scans its items, and each of its offsets then picks up the fold that ends there.

use impel_core::trace::{
    Index, SharedAtomics, Traced, Update, Val, Value, for_range, lit, select, sync_cube, unit, when,
};
use impel_core::{Kind, Shape};
use impel_views::{Node, Plan, Port};

use super::{Carry, finish};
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

/// Folds each segment of `input` to one item of `output`, as [`Reduce`](super::Reduce) folds a range.
/// `offsets` are within `input`, and if they decrease the results are unspecified.
///
/// `merged` has the length of both together, and `cuts` are its [`OffsetCuts`]. The prefix that tiles
/// carry is an [`Operator::Optional`] of [`Operator::Runs`]. A unit has at most 32 items.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct SegmentFold {
    pub shape: Shape,
    pub carry: Carry,
    pub merged: Plan,
    pub cuts: Plan,
    pub offsets: Plan,
    pub input: Plan,
    pub op: Operator,
    pub init: Option<Plan>,
    pub output: Plan,
}
super::kernel!(SegmentFold, "segment_fold");

impl SegmentFold {
    fn run(&self) {
        let input = self.input.open();
        let offsets = self.offsets.open();
        let output = self.output.open();
        let cuts = self.cuts.open();
        let carried = Operator::Optional(Operator::Runs(self.op.clone().into()).into()).open();
        self.carry.with_tile(self.merged.open().len, self.shape, &[], |merged| {
            let cut =
                |number: Val<u32>| Index::from_value(cuts.read(number.into())).min(offsets.len);
            let first = cut(merged.number);
            let last = cut(merged.number + 1);
            let start = merged.start.saturating_sub(first).min(input.len);
            let end = (merged.start + merged.live).saturating_sub(last).min(input.len);
            let live = end.saturating_sub(start).min(self.shape.tile()).low();
            let tile = Tile { start, live, ..*merged };
            let for_each_offset = |from: Index, visit: &dyn Fn(Index, Index)| {
                for_range(unit(), last.saturating_sub(from).low(), self.shape.units, |n| {
                    visit(from + n, Index::from_value(offsets.read(from + n)))
                });
            };

            let masks = SharedAtomics::new(self.shape.units);
            masks.at(unit()).store((start.eq(0) & unit().eq(0)).cast());
            sync_cube();
            let items = Staged::load_with(&tile, &input.kinds, |set| {
                load_uneven(&tile, &input, set);
                // The offset before the tile's own may name the tile's first item.
                for_each_offset(first.saturating_sub(1), &|_, offset| {
                    let position = (offset - start).low();
                    when((offset - start).lt(live), || {
                        let bit = lit(1u32) << position % self.shape.items;
                        masks.at(position / self.shape.items).update(Update::Or, bit);
                    });
                });
            });
            let mask = masks.at(unit()).load();
            let heads = (0..self.shape.items).map(|row| (mask & 1 << row).ne(0)).collect();

            let scan = SegmentedScan::new(&items, heads, &self.op, None);
            self.carry.with_prefix(merged, scan.total().value(), &carried, |prefix| {
                let inner = Maybe::from_value(prefix.value);
                let prefix = Maybe { present: prefix.present & inner.present, ..inner };
                scan.finish(prefix);
                for_each_offset(first.max(1), &|n, end| {
                    let in_tile = end.saturating_sub(start).min(live).low();
                    let of_tile = items.get(in_tile.saturating_sub(lit(1)));
                    let has_items = Index::from_value(offsets.read(n - 1)).lt(end);
                    let fold = Maybe {
                        present: has_items & (in_tile.ne(0) | prefix.present),
                        value: select(in_tile.eq(0), prefix.value.split(1).1, of_tile),
                    };
                    output.write_if_room(n - 1, finish(fold, self.init.as_ref(), &self.op));
                });
            });
        });
    }
}

/// Runs `set(position, item)` for this unit's items of a tile that is seldom full. All the loads are
/// in flight together, and the last item fills the positions past it.
fn load_uneven(tile: &Tile, input: &Port, set: &dyn Fn(Val<u32>, Value)) {
    when(tile.live.ne(0), || {
        let positions = striped(tile.shape);
        let read = |at: &Val<u32>| input.read(tile.start + at.min(tile.live - 1));
        let items: Vec<Value> = positions.iter().map(read).collect();
        positions.into_iter().zip(items).for_each(|(at, item)| set(at, item));
    });
}
