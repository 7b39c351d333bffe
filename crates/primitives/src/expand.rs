//! Load-balanced search. *Source* `i` expands to `counts[i]` results, and each result finds its
//! source and its *rank* among that source's results.

use impel_core::{Extent, Kind, Result};
use impel_kernels::SearchKind;
use impel_kernels::views::Expanded;
use impel_macros::{functor, named_functor};
use impel_runtime::Count;
use impel_views::{AnyOrder, AnyView, Functor, Plan};

use crate::{InnerViews, Primitives, Query, counter_kind};

/// The inclusive scan of the counts, as `u64`s: the position at which each source's results end.
pub struct Ends(AnyView);

impl Ends {
    /// The ends, one for each source.
    pub(crate) fn view(&self) -> &AnyView {
        &self.0
    }
}

#[named_functor]
fn saturating_sum(a: u64, b: u64) -> u64 {
    a.saturating_add(b)
}

impl Primitives {
    /// Scans `counts`, which are non-negative integers.
    pub fn ends(&self, counts: &AnyView) -> Result<Ends> {
        let totals =
            self.monotone_scan(&counts.cast(&[Kind::U64]), &saturating_sum.erase_functor()?)?;
        Ok(Ends(totals.clip(counts)))
    }

    /// The sum of all the counts.
    pub fn total(&self, ends: &Ends) -> Result<Count> {
        let count = Count::undefined(&self.context)?;
        let ends = ends.0.typed::<u64>();
        let last =
            functor!([ends: [u64]] |(): ()| if ends.len() == 0 { 0 } else { ends[ends.len() - 1] });
        self.copy(&AnyView::constant((), 1).transform(last)?, &count.any_view())?;
        Ok(count)
    }

    /// The view of each result's `(source, rank)`, as `(u64, u64)`, for at most `capacity` results.
    pub fn expansion(&self, ends: &Ends, capacity: usize) -> Result<AnyView> {
        // Find the source of the first result in each block of results. That narrows the search for
        // every other result in the block.
        let block = u64::from(Expanded::BLOCK);
        let blocks = capacity.div_ceil(block as usize) + 1;
        let block_starts =
            AnyView::counter(0u64, blocks).transform(functor!([block: u64] |n: u64| n * block))?;
        let kind = counter_kind(ends.0.bound());
        let first_sources = self.scratch(&[kind], blocks)?;
        let order = AnyOrder::natural(&[Kind::U64]);
        let query = Query {
            sorted: &ends.0,
            needles: &block_starts,
            order: &order,
            kind: SearchKind::UpperBound(kind),
        };
        self.search(&query, &first_sources)?;

        let expanded = ends.0.adapt(move |ends, args| {
            Plan::new(Expanded {
                ends,
                firsts: first_sources.bind(args),
                capacity: args.length(capacity),
            })
        });
        Ok(expanded.with_extent(Extent::Counted(capacity)).with_kinds([Kind::U64; 2]))
    }

    /// [`Self::expansion`], as far as `output` has room.
    pub fn expansion_for(&self, ends: &Ends, output: &AnyView) -> Result<AnyView> {
        Ok(self.expansion(ends, output.extent().known())?.clip(output))
    }

    /// Writes each result's source and rank, as far as `output` has room.
    pub fn write_expansion(&self, ends: &Ends, output: &AnyView) -> Result<()> {
        let pairs = self.expansion_for(ends, output)?;
        self.map(&pairs.item_count(), &pairs.cast(output.kinds()), output)
    }

    /// Writes the item of each result's source, as far as `output` has room.
    pub fn write_repeats(&self, ends: &Ends, items: &AnyView, output: &AnyView) -> Result<()> {
        let sources =
            self.expansion_for(ends, output)?.transform(functor!(|source: u64, _: u64| source))?;
        self.map(&sources.item_count(), &items.permute(&sources), output)
    }
}
