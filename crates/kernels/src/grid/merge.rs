//! Merges, and the first step of a merge sort.

use impel_core::Shape;
use impel_core::trace::{cube_position, when};
use impel_views::{OrderPlan, Plan};

use super::Runs;
use crate::cube::{Merger, Staged, Tile};

/// Merges `runs` stably to `output`. Each cube merges between two of the `cuts` that
/// [`Cut`](super::Cut) made.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Merge {
    pub shape: Shape,
    pub len: Plan,
    pub runs: Runs,
    pub cuts: Plan,
    pub order: OrderPlan,
    pub output: Plan,
}

super::kernel!(Merge, "merge", or serially);

impl Merge {
    fn run(&self) {
        let tile = Tile::new(cube_position(), self.len.open().len, self.shape);
        let order = self.order.open();
        when(tile.live.ne(0), || {
            let mut window = self.runs.window(&self.cuts.open(), tile.number, self.shape, false);
            let merger =
                Merger::new(&window.items, &order, matches!(self.runs, Runs::Neighbours { .. }));
            let bounds = window.fill();
            self.runs.prefetch_ahead(&self.cuts.open(), tile.number, self.shape);
            merger.merge(bounds);
            window.items.tile = tile;
            window.items.store(&self.output.open());
        });
    }
}

/// Sorts each tile of `input` stably to `output`, which may be the same memory.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct SortTiles {
    pub shape: Shape,
    pub len: Plan,
    pub input: Plan,
    pub order: OrderPlan,
    pub output: Plan,
}

super::kernel!(SortTiles, "sort_tiles");

impl SortTiles {
    fn run(&self) {
        let input = self.input.open();
        let order = self.order.open();
        let tile = Tile::new(cube_position(), self.len.open().len, self.shape);
        when(tile.live.ne(0), || {
            let items = Staged::empty(tile, input.kinds.clone());
            let merger = Merger::new(&items, &order, true);
            items.fill(|at| input.read(tile.start + at));
            merger.sort();
            items.store(&self.output.open());
        });
    }
}
