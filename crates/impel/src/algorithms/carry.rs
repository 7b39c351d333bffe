//! Launching a kernel whose tiles need the fold of the tiles before them.

use impel_core::{Args, Kernel, Kind, Result, Shape};
use impel_kernels::{Carry, LookBack, Operator};
use impel_runtime::Column;
use impel_views::{Bind, Sequence};

use super::{Span, bound};
use crate::Device;

/// What tiles pass on: values with these leaves, folded by this operator.
#[derive(Clone, Copy)]
pub struct Fold<'a> {
    pub kinds: &'a [Kind],
    pub op: &'a dyn Fn(&mut Args) -> Result<Operator>,
}

/// The integer that can count up to `len`.
pub fn counter_kind(len: usize) -> Kind {
    if len > u32::MAX as usize { Kind::U64 } else { Kind::U32 }
}

impl Device {
    /// Launches `kernel` over `len` items: in one pass where cubes may wait for each other, and
    /// else in two, with a scan of the tiles' totals between them.
    pub(super) fn launch_carrying<K: Kernel>(
        &self,
        len: Span,
        shape: Shape,
        fold: Fold,
        kernel: impl Fn(&mut Args, Carry) -> Result<K>,
    ) -> Result<()> {
        let tiles = shape.tiles(bound(&len)?);
        let launch = |carry: &dyn Fn(&mut Args) -> Result<Carry>| {
            self.context.launch(tiles, |args| carry(args).and_then(|carry| kernel(args, carry)))
        };
        if tiles == 1 {
            return launch(&|_| Ok(Carry::Alone));
        }
        let device = self.capabilities();
        if let Some(width) = device.plane_width.filter(|_| device.cubes_may_wait) {
            let state = Column::zeroed_words(
                &self.context,
                LookBack::words(tiles, fold.kinds, width.min(32)),
            )?;
            return launch(&|args| {
                Ok(Carry::LookBack(LookBack {
                    state: state.slot(args)?,
                    tiles: args.length(tiles),
                }))
            });
        }
        let totals = Column::new(&self.context, fold.kinds.to_vec(), tiles)?;
        launch(&|args| totals.bind(args).map(Carry::Gather))?;
        self.scan(Span(&len.step_by(shape.tile() as usize)), &totals, None, fold, &totals)?;
        launch(&|args| totals.bind(args).map(Carry::Given))
    }
}
