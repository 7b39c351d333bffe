//! Equality of bits.

use impel_core::trace::{Traced, Val};
use impel_core::{Element, Result, encode, for_each_tuple};
use impel_views::{AnyFunctor, Functor, Inline};

use super::bridge::everywhere;

/// An element that is declared to be comparable by its bits: an integer, a `bool`, a tuple or an
/// array of such, or a struct with `#[derive(BitwiseComparable)]`.
///
/// Floats, and types with floats in them, have it only with `FLOATS` set, which
/// [`bitwise_eq_floats`](bitwise_eq_floats()) and [`BitwiseEqualFloats`] ask for.
///
/// ```
/// use impel::kernel::{BitwiseComparable, bitwise_eq};
/// use impel::prelude::*;
///
/// #[derive(Clone, Copy, Element, BitwiseComparable)]
/// struct Edge(u32, u32);
///
/// assert!(bitwise_eq(Edge(1, 2), Edge(1, 2)));
/// ```
///
/// A struct must be declared, and cannot have padding, and floats need the opt-in:
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, impel::Element)]
/// struct Edge(u32, u32);
/// impel::kernel::bitwise_eq(Edge(1, 2), Edge(1, 2));
/// ```
///
/// ```compile_fail,E0080
/// #[derive(Clone, Copy, impel::Element, impel::kernel::BitwiseComparable)]
/// struct Padded(u64, u32);
/// ```
///
/// ```compile_fail,E0080
/// #[derive(Clone, Copy, impel::Element, impel::kernel::BitwiseComparable)]
/// struct Pair<T>(u64, T);
/// impel::kernel::bitwise_eq(Pair(1, 2u32), Pair(1, 2));
/// ```
///
/// ```compile_fail,E0277
/// impel::kernel::bitwise_eq((1u32, 0.0f32), (1, -0.0));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not declared comparable by its bits",
    note = "a struct needs `#[derive(BitwiseComparable)]`",
    note = "floats need `bitwise_eq_floats` or `BitwiseEqualFloats`, since by bits a NaN equals itself and 0.0 differs from -0.0"
)]
pub trait BitwiseComparable<const FLOATS: bool = false>: Element {
    /// Fails to compile if the type is, or holds, a struct with padding.
    #[doc(hidden)]
    const UNPADDED: () = ();
}

macro_rules! declare {
    (any: $($Exact:ty),*; opted_in: $($Float:ty),*) => {
        $(impl<const FLOATS: bool> BitwiseComparable<FLOATS> for $Exact {})*
        $(impl BitwiseComparable<true> for $Float {})*
    };
}
declare!(any: bool, u8, i8, u16, i16, u32, i32, u64, i64, usize; opted_in: half::f16, half::bf16, f32, f64);

impl<const FLOATS: bool, T: BitwiseComparable<FLOATS>, const N: usize> BitwiseComparable<FLOATS>
    for [T; N]
{
    const UNPADDED: () = T::UNPADDED;
}

macro_rules! tuple {
    ($($T:ident $n:tt),*) => {
        impl<const FLOATS: bool, $($T: BitwiseComparable<FLOATS>),*> BitwiseComparable<FLOATS> for ($($T,)*) {
            const UNPADDED: () = { $(let () = $T::UNPADDED;)* };
        }
    };
}
for_each_tuple!(tuple);

#[inline]
fn same_bits<T: Element>(a: T, b: T) -> bool {
    let size = size_of::<T>();
    if const { T::LAYOUT.filled_bytes() != size_of::<T>() } {
        // A tuple may have padding, which the device's form leaves out.
        let mut words = Vec::new();
        encode(&[a, b], &mut words);
        return words[..words.len() / 2] == words[words.len() / 2..];
    }
    let a = (&raw const a).cast::<u8>();
    let b = (&raw const b).cast::<u8>();
    // SAFETY: each value has `size` bytes, and none of them is padding.
    unsafe {
        match size {
            4 => a.cast::<u32>().read_unaligned() == b.cast::<u32>().read_unaligned(),
            8 => a.cast::<u64>().read_unaligned() == b.cast::<u64>().read_unaligned(),
            _ => std::slice::from_raw_parts(a, size) == std::slice::from_raw_parts(b, size),
        }
    }
}

macro_rules! functors {
    ($($(#[$doc:meta])* $Name:ident $floats:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $Name;

        impl $Name {
            fn on_host<T: BitwiseComparable<$floats>>(a: T, b: T) -> bool {
                let () = T::UNPADDED;
                same_bits(a, b)
            }

            fn on_device<T: BitwiseComparable<$floats>>(a: Val<T>, b: Val<T>) -> Val<bool> {
                let () = T::UNPADDED;
                a.value().same_bits(b.value())
            }
        }

        impl<T: BitwiseComparable<$floats>> Functor<(T, T)> for $Name {
            type Output = bool;

            fn call(&self, (a, b): (T, T)) -> bool {
                Self::on_host(a, b)
            }

            fn erase_functor(&self) -> Result<AnyFunctor> {
                Ok(AnyFunctor::of::<Self, (T, T)>())
            }
        }

        impl<T: BitwiseComparable<$floats>> Inline<(T, T)> for $Name {
            fn lower(pair: Val<(T, T)>) -> Val<bool> {
                Self::on_device(pair.field(|pair| &pair.0), pair.field(|pair| &pair.1))
            }
        }
    )*};
}

functors! {
    /// [`bitwise_eq`](bitwise_eq()) as a functor.
    BitwiseEqual false;
    /// [`bitwise_eq_floats`](bitwise_eq_floats()) as a functor.
    BitwiseEqualFloats true;
}

mod named {
    pub use super::{BitwiseEqual as bitwise_eq, BitwiseEqualFloats as bitwise_eq_floats};
}

everywhere! { crate::kernel::bitwise::named:
    /// Whether two values have the same bits. Those of 4 or 8 bytes take one comparison.
    fn bitwise_eq<T: BitwiseComparable<false>>(a: T, b: T) -> bool;

    /// [`bitwise_eq`](bitwise_eq()) for types with floats in them. A NaN equals the same NaN, and
    /// `0.0` differs from `-0.0`.
    fn bitwise_eq_floats<T: BitwiseComparable<true>>(a: T, b: T) -> bool;
}
