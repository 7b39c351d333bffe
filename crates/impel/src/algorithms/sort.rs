//! Sorts: what each call moves, by which key, and which method suits. `radix` and `merge_sort` run
//! the passes.

use impel_core::{Args, Element, Kind, Result};
use impel_kernels::{RadixKeys, SmallSort};
use impel_runtime::{Column, DeviceVec};
use impel_views::{Bind, KeyBits, Order, Plan, Sink, View, ViewMut, counter};

use super::radix::{Route, Sort};
use super::segmented::Bounds;
use super::sort_order::{SortOrder, StoredKeys, erased};
use super::{Derived, Rank, Span, bound, check_positions};
use crate::Device;

#[impel_macros::spans]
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
        self.sort_in_place(&inout, &M::Item::LAYOUT.kinds(), &erased(order), None)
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
        let kinds = <(K::Item, M::Item)>::LAYOUT.kinds();
        self.sort_in_place(&(keys, values), &kinds, &erased(order), None)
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
        check_positions::<u32>(bound(&items)?)?;
        self.allocating::<u32>(&items, &|out| {
            self.sort_positions::<u32>(&items, V::Item::LAYOUT.kinds(), &erased(order), out)
        })
    }

    /// [`Self::argsort`] to `out`, which must be as long as `items`.
    pub fn argsort_into<V: View, R: Rank>(
        &self,
        items: V,
        order: impl Order<V::Item>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        check_positions::<R>(bound(&items)?)?;
        self.sort_positions::<R>(&items, V::Item::LAYOUT.kinds(), &erased(order), &out)
    }

    /// Sorts `items`, which have these leaves, as a whole or segment by segment.
    pub(super) fn sort_in_place(
        &self,
        items: &dyn Bind,
        kinds: &[Kind],
        order: &dyn SortOrder,
        segments: Option<&Bounds>,
    ) -> Result<()> {
        let (len, words) = (Span(items), Kind::total_words(kinds));
        if segments.is_none() && self.sort_if_small(order, len, (items, kinds), (items, 0))? {
            return Ok(());
        }
        let mut probe = self.context.args();
        items.bind(&mut probe)?;
        if probe.lossy {
            // Each pass must read what the last one wrote.
            let copy = Column::new(&self.context, kinds.to_vec(), bound(&len)?)?;
            self.copy_first(len, items, &copy, words)?;
            return self
                .sort_faithful(len, &copy, kinds, order, segments)
                .and_then(|()| self.copy_first(len, &copy, items, words));
        }
        self.sort_faithful(len, items, kinds, order, segments)
    }

    fn sort_faithful(
        &self,
        len: Span,
        items: &dyn Bind,
        kinds: &[Kind],
        order: &dyn SortOrder,
        segments: Option<&Bounds>,
    ) -> Result<()> {
        let (plan, route) = (|args: &mut Args| order.plan(args), Route::in_place(items));
        match (order.bits()?, segments) {
            (_, Some(segments)) => self.sort_segments(len, items, kinds, order, segments),
            (Some(bits), None) => self.radix_sort(
                &Sort { len, kinds: kinds.to_vec(), order: &plan, bits: bits.live, pieces: None },
                route,
            ),
            (None, None) => self.merge_sort(len, kinds.to_vec(), &plan, route),
        }
    }

    pub(super) fn sort_positions<R: Rank>(
        &self,
        items: &dyn Bind,
        item: Vec<Kind>,
        order: &dyn SortOrder,
        out: &dyn Bind,
    ) -> Result<()> {
        let len = Span(&(items, out));
        let capacity = bound(&len)?;
        let numbers = counter(R::zero(), capacity);
        let kinds = [&item[..], &[R::KIND]].concat();
        if self.sort_if_small(order, len, (&(items, numbers), &kinds), (out, item.len()))? {
            return Ok(());
        }
        let positions = Column::new(&self.context, vec![R::KIND], capacity)?;
        let Some(bits) = order.bits()? else {
            let moved = Column::new(&self.context, item, capacity)?;
            let route =
                Route { from: &(items, numbers), spare: &(&moved, &positions), to: &(&moved, out) };
            return self.merge_sort(len, kinds, &|args| order.plan(args), route);
        };
        let stored = self.store_keys(len, items, order, &bits)?;
        let route =
            Route { from: &(&stored, numbers), spare: &(&stored, &positions), to: &(&stored, out) };
        let order = StoredKeys(bits);
        let (kinds, bits) = (order.before(&[R::KIND]), order.0.live.clone());
        self.radix_sort(
            &Sort { len, kinds, order: &|args| order.plan(args), bits, pieces: None },
            route,
        )
    }

    /// Sorts in one launch if the items fit one cube, and says whether they did. The input comes
    /// with its leaves, and the output with how many of the first it does not take.
    fn sort_if_small(
        &self,
        order: &dyn SortOrder,
        len: Span,
        (input, kinds): (&dyn Bind, &[Kind]),
        (output, dropped): (&dyn Bind, usize),
    ) -> Result<bool> {
        let shape = self.tuning.small_sort(Kind::total_words(kinds), order.key_words());
        if shape.tiles(bound(&len)?) > 1 {
            return Ok(false);
        }
        self.context.launch(1, |args| {
            let (len, input, order) = (len.bind(args)?, input.bind(args)?, order.plan(args)?);
            Ok(SmallSort { shape, len, input, order, dropped, output: output.bind(args)? })
        })?;
        Ok(true)
    }

    /// The radix keys of the first `len` items.
    fn store_keys(
        &self,
        len: Span,
        items: &dyn Bind,
        order: &dyn SortOrder,
        bits: &KeyBits,
    ) -> Result<Column> {
        let words = bits.words as usize;
        let stored = Column::new(&self.context, vec![Kind::U32; words], bound(&len)?)?;
        let plan = |args: &mut Args| {
            Ok(Plan::new(RadixKeys { items: items.bind(args)?, order: order.plan(args)?, words }))
        };
        self.copy_first(len, &Derived { like: items, plan: &plan }, &stored, words)?;
        Ok(stored)
    }
}
