//! One level of a reduction.

use impel_core::trace::{cube_position, raise, unit, when};
use impel_core::{Fault, Shape};
use impel_views::Plan;

use crate::cube::{Staged, Tile, cube_scan};
use crate::unit::{Maybe, Operator};

/// Folds each tile of `input` with `op`, in order, to one item of `output`. The last level has one
/// tile, and folds the single item of `init` in front of it.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Reduce {
    pub shape: Shape,
    pub len: Plan,
    pub input: Plan,
    pub op: Operator,
    pub init: Option<Plan>,
    pub output: Plan,
}
super::kernel!(Reduce, "reduce");

impl Reduce {
    fn run(&self) {
        let input = self.input.open();
        let op = self.op.open();
        let output = self.output.open();
        let tile = Tile::new(cube_position(), self.len.open().len, self.shape);
        when(tile.is_needed(), || {
            let items = Staged::load(&tile, &input);
            let run = items.fold_run(&op);
            let total = cube_scan(run, items.live_units(), self.shape.units, &op).total;
            when(unit().eq(0), || {
                let total = Maybe { present: tile.live.ne(0), value: total };
                let result = self
                    .init
                    .as_ref()
                    .map_or(total, |init| Maybe::some(init.open().read(0.into())).then(total, &op));
                raise(Fault::OutOfBounds, output.len.eq(0) & output.counted);
                output.write_if_room(tile.number.into(), result.value);
            });
        });
    }
}
