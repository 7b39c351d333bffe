//! Elements as `#[cube]` code holds them.

use cubecl::ir::ManagedVariable;
use cubecl::prelude::{CubeType, NativeExpand};
use impel_core::trace::{Traced, Val, Value, raise};
use impel_core::{Element, Fault, Kind, Primitive, for_each_tuple};

/// An element that `#[cube]` code can hold: a 32- or 64-bit number, a `bool`, a tuple of such, or a
/// struct with `#[derive(Element, CubeType, CubeValue)]`.
///
/// A kernel's `usize` has 32 bits. Reading one that does not fit is
/// [`Error::OutOfBounds`](crate::Error::OutOfBounds).
#[diagnostic::on_unimplemented(
    message = "a `#[cube]` kernel cannot hold `{Self}`",
    note = "a struct needs `#[derive(Element, CubeType, CubeValue)]`"
)]
pub trait CubeValue: Element + CubeType {
    #[doc(hidden)]
    fn enter(foreign: Self::ExpandType) -> Value;
    #[doc(hidden)]
    fn leave(value: Value) -> Self::ExpandType;

    /// [`Self::leave`] for the first leaves of `rest`, which it takes off.
    #[doc(hidden)]
    fn leave_first(rest: &mut Value) -> Self::ExpandType {
        let first;
        (first, *rest) = rest.split(Self::LAYOUT.kinds().len());
        Self::leave(first)
    }
}

fn foreign<T: CubeType>(value: Value) -> NativeExpand<T> {
    ManagedVariable::Plain(value.to_foreign()).into()
}

macro_rules! primitives {
    ($($T:ty),*) => {$(
        impl CubeValue for $T {
            fn enter(foreign: NativeExpand<Self>) -> Value {
                Value::from_foreign(Self::KIND, foreign.into_variable())
            }

            fn leave(value: Value) -> NativeExpand<Self> {
                foreign(value)
            }
        }
    )*};
}
primitives!(bool, u32, i32, u64, i64, f32, f64);

impl CubeValue for usize {
    fn enter(foreign: NativeExpand<Self>) -> Value {
        Value::from_foreign(Kind::U32, foreign.into_variable()).cast(Self::KIND)
    }

    fn leave(value: Value) -> NativeExpand<Self> {
        let words = value.cast(Kind::U64).words();
        let [low, high]: [Val<u32>; 2] = words.try_into().expect("a `u64` has two words");
        raise(Fault::OutOfBounds, high.ne(0));
        foreign(low.value())
    }
}

impl CubeValue for () {
    fn enter((): ()) -> Value {
        ().value()
    }

    fn leave(_: Value) {}
}

macro_rules! tuple {
    ($($T:ident $n:tt),*) => {
        impl<$($T: CubeValue),*> CubeValue for ($($T,)*) {
            fn enter(foreign: Self::ExpandType) -> Value {
                Value::join([$($T::enter(foreign.$n)),*])
            }

            fn leave(mut rest: Value) -> Self::ExpandType {
                ($($T::leave_first(&mut rest),)*)
            }
        }
    };
}
for_each_tuple!(tuple);
