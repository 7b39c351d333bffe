//! Uneven segments as calls that write at the items' own positions need them: in ascending order, and
//! with no overlap.

use impel_core::{Error, Extent, Kind, Result};
use impel_kernels::views::{Bitmap, Owners};
use impel_macros::functor;
use impel_views::{AnyOrder, AnyView, Functor, Maximum, Plan};

use super::Segmentation;
use super::segmentation::checked_offsets;
use crate::{InnerViews, ItemCount, Primitives};

/// Segments that never overlap, even if those that the caller gave have raised a fault.
pub struct Partition {
    /// The number of items, including any outside the segments.
    pub items: ItemCount,
    /// Each position at which a segment starts or ends, as `u64`s that never decrease.
    pub offsets: AnyView,
    /// Where each segment starts and ends, as `(u64, u64)`, in ascending order.
    pub ranges: AnyView,
    /// The caller's number for each of `ranges`, if they have been reordered.
    numbers: Option<AnyView>,
}

impl Partition {
    /// The partition of `items` by `segments`, which are offsets or spans.
    pub fn new(device: &Primitives, segments: &Segmentation, items: &AnyView) -> Result<Self> {
        let items = items.item_count();
        let ascending = |offsets: &AnyView| -> Result<AnyView> {
            let maximum = Functor::<(u64, u64)>::erase_functor(&Maximum)?;
            Ok(device.monotone_scan(offsets, &maximum)?.clip(offsets))
        };
        if let Segmentation::Offsets { offsets, .. } = segments {
            let offsets = ascending(offsets)?;
            let ends = offsets.slice(1..)?;
            let ranges = AnyView::zip([offsets.clip(&ends), ends])?;
            return Ok(Self { items, offsets, ranges, numbers: None });
        }

        let (sorted, numbers) = sorted_spans(device, &segments.ranges(), items.bound())?;
        let spans = sorted.typed::<(u64, u64)>();
        let end_of = functor!([spans: [(u64, u64)]] |i: u64| {
            if i % 2 == 0 { spans[i / 2].0 } else { spans[i / 2].1 }
        });
        let len = sorted.item_count().times(2);
        let ends = AnyView::counter(0u64, len.bound()).clip(len.view()).transform(end_of)?;
        let offsets = ascending(&checked_offsets(&ends, &items)?)?;
        let stored = offsets.typed::<u64>();
        let range = functor!([stored: [u64]] |n: u64| (stored[2 * n], stored[2 * n + 1]));
        let ranges = AnyView::counter(0u64, sorted.bound()).clip(&sorted).transform(range)?;
        Ok(Self { items, offsets, ranges, numbers: Some(numbers) })
    }

    /// The caller's number for the segment that each item is in, as a `u64`, or `u64::MAX` if it is
    /// in none.
    pub fn owners(&self) -> AnyView {
        let ranges = self.ranges.clone();
        let numbers = self.numbers.clone();
        let owners = self.items.view().adapt(move |items, args| {
            let numbers = numbers.as_ref().map(|numbers| numbers.bind(args));
            Plan::new(Owners { items, ranges: ranges.bind(args), numbers })
        });
        owners.with_kinds([Kind::U64])
    }
}

/// The `spans` in ascending order, and the number that each had. Empty spans overlap nothing, and so
/// are moved to position zero.
fn sorted_spans(device: &Primitives, spans: &AnyView, items: usize) -> Result<(AnyView, AnyView)> {
    Error::check_u32_count(spans.bound())?;
    let moved =
        functor!(|start: u64, end: u64| if start < end { (start, end) } else { (0u64, 0u64) });
    let stored = device.store(&spans.transform(moved)?)?.clip(spans);
    let ends = stored.transform(functor!(|_: u64, end: u64| end))?;
    let numbers = device.scratch(&[Kind::U32], spans.bound())?.clip(spans);
    device.argsort(&ends, &AnyOrder::up_to(Kind::U64, items), &numbers)?;
    Ok((stored.permute(&numbers), numbers))
}

impl Primitives {
    /// Head flags for `items` items, stored in a bitmap. The heads are item 0 and the item at each of
    /// the `u64` `offsets`, so the items before the first segment form a run, and so do the items
    /// after the last.
    pub(crate) fn segment_heads(&self, offsets: &AnyView, items: &ItemCount) -> Result<AnyView> {
        let len = items.bound();
        let words = self.zeroed_words(len / 32 + 1)?;
        let bitmap = AnyView::new(Extent::Exact(len), [Kind::Bool], move |args| {
            Plan::new(Bitmap { words: words.slot(args), len: args.length(len) })
        });
        let heads = bitmap.clip(items.view());

        let starts = AnyView::constant(0u64, 1).chain(offsets)?;
        let items = items.view().typed::<()>();
        let is_inside =
            starts.transform(functor!([items: [()]] |start: u64| start < items.len() as u64))?;
        self.copy(
            &AnyView::constant(true, starts.bound()),
            &heads.permute(&starts).masked(&is_inside)?,
        )?;
        Ok(heads)
    }
}
