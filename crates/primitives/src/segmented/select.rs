//! Top-k and the item at a rank, for each segment.

use impel_core::{Args, Extent, Kind, Packing, Result, Shape};
use impel_kernels::unit::Summaries;
use impel_kernels::{Selected, TopK};
use impel_macros::functor;
use impel_runtime::Count;
use impel_views::{AnyOrder, AnyView};

use super::scan::scan_rows;
use super::sort::{ShortRows, sorted_copy};
use super::{Axis, Segmentation};
use crate::views::{form_kinds, piece_ranges, row_ranges, zero};
use crate::{Fold, InnerViews, ItemCount, Primitives, counter_kind};

/// The ranks of a stable sort that a selection writes, each as an ordinal and an item.
#[derive(Clone)]
pub enum Ranks {
    /// The first `k`, or all of a segment that has fewer.
    First {
        /// How many ranks.
        k: usize,
        /// The position in the output of each segment's first result, as a `u64`.
        starts: AnyView,
    },
    /// Only this one, or zeros for a segment that is too short.
    Only(usize),
}

impl Ranks {
    /// The first `k` of one segment.
    pub fn first(k: usize) -> Self {
        Self::First { k, starts: zero(&[Kind::U64]) }
    }

    /// How many of a segment's best items must be found.
    pub(crate) fn depth(&self) -> usize {
        match *self {
            Self::First { k, .. } => k,
            Self::Only(rank) => rank.saturating_add(1),
        }
    }
}

/// The number of results of a segmented top-k.
pub enum Total {
    /// It follows from the number of segments.
    Derived(ItemCount),
    /// The device has summed it.
    Summed(Count),
}

/// Up to this `k` a selection never sorts a copy, however many passes its queue takes.
const ALWAYS_QUEUED: usize = 1024;

/// A summary takes at most one byte for every this many bytes of its block.
const SUMMARY_RATIO: usize = 24;

impl Primitives {
    /// The first `k` ranks of each segment, packed with no gaps, and how many that makes.
    pub fn packed_ranks(
        &self,
        items: &AnyView,
        segments: &Segmentation,
        k: usize,
    ) -> Result<(Ranks, Total)> {
        let k = k.min(segments.longest(items));
        let count = segments.count();
        if let Segmentation::Equal(_) = segments {
            let start = functor!([k: usize] |segment: usize| segment * k);
            let starts = AnyView::counter(0usize, count.bound()).transform(start)?;
            return Ok((Ranks::First { k, starts }, Total::Derived(count.times(k))));
        }
        // One more size, of zero, makes the last sum of the exclusive scan the total.
        let ranges = segments.ranges().typed::<(u64, u64)>();
        let size = functor!([ranges: [(u64, u64)], k: usize] |segment: usize| {
            let (start, end) = if segment < ranges.len() { ranges[segment] } else { (0u64, 0u64) };
            (end - start).min(k as u64)
        });
        let sizes = AnyView::counter(0usize, count.bound() + 1).transform(size)?;
        let starts = self.scratch(&[Kind::U64], count.bound())?;
        let total = Count::undefined(&self.context)?;
        // As one row, the scan takes at most two launches on any device.
        let row = Axis { slabs: ItemCount::exact(1), len: sizes.bound(), stride: 1 };
        let sums = starts.chain(&total.any_view())?;
        scan_rows(self, &sizes, &row, Some(&zero(&[Kind::U64])), &Fold::sum(Kind::U64), &sums)?;
        Ok((Ranks::First { k, starts }, Total::Summed(total)))
    }
}

