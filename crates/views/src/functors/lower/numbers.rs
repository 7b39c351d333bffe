//! The methods of numbers. Each is the method of `Val` that has its name.

use impel_core::trace::Val;
use impel_core::{Float, Integer, Number};
use impel_macros::device_methods;

use super::Argument;

/// Defines a trait of methods that forward to `Val`'s, with `$own` beside them.
macro_rules! forward {
    ($Trait:ident $Bound:ident: $($($name:ident)+ ($($arg:ident: $Arg:ty),*) -> $Out:ty;)* { $($own:tt)* }) => {
        forward!(@each $Trait $Bound [$($own)*] $($($name)+ ($($arg: $Arg),*) -> $Out;)*);
    };
    (@each $Trait:ident $Bound:ident [$($done:tt)*]) => {
        #[device_methods($Trait)]
        impl<T: $Bound> T { $($done)* }
    };
    (@each $Trait:ident $Bound:ident [$($done:tt)*] $($name:ident)+ () -> $Out:ty; $($rest:tt)*) => {
        forward!(@each $Trait $Bound [$($done)* $(
            fn $name(this: Val<T>) -> Val<$Out> { this.$name() }
        )+] $($rest)*);
    };
    (@each $Trait:ident $Bound:ident [$($done:tt)*] $($name:ident)+ ($a:ident: $A:ty) -> $Out:ty; $($rest:tt)*) => {
        forward!(@each $Trait $Bound [$($done)* $(
            fn $name(this: Val<T>, $a: Val<$A>) -> Val<$Out> { this.$name($a) }
        )+] $($rest)*);
    };
}

forward! {
    NumberMethods Number:
    abs signum () -> T;
    min max div_euclid rem_euclid (other: T) -> T;
    {
        fn clamp(this: Val<T>, low: Val<T>, high: Val<T>) -> Val<T> {
            this.clamp(low, high)
        }
    }
}

forward! {
    IntegerMethods Integer:
    wrapping_neg reverse_bits () -> T;
    count_ones count_zeros leading_zeros trailing_zeros ilog2 () -> u32;
    is_power_of_two () -> bool;
    wrapping_add wrapping_sub wrapping_mul saturating_add saturating_sub div_ceil (other: T) -> T;
    wrapping_shl wrapping_shr rotate_left rotate_right pow (count: u32) -> T;
    abs_diff (other: T) -> T::Unsigned;
    is_multiple_of (other: T) -> bool;
    {}
}

forward! {
    FloatMethods Float:
    floor ceil trunc round round_ties_even fract recip sqrt cbrt to_degrees to_radians () -> T;
    exp exp2 exp_m1 ln ln_1p log2 log10 sin cos tan asin acos atan sinh cosh tanh () -> T;
    is_nan is_finite is_infinite is_sign_negative is_sign_positive () -> bool;
    to_bits () -> T::Bits;
    to_f32 () -> f32;
    to_f64 () -> f64;
    sin_cos () -> (T, T);
    copysign powf hypot atan2 (other: T) -> T;
    powi (exponent: i32) -> T;
    {
        fn mul_add(this: Val<T>, factor: Val<T>, term: Val<T>) -> Val<T> {
            this.mul_add(factor, term)
        }

        fn from_bits(bits: Val<T::Bits>) -> Val<T> {
            Val::from_bits(bits)
        }

        fn from_f32(number: Val<f32>) -> Val<T> {
            Val::from_f32(number)
        }
    }
}
