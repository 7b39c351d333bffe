//! Scatter-reduce: by atomics, or by a sort by target position and then a fold of each run.

use impel_core::{Kind, Result};
use impel_kernels::{AtomicOperator, Counters, ScatterAtomic};
use impel_macros::functor;
use impel_views::{AnyFunctor, AnyOrder, AnyView, PlainWords};

use crate::sorted_rows::SortedRows;
use crate::views::positions;
use crate::{Axis, Fold, InnerViews, Primitives, RunFold, counter_kind};

/// The order in which a scatter folds the items of one target.
#[derive(Clone, Copy, PartialEq)]
pub enum Operands {
    /// The result must be that of the items' own order.
    InOrder,
    /// Any order will do, so floats may round differently from run to run.
    InAnyOrder,
}

impl Primitives {
    /// Does `inout[indices[i]] = op(inout[indices[i]], items[i])` for each `i`.
    pub fn scatter_fold(
        &self,
        items: &AnyView,
        indices: &AnyView,
        op: &AnyFunctor,
        operands: Operands,
        inout: &AnyView,
    ) -> Result<()> {
        let device = self.context.capabilities();
        let adds_floats =
            device.float_atomics && device.shared_float_atomics || device.compare_and_swap;
        // On a CPU, no result may depend on how many threads there are.
        let may_round = operands == Operands::InAnyOrder && adds_floats && !device.serial_cubes;
        let atomic = op.update().and_then(|update| AtomicOperator::new(op.output(), update));
        match (atomic.filter(|op| may_round || !op.rounds()), inout.plain_words()) {
            (Some(op), Some(words)) if counter_kind(inout.bound()) == Kind::U32 => {
                self.scatter_by_atomics(&AnyView::zip([indices, items])?, op, inout, words)
            }
            _ => self.scatter_by_sorting(items, indices, op, inout),
        }
    }

    /// [`Self::scatter_fold`] of whole rows of `width` items, with the operands in order.
    pub fn scatter_fold_rows(
        &self,
        items: &AnyView,
        width: usize,
        indices: &AnyView,
        op: &AnyFunctor,
        inout: &AnyView,
    ) -> Result<()> {
        let inout_rows = Axis::rows(&inout.item_count(), width)?.slabs;
        let indices =
            AnyView::zip([indices, Axis::rows(&items.item_count(), width)?.slabs.view()])?;
        let numbers = positions(counter_kind(indices.bound()), indices.bound()).clip(&indices);
        let (targets, rows) = self.sorted_by_target(&indices, inout_rows.bound(), &numbers)?;

        let op = op.for_folding();
        self.fold_sorted_rows(&SortedRows {
            targets: &targets,
            rows: &rows,
            items: &items.cast(op.output()),
            width,
            fold: &Fold::by(&op),
            overwrites: false,
            inout: &inout.cast(op.output()),
            inout_rows: &inout_rows,
        })
    }

    fn scatter_by_atomics(
        &self,
        pairs: &AnyView,
        op: AtomicOperator,
        inout: &AnyView,
        memory: &PlainWords,
    ) -> Result<()> {
        let tuning = &self.tuning;
        let shape = tuning.into_counters(tuning.scatter_atomic, pairs.words());
        let tiles = shape.tiles(pairs.bound());
        let rounds = tiles.div_ceil(tuning.cubes_to_fill(shape)).min(tuning.scatter_rounds);
        let words = tuning.histogram_counters;
        self.launch_over(&pairs.item_count(), rounds * shape.tile() as usize, shape, |args| {
            ScatterAtomic {
                shape,
                rounds: args.length(rounds),
                words,
                counters: Counters::new(words, inout.bound(), args),
                pairs: pairs.bind(args),
                op,
                bins: inout.item_count().bind(args),
                inout: memory.slot.bind(args),
                start: args.length(memory.start),
            }
        })
    }

    fn scatter_by_sorting(
        &self,
        items: &AnyView,
        indices: &AnyView,
        op: &AnyFunctor,
        inout: &AnyView,
    ) -> Result<()> {
        let (keys, values) = self.sorted_by_target(indices, inout.bound(), items)?;
        let op = op.for_folding();
        let most_runs = keys.bound().min(inout.bound().saturating_add(1));
        let places = self.scratch(keys.kinds(), most_runs)?;
        let folds = self.scratch(op.output(), most_runs)?;
        let heads = keys.heads(None);
        let runs = RunFold {
            heads: &heads,
            keys: &keys,
            values: &values.cast(op.output()),
            fold: &Fold::by(&op),
            run_keys: &places,
            run_values: &folds,
        };
        let count = self.fold_runs(&runs)?;
        let chosen = inout.permute(&places.slice(..&count)?).cast(op.output());
        self.copy(&AnyView::zip([&chosen, &folds])?.apply(&op), &chosen)
    }

    /// Copies of `indices` and `values`, sorted stably by the indices. An index that is not below
    /// `end` becomes `end`, which limits the key bits to sort by.
    fn sorted_by_target(
        &self,
        indices: &AnyView,
        end: usize,
        values: &AnyView,
    ) -> Result<(AnyView, AnyView)> {
        let kind = counter_kind(end);
        let clamp = functor!([end: usize] |index: u64| index.min(end as u64));
        let targets = indices.cast(&[Kind::U64]).transform(clamp)?.cast(&[kind]);

        let pairs = AnyView::zip([&targets, values])?;
        let keys = self.scratch(&[kind], pairs.bound())?.clip(&pairs);
        let values = self.scratch(values.kinds(), pairs.bound())?.clip(&pairs);
        let stored = AnyView::zip([&keys, &values])?;
        self.map(&pairs.item_count(), &pairs, &stored)?;
        self.sort(&stored, &AnyOrder::up_to(kind, end))?;
        Ok((keys, values))
    }
}
