//! A value of a Rust type on the device, with its operators.

use std::marker::PhantomData;
use std::ops;

use super::leaf::{Comparison, Leaf};
use super::value::{Traced, Value};
use crate::{Bits, Element, Integer, Key, Number, encode, for_each_tuple};

/// A `T` that the device computes.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Val<T>(Value, PhantomData<T>);

impl<T: Copy> Traced for Val<T> {
    fn value(self) -> Value {
        self.0
    }

    fn from_value(value: Value) -> Self {
        Self(value, PhantomData)
    }
}

/// A constant, built into the kernel.
pub fn lit<T: Element>(value: T) -> Val<T> {
    let mut words = Vec::new();
    encode(&[value], &mut words);
    let words = words.into_iter().map(|word| Val::from_leaf(Leaf::word(word)));
    Val::from_value(Value::from_words(&T::LAYOUT.kinds(), words))
}

impl<T: Element> From<T> for Val<T> {
    fn from(value: T) -> Self {
        lit(value)
    }
}

impl<T: Element> Val<T> {
    pub(super) fn from_leaf(leaf: Leaf) -> Self {
        Self::from_value(leaf.value())
    }

    /// The value that [`lit`] was given. It panics for any other.
    pub fn constant(self) -> T {
        crate::decode(&self.0.constant_words().expect("it is a constant"))
    }

    pub(super) fn leaf(self) -> Leaf {
        Leaf::from_value(self.0)
    }
}

impl<T: Element, const N: usize> Val<[T; N]> {
    /// `[a, b, c]`.
    pub fn array(items: [Val<T>; N]) -> Self {
        Self::from_value(Value::join(items.map(Val::value)))
    }

    /// The inverse of [`Self::array`].
    pub fn items(self) -> [Val<T>; N] {
        let items = if N == 0 { Vec::new() } else { self.0.parts(N) };
        std::array::from_fn(|n| Val::from_value(items[n]))
    }
}

/// A tuple of [`Val`]s, which can become the `Val` of a tuple.
pub trait Pack {
    /// The tuple of their types.
    type Tuple;
    /// Joins them.
    fn pack(self) -> Val<Self::Tuple>;
}

macro_rules! pack {
    ($($T:ident $n:tt),*) => {
        impl<$($T: Element),*> Pack for ($(Val<$T>,)*) {
            type Tuple = ($($T,)*);

            fn pack(self) -> Val<Self::Tuple> {
                Val::from_value(Value::join([$(self.$n.0),*]))
            }
        }
    };
}
for_each_tuple!(pack);

macro_rules! comparisons {
    ($($method:ident $op:ident),*) => {
        impl<T: Key> Val<T> {$(
            #[doc = concat!("Rust's `", stringify!($method), "`.")]
            pub fn $method(self, other: impl Into<Self>) -> Val<bool> {
                self.0.compare(Comparison::$op, other.into().0)
            }
        )*}
    };
}
comparisons!(eq Eq, ne Ne, lt Lt, le Le, gt Gt, ge Ge);

macro_rules! operators {
    ($Bound:ident: $($Trait:ident $method:ident),*) => {$(
        impl<T: $Bound, R: Into<Self>> ops::$Trait<R> for Val<T> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                Self::from_leaf(ops::$Trait::$method(self.leaf(), other.into().leaf()))
            }
        }
    )*};
}
operators!(Number: Add add, Sub sub, Mul mul, Div div, Rem rem);
operators!(Bits: BitAnd bitand, BitOr bitor, BitXor bitxor);
operators!(Integer: Shl shl, Shr shr);

impl<T: Number> ops::Neg for Val<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::from_leaf(-self.leaf())
    }
}

impl<T: Bits> ops::Not for Val<T> {
    type Output = Self;

    fn not(self) -> Self {
        Self::from_leaf(!self.leaf())
    }
}
