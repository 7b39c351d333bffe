//! Positions and lengths, in 32 bits where that is enough and else in 64.

use std::ops;

use super::leaf::Leaf;
use super::topology::unknown_zero;
use super::tracer::with;
use super::val::Val;
use super::value::{Traced, Value};
use crate::{Kind, Length};

/// A position or a length on the device. All indices of one kernel have the same width.
#[derive(Clone, Copy, Debug)]
pub struct Index(Value);

impl Traced for Index {
    fn value(self) -> Value {
        self.0
    }

    /// Converts an unsigned integer of either width.
    fn from_value(value: Value) -> Self {
        Self(value.cast(Self::kind()))
    }
}

impl Index {
    /// The integer type of indices in the current kernel.
    pub fn kind() -> Kind {
        if with(|tracer| tracer.target.wide) { Kind::U64 } else { Kind::U32 }
    }

    /// A length that no position reaches.
    pub fn endless() -> Self {
        Self(Leaf::limits(Self::kind())[1].value())
    }

    pub(super) fn leaf(self) -> Leaf {
        Leaf::from_value(self.0)
    }

    /// Converts an integer of any type. One that is negative or too large gives [`Self::endless`].
    pub fn saturating_from(integer: Value) -> Self {
        let integer = Leaf::from_value(integer);
        let fits = match integer.kind.words() > Self::kind().words() {
            true => integer.top_word().equals(Leaf::word(0)),
            false => !integer.is_negative(),
        };
        Self(fits.select(integer.cast(Self::kind()), Self::endless().leaf()).value()).opaque()
    }

    /// The same index, which the compiler cannot rewrite. NVRTC 13.0 can turn the 32-bit subscript
    /// `(i + 128) - 1` into the 64-bit `(i - 1) + 128`, which is 2^32 too far where `i` is zero.
    pub fn opaque(self) -> Self {
        match Self::kind() == Kind::U32 && self.leaf().constant().is_none() {
            true => self.low().opaque().into(),
            false => self,
        }
    }

    /// The index as a `usize`, which is a functor's type for a position.
    pub fn to_usize(self) -> Val<usize> {
        Val::from_value(self.0.cast(Kind::USIZE))
    }

    /// The index as a `u64`, which is how kernels store a position or a count on any host.
    pub fn to_u64(self) -> Val<u64> {
        Val::from_value(self.0.cast(Kind::U64))
    }

    /// The low 32 bits.
    pub fn low(self) -> Val<u32> {
        Val::from_value(self.0.cast(Kind::U32))
    }

    /// `self < other`.
    pub fn lt(self, other: impl Into<Self>) -> Val<bool> {
        Val::from_leaf(self.leaf().less(other.into().leaf()))
    }

    /// `self == other`.
    pub fn eq(self, other: impl Into<Self>) -> Val<bool> {
        Val::from_leaf(self.leaf().equals(other.into().leaf()))
    }

    /// The smaller of the two.
    pub fn min(self, other: impl Into<Self>) -> Self {
        Self(self.leaf().min(other.into().leaf()).value())
    }

    /// The larger of the two.
    pub fn max(self, other: impl Into<Self>) -> Self {
        Self(self.leaf().max(other.into().leaf()).value())
    }

    /// `self - other`, or zero if that would be negative.
    pub fn saturating_sub(self, other: impl Into<Self>) -> Self {
        self - self.min(other)
    }

    /// `self + other`, or [`Self::endless`] if that would wrap.
    pub fn saturating_add(self, other: Self) -> Self {
        Self(self.leaf().saturating_add(other.leaf()).value())
    }

    /// The quotient, rounded up. `divisor` is not zero.
    pub fn div_ceil(self, divisor: impl Into<Self>) -> Self {
        let (whole, rest) = self.div_rem(divisor.into());
        whole + (!rest.eq(0)).cast::<u32>()
    }

    /// The quotient and the remainder. `divisor` is not zero.
    pub fn div_rem(self, divisor: Self) -> (Self, Self) {
        let whole = Self(self.leaf().divide_unchecked(divisor.leaf()).value());
        (whole, self - whole * divisor)
    }
}

impl Val<u32> {
    /// The same word, which the compiler cannot trace back to the values that it was made from.
    pub fn opaque(self) -> Self {
        self ^ unknown_zero()
    }
}

impl From<Val<u32>> for Index {
    fn from(value: Val<u32>) -> Self {
        Self::from_value(value.value())
    }
}

impl From<u32> for Index {
    fn from(value: u32) -> Self {
        Val::from(value).into()
    }
}

macro_rules! operators {
    ($($Trait:ident $method:ident),*) => {$(
        impl<R: Into<Self>> ops::$Trait<R> for Index {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                Self(ops::$Trait::$method(self.leaf(), other.into().leaf()).value())
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Shl shl, Shr shr);

impl Length {
    /// Loads the length from the launch's arguments.
    pub fn get(self) -> Index {
        Index::from_value(self.as_uniform().get())
    }
}
