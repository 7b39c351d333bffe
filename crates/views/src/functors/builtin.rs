//! The built-in functors.

use std::cmp::Ordering;

use impel_core::trace::{Comparison, Traced, Update, Val, Value};
use impel_core::{Arithmetic, ComponentArithmetic, ComponentOrder, Element, Key, Result};

use super::{AnyFunctor, Functor, Inline};

macro_rules! builtin {
    (
        $(#[$doc:meta])* $Name:ident<T: $Bound:ident>($Argument:ty) -> $Output:ty,
        host: |$host_argument:pat_param| $host:expr,
        device: |$device_argument:ident| $device:expr
        $(, unless: $special:expr)?
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $Name;

        impl<T: $Bound> Functor<$Argument> for $Name {
            type Output = $Output;

            fn call(&self, $host_argument: $Argument) -> $Output {
                $host
            }

            fn erase_functor(&self) -> Result<AnyFunctor> {
                let special = None $(.or($special))?;
                Ok(special.unwrap_or_else(AnyFunctor::of::<Self, $Argument>))
            }
        }

        impl<T: $Bound> Inline<$Argument> for $Name {
            fn lower($device_argument: Val<$Argument>) -> Val<$Output> {
                Val::from_value($device)
            }
        }
    };
}

/// Applies `f` to the two operands in `pair`.
fn halves<T: Element, R>(pair: Val<(T, T)>, f: impl FnOnce(Value, Value) -> R) -> R {
    let (a, b) = pair.value().split(T::LAYOUT.kinds().len());
    f(a, b)
}

macro_rules! arithmetic {
    ($($(#[$doc:meta])* $Name:ident $op:ident,)*) => {$(
        builtin! {
            $(#[$doc])* $Name<T: ComponentArithmetic>((T, T)) -> T,
            host: |(a, b)| a.calculate(Arithmetic::$op, b),
            device: |pair| halves(pair, |a, b| a.calculate(Arithmetic::$op, b)),
            unless: (Arithmetic::$op == Arithmetic::Add).then(|| AnyFunctor::sum(T::LAYOUT.kinds()))
        }
    )*};
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $Name:ident $op:ident $token:tt,)*) => {$(
        builtin! {
            $(#[$doc])* $Name<T: Key>((T, T)) -> bool,
            host: |(a, b)| a $token b,
            device: |pair| halves(pair, |a, b| a.compare(Comparison::$op, b)).value()
        }
    )*};
}

builtin! {
    /// `x`.
    Identity<T: Element>(T) -> T,
    host: |x| x,
    device: |x| x.value()
}

builtin! {
    /// `-x`, by component on tuples and glam's vectors. Integers wrap.
    Negate<T: ComponentArithmetic>(T) -> T,
    host: |x| x.negated(),
    device: |x| x.value().negated()
}

builtin! {
    /// The smaller of two [`Key`]s, by component on tuples and glam's vectors, and the first if they
    /// are equal. Floats have the order of a sort, so a NaN loses to any number.
    Minimum<T: ComponentOrder>((T, T)) -> T,
    host: |(a, b)| a.extreme_components(b, Ordering::Less),
    device: |pair| halves(pair, |a, b| a.extreme(b, Ordering::Less)),
    unless: Some(AnyFunctor::of::<Self, (T, T)>().marked_as(Update::Min))
}

builtin! {
    /// The larger of two [`Key`]s, by component on tuples and glam's vectors, and the first if they
    /// are equal. Floats have the order of a sort, so a NaN beats any number.
    Maximum<T: ComponentOrder>((T, T)) -> T,
    host: |(a, b)| a.extreme_components(b, Ordering::Greater),
    device: |pair| halves(pair, |a, b| a.extreme(b, Ordering::Greater)),
    unless: Some(AnyFunctor::of::<Self, (T, T)>().marked_as(Update::Max))
}

arithmetic! {
    /// `a + b`, by component on tuples and glam's vectors. Integers wrap. A reduction or a scan by it
    /// carries `f16` and `bf16` in `f32`, and rounds each result once.
    Plus Add,
    /// `a - b`, by component on tuples and glam's vectors. Integers wrap.
    Minus Sub,
    /// `a * b`, by component on tuples and glam's vectors. Integers wrap.
    Multiplies Mul,
    /// `a / b`, by component on tuples and glam's vectors. Integers wrap, and a divisor of zero is an
    /// error for them.
    Divides Div,
    /// `a % b`, by component on tuples and glam's vectors. It has the sign of `a`.
    Modulus Rem,
}

comparisons! {
    /// Rust's `a == b`, so a NaN equals nothing.
    EqualTo Eq ==,
    /// Rust's `a != b`, so a NaN differs from everything.
    NotEqualTo Ne !=,
    /// Rust's `a < b`: lexicographic on tuples, and false with a NaN.
    Less Lt <,
    /// Rust's `a <= b`: lexicographic on tuples, and false with a NaN.
    LessEqual Le <=,
    /// Rust's `a > b`: lexicographic on tuples, and false with a NaN.
    Greater Gt >,
    /// Rust's `a >= b`: lexicographic on tuples, and false with a NaN.
    GreaterEqual Ge >=,
}
