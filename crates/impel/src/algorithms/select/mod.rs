//! The first few items in an order, and the item at a rank, with no full sort.

mod radix;

use impel_core::{Element, Error, Layout, Result};
use impel_runtime::{Columns, DeviceVec, Found, Scalar, Vecs};
use impel_views::{Bind, Order, Sequence, Sink, View, constant};

use super::sort_order::{SortOrder, erased};
use super::{Cast, Clip, Rank, Span, Typed, bound, check_count, untyped};
use crate::Device;
use crate::prelude::functor;

/// Items, and the order to select them in.
#[derive(Clone, Copy)]
struct Selection<'a> {
    items: &'a dyn Bind,
    item: Layout,
    order: &'a dyn SortOrder,
}

#[impel_macros::spans]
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
        let selection = Selection { items: &items, item: V::Item::LAYOUT, order: &erased(order) };
        let taken = Clip(&items, constant((), k));
        let (best, mut positions) = (
            Columns::new(&self.context, selection.item, bound(&taken)?)?,
            self.scratch(bound(&taken)?)?,
        );
        self.write_top::<u32>(selection, k, &best, &&positions)?;
        positions.truncate(self.exact_len(&taken)?);
        Ok((best.finish::<V::Item>(positions.len()), positions))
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
        self.write_top::<R>(
            Selection { items: &items, item: V::Item::LAYOUT, order: &erased(order) },
            k,
            &out,
            &positions,
        )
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
        let position = self.nth_position(
            Selection { items: &items, item: V::Item::LAYOUT, order: &erased(order) },
            n,
        )?;
        let mut result = Scalar::undefined(&self.context)?;
        let (items, none) = (&items, V::Item::zeroed());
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
        let len = bound(&items)?;
        if n >= len {
            return Err(Error::bad_range(n, n.saturating_add(1), len));
        }
        let position = self.nth_position(
            Selection { items: &items, item: V::Item::LAYOUT, order: &erased(order) },
            n,
        )?;
        self.gather_into(items, &position, out)
    }

    fn write_top<R: Rank>(
        &self,
        selection: Selection,
        k: usize,
        out: &dyn Bind,
        positions: &dyn Bind,
    ) -> Result<()> {
        let Selection { items, item, .. } = selection;
        check_count::<R>(bound(items)?)?;
        let len = Span(&(Clip(items, constant((), k)), out, positions));
        let best = self.best_positions(selection, bound(&len)?)?;
        let results = (untyped(items).permute(&best), Cast(&best, R::KIND));
        self.copy_first(len, &results, &(out, positions), item.words() + R::KIND.words())
    }

    /// The position of the item of rank `n`, or `usize::MAX`.
    fn nth_position(&self, selection: Selection, n: usize) -> Result<Scalar<usize>> {
        let mut position = Scalar::undefined(&self.context)?;
        self.fill(usize::MAX, &mut position)?;
        let (len, bits) = (bound(selection.items)?, selection.order.bits()?);
        match bits {
            _ if n >= len => {}
            Some(bits) => self.select_nth(selection, bits, n, &&position)?,
            None => {
                let best = self.best_positions(selection, n + 1)?;
                let best = Typed::<u64, _>::new(Clip(&best, selection.items));
                let nth = functor!([best: [u64], n: usize] |none: usize| if n < best.len() { best[n] as usize } else { none });
                self.copy(constant(usize::MAX, 1).transform(nth), &mut position)?;
            }
        }
        Ok(position)
    }
}
