//! Algorithms that are a copy from one view to another.

use impel_core::{Element, Integer, RadixKey, Result};
use impel_primitives::{InnerViews, ItemCount};
use impel_runtime::Vecs;
use impel_views::{AnyView, Condition, Functor, Sink, View, ViewMut, erase};

use super::equals;
use crate::Device;
use crate::random::shuffled;

#[impel_macros::calls]
impl Device {
    /// Sets every item of `out` to `value`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut x = gpu.upload(&[1u8, 2, 3])?;
    /// gpu.fill(9, x.slice_mut(1..))?;
    /// assert_eq!(x.to_vec()?, [1, 9, 9]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "uninitialized_fill", alias = "uninitialized_fill_n")]
    pub fn fill<T: Element>(&self, value: T, out: impl Sink<Item = T>) -> Result<()> {
        let out = erase(&out)?;
        self.primitives.copy(&AnyView::constant(value, out.extent().known()), &out)
    }

    /// Replaces each item with `f` of it.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut x = gpu.upload(&[1, -2])?;
    /// gpu.transform_in_place(&mut x, Negate)?;
    /// assert_eq!(x.to_vec()?, [-1, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn transform_in_place<M: ViewMut>(
        &self,
        inout: M,
        f: impl Functor<M::Item, Output = M::Item>,
    ) -> Result<()> {
        let items = erase(&inout)?;
        self.primitives.copy(&items.transform(f)?, &items)
    }

    /// The items at `indices`. See [`permute`](crate::Sequence::permute).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (x, indices) = (gpu.upload(&[10u32, 11, 12])?, gpu.upload(&[2u32, 2, 0])?);
    /// assert_eq!(gpu.gather(&x, &indices)?.to_vec()?, [12, 12, 10]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn gather<V: View>(
        &self,
        items: V,
        indices: impl View<Item: Integer>,
    ) -> Result<Vecs<V::Item>> {
        self.collect(items.permute(indices))
    }

    /// [`Self::gather`] to `out`, which must be as long as `indices`.
    pub fn gather_into<V: View>(
        &self,
        items: V,
        indices: impl View<Item: Integer>,
        out: impl Sink<Item = V::Item>,
    ) -> Result<()> {
        self.copy(items.permute(indices), out)
    }

    /// Sets each `out[indices[i]]` to `items[i]`. See [`permute`](crate::Sequence::permute).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut out = gpu.upload(&[0; 3])?;
    /// gpu.scatter(counter(7, 2), &gpu.upload(&[2u32, 0])?, &mut out)?;
    /// assert_eq!(out.to_vec()?, [8, 0, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn scatter<V: View>(
        &self,
        items: V,
        indices: impl View<Item: Integer>,
        out: impl Sink<Item = V::Item>,
    ) -> Result<()> {
        self.copy(items, out.permute(indices))
    }

    /// Replaces each item that equals `old`, as in a sort, with `new`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut x = gpu.upload(&[1.0, f32::NAN])?;
    /// gpu.replace(&mut x, f32::NAN, 0.0)?;
    /// assert_eq!(x.to_vec()?, [1.0, 0.0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn replace<T: RadixKey>(
        &self,
        inout: impl ViewMut<Item = T>,
        old: T,
        new: T,
    ) -> Result<()> {
        self.replace_if(inout, equals(old), new)
    }

    /// Replaces each item for which `condition` holds with `new`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut x = gpu.upload(&[4, -1, 7])?;
    /// gpu.replace_if(&mut x, functor!(|x: i32| x < 0), 0)?;
    /// assert_eq!(x.to_vec()?, [4, 0, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn replace_if<T: Element, M>(
        &self,
        inout: impl ViewMut<Item = T>,
        condition: impl Condition<T, M>,
        new: T,
    ) -> Result<()> {
        let items = erase(&inout)?;
        let flags = erase(&condition.flags(&inout))?;
        let len = ItemCount::common([&items, &flags])?;
        let replacements = AnyView::zip([&flags, &AnyView::constant(new, flags.bound())])?;
        self.primitives.map(&len, &replacements, &items.write_if())
    }

    /// Exchanges the items of two views that are equally long.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (mut a, mut b) = (gpu.upload(&[1, 2])?, gpu.upload(&[8, 9])?);
    /// gpu.swap(&mut a, &mut b)?;
    /// assert_eq!((a.to_vec()?, b.to_vec()?), (vec![8, 9], vec![1, 2]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "swap_ranges")]
    pub fn swap<T: Element>(
        &self,
        a: impl ViewMut<Item = T>,
        b: impl ViewMut<Item = T>,
    ) -> Result<()> {
        self.primitives.copy(&erase(&(&a, &b))?, &erase(&(&b, &a))?)
    }

    /// Reverses the items in place. [`rev`](crate::Sequence::rev) does that lazily.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut x = gpu.upload(&[1, 2, 3])?;
    /// gpu.reverse(&mut x)?;
    /// assert_eq!(x.to_vec()?, [3, 2, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn reverse<M: ViewMut>(&self, inout: M) -> Result<()> {
        let front = erase(&inout)?;
        let back = front.rev()?;
        let pairs = front.item_count().div_ceil(2)?;
        self.primitives.map(
            &pairs,
            &AnyView::zip([&front, &back])?,
            &AnyView::zip([&back, &front])?,
        )
    }

    /// Puts the items in the order of [`random_permutation`](crate::random_permutation) for `seed`.
    /// Its scratch is as large as the items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut x = gpu.collect(counter(0u32, 100))?;
    /// gpu.shuffle(&mut x, 7)?;
    /// assert_eq!(x.to_vec()?, gpu.collect(random_permutation(100, 7))?.to_vec()?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn shuffle<M: ViewMut>(&self, inout: M, seed: u64) -> Result<()> {
        let items = erase(&inout)?;
        let len = items.item_count();
        let order = erase(&shuffled(&len.view().typed::<()>(), len.bound(), seed))?;
        let scratch = self.primitives.scratch(items.kinds(), len.bound())?;
        self.primitives.map(&len, &items.permute(&order), &scratch)?;
        self.primitives.map(&len, &scratch, &items)
    }

    /// The first item, and then `op((items[i], items[i - 1]))` for each of the others.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let x = gpu.upload(&[2i32, 5, 4])?;
    /// assert_eq!(gpu.adjacent_difference(&x, Minus)?.to_vec()?, [2, 3, -1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "diff")]
    pub fn adjacent_difference<T: Element>(
        &self,
        items: impl View<Item = T>,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<Vecs<T>> {
        self.collected::<T>(&erase(&items)?.differences(op.erase_functor()?))
    }

    /// [`Self::adjacent_difference`] to `out`, which must be as long as `items`.
    pub fn adjacent_difference_into<T: Element>(
        &self,
        items: impl View<Item = T>,
        op: impl Functor<(T, T), Output = T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        self.primitives.copy(&erase(&items)?.differences(op.erase_functor()?), &erase(&out)?)
    }
}
