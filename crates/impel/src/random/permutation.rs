//! A random order that takes no memory: a Feistel network on the positions.

use super::random_bits;
use crate::kernel::{DefineView, floor_log2};
use crate::prelude::{Sequence, functor};
use crate::{Error, Result, View, constant, counter};

/// The view that [`random_permutation`] makes.
#[derive(Clone, Copy, Debug, View)]
#[must_use = "views are lazy"]
pub struct RandomPermutation {
    len: usize,
    seed: u64,
}

/// The numbers below `len`, each once, in a random order that depends on nothing but `len` and
/// `seed`. It takes no memory, so a slice of it samples without replacement at the slice's cost.
///
/// ```
/// # use impel::prelude::*;
/// # let gpu = Device::open()?;
/// let mut order = gpu.collect(random_permutation(5, 42))?.to_vec()?;
/// order.sort();
/// assert_eq!(order, [0, 1, 2, 3, 4]);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias = "shuffle_iterator", alias = "shuffle_copy", alias = "randperm")]
pub fn random_permutation(len: usize, seed: u64) -> RandomPermutation {
    RandomPermutation { len, seed }
}

impl RandomPermutation {
    /// Computes item `index` on the host.
    pub fn get(&self, index: usize) -> Result<u32> {
        super::item(self, index)
    }
}

impl DefineView for RandomPermutation {
    type Item = u32;

    fn define(&self) -> Result<impl View<Item = u32>> {
        Error::check_limit("items to number with `u32`", self.len as u64, 1 << 32)?;
        Ok(shuffled(constant((), self.len), self.len, self.seed)
            .transform(functor!(|i: u64| i as u32)))
    }
}

/// A random permutation of the indices of `positions`, which has at most `max_len` items. The
/// result has `max_len` items, of which only the first `positions.len()` may be read.
pub(crate) fn shuffled(
    positions: impl View<Item = ()> + Copy,
    max_len: usize,
    seed: u64,
) -> impl View<Item = u64> {
    let key = random_bits(seed, 0);
    counter(0, max_len).transform(functor!([positions: [()], key: u64] |i: u64| {
        let len = positions.len() as u64;
        let bits = floor_log2((len - 1) | 8) + 1;
        // The network permutes `0..1 << bits`. Cycle walking restricts that to a permutation of
        // `0..len`.
        let mut position = feistel(i, bits, key);
        while position >= len {
            position = feistel(position, bits, key);
        }
        position
    }))
}

/// A permutation of the integers of `bits` bits. The rounds add and do not XOR, because XOR would
/// give only even permutations.
#[impel::functor]
fn feistel(x: u64, bits: u32, key: u64) -> u64 {
    let low_bits = bits / 2;
    let low_mask = u32::MAX >> (32 - low_bits);
    let high_mask = u32::MAX >> (32 - (bits - low_bits));
    let (mut low, mut high) = (x as u32 & low_mask, (x >> low_bits) as u32);
    for round in 0..12u32 {
        high = (high + round_function(low, key, 2 * round)) & high_mask;
        low = (low + round_function(high, key, 2 * round + 1)) & low_mask;
    }
    (high as u64) << low_bits | low as u64
}

#[impel::functor]
fn round_function(half: u32, key: u64, round: u32) -> u32 {
    let x = ((half + round * 0x9e37_79b9) ^ key as u32) * 0x7feb_352d;
    let x = ((x ^ (x >> 15)) + (key >> 32) as u32) * 0x846c_a68b;
    x ^ (x >> 16)
}
