//! Merges and set operations. One launch cuts the merge path into tiles, and a second launch merges
//! each tile.

use impel_core::{Result, Shape};
use impel_kernels::{Cut, Keep, Merge, Runs, SetOperation};
use impel_runtime::Count;
use impel_views::{AnyOrder, AnyView, Binder};

use crate::{Fold, InnerViews, ItemCount, Primitives, counter_kind};

/// The arguments of a merge of sorted runs.
pub(crate) struct Merging<'a> {
    /// The total number of items in the runs.
    pub len: &'a ItemCount,
    pub runs: Binder<Runs>,
    pub order: &'a AnyOrder,
    pub shape: Shape,
}

/// Two sorted views as the runs of a merge. The kernel adds their lengths, so its indices must be
/// wide enough for the sum.
fn two_runs(a: &AnyView, b: &AnyView) -> Binder<Runs> {
    let [a, b] = [a, b].map(AnyView::clone);
    Binder::new(move |args| {
        args.reach(a.bound().saturating_add(b.bound()));
        Runs::Two(a.bind(args), b.bind(args))
    })
}

pub fn merge(
    device: &Primitives,
    a: &AnyView,
    b: &AnyView,
    order: &AnyOrder,
    output: &AnyView,
) -> Result<()> {
    let total = a.item_count().plus(&b.item_count())?;
    let len = ItemCount::common([total.view(), output])?;
    let shape = device.tuning.merging(device.tuning.merge, a.words());
    Merging { len: &len, runs: two_runs(a, b), order, shape }.merge(device, output)
}

pub fn set_operation(
    device: &Primitives,
    a: &AnyView,
    b: &AnyView,
    order: &AnyOrder,
    keep: Keep,
    output: &AnyView,
) -> Result<Count> {
    let len = a.item_count().plus(&b.item_count())?;
    let shape = device.tuning.merging(device.tuning.set_operation, a.words());
    let merging = Merging { len: &len, runs: two_runs(a, b), order, shape };
    let cuts = merging.cut(device, true)?;
    let counter = counter_kind(len.bound());
    let count = Count::undefined(&device.context)?;
    device.launch_carrying(&len, shape, &Fold::sum(counter), |args, carry| SetOperation {
        shape,
        carry,
        counter,
        keep,
        len: len.bind(args),
        runs: merging.runs.bind(args),
        cuts: cuts.bind(args),
        order: order.bind(args),
        output: output.bind(args),
        count: count.any_view().bind(args),
    })?;
    Ok(count)
}

impl Merging<'_> {
    pub fn merge(&self, device: &Primitives, output: &AnyView) -> Result<()> {
        let cuts = self.cut(device, false)?;
        device.launch_tiles(self.len, self.shape, |args| Merge {
            shape: self.shape,
            len: self.len.bind(args),
            runs: self.runs.bind(args),
            order: self.order.bind(args),
            cuts: cuts.bind(args),
            output: output.bind(args),
        })
    }

    /// The merge-path partitions: each tile's start in both runs, and then the last tile's end. A
    /// set operation needs the balanced path.
    fn cut(&self, device: &Primitives, is_balanced: bool) -> Result<AnyView> {
        let count = self.shape.tiles(self.len.bound()) + 1;
        let cuts = device.scratch(&[counter_kind(self.len.bound()); 2], count)?;
        let shape = device.tuning.cut;
        device.context.launch(count.div_ceil(shape.units as usize - 1), |args| Cut {
            shape,
            tile: self.shape.tile(),
            runs: self.runs.bind(args),
            order: self.order.bind(args),
            is_balanced,
            cuts: cuts.bind(args),
        })?;
        Ok(cuts)
    }
}
