//! Reductions and scans of segments. They mark where segments start and treat those as runs, so
//! tiles take equal shares of the items, wherever segments end.

use impel_core::{Kind, Result};
use impel_macros::functor;
use impel_views::{AnyFunctor, AnyView};

use crate::views::zero;
use crate::{Bounds, Fold, InnerViews, ItemCount, Primitives, RunFold};

pub fn scan(
    device: &Primitives,
    items: &AnyView,
    bounds: &Bounds,
    init: Option<&AnyView>,
    op: &AnyFunctor,
    output: &AnyView,
) -> Result<()> {
    device.scan_runs(&device.segment_heads(bounds)?, items, init, op, output)
}

/// Folds each run between two heads, and then gives each segment that has items its own run's fold.
pub fn fold(
    device: &Primitives,
    items: &AnyView,
    bounds: &Bounds,
    init: &AnyView,
    op: &AnyFunctor,
    output: &AnyView,
) -> Result<()> {
    let segments = ItemCount::common([&bounds.ranges, output])?;
    let op = op.for_folding();
    // One run more than there are segments: the items before the first segment may be one.
    let run_folds = device.scratch(op.output(), segments.bound() + 1)?;
    device.fold_runs(&RunFold {
        heads: &device.segment_heads(bounds)?,
        keys: items.item_count().view(),
        values: items,
        op: &op,
        run_keys: &AnyView::discard(&[]),
        run_values: &run_folds,
    })?;

    // An empty segment is no run, so a segment's run is the number of earlier ones that have items.
    let has_items = bounds.ranges.transform(functor!(|start: u64, end: u64| start < end))?;
    let earlier_runs = device.scratch(&[Kind::U64], bounds.ranges.bound())?;
    let sum = Fold::sum(Kind::U64);
    device.scan(
        &segments,
        &has_items.cast(&sum.kinds),
        Some(&zero(&sum.kinds)),
        &sum,
        &earlier_runs,
    )?;

    // Each segment picks from `init` alone, and then `init` with each run.
    let init = init.cast(op.output());
    let init_for_each = init.permute(&AnyView::constant(0u32, run_folds.bound()));
    let results = init.chain(&AnyView::zip([init_for_each, run_folds])?.apply(&op))?;
    let offsets = bounds.offsets.typed::<u64>();
    let pick = functor!([offsets: [u64]] |has_items: bool, earlier: u64| {
        if has_items { 1 + earlier + u64::from(offsets[0] > 0) } else { 0 }
    });
    let picks = AnyView::zip([has_items, earlier_runs])?.transform(pick)?;
    device.map(&segments, &results.permute(&picks), &output.cast(op.output()))
}
