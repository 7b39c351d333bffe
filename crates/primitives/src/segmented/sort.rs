//! Sorts and argsorts of segments.

use impel_core::{Extent, Kind, Result, Shape};
use impel_kernels::RowSort;
use impel_macros::functor;
use impel_views::{AnyFunctor, AnyOrder, AnyView};

use super::partition::Partition;
use super::sort_by_class::{merge_sort_long, sort_by_class};
use super::{Axis, Segmentation};
use crate::sort::{RadixSort, RangeSort, Route};
use crate::views::{positions, zero};
use crate::{InnerViews, ItemCount, Primitives};

pub fn sort(
    device: &Primitives,
    items: &AnyView,
    segments: &Segmentation,
    order: &AnyOrder,
) -> Result<()> {
    let Segmentation::Equal(axis) = segments else {
        return sort_partition(device, items, &Partition::new(device, segments, items)?, order);
    };
    let rows = axis.as_rows(items);
    if let Some(outcome) = sort_rows_in_cache(device, axis, &rows, order, &rows) {
        return outcome;
    }
    if let Some(sort) = ShortRows::new(device, &rows, axis, order) {
        return sort.sort_in_place();
    }
    if axis.stride == 1 && !items.is_lossy() {
        return sort_long_rows(device, items, axis, order);
    }
    // Several passes would each pay for a column's strided accesses, or would change a lossy item.
    let rows = rows.clip(axis.items().view());
    let copy = device.store(&rows)?;
    sort_long_rows(device, &copy, axis, order)?;
    device.map(&axis.items(), &copy, &rows)
}

pub fn argsort(
    device: &Primitives,
    items: &AnyView,
    segments: &Segmentation,
    order: &AnyOrder,
    output: &AnyView,
) -> Result<()> {
    let output = output.taking(&items.item_count())?;
    let kind = output.kinds()[0];
    let (len, output) = match segments {
        Segmentation::Equal(axis) => (axis.items(), axis.as_rows(&output)),
        _ => (items.item_count(), output),
    };
    if let Segmentation::Equal(axis) = segments {
        let rows = axis.as_rows(items);
        if device.tuning.chunks.is_some() {
            let columns = positions(kind, axis.len).cycle(len.bound())?;
            let numbered = AnyView::zip([&rows.clip(len.view()), &columns])?;
            let order = order.clone().on_first(items.kinds().len());
            if let Some(outcome) = sort_rows_in_cache(device, axis, &numbered, &order, &output) {
                return outcome;
            }
        }
        if let Some(sort) = ShortRows::new(device, &rows, axis, order) {
            return sort.argsort(&output);
        }
    }
    let (_, sources) = sorted_copy(device, items, segments, order, kind)?;
    device.map(&len, &sources, &output)
}

/// Sorts the segments of `axis`, which are the rows of `input`, if the device is a CPU and a row fits one chunk.
fn sort_rows_in_cache(
    device: &Primitives,
    axis: &Axis,
    input: &AnyView,
    order: &AnyOrder,
    output: &AnyView,
) -> Option<Result<()>> {
    let chunks = device.tuning.chunks.filter(|it| it.sort(input.words()).tiles(axis.len) == 1)?;
    let sort = RangeSort { ranges: &axis.ranges(), longest: axis.len, input, order, output };
    Some(sort.launch(device, &chunks))
}

/// A copy of [`Segmentation::as_ranges`] with each segment sorted, and the position that each of its
/// items had in its segment, as an integer of `kind`.
pub(super) fn sorted_copy(
    device: &Primitives,
    items: &AnyView,
    segments: &Segmentation,
    order: &AnyOrder,
    kind: Kind,
) -> Result<(AnyView, AnyView)> {
    let order = order.clone().on_first(items.kinds().len());
    let copy = device.scratch(items.kinds(), items.bound())?;
    let sources = device.scratch(&[kind], items.bound())?;
    let numbered = AnyView::zip([&copy, &sources])?;
    if let Segmentation::Equal(axis) = segments {
        let len = axis.items();
        let columns = positions(kind, axis.len).cycle(len.bound())?;
        let rows = axis.as_rows(items).clip(len.view());
        device.map(&len, &AnyView::zip([&rows, &columns])?, &numbered)?;
        let copied = Segmentation::Equal(Axis { slabs: axis.count(), len: axis.len, stride: 1 });
        device.segmented_sort(&numbered.clip(len.view()), &copied, &order)?;
        return Ok((copy, sources));
    }
    let partition = Partition::new(device, segments, items)?;
    let heads = device.segment_heads(&partition.offsets, &partition.items)?;
    let ones = AnyView::constant(1u32, items.bound()).cast(&[kind]);
    device.copy(items, &copy)?;
    device.scan_runs(
        &heads,
        &ones,
        Some(&zero(&[kind])),
        &AnyFunctor::sum(vec![kind]),
        &sources,
    )?;
    sort_partition(device, &numbered.clip(items), &partition, &order)?;
    Ok((copy, sources))
}

