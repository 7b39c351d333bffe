//! Gathers of whole rows.

use impel_core::{Integer, Result};
use impel_primitives::InnerViews;
use impel_runtime::Vecs;
use impel_views::{Sink, View, erase};

use crate::Device;

#[impel_macros::calls]
impl Device {
    /// The rows at `indices`, of a row-major matrix whose rows have `width` items.
    ///
    /// A width that is zero or does not divide the number of items is an error. If only the device
    /// knows that number, it is [`Error::BadSegments`](crate::Error::BadSegments) at the next wait.
    /// An index that is out of range gives a row of zeros, and the next wait returns
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let table = gpu.upload(&[0.0f32, 0.5, 1.0, 1.5, 2.0, 2.5])?;
    /// let tokens = gpu.upload(&[2i64, 0, 2])?;
    /// assert_eq!(gpu.gather_rows(&table, 2, &tokens)?.to_vec()?, [2.0, 2.5, 0.0, 0.5, 2.0, 2.5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "index_select", alias = "embedding")]
    pub fn gather_rows<V: View>(
        &self,
        items: V,
        width: usize,
        indices: impl View<Item: Integer>,
    ) -> Result<Vecs<V::Item>> {
        self.collected::<V::Item>(&erase(&items)?.rows_at(width, &erase(&indices)?)?)
    }

    /// [`Self::gather_rows`] to `out`, which must have `width` items for each index.
    pub fn gather_rows_into<V: View>(
        &self,
        items: V,
        width: usize,
        indices: impl View<Item: Integer>,
        out: impl Sink<Item = V::Item>,
    ) -> Result<()> {
        self.primitives.copy(&erase(&items)?.rows_at(width, &erase(&indices)?)?, &erase(&out)?)
    }
}
