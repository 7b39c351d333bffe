//! Searches for the first item of some sort, which stop once it is found.

use impel_core::{Kind, RadixKey, Result};
use impel_kernels::SearchKind;
use impel_primitives::{InnerViews, ItemCount, Report};
use impel_runtime::{Count, Found, Scalar};
use impel_views::{Condition, Descending, Order, Sequence, View, constant, erase};

use super::{checked_flags, equals, not, same};
use crate::Device;

#[impel_macros::calls]
impl Device {
    /// The first item that equals `value`, as in a sort.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.find(&gpu.upload(b"banana")?, b'n')?.read()?, Some((2, b'n')));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn find<T: RadixKey>(&self, items: impl View<Item = T>, value: T) -> Result<Found<T>> {
        self.find_if(items, equals(value))
    }

    /// The first item for which `condition` holds.
    ///
    /// The search stops soon after that item. It may have read some later ones by then, and a fault
    /// among those is reported.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let found = gpu.find_if(counter(10u32, 1000), functor!(|x: u32| x * x > 200))?;
    /// assert_eq!(found.read()?, Some((5, 15)));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "position")]
    pub fn find_if<V: View, M>(
        &self,
        items: V,
        condition: impl Condition<V::Item, M>,
    ) -> Result<Found<V::Item>> {
        let flags = erase(&condition.flags(&items))?;
        let items = erase(&items)?;
        let len = ItemCount::common([&items, &flags])?;
        let result = Scalar::undefined(self.context())?;
        self.primitives.find(&len, &flags, &Report::Item(items), &result.any_view())?;
        Ok(Found::new(result))
    }

    /// The first item for which `condition` does not hold. See [`Self::find_if`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.find_if_not(counter(5, 9), functor!(|x: i32| x < 7))?.read()?, Some((2, 7)));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn find_if_not<V: View, M>(
        &self,
        items: V,
        condition: impl Condition<V::Item, M>,
    ) -> Result<Found<V::Item>> {
        self.find_if(&items, condition.flags(&items).transform(not))
    }

    /// The first position where two equally long views differ, as in a sort, and both items there.
    /// For an equality of your own, use [`Self::find_if_not`] on `(a, b)`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let found = gpu.mismatch(&gpu.upload(&[0, 1, 5])?, counter(0, 3))?;
    /// assert_eq!(found.read()?, Some((2, (5, 2))));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn mismatch<T: RadixKey>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
    ) -> Result<Found<(T, T)>> {
        self.find_if_not((a, b), same)
    }

    /// The length of the longest start of the items that is sorted. It stops early, as
    /// [`Self::find_if`] does.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.is_sorted_until(&gpu.upload(&[1, 2, 2, 0, 3])?, Ascending)?.read()?, 3);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn is_sorted_until<V: View>(&self, items: V, order: impl Order<V::Item>) -> Result<Count> {
        let descents = erase(&items)?.descents(&order.erase_order()?);
        let count = Count::undefined(self.context())?;
        self.primitives.find(
            &descents.item_count(),
            &descents,
            &Report::Position,
            &count.any_view(),
        )?;
        Ok(count)
    }

    /// How many items come before the first for which `condition` fails, by a binary search. It must
    /// fail for all items from there on.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.partition_point(counter(0u32, 100), functor!(|x: u32| x * x < 50))?.read()?, 8);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn partition_point<V: View, M>(
        &self,
        items: V,
        condition: impl Condition<V::Item, M>,
    ) -> Result<Count> {
        let flags = checked_flags(items, condition)?.typed::<bool>();
        let count = Count::undefined(self.context())?;
        let first_false = SearchKind::LowerBound(Kind::U64);
        self.search_into::<bool>(&flags, &constant(false, 1), Descending, first_false, &&count)?;
        Ok(count)
    }
}
