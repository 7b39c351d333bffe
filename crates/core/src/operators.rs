//! Rust's operators and conversions, as functors have them: each with its meaning on the host, where
//! integers wrap, and its code on the device. `#[functor]` on an `impl Add` implements [`AddInFunctors`].
//!
//! A body calls each through a second trait, such as [`AddOperands`], that has the result as a parameter.
//! If the `impl` is missing, rustc then reports that once, and not again for the associated type.
#![expect(missing_docs, reason = "each item is named after the one in `std` that it stands for")]

use std::ops;

use crate::trace::{Comparison, Place, Traced, Val};
use crate::{Arithmetic, Bits, Element, Integer, Key, Number, Primitive, Widest};

macro_rules! binary {
    ($($Trait:ident $Operands:ident $message:literal $note:literal,
        $Assign:ident $assign_message:literal $assign_note:literal;)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, note = $note)]
        pub trait $Trait<Rhs = Self>: Sized {
            type Output: Element;
            fn on_host(left: Self, right: Rhs) -> Self::Output;
            fn on_device(left: Val<Self>, right: Val<Rhs>) -> Val<Self::Output>;
        }

        #[diagnostic::on_unimplemented(
            message = $message,
            label = "if these are numbers of two types, cast one with `as`",
            note = $note
        )]
        pub trait $Operands<Rhs, Output>: Sized {
            fn on_host(left: Self, right: Rhs) -> Output;
            fn on_device(left: Val<Self>, right: Val<Rhs>) -> Val<Output>;
        }

        #[diagnostic::do_not_recommend]
        impl<T: $Trait<Rhs, Output = Output>, Rhs, Output> $Operands<Rhs, Output> for T {
            #[inline]
            fn on_host(left: T, right: Rhs) -> Output {
                <T as $Trait<Rhs>>::on_host(left, right)
            }

            fn on_device(left: Val<T>, right: Val<Rhs>) -> Val<Output> {
                <T as $Trait<Rhs>>::on_device(left, right)
            }
        }

        /// Its functions return what is assigned.
        #[diagnostic::on_unimplemented(message = $assign_message, note = $assign_note)]
        pub trait $Assign<Rhs = Self>: Sized {
            fn on_host(left: Self, right: Rhs) -> Self;
            fn on_device(left: Val<Self>, right: Val<Rhs>) -> Val<Self>;
        }
    )*};
}

binary! {
    AddInFunctors AddOperands "a functor cannot use `{Self} + {Rhs}`" "put `#[impel::functor]` on its `impl Add`",
    AddAssignInFunctors "a functor cannot use `{Self} += {Rhs}`" "put `#[impel::functor]` on its `impl AddAssign`";
    SubInFunctors SubOperands "a functor cannot use `{Self} - {Rhs}`" "put `#[impel::functor]` on its `impl Sub`",
    SubAssignInFunctors "a functor cannot use `{Self} -= {Rhs}`" "put `#[impel::functor]` on its `impl SubAssign`";
    MulInFunctors MulOperands "a functor cannot use `{Self} * {Rhs}`" "put `#[impel::functor]` on its `impl Mul`",
    MulAssignInFunctors "a functor cannot use `{Self} *= {Rhs}`" "put `#[impel::functor]` on its `impl MulAssign`";
    DivInFunctors DivOperands "a functor cannot use `{Self} / {Rhs}`" "put `#[impel::functor]` on its `impl Div`",
    DivAssignInFunctors "a functor cannot use `{Self} /= {Rhs}`" "put `#[impel::functor]` on its `impl DivAssign`";
    RemInFunctors RemOperands "a functor cannot use `{Self} % {Rhs}`" "put `#[impel::functor]` on its `impl Rem`",
    RemAssignInFunctors "a functor cannot use `{Self} %= {Rhs}`" "put `#[impel::functor]` on its `impl RemAssign`";
    ShlInFunctors ShlOperands "a functor cannot use `{Self} << {Rhs}`" "put `#[impel::functor]` on its `impl Shl`",
    ShlAssignInFunctors "a functor cannot use `{Self} <<= {Rhs}`" "put `#[impel::functor]` on its `impl ShlAssign`";
    ShrInFunctors ShrOperands "a functor cannot use `{Self} >> {Rhs}`" "put `#[impel::functor]` on its `impl Shr`",
    ShrAssignInFunctors "a functor cannot use `{Self} >>= {Rhs}`" "put `#[impel::functor]` on its `impl ShrAssign`";
    BitAndInFunctors BitAndOperands "a functor cannot use `{Self} & {Rhs}`" "put `#[impel::functor]` on its `impl BitAnd`",
    BitAndAssignInFunctors "a functor cannot use `{Self} &= {Rhs}`" "put `#[impel::functor]` on its `impl BitAndAssign`";
    BitOrInFunctors BitOrOperands "a functor cannot use `{Self} | {Rhs}`" "put `#[impel::functor]` on its `impl BitOr`",
    BitOrAssignInFunctors "a functor cannot use `{Self} |= {Rhs}`" "put `#[impel::functor]` on its `impl BitOrAssign`";
    BitXorInFunctors BitXorOperands "a functor cannot use `{Self} ^ {Rhs}`" "put `#[impel::functor]` on its `impl BitXor`",
    BitXorAssignInFunctors "a functor cannot use `{Self} ^= {Rhs}`" "put `#[impel::functor]` on its `impl BitXorAssign`";
}

