//! The choice between the hybrid sort and plain radix passes, from a sample of the keys.
//!
//! A *bucket* is the items whose keys agree above some number of low digits. The hybrid sort skips the
//! passes of those digits, so it needs to know how large the buckets are. Histograms of single digits
//! cannot tell, since digits may depend on each other. So for each number of digits, the sample is hashed
//! by bucket into a count sketch. The pairs that meet there give the mean size of an item's bucket, and a
//! counter that runs high shows a bucket that is far too large.
//!
//! The verdict changes only the speed of a sort, and never its result.

use impel_core::trace::{
    Atomic, Index, SharedAtomics, Traced, Update, Val, Value, Var, ballot, choose, cube_position,
    for_range, lane, lit, select, shuffle_up, sync_cube, sync_memory, unit, when,
};
use impel_core::{Length, Shape, Slot, UniformValue};
use impel_views::{Node, Plan, Port, Radix};

use crate::unit::math::scramble;
use crate::unit::{DIGIT_BITS, DIGITS, PassKey};

/// The words of a [`HybridState`]. Those that the survey writes often have a cache line to themselves.
const SKIPPED_DIGITS: u32 = 0;
const ENDS_IN_SCRATCH: u32 = 1;
const LEFTOVERS: u32 = 2;
const FINISHED_CUBES: u32 = 32;
const VARYING_DIGITS: u32 = 33;
const GIANT_LEVELS: u32 = 64;
const PAIRS: u32 = 96;
const SKETCHES: u32 = 128;

/// The mean number of other keys or ties in an item's bin, up to which a bucket is sorted in about the
/// time of one pass.
const FEW_OTHER_KEYS: f32 = 8.0;
const FEW_TIES: f32 = 24.0;

/// Scratch that starts as zeros, and that the launches of one hybrid sort share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HybridState(pub Slot);

impl HybridState {
    /// The most digits that a survey takes.
    pub const MOST_DIGITS: usize = 31;

    /// The words of scratch, for a survey of this many `samples` of keys that have this many `digits`.
    pub fn words(samples: usize, digits: usize) -> usize {
        SKETCHES as usize + (digits + 1) * samples
    }

    fn word(self, word: u32) -> Atomic {
        self.0.atomic(word.into())
    }

    /// The verdict: how many low digits the passes skip. Zero means that the sort is plain.
    pub(crate) fn skipped_digits(self) -> Atomic {
        self.word(SKIPPED_DIGITS)
    }

    /// Whether an odd number of passes ran.
    pub(crate) fn ends_in_scratch(self) -> Atomic {
        self.word(ENDS_IN_SCRATCH)
    }

    /// How many ranges the bins could not sort.
    pub(crate) fn leftovers(self) -> Atomic {
        self.word(LEFTOVERS)
    }
}

/// A view of `()`. It is as long as `len` if the verdict skips from `least` up to `most` digits, and
/// otherwise empty. Launches that take it as their length do nothing unless they are wanted.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct IfSkipping {
    pub len: Plan,
    pub state: HybridState,
    pub least: Length,
    pub most: Length,
}

impl Node for IfSkipping {
    fn open(&self) -> Port {
        let skipped = self.state.skipped_digits().load();
        let is_wanted = skipped.ge(self.least.get().low()) & skipped.le(self.most.get().low());
        let len = select(is_wanted, self.len.open().len, 0.into());
        Port::new(len, Vec::new()).counted(true).reading(|_| ().value())
    }
}

/// Takes `samples` of the `len` items of `input`, and writes the verdict to `state`. Keys have `digits`
/// digits from `first_bit` on, and the top two are never skipped. `cubes` cubes share the samples
/// evenly, whose number is a power of two.
///
/// `limits` are two `f32`s and a `u32`: the most that the mean size of an item's bucket may be, a factor
/// on the limits of crowding within a bucket, and the number of samples from which a bucket is a giant.
///
/// *Level* 0 of the sketches groups identical items, and level `d + 1` the buckets that leave out `d`
/// digits.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Survey {
    pub shape: Shape,
    pub cubes: Length,
    pub samples: Length,
    pub len: Plan,
    pub input: Plan,
    pub key: PassKey,
    pub first_bit: Length,
    pub digits: u32,
    pub limits: UniformValue,
    pub state: HybridState,
}
super::kernel!(Survey, "survey");

impl Survey {
    fn run(&self) {
        let len = self.len.open().len;
        let cubes = self.cubes.get().low();
        let stride = len.div_rem(self.samples.get()).0;
        when(!stride.eq(0) & cube_position().lt(cubes), || {
            self.sketch(stride);
            sync_memory();
            when(unit().eq(0), || {
                let is_last = self.state.word(FINISHED_CUBES).fetch_add(lit(1)).eq(cubes - 1);
                when(is_last, || self.state.skipped_digits().store(self.verdict(len)));
            });
        });
    }

