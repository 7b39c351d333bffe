//! Launching a kernel whose tiles need the fold of the tiles before them.

use impel_core::{Args, Kernel, Result, Shape};
use impel_kernels::{Carry, LookBack};

use crate::{Fold, ItemCount, Primitives};

impl Primitives {
    /// Launches `kernel` over `len` items: in one pass where cubes may wait for each other, and
    /// else in two, with a scan of the tiles' totals between them.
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
        launch(&|args| Carry::Gather(totals.bind(args)))?;
        self.scan(&len.div_ceil(shape.tile() as usize)?, &totals, None, fold, &totals)?;
        launch(&|args| Carry::Given(totals.bind(args)))
    }

    /// The width of the planes that look back, if the device can take the single-pass path.
    pub(crate) fn look_back_width(&self) -> Option<u32> {
        let device = self.context.capabilities();
        device.plane_width.filter(|_| device.cubes_may_wait).map(|width| width.min(32))
    }
}
