//! Reductions of consecutive segments of any lengths.
//!
//! The items and the offsets are merged, each offset before the item that it names, and the merged
//! sequence is cut into tiles. So every cube has the same work, however long or empty the segments
//! are. Each unit folds its run from the last head on, and the cube scans those folds. Each offset then
//! finishes the segment that ends there, from the prefix of the run that it ends in.
//!
//! Only a tile's first offset can end a segment that began in an earlier tile. Those few segments are
//! finished afterwards, so no cube waits for another.

use impel_core::trace::{
    Index, SharedAtomics, SharedItems, Traced, Update, Val, Value, choose, cube_position,
    for_range, lit, select, sync_cube, unit, when,
};
use impel_core::{Kind, Packing, Shape};
use impel_views::{Node, Plan, Port};

use super::finish;
use crate::cube::{PackedTile, Tile, cube_scan};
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
            partition_point(offsets.len, is_before).to_u64().value()
        })
    }
}

/// Folds each segment of `input` to one item of `output`, as [`Reduce`](super::Reduce) folds a range,
/// except the segment that each tile's first offset ends. `offsets` are within `input`, and if they
/// decrease the results are unspecified. `merged` has the length of both together, and `cuts` are its
/// [`OffsetCuts`]. Items are converted to operands, which have the leaves `operand`.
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
    pub operand: Vec<Kind>,
    pub op: Operator,
    pub init: Option<Plan>,
    pub heads: Plan,
    pub tails: Plan,
    pub output: Plan,
}
super::kernel!(SegmentFold, "segment_fold");

impl SegmentFold {
    /// The merged positions in each tile of this `shape`, for items with these leaves. It keeps room for the items
    /// that lead up to its own.
    pub fn tile_len(shape: Shape, kinds: &[Kind]) -> u32 {
        shape.tile() - (Self::alignment(kinds) - 1)
    }

    /// A tile is loaded from a multiple of this many items, so that packets of narrow ones are aligned.
    fn alignment(kinds: &[Kind]) -> u32 {
        match Packing::of(kinds).word_items() {
            1 => 1,
            word_items => 4 * word_items,
        }
    }

    fn run(&self) {
        let items = Self::tile_len(self.shape, &self.input.open().kinds);
        let merged_shape = Shape { units: 1, items, ..self.shape };
        let merged = Tile::new(cube_position(), self.merged.open().len, merged_shape);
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
        // The tile's own items follow this many of the tile before.
        let lead = start.low() % Self::alignment(&input.kinds);
        let own_len = end.saturating_sub(start).min(merged.shape.tile()).low();
        let live = lead + own_len;
        let tile = Tile { shape: self.shape, start: start - lead, live, ..*merged };
        let count = last.saturating_sub(first).low();
        // The position in the tile of the item that the tile's offset `n` names.
        let position = |n: Val<u32>| {
            let offset = Index::from_value(offsets.read(first + n));
            lead + offset.saturating_sub(start).min(own_len).low()
        };

        // For each run, the ordinal of its last head. The tile's first own item counts as one, and so does
        // the last item of each run before it.
        let last_heads = SharedAtomics::new(self.shape.units);
        let lead_ordinal = (lead + 1).saturating_sub(unit() * self.shape.items);
        last_heads.at(unit()).store(lead_ordinal.min(lit(self.shape.items)));
        sync_cube();
        for_range(unit(), count, self.shape.units, |n| {
            let head = position(n);
            let of_run = || last_heads.at(head / self.shape.items);
            when(head.lt(live), || _ = of_run().update(Update::Max, head % self.shape.items + 1));
        });
        let items = PackedTile::load_uneven(&tile, &input, &self.operand);
        let prefixes = self.scan_runs(&items, last_heads.at(unit()).load());

        // The tile's offsets cut its items into parts, of which the first and the last are no whole segments.
        for_range(unit(), count + 1, self.shape.units, |part| {
            let is_first = part.eq(0);
            let is_last = part.eq(count);
            let from = choose(is_first, || lead, || position(part - 1));
            let to = choose(is_last, || live, || position(part));
            let fold = self.fold_between(&items, prefixes, from, to);
            when(!is_first & !is_last, || {
                let result = finish(fold, self.init.as_ref(), &self.op);
                output.write_if_room(first + (part - 1), result);
            });
            when(is_first, || {
                let head = Maybe { present: fold.present & !is_last, ..fold };
                self.heads.open().write(merged.number.into(), head.value());
            });
            when(is_last, || {
                let tail = Value::join([count.ne(0).value(), fold.value()]);
                self.tails.open().write(merged.number.into(), tail);
            });
        });
    }

    /// For each run, the fold of the items from the last head before it up to its start. `last_head` is
    /// the ordinal of the last head in this unit's run. It ends with a barrier.
    fn scan_runs(&self, items: &PackedTile, last_head: Val<u32>) -> SharedItems {
        let runs = Operator::Runs(self.op.clone().into()).open();
        let has_head = last_head.ne(0);
        let tail = items.fold_run_from(select(has_head, last_head - 1, lit(0)), &self.op.open());
        let run = Value::join([has_head.value(), tail]);
        let scanned = cube_scan(run, items.tile.live_units(), self.shape.units, &runs);
        let prefixes = SharedItems::new(self.shape.units, Kind::total_words(&self.operand));
        prefixes.set(unit(), scanned.before.value.split(1).1);
        sync_cube();
        prefixes
    }

    /// The fold of the items from the head at `from` up to the next head, or the tile's end, at `to`.
    fn fold_between(
        &self,
        items: &PackedTile,
        prefixes: SharedItems,
        from: Val<u32>,
        to: Val<u32>,
    ) -> Maybe {
        let op = self.op.open();
        let fold = || {
            let run = (to - 1) / self.shape.items;
            let run_start = run * self.shape.items;
            let in_run = items.fold_range(from.max(run_start), to, &op);
            choose(from.lt(run_start), || op(prefixes.get(&self.operand, run), in_run), || in_run)
        };
        let present = from.lt(to);
        Maybe { present, value: choose(present, fold, || Value::zero(&self.operand)) }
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