macro_rules! unary {
    ($($Trait:ident $Operands:ident $message:literal $note:literal;)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, note = $note)]
        pub trait $Trait: Sized {
            type Output: Element;
            fn on_host(operand: Self) -> Self::Output;
            fn on_device(operand: Val<Self>) -> Val<Self::Output>;
        }

        #[diagnostic::on_unimplemented(message = $message, note = $note)]
        pub trait $Operands<Output>: Sized {
            fn on_host(operand: Self) -> Output;
            fn on_device(operand: Val<Self>) -> Val<Output>;
        }

        #[diagnostic::do_not_recommend]
        impl<T: $Trait<Output = Output>, Output> $Operands<Output> for T {
            #[inline]
            fn on_host(operand: T) -> Output {
                <T as $Trait>::on_host(operand)
            }

            fn on_device(operand: Val<T>) -> Val<Output> {
                <T as $Trait>::on_device(operand)
            }
        }
    )*};
}

unary! {
    NegInFunctors NegOperands "a functor cannot use `-{Self}`" "put `#[impel::functor]` on its `impl Neg`";
    NotInFunctors NotOperands "a functor cannot use `!{Self}`" "put `#[impel::functor]` on its `impl Not`";
}

#[diagnostic::on_unimplemented(
    message = "a functor cannot index `{Self}` by `{I}`",
    note = "an array takes a `usize`; for a type of your own, put `#[impel::functor]` on its `impl Index`"
)]
pub trait IndexInFunctors<I>: Sized {
    type Output: Element;
    fn on_device(whole: Place<Self>, index: Val<I>) -> Place<Self::Output>;
}

#[diagnostic::on_unimplemented(
    message = "a functor cannot index `{Self}` by `{I}`",
    note = "an array takes a `usize`; for a type of your own, put `#[impel::functor]` on its `impl Index`"
)]
pub trait IndexOperands<I, Output>: Sized {
    fn on_device(whole: Place<Self>, index: Val<I>) -> Place<Output>;
}

#[diagnostic::do_not_recommend]
impl<T: IndexInFunctors<I, Output = Output>, I, Output> IndexOperands<I, Output> for T {
    fn on_device(whole: Place<T>, index: Val<I>) -> Place<Output> {
        <T as IndexInFunctors<I>>::on_device(whole, index)
    }
}

#[diagnostic::on_unimplemented(
    message = "a functor cannot compare `{Self}` by order",
    note = "it can order numbers, `bool`, and tuples and arrays of them; compare a struct's fields"
)]
pub trait OrderOperands: Sized {
    fn on_device(comparison: Comparison, left: Val<Self>, right: Val<Self>) -> Val<bool>;
}

#[diagnostic::do_not_recommend]
impl<T: Key> OrderOperands for T {
    fn on_device(comparison: Comparison, left: Val<T>, right: Val<T>) -> Val<bool> {
        left.value().compare(comparison, right.value())
    }
}

/// Returns `operand`. rustc reports a missing `impl` at an operand, and a call of this gives each the place of its
/// operator in the source.
#[inline]
pub fn at_operator<T>(operand: T) -> T {
    operand
}

