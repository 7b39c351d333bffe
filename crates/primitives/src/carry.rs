//! Launching a kernel whose tiles need their exclusive prefix: the fold of all earlier tiles.

use impel_core::{Args, Kernel, Result, Shape};
use impel_kernels::{Carry, LookBack};

use crate::{Fold, ItemCount, Primitives};

impl Primitives {
    /// Launches `kernel` over `len` items. Where cubes may wait for each other, it runs once, with
    /// decoupled look-back. Elsewhere it runs twice, with a scan of the tile totals in between.
    pub(crate) fn launch_carrying<K: Kernel>(
        &self,
        len: &ItemCount,
        shape: Shape,
        fold: &Fold,
        kernel: impl Fn(&mut Args, Carry) -> K,
    ) -> Result<()> {
        let tiles = shape.tiles(len.bound());
        let launch = |carry: &dyn Fn(&mut Args) -> Carry| {
            self.context.launch(tiles, |args| {
                let carry = carry(args);
                kernel(args, carry)
            })
        };
        if tiles == 1 {
            return launch(&|_| Carry::Alone);
        }
        if let Some(width) = self.look_back_width() {
            let state = self.zeroed_words(LookBack::words(tiles, &fold.kinds, width))?;
            return launch(&|args| {
                Carry::LookBack(LookBack { state: state.slot(args), tiles: args.length(tiles) })
            });
        }
        let totals = self.scratch(&fold.kinds, tiles)?;
        launch(&|args| Carry::WriteTotals(totals.bind(args)))?;
        self.scan(&len.div_ceil(shape.tile() as usize)?, &totals, None, fold, &totals)?;
        launch(&|args| Carry::ReadPrefixes(totals.bind(args)))
    }

    /// The plane width that a look-back uses, or `None` if the device cannot look back.
    pub(crate) fn look_back_width(&self) -> Option<u32> {
        let capabilities = self.context.capabilities();
        capabilities.plane_width.filter(|_| capabilities.cubes_may_wait).map(|width| width.min(32))
    }
}
