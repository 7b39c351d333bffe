//! The methods of Rust's numbers, on the device. Each has the name and meaning that `std` gives it.

use std::convert::identity;
use std::f64::consts::{LOG2_E, LOG10_E, PI};

use super::leaf::Leaf;
use super::raise;
use super::val::{Pack, Val};
use crate::{Fault, Float, Integer, Kind, Number, Primitive};

/// Defines methods whose bodies work on leaves. `$prepare` is applied to each operand first.
macro_rules! methods {
    ($Bound:ident, $prepare:path: $(fn $name:ident($x:ident $(, $arg:ident: $Arg:ty)*) -> $Out:ty = $body:expr;)*) => {
        impl<T: $Bound> Val<T> {$(
            #[doc = concat!("Rust's `", stringify!($name), "`.")]
            pub fn $name(self $(, $arg: Val<$Arg>)*) -> Val<$Out> {
                let ($x, $($arg,)*) = ($prepare(self.leaf()), $($prepare($arg.leaf()),)*);
                Val::from_leaf(Leaf::cast($body, <$Out>::KIND))
            }
        )*}
    };
}

impl<T: Primitive> Val<T> {
    /// Rust's `as`.
    pub fn cast<U: Primitive>(self) -> Val<U> {
        Val::from_leaf(self.leaf().cast(U::KIND))
    }
}

impl<T: Float> Val<T> {
    /// The `from_f32` of `f16` and `bf16`.
    pub fn from_f32(value: Val<f32>) -> Self {
        value.cast()
    }

    /// Rust's `from_bits`.
    pub fn from_bits(bits: Val<T::Bits>) -> Self {
        Self::from_leaf(bits.leaf().reinterpret(T::KIND))
    }

    /// Rust's `sin_cos`.
    pub fn sin_cos(self) -> Val<(T, T)> {
        (self.sin(), self.cos()).pack()
    }
}

methods! { Number, identity:
    fn min(x, y: T) -> T = x.min(y);
    fn max(x, y: T) -> T = x.max(y);
    fn clamp(x, low: T, high: T) -> T = x.less(low).select(low, high.less(x).select(high, x));
    fn abs(x) -> T = x.abs();
    fn signum(x) -> T = x.signum();
    fn div_euclid(x, y: T) -> T = x.div_euclid(y);
    fn rem_euclid(x, y: T) -> T = x.rem_euclid(y);
}

methods! { Integer, identity:
    fn wrapping_add(x, y: T) -> T = x + y;
    fn wrapping_sub(x, y: T) -> T = x - y;
    fn wrapping_mul(x, y: T) -> T = x * y;
    fn wrapping_neg(x) -> T = -x;
    fn wrapping_shl(x, by: u32) -> T = x << by;
    fn wrapping_shr(x, by: u32) -> T = x >> by;
    fn saturating_add(x, y: T) -> T = x.saturating_add(y);
    fn saturating_sub(x, y: T) -> T = x.saturating_sub(y);
    fn pow(x, exponent: u32) -> T = x.power(exponent);
    fn abs_diff(x, y: T) -> T::Unsigned = (x.max(y) - x.min(y)).reinterpret(T::KIND.unsigned());
    fn count_ones(x) -> u32 = x.count_ones();
    fn count_zeros(x) -> u32 = (!x).count_ones();
    fn leading_zeros(x) -> u32 = x.leading_zeros();
    fn trailing_zeros(x) -> u32 = x.trailing_zeros();
    fn reverse_bits(x) -> T = x.reverse_bits();
    fn rotate_left(x, by: u32) -> T = x.rotate_left(by);
    fn rotate_right(x, by: u32) -> T = x.rotate_left(-by);
    fn is_power_of_two(x) -> bool = x.count_ones().equals(Leaf::word(1));
    fn div_ceil(x, y: T) -> T = x / y + (!(x % y).equals(x.number(0))).cast(T::KIND);
    fn ilog2(x) -> u32 = {
        let one = x.number(1);
        raise(Fault::OutOfDomain, Val::from_leaf(x.less(one)));
        Leaf::word(T::KIND.bits() - 1) - x.max(one).leading_zeros()
    };
    fn is_multiple_of(x, y: T) -> bool = {
        let zero = x.number(0);
        let divisor = y.max(x.number(1));
        y.equals(zero).select(x, x - x.divide_unchecked(divisor) * divisor).equals(zero)
    };
}

methods! { Float, identity:
    fn to_bits(x) -> T::Bits = x.reinterpret(T::KIND.unsigned());
    fn is_nan(x) -> bool = x.is_nan();
    fn is_finite(x) -> bool = x.is_finite();
    fn is_infinite(x) -> bool = x.is_infinite();
    fn is_sign_negative(x) -> bool = x.is_negative();
    fn is_sign_positive(x) -> bool = !x.is_negative();
    fn copysign(x, sign: T) -> T = x.copysign(sign);
}

methods! {
    Float, Leaf::promoted:
    fn to_f32(x) -> f32 = x;
    fn to_f64(x) -> f64 = x;
    fn floor(x) -> T = x.floor();
    fn ceil(x) -> T = -(-x).floor();
    fn trunc(x) -> T = x.trunc();
    fn round(x) -> T = x.round();
    fn round_ties_even(x) -> T = x.round_ties_even();
    fn fract(x) -> T = x - x.trunc();
    fn recip(x) -> T = x.float(1.0) / x;
    fn sqrt(x) -> T = x.sqrt();
    fn mul_add(x, factor: T, term: T) -> T = x.mul_add(factor, term);
    fn powi(x, exponent: i32) -> T = {
        let power = x.power(exponent.abs().cast(Kind::U32));
        exponent.is_negative().select(x.float(1.0) / power, power)
    };
    fn to_degrees(x) -> T = x * x.float(180.0 / PI);
    fn to_radians(x) -> T = x * x.float(PI / 180.0);
    fn powf(x, y: T) -> T = x.powf(y);
    fn exp(x) -> T = x.exp();
    fn exp2(x) -> T = x.exp2();
    fn exp_m1(x) -> T = x.exp_m1();
    fn cbrt(x) -> T = x.cbrt();
    fn hypot(x, y: T) -> T = x.hypot(y);
    fn ln_1p(x) -> T = x.ln_1p();
    fn ln(x) -> T = x.ln();
    fn log2(x) -> T = x.logarithm(2.0, LOG2_E);
    fn log10(x) -> T = x.logarithm(10.0, LOG10_E);
    fn sin(x) -> T = x.sin();
    fn cos(x) -> T = x.cos();
    fn tan(x) -> T = x.tan();
    fn asin(x) -> T = x.asin();
    fn acos(x) -> T = x.acos();
    fn atan(x) -> T = x.atan();
    fn atan2(y, x: T) -> T = y.atan2(x);
    fn sinh(x) -> T = x.sinh();
    fn cosh(x) -> T = x.cosh();
    fn tanh(x) -> T = x.tanh();
}
