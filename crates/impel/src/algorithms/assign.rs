//! Algorithms that are a copy from one view to another.

use impel_core::{Args, Element, Integer, RadixKey, Result};
use impel_kernels::unit::{Adjacent, Neighbours};
use impel_runtime::{Column, Vecs};
use impel_views::{
    Bind, Condition, Counts, Functor, Plan, Sequence, Sink, View, ViewMut, constant,
};

use super::{Derived, Span, bound, equals};
use crate::Device;
use crate::prelude::functor;
use crate::random::shuffled;

#[impel_macros::spans]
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
        let len = out.extent(Counts::Unread)?.known();
        self.copy(constant(value, len), out)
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
        self.copy_erased(&(&inout).transform(f), &inout, M::Item::LAYOUT.words())
    }

    /// The items at `indices`. See [`Sequence::permute`].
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

    /// Sets each `out[indices[i]]` to `items[i]`. See [`Sequence::permute`].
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
        let replaced = functor!([new: T] |old: T, holds: bool| if holds { new } else { old });
        self.copy_erased(
            &(&inout, condition.flags(&inout)).transform(replaced),
            &inout,
            T::LAYOUT.words(),
        )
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
        self.copy_erased(&(&a, &b), &(&b, &a), 2 * T::LAYOUT.words())
    }

    /// Reverses the items in place. [`Sequence::rev`] does that lazily.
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
        let (front, back) = (&inout, (&inout).rev());
        self.copy_first(
            Span(&front.step_by(2)),
            &(front, back),
            &(back, front),
            2 * M::Item::LAYOUT.words(),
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
        let (len, words) = (Span(&inout), M::Item::LAYOUT.words());
        let scratch = Column::new(&self.context, M::Item::LAYOUT.kinds(), bound(&inout)?)?;
        self.copy_first(
            len,
            &(&inout).permute(shuffled(len, bound(&len)?, seed)),
            &scratch,
            words,
        )?;
        self.copy_first(len, &scratch, &inout, words)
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
        self.allocating::<T>(&items, &|out| self.differences(&items, op, out))
    }

    /// [`Self::adjacent_difference`] to `out`, which must be as long as `items`.
    pub fn adjacent_difference_into<T: Element>(
        &self,
        items: impl View<Item = T>,
        op: impl Functor<(T, T), Output = T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        self.differences(&items, op, &out)
    }

    fn differences<T: Element>(
        &self,
        items: &dyn Bind,
        op: impl Functor<(T, T)>,
        out: &dyn Bind,
    ) -> Result<()> {
        let plan = |args: &mut Args| {
            Ok(Plan::new(Adjacent(items.bind(args)?, Neighbours::Difference(op.function(args)?))))
        };
        self.copy_erased(&Derived { like: items, plan: &plan }, out, T::LAYOUT.words())
    }
}
