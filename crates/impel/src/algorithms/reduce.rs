//! Reductions.

use impel_core::{Args, Element, Kind, Result, Uniform};
use impel_kernels::{Operator, Reduce};
use impel_runtime::{Column, Scalar};
use impel_views::{Bind, BindFunctor, Functor, Sequence, View};

use super::{Span, bound};
use crate::Device;

/// What stays the same from one level of a reduction to the next.
struct Reduction<'a> {
    kinds: Vec<Kind>,
    init: &'a dyn Fn(&mut Args) -> Uniform,
    op: BindFunctor<'a>,
    result: &'a dyn Bind,
}

impl Device {
    /// Folds `init` and then the items with `op`, without waiting.
    ///
    /// `op` must be associative. It need not commute or have an identity, and the same input on
    /// the same device gives the same bits.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let x = gpu.upload(&[3, -1, 2])?;
    /// assert_eq!(gpu.reduce(&x, i32::MAX, Minimum)?.read()?, -1);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn reduce<T: Element>(
        &self,
        items: impl View<Item = T>,
        init: T,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<Scalar<T>> {
        let result = Scalar::undefined(&self.context)?;
        let reduction = Reduction {
            kinds: T::LAYOUT.kinds(),
            init: &|args| args.uniform(init),
            op: &|args| op.function(args),
            result: &&result,
        };
        self.reduce_level(Span(&items), &items, &reduction)?;
        Ok(result)
    }

    /// Folds each tile to one item, and then those, until one tile is left.
    fn reduce_level(&self, len: Span, input: &dyn Bind, reduction: &Reduction) -> Result<()> {
        let Reduction { kinds, init, op, result } = reduction;
        let words = Kind::total_words(kinds);
        let shape = self.tuning.staged(self.tuning.reduce, words, words);
        let tiles = shape.tiles(bound(&len)?);
        let launch = |output: &dyn Bind| {
            self.context.launch(tiles, |args| {
                Ok(Reduce {
                    shape,
                    len: len.bind(args)?,
                    input: input.bind(args)?,
                    op: Operator::Functor(op(args)?),
                    init: (tiles == 1).then(|| init(args)),
                    output: output.bind(args)?,
                })
            })
        };
        if tiles == 1 {
            return launch(*result);
        }
        let totals = Column::new(&self.context, kinds.clone(), tiles)?;
        launch(&totals)?;
        self.reduce_level(Span(&len.step_by(shape.tile() as usize)), &totals, reduction)
    }
}
