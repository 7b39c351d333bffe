//! Folding items into the positions that they name: a sort by position, and a fold of each run.

use impel_core::{Kind, Result};
use impel_macros::functor;
use impel_views::{AnyFunctor, AnyOrder, AnyView};

use crate::{InnerViews, Primitives, RunFold, counter_kind};

impl Primitives {
    /// Sets each `inout[indices[i]]` to `op` of it and `items[i]`, in the order of `i`.
    pub fn scatter_fold(
        &self,
        items: &AnyView,
        indices: &AnyView,
        op: &AnyFunctor,
        inout: &AnyView,
    ) -> Result<()> {
        // Any index past the end becomes the length, which bounds the bits to sort by.
        let end = inout.bound() as u64;
        let kind = counter_kind(inout.bound());
        let clamp = functor!([end: u64] |index: u64| index.min(end));
        let targets = indices.cast(&[Kind::U64]).transform(clamp)?.cast(&[kind]);

        let pairs = AnyView::zip([&targets, items])?;
        let keys = self.scratch(&[kind], pairs.bound())?.clip(&pairs);
        let values = self.scratch(items.kinds(), pairs.bound())?.clip(&pairs);
        let stored = AnyView::zip([&keys, &values])?;
        self.map(&pairs.item_count(), &pairs, &stored)?;
        self.sort(&stored, &AnyOrder::up_to(kind, inout.bound()))?;

        let op = op.for_folding();
        let most_runs = pairs.bound().min(inout.bound().saturating_add(1));
        let places = self.scratch(&[kind], most_runs)?;
        let folds = self.scratch(op.output(), most_runs)?;
        let heads = keys.heads(None);
        let runs = RunFold {
            heads: &heads,
            keys: &keys,
            values: &values,
            op: &op,
            run_keys: &places,
            run_values: &folds,
        };
        let count = self.fold_runs(&runs)?;
        let chosen = inout.permute(&places.slice(..&count)?).cast(op.output());
        self.copy(&AnyView::zip([&chosen, &folds])?.apply(&op), &chosen)
    }
}
