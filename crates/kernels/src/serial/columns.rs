//! Reductions and scans along an axis that is not the last. A cube reads row after row of some adjacent
//! columns, and keeps a fold for each column in shared memory.

use impel_core::Kind;
use impel_core::trace::{Index, SharedItems, Val, Value, Var, cube_position, lit, repeat, when};
use impel_views::{Plan, Port};

use super::chunk::{walk, walk_runs};
use super::fold::{RUN_ITEMS, fold_strided_tree, walk_trees};
use crate::unit::{Combine, Interval, Maybe};
use crate::{ColumnResult, ColumnWalk};

impl ColumnWalk {
    pub(crate) fn run_serially(&self) {
        let stride = self.stride.get();
        let per_cube = self.bands.get();
        let all_columns = self.slabs.open().len * stride;
        let blocks = all_columns.div_ceil(per_cube).max(1);
        let (piece, block) = Index::from(cube_position()).div_rem(blocks);
        let start = block * per_cube;
        let end = start + (all_columns - start).min(per_cube);
        let next = Var::new(start);
        when(piece.lt(self.pieces.get()), || {
            repeat(|exit| {
                let number = next.get();
                exit.leave_if(!number.lt(end));
                let (slab, first) = number.div_rem(stride);
                let columns = Interval { start: first, len: (stride - first).min(end - number) };
                self.walk_piece(slab, columns, piece);
                next.set(number + columns.len);
            });
        });
    }

    /// Writes the results for one `piece` of some `columns` of one `slab`.
    fn walk_piece(&self, slab: Index, columns: Interval, piece: Index) {
        let stride = self.stride.get();
        let strip = |view: &Plan, slab_height: Index, first_row: Index, height: Index| {
            let start = (slab * slab_height + first_row) * stride + columns.start;
            Strip { matrix: view.open(), start, stride, height }
        };
        let height = self.height.get();
        let pieces = self.pieces.get();
        let first_row = piece * self.piece.get();
        let len = (height - first_row).min(self.piece.get());
        let input = strip(&self.input, height, first_row, len);
        let op = self.op.open();
        let [total, of_run] =
            [(); 2].map(|()| Folds::new(&input.matrix.kinds, self.shape.items, columns.len, &op));
        if let Some(init) = &self.init {
            let init = init.open().read(0.into());
            total.append(|_| init);
        }

        match &self.result {
            ColumnResult::Folds => {
                input.fold_onto(&total, &of_run);
                let output = strip(&self.output, pieces, piece, 1.into());
                total.for_each_column(|column| {
                    output.write(0.into(), column, total.get(column).value);
                });
            }
            ColumnResult::Scans(piece_folds) => {
                if let Some(folds) = piece_folds {
                    strip(folds, pieces, 0.into(), piece).fold_onto(&total, &of_run);
                }
                let output = strip(&self.output, height, first_row, len);
                input.scan_onto(&total, &of_run, self.init.is_some(), &output);
            }
        }
    }
}

/// Some consecutive rows of some adjacent columns.
struct Strip {
    matrix: Port,
    /// The position of the first row of the first column.
    start: Index,
    stride: Index,
    height: Index,
}

impl Strip {
    fn position(&self, row: Index, column: Index) -> Index {
        self.start + row * self.stride + column
    }

    fn read(&self, row: Index, column: Index) -> Value {
        self.matrix.read(self.position(row, column))
    }

    fn write(&self, row: Index, column: Index, item: Value) {
        self.matrix.write(self.position(row, column), item);
    }

    /// Has `fold_run` fold each run of rows into `of_run`, from nothing, and appends that to `total`. Runs limit
    /// the rounding of floats.
    fn for_each_run(&self, total: &Folds, of_run: &Folds, fold_run: impl FnOnce(Interval)) {
        walk_runs(Interval { start: 0.into(), len: self.height }, RUN_ITEMS, |run| {
            of_run.is_present.set(lit(false));
            fold_run(run);
            total.append(|column| of_run.get(column).value);
        });
    }

    fn fold_onto(&self, total: &Folds, of_run: &Folds) {
        self.for_each_run(total, of_run, |run| {
            let rest = walk_trees(run, |row| {
                of_run.append(|column| {
                    fold_strided_tree(
                        &self.matrix,
                        self.position(row, column),
                        self.stride,
                        total.op,
                    )
                });
            });
            walk(rest, |row| of_run.append(|column| self.read(row, column)));
        });
    }

    /// Writes the scan of each column, which starts from `total`, to `output`.
    fn scan_onto(&self, total: &Folds, of_run: &Folds, is_exclusive: bool, output: &Self) {
        let op = total.op;
        self.for_each_run(total, of_run, |run| {
            walk(run, |row| {
                of_run.update(|column, before| {
                    let through = before.then(Maybe::some(self.read(row, column)), op).value;
                    let result = if is_exclusive { before } else { Maybe::some(through) };
                    output.write(row, column, total.get(column).then(result, op).value);
                    through
                });
            });
        });
    }
}

/// A fold for each of `width` columns. Either all of them are present, or none.
struct Folds<'a> {
    memory: SharedItems,
    kinds: &'a [Kind],
    width: Index,
    op: Combine<'a>,
    is_present: Var<Val<bool>>,
}

impl<'a> Folds<'a> {
    /// Absent folds of operands with these leaves. `width` is at most `capacity`.
    fn new(kinds: &'a [Kind], capacity: u32, width: Index, op: Combine<'a>) -> Self {
        let memory = SharedItems::new(capacity, Kind::total_words(kinds));
        Self { memory, kinds, width, op, is_present: Var::new(lit(false)) }
    }

    fn for_each_column(&self, body: impl FnOnce(Index)) {
        walk(Interval { start: 0.into(), len: self.width }, body);
    }

    fn get(&self, column: Index) -> Maybe {
        Maybe { present: self.is_present.get(), value: self.memory.get(self.kinds, column.low()) }
    }

    /// Replaces each column's fold by `next(column, fold)`.
    fn update(&self, next: impl FnOnce(Index, Maybe) -> Value) {
        self.for_each_column(|column| {
            self.memory.set(column.low(), next(column, self.get(column)))
        });
        self.is_present.set(lit(true));
    }

    /// Folds `operand(column)` onto each column's fold.
    fn append(&self, operand: impl FnOnce(Index) -> Value) {
        self.update(|column, fold| fold.then(Maybe::some(operand(column)), self.op).value);
    }
}
