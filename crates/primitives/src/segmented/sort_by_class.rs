//! Sorting each uneven segment by the method that suits its length, which only the device knows.
//!
//! Segments are listed by *size class*. The short ones are sorted in one launch, by a network of as many
//! units for each segment as its class needs. In a large input, each longer class that fits one cube has a
//! launch that sorts by bins. All segments longer than that are sorted together, by a radix sort or a
//! merge sort. A CPU has only two classes: the segments that fit its cache, and the longer ones.

use std::ops::Range;

use impel_core::{Error, Kind, Result, Shape};
use impel_kernels::unit::math::{div_ceil, floor_log2};
use impel_kernels::{Chunks, SearchKind, SegmentBinSort, SegmentSort};
use impel_macros::functor;
use impel_runtime::Count;
use impel_views::{AnyOrder, AnyView};

use crate::sort::{RadixSort, RangeSort, Route};
use crate::{Compaction, InnerViews, Primitives, Query};

/// Sorts the items of each of `ranges`, which do not overlap.
pub fn sort_by_class(
    device: &Primitives,
    items: &AnyView,
    ranges: &AnyView,
    order: &AnyOrder,
) -> Result<()> {
    if let Some(chunks) = &device.tuning.chunks {
        return sort_serially(device, chunks, items, ranges, order);
    }
    let shape = device.tuning.segment_sort(items.words(), Kind::total_words(order.key_kinds()));
    let binned = binned_classes(device, items, ranges, order, shape);
    let most_by_network = SegmentSort::most_classes(shape);
    let by_network = binned.first().map_or(most_by_network, |first| first.0);
    let classes = SizeClasses::new(device, ranges, shape, by_network + binned.len() as u32)?;
    let tile = (shape.items as usize) << (classes.short - 1);
    if items.bound() > tile {
        let long =
            classes.long_segments(device)?.clip(&AnyView::constant((), items.bound() / tile));
        sort_long(device, items, &ranges.permute(&long), order)?;
    }
    for (class, shape) in binned {
        let most_segments = ranges.bound().min(2 * shape.tiles(items.bound()));
        let cubes = most_segments.min(device.tuning.looping_cubes(shape));
        device.context.launch(cubes, |args| SegmentBinSort {
            shape,
            cubes: args.length(cubes),
            class: args.length(class as usize),
            list: classes.list.bind(args),
            class_starts: classes.starts.bind(args),
            ranges: ranges.bind(args),
            items: items.bind(args),
            order: order.bind(args),
        })?;
    }
    // Each class may leave one cube partly full.
    let mut cubes = shape.tiles(items.bound()) + by_network as usize;
    if by_network < most_by_network {
        cubes = cubes.min(device.tuning.looping_cubes(shape));
    }
    device.context.launch(cubes, |args| SegmentSort {
        shape,
        cubes: args.length(cubes),
        classes: by_network,
        list: classes.list.bind(args),
        class_starts: classes.starts.bind(args),
        ranges: ranges.bind(args),
        items: items.bind(args),
        order: order.bind(args),
    })
}

/// [`sort_by_class`] on a CPU.
fn sort_serially(
    device: &Primitives,
    chunks: &Chunks,
    items: &AnyView,
    ranges: &AnyView,
    order: &AnyOrder,
) -> Result<()> {
    let longest = items.bound().min(chunks.sort(items.words()).items as usize);
    if items.bound() > longest {
        let is_long =
            functor!([longest: usize] |start: u64, end: u64| end - start > longest as u64);
        let long = device.scratch(ranges.kinds(), ranges.bound().min(items.bound() / longest))?;
        let listing = Compaction::new(ranges.clone(), ranges.transform(is_long)?, true)?;
        let count = device.compact(&listing, &long, None)?;
        sort_long(device, items, &long.slice(..&count)?, order)?;
    }
    let short = ranges.transform(functor!([longest: usize] |start: u64, end: u64| {
        (start, if end - start > longest as u64 { start } else { end })
    }))?;
    RangeSort { ranges: &short, longest, input: items, order, output: items }.launch(device, chunks)
}

/// Sorts all the segments with these `ranges` together.
fn sort_long(
    device: &Primitives,
    items: &AnyView,
    ranges: &AnyView,
    order: &AnyOrder,
) -> Result<()> {
    match order.live_bits() {
        Some(bits) => radix_sort_long(device, items, ranges, order, bits),
        None => merge_sort_long(device, items, ranges, order),
    }
}