#[diagnostic::on_unimplemented(
    message = "a functor cannot convert `{S}` to `{Self}`",
    note = "put `#[impel::functor]` on its `impl From`"
)]
pub trait FromInFunctors<S>: Sized {
    fn on_device(source: Val<S>) -> Val<Self>;
}

/// What `as` takes.
#[diagnostic::on_unimplemented(
    message = "a functor cannot cast `{Self}`",
    note = "`as` takes a number, a `bool`, or an enum that has no fields and derives `Element`"
)]
pub trait CastInFunctors: Sized {
    fn widen(source: Self) -> Widest;
    fn on_device<T: Primitive>(source: Val<Self>) -> Val<T>;
}

/// Implements an operator and its assigning form for primitives.
macro_rules! for_primitives {
    ($($Trait:ident $Assign:ident [$($generics:tt)*] $Rhs:ident: |$a:ident, $b:ident| $host:expr, $device:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $Trait<$Rhs> for T {
            type Output = T;

            #[inline]
            fn on_host($a: T, $b: $Rhs) -> T {
                $host
            }

            fn on_device($a: Val<T>, $b: Val<$Rhs>) -> Val<T> {
                $device
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $Assign<$Rhs> for T {
            #[inline]
            fn on_host($a: T, $b: $Rhs) -> T {
                $host
            }

            fn on_device($a: Val<T>, $b: Val<$Rhs>) -> Val<T> {
                $device
            }
        }
    )*};
}

for_primitives! {
    AddInFunctors AddAssignInFunctors [T: Number] T: |a, b| a.calculate(Arithmetic::Add, b), a + b;
    SubInFunctors SubAssignInFunctors [T: Number] T: |a, b| a.calculate(Arithmetic::Sub, b), a - b;
    MulInFunctors MulAssignInFunctors [T: Number] T: |a, b| a.calculate(Arithmetic::Mul, b), a * b;
    DivInFunctors DivAssignInFunctors [T: Number] T: |a, b| a.calculate(Arithmetic::Div, b), a / b;
    RemInFunctors RemAssignInFunctors [T: Number] T: |a, b| a.calculate(Arithmetic::Rem, b), a % b;
    BitAndInFunctors BitAndAssignInFunctors [T: Bits] T: |a, b| a & b, a & b;
    BitOrInFunctors BitOrAssignInFunctors [T: Bits] T: |a, b| a | b, a | b;
    BitXorInFunctors BitXorAssignInFunctors [T: Bits] T: |a, b| a ^ b, a ^ b;
    ShlInFunctors ShlAssignInFunctors [T: Integer, U: Integer] U:
        |x, by| x << shift_count::<T>(by), x.wrapping_shl(by.cast());
    ShrInFunctors ShrAssignInFunctors [T: Integer, U: Integer] U:
        |x, by| x >> shift_count::<T>(by), x.wrapping_shr(by.cast());
}

fn shift_count<T: Integer>(by: impl Integer) -> usize {
    (by.as_() % T::KIND.bits()) as usize
}

#[diagnostic::do_not_recommend]
impl<T: Number + ops::Neg> NegInFunctors for T {
    type Output = T;

    fn on_host(operand: T) -> T {
        operand.negated()
    }

    fn on_device(operand: Val<T>) -> Val<T> {
        -operand
    }
}

#[diagnostic::do_not_recommend]
impl<T: Bits> NotInFunctors for T {
    type Output = T;

    fn on_host(operand: T) -> T {
        !operand
    }

    fn on_device(operand: Val<T>) -> Val<T> {
        !operand
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element, const N: usize> IndexInFunctors<usize> for [T; N] {
    type Output = T;

    fn on_device(array: Place<Self>, index: Val<usize>) -> Place<T> {
        array.item(index)
    }
}

/// The `From` bound lets rustc infer the type of an unsuffixed literal, as it does on the host.
#[diagnostic::do_not_recommend]
impl<T: Primitive + From<S>, S: Primitive> FromInFunctors<S> for T {
    fn on_device(source: Val<S>) -> Val<T> {
        source.cast()
    }
}

#[diagnostic::do_not_recommend]
impl<S: Primitive> CastInFunctors for S {
    #[inline]
    fn widen(source: S) -> Widest {
        source.to_widest()
    }

    fn on_device<T: Primitive>(source: Val<S>) -> Val<T> {
        source.cast()
    }
}