/// Short equal segments are sorted in registers, and others stream through a queue. Only ranks too deep
/// for that come from a sorted copy.
pub fn select(
    device: &Primitives,
    items: &AnyView,
    segments: &Segmentation,
    order: &AnyOrder,
    ranks: &Ranks,
    output: &AnyView,
) -> Result<()> {
    let output = &match *ranks {
        Ranks::First { k, .. } => segments.as_results(k, output),
        Ranks::Only(_) => output.taking(&segments.count())?,
    };
    let input = segments.as_ranges(items);
    if let Segmentation::Equal(axis) = segments
        && select_by_sort(device, &input, axis, order, ranks, output)?
    {
        return Ok(());
    }
    let ranges = segments.ranges();
    let longest = segments.longest(items);
    let depth = ranks.depth();
    // Spans may overlap, and then have no sorted copy.
    let must_queue = depth <= ALWAYS_QUEUED || matches!(segments, Segmentation::Spans(_));
    let is_even = matches!(segments, Segmentation::Equal(_));
    match Queued::new(device, &input, &ranges, longest, order, depth) {
        Some(queued) if must_queue || queued.passes() <= device.tuning.most_queue_passes => {
            queued.run(is_even, ranks, output)
        }
        _ => select_from_copy(device, items, segments, order, ranks, output),
    }
}

/// Selects from all the `items` by the methods for segments, unless radix selection is faster. Says
/// whether it did.
pub(crate) fn select_as_segment(
    device: &Primitives,
    items: &AnyView,
    order: &AnyOrder,
    ranks: &Ranks,
    output: &AnyView,
) -> Result<bool> {
    let one = ItemCount::exact(1);
    if let Extent::Exact(len @ 1..) = items.extent() {
        let row = Axis { slabs: one.clone(), len, stride: 1 };
        if select_by_sort(device, items, &row, order, ranks, output)? {
            return Ok(true);
        }
    }
    let range = row_ranges(&one, &items.item_count(), None);
    let is_short = items.bound() <= device.tuning.short_select_len;
    match Queued::new(device, items, &range, items.bound(), order, ranks.depth()) {
        Some(queued) if is_short || queued.passes() == 1 => {
            queued.run(true, ranks, output).map(|()| true)
        }
        _ => Ok(false),
    }
}

/// Selects from the rows of `input` by sorting each in one cube, if they are short or much of each is
/// wanted. Says whether it did.
fn select_by_sort(
    device: &Primitives,
    input: &AnyView,
    axis: &Axis,
    order: &AnyOrder,
    ranks: &Ranks,
    output: &AnyView,
) -> Result<bool> {
    let pays = axis.len <= device.tuning.short_segment_len || ranks.depth() > axis.len / 8;
    let Some(sort) = ShortRows::new(device, input, axis, order).filter(|_| pays) else {
        return Ok(false);
    };
    match *ranks {
        Ranks::First { k, .. } => sort.launch(0, k, output),
        Ranks::Only(rank) => sort.launch(rank, 1, output),
    }?;
    Ok(true)
}

/// A selection by [`TopK`].
struct Queued<'a> {
    device: &'a Primitives,
    items: &'a AnyView,
    ranges: &'a AnyView,
    /// The most items in a range.
    longest: usize,
    order: &'a AnyOrder,
    k: usize,
}

impl<'a> Queued<'a> {
    /// `None` if a key is too wide for a queue, or a range may be too long for its positions.
    fn new(
        device: &'a Primitives,
        items: &'a AnyView,
        ranges: &'a AnyView,
        longest: usize,
        order: &'a AnyOrder,
        k: usize,
    ) -> Option<Self> {
        let queued = Self { device, items, ranges, longest, order, k };
        (longest < 1 << 31 && queued.shapes(1, longest).is_some()).then_some(queued)
    }

    /// The shapes of the kernel and of its queue, for `cubes` ranges of about `len` items.
    fn shapes(&self, cubes: usize, len: usize) -> Option<(Shape, Shape)> {
        self.device.tuning.top_k(Kind::total_words(&form_kinds(self.order)), self.k, cubes, len)
    }

    fn fitted_shapes(&self, cubes: usize, len: usize) -> (Shape, Shape) {
        self.shapes(cubes, len).expect("every row shrinks to the same smallest queue")
    }

    /// How often a cube reads its range.
    fn passes(&self) -> usize {
        self.k.div_ceil(self.fitted_shapes(1, self.longest).1.tile() as usize / 2)
    }

