//! Runs as their lengths, and back.

use impel_core::{Element, Integer, Result};
use impel_kernels::unit::require;
use impel_primitives::{Ends, InnerViews};
use impel_runtime::{Columns, Count, DeviceVec, Vecs};
use impel_views::{AnyView, Keys, Plus, Sink, View, constant, erase};

use super::{Rank, check_count, check_positions};
use crate::Device;

#[impel::functor]
fn checked_count<T: Integer>(count: T) -> T {
    require(count >= T::zero());
    count.max(T::zero())
}

#[impel_macros::calls]
impl Device {
    /// For each `i`, `counts[i]` results: `i`, and the numbers from zero up. Each result takes about
    /// the same work, however uneven the counts.
    ///
    /// It waits to learn the result's length. A negative count is taken as zero, and is
    /// [`Error::OutOfDomain`](crate::Error::OutOfDomain).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (sources, ranks) = gpu.expand(&gpu.upload(&[2u32, 0, 3])?)?;
    /// assert_eq!((sources.to_vec()?, ranks.to_vec()?), (vec![0, 0, 2, 2, 2], vec![0, 1, 0, 1, 2]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "load_balance_search")]
    pub fn expand(
        &self,
        counts: impl View<Item: Integer>,
    ) -> Result<(DeviceVec<u32>, DeviceVec<u32>)> {
        let counts = erase(&counts.transform(checked_count))?;
        let ends = self.primitives.ends(&counts)?;
        let len = self.primitives.total(&ends)?.read()?;
        check_positions::<u32>(len.max(counts.bound()))?;
        let out = Columns::new(self.context(), <(u32, u32)>::LAYOUT, len)?;
        self.primitives.write_expansion(&ends, &out.view()?)?;
        Ok(out.finish::<(u32, u32)>(len))
    }

    /// [`Self::expand`] to the start of `sources` and `ranks`, without waiting. They must be equally
    /// long, unless one is `discard()`. Writes stop at their end, and the count still says how many
    /// results there are.
    pub fn expand_into<R: Rank>(
        &self,
        counts: impl View<Item: Integer>,
        sources: impl Sink<Item = R>,
        ranks: impl Sink<Item = R>,
    ) -> Result<Count> {
        let counts = erase(&counts.transform(checked_count))?;
        let out = erase(&(sources, ranks))?;
        check_positions::<R>(out.extent().known().max(counts.bound()))?;
        let ends = self.primitives.ends(&counts)?;
        self.primitives.write_expansion(&ends, &out)?;
        self.primitives.total(&ends)
    }

    /// The first of each run of equal [`Keys`], and its length. It waits, and keeps memory, as
    /// [`Self::copy_if`] does.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (letters, lengths) = gpu.run_length_encode(&gpu.upload(b"aaabaa")?)?;
    /// assert_eq!((letters.to_vec()?, lengths.to_vec()?), (b"aba".to_vec(), vec![3, 1, 2]));
    /// assert_eq!(gpu.run_length_decode(&letters, &lengths)?.to_vec()?, b"aaabaa");
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn run_length_encode<K: Keys>(&self, keys: K) -> Result<(Vecs<K::Key>, DeviceVec<u32>)> {
        let len = erase(keys.view())?.bound();
        check_count::<u32>(len)?;
        self.reduce_by_key(keys, constant(1u32, len), Plus)
    }

    /// [`Self::run_length_encode`] to two sinks, as [`Self::reduce_by_key_into`] writes.
    pub fn run_length_encode_into<K: Keys, R: Rank>(
        &self,
        keys: K,
        keys_out: impl Sink<Item = K::Key>,
        lengths: impl Sink<Item = R>,
    ) -> Result<Count> {
        let len = erase(keys.view())?.bound();
        check_count::<R>(len)?;
        self.reduce_by_key_into(keys, constant(R::one(), len), Plus, keys_out, lengths)
    }

    /// Each item `counts[i]` times. See [`Self::run_length_encode`] and [`Self::expand`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.run_length_decode(&gpu.upload(b"xy")?, counter(1, 2))?.to_vec()?, b"xyy");
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "repeat", alias = "repeat_interleave")]
    pub fn run_length_decode<V: View>(
        &self,
        items: V,
        counts: impl View<Item: Integer>,
    ) -> Result<Vecs<V::Item>> {
        let items = erase(&items)?;
        let ends = self.repeat_ends(&items, counts)?;
        let len = self.primitives.total(&ends)?.read()?;
        let out = Columns::new(self.context(), V::Item::LAYOUT, len)?;
        self.primitives.write_repeats(&ends, &items, &out.view()?)?;
        Ok(out.finish::<V::Item>(len))
    }

    /// [`Self::run_length_decode`] to the start of `out`, as [`Self::expand_into`] writes.
    pub fn run_length_decode_into<V: View>(
        &self,
        items: V,
        counts: impl View<Item: Integer>,
        out: impl Sink<Item = V::Item>,
    ) -> Result<Count> {
        let items = erase(&items)?;
        let ends = self.repeat_ends(&items, counts)?;
        self.primitives.write_repeats(&ends, &items, &erase(&out)?)?;
        self.primitives.total(&ends)
    }

    /// Checks that there is a count for each item, and adds those up.
    fn repeat_ends(&self, items: &AnyView, counts: impl View<Item: Integer>) -> Result<Ends> {
        let counts = erase(&counts.transform(checked_count))?;
        self.primitives.ends(&AnyView::zip([items.item_count().view(), &counts])?)
    }
}
