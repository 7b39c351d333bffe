//! Segmented argsort and segmented top-k, which both sort a copy of each segment.

use impel_core::{Kind, Result};
use impel_macros::functor;
use impel_runtime::Count;
use impel_views::{AnyFunctor, AnyOrder, AnyView};

use crate::views::zero;
use crate::{InnerViews, Primitives, SegmentBounds};

impl Primitives {
    /// Returns a copy of the items with each segment sorted. `sources` gets each sorted item's
    /// original position within its segment, and must be plain memory of length `items.bound()`.
    pub fn segmented_sorted_copy(
        &self,
        items: &AnyView,
        bounds: &SegmentBounds,
        order: &AnyOrder,
        sources: &AnyView,
    ) -> Result<AnyView> {
        let copy = self.store(items)?;
        let rank = sources.kinds();
        let ones = AnyView::constant(1u32, items.bound()).cast(rank);
        self.segmented_scan(
            &ones,
            bounds,
            Some(&zero(rank)),
            &AnyFunctor::sum(rank.to_vec()),
            sources,
        )?;
        let numbered = AnyView::zip([&copy, sources])?.clip(items);
        self.segmented_sort(&numbered, bounds, &order.clone().on_first(items.kinds().len()))?;
        Ok(copy)
    }

    /// Writes the first `k` items of each sorted segment, as far as `output` has room, and counts
    /// them. Each item comes with its original position within its segment, as an integer of kind
    /// `rank`.
    pub fn segmented_top(
        &self,
        items: &AnyView,
        bounds: &SegmentBounds,
        order: &AnyOrder,
        k: usize,
        rank: Kind,
        output: &AnyView,
    ) -> Result<Count> {
        let sources = self.scratch(&[rank], items.bound())?;
        let sorted = self.segmented_sorted_copy(items, bounds, order, &sources)?;
        let k = k as u64;
        let sizes = bounds
            .ranges
            .transform(functor!([k: u64] |start: u64, end: u64| (end - start).min(k)))?;
        let ends = self.ends(&sizes)?;
        let offsets = bounds.offsets.typed::<u64>();
        let place = functor!([offsets: [u64]] |segment: u64, rank: u64| offsets[segment] + rank);
        let places = self.expansion_for(&ends, output)?.transform(place)?;
        self.map(&places.item_count(), &AnyView::zip([sorted, sources])?.permute(&places), output)?;
        self.total(&ends)
    }
}
