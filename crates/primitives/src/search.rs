//! Searches for many needles in sorted items.
//!
//! With few needles, each takes a plain binary search. With many, it pays to build a *coarse
//! index*: the last key of each block of keys. If the keys are many too, a *guide* is made first:
//! the ranks of evenly spaced needles. If those ranks ascend, the index is left unfilled, and each
//! needle is looked for between the ranks of the two sampled needles around it.

use impel_core::{Error, Extent, Kind, Result};
use impel_kernels::views::{Guide, GuideRanks, Search, Unguided};
use impel_kernels::{Haystack, SearchKind};
use impel_views::{AnyOrder, AnyView, Binder, Plan};

use crate::{AnyIndex, InnerViews, ItemCount, Primitives, Report, counter_kind};

/// The arguments of a search.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// The items to search, in `order`.
    pub sorted: &'a AnyView,
    /// The items to look for.
    pub needles: &'a AnyView,
    /// The order of both the items and the needles.
    pub order: &'a AnyOrder,
    /// What to find for each needle.
    pub kind: SearchKind,
}

/// Checks that a search of this `kind` among at most `len` items has a result that it can
/// represent.
pub fn check_haystack(len: usize, kind: SearchKind) -> Result<()> {
    use SearchKind::{Cdf, EqualRange, LowerBound, Quantile, UpperBound};
    match kind {
        LowerBound(Kind::U32) | UpperBound(Kind::U32) | EqualRange(Kind::U32) => {
            Error::check_limit("items to rank with `u32`", len as u64, u32::MAX.into())
        }
        LowerBound(Kind::I32) | UpperBound(Kind::I32) | EqualRange(Kind::I32) => {
            Error::check_limit("items to rank with `i32`", len as u64, i32::MAX as u64)
        }
        Cdf(_) | Quantile(_) if len == 0 => {
            Err(Error::InvalidArgument("a distribution needs at least one key".into()))
        }
        _ => Ok(()),
    }
}

pub fn search(device: &Primitives, query: &Query, output: &AnyView) -> Result<()> {
    check_haystack(query.sorted.bound(), query.kind)?;
    let len = ItemCount::common([query.needles, output])?;
    // The index only saves time, so if there is no memory for it the search runs without it. The
    // nested call drops the index's commands in that case.
    let indexed = || query.indexed_results(device, &len, output);
    let results =
        match query.is_worth_indexing(device).then(|| device.context.begin_call().run(indexed)) {
            None | Some(Err(Error::OutOfMemory { .. } | Error::TooLarge { .. })) => {
                query.plain_results()
            }
            Some(results) => results?,
        };
    device.launch_map(device.tuning.in_registers(device.tuning.search, 1), &len, &results, output)
}

impl Primitives {
    /// The view of what a search of `haystack` finds for each needle.
    pub fn lookup(
        haystack: AnyIndex,
        needles: &AnyView,
        order: &AnyOrder,
        kind: SearchKind,
    ) -> AnyView {
        results(haystack, None, needles, order, kind)
    }
}

fn results(
    haystack: AnyIndex,
    guide: Option<AnyView>,
    needles: &AnyView,
    order: &AnyOrder,
    kind: SearchKind,
) -> AnyView {
    let order = order.clone();
    let results = needles.adapt(move |needles, args| {
        let guide = guide.as_ref().map(|ranks| Guide(ranks.bind(args)));
        Plan::new(Search {
            haystack: haystack.bind(args),
            guide,
            needles,
            order: order.bind(args),
            kind,
        })
    });
    results.with_kinds(kind.result_kinds())
}

impl Query<'_> {
    fn is_worth_indexing(&self, device: &Primitives) -> bool {
        let Extent::Exact(keys) = self.sorted.extent() else { return false };
        let blocks = keys / device.tuning.index_block as usize;
        let is_quantile = matches!(self.kind, SearchKind::Quantile(_));
        !is_quantile
            && blocks > 0
            && self.needles.bound() >= device.tuning.indexed_needles.max(blocks / 2)
    }

    /// The view of each needle's result, by plain binary search.
    fn plain_results(&self) -> AnyView {
        let sorted = self.sorted.clone();
        let haystack = Binder::new(move |args| Haystack::Sorted(sorted.bind(args)));
        results(haystack, None, self.needles, self.order, self.kind)
    }

    /// Builds the coarse index, and returns the view of each needle's result through that index.
    fn indexed_results(
        &self,
        device: &Primitives,
        len: &ItemCount,
        output: &AnyView,
    ) -> Result<AnyView> {
        let keys = self.sorted.bound();
        let guide = match len.view().extent() {
            Extent::Exact(needles) if keys >= device.tuning.guided_keys => {
                Some(self.guide(device, needles, output)?)
            }
            _ => None,
        };
        let nodes_to_fill = guide.as_ref().map(|ranks| {
            let unguided = ranks.adapt(|ranks, _| Plan::new(Unguided(Guide(ranks))));
            unguided.with_extent(Extent::Counted(keys)).item_count()
        });
        let block = device.tuning.index_block;
        let samples = self.sorted.slice(block as usize - 1..)?.step_by(block as usize)?;
        let layout =
            device.tuning.index_layout(samples.bound(), Kind::total_words(self.order.key_kinds()));
        let index =
            device.build_index(&samples, self.order, layout, nodes_to_fill.as_ref())?.haystack();

        let sorted = self.sorted.clone();
        let haystack = Binder::new(move |args| Haystack::Sampled {
            items: sorted.bind(args),
            block,
            samples: Box::new(index.bind(args)),
        });
        Ok(results(haystack, guide, self.needles, self.order, self.kind))
    }

    /// Builds the guide: the ranks of evenly spaced needles, followed by the length of the
    /// ascending prefix of those ranks.
    fn guide(&self, device: &Primitives, needles: usize, output: &AnyView) -> Result<AnyView> {
        let samples = needles.div_ceil(Guide::STEP as usize);
        let kind = counter_kind(self.sorted.bound().max(needles));
        let guide = device.scratch(&[kind], samples + 1)?;
        let ranks = guide.slice(..samples)?;
        let len = ranks.item_count();

        let sink = output.clone();
        let all_ranks = Query { kind: SearchKind::LowerBound(kind), ..*self }.plain_results();
        let sampled = all_ranks
            .adapt(move |ranks, args| Plan::new(GuideRanks { ranks, sink: sink.bind(args) }));
        device.launch_map(
            device.tuning.in_registers(device.tuning.search, 1),
            &len,
            &sampled,
            &ranks,
        )?;

        let descents = ranks.descents(&AnyOrder::natural(&[kind]));
        device.find(
            &len,
            &descents,
            &Report::Position,
            &guide.slice(samples..)?.cast(&[Kind::U64]),
        )?;
        Ok(guide)
    }
}
