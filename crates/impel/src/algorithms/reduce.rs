//! Reductions.

use impel_core::{Element, Kind, RadixKey, Result, Shape};
use impel_kernels::unit::Zero;
use impel_kernels::{Operator, Reduce};
use impel_runtime::{Column, Count, Scalar};
use impel_views::{
    Bind, Condition, Functor, Multiplies, Plan, Plus, Sequence, Sink, View, constant,
};

use super::carry::{Fold, counter_kind};
use super::{Cast, Derived, Span, bound, equals};
use crate::{Device, Numeric};

#[impel_macros::spans]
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
    #[doc(alias = "fold", alias = "sum")]
    pub fn reduce<T: Element>(
        &self,
        items: impl View<Item = T>,
        init: T,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<Scalar<T>> {
        let mut result = Scalar::undefined(&self.context)?;
        self.reduce_into(items, init, op, &mut result).map(|()| result)
    }

    /// [`Self::reduce`] to `out`, which must have one item: a `&mut Scalar`, or a slice of a vector.
    pub fn reduce_into<T: Element>(
        &self,
        items: impl View<Item = T>,
        init: T,
        op: impl Functor<(T, T), Output = T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        let fold = Fold {
            kinds: &T::LAYOUT.kinds(),
            op: &|args| op.function(args).map(Operator::Functor),
        };
        let init = constant(init, 1);
        bound(&(init, &out as &dyn Bind))?;
        self.fold(Span(&items), &items, &init, fold, &out)
    }

    /// `init` plus the sum of each `a[i] * b[i]`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (a, b) = (gpu.upload(&[1.0f32, 2.0])?, gpu.upload(&[3.0, 4.0])?);
    /// assert_eq!(gpu.inner_product(&a, &b, 0.0)?.read()?, 11.0);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "dot")]
    pub fn inner_product<T: Numeric>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        init: T,
    ) -> Result<Scalar<T>> {
        self.reduce((a, b).transform(Multiplies), init, Plus)
    }

    /// Counts the items that equal `value`, as in a sort.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.count(&gpu.upload(b"banana")?, b'a')?.read()?, 3);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn count<T: RadixKey>(&self, items: impl View<Item = T>, value: T) -> Result<Count> {
        self.count_if(items, equals(value))
    }

    /// Counts the items for which `condition` holds.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.count_if(counter(0u32, 10), functor!(|x: u32| x % 3 == 0))?.read()?, 4);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn count_if<V: View, M>(
        &self,
        items: V,
        condition: impl Condition<V::Item, M>,
    ) -> Result<Count> {
        let flags = condition.flags(&items);
        self.sum_flags(Span(&(&items, &flags)), &flags)
    }

    pub(super) fn sum_flags(&self, len: Span, flags: &dyn Bind) -> Result<Count> {
        let (count, kind) = (Count::undefined(&self.context)?, counter_kind(bound(&len)?));

        let fold = Fold { kinds: &[kind], op: &|_| Ok(Operator::Add) };
        self.fold_from_zero(len, &Cast(flags, kind), fold, &&count)?;
        Ok(count)
    }

    /// [`Self::fold`] from zeros, to a `result` whose first leaf may be a wider integer.
    pub(super) fn fold_from_zero(
        &self,
        len: Span,
        input: &dyn Bind,
        fold: Fold,
        result: &dyn Bind,
    ) -> Result<()> {
        let zero = Derived { like: result, plan: &|_| Ok(Plan::new(Zero(fold.kinds.to_vec()))) };

        self.fold(len, input, &zero, fold, &Cast(result, fold.kinds[0]))
    }

    /// Folds each tile to one item, and then those, until one tile is left.
    fn fold(
        &self,
        len: Span,
        input: &dyn Bind,
        init: &dyn Bind,
        fold: Fold,
        result: &dyn Bind,
    ) -> Result<()> {
        let shape = self.fold_shape(fold);
        let tiles = shape.tiles(bound(&len)?);
        if tiles == 1 {
            return self.fold_tiles(len, input, Some(init), fold, result);
        }
        let totals = Column::new(&self.context, fold.kinds.to_vec(), tiles)?;
        self.fold_tiles(len, input, None, fold, &totals)?;
        self.fold(Span(&len.step_by(shape.tile() as usize)), &totals, init, fold, result)
    }

    pub(super) fn fold_shape(&self, fold: Fold) -> Shape {
        let words = Kind::total_words(fold.kinds);
        self.tuning.staged(self.tuning.reduce, words)
    }

    pub(super) fn fold_tiles(
        &self,
        len: Span,
        input: &dyn Bind,
        init: Option<&dyn Bind>,
        fold: Fold,
        output: &dyn Bind,
    ) -> Result<()> {
        let shape = self.fold_shape(fold);
        self.context.launch(shape.tiles(bound(&len)?), |args| {
            Ok(Reduce {
                shape,
                len: len.bind(args)?,
                input: input.bind(args)?,
                op: (fold.op)(args)?,
                init: init.map(|init| init.bind(args)).transpose()?,
                output: output.bind(args)?,
            })
        })
    }
}
