//! Rust's comparison operators, and the one order that algorithms use.

use cubecl::ir::Comparison as Op;

use super::{Leaf, is_compared_by_words, is_native};
use crate::Kind;
use crate::trace::{capabilities, ir};

/// One of Rust's comparison operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named after its method in `PartialEq` or `PartialOrd`")]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Leaf {
    /// Rust's `==`.
    pub fn equals(self, other: Self) -> Self {
        match self.kind {
            Kind::Bool => !(self ^ other),
            Kind::U32 => self.test(Op::Equal, other, u64::eq),
            kind if kind.is_float() => self.test_floats(Op::Equal, other, Self::equals),
            _ => Self::all_equal(&self.words(), &other.words()),
        }
    }

    /// Rust's `<`.
    pub fn less(self, other: Self) -> Self {
        if let (Some(a), Some(b)) = (self.narrowed(), other.narrowed()) {
            return a.less(b);
        }
        match self.kind {
            Kind::Bool => !self & other,
            kind if kind.is_float() => self.test_floats(Op::Lower, other, Self::less),
            kind if is_compared_by_words(kind) => self.less_by_words(other),
            _ => self.test(Op::Lower, other, u64::lt),
        }
    }

    fn test(self, op: ir::Binary<Op>, other: Self, fold: fn(&u64, &u64) -> bool) -> Self {
        match (self.constant(), other.constant()) {
            (Some(a), Some(b)) if self.kind == self.kind.unsigned() => Self::flag(fold(&a, &b)),
            _ => Self::new(Kind::Bool, ir::binary(Kind::Bool, op, self.native(), other.native())),
        }
    }

    /// Shader compilers assume that there are no NaNs, and may flush subnormals. Without IEEE
    /// floats, and for `f64` on a device that lacks it, `test_bits` therefore compares the radix
    /// keys.
    fn test_floats(
        self,
        op: ir::Binary<Op>,
        other: Self,
        test_bits: fn(Self, Self) -> Self,
    ) -> Self {
        if capabilities().ieee_floats && is_native(self.kind) {
            return Self::new(
                Kind::Bool,
                ir::binary(Kind::Bool, op, self.native(), other.native()),
            );
        }
        let [a, b] =
            [self, other].map(|x| Self::from_words(self.kind.unsigned(), &x.radix_words()));
        test_bits(a, b) & !self.is_nan() & !other.is_nan()
    }

    pub fn all_equal(a: &[Self], b: &[Self]) -> Self {
        a.iter().zip(b).fold(Self::flag(true), |all, (a, b)| all & a.equals(*b))
    }

    /// `a < b` for tuples of these leaves, or `a <= b` with `or_equal`.
    pub fn lexicographic_less(a: &[Self], b: &[Self], or_equal: bool) -> Self {
        a.iter().zip(b).rev().fold(Self::flag(or_equal), |rest, (a, b)| match rest.constant() {
            Some(0) => a.less(*b),
            _ => a.less(*b) | a.equals(*b) & rest,
        })
    }

    /// Rust's `min`: a NaN loses to a number.
    pub fn min(self, other: Self) -> Self {
        (other.less(self) | self.is_nan()).select(other, self)
    }

    /// Rust's `max`: a NaN loses to a number.
    pub fn max(self, other: Self) -> Self {
        (self.less(other) | self.is_nan()).select(other, self)
    }

    /// Whether two leaves tie in a sort.
    pub fn ties_with(self, other: Self) -> Self {
        if self.kind.is_float() && capabilities().ieee_floats && is_native(self.kind) {
            // That takes fewer instructions than the radix keys do.
            return self.equals(other) | !self.equals(self) & !other.equals(other);
        }
        Self::all_equal(&self.radix_words(), &other.radix_words())
    }

    /// An unsigned number, low word first, that orders as this leaf does in a sort.
    pub fn radix_words(self) -> Vec<Self> {
        let flip_sign = |leaf: Self| leaf.map_top_word(|top| top ^ self.sign_bit()).words();
        if self.kind.is_signed() {
            return flip_sign(self);
        }
        if !self.kind.is_float() {
            return self.words();
        }
        if capabilities().ieee_floats && matches!(self.kind, Kind::F32 | Kind::BF16) {
            // Adding zero turns -0.0 into 0.0 and changes no other number, which saves integer work.
            let float = self.promoted();
            let bits = (float + float.float(0.0)).top_word();
            let signs = (bits.reinterpret(Kind::I32) >> Self::word(31)).top_word();
            let of_number = bits ^ (signs | Self::word(1 << 31));
            let key = float.equals(float).select(of_number, Self::word(u32::MAX));
            return vec![key >> Self::word(32 - self.kind.bits())];
        }
        let magnitude = self.abs().reinterpret(self.kind.unsigned());
        let is_zero = magnitude.equals(magnitude.number(0));
        let below_zero = self.is_negative() & !is_zero;
        let is_nan = self.is_nan();
        let ones = Self::word(self.kind.word_mask());
        let flips = below_zero.select(ones, Self::word(0));
        let words = flip_sign(magnitude).into_iter();
        words.map(|word| is_nan.select(ones, word ^ flips)).collect()
    }
}
