//! The maths functions that not every device has, from those that it does.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, SQRT_2};

use super::Leaf;
use crate::Kind;

/// Two to a power of this magnitude is out of the range of any float.
const HUGE_POWER: f64 = 1100.0;

impl Leaf {
    /// The operands are scaled to about 1, so that their squares stay in range.
    pub fn hypot(self, other: Self) -> Self {
        let (_, power) = self.abs().max(other.abs()).split_exponent();
        let x = self.scaled(-power);
        let y = other.scaled(-power);
        let length = (x * x + y * y).sqrt().scaled(power).nan_if(self.is_nan() | other.is_nan());
        (self.is_infinite() | other.is_infinite()).select(self.float(f64::INFINITY), length)
    }

    /// Whole powers are exact.
    pub fn exp2(self) -> Self {
        let power = self.max(self.float(-HUGE_POWER)).min(self.float(HUGE_POWER));
        let whole = power.round_ties_even();
        let factor = self.float(1.0) + ((power - whole) * self.float(LN_2)).small_exp_m1();
        factor.scaled(whole.cast(Kind::I32)).nan_if(self.is_nan())
    }

    pub fn exp_m1(self) -> Self {
        let small = self.is_zero().select(self, self.small_exp_m1());
        self.abs().less(self.float(0.5)).select(small, self.exp() - self.float(1.0))
    }

    pub fn ln_1p(self) -> Self {
        let sum = self.float(1.0) + self;
        let is_small = self.float(FRAC_1_SQRT_2).less(sum) & sum.less(self.float(SQRT_2));
        is_small.select(self.is_zero().select(self, self.small_ln_1p()), sum.ln())
    }

    /// Two steps of Halley's method and one of Newton's, on the argument scaled into [1, 8).
    pub fn cbrt(self) -> Self {
        let (significand, power) = self.split_exponent();
        let root_power = power.div_euclid(power.number(3));
        let cube = significand.scaled(power - root_power * power.number(3));
        let mut root = cube.polynomial([0.8, 0.17].into_iter());
        for _ in 0..2 {
            let cubed = root * root * root;
            root = root * (cubed + cube + cube) / (cubed + cubed + cube);
        }
        let square = root * root;
        let root = root - (square * root - cube) / (self.float(3.0) * square);
        (self.is_finite() & !self.is_zero()).select(root.scaled(root_power).copysign(self), self)
    }
}
