//! Scans of equal rows, in which no cube waits for another.

use impel_core::trace::{
    Index, Traced, Val, Value, Var, choose, cube_position, for_range, lit, select, sync_cube, unit,
    when,
};
use impel_core::{Kind, Length, Shape};
use impel_views::Plan;

use crate::cube::{Group, PackedTile, Tile, cube_scan};
use crate::unit::{Interval, Maybe, Operator};

/// The row, in a unit's run, of a head that is not there.
const NO_HEAD: u32 = u32::MAX;

/// The folds of the pieces that long rows are cut into.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct PieceFolds {
    /// The fold of each piece, row after row.
    pub folds: Plan,
    /// The pieces in a row.
    pub pieces: Length,
}

/// Scans each row of `width` items of `input` to `output`, as [`Scan`](super::Scan) scans all items.
///
/// A cube walks one of `ranges`, tile by tile. A range is whole rows, or else, with `piece_folds`, one
/// piece of a row. The cube then first folds the folds of the row's earlier pieces, and so has its
/// prefix. `has_short_rows` says that a unit's run may hold the heads of several rows.
///
/// An item here is the tuple of `components` consecutive items of `input` and `output`. Unless `components` is 1, those
/// have one or two bytes.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct RowScan {
    pub shape: Shape,
    pub ranges: Plan,
    pub width: Length,
    pub has_short_rows: bool,
    pub piece_folds: Option<PieceFolds>,
    pub components: u32,
    pub input: Plan,
    pub operand: Vec<Kind>,
    pub op: Operator,
    pub init: Option<Plan>,
    pub output: Plan,
}
super::kernel!(RowScan, "row_scan");

impl RowScan {
    fn run(&self) {
        let ranges = self.ranges.open();
        let cube = Index::from(cube_position());
        when(cube.lt(ranges.len), || {
            let range = Interval::between(ranges.read(cube));
            let [start, len] = [range.start, range.len].map(|tuples| tuples * self.components);
            let input = self.input.open().slice(start, len);
            let output = self.output.open().slice(start, len);
            let prefix = Var::new(self.first_prefix(cube));
            for_range(lit(0), range.len.div_ceil(self.shape.tile()).low(), 1, |number| {
                let tile = Tile::new(number, range.len, self.shape);
                let items = PackedTile::load_tuples(&tile, &input, self.components, &self.operand);
                prefix.set(self.scan_tile(&items, prefix.get()));
                items.store(&output);
                // The next iteration reuses shared memory.
                sync_cube();
            });
        });
    }

    /// What the rows start from, in an exclusive scan.
    fn init(&self) -> Option<Value> {
        self.init.as_ref().map(|init| init.open().read(0.into()))
    }

    /// The fold of the items of the row that come before the range of `cube`.
    fn first_prefix(&self, cube: Index) -> Maybe {
        let Some(PieceFolds { folds, pieces }) = &self.piece_folds else {
            return Maybe::none(Value::zero(&self.operand));
        };
        let piece = cube.div_rem(pieces.get()).1;
        let earlier = folds.open().slice(cube - piece, piece);
        let all_units = Group::consecutive(lit(self.shape.units));
        let fold = all_units.fold(&earlier, &self.op, Shape { items: 1, ..self.shape });
        let Some(init) = self.init() else { return fold };
        Maybe { value: Maybe::some(init).then(fold, &self.op.open()).value, ..fold }
    }

    /// The row of the first head in this unit's run, which may lie past the run.
    fn first_head(&self, items: &PackedTile, prefix: Maybe) -> Val<u32> {
        if self.piece_folds.is_some() {
            return select(!prefix.present & unit().eq(0), lit(0), lit(NO_HEAD));
        }
        let width = self.width.get().low();
        let column = (items.tile.start.low() + items.run_start()) % width;
        select(column.eq(0), lit(0), width - column)
    }

    /// Replaces `items` by their scan, and ends with a barrier. `prefix` is the fold of the row before
    /// the tile, and the result is the same for the next tile.
    fn scan_tile(&self, items: &PackedTile, prefix: Maybe) -> Maybe {
        let op = self.op.open();
        let runs = Operator::Runs(self.op.clone().into()).open();
        let init = self.init();
        let width = self.width.get().low();
        let first_head = self.first_head(items, prefix);
        let has_head = first_head.lt(items.run_len());
        let last_head = match self.has_short_rows {
            true => first_head + (items.run_len() - 1 - first_head) / width * width,
            false => first_head,
        };

        let tail = items.fold_run_from(select(has_head, last_head, lit(0)), &op);
        let tail = init.map_or(tail, |init| choose(has_head, || op(init, tail), || tail));
        let run = Value::join([has_head.value(), tail]);
        let scanned = cube_scan(run, items.tile.live_units(), self.shape.units, &runs);
        let after_prefix = |later: Maybe| prefix.then_runs(later, &runs);

        let next_head = Var::new(first_head);
        let only_head = (!self.has_short_rows && self.piece_folds.is_none()).then_some(first_head);
        items.rewrite_run(after_prefix(scanned.before), only_head, |fold, place, item| {
            let is_head = match self.piece_folds {
                Some(_) => lit(place.is_first) & first_head.eq(0),
                None if self.has_short_rows => next_head.get().eq(place.row),
                None => place.is_marked,
            };
            if self.has_short_rows {
                next_head.set(select(is_head, place.row + width, next_head.get()));
            }
            let Some(init) = init else {
                let through = choose(is_head, || item, || op(fold, item));
                return (through, through);
            };
            let before = select(is_head, init, fold);
            (op(before, item), before)
        });
        Maybe::some(after_prefix(Maybe::some(scanned.total)))
    }
}
