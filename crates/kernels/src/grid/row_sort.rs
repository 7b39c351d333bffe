//! Sorting equal rows that each fit one cube.

use impel_core::trace::{Index, Traced, Val, Value, cube_position, lit, select, unit};
use impel_core::{Length, Shape};
use impel_views::{OrderPlan, Plan};

use crate::cube::{OwnSegment, Sorters, sort_segments};
use crate::unit::Interval;

/// Sorts each row of `width` items of `input`, with a group of `members` units. Without `members`,
/// the whole cube sorts one row by bins. `rows` has the length of their number.
///
/// Row after row, `output` gets the `kept` items from rank `first_rank` on, as far as it has room. Each
/// comes after its *ordinal*, a `u32` that is its position in its row plus one. If every item is
/// kept, `input` and `output` may be the same memory.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct RowSort {
    pub shape: Shape,
    pub members: Option<Length>,
    pub rows: Plan,
    pub width: Length,
    pub input: Plan,
    pub order: OrderPlan,
    pub first_rank: Length,
    pub kept: Length,
    pub output: Plan,
}
super::kernel!(RowSort, "row_sort");

impl RowSort {
    fn run(&self) {
        let output = self.output.open();
        let members = self.members.map(|members| members.get().low());
        let width = self.width.get();
        let kept = self.kept.get();
        let first_rank = self.first_rank.get().low();
        let shift = members.map_or(lit(self.shape.units.ilog2()), Val::trailing_zeros);
        let row =
            Index::from(cube_position()) * (lit(self.shape.units) >> shift) + (unit() >> shift);
        let len = select(row.lt(self.rows.open().len), width, 0.into());
        let own = OwnSegment { range: Interval { start: row * width, len }, target: row * kept };
        let sorters = members.map_or(Sorters::Bins, Sorters::Group);
        let ranks = first_rank..first_rank + kept.low();
        let write = |target, source: Val<u32>, item| {
            output.write_if_room(target, Value::join([(source + 1).value(), item]))
        };
        sort_segments(
            &self.input.open(),
            own,
            sorters,
            &self.order.open(),
            self.shape,
            ranks,
            write,
        );
    }
}
