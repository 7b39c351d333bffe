//! Top-k selection, and the item at a given rank, without a full sort. Shallow ranks and short inputs
//! are selected as one segment. This file has the methods for long inputs and for deep ranks.

mod radix;

use std::ops::Range;

use impel_core::{Extent, Kind, Result};
use impel_kernels::Operator;
use impel_macros::functor;
use impel_views::{AnyOrder, AnyView, Binder};
use radix::Threshold;

use crate::segmented::select_as_segment;
use crate::views::{form_kinds, zero};
use crate::{Fold, InnerViews, ItemCount, Primitives, Ranks};

pub fn select(
    device: &Primitives,
    items: &AnyView,
    order: &AnyOrder,
    ranks: &Ranks,
    output: &AnyView,
) -> Result<()> {
    if matches!(*ranks, Ranks::Only(rank) if rank >= items.bound()) {
        return device.copy(&zero(output.kinds()), output);
    }
    let is_pruned = items.bound() >= device.tuning.pruned_len
        && matches!(*ranks, Ranks::First { k, .. } if prunes(device, items, leader_tile(device, order), k));
    if !is_pruned && select_as_segment(device, items, order, ranks, output)? {
        return Ok(());
    }
    let positions = match *ranks {
        Ranks::First { k, .. } => top_positions(device, items, order, k)?.clip(items),
        Ranks::Only(rank) => position_of_rank(device, items, order, rank)?,
    };
    // The position of no item wraps around to ordinal 0, which picks the zeros.
    let ordinals = positions.transform(functor!(|position: u64| position + 1))?;
    let found = zero(items.kinds()).chain(items)?.permute(&ordinals);
    device.copy(&AnyView::zip([ordinals, found])?, output)
}

/// The positions of the first `k` items of a stable sort, as `u64`s.
fn top_positions(
    device: &Primitives,
    items: &AnyView,
    order: &AnyOrder,
    k: usize,
) -> Result<AnyView> {
    match order.live_bits() {
        _ if k == 0 => device.scratch(&[Kind::U64], 0),
        Some(_) => select_pruned(device, &items.radix_keys(order), &order.on_stored_keys(), k),
        None => select_pruned(device, items, order, k),
    }
}

/// A view of one `u64`: the position of the item at `rank` in a stable sort, or `u64::MAX` if there is
/// none.
fn position_of_rank(
    device: &Primitives,
    items: &AnyView,
    order: &AnyOrder,
    rank: usize,
) -> Result<AnyView> {
    let Some(bits) = order.live_bits() else {
        let best = top_positions(device, items, order, rank + 1)?.clip(items).typed::<u64>();
        let nth = functor!([best: [u64]] |rank: u64| {
            if rank < best.len() as u64 { best[rank] } else { u64::MAX }
        });
        return AnyView::constant(rank as u64, 1).transform(nth);
    };
    let position = device.store(&AnyView::constant(u64::MAX, 1))?;
    let keys = items.radix_keys(order);
    let threshold = Threshold::find(device, &keys, bits, rank)?;
    // The wanted item is number `threshold.rank` among the items with that key, so the positions
    // before it go to a discarding sink.
    let skipped = AnyView::discard(&[Kind::U64]).slice(..keys.bound())?.slice(..&threshold.rank)?;
    threshold.positions_at(device, &keys, &skipped.chain(&position)?).map(|()| position)
}

/// The items in a tile of [`select_pruned`].
fn leader_tile(device: &Primitives, order: &AnyOrder) -> usize {
    device.tuning.grouped(device.tuning.reduce, Kind::total_words(&form_kinds(order))).tile()
        as usize
}

/// Whether keeping `k` tiles of `items` rules out most of them.
fn prunes(device: &Primitives, items: &AnyView, tile: usize, k: usize) -> bool {
    matches!(items.extent(), Extent::Exact(len) if len / tile / device.tuning.pruning_ratio >= k)
}

