//! Scans of columns that pass through shared memory, so that narrow items move in whole words whatever the width of a row.
//!
//! The slabs of the tensor lie below each other as one matrix.

use impel_core::trace::{
    Index, Traced, Val, Value, Var, choose, cube_position, for_range, lit, unit, when,
};
use impel_core::{Kind, Length, Shape};
use impel_views::{Plan, Port};

use super::PieceFolds;
use crate::StagedTiling;
use crate::cube::{ColumnBlock, ColumnRun, Group, Heads, MatrixTile, walk_strip};
use crate::unit::{Band, Interval, Maybe, OpenOperator, Operator, Strip};

/// Scans each column of `height` items of `input` to `output`, as [`ColumnWalk`](super::ColumnWalk) does. A row has
/// `stride` items, and the operands of `op` have the leaves `operand`.
///
/// A cube takes a block of `block_columns` columns, or else whole rows, and walks down one of `ranges` of rows, tile by tile. A range is
/// whole slabs, or else, with `piece_folds`, one piece of a slab. Those folds have the shape `[slabs, pieces, stride]`.
///
/// In a block, each unit has a band of columns to itself. In whole rows, a band is one column, and the units that share it are a group.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct ColumnScan {
    pub shape: Shape,
    pub tiling: StagedTiling,
    pub ranges: Plan,
    pub height: Length,
    pub stride: Length,
    pub block_columns: Option<Length>,
    pub piece_folds: Option<PieceFolds>,
    pub input: Plan,
    pub operand: Vec<Kind>,
    pub op: Operator,
    pub init: Option<Plan>,
    pub output: Plan,
}
super::kernel!(ColumnScan, "column_scan");

impl ColumnScan {
    fn run(&self) {
        let StagedTiling { band, laps, lap_rows, .. } = self.tiling;
        let ranges = self.ranges.open();
        let (range_number, block) = self.place();
        when(range_number.lt(ranges.len), || {
            let range = Interval::between(ranges.read(range_number));
            let input = self.input.open();
            let tile = MatrixTile::new(self.shape, band, block, &input);
            let spacing = tile.pitch();
            let group = Group {
                member: unit() / spacing,
                members: lit(self.shape.units) / spacing,
                spacing,
            };
            let band_number = unit() % spacing;
            let column = band_number * band;
            // Some units are left over, unless the tile's bands divide the cube's units.
            let has_run = group.member.lt(group.members) & column.lt(block.len);
            let op = self.band_op();

            let prefix = Var::new(self.first_prefix(range_number, &group, block, column));
            let run_rows = laps * lap_rows;
            let row = group.member * run_rows;
            let tile_rows = group.members * run_rows;
            for_range(lit(0), range.len.div_ceil(tile_rows).low(), 1, |number| {
                let first_row = number * tile_rows;
                let live_rows = (range.len.low() - first_row).min(tile_rows);
                let run = ColumnRun {
                    tile: &tile,
                    row,
                    band_number,
                    laps,
                    lap_rows,
                    live_rows,
                    heads: match self.piece_folds {
                        Some(_) => Heads::only(row, row.eq(0) & !prefix.get().present),
                        None => Heads::of_slabs(self.height.get().low(), first_row, row),
                    },
                    operand: &self.operand,
                    op: &op,
                };
                tile.load(&input, range.start + first_row, live_rows);
                prefix.set(Maybe::some(self.scan_tile(&run, has_run, &group, prefix.get())));
                tile.store(&self.output.open(), range.start + first_row, live_rows);
            });
        });
    }

    /// The number of this cube's range, and its columns.
    fn place(&self) -> (Index, ColumnBlock) {
        let cube = Index::from(cube_position());
        let stride = self.stride.get();
        let Some(columns) = self.block_columns.map(Length::get) else {
            return (
                cube,
                ColumnBlock { stride, first: 0.into(), len: stride.low(), has_whole_rows: true },
            );
        };
        let (range_number, block_number) = cube.div_rem(stride.div_ceil(columns));
        let first = block_number * columns;
        let len = (stride - first).min(columns).low();
        (range_number, ColumnBlock { stride, first, len, has_whole_rows: false })
    }

    /// The fold of the items that come before the range in its slab, in the band that starts at `column` of `block`.
    fn first_prefix(
        &self,
        range_number: Index,
        group: &Group,
        block: ColumnBlock,
        column: Val<u32>,
    ) -> Maybe {
        let StagedTiling { band, lap_rows, .. } = self.tiling;
        let tuple = self.operand.repeat(band as usize);
        let nothing = Maybe::none(Value::zero(&tuple));
        let Some(PieceFolds { folds, pieces }) = &self.piece_folds else { return nothing };
        let folds = folds.open();
        let last_column = block.len - 1;
        // As in a tile, the block's last column stands in for those past it.
        let tuples = Port::new(folds.len, tuple).reading(move |block_start| {
            let read = |n: u32| folds.read(block_start + (column + n).min(last_column));
            Value::join((0..band).map(read))
        });
        let piece = range_number.div_rem(pieces.get()).1;
        let earlier = Strip {
            band: Band::new(block.first, 1, block.stride),
            matrix: tuples,
            start: (range_number - piece) * block.stride,
            stride: block.stride,
            height: piece,
        };
        // A fold takes a word or more, so as many registers hold fewer rows.
        let shape = Shape { items: lap_rows.div_ceil(band), ..self.shape };
        walk_strip(group, shape, &earlier, &self.band_op(), nothing, None)
    }

    /// `op` of the tuples of a band.
    fn band_op(&self) -> OpenOperator {
        Operator::Tuples(self.op.clone().into(), self.tiling.band as usize).open()
    }

    /// Scans the tile that `run` lies in. `prefix` is the fold of the band before the tile, and the result is the same for
    /// the next tile.
    fn scan_tile(
        &self,
        run: &ColumnRun,
        has_run: Val<bool>,
        group: &Group,
        prefix: Maybe,
    ) -> Value {
        let scan_run = |prefix: Value| {
            let init = self.init.as_ref().map(|init| init.open().read(0.into()));
            let inits = init.map(|init| Value::join((0..self.tiling.band).map(|_| init)));
            choose(has_run, || run.scan(prefix, inits), || prefix)
        };
        if !self.tiling.has_whole_rows {
            return scan_run(prefix.value);
        }
        let runs = Operator::Runs(self.op.clone().into()).open();
        let no_tail = || Value::join([lit(true).value(), prefix.value]);
        let tail = choose(has_run, || run.tail(), no_tail);
        let (before, total) = group.scan(Maybe::some(tail), self.shape.units, &runs);
        scan_run(prefix.then_runs(before, &runs));
        prefix.then_runs(total, &runs)
    }
}
