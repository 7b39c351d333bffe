//! Dividing the items in two, each part in its order.

use impel_core::{Element, Result};
use impel_runtime::{Columns, Count, Vecs};
use impel_views::{Condition, Sink, View, ViewMut, erase};

use super::compact::flagged;
use crate::Device;

#[impel_macros::calls]
impl Device {
    /// The items for which `condition` holds, and the others. It waits, and keeps memory, as
    /// [`Self::copy_if`] does.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (odd, even) = gpu.partition(counter(0u32, 5), functor!(|x: u32| x % 2 == 1))?;
    /// assert_eq!((odd.to_vec()?, even.to_vec()?), (vec![1, 3], vec![0, 2, 4]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "partition_copy", alias = "stable_partition_copy")]
    pub fn partition<T: Element, M>(
        &self,
        items: impl View<Item = T>,
        condition: impl Condition<T, M>,
    ) -> Result<(Vecs<T>, Vecs<T>)> {
        let input = flagged(items, condition)?;
        let len = self.primitives.exact_len(input.len.view())?;
        let selected = Columns::new(self.context(), T::LAYOUT, len)?;
        let rejected = Columns::new(self.context(), T::LAYOUT, len)?;
        let count =
            self.primitives.compact(&input, &selected.view()?, Some(&rejected.view()?))?.read()?;
        Ok((selected.finish::<T>(count), rejected.finish::<T>(len.saturating_sub(count))))
    }

    /// [`Self::partition`] to the start of `selected` and `rejected`, without waiting. Writes to
    /// each stop at its end. The count is of the items for which `condition` holds.
    pub fn partition_into<T: Element, M>(
        &self,
        items: impl View<Item = T>,
        condition: impl Condition<T, M>,
        selected: impl Sink<Item = T>,
        rejected: impl Sink<Item = T>,
    ) -> Result<Count> {
        self.primitives.compact(
            &flagged(items, condition)?,
            &erase(&selected)?,
            Some(&erase(&rejected)?),
        )
    }

    /// Moves the items for which `condition` holds before the others, and counts them, without
    /// waiting. Its scratch is as large as the items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut x = gpu.upload(&[4, -1, 0, -7])?;
    /// let negatives = gpu.partition_in_place(&mut x, functor!(|x: i32| x < 0))?;
    /// assert_eq!((negatives.read()?, x.to_vec()?), (2, vec![-1, -7, 4, 0]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "stable_partition")]
    pub fn partition_in_place<V: ViewMut, M>(
        &self,
        inout: V,
        condition: impl Condition<V::Item, M>,
    ) -> Result<Count> {
        self.primitives.partition_in_place(&flagged(inout, condition)?)
    }
}
