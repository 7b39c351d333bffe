//! What the macros put in place of Rust's operators in a functor's host body, so that integers wrap
//! there as they do on the device, in every build profile.
#![expect(missing_docs, reason = "each is named after the operator or method that it replaces")]

use impel_core::{Arithmetic, Integer, Number};

macro_rules! arithmetic {
    ($($name:ident $op:ident),*) => {$(
        #[inline]
        pub fn $name<T: Number>(a: T, b: T) -> T {
            a.calculate(Arithmetic::$op, b)
        }
    )*};
}
arithmetic!(add Add, sub Sub, mul Mul, div Div, rem Rem);

fn shift_count<T: Integer>(by: impl Integer) -> usize {
    (by.as_() % T::KIND.bits()) as usize
}

pub fn shl<T: Integer>(x: T, by: impl Integer) -> T {
    x << shift_count::<T>(by)
}

pub fn shr<T: Integer>(x: T, by: impl Integer) -> T {
    x >> shift_count::<T>(by)
}

pub fn neg<T: Number + std::ops::Neg>(x: T) -> T {
    x.negated()
}

pub fn abs<T: Number>(x: T) -> T {
    x.magnitude()
}

pub fn div_euclid<T: Number>(a: T, b: T) -> T {
    a.euclidean_quotient(b)
}

pub fn rem_euclid<T: Number>(a: T, b: T) -> T {
    let rest = rem(a, b);
    if rest < T::zero() { add(rest, abs(b)) } else { rest }
}

/// `std` panics if `low > high` or a bound is a NaN. This tests `low` first, as the device does.
pub fn clamp<T: Number>(x: T, low: T, high: T) -> T {
    if x < low {
        low
    } else if high < x {
        high
    } else {
        x
    }
}

pub fn pow<T: Integer>(x: T, exponent: u32) -> T {
    (0..u32::BITS).rev().fold(T::one(), |power, bit| {
        mul(mul(power, power), if exponent >> bit & 1 == 1 { x } else { T::one() })
    })
}

fn is_nan<T: Number>(x: T) -> bool {
    x.partial_cmp(&x).is_none()
}

/// `std` leaves the choice between `0.0` and `-0.0` open. This takes the first, as the device does.
pub fn min<T: Number>(a: T, b: T) -> T {
    if b < a || is_nan(a) { b } else { a }
}

pub fn max<T: Number>(a: T, b: T) -> T {
    if a < b || is_nan(a) { b } else { a }
}
