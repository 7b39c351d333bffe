//! Reductions of segments.

use impel_core::{Error, Kind, Result};
use impel_kernels::{OffsetCuts, SegmentFold, Straddlers};
use impel_views::{AnyView, Plan};

use super::columns::Columns;
use super::thin::{Thin, tuples};
use super::{Axis, Segmentation};
use crate::fold::RangeFold;
use crate::{Fold, InnerViews, ItemCount, Primitives};

pub fn fold(
    device: &Primitives,
    input: &AnyView,
    segments: &Segmentation,
    init: Option<&AnyView>,
    fold: &Fold,
    output: &AnyView,
) -> Result<()> {
    let output = &output.taking(&segments.count())?;
    let operands = &input.cast(&fold.kinds);
    let arguments = RangeFold { input: operands, init, fold, output };
    match segments {
        Segmentation::Equal(axis) if axis.stride == 1 => fold_rows(device, axis, arguments),
        Segmentation::Equal(axis) => match Thin::new(device, input, axis, fold, init)? {
            Some(thin) => {
                let [input, output] = [operands, output].map(|matrix| tuples(matrix, thin.width));
                let init = thin.init.as_ref();
                fold_rows(
                    device,
                    &thin.rows,
                    RangeFold { input: &input, init, fold: &thin.fold, output: &output },
                )
            }
            None => {
                Columns::new(device, operands.word_items(), axis, fold).fold(operands, init, output)
            }
        },
        // One thread folds a short segment sooner than a cube can share out its items.
        Segmentation::Offsets { ranges, .. } if device.tuning.chunks.is_some() => {
            fold_spans(device, ranges, arguments)
        }
        Segmentation::Offsets { offsets, .. } => {
            fold_consecutive(device, offsets, RangeFold { input, ..arguments })
        }
        Segmentation::Spans(spans) => fold_spans(device, spans, arguments),
    }
}

fn fold_rows(device: &Primitives, rows: &Axis, arguments: RangeFold) -> Result<()> {
    let shape = device.fold_shape(arguments.fold);
    let members = |len| device.tuning.fold_members(shape, len, false);
    let whole = device.fold_piece(arguments.fold) * device.tuning.whole_row_pieces;
    arguments.of_rows(device, &rows.slabs, &ItemCount::exact(rows.len), whole, members)
}

/// See [`SegmentFold`].
fn fold_consecutive(
    device: &Primitives,
    offsets: &AnyView,
    RangeFold { input, init, fold, output }: RangeFold,
) -> Result<()> {
    let shape = device.tuning.segment_fold(input.kinds());
    let merged = input.item_count().plus(&offsets.item_count())?;
    let reach = merged.bound();
    let tile = SegmentFold::tile_len(shape, input.kinds());
    let tiles = reach.div_ceil(tile as usize).max(1);
    let searches = offsets.adapt(move |offsets, args| {
        args.reach(reach);
        Plan::new(OffsetCuts { offsets, tile })
    });
    let cuts = device.scratch(&[Kind::U64], tiles + 1)?;
    device.launch_map(device.tuning.cut, &cuts.item_count(), &searches, &cuts)?;
    let partial = fold.optional();
    let carried = partial.by_runs(Kind::Bool);
    let heads = device.scratch(&partial.kinds, tiles)?;
    let tails = device.scratch(&carried.kinds, tiles)?;
    device.launch_over(&merged, tile as usize, shape, |args| SegmentFold {
        shape,
        merged: merged.bind(args),
        cuts: cuts.bind(args),
        offsets: offsets.bind(args),
        input: input.bind(args),
        operand: fold.kinds.clone(),
        op: fold.op.bind(args),
        init: init.map(|init| init.bind(args)),
        heads: heads.bind(args),
        tails: tails.bind(args),
        output: output.bind(args),
    })?;
    if tiles == 1 {
        return Ok(());
    }

    let seams = merged.div_ceil(tile as usize)?.view().slice(1..)?.item_count();
    device.scan(&seams, &tails, None, &carried, &tails)?;
    let folds = AnyView::zip([tails.slice(..tiles - 1)?, heads.slice(1..)?])?;
    let kinds = folds.kinds().to_vec();
    let later_cuts = cuts.slice(1..)?;
    let op = fold.op.clone();
    let init = init.cloned();
    let straddlers = output.adapt(move |output, args| {
        Plan::new(Straddlers {
            kinds: kinds.clone(),
            cuts: later_cuts.bind(args),
            op: op.bind(args),
            init: init.as_ref().map(|init| init.bind(args)),
            output,
        })
    });
    device.map(&seams, &folds, &straddlers.with_kinds(folds.kinds()))
}

/// Spans may overlap, so their work cannot be shared out by items. Each takes a group of units, and
/// reads the folds of blocks where it can. With blocks of about the square root of the items, no span
/// has more than a few times that many operands.
fn fold_spans(device: &Primitives, spans: &AnyView, arguments: RangeFold) -> Result<()> {
    let items = arguments.input.item_count();
    let shape = device.fold_shape(arguments.fold);
    Error::check_limit("items in one call", items.bound() as u64, shape.most_items())?;
    let block = items.bound().isqrt().next_power_of_two().max(shape.tile() as usize);
    let typical = items.bound() / spans.bound().max(1);
    let members =
        device.tuning.fold_members(shape, typical, true).max(device.tuning.least_span_members);
    if items.bound() <= 2 * block {
        return arguments.launch(device, spans, members, None);
    }
    let one = ItemCount::exact(1);
    let folds = device.fold_pieces(&one, &items, block, arguments.input, arguments.fold)?;
    arguments.launch(device, spans, members, Some((&folds, block)))
}
