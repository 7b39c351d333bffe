//! The maths library for `f64`, on a device that has only its arithmetic. Each function need be right only
//! for finite arguments within its domain: `library.rs` selects the other results.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LOG2_E, PI, SQRT_2};

use super::Leaf;
use super::series::factorial;
use crate::Kind;

/// The top 26 bits of ln 2, whose product with a float's exponent is exact, and the rest.
const LN_2_HIGH: f64 = 0.693_147_167_563_438_4;
const LN_2_LOW: f64 = 1.299_650_689_388_988_9e-8;

/// The exponential of a larger magnitude is out of range.
const HUGE_EXPONENT: f64 = 800.0;

fn alternating(n: u32) -> f64 {
    if n.is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// The top 26 bits of `x`. The product of two such numbers is exact.
fn high_half(x: Leaf) -> Leaf {
    let words = x.words();
    Leaf::from_words(x.kind, &[words[0] & Leaf::word(!0 << 27), words[1]])
}

/// `exp(high + low) * 2^doublings`, where `low` is far smaller than `high`, and keeps bits that their sum would lose.
fn exp_of_sum(high: Leaf, low: Leaf, doublings: i32) -> Leaf {
    let is_huge = high.exceeds(HUGE_EXPONENT);
    let high = is_huge.select(high.float(HUGE_EXPONENT).copysign(high), high);
    let low = is_huge.select(high.float(0.0), low);
    let power = (high * high.float(LOG2_E)).round_ties_even();
    let rest = (high - power * high.float(LN_2_HIGH)) + (low - power * high.float(LN_2_LOW));
    let power = power.cast(Kind::I32);
    (high.float(1.0) + rest.small_exp_m1()).scaled(power + power.number(doublings))
}

pub fn exp(x: Leaf) -> Leaf {
    exp_of_sum(x, x.float(0.0), 0)
}

/// `x` as `(1 + offset) * 2^power`, where the first factor is within a factor of √2 of 1.
fn offset_and_power(x: Leaf) -> (Leaf, Leaf) {
    let (significand, power) = x.split_exponent();
    let is_high = x.float(SQRT_2).less(significand);
    let factor = is_high.select(significand * x.float(0.5), significand);
    (factor - x.float(1.0), (power + is_high.cast(Kind::I32)).cast(x.kind))
}

pub fn ln(x: Leaf) -> Leaf {
    let (offset, power) = offset_and_power(x);
    power * x.float(LN_2_HIGH) + (offset.small_ln_1p() + power * x.float(LN_2_LOW))
}

/// `ln(x)` as the sum of a number of 26 bits and a far smaller one, with more precision than one `f64` has.
fn precise_ln(x: Leaf) -> (Leaf, Leaf) {
    let (offset, power) = offset_and_power(x);
    // The series of `small_ln_1p`, with its ratio in two parts.
    let divisor = x.float(2.0) + offset;
    let divisor_high = high_half(divisor);
    let divisor_low = offset - (divisor_high - x.float(2.0));
    let ratio = offset / divisor;
    let ratio_high = high_half(ratio);
    let ratio_low = ((offset - ratio_high * divisor_high) - ratio_high * divisor_low) / divisor;

    let of_power = power * x.float(LN_2_HIGH);
    let leading = ratio_high + ratio_high;
    let rest = ratio.twice_atanh_tail() + (ratio_low + ratio_low + power * x.float(LN_2_LOW));
    let high = high_half(of_power + leading + rest);
    (high, ((of_power - high) + leading) + rest)
}

/// The exponential magnifies the error of the logarithm by up to 700, so the latter is kept in two parts.
pub fn powf(base: Leaf, exponent: Leaf) -> Leaf {
    let (ln_high, ln_low) = precise_ln(base);
    let exponent_high = high_half(exponent);
    let low = (exponent - exponent_high) * ln_high + exponent * ln_low;
    exp_of_sum(exponent_high * ln_high, low, 0)
}

/// The sine and the cosine.
fn sin_cos(x: Leaf) -> (Leaf, Leaf) {
    let (quadrant, rest) = x.quadrant();
    let square = rest * rest;
    let series =
        |odd: u32| square.polynomial((1..=9).map(|n| alternating(n) / factorial(2 * n + odd)));
    let sine = rest + rest * square * series(1);
    let cosine = x.float(1.0) + square * series(0);
    let sine_from = |quadrant: Leaf| {
        let lacks = |bit: u32| (quadrant & Leaf::word(bit)).equals(Leaf::word(0));
        let value = lacks(1).select(sine, cosine);
        lacks(2).select(value, -value)
    };
    let of_magnitude = sine_from(quadrant);
    (x.is_negative().select(-of_magnitude, of_magnitude), sine_from(quadrant + Leaf::word(1)))
}

pub fn sin(x: Leaf) -> Leaf {
    sin_cos(x).0
}

pub fn cos(x: Leaf) -> Leaf {
    sin_cos(x).1
}

pub fn tan(x: Leaf) -> Leaf {
    let (sine, cosine) = sin_cos(x);
    sine / cosine
}

/// The angle of the point `(x, y)`. Symmetries bring it to within 22.5° of zero, where the series serves.
pub fn atan2(y: Leaf, x: Leaf) -> Leaf {
    let one = x.float(1.0);
    let is_steep = x.abs().less(y.abs());
    let slope = is_steep.select(x, y).abs() / is_steep.select(y, x).abs();
    let is_turned = x.float(SQRT_2 - 1.0).less(slope);
    let slope = is_turned.select((slope - one) / (slope + one), slope);
    let square = slope * slope;
    let series = square.polynomial((1..=20).map(|n| alternating(n) / f64::from(2 * n + 1)));
    let angle = slope + slope * square * series;
    let angle = is_turned.select(x.float(FRAC_PI_4) + angle, angle);
    let angle = is_steep.select(x.float(FRAC_PI_2) - angle, angle);
    x.is_negative().select(x.float(PI) - angle, angle).copysign(y)
}

pub fn atan(x: Leaf) -> Leaf {
    atan2(x, x.float(1.0))
}

/// `sqrt(1 - x²)`, with no cancellation near 1.
fn other_leg(x: Leaf) -> Leaf {
    ((x.float(1.0) - x) * (x.float(1.0) + x)).sqrt()
}

pub fn asin(x: Leaf) -> Leaf {
    atan2(x, other_leg(x))
}

pub fn acos(x: Leaf) -> Leaf {
    atan2(other_leg(x), x)
}

/// `exp(|x|) / 2`, which is in range for slightly larger arguments than the exponential is.
fn half_exp(x: Leaf) -> Leaf {
    exp_of_sum(x.abs(), x.float(0.0), -1)
}

/// The magnitude of the result.
pub fn sinh(x: Leaf) -> Leaf {
    let square = x * x;
    let small = x + x * square * square.polynomial((1..=9).map(|n| 1.0 / factorial(2 * n + 1)));
    let half = half_exp(x);
    x.exceeds(1.0).select(half - x.float(0.25) / half, small)
}

pub fn cosh(x: Leaf) -> Leaf {
    let half = half_exp(x);
    half + x.float(0.25) / half
}

/// The magnitude of the result.
pub fn tanh(x: Leaf) -> Leaf {
    let excess = (x + x).abs().exp_m1();
    excess / (excess + x.float(2.0))
}
