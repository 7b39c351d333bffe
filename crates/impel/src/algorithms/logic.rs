//! Questions about all the items, which stop once the answer is known.

use impel_core::{RadixKey, Result};
use impel_primitives::{InnerViews, Report};
use impel_runtime::Scalar;
use impel_views::{AnyView, Condition, Descending, Order, Sequence, View, erase};

use super::{checked_flags, not, same};
use crate::Device;

#[impel_macros::calls]
impl Device {
    /// Whether `condition` holds for some item. It stops early, as [`Self::find_if`] does.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (x, negative) = (gpu.upload(&[4, -1, 7])?, functor!(|x: i32| x < 0));
    /// assert!(gpu.any_of(&x, negative)?.read()?);
    /// assert!(!gpu.all_of(&x, negative)?.read()? && !gpu.none_of(&x, negative)?.read()?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn any_of<V: View, M>(
        &self,
        items: V,
        condition: impl Condition<V::Item, M>,
    ) -> Result<Scalar<bool>> {
        self.verdict(&checked_flags(items, condition)?, true)
    }

    /// Whether `condition` holds for every item. See [`Self::any_of`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert!(gpu.all_of((counter(0, 9), counter(1, 9)), Less)?.read()?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn all_of<V: View, M>(
        &self,
        items: V,
        condition: impl Condition<V::Item, M>,
    ) -> Result<Scalar<bool>> {
        self.none_of(&items, condition.flags(&items).transform(not))
    }

    /// Whether `condition` holds for no item. See [`Self::any_of`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert!(gpu.none_of(counter(0, 9), functor!(|x: i32| x < 0))?.read()?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn none_of<V: View, M>(
        &self,
        items: V,
        condition: impl Condition<V::Item, M>,
    ) -> Result<Scalar<bool>> {
        self.verdict(&checked_flags(items, condition)?, false)
    }

    /// Whether two views have equal items, as in a sort. It is an error if their lengths differ. For
    /// an equality of your own, use [`Self::all_of`] on `(a, b)`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert!(gpu.equal(&gpu.upload(&[3, 4])?, counter(3, 2))?.read()?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn equal<T: RadixKey>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
    ) -> Result<Scalar<bool>> {
        self.all_of((a, b), same)
    }

    /// Whether no item belongs before the one before it.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert!(gpu.is_sorted(&gpu.upload(&[3, 3, 1])?, Descending)?.read()?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn is_sorted<V: View>(&self, items: V, order: impl Order<V::Item>) -> Result<Scalar<bool>> {
        self.verdict(&erase(&items)?.descents(&order.erase_order()?), false)
    }

    /// Whether the items for which `condition` holds all come before the others.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert!(gpu.is_partitioned(&gpu.upload(&[-1, -5, 2])?, functor!(|x: i32| x < 0))?.read()?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn is_partitioned<V: View, M>(
        &self,
        items: V,
        condition: impl Condition<V::Item, M>,
    ) -> Result<Scalar<bool>> {
        self.is_sorted(checked_flags(items, condition)?.typed::<bool>(), Descending)
    }

    /// `if_any` if one of `flags` is set, and else the opposite.
    fn verdict(&self, flags: &AnyView, if_any: bool) -> Result<Scalar<bool>> {
        let result = Scalar::undefined(self.context())?;
        self.primitives.find(
            &flags.item_count(),
            flags,
            &Report::Verdict(if_any),
            &result.any_view(),
        )?;
        Ok(result)
    }
}
