//! Scatter-reduce without atomics: a sort by target position, and then a reduction by key.

use impel_core::{Kind, Result};
use impel_macros::functor;
use impel_views::{AnyFunctor, AnyOrder, AnyView};

use crate::{InnerViews, Primitives, RunFold, counter_kind};

impl Primitives {
    /// Does `inout[indices[i]] = op(inout[indices[i]], items[i])` for each `i`, in order.
    pub fn scatter_fold(
        &self,
        items: &AnyView,
        indices: &AnyView,
        op: &AnyFunctor,
        inout: &AnyView,
    ) -> Result<()> {
        // An index past the end is clamped to the length, which limits the key bits to sort by.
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