/// The size classes to sort by bins, each with its shape. They are consecutive, and reach at least as far as
/// those of the `network`. There are none if the segments are too few or too short to pay for the launches.
fn binned_classes(
    device: &Primitives,
    items: &AnyView,
    ranges: &AnyView,
    order: &AnyOrder,
    network: Shape,
) -> Vec<(u32, Shape)> {
    let tuning = &device.tuning;
    let mean_len = items.bound() / ranges.bound().max(1);
    let pays = items.bound() >= tuning.binned_segments_len && 4 * mean_len >= tuning.binned_len;
    let key_words = Kind::total_words(order.key_kinds());
    let len = |class: u32| (network.items as usize) << class;
    let shaped = |class| Some((class, tuning.bin_sort(items.words(), key_words, len(class))?));
    let most_by_network = SegmentSort::most_classes(network);
    let first = (1..most_by_network).find(|&class| len(class) >= tuning.binned_len);
    let classes: Vec<_> = (first.unwrap_or(most_by_network)..).map_while(shaped).collect();
    let reaches = classes.last().is_some_and(|last| last.0 + 1 >= most_by_network);
    if pays && reaches && order.live_bits().is_some() && ranges.bound() > 0 {
        classes
    } else {
        Vec::new()
    }
}

/// The segments, grouped by size class: first each class that fits a cube, then the segments of fewer
/// than two items, and last the longer ones.
struct SizeClasses {
    /// The number of classes that fit a cube.
    short: u32,
    /// The index of each segment, in the order of the classes.
    list: AnyView,
    /// The position in `list` at which each class starts.
    starts: AnyView,
}

impl SizeClasses {
    fn new(device: &Primitives, ranges: &AnyView, shape: Shape, short: u32) -> Result<Self> {
        let segments = ranges.bound();
        Error::check_u32_count(segments)?;
        let per_unit = u64::from(shape.items);
        let class =
            ranges.transform(functor!([short: u32, per_unit: u64] |start: u64, end: u64| {
                let class = floor_log2(((end - start).max(1) - 1) / per_unit * 2 + 1);
                if end - start < 2 { short } else if class < short { class } else { short + 1 }
            }))?;
        let order = AnyOrder::up_to(Kind::U32, short as usize + 1);
        let list = device.scratch(&[Kind::U32], segments)?;
        device.argsort(&class, &order, &list)?;
        let list = list.clip(ranges);

        let starts = device.scratch(&[Kind::U32], short as usize + 2)?;
        let query = Query {
            sorted: &class.permute(&list),
            needles: &AnyView::counter(0u32, starts.bound()),
            order: &order,
            kind: SearchKind::LowerBound(Kind::U32),
        };
        device.search(&query, &starts)?;
        Ok(Self { short, list, starts })
    }

    /// The indices of the segments that fit no cube.
    fn long_segments(&self, device: &Primitives) -> Result<AnyView> {
        let first = Count::undefined(&device.context)?;
        device.copy(
            &self.starts.slice(self.short as usize + 1..)?.cast(&[Kind::U64]),
            &first.any_view(),
        )?;
        self.list.slice(&first..)
    }
}

/// Cuts the segments with these `ranges` into tiles, and sorts them all in the same passes.
fn radix_sort_long(
    device: &Primitives,
    items: &AnyView,
    ranges: &AnyView,
    order: &AnyOrder,
    bits: Range<u32>,
) -> Result<()> {
    let sort = RadixSort::new(device, items.item_count(), items.kinds(), order, bits);
    let tile = sort.tile() as u64;
    let tile_counts = ranges
        .transform(functor!([tile: u64] |start: u64, end: u64| div_ceil(end - start, tile)))?;
    let ends = device.ends(&tile_counts)?;
    let most_tiles = items.bound() / sort.tile() + ranges.bound();

    let ranges = ranges.typed::<(u64, u64)>();
    let describe = functor!([ranges: [(u64, u64)]] |segment: u64, rank: u64| {
        let (start, end) = ranges[segment];
        (start, end - start, rank)
    });
    let tiles = device.store(&device.expansion(&ends, most_tiles)?.transform(describe)?)?;
    sort.of_segments(tiles.slice(..&device.total(&ends)?)?).run(Route::in_place(items))
}

/// Copies out the items of the segments with these `ranges`, sorts them all by `order`, and then
/// sorts them stably by segment and copies them back.
pub fn merge_sort_long(
    device: &Primitives,
    items: &AnyView,
    ranges: &AnyView,
    order: &AnyOrder,
) -> Result<()> {
    let by_segment = AnyOrder::up_to(Kind::U32, ranges.bound());
    let lengths = ranges.transform(functor!(|start: u64, end: u64| end - start))?;
    let origins = device.expansion(&device.ends(&lengths)?, items.bound())?;
    let ranges = ranges.typed::<(u64, u64)>();
    let place = functor!([ranges: [(u64, u64)]] |segment: u64, rank: u64| ranges[segment].0 + rank);
    let originals = items.permute(&origins.transform(place)?);

    let copy = device.scratch(items.kinds(), items.bound())?.clip(&origins);
    let segments = device.scratch(&[Kind::U32], items.bound())?;
    let tagged = AnyView::zip([&copy, &segments])?;
    let segment = origins.transform(functor!(|segment: u64, _: u64| segment as u32))?;
    device.copy(&AnyView::zip([&originals, &segment])?, &tagged)?;
    device.sort(&tagged, &order.clone().on_first(items.kinds().len()))?;
    device.sort(&AnyView::zip([&segments, &copy])?, &by_segment)?;
    device.copy(&copy, &originals)
}
