//! The first few items in an order, and the item at a rank, with no full sort.

use impel_core::{Element, Error, Result};
use impel_primitives::{InnerViews, ItemCount};
use impel_runtime::{DeviceVec, Found, Scalar, Vecs};
use impel_views::{AnyOrder, AnyView, Order, Sequence, Sink, View, erase};

use super::{Rank, check_count};
use crate::Device;
use crate::prelude::functor;

#[impel_macros::calls]
impl Device {
    /// The first `k` items of a stable sort by `order`, or all if there are fewer, and their
    /// positions. So `Descending` gives the largest, and ties go to the lower position.
    ///
    /// It finds them by radix selection, and sorts only those. A small `k` reads the items about
    /// once. With [`By`](crate::By) there are no radices: it sorts what that one reading cannot
    /// rule out. It waits only if the view's length is a [`Count`](crate::Count).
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
    /// It is a radix selection, and never waits. With [`By`](crate::By) it is a [`Self::top_k`].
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
        let position = self.position_of_rank(&erase(&items)?, &order.erase_order()?, n)?;
        let mut result = Scalar::undefined(self.context())?;
        let items = &items;
        let none = V::Item::zeroed();
        let found = functor!([items: [V::Item], none: V::Item] |at: usize| (at + 1, if at == usize::MAX { none } else { items[at] }));
        self.copy(position.transform(found), &mut result)?;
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
        let position = self.position_of_rank(&items, &order.erase_order()?, n)?;
        self.primitives.copy(&items.permute(&position.any_view()), &erase(&out)?)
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
        let len = ItemCount::common([&items.clip(&AnyView::constant((), k)), out])?;
        let best = self.primitives.select(items, order, len.bound())?;
        self.primitives.map(
            &len,
            &AnyView::zip([items.permute(&best), best.cast(&[R::KIND])])?,
            out,
        )
    }

    /// The position of the item of `rank`, or `usize::MAX` if there is none.
    fn position_of_rank(
        &self,
        items: &AnyView,
        order: &AnyOrder,
        rank: usize,
    ) -> Result<Scalar<usize>> {
        let mut position = Scalar::undefined(self.context())?;
        self.fill(usize::MAX, &mut position)?;
        if rank < items.bound() {
            self.primitives.select_rank(items, order, rank, &position.any_view())?;
        }
        Ok(position)
    }
}
