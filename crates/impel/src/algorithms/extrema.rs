//! The least and the greatest item.

use impel_core::{Args, Element, Result};
use impel_kernels::Operator;
use impel_kernels::unit::Ordinals;
use impel_runtime::{Found, Scalar};
use impel_views::{Bind, BindOrder, Order, OrderPlan, Plan, View};

use super::carry::{Fold, counter_kind};
use super::{Derived, Span, bound};
use crate::Device;

#[impel_macros::spans]
impl Device {
    /// The item that comes first in `order`, and the first of those that tie. No items have none.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let x = gpu.upload(&[3.0, -1.0, f32::INFINITY, -1.0])?;
    /// assert_eq!(gpu.min_element(&x, Ascending)?.read()?, Some((1, -1.0)));
    /// assert_eq!(gpu.max_element(&x, Ascending)?.read()?, Some((2, f32::INFINITY)));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "argmin")]
    pub fn min_element<V: View>(
        &self,
        items: V,
        order: impl Order<V::Item>,
    ) -> Result<Found<V::Item>> {
        self.extreme(&items, &order, Operator::Least)
    }

    /// The item that comes last in `order`, and the first of those that tie. A NaN is above every
    /// number. See [`Self::min_element`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.max_element(&gpu.upload(&[4, 9, 9])?, Ascending)?.read()?, Some((1, 9)));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "argmax")]
    pub fn max_element<V: View>(
        &self,
        items: V,
        order: impl Order<V::Item>,
    ) -> Result<Found<V::Item>> {
        self.extreme(&items, &order, Operator::Greatest)
    }

    /// [`Self::min_element`] and [`Self::max_element`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (least, greatest) = gpu.minmax_element(&gpu.upload(&[7, 2, 7])?, Ascending)?;
    /// assert_eq!((least.read()?, greatest.read()?), (Some((1, 2)), Some((0, 7))));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn minmax_element<T: Element>(
        &self,
        items: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<(Found<T>, Found<T>)> {
        Ok((self.min_element(&items, order)?, self.max_element(&items, order)?))
    }

    fn extreme<T: Element>(
        &self,
        items: &dyn Bind,
        order: &dyn BindOrder<T>,
        op: fn(OrderPlan) -> Operator,
    ) -> Result<Found<T>> {
        let (result, kind) = (Scalar::undefined(&self.context)?, counter_kind(bound(items)?));
        let kinds = [vec![kind], T::LAYOUT.kinds()].concat();
        let plan = |args: &mut Args| Ok(Plan::new(Ordinals(items.bind(args)?, kind)));
        let fold = Fold { kinds: &kinds, op: &|args| order.plan(args).map(op) };
        self.fold_from_zero(Span(items), &Derived { like: items, plan: &plan }, fold, &&result)?;
        Ok(Found::new(result))
    }
}
