//! One result for each run of equal keys.

use impel_core::{Args, Element, Extent, Layout, Result};
use impel_kernels::unit::{Adjacent, Neighbours};
use impel_kernels::{Operator, ReduceByKey};
use impel_runtime::{Columns, Count, Vecs};
use impel_views::{Bind, BindFunctor, Counts, Functor, Keys, Plan, Sink, View, ViewMut};

use super::carry::{Fold, counter_kind};
use super::compact::Flagged;
use super::{Span, bound};
use crate::Device;

/// The view of whether each key starts a run.
pub struct Heads<'a, K>(pub &'a K);

impl<K: Keys> Bind for Heads<'_, K> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        self.0.view().extent(counts)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        Ok(Plan::new(Adjacent(self.0.view().bind(args)?, Neighbours::Head(self.0.equality(args)?))))
    }
}

/// An input, its item type, and the output that gets an item for each run.
#[derive(Clone, Copy)]
pub struct Stream<'a> {
    input: &'a dyn Bind,
    item: Layout,
    output: &'a dyn Bind,
}

impl<'a> Stream<'a> {
    pub fn new<V: View>(input: &'a V, output: &'a dyn Bind) -> Self {
        Self { input, item: V::Item::LAYOUT, output }
    }
}

#[impel_macros::spans]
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
        self.compacted::<K::Key>(Flagged::new(keys.view(), &Heads(&keys)))
    }

    /// [`Self::unique`] to the start of `out`, as [`Self::copy_if_into`] writes.
    pub fn unique_into<K: Keys>(&self, keys: K, out: impl Sink<Item = K::Key>) -> Result<Count> {
        self.compact(Flagged::new(keys.view(), &Heads(&keys)), &out, None)
    }

    /// [`Self::unique`] to the start of the keys themselves, as [`Self::remove_if`] writes.
    pub fn unique_in_place(&self, inout: impl Keys<View: ViewMut>) -> Result<Count> {
        self.compact_in_place(Flagged::new(inout.view(), &Heads(&inout)))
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
        self.sum_flags(Span(keys.view()), &Heads(&keys))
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
        self.compacted::<(K::Key, T)>(
            Flagged::new(&(keys.view(), values), &Heads(&keys)).sparing(false),
        )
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
        self.compact(
            Flagged::new(&(keys.view(), values), &Heads(&keys)).sparing(false),
            &(keys_out, values_out),
            None,
        )
    }

    /// [`Self::unique_by_key`] to the start of both views, as [`Self::remove_if`] writes.
    pub fn unique_by_key_in_place(
        &self,
        keys: impl Keys<View: ViewMut>,
        values: impl ViewMut,
    ) -> Result<Count> {
        self.compact_in_place(Flagged::new(&(keys.view(), values), &Heads(&keys)).sparing(false))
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
        let len = bound(&(keys.view(), &values))?;
        let keys_out = Columns::new(&self.context, K::Key::LAYOUT, len)?;
        let values_out = Columns::new(&self.context, T::LAYOUT, len)?;
        let streams = [Stream::new(keys.view(), &keys_out), Stream::new(&values, &values_out)];
        let runs = self.fold_runs(&Heads(&keys), streams, &|args| op.function(args))?.read()?;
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
        let streams = [Stream::new(keys.view(), &keys_out), Stream::new(&values, &values_out)];
        self.fold_runs(&Heads(&keys), streams, &|args| op.function(args))
    }

    pub(super) fn fold_runs(
        &self,
        heads: &dyn Bind,
        [keys, values]: [Stream; 2],
        op: BindFunctor,
    ) -> Result<Count> {
        let len = Span(&(keys.input, values.input));
        let counter = counter_kind(bound(&len)?);
        bound(keys.output).and(bound(values.output))?;
        let count = Count::undefined(&self.context)?;
        let words = keys.item.words() + values.item.words();
        let shape = self.tuning.staged(self.tuning.reduce_by_key, words);
        let kinds = [vec![counter], values.item.kinds()].concat();
        let fold = Fold { kinds: &kinds, op: &|args| op(args).map(Operator::Runs) };
        self.launch_carrying(len, shape, fold, |args, carry| {
            Ok(ReduceByKey {
                shape,
                carry,
                counter,
                len: len.bind(args)?,
                heads: heads.bind(args)?,
                keys: keys.input.bind(args)?,
                values: values.input.bind(args)?,
                op: op(args)?,
                run_keys: keys.output.bind(args)?,
                run_values: values.output.bind(args)?,
                count: (&count).bind(args)?,
            })
        })?;
        Ok(count)
    }
}
