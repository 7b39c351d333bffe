//! The first few items in an order, and the item at a rank, with no full sort.

use impel_core::{Error, Result};
use impel_kernels::unit::require_in_bounds;
use impel_primitives::{InnerViews, Ranks};
use impel_runtime::{DeviceVec, Found, Scalar, Vecs};
use impel_views::{AnyOrder, AnyView, Order, Sink, View, erase};

use super::{Rank, check_count};
use crate::Device;
use crate::prelude::functor;

#[impel_macros::calls]
impl Device {
    /// The first `k` items of a stable sort by `order`, or all if there are fewer, and their
    /// positions. So `Descending` gives the largest, and ties go to the lower position.
    ///
    /// A `k` up to about 1,000 reads the items once, in one or two launches. A larger one takes a
    /// radix selection, or with [`By`](crate::By) a sort of what one reading cannot rule out. It
    /// waits only if the view's length is a [`Count`](crate::Count).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (largest, positions) = gpu.top_k(&gpu.upload(&[3u32, 9, 1, 9, 4])?, 3, Descending)?;
    /// assert_eq!((largest.to_vec()?, positions.to_vec()?), (vec![9, 9, 4], vec![1, 3, 4]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "partial_sort", alias = "topk")]
    pub fn top_k<V: View>(
        &self,
        items: V,
        k: usize,
        order: impl Order<V::Item>,
    ) -> Result<(Vecs<V::Item>, DeviceVec<u32>)> {
        let items = erase(&items)?;
        let order = order.erase_order()?;
        let taken = items.clip(&AnyView::constant((), k));
        self.allocating::<(V::Item, u32)>(&taken, &|out| {
            self.write_top::<u32>(&items, &order, k, out)
        })
    }

    /// [`Self::top_k`] to two sinks, which must each be as long as the result.
    pub fn top_k_into<V: View, R: Rank>(
        &self,
        items: V,
        k: usize,
        order: impl Order<V::Item>,
        out: impl Sink<Item = V::Item>,
        positions: impl Sink<Item = R>,
    ) -> Result<()> {
        self.write_top::<R>(&erase(&items)?, &order.erase_order()?, k, &erase(&(out, positions))?)
    }

    /// The item that a stable sort by `order` would put at position `n`, and where it is now. There
    /// is none if `n` is not below the length. The items stay as they are.
    ///
    /// It never waits. A few thousand items take one launch, and more take a radix selection, or
    /// a [`Self::top_k`] if `n` is small or the order is [`By`](crate::By) a comparator.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let median = gpu.nth_element(&gpu.upload(&[3, 9, 1, 9, 4])?, 2, Ascending)?;
    /// assert_eq!(median.read()?, Some((4, 4)));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "select_nth", alias = "kthvalue")]
    pub fn nth_element<V: View>(
        &self,
        items: V,
        n: usize,
        order: impl Order<V::Item>,
    ) -> Result<Found<V::Item>> {
        let result = Scalar::undefined(self.context())?;
        let order = order.erase_order()?;
        self.primitives.select(&erase(&items)?, &order, &Ranks::Only(n), &result.any_view())?;
        Ok(Found::new(result))
    }

    /// Writes the item of [`Self::nth_element`] to `out`, which must have one item. It is an error
    /// if there is none.
    pub fn nth_element_into<V: View>(
        &self,
        items: V,
        n: usize,
        order: impl Order<V::Item>,
        out: impl Sink<Item = V::Item>,
    ) -> Result<()> {
        let items = erase(&items)?;
        if n >= items.bound() {
            return Err(Error::bad_range(n, n.saturating_add(1), items.bound()));
        }
        let present = functor!(|ordinal: u64, item: V::Item| {
            require_in_bounds(ordinal != 0);
            item
        });
        let out = erase(&out.transform_output(present))?;
        AnyView::zip_extents([&AnyView::constant((), 1), &out])?;
        self.primitives.select(&items, &order.erase_order()?, &Ranks::Only(n), &out)
    }

    /// Writes each of the first `k` items, and then its position as an `R`.
    fn write_top<R: Rank>(
        &self,
        items: &AnyView,
        order: &AnyOrder,
        k: usize,
        out: &AnyView,
    ) -> Result<()> {
        check_count::<R>(items.bound())?;
        let len = items.clip(&AnyView::constant((), k)).item_count();
        let out = out.taking(&len)?.unnumbered();
        self.primitives.select(items, order, &Ranks::first(len.bound()), &out)
    }
}
