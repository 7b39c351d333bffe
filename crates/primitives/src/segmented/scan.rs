//! Scans of segments.

use impel_core::{Packing, Result};
use impel_kernels::{Chunks, PieceFolds, RowScan, serial};
use impel_views::{AnyFunctor, AnyView};

use super::columns::Columns;
use super::partition::Partition;
use super::thin::{Thin, tuples};
use super::{Axis, Segmentation, staged_columns};
use crate::fold::RangeFold;
use crate::views::{piece_ranges, row_ranges};
use crate::{Fold, InnerViews, ItemCount, Primitives};

/// Uneven segments are scanned as the runs between head flags, so that every tile has the same number
/// of items.
pub fn scan(
    device: &Primitives,
    items: &AnyView,
    segments: &Segmentation,
    init: Option<&AnyView>,
    op: &AnyFunctor,
    output: &AnyView,
) -> Result<()> {
    let offsets = match segments {
        Segmentation::Equal(axis) => return scan_equal(device, items, axis, init, op, output),
        Segmentation::Offsets { offsets, .. } => offsets.clone(),
        Segmentation::Spans(_) => Partition::new(device, segments, items)?.offsets,
    };
    let heads = device.segment_heads(&offsets, &items.item_count())?;
    device.scan_runs(&heads, items, init, op, output)
}

fn scan_equal(
    device: &Primitives,
    items: &AnyView,
    axis: &Axis,
    init: Option<&AnyView>,
    op: &AnyFunctor,
    output: &AnyView,
) -> Result<()> {
    let fold = Fold::by(&op.for_folding());
    let init = init.map(|init| init.cast(&fold.kinds));
    let output = output.taking(&items.item_count())?;
    let [input, output] = [items, &output].map(|view| view.cast(op.output()));
    if axis.stride == 1 {
        return scan_rows(device, &input, axis, init.as_ref(), &fold, &output);
    }
    if let Some(thin) = Thin::new(device, items, axis, &fold, init.as_ref())? {
        let init = thin.init.as_ref();
        let scan = RangeFold { input: &input, init, fold: &thin.fold, output: &output };
        return scan_rows_of_tuples(device, scan, &thin.rows, thin.width);
    }
    if device.tuning.stages_columns(input.kinds(), axis.stride) {
        let scan = RangeFold { input: &input, init: init.as_ref(), fold: &fold, output: &output };
        return staged_columns::scan(device, scan, axis);
    }
    let [input, output] = [input, output].map(|view| view.cast(&fold.kinds));
    // The wide bands of bytes would make a unit's wider results too far from its neighbour's.
    let word_items = input.word_items().min(2 * output.word_items());
    Columns::new(device, word_items, axis, &fold).scan(&input, init.as_ref(), &output)
}

/// Scans rows in one launch, or in two if they are long enough to be cut into pieces.
pub(super) fn scan_rows(
    device: &Primitives,
    input: &AnyView,
    rows: &Axis,
    init: Option<&AnyView>,
    fold: &Fold,
    output: &AnyView,
) -> Result<()> {
    scan_rows_of_tuples(device, RangeFold { input, init, fold, output }, rows, 1)
}

/// [`scan_rows`] where an item of a row is the tuple of `tuple_items` consecutive items of the input and the output.
fn scan_rows_of_tuples(
    device: &Primitives,
    RangeFold { input, init, fold, output }: RangeFold,
    rows: &Axis,
    tuple_items: usize,
) -> Result<()> {
    let tuning = &device.tuning;
    let as_operands = |view: &AnyView| tuples(view, tuple_items).cast(&fold.kinds);
    if let Some(chunks) = &tuning.chunks {
        let [input, output] = &[input, output].map(as_operands);
        let scan = RangeFold { input, init, fold, output };
        return scan_rows_serially(device, chunks, scan, rows);
    }
    // Narrow items pass through shared memory as they lie, in whole words, and the kernel forms their tuples there.
    let word_items = Packing::of(input.kinds()).word_items() as usize;
    let (components, [staged_input, staged_output]) = match word_items {
        1 => (1, [input, output].map(|view| tuples(view, tuple_items))),
        _ => (tuple_items as u32, [input, output].map(AnyView::clone)),
    };
    let shape = tuning.row_scan(staged_input.kinds(), components);
    let tile = shape.tile() as usize;
    let least_tiles = tuning.piece_tiles.div_ceil(word_items);
    let piece = tile * least_tiles.max(rows.len.div_ceil(tile * tuning.most_row_pieces));
    let row_len = ItemCount::exact(rows.len);
    let (ranges, piece_folds) = if rows.len <= piece {
        // A few rows are spread over more cubes.
        let share = (rows.items().bound() / tuning.cubes_to_fill_device).clamp(tile, piece);
        (piece_ranges(&rows.items(), (share / rows.len).max(1) * rows.len), None)
    } else {
        let folds = device.fold_pieces(&rows.slabs, &row_len, piece, &as_operands(input), fold)?;
        (row_ranges(&rows.slabs, &row_len, Some(piece)), Some(folds))
    };
    device.launch_over(&ranges.item_count(), 1, shape, |args| RowScan {
        shape,
        ranges: ranges.bind(args),
        width: args.length(rows.len),
        has_short_rows: rows.len < shape.items as usize,
        piece_folds: piece_folds.map(|folds| PieceFolds {
            folds: folds.bind(args),
            pieces: args.length(rows.len.div_ceil(piece)),
        }),
        components,
        input: staged_input.bind(args),
        operand: fold.kinds.clone(),
        op: fold.op.bind(args),
        init: init.map(|init| init.bind(args)),
        output: staged_output.bind(args),
    })
}

/// [`scan_rows`] on a CPU.
fn scan_rows_serially(
    device: &Primitives,
    chunks: &Chunks,
    RangeFold { input, init, fold, output }: RangeFold,
    rows: &Axis,
) -> Result<()> {
    let width = ItemCount::exact(rows.len);
    let piece = chunks.row_piece(rows.slabs.bound(), rows.len);
    let folds = piece.map(|piece| device.fold_pieces(&rows.slabs, &width, piece, input, fold));
    let folds = folds.transpose()?;
    let ranges = row_ranges(&rows.slabs, &width, piece);
    let per_cube = (chunks.items as usize / rows.len).max(1);
    device.launch_ranges(&ranges, per_cube, |args, ranges| serial::RowScan {
        shape: Chunks::ONE_UNIT,
        rows: ranges,
        piece_folds: folds.zip(piece).map(|(folds, piece)| PieceFolds {
            folds: folds.bind(args),
            pieces: args.length(rows.len.div_ceil(piece)),
        }),
        input: input.bind(args),
        op: fold.op.bind(args),
        init: init.map(|init| init.bind(args)),
        output: output.bind(args),
    })
}
