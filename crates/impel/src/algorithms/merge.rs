//! Merges.

use impel_core::{Element, Result};
use impel_runtime::Vecs;
use impel_views::{Order, Sink, View, erase};

use crate::Device;

#[impel_macros::calls]
impl Device {
    /// The items of `a` and `b`, which must both be sorted by `order`, in that order. Of equal
    /// items, those of `a` come first.
    ///
    /// To move values with their keys, zip them and order them [`ByKey`](crate::ByKey).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (a, b) = (gpu.upload(&[1u32, 4, 4])?, gpu.upload(&[2u32, 4])?);
    /// assert_eq!(gpu.merge(&a, &b, Ascending)?.to_vec()?, [1, 2, 4, 4, 4]);
    ///
    /// let (a, b) = ((&a, constant(b'a', 3)), (&b, constant(b'b', 2)));
    /// let (_, sources) = gpu.merge(a, b, ByKey(Ascending))?;
    /// assert_eq!(sources.to_vec()?, b"abaab");
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn merge<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<Vecs<T>> {
        let a = erase(&a)?;
        let b = erase(&b)?;
        let order = order.erase_order()?;
        self.allocating::<T>(&a.chain(&b)?, &|out| self.primitives.merge(&a, &b, &order, out))
    }

    /// [`Self::merge`] to `out`, which must be as long as `a` and `b` together.
    pub fn merge_into<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        self.primitives.merge(&erase(&a)?, &erase(&b)?, &order.erase_order()?, &erase(&out)?)
    }
}
