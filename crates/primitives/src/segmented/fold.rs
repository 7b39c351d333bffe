//! Reductions of segments.

use impel_core::Result;
use impel_kernels::views::FromRuns;
use impel_macros::functor;
use impel_views::{AnyView, Plan};

use super::Segmentation;
use super::columns::Columns;
use crate::fold::RangeFold;
use crate::views::zero;
use crate::{Fold, InnerViews, ItemCount, Primitives, RunFold, counter_kind};

pub fn fold(
    device: &Primitives,
    input: &AnyView,
    segments: &Segmentation,
    init: Option<&AnyView>,
    fold: &Fold,
    output: &AnyView,
) -> Result<()> {
    let output = &output.taking(&segments.count())?;
    let arguments = RangeFold { input, init, fold, output };
    let shape = device.fold_shape(fold);
    match segments {
        Segmentation::Equal(axis) if axis.stride == 1 => {
            let members = |len| device.tuning.fold_members(shape, len, false);
            arguments.of_rows(device, &axis.slabs, &ItemCount::exact(axis.len), members)
        }
        Segmentation::Equal(axis) => Columns::new(device, axis, fold).fold(input, init, output),
        Segmentation::Offsets { offsets, ranges } => {
            fold_as_runs(device, offsets, ranges, arguments)
        }
        Segmentation::Spans(spans) => fold_spans(device, spans, arguments),
    }
}

/// Marks the first item of each segment with a head flag, and reduces the runs between the flags. So
/// every tile has the same number of items, however uneven the segments are.
fn fold_as_runs(
    device: &Primitives,
    offsets: &AnyView,
    ranges: &AnyView,
    RangeFold { input, init, fold, output }: RangeFold,
) -> Result<()> {
    let items = input.item_count();
    // The items before the first segment may form a run, and so may those after the last.
    let run_folds = device.scratch(&fold.kinds, ranges.bound() + 2)?;
    let runs = device.fold_runs(&RunFold {
        heads: &device.segment_heads(offsets, &items)?,
        keys: items.view(),
        values: input,
        fold,
        run_keys: &AnyView::discard(&[]),
        run_values: &run_folds,
    })?;

    // An empty segment has no run, so a scan counts the segments with items before each segment.
    let counter = counter_kind(ranges.bound());
    let has_items = ranges.transform(functor!(|start: u64, end: u64| start < end))?;
    let run_folds = run_folds.slice(..&runs)?;
    let own_ranges = ranges.clone();
    let op = fold.op.clone();
    let init = init.cloned();
    let results = output.adapt(move |output, args| {
        Plan::new(FromRuns {
            counter,
            ranges: own_ranges.bind(args),
            run_folds: run_folds.bind(args),
            op: op.bind(args),
            init: init.as_ref().map(|init| init.bind(args)),
            output,
        })
    });
    device.scan(
        &ranges.item_count(),
        &has_items.cast(&[counter]),
        Some(&zero(&[counter])),
        &Fold::sum(counter),
        &results.with_kinds([counter]),
    )
}

/// Spans may overlap, so their work cannot be shared out by items. Each takes a group of units, and
/// reads the folds of blocks where it can. With blocks of about the square root of the items, no span
/// has more than a few times that many operands.
fn fold_spans(device: &Primitives, spans: &AnyView, arguments: RangeFold) -> Result<()> {
    let items = arguments.input.item_count();
    let shape = device.fold_shape(arguments.fold);
    let block = items.bound().isqrt().next_power_of_two().max(shape.tile() as usize);
    let typical = items.bound() / spans.bound().max(1);
    let members = device.tuning.fold_members(shape, typical, true).max(MIN_SPAN_MEMBERS);
    if items.bound() <= 2 * block {
        return arguments.launch(device, spans, members, None);
    }
    let one = ItemCount::exact(1);
    let folds = device.fold_pieces(&one, &items, block, arguments.input, arguments.fold)?;
    arguments.launch(device, spans, members, Some((&folds, block)))
}

/// Any span may be long, so even a device with no planes gives each this many units.
const MIN_SPAN_MEMBERS: usize = 32;
