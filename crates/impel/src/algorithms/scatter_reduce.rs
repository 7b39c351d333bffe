//! Folding items into the positions that they name.

use impel_core::{Element, Integer, Kind, Result};
use impel_views::{Ascending, Bind, Functor, Sequence, View, ViewMut};

use super::{Cast, Clip, Rank, Span, Typed, bound};
use crate::Device;
use crate::prelude::functor;

#[impel_macros::spans]
impl Device {
    /// Sets each `inout[indices[i]]` to `op((inout[indices[i]], items[i]))`, in the order of `i`,
    /// without waiting.
    ///
    /// `op` is as for [`Self::reduce`], so floats give the same bits on every run. It sorts by the
    /// indices, and takes no longer when they are all the same. Its scratch is about twice the items
    /// and the indices. An index that is out of range drops its item, and the next wait returns
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut sums = gpu.upload(&[100, 200, 300])?;
    /// gpu.scatter_reduce(counter(1, 4), &gpu.upload(&[2u32, 0, 2, 2])?, Plus, &mut sums)?;
    /// assert_eq!(sums.to_vec()?, [102, 200, 308]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "scatter_add", alias = "index_add")]
    pub fn scatter_reduce<T: Element>(
        &self,
        items: impl View<Item = T>,
        indices: impl View<Item: Integer>,
        op: impl Functor<(T, T), Output = T>,
        inout: impl ViewMut<Item = T>,
    ) -> Result<()> {
        // Any index past the end becomes the length, which bounds the bits to sort by.
        let end = bound(&inout)? as u64;
        let targets = Typed::<u64, _>::new(Cast(indices, Kind::U64))
            .transform(functor!([end: u64] |index: u64| index.min(end)));
        match u32::try_from(end) {
            Ok(_) => self.fold_into::<u32, T>(&items, &Cast(targets, Kind::U32), op, &inout),
            Err(_) => self.fold_into::<u64, T>(&items, &targets, op, &inout),
        }
    }

    fn fold_into<R: Rank, T: Element>(
        &self,
        items: &dyn Bind,
        targets: &dyn Bind,
        op: impl Functor<(T, T), Output = T>,
        inout: &dyn Bind,
    ) -> Result<()> {
        let (pairs, end) = ((targets, items), bound(inout)?);
        let len = bound(&pairs)?;
        let (keys, values) = (self.scratch::<R>(len)?, self.scratch::<T>(len)?);
        let (keys, values) =
            (Typed::<R, _>::new(Clip(&keys, pairs)), Typed::<T, _>::new(Clip(&values, pairs)));
        self.copy_first(Span(&pairs), &pairs, &(keys, values), <(R, T)>::LAYOUT.words())?;
        self.sort_by_key(keys, values, Ascending.bits(..usize::BITS - end.leading_zeros()))?;

        let most = len.min(end.saturating_add(1));
        let (mut places, mut folds) = (self.scratch::<R>(most)?, self.scratch::<T>(most)?);
        let count = self.reduce_by_key_into(keys, values, op, &mut places, &mut folds)?;
        let chosen = Typed::<T, _>::new(inout).permute(places.slice(..&count));
        self.copy((chosen, &folds).transform(op), chosen)
    }
}
