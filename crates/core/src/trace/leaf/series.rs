//! The pieces of the maths functions that Impel computes itself: scaling by powers of two, and series for
//! small arguments. They take `f32` and `f64`.

use super::Leaf;
use crate::Kind;

pub(super) fn factorial(n: u32) -> f64 {
    (1..=n).map(f64::from).product()
}

impl Leaf {
    /// The polynomial in `self` with these `coefficients`, the constant one first.
    pub(super) fn polynomial(self, coefficients: impl DoubleEndedIterator<Item = f64>) -> Self {
        let from_highest = coefficients.rev().map(|coefficient| self.float(coefficient));
        from_highest.reduce(|sum, coefficient| sum * self + coefficient).expect("there are terms")
    }

    fn exponent_bias(self) -> i32 {
        if self.kind == Kind::F32 { f32::MAX_EXP - 1 } else { f64::MAX_EXP - 1 }
    }

    /// A finite magnitude that is not zero, as a number in [1, 2) and an `i32` power of two.
    pub(super) fn split_exponent(self) -> (Self, Self) {
        let (significand, exponent) = self.decompose();
        let bias = Self::word(self.exponent_bias() as u32);
        let spare_bits = Self::word(self.kind.bits() - self.fraction_bits() - 1);
        let subnormal_shift = significand.leading_zeros() - spare_bits;
        let power = (exponent - subnormal_shift - bias).cast(Kind::I32);
        (self.compose(significand << subnormal_shift, bias), power)
    }

    /// `self` times two to an `i32` `power`. It takes two steps, since that factor alone may be out of range.
    pub(super) fn scaled(self, power: Self) -> Self {
        let bias = self.exponent_bias();
        let power = power.max(power.number(2 - 2 * bias)).min(power.number(2 * bias));
        let one = self.float(1.0).decompose().0;
        let factor = |power: Self| self.compose(one, (power + power.number(bias)).cast(Kind::U32));
        let half = power >> Self::word(1);
        self * factor(half) * factor(power - half)
    }

    /// `exp(self) - 1`, for a magnitude of up to a half.
    pub(super) fn small_exp_m1(self) -> Self {
        let degree = if self.kind == Kind::F32 { 9 } else { 15 };
        self + self * self * self.polynomial((2..=degree).map(|n| 1.0 / factorial(n)))
    }

    /// `2 atanh(self) - 2 self`, for a magnitude of up to 0.172.
    pub(super) fn twice_atanh_tail(self) -> Self {
        let terms = if self.kind == Kind::F32 { 5 } else { 12 };
        let square = self * self;
        self * square * square.polynomial((1..=terms).map(|n| 2.0 / f64::from(2 * n + 1)))
    }

    /// `ln(1 + self)`, where that sum is within a factor of √2 of 1. It is `2 atanh(ratio)`, and `2 ratio` is
    /// `self - self * ratio`, whose first term is exact.
    pub(super) fn small_ln_1p(self) -> Self {
        let ratio = self / (self.float(2.0) + self);
        self + (ratio.twice_atanh_tail() - self * ratio)
    }
}