/// Top-k selection that first prunes whole tiles. A tile's *leader* is its first item in `order`.
/// The top `k` items lie in the `k` tiles with the best leaders, so one pass over the items rules
/// out all other full tiles.
fn select_pruned(
    device: &Primitives,
    items: &AnyView,
    order: &AnyOrder,
    k: usize,
) -> Result<AnyView> {
    let first = order.clone();
    let fold = Fold {
        kinds: items.kinds().to_vec(),
        op: Binder::new(move |args| Operator::First(first.bind(args))),
    };
    let tile = leader_tile(device, order);
    if !prunes(device, items, tile, k) {
        return select_among_all(device, items, order, k);
    }
    let len = items.bound();
    let full_tiles = len / tile;
    let in_full_tiles = full_tiles * tile;
    let one_row = ItemCount::exact(1);
    let leaders =
        device.fold_pieces(&one_row, &ItemCount::exact(in_full_tiles), tile, items, &fold)?;
    let chosen_tiles = match queued_positions(device, &leaders, order, k)? {
        Some(tiles) => tiles,
        None => select_unordered(device, &leaders, order, k)?,
    };
    // Ties go to the lower position, so the surviving items must keep their order.
    device.sort(&chosen_tiles, &AnyOrder::up_to(Kind::U64, full_tiles))?;

    let chosen = chosen_tiles.typed::<u64>();
    let size = tile as u32;
    let in_chosen = functor!([chosen: [u64], size: u32] |i: u64| chosen[i / size as u64] * size as u64 + i % size as u64);
    let last_tile = AnyView::counter(in_full_tiles as u64, len - in_full_tiles);
    let surviving = AnyView::counter(0u64, k * tile).transform(in_chosen)?.chain(&last_tile)?;
    let survivors = device.store(&items.permute(&surviving))?;
    Ok(surviving.permute(&select_among_all(device, &survivors, order, k)?))
}

/// Top-k selection without pruning: selects `k` items, and sorts only those.
fn select_among_all(
    device: &Primitives,
    items: &AnyView,
    order: &AnyOrder,
    k: usize,
) -> Result<AnyView> {
    if let Some(best) = queued_positions(device, items, order, k)? {
        return Ok(best);
    }
    let best = select_unordered(device, items, order, k)?;
    if radix_select_bits(items, order, k).is_some() {
        let taken = best.clip(items);
        let keys = device.store(&items.permute(&taken))?;
        device.sort(&AnyView::zip([keys, taken])?, order)?;
    }
    Ok(best)
}

/// The positions of the top `k` items in their order, if the methods for segments suit them.
fn queued_positions(
    device: &Primitives,
    items: &AnyView,
    order: &AnyOrder,
    k: usize,
) -> Result<Option<AnyView>> {
    let best = device.scratch(&[Kind::U64], k)?;
    let output = AnyView::zip([&AnyView::discard(items.kinds()), &best])?.unnumbered();
    Ok(select_as_segment(device, items, order, &Ranks::first(k), &output)?.then_some(best))
}

/// The positions of the top `k` items. Radix selection finds the key of rank `k - 1`, and gives the
/// items up to that key with only ties in order. Otherwise all items are sorted.
fn select_unordered(
    device: &Primitives,
    items: &AnyView,
    order: &AnyOrder,
    k: usize,
) -> Result<AnyView> {
    let Some(bits) = radix_select_bits(items, order, k) else {
        let all = device.scratch(&[Kind::U64], items.bound())?;
        device.argsort(items, order, &all)?;
        return all.slice(..k);
    };
    let threshold = Threshold::find(device, items, bits, k - 1)?;
    let best = device.scratch(&[Kind::U64], k)?;
    let below = threshold.positions_below(device, items, &best)?;
    threshold.positions_at(device, items, &best.slice(&below..)?)?;
    Ok(best)
}

/// The bits to select by, or `None` if radix selection does not apply: a comparator has no radix
/// key, and a `k` that takes every item rules out none.
fn radix_select_bits(items: &AnyView, order: &AnyOrder, k: usize) -> Option<Range<u32>> {
    order.live_bits().filter(|_| k < items.bound())
}
