//! Integer and `bool` operations, with Rust's wrapping.

use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use cubecl::ir::{Arithmetic as Op, Bitwise, Comparison, Operator};

use super::Leaf;
use crate::trace::{Val, Var, ir, raise, repeat};
use crate::{Arithmetic, ComponentArithmetic, Fault, Kind};

impl Leaf {
    pub(super) fn calculate_integer(self, op: Arithmetic, other: Self) -> Self {
        match (self.constant(), op, other.constant()) {
            (_, Arithmetic::Add | Arithmetic::Sub, Some(0))
            | (_, Arithmetic::Mul | Arithmetic::Div, Some(1)) => return self,
            (Some(a), _, Some(b)) if b != 0 && !self.kind.is_signed() => {
                return Self::from_bits(self.kind, a.calculate(op, b));
            }
            _ => {}
        }
        // Signed overflow is undefined in CUDA C++.
        let unsigned = self.kind.unsigned();
        let wrapping = |op: ir::Binary<Op>| {
            self.reinterpret(unsigned)
                .binary(op, other.reinterpret(unsigned))
                .reinterpret(self.kind)
        };
        match op {
            Arithmetic::Add if self.is_emulated() => self.add_words(other),
            Arithmetic::Sub if self.is_emulated() => self.subtract_words(other),
            Arithmetic::Mul if self.is_emulated() => self.multiply_words(other),
            Arithmetic::Add => wrapping(Op::Add),
            Arithmetic::Sub => wrapping(Op::Sub),
            Arithmetic::Mul => wrapping(Op::Mul),
            Arithmetic::Div => self.quotient(other),
            // Vulkan leaves the remainder of negative numbers undefined.
            Arithmetic::Rem => self - self.quotient(other) * other,
        }
    }

    /// Backends disagree on `x / 0` and `MIN / -1`, so neither reaches them.
    fn quotient(self, divisor: Self) -> Self {
        let by_zero = divisor.equals(self.number(0));
        raise(Fault::DivisionByZero, Val::from_leaf(by_zero));
        let negates =
            if self.kind.is_signed() { divisor.equals(self.number(-1)) } else { Self::flag(false) };
        let quotient = self.divide_unchecked((by_zero | negates).select(self.number(1), divisor));
        let quotient =
            if self.kind.is_signed() { negates.select(-self, quotient) } else { quotient };
        by_zero.select(self.number(0), quotient)
    }

    /// The quotient of integers, where the caller knows that `divisor` is neither 0 nor -1.
    pub fn divide_unchecked(self, divisor: Self) -> Self {
        if self.is_emulated() { self.divide_words(divisor) } else { self.binary(Op::Div, divisor) }
    }

    /// Raises to the power of a `u32` by squaring, in the order that `f32::powi` multiplies.
    pub fn power(self, exponent: Self) -> Self {
        let [result, base, left] = [self.number(1), self, exponent].map(Var::new);
        repeat(|exit| {
            exit.leave_if(Val::from_leaf(left.get().equals(Self::word(0))));
            let odd = (left.get() & Self::word(1)).cast(Kind::Bool);
            result.set(odd.select(result.get() * base.get(), result.get()));
            base.set(base.get() * base.get());
            left.set(left.get() >> Self::word(1));
        });
        result.get()
    }

    /// The least and the greatest value of an integer type.
    pub fn limits(kind: Kind) -> [Self; 2] {
        let max = u64::MAX >> (64 - kind.bits() + u32::from(kind.is_signed()));
        [if kind.is_signed() { !max } else { 0 }, max].map(|bits| Self::from_bits(kind, bits))
    }

    pub fn saturating_add(self, other: Self) -> Self {
        let [min, max] = Self::limits(self.kind);
        let sum = self + other;
        let down = other.is_negative();
        (sum.less(self) ^ down).select(down.select(min, max), sum)
    }

    pub fn saturating_sub(self, other: Self) -> Self {
        let [min, max] = Self::limits(self.kind);
        let difference = self - other;
        let up = other.is_negative();
        (self.less(difference) ^ up).select(up.select(max, min), difference)
    }

    pub fn count_ones(self) -> Self {
        self.words()
            .into_iter()
            .fold(Self::word(0), |sum, word| word.unary(Bitwise::CountOnes) + sum)
    }

