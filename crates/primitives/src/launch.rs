//! Launching as many cubes as a length needs, which perhaps only the device knows.

use std::hash::Hash;

use impel_core::{Args, Extent, Kernel, Kind, Result, Shape};
use impel_kernels::serial::Ranges;
use impel_kernels::{Chunks, LiveCubes, SizeGrid, Striding};
use impel_runtime::Column;
use impel_views::AnyView;

use crate::{InnerViews, ItemCount, Primitives};

impl Primitives {
    /// Launches the kernel that `bind` makes, which has this `shape`, with a cube for every `per_cube`
    /// of `len`, and at least one. It may get more, which must do nothing.
    pub(crate) fn launch_over<K: Kernel + Eq + Hash>(
        &self,
        len: &ItemCount,
        per_cube: usize,
        shape: Shape,
        bind: impl FnOnce(&mut Args) -> K,
    ) -> Result<()> {
        let device = self.context.capabilities();
        let most_cubes = len.bound().div_ceil(per_cube).max(1);
        let is_counted = matches!(len.view().extent(), Extent::Counted(_));
        // Striding would add up the loop turns of many cubes.
        let can_avoid_idling = device.indirect_launches || device.max_loop_turns.is_none();
        if !is_counted || !can_avoid_idling || most_cubes <= self.tuning.most_idle_cubes {
            return self.context.launch(most_cubes, bind);
        }

        let live =
            |args: &mut Args| LiveCubes { len: len.bind(args), per_cube: args.length(per_cube) };
        if !device.indirect_launches {
            let cubes = self.tuning.resident_cubes(shape);
            return self.context.launch(cubes, |args| Striding {
                kernel: bind(args),
                live: live(args),
                cubes: args.length(cubes),
            });
        }
        let [columns, rows] = self.context.grid(most_cubes)?;
        let grid = Column::new(&self.context, &[Kind::U32], 3)?;
        self.context.launch(1, |args| SizeGrid {
            shape: self.tuning.single,
            live: live(args),
            most_cubes: args.length(columns as usize * rows as usize),
            grid: grid.view().bind(args),
        })?;
        self.context.launch_indirect(most_cubes, &grid, bind)
    }

    /// Launches the serial kernel that `bind` makes, with a cube for every `per_cube` of `ranges`.
    pub(crate) fn launch_ranges<K: Kernel + Eq + Hash>(
        &self,
        ranges: &AnyView,
        per_cube: usize,
        bind: impl FnOnce(&mut Args, Ranges) -> K,
    ) -> Result<()> {
        self.launch_over(&ranges.item_count(), per_cube, Chunks::ONE_UNIT, |args| {
            let ranges = Ranges { ranges: ranges.bind(args), per_cube: args.length(per_cube) };
            bind(args, ranges)
        })
    }

    /// [`Self::launch_over`] with a cube for each tile.
    pub(crate) fn launch_tiles<K: Kernel + Eq + Hash>(
        &self,
        len: &ItemCount,
        shape: Shape,
        bind: impl FnOnce(&mut Args) -> K,
    ) -> Result<()> {
        self.launch_over(len, shape.tile() as usize, shape, bind)
    }
}
