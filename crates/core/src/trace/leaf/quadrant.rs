//! The reduction of an `f64` angle to a quadrant, by Payne and Hanek's method: a product in integers with
//! just those bits of 2/π that matter at the angle's exponent. So an angle of any size loses no precision.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use super::Leaf;
use crate::Kind;

/// The bits of 2/π, highest first, with the binary point after the second word.
#[rustfmt::skip]
const TWO_OVER_PI: [u32; 39] = [
    0, 0,
    0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab, 0xdebbc561,
    0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5, 0x2ebb4484,
    0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f,
    0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b,
    0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046,
];

/// The words of 2/π that one product takes.
const WINDOW: usize = 6;

/// The biased exponent for which the window starts at the table's first bit. Earlier bits than a window's
/// would add only whole turns.
const FIRST_EXPONENT: u32 = 1013;

/// The words of the table from bit `start` on, lowest first.
fn window(start: Leaf) -> Vec<Leaf> {
    let word = Leaf::word;
    let mut words: Vec<Leaf> = TWO_OVER_PI.map(word).into();
    // Each bit of the word's position moves the table by its weight, or leaves it.
    for step in [32, 16, 8, 4, 2, 1] {
        let stays = (start & word(32 * step as u32)).equals(word(0));
        let moved = |at: usize| words.get(at + step).copied().unwrap_or(word(0));
        words = (0..WINDOW + step).map(|at| stays.select(words[at], moved(at))).collect();
    }
    let shift = start & word(31);
    let joined = |pair: &[Leaf]| pair[0] << shift | pair[1] >> word(1) >> (word(31) - shift);
    words.windows(2).rev().map(joined).collect()
}

/// The low words of a product, as many as `long` has. Each number has its lowest word first.
fn low_product(long: &[Leaf], short: &[Leaf]) -> Vec<Leaf> {
    let wide = |word: Leaf| word.cast(Kind::U64);
    let mut product = vec![Leaf::word(0); long.len()];
    for (place, &factor) in short.iter().enumerate() {
        let mut carry = Leaf::word(0);
        for (total, &word) in product[place..].iter_mut().zip(long) {
            let sum = (wide(word) * wide(factor) + wide(*total) + wide(carry)).words();
            *total = sum[0];
            carry = sum[1];
        }
    }
    product
}

impl Leaf {
    /// The magnitude as a `u32` number of right angles, of which only the lowest two bits count, and a rest
    /// of up to half of one, of either sign.
    pub(super) fn quadrant(self) -> (Self, Self) {
        let word = Self::word;
        let (significand, exponent) = self.decompose();
        // This is the number of right angles modulo 4, with two bits before the binary point.
        let angles = low_product(&window(exponent - word(FIRST_EXPONENT)), &significand.words());
        let rounds_up = angles[WINDOW - 1] >> word(29) & word(1);
        let quadrant = (angles[WINDOW - 1] >> word(30)) + rounds_up;

        // The fraction's complement is the distance to the next whole number.
        let fraction_word =
            |at: usize| (angles[at] << word(2) | angles[at - 1] >> word(30)) ^ -rounds_up;
        let mut distance = self.float(0.0);
        for at in WINDOW - 4..WINDOW {
            distance = (distance + fraction_word(at).cast(Kind::F64)) * self.float(0.5f64.powi(32));
        }
        let rest = distance * self.float(FRAC_PI_2);
        let rest = rounds_up.equals(word(0)).select(rest, -rest);
        let is_small = self.abs().less(self.float(FRAC_PI_4));
        (is_small.select(word(0), quadrant), is_small.select(self.abs(), rest))
    }
}
