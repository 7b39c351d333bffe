//! Sorts: what each call moves, and by which key. `radix` runs the passes.

use impel_core::{Args, Element, Error, Kind, Result};
use impel_kernels::{RadixKeys, SortKey};
use impel_runtime::{Column, DeviceVec};
use impel_views::{Bind, BindOrder, KeyBits, Order, OrderPlan, Plan, Sink, View, ViewMut, counter};

use super::radix::{Route, Sort};
use super::{Derived, Rank, Span, bound};
use crate::Device;

/// The keys of a sort, and their order.
struct Keys<'a> {
    view: &'a dyn Bind,
    leaves: usize,
    bits: KeyBits,
    order: Box<dyn Fn(&mut Args) -> Result<OrderPlan> + 'a>,
}

impl<'a> Keys<'a> {
    fn new<V: View>(view: &'a V, order: &'a dyn BindOrder<V::Item>) -> Result<Self> {
        let leaves = V::Item::LAYOUT.kinds().len();
        Ok(Self { view, leaves, bits: order.key_bits()?, order: Box::new(|args| order.plan(args)) })
    }

    fn radix_kinds(&self) -> Vec<Kind> {
        vec![Kind::U32; self.bits.words as usize]
    }
}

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
        self.sort_in_place(&Keys::new(&inout, &order)?, &inout, M::Item::LAYOUT.kinds())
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
        self.sort_in_place(&Keys::new(&keys, &order)?, &(&keys, &values), kinds)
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
        let keys = Keys::new(&items, &order)?;
        check_positions::<u32>(&items)?;
        self.allocating::<u32>(&items, &|out| self.sort_positions::<u32>(&keys, out))
    }

    /// [`Self::argsort`] to `out`, which must be as long as `items`.
    pub fn argsort_into<V: View, R: Rank>(
        &self,
        items: V,
        order: impl Order<V::Item>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        check_positions::<R>(&items)?;
        self.sort_positions::<R>(&Keys::new(&items, &order)?, &out)
    }

    /// Sorts `items`, which have these leaves and start with the keys.
    fn sort_in_place(&self, keys: &Keys, items: &dyn Bind, kinds: Vec<Kind>) -> Result<()> {
        let (len, bits) = (Span(items), keys.bits.live.clone());
        // A sort's kernels must agree on every key. A shader compiler may round one expression
        // differently in each, so there a functor's keys are computed once and moved along.
        if keys.bits.computed && !self.capabilities().ieee_floats {
            let stored = self.store_keys(keys, len)?;
            let (items, kinds) = ((&stored, items), [keys.radix_kinds(), kinds].concat());
            let key = |_: &mut Args| Ok(SortKey { leaves: keys.bits.words as usize, order: None });
            return self.radix_sort(&Sort { len, kinds, key: &key, bits }, Route::in_place(&items));
        }
        let key =
            |args: &mut Args| Ok(SortKey { leaves: keys.leaves, order: Some((keys.order)(args)?) });
        self.radix_sort(&Sort { len, kinds, key: &key, bits }, Route::in_place(items))
    }

    fn sort_positions<R: Rank>(&self, keys: &Keys, out: &dyn Bind) -> Result<()> {
        let len = Span(&(keys.view, out));
        let capacity = bound(&len)?;
        let stored = self.store_keys(keys, len)?;
        let positions = Column::new(&self.context, vec![R::KIND], capacity)?;
        let key = |_: &mut Args| Ok(SortKey { leaves: keys.bits.words as usize, order: None });
        let kinds = [keys.radix_kinds(), vec![R::KIND]].concat();
        let route = Route {
            from: &(&stored, counter(R::zero(), capacity)),
            spare: &(&stored, &positions),
            to: &(&stored, out),
        };
        self.radix_sort(&Sort { len, kinds, key: &key, bits: keys.bits.live.clone() }, route)
    }

    /// The radix keys of the first `len` keys.
    fn store_keys(&self, keys: &Keys, len: Span) -> Result<Column> {
        let words = keys.bits.words as usize;
        let stored = Column::new(&self.context, keys.radix_kinds(), bound(&len)?)?;
        let plan = |args: &mut Args| {
            Ok(Plan::new(RadixKeys {
                items: keys.view.bind(args)?,
                order: (keys.order)(args)?,
                words,
            }))
        };
        self.copy_first(len, &Derived { like: keys.view, plan: &plan }, &stored, words)?;
        Ok(stored)
    }
}

fn check_positions<R: Rank>(items: &dyn Bind) -> Result<()> {
    let limit = if R::KIND == Kind::U32 { 1 << 32 } else { u64::MAX };
    Error::check_limit("items to number with `u32`", bound(items)? as u64, limit)
}
