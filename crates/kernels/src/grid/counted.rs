//! Two ways to give a kernel only as many cubes as a length needs, where only the device knows that length.

use std::hash::Hash;

use impel_core::trace::{
    Index, Traced, Val, as_cube, capabilities, count_skipped_cubes, lit, unit, when,
};
use impel_core::{Kernel, Length, Shape};
use impel_views::Plan;

use crate::cube::stride;

/// A cube for every `per_cube` items of `len`, and at least one.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct LiveCubes {
    pub len: Plan,
    pub per_cube: Length,
}

impl LiveCubes {
    fn count(&self) -> Val<u32> {
        self.len.open().len.div_ceil(self.per_cube.get()).low().max(lit(1))
    }
}

/// Writes the three axes of a grid of the `live` cubes to `grid`, for an indirect launch. The host has
/// allowed for `most_cubes`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct SizeGrid {
    pub shape: Shape,
    pub live: LiveCubes,
    pub most_cubes: Length,
    pub grid: Plan,
}
super::kernel!(SizeGrid, "size_grid");

impl SizeGrid {
    fn run(&self) {
        let cubes = self.live.count();
        let rows = (cubes - 1) / capabilities().max_cubes_per_axis + 1;
        let columns = Index::from(cubes).div_ceil(rows).low();
        let grid = self.grid.open();
        when(unit().eq(0), || {
            (0u32..)
                .zip([columns, rows, lit(1)])
                .for_each(|(n, axis)| grid.write(n.into(), axis.value()));
            count_skipped_cubes(self.most_cubes.get().low() - columns * rows);
        });
    }
}

/// `kernel`, with `cubes` cubes that take the parts of its `live` ones in turn.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Striding<K> {
    pub kernel: K,
    pub live: LiveCubes,
    pub cubes: Length,
}

impl<K: Kernel + Eq + Hash> Kernel for Striding<K> {
    fn name(&self) -> &'static str {
        self.kernel.name()
    }

    fn shape(&self) -> Shape {
        self.kernel.shape()
    }

    fn emit(&self) {
        stride(self.cubes.get().low(), self.live.count(), |cube| {
            as_cube(cube, || self.kernel.emit())
        });
    }
}
