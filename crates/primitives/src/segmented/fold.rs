//! Reductions and scans of segments. Both mark the first item of each segment with a head flag, and
//! then work on the runs between the flags. So every tile has the same number of items, however
//! uneven the segments are.

use impel_core::{Kind, Result};
use impel_macros::functor;
use impel_runtime::Count;
use impel_views::{AnyFunctor, AnyView};

use crate::views::zero;
use crate::{Fold, InnerViews, ItemCount, Primitives, RunFold, SegmentBounds, counter_kind};

pub fn scan(
    device: &Primitives,
    items: &AnyView,
    bounds: &SegmentBounds,
    init: Option<&AnyView>,
    op: &AnyFunctor,
    output: &AnyView,
) -> Result<()> {
    device.scan_runs(&device.segment_heads(bounds)?, items, init, op, output)
}

/// Reduces each run of items between head flags, and then gathers each segment's result from the
/// runs. An empty segment has no run, and gets `init`.
pub fn fold(
    device: &Primitives,
    items: &AnyView,
    bounds: &SegmentBounds,
    init: &AnyView,
    op: &AnyFunctor,
    output: &AnyView,
) -> Result<()> {
    let segments = ItemCount::common([&bounds.ranges, output])?;
    let op = op.for_folding();
    // The items before the first segment may form one extra run. The run after the last segment is
    // never read, so it needs no room.
    let run_folds = device.scratch(op.output(), segments.bound() + 1)?;
    let runs = device.fold_runs(&RunFold {
        heads: &device.segment_heads(bounds)?,
        keys: items.item_count().view(),
        values: items,
        op: &op,
        run_keys: &AnyView::discard(&[]),
        run_values: &run_folds,
    })?;

    // An empty segment has no run, so count the non-empty segments before each segment.
    let has_items = bounds.ranges.transform(functor!(|start: u64, end: u64| start < end))?;
    let sum = Fold::sum(counter_kind(bounds.ranges.bound()));
    let earlier_runs = device.scratch(&sum.kinds, bounds.ranges.bound())?;
    device.scan(
        &segments,
        &has_items.cast(&sum.kinds),
        Some(&zero(&sum.kinds)),
        &sum,
        &earlier_runs,
    )?;

    // `results` is a lazy view: `init` at position 0 for the empty segments, and then
    // `op(init, fold)` for each run. `pick` skips position 0, and also the run before the first
    // segment if that exists. Offsets that decrease can give more non-empty segments than runs.
    let init = init.cast(op.output());
    let init_for_each = init.permute(&AnyView::constant(0u32, run_folds.bound()));
    let results = init.chain(&AnyView::zip([init_for_each, run_folds])?.apply(&op))?;
    let offsets = bounds.offsets.typed::<u64>();
    let pick = functor!([offsets: [u64], runs: &Count] |has_items: bool, earlier: u64| {
        if has_items { (1 + earlier + u64::from(offsets[0] > 0)).min(runs as u64) } else { 0 }
    });
    let picks = AnyView::zip([has_items, earlier_runs.cast(&[Kind::U64])])?.transform(pick)?;
    device.map(&segments, &results.permute(&picks), &output.cast(op.output()))
}
