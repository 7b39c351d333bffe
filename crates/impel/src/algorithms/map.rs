//! Algorithms that treat each item alone.

use impel_core::{Element, Result};
use impel_primitives::InnerViews;
use impel_runtime::{Columns, Vecs};
use impel_views::{AnyView, Functor, Procedure, Sequence, Sink, View, ViewMut, erase};

use crate::Device;

#[impel_macros::calls]
impl Device {
    /// Stores a view's items in a new vector, or in a tuple of vectors if they are tuples. It waits
    /// only if the view's length is a [`Count`](crate::Count).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (positions, items) = gpu.collect(counter(7u64, 3).rev().enumerate())?;
    /// assert_eq!(positions.to_vec()?, [0, 1, 2]);
    /// assert_eq!(items.to_vec()?, [9, 8, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn collect<V: View>(&self, items: V) -> Result<Vecs<V::Item>> {
        self.collected::<V::Item>(&erase(&items)?)
    }

    /// Writes a view's items to `out`, which must be as long.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut out = gpu.upload(&[0u32; 5])?;
    /// gpu.copy(counter(1, 3), out.slice_mut(..).step_by(2))?;
    /// assert_eq!(out.to_vec()?, [1, 0, 2, 0, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "uninitialized_copy", alias = "uninitialized_copy_n")]
    pub fn copy<V: View>(&self, items: V, out: impl Sink<Item = V::Item>) -> Result<()> {
        self.primitives.copy(&erase(&items)?, &erase(&out)?)
    }

    /// Sets each `inout[i]` to `f((items[i], inout[i]))`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut y = gpu.upload(&[1.0f32, 2.0])?;
    /// gpu.update(constant(10.0, 2), &mut y, Multiplies)?;
    /// assert_eq!(y.to_vec()?, [10.0, 20.0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn update<V: View, M: ViewMut>(
        &self,
        items: V,
        inout: M,
        f: impl Functor<(V::Item, M::Item), Output = M::Item>,
    ) -> Result<()> {
        self.primitives.copy(&erase(&(items, &inout).transform(f))?, &erase(&inout)?)
    }

    /// Runs `procedure` once for each item, in no set order. It writes through its `&mut` captures:
    /// `out: &mut [T]` is a vector or any sink, and `counts: &mut [Atomic<T>]` a vector of numbers
    /// of 32 or 64 bits with the relaxed operations of `std`'s atomics.
    ///
    /// If one item's run writes a position that another's reads or writes, and that is not atomic,
    /// the value is unspecified, unless all write the same, or `std::sync::atomic::fence` and an atomic
    /// put them in order.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (mut doubled, mut parities) = (gpu.upload(&[0u32; 5])?, gpu.upload(&[0u32; 2])?);
    /// let record = functor!([doubled: &mut [u32], parities: &mut [Atomic<u32>]] |i: u32| {
    ///     doubled[i] = 2 * i;
    ///     parities[i % 2].fetch_add(1);
    /// });
    /// gpu.for_each(counter(0, 5), record)?;
    /// assert_eq!((doubled.to_vec()?, parities.to_vec()?), (vec![0, 2, 4, 6, 8], vec![3, 2]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// Other algorithms may run a functor any number of times, so they take none that writes:
    ///
    /// ```compile_fail,E0277
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut out = gpu.upload(&[0u32; 5])?;
    /// gpu.transform_in_place(&mut gpu.upload(&[1u32])?, functor!([out: &mut [u32]] |i: u32| { out[i] = 1; i }))?;
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn for_each<V: View>(&self, items: V, procedure: impl Procedure<V::Item>) -> Result<()> {
        let items = erase(&items)?;
        let calls =
            AnyView::calls(items.bound(), procedure.erase_procedure()?, V::Item::LAYOUT, false);
        self.primitives.map(&items.item_count(), &items, &calls)
    }

    /// [`Self::collect`] of an erased view of `T`.
    pub(super) fn collected<T: Element>(&self, items: &AnyView) -> Result<Vecs<T>> {
        self.allocating::<T>(items, &|out| self.primitives.copy(items, out))
    }

    /// The plain form of a call whose result is as long as `like`.
    pub(super) fn allocating<T: Element>(
        &self,
        like: &AnyView,
        write: &dyn Fn(&AnyView) -> Result<()>,
    ) -> Result<Vecs<T>> {
        let columns = Columns::new(self.context(), T::LAYOUT, like.bound())?;
        write(&columns.view()?)?;
        Ok(columns.finish::<T>(self.primitives.exact_len(like)?))
    }
}
