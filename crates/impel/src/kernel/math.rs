//! Integer math and radix keys.

use impel_core::{Integer, RadixKey};

use super::bridge::everywhere;

everywhere! { impel_kernels::unit::math:
    /// `a / b`, rounded towards positive infinity. As with `/`, a `b` of zero is an error, and
    /// `MIN / -1` wraps.
    ///
    /// ```
    /// # use impel::kernel::div_ceil;
    /// assert_eq!((div_ceil(u32::MAX, 2), div_ceil(-7, 2)), (1 << 31, -3));
    /// ```
    fn div_ceil<T: Integer>(a: T, b: T) -> T;

    /// `a / b`, but at least 1, and so 1 for any quotient that is zero or negative. A `b` of zero
    /// is an error.
    fn div_at_least_one<T: Integer>(a: T, b: T) -> T;

    /// `base` to the power `exponent`, by squaring. It is exact if the result fits, and else wraps.
    /// Any base to the power 0 is 1.
    fn int_pow<T: Integer>(base: T, exponent: u32) -> T;

    /// The largest integer whose `n`th power is at most `x`. An odd root of a negative number
    /// rounds down. An even root of one is outside the domain, and so is an `n` of zero.
    ///
    /// ```
    /// # use impel::kernel::nth_root_floor;
    /// assert_eq!((nth_root_floor(u32::MAX, 2), nth_root_floor(-9, 3)), (65_535, -3));
    /// ```
    ///
    /// Floats have their own methods:
    ///
    /// ```compile_fail,E0277
    /// impel::kernel::nth_root_floor(2.0f32, 2);
    /// ```
    fn nth_root_floor<T: Integer>(x: T, n: u32) -> T;

    /// The position of the highest set bit. Zero and negative numbers are outside the domain.
    fn floor_log2<T: Integer>(x: T) -> u32;

    /// The largest power of two that is at most `x`, or zero if `x` is zero or negative.
    fn round_down_to_power_of_two<T: Integer>(x: T) -> T;
}

/// The unsigned integers that order as `key` does in a sort: one for each number or `bool` in it.
/// Equal keys, such as `0.0` and `-0.0` or any two NaNs, have the same.
///
/// ```
/// # use impel::kernel::radix_key;
/// assert!(radix_key(-1.5f32) < radix_key(0.0f32));
/// assert_eq!(radix_key((true, -1i64)), (1u32, u64::MAX >> 1));
/// ```
pub fn radix_key<T: RadixKey>(key: T) -> T::Radix {
    key.to_radix()
}

#[doc(hidden)]
pub mod radix_key {
    use impel_core::RadixKey;
    use impel_core::trace::{Traced, Val};

    pub use super::radix_key as on_host;
    use crate::kernel::CubeValue;
    use crate::kernel::bridge::expansion;

    pub fn on_device<T: RadixKey>(key: Val<T>) -> Val<T::Radix> {
        Val::from_value(key.value().to_radix())
    }

    expansion!(expand [T: RadixKey<Radix: CubeValue> + CubeValue] [] (key: T) -> T::Radix { on_device(key) });
}
