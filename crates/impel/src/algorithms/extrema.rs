//! The least and the greatest item.

use impel_core::{Element, Result};
use impel_primitives::Extreme;
use impel_runtime::{Found, Scalar};
use impel_views::{Order, View, erase};

use crate::Device;

#[impel_macros::calls]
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
        self.extreme(items, order, Extreme::Least)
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
        self.extreme(items, order, Extreme::Greatest)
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

    fn extreme<V: View>(
        &self,
        items: V,
        order: impl Order<V::Item>,
        which: Extreme,
    ) -> Result<Found<V::Item>> {
        let result = Scalar::undefined(self.context())?;
        self.primitives.extreme(
            &erase(&items)?,
            &order.erase_order()?,
            which,
            &result.any_view(),
        )?;
        Ok(Found::new(result))
    }
}
