//! Algorithms whose output is shorter than their input, by an amount that the device counts.

use impel_core::{Element, Layout, RadixKey, Result};
use impel_kernels::{Compact, Operator, ReduceByKey};
use impel_runtime::{Columns, Count, Vecs};
use impel_views::{Bind, BindFunctor, Functor, Sink, View};

use super::carry::{Fold, counter_kind};
use super::{Span, bound};
use crate::Device;

/// An input, its item type, and the output that some of its items go to.
#[derive(Clone, Copy)]
struct Stream<'a> {
    input: &'a dyn Bind,
    item: Layout,
    output: &'a dyn Bind,
}

impl<'a> Stream<'a> {
    fn new<V: View>(input: &'a V, output: &'a dyn Bind) -> Self {
        Self { input, item: V::Item::LAYOUT, output }
    }
}

impl Device {
    /// The items whose flag is `true`, in their order. The others are not read.
    ///
    /// It waits to learn the result's length. The result keeps the memory for all items, which a
    /// clone of it does not.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let x = gpu.upload(&[4, -1, 0, 7])?;
    /// let positive = gpu.copy_if(&x, x.transform(functor!(|x: i32| x > 0)))?;
    /// assert_eq!(positive.to_vec()?, [4, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "filter", alias = "select", alias = "compact")]
    pub fn copy_if<V: View>(
        &self,
        items: V,
        flags: impl View<Item = bool>,
    ) -> Result<Vecs<V::Item>> {
        let out = Columns::new(&self.context, V::Item::LAYOUT, bound(&(&items, &flags))?)?;
        let count = self.compact(Stream::new(&items, &out), &flags)?;
        Ok(out.finish::<V::Item>(count.read()?))
    }

    /// [`Self::copy_if`] to the start of `out`, without waiting. If `out` is too short, writes stop
    /// at its end, and the count still says how many items are flagged.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let x = gpu.upload(&[4, -1, 0, 7])?;
    /// let mut kept = x.try_clone()?;
    /// let count = gpu.copy_if_into(&x, x.transform(functor!(|x: i32| x > 0)), &mut kept)?;
    /// assert_eq!(gpu.reduce(kept.slice(..&count), 1, Multiplies)?.read()?, 28);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn copy_if_into<V: View>(
        &self,
        items: V,
        flags: impl View<Item = bool>,
        out: impl Sink<Item = V::Item>,
    ) -> Result<Count> {
        self.compact(Stream::new(&items, &out), &flags)
    }

    /// For each run of equal keys, its first key and the fold of its values by `op`.
    ///
    /// Keys are equal as they are in a sort, so NaNs form one run. `op` is as for [`Self::reduce`],
    /// and sees only values of one run together. The call waits, and keeps memory, as
    /// [`Self::copy_if`] does.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let keys = gpu.upload(&[7u32, 7, 2, 7])?;
    /// let (keys, sums) = gpu.reduce_by_key(&keys, counter(1u32, 4), Plus)?;
    /// assert_eq!((keys.to_vec()?, sums.to_vec()?), (vec![7, 2, 7], vec![3, 3, 4]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn reduce_by_key<K: RadixKey, T: Element>(
        &self,
        keys: impl View<Item = K>,
        values: impl View<Item = T>,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<(Vecs<K>, Vecs<T>)> {
        let len = bound(&(&keys, &values))?;
        let keys_out = Columns::new(&self.context, K::LAYOUT, len)?;
        let values_out = Columns::new(&self.context, T::LAYOUT, len)?;
        let (keys, values) = (Stream::new(&keys, &keys_out), Stream::new(&values, &values_out));
        let runs = self.fold_runs(keys, values, &|args| op.function(args))?.read()?;
        Ok((keys_out.finish::<K>(runs), values_out.finish::<T>(runs)))
    }

    /// [`Self::reduce_by_key`] to the start of `keys_out` and `values_out`, without waiting. Writes
    /// to each stop at its end, and the count still says how many runs there are.
    pub fn reduce_by_key_into<K: RadixKey, T: Element>(
        &self,
        keys: impl View<Item = K>,
        values: impl View<Item = T>,
        op: impl Functor<(T, T), Output = T>,
        keys_out: impl Sink<Item = K>,
        values_out: impl Sink<Item = T>,
    ) -> Result<Count> {
        let (keys, values) = (Stream::new(&keys, &keys_out), Stream::new(&values, &values_out));
        self.fold_runs(keys, values, &|args| op.function(args))
    }

    fn compact(&self, items: Stream, flags: &dyn Bind) -> Result<Count> {
        let len = Span(&(items.input, flags));
        let counter = counter_kind(bound(&len)?);
        bound(items.output)?;
        let count = Count::undefined(&self.context)?;
        let shape = self.tuning.in_registers(self.tuning.compact, items.item.words());
        let fold = Fold { kinds: &[counter], op: &|_| Ok(Operator::Add) };
        self.launch_carrying(len, shape, fold, |args, carry| {
            Ok(Compact {
                shape,
                carry,
                counter,
                len: len.bind(args)?,
                input: items.input.bind(args)?,
                flags: flags.bind(args)?,
                output: items.output.bind(args)?,
                count: (&count).bind(args)?,
            })
        })?;
        Ok(count)
    }

    fn fold_runs(&self, keys: Stream, values: Stream, op: BindFunctor) -> Result<Count> {
        let len = Span(&(keys.input, values.input));
        let counter = counter_kind(bound(&len)?);
        bound(keys.output).and(bound(values.output))?;
        let count = Count::undefined(&self.context)?;
        let words = values.item.words();
        let shape = self.tuning.staged(self.tuning.reduce_by_key, keys.item.words() + words, words);
        let kinds = [vec![counter], values.item.kinds()].concat();
        let fold = Fold { kinds: &kinds, op: &|args| op(args).map(Operator::Runs) };
        self.launch_carrying(len, shape, fold, |args, carry| {
            Ok(ReduceByKey {
                shape,
                carry,
                counter,
                len: len.bind(args)?,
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
