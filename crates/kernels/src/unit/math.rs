//! Integer functions, each written once for the host and the device. `impel::kernel` documents them.
#![expect(missing_docs, reason = "`impel::kernel` documents them")]

use impel_core::Integer;
use impel_core::trace::Val;
use impel_macros::named_functor as functor;

use super::require;

#[functor]
pub fn div_ceil<T: Integer>(a: T, b: T) -> T {
    let quotient = a / b;
    let was_rounded_down = quotient * b != a && (a < T::zero()) == (b < T::zero());
    if was_rounded_down { quotient + T::one() } else { quotient }
}

#[functor]
pub fn div_at_least_one<T: Integer>(a: T, b: T) -> T {
    (a / b).max(T::one())
}

#[functor]
pub fn int_pow<T: Integer>(base: T, exponent: u32) -> T {
    base.pow(exponent)
}

/// The position of the highest set bit, and 0 if there is none.
#[functor]
pub fn highest_bit<T: Integer>(x: T) -> u32 {
    T::one().leading_zeros() - (x | T::one()).leading_zeros()
}

#[functor]
pub fn floor_log2<T: Integer>(x: T) -> u32 {
    require(x > T::zero());
    highest_bit(x)
}

#[functor]
pub fn round_down_to_power_of_two<T: Integer>(x: T) -> T {
    if x > T::zero() { T::one() << highest_bit(x) } else { T::zero() }
}

#[functor]
pub fn nth_root_floor<T: Integer>(x: T, n: u32) -> T {
    let negative = x < T::zero();
    require(n != 0 && (n & 1 == 1 || !negative));
    // The floor of the root of -m is one below minus the floor of the root of m - 1.
    let magnitude = if negative { !x } else { x };
    let n = n.max(1);
    let top = highest_bit(magnitude);
    let mut root = T::zero();
    for bit in (0..=top / n).rev() {
        // Dividing, where multiplying could overflow. Only 1 is tried when n is above `top`.
        let candidate = root | T::one() << bit;
        let mut rest = magnitude;
        for _ in 1..n.min(top + 1) {
            rest /= candidate;
        }
        if candidate <= rest {
            root = candidate;
        }
    }
    if negative { !root } else { root }
}

/// The high half of a product.
#[functor]
pub fn high_product(a: u64, b: u64) -> u64 {
    let a_low = a & 0xffff_ffff;
    let b_low = b & 0xffff_ffff;
    let middle = (a >> 32) * b_low + ((a_low * b_low) >> 32);
    (a >> 32) * (b >> 32) + (middle >> 32) + ((a_low * (b >> 32) + (middle & 0xffff_ffff)) >> 32)
}

/// The whole part of `n` times the fraction whose 128 bits are `high` and `low`.
#[functor]
pub fn scale_by_fraction(n: u64, high: u64, low: u64) -> u64 {
    high_product(n, high) + u64::from(high_product(n, low) > !(n * high))
}

/// A bijection of words in which each bit of the result depends on all the bits of `word`.
pub fn scramble(word: Val<u32>) -> Val<u32> {
    let word = (word ^ word >> 16) * 0x7feb_352du32;
    let word = (word ^ word >> 15) * 0x846c_a68bu32;
    word ^ word >> 16
}
