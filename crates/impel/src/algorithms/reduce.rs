//! Reductions.

use impel_core::{Element, RadixKey, Result};
use impel_primitives::InnerViews;
use impel_runtime::{Count, Scalar};
use impel_views::{AnyView, Condition, Functor, Multiplies, Plus, Sequence, Sink, View, erase};

use super::{checked_flags, equals};
use crate::{Device, Numeric};

#[impel_macros::calls]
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
        let mut result = Scalar::undefined(self.context())?;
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
        self.primitives.fold_by(
            &erase(&items)?,
            &AnyView::constant(init, 1),
            &op.erase_functor()?,
            &erase(&out)?,
        )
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
        let flags = checked_flags(items, condition)?;
        self.primitives.count_flags(&flags.item_count(), &flags)
    }
}
