//! Scans: of all the items, and of each run.

use impel_core::{Kind, Result, Shape};
use impel_kernels::Scan;
use impel_kernels::views::Restarts;
use impel_views::{AnyFunctor, AnyView, Plan};

use crate::{Fold, InnerViews, ItemCount, Primitives};

pub fn scan(
    device: &Primitives,
    len: &ItemCount,
    input: &AnyView,
    init: Option<&AnyView>,
    fold: &Fold,
    output: &AnyView,
) -> Result<()> {
    let width = device.look_back_width_between(input, output);
    let part = device.tuning.scan(input.kinds(), len.bound());
    let looks_back = width.is_some() && part.tiles(len.bound()) > 1;
    let parts = if looks_back { device.tuning.scan_parts(input.kinds(), len.bound()) } else { 1 };
    let shape = Shape { items: part.items * parts, ..part };
    device.launch_carrying_with(width, len, shape, fold, |args, carry| Scan {
        shape,
        parts,
        carry,
        len: len.bind(args),
        input: input.bind(args),
        operand: fold.kinds.clone(),
        op: fold.op.bind(args),
        init: init.map(|init| init.bind(args)),
        output: output.bind(args),
    })
}

impl Primitives {
    /// [`Self::scan`] of all the items by a functor. `output` must be as long.
    pub fn scan_by(
        &self,
        items: &AnyView,
        init: Option<&AnyView>,
        op: &AnyFunctor,
        output: &AnyView,
    ) -> Result<()> {
        let len = ItemCount::common([items, output])?;
        let fold = Fold::by(&op.for_folding());
        let init = init.map(|init| init.cast(&fold.kinds));
        self.scan(&len, &items.cast(op.output()), init.as_ref(), &fold, &output.cast(op.output()))
    }

    /// [`Self::scan_by`] of each run that `heads` marks.
    pub fn scan_runs(
        &self,
        heads: &AnyView,
        values: &AnyView,
        init: Option<&AnyView>,
        op: &AnyFunctor,
        output: &AnyView,
    ) -> Result<()> {
        let len = ItemCount::common([heads, values, output])?;
        let op = op.for_folding();
        let values = values.cast(op.output());
        let fold = Fold::by(&op).by_runs(Kind::Bool);
        let output = AnyView::zip([AnyView::discard(&[Kind::Bool]), output.cast(op.output())])?;
        let Some(init) = init.map(|init| init.cast(op.output())) else {
            return self.scan(&len, &AnyView::zip([heads, &values])?, None, &fold, &output);
        };
        let first = AnyView::zip([&AnyView::constant(true, 1), &init])?;
        let heads = heads.clone();
        let operands = values.adapt(move |values, args| {
            Plan::new(Restarts { heads: heads.bind(args), values, init: init.bind(args) })
        });
        self.scan(&len, &operands.with_kinds(&fold.kinds[..]), Some(&first), &fold, &output)
    }

    /// The inclusive scan of `input` by an `op` whose results never decrease. The result is in new
    /// scratch, whose length is `input.bound()`.
    ///
    /// Later kernels stay in bounds only if the result is sorted. A two-pass scan reads its input
    /// twice, and a user's view may change between the reads, so that path first copies the input
    /// to the scratch.
    pub(crate) fn monotone_scan(&self, input: &AnyView, op: &AnyFunctor) -> Result<AnyView> {
        let fold = Fold::by(op);
        let len = input.item_count();
        let totals = self.scratch(input.kinds(), len.bound())?;
        let tiles = self.tuning.scan(input.kinds(), len.bound()).tiles(len.bound());
        if tiles == 1 || self.look_back_width().is_some() {
            self.scan(&len, input, None, &fold, &totals)?;
        } else {
            self.map(&len, input, &totals)?;
            self.scan(&len, &totals, None, &fold, &totals)?;
        }
        Ok(totals)
    }
}
