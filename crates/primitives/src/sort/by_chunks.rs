//! The sorts of a CPU: ranges that fit the cache, and a radix sort by chunks.

use impel_core::{Args, Kind, Result};
use impel_kernels::serial::{CountDigits, Digits, Pass, Scatter, Sort};
use impel_kernels::{Chunks, DIGIT_BITS, DIGITS};
use impel_views::{AnyOrder, AnyView};

use super::{RadixSort, Route};
use crate::views::zero;
use crate::{Fold, InnerViews, Primitives, counter_kind};

/// The arguments of a sort of short ranges. See [`Sort`].
pub(crate) struct RangeSort<'a> {
    pub ranges: &'a AnyView,
    /// The most items in a range, at most [`Chunks::sort`].
    pub longest: usize,
    pub input: &'a AnyView,
    pub order: &'a AnyOrder,
    /// If this has fewer leaves than `input`, the leading leaves of each item are dropped.
    pub output: &'a AnyView,
}

impl RangeSort<'_> {
    pub fn launch(&self, device: &Primitives, chunks: &Chunks) -> Result<()> {
        let shape = chunks.sort(self.input.words());
        let bits = self.order.live_bits();
        let digits = bits.as_ref().map(|bits| bits.len().div_ceil(DIGIT_BITS as usize));
        let least_len = digits.and_then(|digits| Chunks::least_radix_len(digits, self.longest));
        let mean_len = self.input.bound().div_ceil(self.ranges.bound().max(1));
        let per_cube = (shape.items as usize / mean_len.max(1)).max(1);
        device.launch_ranges(self.ranges, per_cube, |args, ranges| Sort {
            shape,
            ranges,
            input: self.input.bind(args),
            order: self.order.bind(args),
            digits: bits.zip(least_len).map(|(bits, least_len)| Digits {
                start: args.length(bits.start as usize),
                end: args.length(bits.end as usize),
                least_len: args.length(least_len),
            }),
            dropped: self.input.kinds().len() - self.output.kinds().len(),
            output: self.output.bind(args),
        })
    }
}

/// Each pass counts the digits of each chunk, scans those counts, and scatters each chunk.
pub(super) fn radix_sort(sort: &RadixSort, chunks: &Chunks, route: Route) -> Result<()> {
    // No digit then lies in two words of the key.
    let first_bit = sort.bits.start / DIGIT_BITS * DIGIT_BITS;
    let sort = RadixSort { bits: first_bit..sort.bits.end, ..sort.clone() };
    let RadixSort { device, len, .. } = &sort;
    let shape = Chunks::ONE_UNIT;
    let chunk_items = sort.tile();
    let buffer_items = chunks.radix_buffer(len.bound(), Kind::total_words(sort.kinds));
    let cubes = match &sort.segment_tiles {
        Some(tiles) => tiles.item_count(),
        None => len.div_ceil(chunk_items)?,
    };
    let entries = cubes.times(DIGITS as usize);
    let counter = counter_kind(len.bound());
    let table = device.scratch(&[counter], entries.bound())?;
    let scratch = device.scratch(sort.kinds, len.bound())?;
    sort.for_each_pass(route, &scratch, |number, input, output| {
        let first_bit = sort.first_bit(number);
        let pass = |args: &mut Args| Pass {
            len: len.bind(args),
            chunk_items: args.length(chunk_items),
            segment_tiles: sort.segment_tiles.as_ref().map(|tiles| tiles.bind(args)),
            input: input.bind(args),
            order: sort.order.bind(args),
            word: first_bit / 32,
            shift: args.length(first_bit % 32),
            table: table.bind(args),
        };
        device.launch_over(&cubes, 1, shape, |args| CountDigits { shape, pass: pass(args) })?;
        device.scan(&entries, &table, Some(&zero(&[counter])), &Fold::sum(counter), &table)?;
        device.launch_over(&cubes, 1, shape, |args| Scatter {
            shape,
            buffer_items,
            pass: pass(args),
            output: output.bind(args),
        })
    })
}
