//! The natural order of elements, on the host.

use std::cmp::Ordering;

use half::{bf16, f16};

use crate::{Element, for_each_tuple};

/// An element with a natural order, in which it can be sorted and searched: a number, a `bool`, a
/// tuple, an array or an `Option` of such, or a struct with `#[derive(RadixKey)]`.
///
/// Those order lexicographically, and `None` comes first. Among floats, `-0.0` equals `0.0`, and all NaNs are
/// equal and above infinity.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no natural order on a device",
    note = "derive `RadixKey` for a struct, or order it with `Ascending.on(key)`"
)]
pub trait RadixKey: Element {
    /// The unsigned integers that order as it does: one for each number or `bool` in it.
    type Radix: Key + Ord;

    #[doc(hidden)]
    fn to_radix(self) -> Self::Radix;
}

/// What Rust's comparison operators take in a functor: a number, a `bool`, or a tuple or
/// an array of such.
#[diagnostic::on_unimplemented(
    message = "a functor cannot compare `{Self}`",
    note = "it can compare numbers, `bool`, and tuples and arrays of them; compare a struct's fields"
)]
pub trait Key: RadixKey + PartialOrd {
    /// For each leaf, `other`'s if it compares as `wanted` to `self`'s, and else `self`'s: the
    /// minimum or maximum by component.
    #[doc(hidden)]
    fn extreme(self, other: Self, wanted: Ordering) -> Self {
        if other.to_radix().cmp(&self.to_radix()) == wanted { other } else { self }
    }
}

/// What `Minimum` and `Maximum` take: a [`Key`], or one of glam's vectors.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no minimum or maximum by component",
    note = "numbers, `bool`, tuples and arrays of them, and glam's vectors have; for any other type, pass a `functor!`"
)]
pub trait ComponentOrder: Element {
    /// See [`Key::extreme`].
    fn extreme_components(self, other: Self, wanted: Ordering) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Key> ComponentOrder for T {
    fn extreme_components(self, other: Self, wanted: Ordering) -> Self {
        self.extreme(other, wanted)
    }
}

macro_rules! numbers {
    ($($($T:ty => $Radix:ty),* : |$x:ident| $radix:expr;)*) => {$($(
        impl Key for $T {}

        impl RadixKey for $T {
            type Radix = $Radix;

            fn to_radix(self) -> $Radix {
                let $x = self;
                $radix
            }
        }
    )*)*};
}

numbers! {
    bool => u32: |x| x.into();
    u8 => u8, u16 => u16, u32 => u32, u64 => u64, usize => usize: |x| x;
    i8 => u8, i16 => u16, i32 => u32, i64 => u64: |x| (x ^ Self::MIN).cast_unsigned();
    f16 => u16, bf16 => u16, f32 => u32, f64 => u64: |x| {
        let zero = !(Self::Radix::MAX >> 1);
        match (x.is_nan(), x < Self::default()) {
            (true, _) => Self::Radix::MAX,
            (_, true) => !x.to_bits(),
            _ => x.to_bits() | zero,
        }
    };
}

macro_rules! tuple {
    ($($T:ident $n:tt),*) => {
        impl<$($T: RadixKey),*> RadixKey for ($($T,)*) {
            type Radix = ($($T::Radix,)*);

            fn to_radix(self) -> Self::Radix {
                ($(self.$n.to_radix(),)*)
            }
        }

        impl<$($T: Key),*> Key for ($($T,)*) {
            fn extreme(self, other: Self, wanted: Ordering) -> Self {
                ($(self.$n.extreme(other.$n, wanted),)*)
            }
        }
    };
}
for_each_tuple!(tuple);

impl<T: RadixKey, const N: usize> RadixKey for [T; N] {
    type Radix = [T::Radix; N];

    fn to_radix(self) -> Self::Radix {
        self.map(T::to_radix)
    }
}

impl<T: RadixKey> RadixKey for Option<T> {
    type Radix = (u32, T::Radix);

    fn to_radix(self) -> Self::Radix {
        (self.is_some().into(), self.unwrap_or_else(T::zeroed).to_radix())
    }
}

impl<T: Key, const N: usize> Key for [T; N] {
    fn extreme(self, other: Self, wanted: Ordering) -> Self {
        std::array::from_fn(|n| self[n].extreme(other[n], wanted))
    }
}
