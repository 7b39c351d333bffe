//! Random numbers that are a function of a seed and a position, so that they need no state.

mod normal;
mod permutation;
mod uniform;

pub use normal::{Normal, NormalFloat, normal};
pub(crate) use permutation::shuffled;
pub use permutation::{RandomPermutation, random_permutation};
pub use uniform::{Uniform, UniformNumber, uniform};
pub(crate) use uniform::{closed, up_to};

use impel_views::erase;

use crate::{Result, Sequence, View};

/// 64 random bits for each `seed` and `index`, the same on the host and on every device. Functors
/// can call it. It is Threefry-2x32 with 20 rounds, and is not for cryptography.
///
/// ```
/// assert_eq!(impel::random_bits(0, 0), 0x99ba_4efe_6b20_0159);
/// ```
#[impel::functor]
pub fn random_bits(seed: u64, index: u64) -> u64 {
    let a = seed as u32;
    let b = (seed >> 32) as u32;
    let c = a ^ b ^ 0x1bd1_1bda;
    let mut state = (index as u32 + a, (index >> 32) as u32 + b);
    state = rounds(state, EVEN, (b, c + 1));
    state = rounds(state, ODD, (c, a + 2));
    state = rounds(state, EVEN, (a, b + 3));
    state = rounds(state, ODD, (b, c + 4));
    state = rounds(state, EVEN, (c, a + 5));
    (state.1 as u64) << 32 | state.0 as u64
}

const EVEN: [u32; 4] = [13, 15, 26, 6];
const ODD: [u32; 4] = [17, 29, 16, 24];

#[impel::functor]
fn rounds(state: (u32, u32), rotations: [u32; 4], key: (u32, u32)) -> (u32, u32) {
    let [first, second, third, fourth] = rotations;
    let (x, y) = round(round(round(round(state, first), second), third), fourth);
    (x + key.0, y + key.1)
}

#[impel::functor]
fn round((x, y): (u32, u32), rotation: u32) -> (u32, u32) {
    (x + y, y.rotate_left(rotation) ^ (x + y))
}

/// A second 64 random bits for item `index`. No view is long enough to reach the index `!index`.
#[impel::functor]
fn more_bits(seed: u64, index: u64) -> u64 {
    random_bits(seed, !index)
}

/// A multiple of 2^-53 from 0 up to but not including 1.
#[impel::functor]
fn fraction(bits: u64) -> f64 {
    (bits >> 11) as f64 * (f64::EPSILON / 2.0)
}

/// Computes one item of a view on the host.
fn item<V: View>(view: &V, index: usize) -> Result<V::Item> {
    let one = view.slice(index..=index);
    erase(&one).and_then(|_| one.fetch(0))
}
