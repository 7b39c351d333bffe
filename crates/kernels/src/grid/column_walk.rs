//! Reductions and scans along an axis that is not the last.
//!
//! The tensor has the shape `[outer, height, stride]`, and a *column* is the `height` items that
//! share an outer and an inner index. Adjacent units take adjacent columns, so reads are coalesced.

use impel_core::trace::{
    Index, Val, Value, Var, choose, cube_position, for_range, lit, select, unit, when,
};
use impel_core::{Length, Shape};
use impel_views::{Plan, Port};

use super::reduce::finish;
use crate::cube::Group;
use crate::unit::{Maybe, Operator};

/// What [`ColumnWalk`] writes.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum ColumnResult {
    /// The fold of each piece of each column, in the shape `[outer, pieces, stride]`.
    Folds,
    /// The scan of each column. If columns have several pieces, this view has their folds.
    Scans(Option<Plan>),
}

/// Walks each column of `input` with `op`, and writes a `result` to `output`. `slabs` has the length
/// `outer`, and `init` is as for [`Reduce`](super::Reduce) or [`Scan`](super::Scan).
///
/// Columns are cut into `pieces` of `piece` items. A cube takes one piece of `columns` adjacent
/// columns, a power of two. The units that share a column are a group, and in each round each
/// member takes a run of `shape.items` items down the column.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct ColumnWalk {
    pub shape: Shape,
    pub slabs: Plan,
    pub height: Length,
    pub stride: Length,
    pub piece: Length,
    pub pieces: Length,
    pub columns: Length,
    pub input: Plan,
    pub op: Operator,
    pub init: Option<Plan>,
    pub result: ColumnResult,
    pub output: Plan,
}
super::kernel!(ColumnWalk, "column_walk");

impl ColumnWalk {
    fn run(&self) {
        let stride = self.stride.get();
        let pieces = self.pieces.get();
        let columns = self.columns.get().low();
        let shift = columns.trailing_zeros();
        let group = Group {
            member: unit() >> shift,
            members: lit(self.shape.units) >> shift,
            spacing: columns,
        };
        let all_columns = self.slabs.open().len * stride;
        let blocks = all_columns.div_ceil(columns).max(1);
        let (piece, block) = Index::from(cube_position()).div_rem(blocks);
        when(!all_columns.eq(0) & piece.lt(pieces), || {
            // A unit past the last column repeats that column and writes nothing.
            let column = block * columns + (unit() & (columns - 1));
            let is_live = column.lt(all_columns);
            let (outer, inner) = column.min(all_columns - 1).div_rem(stride);
            let down = |view: &Plan, height: Index, first: Index, len: Index| {
                let start = (outer * height + first) * stride + inner;
                view.open().remap(len, move |i| start + i * stride)
            };
            let height = self.height.get();
            let first = piece * self.piece.get();
            let len = (height - first).min(self.piece.get());
            let input = down(&self.input, height, first, len);
            let nothing = Maybe::none(Value::zero(&input.kinds));

            match &self.result {
                ColumnResult::Folds => {
                    let total = self.walk(&group, &input, nothing, None);
                    when(is_live & group.member.eq(0), || {
                        let result = finish(total, self.init.as_ref(), &self.op);
                        down(&self.output, pieces, piece, 1.into()).write(0.into(), result);
                    });
                }
                ColumnResult::Scans(piece_folds) => {
                    let init =
                        self.init.as_ref().map(|init| Maybe::some(init.open().read(0.into())));
                    let seed = init.unwrap_or(nothing);
                    let prefix = piece_folds.as_ref().map_or(seed, |folds| {
                        self.walk(&group, &down(folds, pieces, 0.into(), piece), seed, None)
                    });
                    let output = down(&self.output, height, first, select(is_live, len, 0.into()));
                    self.walk(&group, &input, prefix, Some(&output));
                }
            }
        });
    }

    /// Folds `items` onto `seed`, and writes their scan to `scans` as far as it has room.
    fn walk(&self, group: &Group, items: &Port, seed: Maybe, scans: Option<&Port>) -> Maybe {
        let op = self.op.open();
        let per_round = group.members * self.shape.items;
        let carry = Var::new(seed);
        for_range(lit(0), items.len.div_ceil(per_round).low(), 1, |round| {
            let first = Index::from(round) * per_round + group.member * self.shape.items;
            let live = items.len.saturating_sub(first).min(self.shape.items).low();
            let holds = |row: u32| -> Val<bool> { live.gt(row) };
            let run: Vec<Value> = (0..self.shape.items)
                .map(|row| items.read((first + row).min(items.len - 1)))
                .collect();
            let fold = (1..)
                .zip(&run[1..])
                .fold(run[0], |fold, (row, &item)| choose(holds(row), || op(fold, item), || fold));
            let own = Maybe { present: holds(0), value: fold };
            let (before, total) = group.scan(own, self.shape.units, &op);
            if let Some(scans) = scans {
                (0..).zip(&run).fold(carry.get().then(before, &op), |fold, (row, &item)| {
                    let through = fold.then(Maybe { present: holds(row), value: item }, &op);
                    let result = if self.init.is_some() { fold } else { through };
                    scans.write_if_room(first + row, result.value);
                    through
                });
            }
            carry.set(carry.get().then(total, &op));
        });
        carry.get()
    }
}
