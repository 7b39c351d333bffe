//! The elements that have one leaf, and their arithmetic on the host.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use half::{bf16, f16};

use crate::{Element, Key, Kind, Layout, OneColumn};

mod sealed {
    pub trait Sealed {}
}

/// A number or a `bool`.
pub trait Primitive: Key + Element<Columns = OneColumn<Self>> + sealed::Sealed {
    #[doc(hidden)]
    const KIND: Kind;
    /// The first half of `as`, which loses nothing.
    #[doc(hidden)]
    fn to_widest(self) -> Widest;
}

/// The exact value of any [`Primitive`].
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each is named after its sort of number")]
pub enum Widest {
    Integer(i128),
    Float(f64),
}

/// An operator on two numbers of one type. Integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named after its operator")]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
}

/// What `Plus` and the other built-in operators take: a [`Numeric`], one of glam's vectors, or a tuple
/// or an array of such.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number, one of glam's vectors, or a tuple or an array of them",
    note = "for any other type, pass a functor such as `functor!(|a: T, b: T| a + b)`"
)]
pub trait ComponentArithmetic: Element {
    #[doc(hidden)]
    fn calculate(self, op: Arithmetic, other: Self) -> Self;
    #[doc(hidden)]
    fn negated(self) -> Self;
}

/// A number, or a tuple or an array of them, on which arithmetic works by component.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number, or a tuple or an array of numbers"
)]
pub trait Numeric: Key + ComponentArithmetic {}

/// An integer or a float. Bound a generic functor by this to do arithmetic in it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number that a functor can calculate with",
    note = "numbers are the integers of up to 64 bits, `usize`, `f16`, `bf16`, `f32` and `f64`"
)]
pub trait Number: Primitive + Numeric + num_traits::Num + Default {
    /// `index as Self`.
    #[doc(hidden)]
    fn from_index(index: usize) -> Self;
    /// The second half of `as`. A half is rounded to `f32` first, as it is on a device.
    #[doc(hidden)]
    fn from_widest(number: Widest) -> Self;
    /// The absolute value, wrapping.
    #[doc(hidden)]
    fn magnitude(self) -> Self;
    /// `div_euclid`, wrapping.
    #[doc(hidden)]
    fn euclidean_quotient(self, divisor: Self) -> Self;
}

/// An integer or a `bool`: what `&`, `|`, `^` and `!` work on.
pub trait Bits:
    Primitive
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
{
}

/// An integer of 8, 16, 32 or 64 bits, or `usize`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer that a device has")]
pub trait Integer: Number + Bits + num_traits::PrimInt + num_traits::AsPrimitive<u32> {
    /// The unsigned integer of the same width.
    #[doc(hidden)]
    type Unsigned: Integer;

    /// The integer as a position, if it lies in `0..len`.
    #[doc(hidden)]
    fn to_position(self, len: usize) -> Option<usize> {
        self.to_usize().filter(|&position| position < len)
    }
}

/// `f16`, `bf16`, `f32` or `f64`.
pub trait Float: Number + num_traits::Float {
    /// The unsigned integer of the same width.
    #[doc(hidden)]
    type Bits: Integer;
}

macro_rules! primitive {
    ($T:ty, $kind:expr, |$x:ident| $widest:expr) => {
        impl sealed::Sealed for $T {}

        impl Primitive for $T {
            const KIND: Kind = $kind;

            fn to_widest(self) -> Widest {
                let $x = self;
                $widest
            }
        }

        // SAFETY: it is one leaf of that kind.
        unsafe impl Element for $T {
            const LAYOUT: Layout = Layout::Leaf($kind);
            type Columns = OneColumn<Self>;
        }
    };
}

macro_rules! integer {
    ($T:ty, $kind:expr, $Unsigned:ty) => {
        primitive!($T, $kind, |x| Widest::Integer(x as i128));

        impl Numeric for $T {}

        impl ComponentArithmetic for $T {
            #[inline]
            fn calculate(self, op: Arithmetic, other: Self) -> Self {
                match op {
                    Arithmetic::Add => self.wrapping_add(other),
                    Arithmetic::Sub => self.wrapping_sub(other),
                    Arithmetic::Mul => self.wrapping_mul(other),
                    Arithmetic::Div => self.wrapping_div(other),
                    Arithmetic::Rem => self.wrapping_rem(other),
                }
            }

            fn negated(self) -> Self {
                self.wrapping_neg()
            }
        }

        impl Number for $T {
            fn from_index(index: usize) -> Self {
                index as Self
            }

            fn from_widest(number: Widest) -> Self {
                match number {
                    Widest::Integer(number) => number as Self,
                    Widest::Float(number) => number as Self,
                }
            }

            fn magnitude(self) -> Self {
                self.abs_diff(0) as Self
            }

            fn euclidean_quotient(self, divisor: Self) -> Self {
                self.wrapping_div_euclid(divisor)
            }
        }

        impl Bits for $T {}

        impl Integer for $T {
            type Unsigned = $Unsigned;
        }
    };
}

macro_rules! float {
    ($T:ty, $kind:expr, $Bits:ty, |$number:ident| $rounded:expr) => {
        primitive!($T, $kind, |x| Widest::Float(x.into()));

        impl Numeric for $T {}

        impl ComponentArithmetic for $T {
            #[inline]
            fn calculate(self, op: Arithmetic, other: Self) -> Self {
                match op {
                    Arithmetic::Add => self + other,
                    Arithmetic::Sub => self - other,
                    Arithmetic::Mul => self * other,
                    Arithmetic::Div => self / other,
                    Arithmetic::Rem => self % other,
                }
            }

            fn negated(self) -> Self {
                -self
            }
        }

        impl Number for $T {
            fn from_index($number: usize) -> Self {
                $rounded
            }

            fn from_widest(number: Widest) -> Self {
                match number {
                    Widest::Integer($number) => $rounded,
                    Widest::Float($number) => $rounded,
                }
            }

            fn magnitude(self) -> Self {
                num_traits::Float::abs(self)
            }

            fn euclidean_quotient(self, divisor: Self) -> Self {
                let quotient = num_traits::Float::trunc(self / divisor);
                let was_rounded_up = self % divisor < Self::default();
                if was_rounded_up { quotient - divisor.signum() } else { quotient }
            }
        }

        impl Float for $T {
            type Bits = $Bits;
        }
    };
}

primitive!(bool, Kind::Bool, |x| Widest::Integer(x.into()));
impl Bits for bool {}
integer!(u8, Kind::U8, u8);
integer!(i8, Kind::I8, u8);
integer!(u16, Kind::U16, u16);
integer!(i16, Kind::I16, u16);
integer!(u32, Kind::U32, u32);
integer!(i32, Kind::I32, u32);
integer!(u64, Kind::U64, u64);
integer!(i64, Kind::I64, u64);
integer!(usize, Kind::USIZE, usize);
float!(f16, Kind::F16, u16, |number| Self::from_f32(number as f32));
float!(bf16, Kind::BF16, u16, |number| Self::from_f32(number as f32));
float!(f32, Kind::F32, u32, |number| number as Self);
float!(f64, Kind::F64, u64, |number| number as Self);
