//! Folding items into the positions that they name.

use impel_core::{Element, Integer, Result};
use impel_primitives::Operands;
use impel_views::{Functor, Plus, View, ViewMut, erase};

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
    /// [`Plus`], [`Minimum`](crate::Minimum) and [`Maximum`](crate::Maximum) of `u32` or `i32` give
    /// one result in any order. Into a vector or a slice of one they run as [`Self::scatter_add`]
    /// does, by atomics and with no scratch.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut sums = gpu.upload(&[100, 200, 300])?;
    /// gpu.scatter_reduce(counter(1, 4), &gpu.upload(&[2u32, 0, 2, 2])?, Plus, &mut sums)?;
    /// assert_eq!(sums.to_vec()?, [102, 200, 308]);
    /// # Ok::<(), impel::Error>(())
    /// ```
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
            Operands::InOrder,
            &erase(&inout)?,
        )
    }

    /// Adds each `items[i]` to `inout[indices[i]]`, in any order, without waiting. Float sums may
    /// therefore **differ from run to run**; [`Self::scatter_reduce`] repeats them.
    ///
    /// `u32`, `i32` and `f32` go into a vector, or a slice of one whose start is no
    /// [`Count`](crate::Count), by atomics: in one launch, with no scratch. A device's atomic
    /// addition may take subnormal floats as zero. Anything else is summed as by `scatter_reduce`.
    /// Either way it takes no longer when the indices are all the same, and an item that no index
    /// names keeps its bits. An index that is out of range drops its item, and the next wait returns
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let weights = gpu.upload(&[0.5f32, 1.0, 2.0, 4.0])?;
    /// let mut sums = gpu.upload(&[0.0f32; 3])?;
    /// gpu.scatter_add(&weights, &gpu.upload(&[2u32, 0, 2, 2])?, &mut sums)?;
    /// assert_eq!(sums.to_vec()?, [1.0, 0.0, 6.5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "index_add", alias = "bincount")]
    pub fn scatter_add<T: Element>(
        &self,
        items: impl View<Item = T>,
        indices: impl View<Item: Integer>,
        inout: impl ViewMut<Item = T>,
    ) -> Result<()>
    where
        Plus: Functor<(T, T), Output = T>,
    {
        self.primitives.scatter_fold(
            &erase(&items)?,
            &erase(&indices)?,
            &Functor::<(T, T)>::erase_functor(&Plus)?,
            Operands::InAnyOrder,
            &erase(&inout)?,
        )
    }

    /// [`Self::scatter_reduce`] of whole rows of `width` items: folds row `i` of `items` into row
    /// `indices[i]` of `inout`, column by column and in the order of `i`, without waiting.
    ///
    /// Floats give the same bits on every run. It sorts the row numbers and never the items, and
    /// takes no longer when the indices are all the same. Its scratch is about 16 bytes for each
    /// row, and a fifteenth of the items, which a sum of `f16` or `bf16` holds as `f32`.
    ///
    /// It is an error if `width` is zero, if `items` or `inout` is not whole rows, or if the numbers
    /// of rows and of indices differ. Where a length is a [`Count`](crate::Count), a last row that
    /// is not whole is left out, and the next wait returns
    /// [`Error::BadSegments`](crate::Error::BadSegments). An index that is out of range drops its
    /// row, and the next wait returns [`Error::OutOfBounds`](crate::Error::OutOfBounds).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let gradients = gpu.upload(&[1.0f32, 2.0, 10.0, 20.0, 100.0, 200.0])?;
    /// let tokens = gpu.upload(&[2u32, 0, 2])?;
    /// let mut table = gpu.upload(&[0.0f32; 6])?;
    /// gpu.scatter_reduce_rows(&gradients, 2, &tokens, Plus, &mut table)?;
    /// assert_eq!(table.to_vec()?, [10.0, 20.0, 0.0, 0.0, 101.0, 202.0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "embedding_backward", alias = "segment_sum")]
    pub fn scatter_reduce_rows<T: Element>(
        &self,
        items: impl View<Item = T>,
        width: usize,
        indices: impl View<Item: Integer>,
        op: impl Functor<(T, T), Output = T>,
        inout: impl ViewMut<Item = T>,
    ) -> Result<()> {
        self.primitives.scatter_fold_rows(
            &erase(&items)?,
            width,
            &erase(&indices)?,
            &op.erase_functor()?,
            &erase(&inout)?,
        )
    }
}