    /// The zeros above a small integer in its word.
    fn unused_bits(self) -> Self {
        Self::word(self.kind.word_mask().leading_zeros())
    }

    pub fn leading_zeros(self) -> Self {
        leading_zeros_of_words(self.words().into_iter(), |word| word.unary(Bitwise::LeadingZeros))
            - self.unused_bits()
    }

    pub fn trailing_zeros(self) -> Self {
        self.reverse_bits().leading_zeros()
    }

    pub fn reverse_bits(self) -> Self {
        let words = self
            .words()
            .into_iter()
            .rev()
            .map(|word| word.unary(Bitwise::ReverseBits) >> self.unused_bits());
        Self::from_words(self.kind, &words.collect::<Vec<_>>())
    }

    pub fn rotate_left(self, by: Self) -> Self {
        let bits = self.reinterpret(self.kind.unsigned());
        (bits << by | bits >> -by).reinterpret(self.kind)
    }

    /// A shift count of any integer type, as a `u32` below this leaf's width.
    fn shift_count(self, by: Self) -> Self {
        by.cast(Kind::U32) & Self::word(self.kind.bits() - 1)
    }

    fn bitwise(self, other: Self, op: ir::Binary<Bitwise>, fold: fn(u64, u64) -> u64) -> Self {
        match (self.constant(), other.constant()) {
            (Some(a), Some(b)) => Self::from_bits(self.kind, fold(a, b)),
            _ if self.is_emulated() => self
                .by_words(other, |a, b| a.fold_bitwise(b, fold).unwrap_or_else(|| a.binary(op, b))),
            _ => self.by_words(other, |a, b| a.binary(op, b)),
        }
    }

    /// `&&` where `short_circuit` is false and `||` where it is true, with both sides computed.
    fn logical(self, other: Self, op: ir::Binary<Operator>, short_circuit: bool) -> Self {
        match (self.constant(), other.constant()) {
            (Some(known), _) if (known != 0) == short_circuit => self,
            (Some(_), _) => other,
            (None, Some(_)) => other.logical(self, op, short_circuit),
            (None, None) => self.binary(op, other),
        }
    }
}

/// Counts leading zeros across `words`, which come low word first. `count` does so for one word.
fn leading_zeros_of_words(words: impl Iterator<Item = Leaf>, count: impl Fn(Leaf) -> Leaf) -> Leaf {
    let counts = words.map(count);
    let all = Leaf::word(32);
    counts.reduce(|rest, first| first.equals(all).select(rest + all, first)).expect("one word")
}

impl BitAnd for Leaf {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        match self.kind {
            Kind::Bool => self.logical(other, Operator::And, false),
            _ => self.bitwise(other, Bitwise::BitwiseAnd, u64::bitand),
        }
    }
}

impl BitOr for Leaf {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        match self.kind {
            Kind::Bool => self.logical(other, Operator::Or, true),
            _ => self.bitwise(other, Bitwise::BitwiseOr, u64::bitor),
        }
    }
}

impl BitXor for Leaf {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        match self.kind {
            Kind::Bool => self.binary(Comparison::NotEqual, other),
            _ => self.bitwise(other, Bitwise::BitwiseXor, u64::bitxor),
        }
    }
}

impl Not for Leaf {
    type Output = Self;

    fn not(self) -> Self {
        match (self.kind, self.constant()) {
            (Kind::Bool, Some(known)) => Self::flag(known == 0),
            (Kind::Bool, None) => self.unary(Operator::Not),
            _ => self ^ self.number(-1),
        }
    }
}

impl Shl for Leaf {
    type Output = Self;

    fn shl(self, by: Self) -> Self {
        if by.constant() == Some(0) {
            return self;
        }
        if self.is_emulated() {
            return self.shift_words_left(self.shift_count(by));
        }
        let bits = self.reinterpret(self.kind.unsigned());
        bits.binary(Bitwise::ShiftLeft, self.shift_count(by)).reinterpret(self.kind)
    }
}

impl Shr for Leaf {
    type Output = Self;

    fn shr(self, by: Self) -> Self {
        if by.constant() == Some(0) {
            return self;
        }
        if self.is_emulated() {
            return self.shift_words_right(self.shift_count(by));
        }
        self.binary(Bitwise::ShiftRight, self.shift_count(by))
    }
}
