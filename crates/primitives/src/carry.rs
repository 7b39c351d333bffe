//! Launching a kernel whose tiles need their exclusive prefix: the fold of all earlier tiles.

use std::hash::Hash;

use impel_core::{Args, Kernel, Result, Shape};
use impel_kernels::{Carry, LookBack, Waiting};
use impel_views::AnyView;

use crate::{Fold, ItemCount, Primitives};

impl Primitives {
    /// Launches `kernel`, which does not overwrite its input, over `len` items. Where the device has planes
    /// it runs once, with decoupled look-back. Elsewhere it runs twice, with a scan of the tile totals in
    /// between.
    pub(crate) fn launch_carrying<K: Kernel + Eq + Hash>(
        &self,
        len: &ItemCount,
        shape: Shape,
        fold: &Fold,
        kernel: impl Fn(&mut Args, Carry) -> K,
    ) -> Result<()> {
        self.launch_carrying_with(self.look_back_width(), len, shape, fold, kernel)
    }

    /// [`Self::launch_carrying`] with a look-back on planes of this `width`, or with none.
    pub(crate) fn launch_carrying_with<K: Kernel + Eq + Hash>(
        &self,
        width: Option<u32>,
        len: &ItemCount,
        shape: Shape,
        fold: &Fold,
        kernel: impl Fn(&mut Args, Carry) -> K,
    ) -> Result<()> {
        let tiles = shape.tiles(len.bound());
        let launch = |carry: &dyn Fn(&mut Args) -> Carry| {
            self.launch_tiles(len, shape, |args| {
                let carry = carry(args);
                kernel(args, carry)
            })
        };
        if tiles == 1 {
            return launch(&|_| Carry::Alone);
        }
        if let Some(width) = width {
            let state = self.zeroed_words(LookBack::words(tiles, &fold.kinds, width))?;
            return launch(&|args| {
                Carry::LookBack(LookBack {
                    state: state.slot(args),
                    tiles: args.length(tiles),
                    waiting: self.tuning.waiting,
                })
            });
        }
        let totals = self.scratch(&fold.kinds, tiles)?;
        launch(&|args| Carry::WriteTotals(totals.bind(args)))?;
        self.scan(&len.div_ceil(shape.tile() as usize)?, &totals, None, fold, &totals)?;
        launch(&|args| Carry::ReadPrefixes(totals.bind(args)))
    }

    /// The plane width that a look-back uses, or `None` if the device cannot look back.
    pub(crate) fn look_back_width(&self) -> Option<u32> {
        self.context.capabilities().plane_width.map(|width| width.min(32))
    }

    /// The same, for a kernel from `input` to `output`. A cube that stops waiting reads another's tile, and
    /// so cannot work in place.
    pub(crate) fn look_back_width_between(&self, input: &AnyView, output: &AnyView) -> Option<u32> {
        let is_safe = self.tuning.waiting == Waiting::Unbounded || !input.shares_memory(output);
        self.look_back_width().filter(|_| is_safe)
    }
}
