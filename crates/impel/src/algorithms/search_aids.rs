//! What a search for many needles builds first.

use impel_core::{Args, Error, Extent, Kind, Layout, Result};
use impel_kernels::unit::{Guide, GuideRanks, Unguided};
use impel_kernels::{Haystack, Search, Sought};
use impel_runtime::Column;
use impel_views::{Bind, Counts, OrderPlan, Plan, Sequence};

use super::carry::counter_kind;
use super::index::Stored;
use super::{BindPlan, Cast, Counted, Derived, Span, bound, untyped};
use crate::Device;

/// A search, with its types erased.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub sorted: &'a dyn Bind,
    pub needles: &'a dyn Bind,
    pub order: BindPlan<'a>,
    pub key: Layout,
    pub sought: Sought,
    pub out: &'a dyn Bind,
}

/// An index of the last key in each block, which is not filled if the guide's ranks ascend.
pub struct Aids {
    index: Stored,
    block: u32,
    guide: Option<Column>,
}

impl Query<'_> {
    /// The view of its results.
    pub fn plan(&self, aids: Option<&Aids>, args: &mut Args) -> Result<Plan> {
        let items = self.sorted.bind(args)?;
        let haystack = match aids {
            Some(Aids { index, block, .. }) => {
                Haystack::Sampled { items, block: *block, samples: Box::new(index.haystack(args)?) }
            }
            None => Haystack::Sorted(items),
        };
        let guide = aids.and_then(|aids| aids.guide.as_ref());
        Ok(Plan::new(Search {
            haystack,
            guide: guide.map(|guide| guide.bind(args).map(Guide)).transpose()?,
            needles: self.needles.bind(args)?,
            order: (self.order)(args)?,
            sought: self.sought,
        }))
    }
}

impl Device {
    /// Runs a search with aids, if those pay and there is room for them, and says whether it did.
    pub(super) fn search_aided(&self, query: Query) -> Result<bool> {
        let (needles, block) = (bound(query.needles)?, self.tuning.index_block as usize);
        let Extent::Exact(len) = query.sorted.extent(Counts::Unread)? else { return Ok(false) };
        let pays = len >= block && needles >= self.tuning.indexed_needles.max(len / block / 2);
        if !pays || matches!(query.sought, Sought::Quantile(_)) {
            return Ok(false);
        }
        match self.aids(query, len).and_then(|aids| self.run_search(query, Some(&aids))) {
            Err(Error::OutOfMemory { .. } | Error::TooLarge { .. }) => Ok(false),
            done => done.map(|()| true),
        }
    }

    pub(super) fn run_search(&self, query: Query, aids: Option<&Aids>) -> Result<()> {
        let results = Derived { like: query.needles, plan: &|args| query.plan(aids, args) };
        let shape = self.tuning.in_registers(self.tuning.search, 1);
        self.map(Span(&(query.needles, query.out)), &results, query.out, shape)
    }

    fn aids(&self, query: Query, len: usize) -> Result<Aids> {
        let guide = match (query.needles, query.out).extent(Counts::Unread)? {
            Extent::Exact(needles) if len >= self.tuning.guided_keys => {
                Some(self.guide(query, len, needles)?)
            }
            _ => None,
        };
        let block = self.tuning.index_block as usize;
        let samples = untyped(query.sorted).slice(block - 1..).step_by(block);
        let layout = self.tuning.index_layout(len / block, query.key.words());
        let plan = |args: &mut Args| {
            let guide = guide.as_ref().expect("only a guide limits an index");
            Ok(Plan::new(Unguided(Guide(guide.bind(args)?))))
        };
        let unguided = Counted { most: len, plan: &plan };
        let limit = guide.is_some().then_some(Span(&unguided));
        let index = self.lay_out(&samples, query.order, &query.key.kinds(), layout, limit)?;
        Ok(Aids { index, block: block as u32, guide })
    }

    fn guide(&self, query: Query, len: usize, needles: usize) -> Result<Column> {
        let (samples, kind) =
            (needles.div_ceil(Guide::STEP as usize), counter_kind(len.max(needles)));
        let guide = Column::new(&self.context, vec![kind], samples + 1)?;
        let (ranks, ascending) =
            (untyped(&guide).slice(..samples), untyped(&guide).slice(samples..));
        let plan = |args: &mut Args| {
            let ranks = Query { sought: Sought::LowerBound(kind), ..query }.plan(None, args)?;
            Ok(Plan::new(GuideRanks { ranks, sink: query.out.bind(args)? }))
        };
        let shape = self.tuning.in_registers(self.tuning.search, 1);
        self.map(Span(&ranks), &Derived { like: &ranks, plan: &plan }, &ranks, shape)?;
        self.count_sorted(&ranks, &|_| Ok(OrderPlan::default()), &Cast(ascending, Kind::U64))?;
        Ok(guide)
    }
}
