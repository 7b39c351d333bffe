//! Sorts.

use impel_core::Result;
use impel_primitives::{InnerViews, ItemCount};
use impel_runtime::{DeviceVec, Vecs};
use impel_views::{ByKey, Order, Sink, View, ViewMut, erase};

use super::{Rank, check_positions};
use crate::Device;

#[impel_macros::calls]
impl Device {
    /// Sorts the items, without waiting. The sort is stable, in both directions.
    ///
    /// Its scratch is about as large as the items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut x = gpu.upload(&[-3.0f32, 1.0, 2.5, -1.0])?;
    /// gpu.sort(&mut x, Descending.on(functor!(|x: f32| x.abs())))?;
    /// assert_eq!(x.to_vec()?, [-3.0, 2.5, 1.0, -1.0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// A permutation may name a position twice, so it cannot be sorted:
    ///
    /// ```compile_fail,E0277
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut x = gpu.upload(&[2u32, 1])?;
    /// gpu.sort((&mut x).permute(constant(0u32, 2)), Ascending)?;
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "stable_sort")]
    pub fn sort<M: ViewMut>(&self, inout: M, order: impl Order<M::Item>) -> Result<()> {
        self.primitives.sort(&erase(&inout)?, &order.erase_order()?)
    }

    /// The items in their stable sorted order, in a new vector.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let teams = gpu.upload(&[1u8, 2, 1, 2])?;
    /// let times = gpu.upload(&[9.5f32, 8.0, 7.0, 8.5])?;
    /// let (teams, times) = gpu.sorted((&teams, &times), (Descending, Ascending))?;
    /// assert_eq!(teams.to_vec()?, [2, 2, 1, 1]);
    /// assert_eq!(times.to_vec()?, [8.0, 8.5, 7.0, 9.5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn sorted<V: View>(&self, items: V, order: impl Order<V::Item>) -> Result<Vecs<V::Item>> {
        let items = erase(&items)?;
        let order = order.erase_order()?;
        self.allocating::<V::Item>(&items, &|out| {
            self.primitives.copy(&items, out)?;
            self.primitives.sort(&out.clip(&items), &order)
        })
    }

    /// [`Self::sorted`] to `out`, which must be as long as `items`. A sink cannot be read, so it
    /// sorts a copy in scratch.
    pub fn sorted_into<V: View>(
        &self,
        items: V,
        order: impl Order<V::Item>,
        out: impl Sink<Item = V::Item>,
    ) -> Result<()> {
        let items = erase(&items)?;
        let order = order.erase_order()?;
        let out = erase(&out)?;
        let len = ItemCount::common([&items, &out])?;
        let copy = self.primitives.store(&items)?.clip(&items);
        self.primitives.sort(&copy, &order)?;
        self.primitives.map(&len, &copy, &out)
    }

    /// Sorts `keys` as [`Self::sort`] does, and moves each value with its key.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut keys = gpu.upload(&[30u32, 10, 20, 10])?;
    /// let mut values = gpu.upload(&[0.0f32, 0.1, 0.2, 0.3])?;
    /// gpu.sort_by_key(&mut keys, &mut values, Ascending)?;
    /// assert_eq!(values.to_vec()?, [0.1, 0.3, 0.2, 0.0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "stable_sort_by_key", alias = "sort_pairs")]
    pub fn sort_by_key<K: ViewMut, M: ViewMut>(
        &self,
        keys: K,
        values: M,
        order: impl Order<K::Item>,
    ) -> Result<()> {
        self.sort((keys, values), ByKey(order))
    }

    /// The positions of the items in their stable sorted order: `items.permute(&result)` is sorted.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let x = gpu.upload(&[0.5f32, f32::NAN, -2.0, 0.5])?;
    /// assert_eq!(gpu.argsort(&x, Ascending)?.to_vec()?, [2, 0, 3, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn argsort<V: View>(&self, items: V, order: impl Order<V::Item>) -> Result<DeviceVec<u32>> {
        let items = erase(&items)?;
        check_positions::<u32>(items.bound())?;
        let order = order.erase_order()?;
        self.allocating::<u32>(&items, &|out| self.primitives.argsort(&items, &order, out))
    }

    /// [`Self::argsort`] to `out`, which must be as long as `items`.
    pub fn argsort_into<V: View, R: Rank>(
        &self,
        items: V,
        order: impl Order<V::Item>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        let items = erase(&items)?;
        check_positions::<R>(items.bound())?;
        self.primitives.argsort(&items, &order.erase_order()?, &erase(&out)?)
    }
}
