//! What the macros put in place of Rust's methods, casts and calls in a functor's host body, so that
//! integers wrap there as they do on the device, in every build profile.

use std::ops::Deref;

use impel_core::{Arithmetic, Element, Integer, Number, Widest, for_each_tuple};

/// An element, or a reference to one. `Via` tells the two apart, and rustc infers it.
pub trait Operand<Via> {
    /// The element's type.
    type Value;
    /// The element.
    fn value(operand: Self) -> Self::Value;
}

impl<T: Element> Operand<()> for T {
    type Value = T;

    #[inline]
    fn value(operand: T) -> T {
        operand
    }
}

impl<T: Element> Operand<&'static ()> for &T {
    type Value = T;

    #[inline]
    fn value(operand: &T) -> T {
        *operand
    }
}

impl<T: Element> Operand<&'static mut ()> for &mut T {
    type Value = T;

    #[inline]
    fn value(operand: &mut T) -> T {
        *operand
    }
}

/// `source as T`, where either type may be generic.
#[inline]
pub fn cast<T: Number>(source: Widest) -> T {
    T::from_widest(source)
}

/// The receiver of a method that numbers have in a form that wraps. Any other type's own method is found
/// through `Deref`.
pub struct Receiver<T>(pub T);

impl<T> Deref for Receiver<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

fn is_nan<T: Number>(x: T) -> bool {
    x.partial_cmp(&x).is_none()
}

#[expect(missing_docs, reason = "each is named after the method that it replaces")]
impl<T: Number> Receiver<T> {
    pub fn abs(self) -> T {
        self.0.magnitude()
    }

    pub fn div_euclid(self, divisor: T) -> T {
        self.0.euclidean_quotient(divisor)
    }

    pub fn rem_euclid(self, divisor: T) -> T {
        let rest = self.0.calculate(Arithmetic::Rem, divisor);
        if rest < T::zero() { rest.calculate(Arithmetic::Add, divisor.magnitude()) } else { rest }
    }

    /// `std` panics if `low > high` or a bound is a NaN. This tests `low` first, as the device does.
    pub fn clamp(self, low: T, high: T) -> T {
        match self.0 {
            x if x < low => low,
            x if high < x => high,
            x => x,
        }
    }

    /// `std` leaves the choice between `0.0` and `-0.0` open. This takes the first, as the device does.
    pub fn min(self, other: T) -> T {
        if other < self.0 || is_nan(self.0) { other } else { self.0 }
    }

    pub fn max(self, other: T) -> T {
        if self.0 < other || is_nan(self.0) { other } else { self.0 }
    }
}

impl<T: Integer> Receiver<T> {
    /// `wrapping_pow`.
    pub fn pow(self, exponent: u32) -> T {
        (0..u32::BITS).rev().fold(T::one(), |power, bit| {
            let factor = if exponent >> bit & 1 == 1 { self.0 } else { T::one() };
            power.calculate(Arithmetic::Mul, power).calculate(Arithmetic::Mul, factor)
        })
    }
}

/// The fallbacks for a name that is no `#[functor]`'s. The device body reports that, so these let the host
/// body compile as it is written.
pub trait NameFallback: Copy {
    /// For a name that is called.
    fn __impel_host<A, Arity>(&self, arguments: A) -> Self::Output
    where
        Self: PlainFunction<A, Arity>,
    {
        self.call_with(arguments)
    }

    /// For a name that is passed.
    fn __impel_host_function(&self) -> Self {
        *self
    }
}

impl<T: Copy> NameFallback for T {}

/// A function that takes the `A`, or its parts if it is a tuple. Rustc infers `Arity`.
#[diagnostic::on_unimplemented(
    message = "a functor cannot call this: put `#[impel::functor]` on a function"
)]
pub trait PlainFunction<A, Arity> {
    /// What it returns.
    type Output;
    /// Calls it.
    fn call_with(&self, arguments: A) -> Self::Output;
}

impl<F: Fn() -> R, R> PlainFunction<(), ()> for F {
    type Output = R;

    fn call_with(&self, (): ()) -> R {
        self()
    }
}

macro_rules! plain_function {
    ($T:ident $n:tt) => {
        impl<F: Fn($T) -> R, R, $T> PlainFunction<$T, ($T,)> for F {
            type Output = R;

            fn call_with(&self, argument: $T) -> R {
                self(argument)
            }
        }
    };
    ($($T:ident $n:tt),*) => {
        impl<F: Fn($($T),*) -> R, R, $($T),*> PlainFunction<($($T,)*), ($($T,)*)> for F {
            type Output = R;

            fn call_with(&self, arguments: ($($T,)*)) -> R {
                self($(arguments.$n),*)
            }
        }
    };
}
for_each_tuple!(plain_function);