    /// Adds this cube's samples to the sketches, and its findings to the totals.
    fn sketch(&self, stride: Index) {
        let input = self.input.open();
        let order = self.key.order.open();
        let samples = self.samples.get().low();
        let levels = self.digits + 1;
        let giant = self.limits.get().words()[2];
        let first_key = order.radix(order.key(input.read(0.into())));
        let pairs: Vec<Var<Val<u32>>> = (0..levels).map(|_| Var::new(lit(0))).collect();
        let varying = Var::new(lit(0u32));

        let per_cube = samples / self.cubes.get().low();
        let first = cube_position() * per_cube;
        for_range(first + unit(), first + per_cube, self.shape.units, |number| {
            let random = scramble(number + 1);
            let in_stride = Index::from(scramble(random)).div_rem(stride).1;
            let item = input.read(Index::from(random & (samples - 1)) * stride + in_stride);
            let key = order.radix(order.key(item));
            for n in 0..self.digits {
                let differs = self.digit(&key, n).ne(self.digit(&first_key, n));
                varying.set(varying.get() | differs.cast::<u32>() << n);
            }

            // The atomics on one counter take turns, so a level is left alone once it has a giant.
            let known_giants = self.state.word(GIANT_LEVELS).load();
            let mut giants = lit(0u32);
            let mut counted = Vec::new();
            for (level, hash) in (0u32..).zip(self.hashes(item, &key)) {
                let earlier = Val::<u32>::from_value(shuffle_up(hash.value(), 1));
                let is_common = ballot(lane().ne(0) & earlier.eq(hash)).count_ones().ge(3);
                let counter = Index::from(samples) * level + (hash & (samples - 1)) + SKETCHES;
                let sign = select(hash.ge(1 << 31), lit(u32::MAX), lit(1));
                let add = || self.state.0.atomic(counter).fetch_add(sign);
                let is_left = is_common | (known_giants & 1u32 << level).ne(0);
                counted.push((choose(is_left, || lit(0), add), sign));
                giants = giants | is_common.cast::<u32>() << level;
            }
            for (level, (before, sign)) in (0u32..).zip(counted) {
                let met = before * sign;
                pairs[level as usize].set(pairs[level as usize].get() + met);
                giants = giants | met.cast::<i32>().ge(giant.cast::<i32>()).cast::<u32>() << level;
            }
            let is_news = (giants & !known_giants).ne(0);
            // One lane speaks for those that have seen the same.
            let is_repeat =
                lane().ne(0) & Val::<u32>::from_value(shuffle_up(giants.value(), 1)).eq(giants);
            when(is_news & !is_repeat, || {
                _ = self.state.word(GIANT_LEVELS).update(Update::Or, giants)
            });
        });

        let totals = SharedAtomics::new(levels + 1);
        when(unit().le(levels), || totals.at(unit()).store(lit(0)));
        sync_cube();
        (0..levels).zip(pairs).for_each(|(n, own)| _ = totals.at(lit(n)).fetch_add(own.get()));
        totals.at(lit(levels)).update(Update::Or, varying.get());
        sync_cube();
        when(unit().lt(levels), || {
            self.state.0.atomic((unit() + PAIRS).into()).fetch_add(totals.at(unit()).load());
        });
        when(unit().eq(levels), || {
            self.state.word(VARYING_DIGITS).update(Update::Or, totals.at(unit()).load());
        });
    }

    fn digit(&self, key: &Radix, n: u32) -> Val<u32> {
        key.bits_from(self.first_bit.get().low() + n * DIGIT_BITS) % DIGITS
    }

    /// The hash of an item's group at each level, given its radix `key`.
    fn hashes(&self, item: Value, key: &Radix) -> Vec<Val<u32>> {
        let extend = |hash: Val<u32>, word: Val<u32>| scramble(hash + word + 0x9e37_79b9u32);
        let mapped = self.key.open()(item);
        let mut hashes = vec![lit(0)];
        for n in (1..self.digits).rev() {
            hashes.push(extend(hashes[hashes.len() - 1], self.digit(&mapped, n)));
        }
        hashes.push(key.0.iter().copied().fold(lit(0), extend));
        hashes.push(item.words().into_iter().fold(lit(0), extend));
        hashes.into_iter().skip(1).rev().collect()
    }

    /// The most digits that it pays to skip.
    fn verdict(&self, len: Index) -> Val<u32> {
        let limits = self.limits.get().words();
        let [largest_mean, tolerance] = [0, 1].map(|n| Val::<f32>::from_bits(limits[n]));
        let samples = self.samples.get().low().cast::<f32>();
        let per_pair = len.to_u64().cast::<f32>() * 2.0 / samples / samples;
        let group_size = |level: u32| {
            self.state.word(PAIRS + level).load().cast::<i32>().cast::<f32>() * per_pair
        };
        let bucket_size = |skipped: u32| group_size(skipped + 1);
        let giants = self.state.word(GIANT_LEVELS).load();
        let varying = self.state.word(VARYING_DIGITS).load();
        let ties = bucket_size(0);
        // Many ties also add to the noise of the estimates.
        let few_ties = (ties * 0.02 + FEW_TIES) * tolerance;
        let ties_are_cheap = (ties - group_size(0)).le(few_ties);

        let least = if self.key.cdf.is_some() { self.digits - 2 } else { 2 };
        (least..=self.digits - 2).fold(lit(0), |best, skipped| {
            let size = bucket_size(skipped);
            let fits = (giants & 2u32 << skipped).eq(0) & size.le(largest_mean);
            // A bucket has a bin for each item, which is at most a 256th of the next level's buckets.
            let bins_per_part = (size / DIGITS as f32).max(lit(1.0));
            let other_keys = (bucket_size(skipped - 1) - ties) / bins_per_part;
            let is_even = other_keys.le(tolerance * FEW_OTHER_KEYS) & ties_are_cheap;
            let can_be_refined = (bucket_size(skipped - 2) - ties).le(few_ties);
            // A second round of bins takes about as long as a pass.
            let saved_passes = (varying & ((1u32 << skipped) - 1)).count_ones();
            let pays = saved_passes.ge(select(is_even, lit(2), lit(3)));
            select(fits & can_be_refined & pays, lit(skipped), best)
        })
    }
}
