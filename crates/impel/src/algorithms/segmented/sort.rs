//! Sorts of segments.

use impel_core::Result;
use impel_primitives::Segmentation;
use impel_runtime::DeviceVec;
use impel_views::{ByKey, Order, Sink, View, ViewMut, erase};

use super::{Segments, ranked};
use crate::Device;
use crate::algorithms::Rank;

#[impel_macros::calls]
impl Device {
    /// [`Self::sort`] of each of the [`Segments`]. Items outside them stay as they are.
    ///
    /// Short segments sort in registers, middle ones in shared memory and long ones by radix. Equal
    /// segments that fit a cube take one launch: for `f32` that is up to 8,192 items on CUDA, and from
    /// 1,024 to 4,096 on wgpu.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut x = gpu.upload(&[3, 1, 2, 9, 7, 8])?;
    /// gpu.segmented_sort(&mut x, rows(3), Descending)?;
    /// assert_eq!(x.to_vec()?, [3, 2, 1, 9, 8, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn segmented_sort<M: ViewMut>(
        &self,
        inout: M,
        segments: impl Segments,
        order: impl Order<M::Item>,
    ) -> Result<()> {
        let items = erase(&inout)?;
        let segments = Segmentation::new(segments.division()?, &items)?;
        self.primitives.segmented_sort(&items, &segments, &order.erase_order()?)
    }

    /// [`Self::sort_by_key`] of each of the [`Segments`]. See [`Self::segmented_sort`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (mut keys, mut values) = (gpu.upload(&[2, 1, 5, 4, 3])?, gpu.upload(b"abcde")?);
    /// gpu.segmented_sort_by_key(&mut keys, &mut values, offsets(&gpu.upload(&[0, 2, 5])?), Ascending)?;
    /// assert_eq!(values.to_vec()?, b"baedc");
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn segmented_sort_by_key<K: ViewMut, M: ViewMut>(
        &self,
        keys: K,
        values: M,
        segments: impl Segments,
        order: impl Order<K::Item>,
    ) -> Result<()> {
        self.segmented_sort((keys, values), segments, ByKey(order))
    }

    /// [`Self::argsort`] of each of the [`Segments`]. Positions count from the start of the segment.
    /// Each stretch of items outside the segments is numbered in its order.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let x = gpu.upload(&[3, 1, 2, 9, 7, 8])?;
    /// assert_eq!(gpu.segmented_argsort(&x, rows(3), Ascending)?.to_vec()?, [1, 2, 0, 1, 2, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn segmented_argsort<V: View>(
        &self,
        items: V,
        segments: impl Segments,
        order: impl Order<V::Item>,
    ) -> Result<DeviceVec<u32>> {
        let items = erase(&items)?;
        let segments = ranked::<u32>(segments.division()?, &items)?;
        let order = order.erase_order()?;
        self.allocating::<u32>(&items, &|out| {
            self.primitives.segmented_argsort(&items, &segments, &order, out)
        })
    }

    /// [`Self::segmented_argsort`] to `out`, which must be as long as `items`.
    pub fn segmented_argsort_into<V: View, R: Rank>(
        &self,
        items: V,
        segments: impl Segments,
        order: impl Order<V::Item>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        let items = erase(&items)?;
        let division = segments.division()?;
        let out = division.guard(&items, &erase(&out)?);
        let segments = ranked::<R>(division, &items)?;
        self.primitives.segmented_argsort(&items, &segments, &order.erase_order()?, &out)
    }
}
