//! Sorts: what each call moves, by which key, and which method suits. `radix` runs the passes.

use impel_core::{Args, Element, Error, Kind, Layout, Result};
use impel_kernels::{RadixKeys, SmallSort};
use impel_runtime::{Column, DeviceVec};
use impel_views::{Bind, BindOrder, KeyBits, Order, OrderPlan, Plan, Sink, View, ViewMut, counter};

use super::radix::{Route, Sort};
use super::{Derived, Rank, Span, bound};
use crate::Device;

/// The keys of a sort, and their order.
trait Keys {
    fn view(&self) -> &dyn Bind;
    fn item(&self) -> Layout;
    /// The type of what the order compares.
    fn key(&self) -> Layout;
    fn bits(&self) -> Result<KeyBits>;
    /// The order, for items that start with a key.
    fn order(&self, args: &mut Args) -> Result<OrderPlan>;
}

impl<V: View, O: BindOrder<V::Item>> Keys for (V, O) {
    fn view(&self) -> &dyn Bind {
        &self.0
    }

    fn item(&self) -> Layout {
        V::Item::LAYOUT
    }

    fn key(&self) -> Layout {
        self.1.key_layout()
    }

    fn bits(&self) -> Result<KeyBits> {
        self.1.key_bits()
    }

    fn order(&self, args: &mut Args) -> Result<OrderPlan> {
        Ok(self.1.plan(args)?.on_first(self.item().kinds().len()))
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
        self.sort_in_place(&(&inout, order), &inout, M::Item::LAYOUT.kinds())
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
        self.sort_in_place(&(&keys, order), &(&keys, &values), kinds)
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
        check_positions::<u32>(&items)?;
        self.allocating::<u32>(&items, &|out| self.sort_positions::<u32>(&(&items, order), out))
    }

    /// [`Self::argsort`] to `out`, which must be as long as `items`.
    pub fn argsort_into<V: View, R: Rank>(
        &self,
        items: V,
        order: impl Order<V::Item>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        check_positions::<R>(&items)?;
        self.sort_positions::<R>(&(&items, order), &out)
    }

    /// Sorts `items`, which have these leaves and start with the keys.
    fn sort_in_place(&self, keys: &dyn Keys, items: &dyn Bind, kinds: Vec<Kind>) -> Result<()> {
        let (len, bits) = (Span(items), keys.bits()?);
        if self.sort_if_small(keys, len, (items, &kinds), (items, 0))? {
            return Ok(());
        }
        // A sort's kernels must agree on every key. A shader compiler may round one expression
        // differently in each, so there a functor's keys are computed once and moved along.
        if bits.computed && !self.capabilities().ieee_floats {
            let stored = self.store_keys(keys, len)?;
            return self.sort_by_stored(&bits, len, &kinds, Route::in_place(&(&stored, items)));
        }
        let sort = Sort { len, kinds, order: &|args| keys.order(args), bits: bits.live };
        self.radix_sort(&sort, Route::in_place(items))
    }

    fn sort_positions<R: Rank>(&self, keys: &dyn Keys, out: &dyn Bind) -> Result<()> {
        let (len, bits) = (Span(&(keys.view(), out)), keys.bits()?);
        let (capacity, item) = (bound(&len)?, keys.item().kinds());
        let numbers = counter(R::zero(), capacity);
        let kinds = [&item[..], &[R::KIND]].concat();
        if self.sort_if_small(keys, len, (&(keys.view(), numbers), &kinds), (out, item.len()))? {
            return Ok(());
        }
        let stored = self.store_keys(keys, len)?;
        let positions = Column::new(&self.context, vec![R::KIND], capacity)?;
        let route =
            Route { from: &(&stored, numbers), spare: &(&stored, &positions), to: &(&stored, out) };
        self.sort_by_stored(&bits, len, &[R::KIND], route)
    }

    /// Sorts in one launch if the items fit one cube, and says whether they did. The input comes
    /// with its leaves, and the output with how many of the first it does not take.
    fn sort_if_small(
        &self,
        keys: &dyn Keys,
        len: Span,
        (input, kinds): (&dyn Bind, &[Kind]),
        (output, dropped): (&dyn Bind, usize),
    ) -> Result<bool> {
        let shape = self.tuning.small_sort(Kind::total_words(kinds), keys.key().words());
        if shape.tiles(bound(&len)?) > 1 {
            return Ok(false);
        }
        self.context.launch(1, |args| {
            let (len, input, order) = (len.bind(args)?, input.bind(args)?, keys.order(args)?);
            Ok(SmallSort { shape, len, input, order, dropped, output: output.bind(args)? })
        })?;
        Ok(true)
    }

    /// The radix keys of the first `len` keys.
    fn store_keys(&self, keys: &dyn Keys, len: Span) -> Result<Column> {
        let words = keys.bits()?.words as usize;
        let stored = Column::new(&self.context, vec![Kind::U32; words], bound(&len)?)?;
        let plan = |args: &mut Args| {
            Ok(Plan::new(RadixKeys {
                items: keys.view().bind(args)?,
                order: keys.order(args)?,
                words,
            }))
        };
        self.copy_first(len, &Derived { like: keys.view(), plan: &plan }, &stored, words)?;
        Ok(stored)
    }

    /// Sorts items that are a stored radix key and then leaves of these `kinds`.
    fn sort_by_stored(
        &self,
        bits: &KeyBits,
        len: Span,
        kinds: &[Kind],
        route: Route,
    ) -> Result<()> {
        let words = bits.words as usize;
        let order = |_: &mut Args| Ok(OrderPlan::default().on_first(words));
        let kinds = [&vec![Kind::U32; words], kinds].concat();
        self.radix_sort(&Sort { len, kinds, order: &order, bits: bits.live.clone() }, route)
    }
}

fn check_positions<R: Rank>(items: &dyn Bind) -> Result<()> {
    let limit = if R::KIND == Kind::U32 { 1 << 32 } else { u64::MAX };
    Error::check_limit("items to number with `u32`", bound(items)? as u64, limit)
}
