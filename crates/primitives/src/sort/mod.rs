//! Sorts, and the choice of their method: one cube for a few items, a merge sort for a comparator or for
//! a short input of wide keys, and otherwise a radix sort, which for a long input may be hybrid.

mod by_chunks;
mod digit_table;
mod hybrid;
mod merge_sort;
mod onesweep;
mod radix;

pub(crate) use by_chunks::RangeSort;
use impel_core::{Kind, Result, Shape};
use impel_kernels::SmallSort;
use impel_views::{AnyOrder, AnyView};
use merge_sort::merge_sort;
pub(crate) use radix::RadixSort;

use crate::segmented::ShortRows;
use crate::views::{positions, row_ranges};
use crate::{InnerViews, ItemCount, Primitives};

/// The buffers of a sort that takes several passes, like CUB's `DoubleBuffer`. The sort allocates
/// one scratch buffer, and its passes alternate between that scratch and `spare`.
#[derive(Clone, Copy)]
pub(crate) struct Route<'a> {
    /// The input of the first pass.
    pub from: &'a AnyView,
    /// The buffer that alternates with the sort's own scratch.
    pub spare: &'a AnyView,
    /// The sorted output.
    pub to: &'a AnyView,
    /// Whether `to` may share memory with `from` and `spare`.
    pub is_in_place: bool,
}

impl<'a> Route<'a> {
    pub fn in_place(items: &'a AnyView) -> Self {
        Self { from: items, spare: items, to: items, is_in_place: true }
    }
}

pub fn sort(device: &Primitives, items: &AnyView, order: &AnyOrder) -> Result<()> {
    let len = items.item_count();
    if let Some(shape) = small_sort_shape(device, &len, items, order) {
        return small_sort(device, shape, &len, items, order, items);
    }
    if let Some(row) = ShortRows::of_all(device, &len, items, order) {
        return row.sort_in_place();
    }
    if items.is_lossy() {
        // A pass must read back exactly what the previous pass wrote, so sort a plain copy.
        let copy = device.store(items)?.clip(items);
        device.sort(&copy, order)?;
        return device.map(&len, &copy, items);
    }
    let route = Route::in_place(items);
    let radix = order
        .live_bits()
        .map(|bits| RadixSort::new(device, len.clone(), items.kinds(), order, bits));
    match radix.filter(|radix| !merging_saves_launches(radix)) {
        Some(radix) => radix_sort(radix, order, route),
        None => merge_sort(device, &len, order, route),
    }
}

/// `order` is the caller's, whose keys `sort` may have in another form.
fn radix_sort(sort: RadixSort, order: &AnyOrder, route: Route) -> Result<()> {
    match sort.device.tuning.chunks {
        Some(_) => sort.run(route),
        None => hybrid::radix_sort(sort, order, route),
    }
}

/// Whether a merge sort takes far fewer launches than `radix`, whose input is so short that they are
/// most of its time.
fn merging_saves_launches(radix: &RadixSort) -> bool {
    let len = radix.len.bound();
    let merging = merge_sort::launches(radix.device, len, Kind::total_words(radix.kinds));
    let tuning = &radix.device.tuning;
    // A CPU's launches cost little.
    let launches_matter = tuning.chunks.is_none() && len <= tuning.few_launches_len;
    launches_matter && tuning.many_launches_ratio * merging <= radix.launches()
}

pub fn argsort(
    device: &Primitives,
    items: &AnyView,
    order: &AnyOrder,
    output: &AnyView,
) -> Result<()> {
    let len = ItemCount::common([items, output])?;
    let capacity = len.bound();
    let numbers = positions(output.kinds()[0], items.bound());
    let numbered = AnyView::zip([items, &numbers])?;
    let item_order = order.clone().on_first(items.kinds().len());
    if let Some(shape) = small_sort_shape(device, &len, &numbered, order) {
        return small_sort(device, shape, &len, &numbered, &item_order, output);
    }
    if let Some(row) = ShortRows::of_all(device, &len, items, order) {
        return row.argsort(output);
    }

    // Each position is sorted together with its item's radix key. A comparator has no radix key, so
    // it gets a copy of the item.
    let spare_numbers = device.scratch(output.kinds(), capacity)?;
    let bits = order.live_bits();
    let keys = device.scratch(
        &bits.as_ref().map_or(items.kinds().to_vec(), |_| order.radix_kinds()),
        capacity,
    )?;
    let spare = AnyView::zip([&keys, &spare_numbers])?;
    let Some(bits) = bits else {
        let to = AnyView::zip([&keys, output])?;
        let route = Route { from: &numbered, spare: &spare, to: &to, is_in_place: true };
        return merge_sort(device, &len, &item_order, route);
    };
    let stored_order = order.on_stored_keys();
    let radix = RadixSort::new(device, len.clone(), spare.kinds(), &stored_order, bits);
    if merging_saves_launches(&radix) {
        let from = AnyView::zip([items.radix_keys(order), numbers])?;
        let to = AnyView::zip([&keys, output])?;
        let route = Route { from: &from, spare: &spare, to: &to, is_in_place: true };
        return merge_sort(device, &len, &stored_order, route);
    }
    device.map(&len, &items.radix_keys(order), &keys)?;
    let from = AnyView::zip([keys.clone(), numbers.clip(&keys)])?;
    let to = AnyView::zip([&AnyView::discard(keys.kinds()), output])?;
    radix_sort(radix, order, Route { from: &from, spare: &spare, to: &to, is_in_place: false })
}

/// The shape of a sort in one cube, or `None` if the items do not fit one tile.
fn small_sort_shape(
    device: &Primitives,
    len: &ItemCount,
    items: &AnyView,
    order: &AnyOrder,
) -> Option<Shape> {
    let key_words = Kind::total_words(order.key_kinds());
    let shape = device.tuning.small_sort(items.words(), key_words, len.bound());
    (shape.tiles(len.bound()) == 1).then_some(shape)
}

/// Sorts in one launch. If `output` has fewer leaves than `input`, the leading leaves of each item
/// are dropped: that is how `argsort` writes only the positions.
fn small_sort(
    device: &Primitives,
    shape: Shape,
    len: &ItemCount,
    input: &AnyView,
    order: &AnyOrder,
    output: &AnyView,
) -> Result<()> {
    if let Some(chunks) = &device.tuning.chunks {
        let ranges = &row_ranges(&ItemCount::exact(1), len, None);
        return RangeSort { ranges, longest: len.bound(), input, order, output }
            .launch(device, chunks);
    }
    device.context.launch(1, |args| SmallSort {
        shape,
        len: len.bind(args),
        input: input.bind(args),
        order: order.bind(args),
        dropped: input.kinds().len() - output.kinds().len(),
        output: output.bind(args),
    })
}
