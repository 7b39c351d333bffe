//! Runs as their lengths, and back.

use impel_core::{Args, Element, Extent, Integer, Kind, Result};
use impel_kernels::unit::{Expanded, require};
use impel_kernels::{Operator, Sought};
use impel_runtime::{Column, Columns, Count, DeviceVec, Vecs};
use impel_views::{
    Ascending, Bind, Counts, Functor, Keys, Plan, Plus, Sequence, Sink, View, constant, counter,
};

use super::carry::{Fold, counter_kind};
use super::{Cast, Clip, Rank, Span, Typed, bound, check_count, check_positions, untyped};
use crate::Device;
use crate::prelude::functor;

/// The running totals of counts.
pub struct Ends<'a> {
    counts: &'a dyn Bind,
    totals: Column,
}

impl Ends<'_> {
    fn view(&self) -> Typed<u64, impl Bind + Copy> {
        Typed::new(Clip(&self.totals, self.counts))
    }
}

/// The view of each position's source and its rank there, as `(u64, u64)`, up to a capacity.
pub struct Expansion<'a> {
    ends: &'a Ends<'a>,
    firsts: Column,
    capacity: usize,
}

impl Bind for Expansion<'_> {
    fn extent(&self, _: Counts) -> Result<Extent> {
        Ok(Extent::Counted(self.capacity))
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        let (ends, firsts) = (self.ends.view().bind(args)?, self.firsts.bind(args)?);
        Ok(Plan::new(Expanded { ends, firsts, capacity: args.length(self.capacity) }))
    }
}

#[impel::functor]
fn saturating_sum(a: u64, b: u64) -> u64 {
    a.saturating_add(b)
}

#[impel::functor]
fn checked_count<T: Integer>(count: T) -> T {
    require(count >= T::zero());
    count.max(T::zero())
}

#[impel_macros::spans]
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
        let counts = counts.transform(checked_count);
        let ends = self.ends(&counts)?;
        let len = self.total(&ends)?.read()?;
        check_positions::<u32>(len.max(bound(&counts)?))?;
        let out = Columns::new(&self.context, <(u32, u32)>::LAYOUT, len)?;
        self.write_expansion::<u32>(&ends, &out)?;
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
        let (counts, out) = (counts.transform(checked_count), (sources, ranks));
        check_positions::<R>(out.extent(Counts::Unread)?.known().max(bound(&counts)?))?;
        let ends = self.ends(&counts)?;
        self.write_expansion::<R>(&ends, &out)?;
        self.total(&ends)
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
        let len = bound(keys.view())?;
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
        let len = bound(keys.view())?;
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
        let counts = (Span(&items), counts.transform(checked_count));
        let ends = self.ends(&counts)?;
        let len = self.total(&ends)?.read()?;
        let out = Columns::new(&self.context, V::Item::LAYOUT, len)?;
        self.write_repeats(&ends, &items, V::Item::LAYOUT.words(), &out)?;
        Ok(out.finish::<V::Item>(len))
    }

    /// [`Self::run_length_decode`] to the start of `out`, as [`Self::expand_into`] writes.
    pub fn run_length_decode_into<V: View>(
        &self,
        items: V,
        counts: impl View<Item: Integer>,
        out: impl Sink<Item = V::Item>,
    ) -> Result<Count> {
        let counts = (Span(&items), counts.transform(checked_count));
        let ends = self.ends(&counts)?;
        self.write_repeats(&ends, &items, V::Item::LAYOUT.words(), &out)?;
        self.total(&ends)
    }

    fn write_expansion<R: Rank>(&self, ends: &Ends, out: &dyn Bind) -> Result<()> {
        let expansion = self.expansion(ends, out.extent(Counts::Unread)?.known())?;
        let pairs = Typed::<(u64, u64), _>::new(Clip(&expansion, out));
        if R::KIND == Kind::U64 {
            return self.copy_first(Span(&pairs), &pairs, out, 4);
        }
        self.copy_first(
            Span(&pairs),
            &pairs.transform(functor!(|source: u64, rank: u64| (source as u32, rank as u32))),
            out,
            2,
        )
    }

    fn write_repeats(
        &self,
        ends: &Ends,
        items: &dyn Bind,
        words: usize,
        out: &dyn Bind,
    ) -> Result<()> {
        let expansion = self.expansion(ends, out.extent(Counts::Unread)?.known())?;
        let sources = Typed::<(u64, u64), _>::new(Clip(&expansion, out))
            .transform(functor!(|source: u64, _: u64| source));
        self.copy_first(Span(&sources), &untyped(items).permute(sources), out, words)
    }

    /// Adds up `counts`, which are integers and not negative.
    pub(super) fn ends<'a>(&self, counts: &'a dyn Bind) -> Result<Ends<'a>> {
        let totals = Column::new(&self.context, vec![Kind::U64], bound(counts)?)?;
        let fold = Fold {
            kinds: &[Kind::U64],
            op: &|args| saturating_sum.function(args).map(Operator::Functor),
        };
        self.scan(Span(counts), &Cast(counts, Kind::U64), None, fold, &totals)?;
        Ok(Ends { counts, totals })
    }

    pub(super) fn total(&self, ends: &Ends) -> Result<Count> {
        let (count, ends) = (Count::undefined(&self.context)?, ends.view());
        let last =
            functor!([ends: [u64]] |(): ()| if ends.len() == 0 { 0 } else { ends[ends.len() - 1] });
        self.copy_erased(&constant((), 1).transform(last), &&count, 2)?;
        Ok(count)
    }

    pub(super) fn expansion<'a>(&self, ends: &'a Ends, capacity: usize) -> Result<Expansion<'a>> {
        let (block, kind) = (u64::from(Expanded::BLOCK), counter_kind(bound(ends.counts)?));
        let blocks = capacity.div_ceil(block as usize) + 1;
        let firsts = Column::new(&self.context, vec![kind], blocks)?;
        let starts = counter(0, blocks).transform(functor!([block: u64] |n: u64| n * block));
        self.search::<u64>(&ends.view(), &starts, &Ascending, Sought::UpperBound(kind), &firsts)?;
        Ok(Expansion { ends, firsts, capacity })
    }
}
