//! Top-k and the item at a rank, for each segment.

use impel_core::{Extent, Kind, Result};
use impel_macros::functor;
use impel_runtime::Count;
use impel_views::{AnyOrder, AnyView};

use super::queued::Queued;
use super::sample_select::Goals;
use super::scan::scan_rows;
use super::sort::{ShortRows, sorted_copy};
use super::{Axis, Segmentation};
use crate::views::{form_kinds, row_ranges, zero};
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
            let start = functor!([k: usize] |segment: u64| segment * k as u64);
            let starts = AnyView::counter(0u64, count.bound()).transform(start)?;
            return Ok((Ranks::First { k, starts }, Total::Derived(count.times(k))));
        }
        // One more size, of zero, makes the last sum of the exclusive scan the total.
        let ranges = segments.ranges().typed::<(u64, u64)>();
        let size = functor!([ranges: [(u64, u64)], k: usize] |segment: u64| {
            let (start, end) = if segment < ranges.len() as u64 { ranges[segment] } else { (0u64, 0u64) };
            (end - start).min(k as u64)
        });
        let sizes = AnyView::counter(0u64, count.bound() + 1).transform(size)?;
        let starts = self.scratch(&[Kind::U64], count.bound())?;
        let total = Count::undefined(&self.context)?;
        // As one row, the scan takes at most two launches on any device.
        let row = Axis { slabs: ItemCount::exact(1), len: sizes.bound(), stride: 1 };
        let sums = starts.chain(&total.any_view())?;
        scan_rows(self, &sizes, &row, Some(&zero(&[Kind::U64])), &Fold::sum(Kind::U64), &sums)?;
        Ok((Ranks::First { k, starts }, Total::Summed(total)))
    }
}

/// Short equal segments are sorted in registers, and others stream through a queue. Ranks too deep for
/// that are selected by sampling.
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
    let is_even = matches!(segments, Segmentation::Equal(_));
    // If most of each segment is wanted, selecting it would save little of the sort that follows.
    let takes_most = is_even && matches!(*ranks, Ranks::First { k, .. } if 2 * k > longest);
    let queued = Queued::new(device, &input, &ranges, longest, order, depth);
    match queued {
        Some(queued)
            if depth <= device.tuning.always_queued_depth
                || queued.passes() <= device.tuning.most_queue_passes =>
        {
            queued.run(is_even, ranks, output)
        }
        _ if Goals::can_find(device, items, segments, order) && !takes_most => {
            Goals::find(device, items, segments, order, ranks)?.write(ranks, output)
        }
        _ => {
            let sorted = numbered_copy(device, items, segments, order)?;
            gather_ranks(device, &sorted, &rank_places(device, &ranges, ranks, output)?, output)
        }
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
    let tuning = &device.tuning;
    let has_heap = tuning.heap(Kind::total_words(&form_kinds(order)), ranks.depth()).is_some();
    let pays = !has_heap && (axis.len <= tuning.short_segment_len || ranks.depth() > axis.len / 8);
    let Some(sort) = ShortRows::new(device, input, axis, order).filter(|_| pays) else {
        return Ok(false);
    };
    match *ranks {
        Ranks::First { k, .. } => sort.launch(0, k, output),
        Ranks::Only(rank) => sort.launch(rank, 1, output),
    }?;
    Ok(true)
}

/// A copy of [`Segmentation::as_ranges`] with each segment sorted, in which each item follows its
/// ordinal.
fn numbered_copy(
    device: &Primitives,
    items: &AnyView,
    segments: &Segmentation,
    order: &AnyOrder,
) -> Result<AnyView> {
    let kind = counter_kind(segments.longest(items));
    let (sorted, sources) = sorted_copy(device, items, segments, order, kind)?;
    let ordinals = sources.cast(&[Kind::U64]).transform(functor!(|source: u64| source + 1))?;
    AnyView::zip([ordinals, sorted])
}

/// For each result that `output` has room for, the ordinal in a sorted copy of its item, and the end of
/// its range. `ranges` are the segments' in that copy.
fn rank_places(
    device: &Primitives,
    ranges: &AnyView,
    ranks: &Ranks,
    output: &AnyView,
) -> Result<AnyView> {
    match *ranks {
        Ranks::First { k, .. } => {
            let size = functor!([k: usize] |start: u64, end: u64| (end - start).min(k as u64));
            let ends = device.ends(&ranges.transform(size)?)?;
            let ranges = ranges.typed::<(u64, u64)>();
            let place = functor!([ranges: [(u64, u64)]] |segment: u64, rank: u64| {
                let (start, end) = ranges[segment];
                (start + rank + 1, end)
            });
            device.expansion_for(&ends, output)?.transform(place)
        }
        Ranks::Only(rank) => ranges.transform(functor!([rank: usize] |start: u64, end: u64| {
            (if (rank as u64) < end - start { start + rank as u64 + 1 } else { 0u64 }, end)
        })),
    }
}

/// Writes the item of a [`numbered_copy`] at each of the [`rank_places`].
fn gather_ranks(
    device: &Primitives,
    sorted: &AnyView,
    places: &AnyView,
    output: &AnyView,
) -> Result<()> {
    let ordinals = places.transform(functor!(|ordinal: u64, _: u64| ordinal))?;
    // Ordinal 0 picks the zeros that stand for no item.
    let results = zero(sorted.kinds()).chain(sorted)?.permute(&ordinals);
    device.map(&places.item_count(), &results, output)
}
