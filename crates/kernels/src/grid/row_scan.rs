//! Scans of equal rows, in which no cube waits for another.

use impel_core::trace::{
    Index, Traced, Val, Value, Var, cube_position, for_range, lit, select, sync_cube, unit, when,
    when_else,
};
use impel_core::{Length, Shape};
use impel_views::Plan;

use crate::cube::{SegmentedScan, Staged, Tile};
use crate::unit::{Interval, Maybe, Operator};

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
/// piece of a row. The cube then first walks the folds of the row's earlier pieces, as if they were
/// items, and so has its prefix.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct RowScan {
    pub shape: Shape,
    pub ranges: Plan,
    pub width: Length,
    pub piece_folds: Option<PieceFolds>,
    pub input: Plan,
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
            let input = self.input.open().slice(range.start, range.len);
            let output = self.output.open().slice(range.start, range.len);
            let earlier = self.piece_folds.as_ref().map(|PieceFolds { folds, pieces }| {
                let piece = cube.div_rem(pieces.get()).1;
                folds.open().slice(cube - piece, piece)
            });
            let earlier_len = earlier.as_ref().map_or(0.into(), |earlier| earlier.len);
            let earlier_tiles = earlier_len.div_ceil(self.shape.tile()).low();
            let tiles = earlier_tiles + range.len.div_ceil(self.shape.tile()).low();
            let init = self.init.as_ref().map(|init| init.open().read(0.into()));
            let operand = Value::join([lit(false).value(), Value::zero(&input.kinds)]);
            let prefix = Var::new(Maybe::none(operand));

            for_range(lit(0), tiles, 1, |number| {
                let has_items = number.ge(earlier_tiles);
                let own_number = select(has_items, number - earlier_tiles, number);
                let tile =
                    Tile::new(own_number, select(has_items, range.len, earlier_len), self.shape);
                let items = Staged::load_with(&tile, &input.kinds, |set| match &earlier {
                    Some(folds) => when_else(
                        has_items,
                        || Staged::read_into(&tile, &input, set),
                        || {
                            for_range(unit(), tile.live, self.shape.units, |at| {
                                set(at, folds.read(tile.start + at))
                            })
                        },
                    ),
                    None => Staged::read_into(&tile, &input, set),
                });
                let scan = SegmentedScan::new(&items, self.heads(number, &items), &self.op, init);
                scan.finish(prefix.get());
                prefix.set(scan.next_prefix(prefix.get()));
                when(has_items, || items.store(&output));
                // The next iteration reuses shared memory.
                sync_cube();
            });
        });
    }

    /// Whether each item of this unit's run starts a row, in the cube's tile `number`.
    fn heads(&self, number: Val<u32>, items: &Staged) -> Vec<Val<bool>> {
        let rows = 0..self.shape.items;
        if self.piece_folds.is_some() {
            let is_first = number.eq(0) & unit().eq(0);
            return rows.map(|row| is_first & (row == 0)).collect();
        }
        let width = self.width.get().low();
        let column = (items.tile.start.low() + items.run_start()) % width;
        let mut next_head = select(column.eq(0), lit(0), width - column);
        let is_head = |row: u32| {
            let is_head = next_head.eq(row);
            next_head = select(is_head, next_head + width, next_head);
            is_head
        };
        rows.map(is_head).collect()
    }
}
