//! Set operations on sorted items, which may have duplicates.

use impel_core::{Element, Result};
use impel_kernels::Keep;
use impel_runtime::{Columns, Count, Vecs};
use impel_views::{AnyOrder, AnyView, Order, Sink, View, erase};

use crate::Device;

const UNION: Keep = Keep { only_a: true, matched: true, only_b: true };
const INTERSECTION: Keep = Keep { only_a: false, matched: true, only_b: false };
const DIFFERENCE: Keep = Keep { only_a: true, matched: false, only_b: false };
const SYMMETRIC_DIFFERENCE: Keep = Keep { only_a: true, matched: false, only_b: true };

#[impel_macros::calls]
impl Device {
    /// The items of `a`, and those of `b` that have no match in `a`, in `order`.
    ///
    /// In all set operations both views must be sorted by `order`, and the `k`th copy of an item in
    /// `a` matches the `k`th copy in `b`. They wait, and keep memory, as [`Self::copy_if`] does. To
    /// move values with their keys, zip them and order them [`ByKey`](crate::ByKey).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (a, b) = (gpu.upload(&[1u32, 1, 1, 2])?, gpu.upload(&[1u32, 2, 2, 3])?);
    /// assert_eq!(gpu.set_union(&a, &b, Ascending)?.to_vec()?, [1, 1, 1, 2, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn set_union<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<Vecs<T>> {
        self.combined::<T>(&erase(&a)?, &erase(&b)?, &order.erase_order()?, UNION)
    }

    /// [`Self::set_union`] to the start of `out`, as [`Self::copy_if_into`] writes.
    pub fn set_union_into<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = T>,
    ) -> Result<Count> {
        let order = order.erase_order()?;
        self.primitives.set_operation(&erase(&a)?, &erase(&b)?, &order, UNION, &erase(&out)?)
    }

    /// The items of `a` that have a match in `b`. See [`Self::set_union`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (a, b) = (gpu.upload(&[1u32, 1, 1, 2])?, gpu.upload(&[1u32, 2, 2, 3])?);
    /// assert_eq!(gpu.set_intersection(&a, &b, Ascending)?.to_vec()?, [1, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn set_intersection<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<Vecs<T>> {
        self.combined::<T>(&erase(&a)?, &erase(&b)?, &order.erase_order()?, INTERSECTION)
    }

    /// [`Self::set_intersection`] to the start of `out`, as [`Self::copy_if_into`] writes.
    pub fn set_intersection_into<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = T>,
    ) -> Result<Count> {
        let order = order.erase_order()?;
        self.primitives.set_operation(&erase(&a)?, &erase(&b)?, &order, INTERSECTION, &erase(&out)?)
    }

    /// The items of `a` that have no match in `b`. See [`Self::set_union`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (a, b) = (gpu.upload(&[1u32, 1, 1, 2])?, gpu.upload(&[1u32, 2, 2, 3])?);
    /// assert_eq!(gpu.set_difference(&a, &b, Ascending)?.to_vec()?, [1, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn set_difference<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<Vecs<T>> {
        self.combined::<T>(&erase(&a)?, &erase(&b)?, &order.erase_order()?, DIFFERENCE)
    }

    /// [`Self::set_difference`] to the start of `out`, as [`Self::copy_if_into`] writes.
    pub fn set_difference_into<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = T>,
    ) -> Result<Count> {
        let order = order.erase_order()?;
        self.primitives.set_operation(&erase(&a)?, &erase(&b)?, &order, DIFFERENCE, &erase(&out)?)
    }

    /// The items of either view that have no match in the other. See [`Self::set_union`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (a, b) = (gpu.upload(&[1u32, 1, 1, 2])?, gpu.upload(&[1u32, 2, 2, 3])?);
    /// assert_eq!(gpu.set_symmetric_difference(&a, &b, Ascending)?.to_vec()?, [1, 1, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn set_symmetric_difference<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<Vecs<T>> {
        self.combined::<T>(&erase(&a)?, &erase(&b)?, &order.erase_order()?, SYMMETRIC_DIFFERENCE)
    }

    /// [`Self::set_symmetric_difference`] to the start of `out`, as [`Self::copy_if_into`] writes.
    pub fn set_symmetric_difference_into<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = T>,
    ) -> Result<Count> {
        let order = order.erase_order()?;
        self.primitives.set_operation(
            &erase(&a)?,
            &erase(&b)?,
            &order,
            SYMMETRIC_DIFFERENCE,
            &erase(&out)?,
        )
    }

    /// The plain form of a set operation.
    fn combined<T: Element>(
        &self,
        a: &AnyView,
        b: &AnyView,
        order: &AnyOrder,
        keep: Keep,
    ) -> Result<Vecs<T>> {
        let most = match keep {
            INTERSECTION => a.bound().min(b.bound()),
            DIFFERENCE => a.bound(),
            _ => a.bound().saturating_add(b.bound()),
        };
        let out = Columns::new(self.context(), T::LAYOUT, most)?;
        let count = self.primitives.set_operation(a, b, order, keep, &out.view()?)?;
        Ok(out.finish::<T>(count.read()?))
    }
}
