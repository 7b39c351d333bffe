//! Scans of columns through shared memory. See [`ColumnScan`].

use impel_core::{Kind, Result};
use impel_kernels::{ColumnScan, PieceFolds};

use super::Axis;
use super::columns::Columns;
use crate::fold::RangeFold;
use crate::views::{piece_ranges, row_ranges};
use crate::{InnerViews, ItemCount, Primitives};

/// A range's rows are counted in a `u32`, so a taller slab is cut into pieces.
const MOST_RANGE_ROWS: usize = 1 << 30;

/// Takes one launch, or two if the columns are too few to fill the device.
pub fn scan(
    device: &Primitives,
    RangeFold { input, init, fold, output }: RangeFold,
    axis: &Axis,
) -> Result<()> {
    let tuning = &device.tuning;
    let words = Kind::total_words(&fold.kinds);
    let (shape, tiling) = tuning.column_scan(input.kinds(), words, axis.stride);
    let units = shape.units as usize;
    let run_rows = (tiling.laps * tiling.lap_rows) as usize;
    let blocks = axis.stride.div_ceil(units * tiling.band as usize);
    // The blocks of a row are about equal, and all but the last are whole packets.
    let block_columns = axis.stride.div_ceil(blocks).next_multiple_of(shape.items as usize);
    let runs = if tiling.has_whole_rows { units / axis.stride } else { 1 };
    let tile_rows = runs * run_rows;

    let filling = tuning.cubes_to_fill_device / (axis.slabs.bound() * blocks).max(1);
    let wanted_rows = axis.len.div_ceil(filling.clamp(1, tuning.most_column_pieces));
    let piece =
        wanted_rows.clamp(tuning.least_column_piece, MOST_RANGE_ROWS).next_multiple_of(tile_rows);
    let operands = input.cast(&fold.kinds);
    let columns = Columns::in_pieces(device, operands.word_items(), axis, fold, piece);
    let folds = columns.piece_folds(&operands)?;
    let ranges = if folds.is_some() {
        row_ranges(&axis.slabs, &ItemCount::exact(axis.len), Some(piece))
    } else {
        // A range has several short slabs, so that few of its tiles are partial, unless the device would then be idle.
        let rows = axis.slabs.times(axis.len);
        let share = rows.bound() / tuning.cubes_to_fill_device * blocks;
        let range_rows = share.clamp(tile_rows, tile_rows * tuning.column_range_tiles);
        piece_ranges(&rows, (range_rows / axis.len).max(1) * axis.len)
    };

    device.launch_over(&ranges.item_count().times(blocks), 1, shape, |args| ColumnScan {
        shape,
        tiling,
        ranges: ranges.bind(args),
        height: args.length(axis.len),
        stride: args.length(axis.stride),
        block_columns: (!tiling.has_whole_rows).then(|| args.length(block_columns)),
        piece_folds: folds.map(|folds| PieceFolds {
            folds: folds.bind(args),
            pieces: args.length(axis.len.div_ceil(piece)),
        }),
        input: input.bind(args),
        operand: fold.kinds.clone(),
        op: fold.op.bind(args),
        init: init.map(|init| init.bind(args)),
        output: output.bind(args),
    })
}