    /// One cube takes each range. Unless the ranges are even and fill the device, a first launch
    /// summarises blocks of the items, so that no cube has much to read.
    fn run(&self, is_even: bool, ranks: &Ranks, output: &AnyView) -> Result<()> {
        let fills_device =
            is_even && 2 * self.ranges.bound() >= self.device.tuning.cubes_to_fill_device;
        let entry = [&[Kind::U32], &form_kinds(self.order)[..]].concat();
        let block = self.block(&entry);
        let mut summaries = None;
        let is_long =
            self.longest >= 2 * block && self.longest > self.device.tuning.short_select_len;
        if is_long && !fills_device && self.k > 0 {
            let blocks = piece_ranges(&self.items.item_count(), block);
            let entries = self.device.scratch(&entry, blocks.bound() * self.k)?;
            self.launch(&blocks, block, None, |_| Selected::Summary, &entries)?;
            summaries = Some((entries, block));
        }
        let selected = |args: &mut Args| match ranks {
            Ranks::First { starts, .. } => Selected::Packed(starts.bind(args)),
            Ranks::Only(_) => Selected::Last,
        };
        let typical = self.items.bound() / self.ranges.bound().max(1);
        let output = output.cast(&[&[Kind::U32], self.items.kinds()].concat());
        self.launch(self.ranges, typical, summaries, selected, &output)
    }

    /// The items in a block. The square root balances a range's summaries against its head and tail.
    fn block(&self, entry: &[Kind]) -> usize {
        let item_bytes = Packing::of(self.items.kinds()).bytes.max(1);
        let for_scratch = SUMMARY_RATIO * self.k * Packing::of(entry).bytes / item_bytes;
        let balanced = (self.longest * self.k).isqrt();
        let filling =
            (self.items.bound() / self.device.tuning.cubes_to_fill_device).min(self.longest / 4);
        let tile = self.fitted_shapes(1, self.longest).0.tile() as usize;
        for_scratch.max(balanced).max(filling).max(1).next_multiple_of(tile)
    }

    fn launch(
        &self,
        ranges: &AnyView,
        typical_len: usize,
        summaries: Option<(AnyView, usize)>,
        selected: impl FnOnce(&mut Args) -> Selected,
        output: &AnyView,
    ) -> Result<()> {
        let (shape, queue) = self.fitted_shapes(ranges.bound(), typical_len);
        self.device.context.launch(ranges.bound().max(1), |args| TopK {
            shape,
            queue_items: queue.items,
            has_passes: 2 * self.k > queue.tile() as usize,
            ranges: ranges.bind(args),
            items: self.items.bind(args),
            summaries: summaries.map(|(entries, block)| Summaries {
                entries: entries.bind(args),
                block: args.length(block),
            }),
            order: self.order.bind(args),
            k: args.length(self.k),
            selected: selected(args),
            output: output.bind(args),
        })
    }
}

fn select_from_copy(
    device: &Primitives,
    items: &AnyView,
    segments: &Segmentation,
    order: &AnyOrder,
    ranks: &Ranks,
    output: &AnyView,
) -> Result<()> {
    let kind = counter_kind(segments.longest(items));
    let (sorted, sources) = sorted_copy(device, items, segments, order, kind)?;
    let ordinals = sources.cast(&[Kind::U64]).transform(functor!(|source: u64| source + 1))?;
    let numbered = AnyView::zip([ordinals, sorted])?;
    let ranges = segments.ranges();
    let places = match *ranks {
        Ranks::First { k, .. } => {
            let size = functor!([k: usize] |start: u64, end: u64| (end - start).min(k as u64));
            let ends = device.ends(&ranges.transform(size)?)?;
            let ranges = ranges.typed::<(u64, u64)>();
            let place = functor!([ranges: [(u64, u64)]] |segment: u64, rank: u64| ranges[segment].0 + rank + 1);
            device.expansion_for(&ends, output)?.transform(place)?
        }
        Ranks::Only(rank) => ranges.transform(functor!([rank: usize] |start: u64, end: u64| {
            if (rank as u64) < end - start { start + rank as u64 + 1 } else { 0 }
        }))?,
    };
    // Place 0 has the zeros that stand for no item.
    let results = zero(numbered.kinds()).chain(&numbered)?.permute(&places);
    device.map(&places.item_count(), &results, output)
}