/// A sort of rows that each fit one cube. See [`RowSort`].
pub(crate) struct ShortRows<'a> {
    device: &'a Primitives,
    shape: Shape,
    /// Whether a cube sorts one row by bins, and not several by a network.
    by_bins: bool,
    input: AnyView,
    rows: ItemCount,
    width: usize,
    order: &'a AnyOrder,
}

impl<'a> ShortRows<'a> {
    /// The sort of the segments of `axis`, which are the rows of `input`, if they are short enough.
    pub fn new(
        device: &'a Primitives,
        input: &AnyView,
        axis: &Axis,
        order: &'a AnyOrder,
    ) -> Option<Self> {
        let key_words = Kind::total_words(order.key_kinds());
        let binned = order
            .live_bits()
            .and_then(|_| device.tuning.bin_sort(input.words(), key_words, axis.len));
        let shape =
            binned.or_else(|| device.tuning.row_sort(input.words(), key_words, axis.len))?;
        Some(Self {
            device,
            shape,
            by_bins: binned.is_some(),
            input: input.clone(),
            rows: axis.count(),
            width: axis.len,
            order,
        })
    }

    /// The sort by bins of `len` `items` as one row, if the host knows that length and they fit a cube.
    pub fn of_all(
        device: &'a Primitives,
        len: &ItemCount,
        items: &AnyView,
        order: &'a AnyOrder,
    ) -> Option<Self> {
        let Extent::Exact(len @ 1..) = len.view().extent() else { return None };
        let row = Axis { slabs: ItemCount::exact(1), len, stride: 1 };
        Self::new(device, items, &row, order)
            .filter(|sort| sort.by_bins && device.tuning.chunks.is_none())
    }

    pub fn sort_in_place(&self) -> Result<()> {
        let unnumbered = AnyView::zip([&AnyView::discard(&[Kind::U64]), &self.input])?;
        self.launch(0, self.width, &unnumbered)
    }

    /// Writes the position in its row of each item of the sorted rows.
    pub fn argsort(&self, output: &AnyView) -> Result<()> {
        let positions = AnyView::zip([&AnyView::discard(self.input.kinds()), output])?;
        self.launch(0, self.width, &positions.unnumbered())
    }

    /// Writes the ordinals and the items of each row's `kept` ranks from `first_rank` on.
    pub fn launch(&self, first_rank: usize, kept: usize, output: &AnyView) -> Result<()> {
        let members = match self.by_bins {
            true => self.shape.units as usize,
            false => self.width.div_ceil(self.shape.items as usize).next_power_of_two(),
        };
        let groups = self.shape.units as usize / members;
        let output = output.cast(&[&[Kind::U32], self.input.kinds()].concat());
        self.device.launch_over(&self.rows, groups, self.shape, |args| RowSort {
            shape: self.shape,
            members: (!self.by_bins).then(|| args.length(members)),
            rows: self.rows.bind(args),
            width: args.length(self.width),
            input: self.input.bind(args),
            order: self.order.bind(args),
            first_rank: args.length(first_rank),
            kept: args.length(kept),
            output: output.bind(args),
        })
    }
}

/// Sorts all the segments of `axis`, which are the rows of `items`, in the same passes.
fn sort_long_rows(
    device: &Primitives,
    items: &AnyView,
    axis: &Axis,
    order: &AnyOrder,
) -> Result<()> {
    let Some(bits) = order.live_bits() else {
        return merge_sort_long(device, items, &axis.ranges(), order);
    };
    let sort = RadixSort::new(device, items.item_count(), items.kinds(), order, bits);
    let width = axis.len as u64;
    let per_row = width.div_ceil(sort.tile() as u64);
    let tiles = axis.count().times(per_row as usize);
    let describe = functor!([width: u64, per_row: u64] |tile: u64| {
        (tile / per_row * width, width, tile % per_row)
    });
    let described = AnyView::counter(0u64, tiles.bound()).transform(describe)?;
    sort.of_segments(device.store(&described)?.clip(tiles.view())).run(Route::in_place(items))
}

/// A lossy view is sorted as a plain copy. Its items outside every segment are not written back, since
/// a write could change them.
fn sort_partition(
    device: &Primitives,
    items: &AnyView,
    partition: &Partition,
    order: &AnyOrder,
) -> Result<()> {
    if !items.is_lossy() {
        return sort_by_class(device, items, &partition.ranges, order);
    }
    let copy = device.store(items)?.clip(items);
    sort_by_class(device, &copy, &partition.ranges, order)?;
    let is_covered = partition.owners().transform(functor!(|owner: u64| owner != u64::MAX))?;
    device.map(&items.item_count(), &AnyView::zip([is_covered, copy])?, &items.write_if())
}
