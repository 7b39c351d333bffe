//! One result for each run of equal keys.

use impel_core::{Element, Result};
use impel_primitives::{Compaction, Fold, InnerViews, RunFold};
use impel_runtime::{Columns, Count, Vecs};
use impel_views::{AnyFunctor, AnyView, Functor, Keys, Sink, View, ViewMut, erase};

use crate::Device;

/// The view of whether each key starts a run.
pub(super) fn heads(keys: &impl Keys) -> Result<AnyView> {
    Ok(erase(keys.view())?.heads(keys.equality()?))
}

/// The keys, with the first of each run flagged.
fn first_keys(keys: &impl Keys) -> Result<Compaction> {
    Compaction::new(erase(keys.view())?, heads(keys)?, true)
}

/// The keys with their values, with the first of each run flagged.
fn first_pairs(keys: &impl Keys, values: impl View) -> Result<Compaction> {
    Compaction::new(erase(&(keys.view(), values))?, heads(keys)?, false)
}

#[impel_macros::calls]
impl Device {
    /// The first of each run of equal [`Keys`]. It waits, and keeps memory, as [`Self::copy_if`] does.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let x = gpu.upload(&[1i32, 1, -1, 2, 1])?;
    /// assert_eq!(gpu.unique(&x)?.to_vec()?, [1, -1, 2, 1]);
    /// let same_size = functor!(|a: i32, b: i32| a.abs() == b.abs());
    /// assert_eq!(gpu.unique(x.equal_by(same_size))?.to_vec()?, [1, 2, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "dedup", alias = "unique_copy")]
    pub fn unique<K: Keys>(&self, keys: K) -> Result<Vecs<K::Key>> {
        self.compacted::<K::Key>(&first_keys(&keys)?)
    }

    /// [`Self::unique`] to the start of `out`, as [`Self::copy_if_into`] writes.
    pub fn unique_into<K: Keys>(&self, keys: K, out: impl Sink<Item = K::Key>) -> Result<Count> {
        self.primitives.compact(&first_keys(&keys)?, &erase(&out)?, None)
    }

    /// [`Self::unique`] to the start of the keys themselves, as [`Self::remove_if`] writes.
    pub fn unique_in_place(&self, inout: impl Keys<View: ViewMut>) -> Result<Count> {
        self.primitives.compact_in_place(&first_keys(&inout)?)
    }

    /// Counts the runs of equal [`Keys`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.unique_count(&gpu.upload(b"aabba")?)?.read()?, 3);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn unique_count(&self, keys: impl Keys) -> Result<Count> {
        let heads = heads(&keys)?;
        self.primitives.count_flags(&heads.item_count(), &heads)
    }

    /// The first key and the first value of each run of equal [`Keys`]. See [`Self::unique`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (keys, starts) = gpu.unique_by_key(&gpu.upload(&[7u32, 7, 2])?, counter(0u32, 3))?;
    /// assert_eq!((keys.to_vec()?, starts.to_vec()?), (vec![7, 2], vec![0, 2]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "unique_by_key_copy")]
    pub fn unique_by_key<K: Keys, T: Element>(
        &self,
        keys: K,
        values: impl View<Item = T>,
    ) -> Result<(Vecs<K::Key>, Vecs<T>)> {
        self.compacted::<(K::Key, T)>(&first_pairs(&keys, values)?)
    }

    /// [`Self::unique_by_key`] to the start of `keys_out` and `values_out`, which must be equally
    /// long, as [`Self::copy_if_into`] writes.
    pub fn unique_by_key_into<K: Keys, V: View>(
        &self,
        keys: K,
        values: V,
        keys_out: impl Sink<Item = K::Key>,
        values_out: impl Sink<Item = V::Item>,
    ) -> Result<Count> {
        self.primitives.compact(
            &first_pairs(&keys, values)?,
            &erase(&(keys_out, values_out))?,
            None,
        )
    }

    /// [`Self::unique_by_key`] to the start of both views, as [`Self::remove_if`] writes.
    pub fn unique_by_key_in_place(
        &self,
        keys: impl Keys<View: ViewMut>,
        values: impl ViewMut,
    ) -> Result<Count> {
        self.primitives.compact_in_place(&first_pairs(&keys, values)?)
    }

    /// For each run of equal [`Keys`], its first key and the fold of its values by `op`.
    ///
    /// `op` is as for [`Self::reduce`], and sees only values of one run together. The call waits,
    /// and keeps memory, as [`Self::copy_if`] does.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let keys = gpu.upload(&[7u32, 7, 2, 7])?;
    /// let (keys, sums) = gpu.reduce_by_key(&keys, counter(1u32, 4), Plus)?;
    /// assert_eq!((keys.to_vec()?, sums.to_vec()?), (vec![7, 2, 7], vec![3, 3, 4]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn reduce_by_key<K: Keys, T: Element>(
        &self,
        keys: K,
        values: impl View<Item = T>,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<(Vecs<K::Key>, Vecs<T>)> {
        let len = erase(&(keys.view(), &values))?.bound();
        let keys_out = Columns::new(self.context(), K::Key::LAYOUT, len)?;
        let values_out = Columns::new(self.context(), T::LAYOUT, len)?;
        let outputs = [keys_out.view()?, values_out.view()?];
        let runs =
            self.fold_runs(&keys, &erase(&values)?, &op.erase_functor()?, outputs)?.read()?;
        Ok((keys_out.finish::<K::Key>(runs), values_out.finish::<T>(runs)))
    }

    /// [`Self::reduce_by_key`] to the start of `keys_out` and `values_out`, without waiting. Writes
    /// to each stop at its end, and the count still says how many runs there are.
    pub fn reduce_by_key_into<K: Keys, T: Element>(
        &self,
        keys: K,
        values: impl View<Item = T>,
        op: impl Functor<(T, T), Output = T>,
        keys_out: impl Sink<Item = K::Key>,
        values_out: impl Sink<Item = T>,
    ) -> Result<Count> {
        let outputs = [erase(&keys_out)?, erase(&values_out)?];
        self.fold_runs(&keys, &erase(&values)?, &op.erase_functor()?, outputs)
    }

    fn fold_runs(
        &self,
        keys: &impl Keys,
        values: &AnyView,
        op: &AnyFunctor,
        outputs: [AnyView; 2],
    ) -> Result<Count> {
        let [run_keys, run_values] = &outputs;
        let heads = &heads(keys)?;
        self.primitives.fold_runs(&RunFold {
            heads,
            keys: &erase(keys.view())?,
            values,
            fold: &Fold::by(&op.for_folding()),
            run_keys,
            run_values,
        })
    }
}
