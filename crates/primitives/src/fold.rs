//! Reductions: of all the items, and of each run.

use impel_core::{Kind, Result, Shape};
use impel_kernels::views::Ordinals;
use impel_kernels::{Operator, Reduce, ReduceByKey};
use impel_runtime::Count;
use impel_views::{AnyFunctor, AnyOrder, AnyView, Binder, Plan};

use crate::views::zero;
use crate::{InnerViews, ItemCount, Primitives, counter_kind};

/// An associative operator, and the leaves of its operands.
pub struct Fold {
    /// The leaves of an operand.
    pub kinds: Vec<Kind>,
    /// The operator.
    pub op: Binder<Operator>,
}

impl Fold {
    /// The sum of integers of this kind.
    pub(crate) fn sum(kind: Kind) -> Self {
        Self { kinds: vec![kind], op: Binder::new(|_| Operator::Add) }
    }

    /// The fold by a functor.
    pub(crate) fn by(op: &AnyFunctor) -> Self {
        let op = op.clone();
        Self {
            kinds: op.output().to_vec(),
            op: Binder::new(move |args| Operator::Functor(op.bind(args))),
        }
    }

    /// The fold by a functor that restarts at each run. An operand has one more leading leaf, of
    /// kind `marker`: a head flag if that is `Bool`, and otherwise a count of heads.
    pub(crate) fn by_runs(op: &AnyFunctor, marker: Kind) -> Self {
        let op = op.clone();
        Self {
            kinds: [&[marker], op.output()].concat(),
            op: Binder::new(move |args| Operator::Runs(op.bind(args))),
        }
    }
}

/// Folds each tile to one total, and then folds the totals in the same way, until they fit one
/// tile.
pub fn fold(
    device: &Primitives,
    len: &ItemCount,
    input: &AnyView,
    init: &AnyView,
    fold: &Fold,
    output: &AnyView,
) -> Result<()> {
    let shape = device.fold_shape(fold);
    let tiles = shape.tiles(len.bound());
    if tiles == 1 {
        return device.fold_tiles(len, input, Some(init), fold, output);
    }
    let totals = device.scratch(&fold.kinds, tiles)?;
    device.fold_tiles(len, input, None, fold, &totals)?;
    device.fold(&len.div_ceil(shape.tile() as usize)?, &totals, init, fold, output)
}

/// The arguments of a reduction by key.
pub struct RunFold<'a> {
    /// Whether each item starts a run.
    pub heads: &'a AnyView,
    /// The items' keys.
    pub keys: &'a AnyView,
    /// The items' values.
    pub values: &'a AnyView,
    /// The operator that folds the values of a run.
    pub op: &'a AnyFunctor,
    /// The sink of each run's first key. Runs past its end are dropped.
    pub run_keys: &'a AnyView,
    /// The sink of each run's fold. Runs past its end are dropped.
    pub run_values: &'a AnyView,
}

pub fn fold_runs(device: &Primitives, runs: &RunFold) -> Result<Count> {
    let len = ItemCount::common([runs.keys, runs.values, runs.heads])?;
    let op = runs.op.for_folding();
    let values = runs.values.cast(op.output());
    let run_values = runs.run_values.cast(op.output());
    let counter = counter_kind(len.bound());
    let count = Count::undefined(&device.context)?;
    let shape =
        device.tuning.staged(device.tuning.reduce_by_key, runs.keys.words() + values.words());
    device.launch_carrying(&len, shape, &Fold::by_runs(&op, counter), |args, carry| {
        ReduceByKey {
            shape,
            carry,
            counter,
            len: len.bind(args),
            heads: runs.heads.bind(args),
            keys: runs.keys.bind(args),
            values: values.bind(args),
            op: op.bind(args),
            run_keys: runs.run_keys.bind(args),
            run_values: run_values.bind(args),
            count: count.any_view().bind(args),
        }
    })?;
    Ok(count)
}

/// Which end of an order to look for.
#[derive(Clone, Copy)]
pub enum Extreme {
    /// The item that comes first.
    Least,
    /// The item that comes last.
    Greatest,
}

impl Primitives {
    /// [`Self::fold`] of all the items by a functor. `output` must have one item.
    pub fn fold_by(
        &self,
        items: &AnyView,
        init: &AnyView,
        op: &AnyFunctor,
        output: &AnyView,
    ) -> Result<()> {
        AnyView::zip_extents([init, output])?;
        let op = op.for_folding();
        let [input, init, output] = [items, init, output].map(|view| view.cast(op.output()));
        self.fold(&items.item_count(), &input, &init, &Fold::by(&op), &output)
    }

    /// Counts the set flags among the first `len`.
    pub fn count_flags(&self, len: &ItemCount, flags: &AnyView) -> Result<Count> {
        let count = Count::undefined(&self.context)?;
        let kinds = [counter_kind(len.bound())];
        let sum = Fold::sum(kinds[0]);
        self.fold(len, &flags.cast(&kinds), &zero(&kinds), &sum, &count.any_view().cast(&kinds))?;
        Ok(count)
    }

    /// Writes one item to `output`: the position of the first extreme item plus one, and that item.
    /// An empty input gives zeros.
    pub fn extreme(
        &self,
        items: &AnyView,
        order: AnyOrder,
        which: Extreme,
        output: &AnyView,
    ) -> Result<()> {
        let counter = counter_kind(items.bound());
        let kinds = [&[counter], items.kinds()].concat();
        let numbered =
            items.adapt(move |items, _| Plan::new(Ordinals(items, counter))).with_kinds(&kinds[..]);
        let op = Binder::new(move |args| match which {
            Extreme::Least => Operator::Least(order.bind(args)),
            Extreme::Greatest => Operator::Greatest(order.bind(args)),
        });
        let fold = Fold { kinds, op };
        self.fold(
            &items.item_count(),
            &numbered,
            &zero(&fold.kinds),
            &fold,
            &output.cast(&fold.kinds),
        )
    }

    pub(crate) fn fold_shape(&self, fold: &Fold) -> Shape {
        self.tuning.staged(self.tuning.reduce, Kind::total_words(&fold.kinds))
    }

    /// Folds each tile to one item of `output`, starting from `init` if it is given.
    pub(crate) fn fold_tiles(
        &self,
        len: &ItemCount,
        input: &AnyView,
        init: Option<&AnyView>,
        fold: &Fold,
        output: &AnyView,
    ) -> Result<()> {
        let shape = self.fold_shape(fold);
        self.context.launch(shape.tiles(len.bound()), |args| Reduce {
            shape,
            len: len.bind(args),
            input: input.bind(args),
            op: fold.op.bind(args),
            init: init.map(|init| init.bind(args)),
            output: output.bind(args),
        })
    }
}
