//! Onesweep: one read of the items makes the digit histograms of all passes. Each pass is then one
//! launch, in which a tile gets its digit offsets by decoupled look-back.

use std::ops::Range;

use impel_core::{Args, Extent, Kind, Result, Shape};
use impel_kernels::{DIGITS, DigitLookBack, DigitOffsets, HistogramTarget, Schedule};
use impel_runtime::Column;
use impel_views::AnyView;

use super::Route;
use super::radix::{HistogramLaunch, RadixSort};
use crate::{InnerViews, ItemCount};

pub fn run(sort: &RadixSort, route: Route, scratch: &AnyView) -> Result<()> {
    let state = match &sort.segment_tiles {
        Some(tiles) => count_segments(sort, tiles, route.from)?,
        None => count_whole(sort, route)?,
    };
    sort.for_each_pass(route, scratch, |pass, input, output| {
        sort.scatter(pass, input, output, |args| {
            DigitOffsets::LookBack(look_back(sort, pass, &state, args))
        })
    })
}

/// Whether the statuses of a segmented `sort` can count its items, and its [`DigitLookBack`] fits one vector. That has a
/// histogram for each tile and pass, so with small tiles or many passes it is larger than the items.
pub fn suits_segments(sort: &RadixSort) -> bool {
    let len = sort.len.bound();
    let (header, per_tile) = DigitLookBack::words(len, sort.passes(), true);
    let bytes = 4 * (header as u64 + sort.tiles() as u64 * per_tile as u64);
    len <= sort.device.tuning.segmented_onesweep_len
        && bytes <= sort.device.context.capabilities().max_buffer_bytes
}

/// Allocates the [`DigitLookBack`]'s scratch, and fills in the digit histograms of the whole input.
fn count_whole(sort: &RadixSort, route: Route) -> Result<Column> {
    let input = route.from;
    let tuning = &sort.device.tuning;
    let len = sort.len.bound();
    let (header, per_tile) = DigitLookBack::words(len, sort.passes(), false);
    let is_counted =
        matches!(sort.len.view().extent(), Extent::Counted(_)) && sort.hybrid.is_none();
    let state = match is_counted && sort.tiles() > tuning.most_idle_cubes {
        true => clear_in_use(sort, header, &sort.len.div_ceil(sort.tile())?.times(per_tile))?,
        false => sort.device.zeroed_words(header + sort.tiles() * per_tile)?,
    };

    let shape = tuning.in_registers(tuning.histogram, Kind::total_words(sort.kinds));
    let rounds = shape.tiles(len).div_ceil(tuning.cubes_to_fill_device);
    let cubes = shape.tiles(len).div_ceil(rounds);
    for passes in histogram_batches(sort) {
        let first = passes.start;
        let copies = 1 << (tuning.histogram_counters / DIGITS / passes.len() as u32).ilog2();
        sort.count_digits(input, HistogramLaunch { shape, cubes, passes, copies }, |args| {
            HistogramTarget::Whole(look_back(sort, first, &state, args), args.length(rounds))
        })?;
    }

    // `Schedule` skips the passes whose digit is the same in every key.
    let is_scheduled = match sort.hybrid {
        // The verdict may skip the low digits of any but a sort of the top two.
        Some(_) => sort.passes() > 2 && sort.can_schedule(),
        None => sort.can_schedule() && sort.tiles() >= tuning.scheduled_tiles,
    };
    if is_scheduled {
        sort.device.context.launch(1, |args| Schedule {
            shape: tuning.schedule,
            len: sort.len.bind(args),
            last_must_run: args.uniform(!route.is_in_place),
            look_back: look_back(sort, 0, &state, args),
            hybrid: sort.hybrid.as_ref().map(|state| state.bind(args)),
        })?;
    }
    Ok(state)
}

/// Allocates `header` words and the upper bound of `tile_words`, and clears only those that are in use.
fn clear_in_use(sort: &RadixSort, header: usize, tile_words: &ItemCount) -> Result<Column> {
    let tuning = &sort.device.tuning;
    let in_use = ItemCount::exact(header).plus(tile_words)?;
    let state = Column::new(&sort.device.context, &[Kind::U32], in_use.bound())?;
    let clearing = Shape { items: tuning.clear_items, ..tuning.in_registers(tuning.map, 1) };
    let zeros = AnyView::constant(0u32, in_use.bound());
    sort.device.launch_map(clearing, &in_use, &zeros, &state.view()).map(|()| state)
}

/// Allocates the [`DigitLookBack`]'s scratch, and fills in the digit histograms of each segment.
fn count_segments(sort: &RadixSort, tiles: &AnyView, input: &AnyView) -> Result<Column> {
    let (header, per_tile) = DigitLookBack::words(sort.len.bound(), sort.passes(), true);
    let state = clear_in_use(sort, header, &tiles.item_count().times(per_tile))?;
    let cubes = sort.cubes();
    for passes in histogram_batches(sort) {
        let first = passes.start;
        sort.count_digits(
            input,
            HistogramLaunch { shape: sort.shape, cubes, passes, copies: 1 },
            |args| {
                HistogramTarget::BySegment(look_back(sort, first, &state, args), args.length(cubes))
            },
        )?;
    }
    Ok(state)
}

/// Splits the passes into batches. One launch of the histogram kernel counts the digits of one
/// batch.
fn histogram_batches(sort: &RadixSort) -> impl Iterator<Item = Range<usize>> {
    let passes = sort.passes();
    let batch = sort.device.tuning.histogram_passes;
    (0..passes).step_by(batch).map(move |first| first..passes.min(first + batch))
}

/// Binds the [`DigitLookBack`] of `pass`, whose scratch is `state`.
fn look_back(sort: &RadixSort, pass: usize, state: &Column, args: &mut Args) -> DigitLookBack {
    let status_words = DigitLookBack::status_words(sort.len.bound());
    args.wide |= status_words > 1;
    DigitLookBack {
        state: state.slot(args),
        pass: args.length(pass),
        passes: args.length(sort.passes()),
        status_words,
        segment_tiles: sort.segment_tiles.as_ref().map(|tiles| tiles.bind(args)),
        waiting: sort.device.tuning.waiting,
    }
}
