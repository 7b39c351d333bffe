//! A whole sort in one cube.

use impel_core::Shape;
use impel_core::trace::lit;
use impel_views::{OrderPlan, Plan, Port};

use crate::cube::{Staged, Tile};

/// Sorts `input`, which fits one tile, to `output`, leaving out the first `dropped` leaves of each
/// item. `input` and `output` may be the same memory.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct SmallSort {
    pub shape: Shape,
    pub len: Plan,
    pub input: Plan,
    pub order: OrderPlan,
    pub dropped: usize,
    pub output: Plan,
}
super::kernel!(SmallSort, "small_sort");

impl SmallSort {
    fn run(&self) {
        let output = self.output.open();
        let dropped = self.dropped;
        let tile = Tile::new(lit(0), self.len.open().len, self.shape);
        let items = Staged::load(&tile, &self.input.open());
        items.sort(&self.order.open(), &[]);
        let sink = Port::new(output.len, items.kinds.clone());
        items.store(&sink.writing(move |i, item| output.write(i, item.split(dropped).1)));
    }
}
