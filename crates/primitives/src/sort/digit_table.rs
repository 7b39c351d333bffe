//! The radix sort of segments that a onesweep does not suit: see `suits_segments`. Each pass has three steps:
//! count every tile's digits into a table (CUB's upsweep), scan the table, and scatter the items
//! (CUB's downsweep).

use impel_core::{Args, Result};
use impel_kernels::{DIGITS, DigitOffsets, DigitTable, HistogramTarget};
use impel_views::AnyView;

use super::Route;
use super::radix::{HistogramLaunch, RadixSort};
use crate::views::zero;
use crate::{Fold, InnerViews, counter_kind};

pub fn run(sort: &RadixSort, route: Route, scratch: &AnyView) -> Result<()> {
    let kind = counter_kind(sort.len.bound());
    let entries = sort.device.scratch(&[kind], DIGITS as usize * sort.tiles())?;
    let entries_in_use = match &sort.segment_tiles {
        Some(tiles) => tiles.item_count().times(DIGITS as usize),
        None => entries.item_count(),
    };
    let table = |args: &mut Args| DigitTable {
        entries: entries.bind(args),
        cubes: args.length(sort.cubes()),
        segment_tiles: sort.segment_tiles.as_ref().map(|tiles| tiles.bind(args)),
    };
    sort.for_each_pass(route, scratch, |pass, input, output| {
        let launch = HistogramLaunch {
            shape: sort.shape,
            cubes: sort.cubes(),
            passes: pass..pass + 1,
            copies: 1,
        };
        sort.count_digits(input, launch, |args| HistogramTarget::ByTile(table(args)))?;
        sort.device.scan(
            &entries_in_use,
            &entries,
            Some(&zero(&[kind])),
            &Fold::sum(kind),
            &entries,
        )?;
        sort.scatter(pass, input, output, |args| DigitOffsets::Table(table(args)))
    })
}
