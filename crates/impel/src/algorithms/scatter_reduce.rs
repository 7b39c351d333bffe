//! Folding items into the positions that they name.

use impel_core::{Element, Integer, Result};
use impel_views::{Functor, View, ViewMut, erase};

use crate::Device;

#[impel_macros::calls]
impl Device {
    /// Sets each `inout[indices[i]]` to `op((inout[indices[i]], items[i]))`, in the order of `i`,
    /// without waiting.
    ///
    /// `op` is as for [`Self::reduce`], so floats give the same bits on every run. It sorts by the
    /// indices, and takes no longer when they are all the same. Its scratch is about twice the items
    /// and the indices. An index that is out of range drops its item, and the next wait returns
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut sums = gpu.upload(&[100, 200, 300])?;
    /// gpu.scatter_reduce(counter(1, 4), &gpu.upload(&[2u32, 0, 2, 2])?, Plus, &mut sums)?;
    /// assert_eq!(sums.to_vec()?, [102, 200, 308]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "scatter_add", alias = "index_add")]
    pub fn scatter_reduce<T: Element>(
        &self,
        items: impl View<Item = T>,
        indices: impl View<Item: Integer>,
        op: impl Functor<(T, T), Output = T>,
        inout: impl ViewMut<Item = T>,
    ) -> Result<()> {
        self.primitives.scatter_fold(
            &erase(&items)?,
            &erase(&indices)?,
            &op.erase_functor()?,
            &erase(&inout)?,
        )
    }
}
