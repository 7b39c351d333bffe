//! Scans of columns that pass through shared memory, so that narrow items move in whole words whatever the width of a row.
//!
//! The slabs of the tensor lie below each other as one matrix, and the first row of each is a *head*.

use impel_core::trace::{
    Index, Traced, Val, Value, Var, choose, cube_position, for_range, lit, repeat, select, unit,
    when,
};
use impel_core::{Kind, Length, Shape};
use impel_views::{Plan, Port};

use super::PieceFolds;
use crate::cube::{ColumnBlock, Group, MatrixTile, walk_strip};
use crate::unit::{Band, Interval, Maybe, Operator, Strip};

/// Scans each column of `height` items of `input` to `output`, as [`ColumnWalk`](super::ColumnWalk) does. A row has
/// `stride` items, and the operands of `op` have the leaves `operand`.
///
/// A cube takes a block of `block_columns` columns, or else whole rows, and walks down one of `ranges` of rows, tile by tile. A range is
/// whole slabs, or else, with `piece_folds`, one piece of a slab. Those folds have the shape `[slabs, pieces, stride]`.
///
/// The units that share a column are a group. Each takes a run of `shape.items` rows of a tile: at most 32, since a `u32` flags its heads.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct ColumnScan {
    pub shape: Shape,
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

/// The rows of one column of a tile that a unit takes.
struct Run<'a> {
    tile: &'a MatrixTile,
    group: Group,
    column: Val<u32>,
    /// Whether the unit has any. Some units are left over, unless the tile's pitch divides the cube's units.
    exists: Val<bool>,
}

impl ColumnScan {
    fn run(&self) {
        let ranges = self.ranges.open();
        let (range_number, block) = self.place();
        when(range_number.lt(ranges.len), || {
            let range = Interval::between(ranges.read(range_number));
            let input = self.input.open();
            let tile = MatrixTile::new(self.shape, block, &input);
            let spacing = tile.pitch();
            let group = Group {
                member: unit() / spacing,
                members: lit(self.shape.units) / spacing,
                spacing,
            };
            let column = unit() % spacing;
            let exists = group.member.lt(group.members) & column.lt(block.len);
            let run = Run { tile: &tile, group, column, exists };

            let matrix_column = block.first + column.min(block.len - 1);
            let prefix = Var::new(self.first_prefix(range_number, &group, matrix_column));
            let tile_rows = group.members * self.shape.items;
            for_range(lit(0), range.len.div_ceil(tile_rows).low(), 1, |number| {
                let first_row = number * tile_rows;
                let live_rows = (range.len.low() - first_row).min(tile_rows);
                tile.load(&input, range.start + first_row, live_rows);
                let heads = self.heads(&run, first_row, live_rows, prefix.get().present);
                prefix.set(self.scan_run(&run, &input, heads, prefix.get()));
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

    /// The fold of the items of `column` that come before the range, in its slab.
    fn first_prefix(&self, range_number: Index, group: &Group, column: Index) -> Maybe {
        let nothing = Maybe::none(Value::zero(&self.operand));
        let Some(PieceFolds { folds, pieces }) = &self.piece_folds else { return nothing };
        let stride = self.stride.get();
        let piece = range_number.div_rem(pieces.get()).1;
        let earlier = Strip {
            band: Band::new(column, 1, stride),
            matrix: folds.open(),
            start: (range_number - piece) * stride,
            stride,
            height: piece,
        };
        walk_strip(group, self.shape, &earlier, &self.op.open(), nothing, None)
    }

    /// A bit for each row of `run` that is a head, in the tile that starts at `first_row` of the range. A row that has no
    /// item counts as one, so that the operator never gets what lies there.
    fn heads(
        &self,
        run: &Run,
        first_row: Val<u32>,
        live_rows: Val<u32>,
        has_prefix: Val<bool>,
    ) -> Val<u32> {
        let run_start = run.group.member * self.shape.items;
        let live = select(run.exists, live_rows.saturating_sub(run_start), lit(0));
        let heads = Var::new(select(live.lt(32), lit(u32::MAX) << live, lit(0)));
        if self.piece_folds.is_some() {
            return heads.get() | (run_start.eq(0) & !has_prefix).cast::<u32>();
        }
        let height = self.height.get().low();
        let past_head = (first_row + run_start) % height;
        let next_head = Var::new(select(past_head.eq(0), lit(0), height - past_head));
        repeat(|exit| {
            exit.leave_if(next_head.get().ge(self.shape.items));
            heads.set(heads.get() | lit(1u32) << next_head.get());
            next_head.set(next_head.get() + height.min(lit(32)));
        });
        heads.get()
    }

    /// Replaces the items of `run` by their scan. `prefix` is the fold of the column before the tile, and the result is the
    /// same for the next tile.
    fn scan_run(&self, run: &Run, input: &Port, heads: Val<u32>, prefix: Maybe) -> Maybe {
        let op = self.op.open();
        let runs = Operator::Runs(self.op.clone().into()).open();
        let rows = 0..self.shape.items;
        let tile_row = |row: u32| run.group.member * self.shape.items + row;
        let is_head = |row: u32| (heads & 1u32 << row).ne(0);
        let read = |row| run.tile.get(input, tile_row(row), run.column).cast_leaves(&self.operand);
        let read_all = || Value::join(rows.clone().map(read));
        let nothing = || Value::zero(&self.operand.repeat(rows.len()));
        let items = choose(run.exists, read_all, nothing).parts(rows.len());
        let step = |fold, row: u32| {
            let item = items[row as usize];
            choose(is_head(row), || item, || op(fold, item))
        };

        let has_head = (heads << (32 - self.shape.items)).ne(0);
        let tail = Value::join([has_head.value(), rows.clone().skip(1).fold(items[0], step)]);
        let (before, total) = run.group.scan(Maybe::some(tail), self.shape.units, &runs);
        let after_prefix = |later: Maybe| prefix.then_runs(later, &runs);

        when(run.exists, || {
            let init = self.init.as_ref().map(|init| init.open().read(0.into()));
            let mut fold = after_prefix(before);
            for row in rows.clone() {
                // An exclusive scan takes each item a row later, and `init` first.
                fold = match (init, row as usize) {
                    (None, _) => step(fold, row),
                    (Some(init), 0) => choose(is_head(0), || init, || op(init, fold)),
                    (Some(init), n) => choose(is_head(row), || init, || op(fold, items[n - 1])),
                };
                run.tile.set(tile_row(row), run.column, fold.cast_leaves(&input.kinds));
            }
        });
        Maybe::some(after_prefix(total))
    }
}
