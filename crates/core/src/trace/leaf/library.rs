//! The functions of the maths library.
//!
//! Vulkan leaves them undefined for NaNs, for infinities and outside their domains. Without IEEE
//! floats, the results that IEEE 754 gives there are selected by the arguments' bits.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use cubecl::ir::Arithmetic as Op;

use super::{Leaf, double};
use crate::Kind;
use crate::trace::{capabilities, ir};

impl Leaf {
    /// Whether the device's library serves this leaf. Vulkan has one for `f32` alone.
    fn has_library(self) -> bool {
        self.kind != Kind::F64 || capabilities().float64_functions
    }

    /// Whether it also gives IEEE 754's special results.
    fn has_ieee_library(self) -> bool {
        self.has_library() && capabilities().ieee_floats
    }

    /// The device's function `op`, or else Impel's `own`. Where their special results are undefined,
    /// `fix_up` takes theirs and returns the correct result for every argument except a NaN.
    fn library_function(
        self,
        op: ir::Unary<Op>,
        own: fn(Self) -> Self,
        fix_up: impl FnOnce(Self) -> Self,
    ) -> Self {
        let result = if self.has_library() { self.unary(op) } else { own(self) };
        if self.has_ieee_library() { result } else { self.is_nan().select(self, fix_up(result)) }
    }

    /// The device's function `op` of two arguments, or else Impel's `own`.
    fn binary_function(self, op: ir::Binary<Op>, own: fn(Self, Self) -> Self, other: Self) -> Self {
        if self.has_library() { self.binary(op, other) } else { own(self, other) }
    }

    pub(super) fn nan_if(self, undefined: Self) -> Self {
        undefined.select(self.float(f64::NAN), self)
    }

    fn is_below_zero(self) -> Self {
        self.is_negative() & !self.is_zero()
    }

    pub(super) fn exceeds(self, magnitude: f64) -> Self {
        self.float(magnitude).less(self.abs())
    }

    /// Whether the exponential of the magnitude overflows, with room to spare.
    fn overflows_exp(self) -> Self {
        self.exceeds(if self.kind == Kind::F32 { 128.0 } else { 1024.0 })
    }

    pub fn sqrt(self) -> Self {
        let root = self.unary(Op::Sqrt);
        if capabilities().ieee_floats {
            return root;
        }
        (self.is_zero() | !self.is_finite()).select(self, root).nan_if(self.is_below_zero())
    }

    pub fn exp(self) -> Self {
        self.library_function(Op::Exp, double::exp, |power| {
            let limit = self.is_negative().select(self.float(0.0), self.float(f64::INFINITY));
            self.overflows_exp().select(limit, power)
        })
    }

    pub fn ln(self) -> Self {
        self.library_function(Op::Log, double::ln, |logarithm| {
            let logarithm = self.is_zero().select(self.float(f64::NEG_INFINITY), logarithm);
            self.is_infinite().select(self, logarithm).nan_if(self.is_below_zero())
        })
    }

    /// The logarithm to `base`, where `scale` is `1 / ln(base)`. The IR has only the natural
    /// logarithm, so exact powers of the base are detected and give whole numbers, as they do on
    /// the host.
    pub fn logarithm(self, base: f64, scale: f64) -> Self {
        let estimate = self.ln() * self.float(scale);
        let whole = estimate.round_ties_even();
        let power = self.float(base).power(whole.abs().cast(Kind::U32));
        let power = whole.is_negative().select(self.float(1.0) / power, power);
        power.equals(self).select(whole, estimate)
    }

    pub fn sin(self) -> Self {
        self.library_function(Op::Sin, double::sin, |y| {
            self.is_zero().select(self, y).nan_if(self.is_infinite())
        })
    }

    pub fn cos(self) -> Self {
        self.library_function(Op::Cos, double::cos, |y| y.nan_if(self.is_infinite()))
    }

    pub fn tan(self) -> Self {
        self.library_function(Op::Tan, double::tan, |y| {
            self.is_zero().select(self, y).nan_if(self.is_infinite())
        })
    }

    pub fn asin(self) -> Self {
        self.library_function(Op::ArcSin, double::asin, |angle| {
            self.is_zero().select(self, angle).nan_if(self.exceeds(1.0))
        })
    }

    pub fn acos(self) -> Self {
        self.library_function(Op::ArcCos, double::acos, |angle| angle.nan_if(self.exceeds(1.0)))
    }

    pub fn atan(self) -> Self {
        self.library_function(Op::ArcTan, double::atan, |angle| {
            let angle = self.is_zero().select(self, angle);
            self.is_infinite().select(self.float(FRAC_PI_2), angle).copysign(self)
        })
    }

    /// The angle of the point `(x, self)`.
    pub fn atan2(self, x: Self) -> Self {
        let angle = self.binary_function(Op::ArcTan2, double::atan2, x);
        if self.has_ieee_library() {
            return angle;
        }
        let by_side = |left, right| x.is_negative().select(x.float(left), x.float(right));
        let angle = (x.is_zero() | self.is_infinite()).select(x.float(FRAC_PI_2), angle);
        let angle = (self.is_zero() | x.is_infinite()).select(by_side(PI, 0.0), angle);
        let diagonal = by_side(3.0 * FRAC_PI_4, FRAC_PI_4);
        let angle = (self.is_infinite() & x.is_infinite()).select(diagonal, angle);
        angle.copysign(self).nan_if(self.is_nan() | x.is_nan())
    }

    pub fn sinh(self) -> Self {
        self.library_function(Op::Sinh, double::sinh, |y| {
            self.overflows_exp().select(self.float(f64::INFINITY), y).copysign(self)
        })
    }

    pub fn cosh(self) -> Self {
        self.library_function(Op::Cosh, double::cosh, |y| {
            self.overflows_exp().select(self.float(f64::INFINITY), y)
        })
    }

    /// Some drivers divide one infinity by another for a large argument.
    pub fn tanh(self) -> Self {
        self.library_function(Op::Tanh, double::tanh, |y| {
            self.exceeds(20.0).select(self.float(1.0), y).copysign(self)
        })
    }

    /// Vulkan's `pow` is undefined unless the base is positive, so the sign is handled here too.
    pub fn powf(self, exponent: Self) -> Self {
        if self.has_ieee_library() {
            return self.binary(Op::Powf, exponent);
        }
        let [zero, half, one] = [0.0, 0.5, 1.0].map(|value| self.float(value));
        let base = self.abs();
        let vanishes = base.less(one) ^ exponent.is_negative();
        let limit = vanishes.select(zero, self.float(f64::INFINITY));
        let is_limit = base.is_zero() | base.is_infinite() | exponent.is_infinite();
        let magnitude =
            is_limit.select(limit, base.binary_function(Op::Powf, double::powf, exponent));
        let magnitude = base.equals(one).select(one, magnitude);

        let is_whole = |x: Self| x.trunc().equals(x);
        let is_odd = is_whole(exponent) & !is_whole(exponent * half);
        let is_complex = self.is_below_zero() & self.is_finite() & !is_whole(exponent);
        let power = is_odd.select(magnitude.copysign(self), magnitude);
        let power = power.nan_if(is_complex | self.is_nan() | exponent.is_nan());
        (exponent.is_zero() | self.equals(one)).select(one, power)
    }
}
