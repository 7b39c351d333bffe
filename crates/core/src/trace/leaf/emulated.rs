//! 64-bit integer arithmetic in two words, for devices that have no 64-bit types.
//!
//! Nothing here loops. A word that is known to be zero, as the high word of most positions is, adds
//! no instructions.

use super::{Leaf, is_native};
use crate::Kind;
use crate::trace::{Val, choose};

impl Leaf {
    /// Whether this is a 64-bit integer on a device that has none. It then always stays in words.
    pub(super) fn is_emulated(self) -> bool {
        matches!(self.kind, Kind::U64 | Kind::I64) && !is_native(self.kind)
    }

    /// The low word and the high word.
    fn halves(self) -> (Self, Self) {
        let words = self.words();
        (words[0], words[1])
    }

    fn is_known_zero(self) -> bool {
        self.constant() == Some(0)
    }

    /// The exponent of a constant that is a power of two.
    fn known_log2(self) -> Option<Self> {
        self.constant().filter(|bits| bits.is_power_of_two()).map(|bits| Self::word(bits.ilog2()))
    }

    pub(super) fn add_words(self, other: Self) -> Self {
        let (a_low, a_high) = self.halves();
        let (b_low, b_high) = other.halves();
        let low = sum(a_low, b_low);
        let carry = match a_low.is_known_zero() || b_low.is_known_zero() {
            true => Self::word(0),
            false => low.less(a_low).cast(Kind::U32),
        };
        Self::from_words(self.kind, &[low, sum(sum(a_high, b_high), carry)])
    }

    pub(super) fn subtract_words(self, other: Self) -> Self {
        let (a_low, a_high) = self.halves();
        let (b_low, b_high) = other.halves();
        let borrow = match b_low.is_known_zero() {
            true => Self::word(0),
            false => a_low.less(b_low).cast(Kind::U32),
        };
        Self::from_words(self.kind, &[a_low - b_low, a_high - b_high - borrow])
    }

    pub(super) fn multiply_words(self, other: Self) -> Self {
        if let Some(exponent) = other.known_log2() {
            return self << exponent;
        }
        let (a_low, a_high) = self.halves();
        let (b_low, b_high) = other.halves();
        let cross = sum(product(a_low, b_high), product(a_high, b_low));
        let high = sum(high_product(a_low, b_low), cross);
        Self::from_words(self.kind, &[product(a_low, b_low), high])
    }

    /// `self << count`, where `count` is a word below 64.
    pub(super) fn shift_words_left(self, count: Self) -> Self {
        let (low, high) = self.halves();
        let crosses = Self::word(31).less(count);
        let shifted_low = shift_left(low, count);
        if crosses.constant() == Some(1) {
            return Self::from_words(self.kind, &[Self::word(0), shifted_low]);
        }
        // A word's shift count is taken modulo 32, so a shift by `32 - count` takes two steps.
        let carried = shift_right(shift_right(low, Self::word(1)), !count);
        let shifted_high = sum(shift_left(high, count), carried);
        let low = crosses.select(Self::word(0), shifted_low);
        Self::from_words(self.kind, &[low, crosses.select(shifted_low, shifted_high)])
    }

    /// `self >> count`, where `count` is a word below 64.
    pub(super) fn shift_words_right(self, count: Self) -> Self {
        let (low, high) = self.halves();
        let crosses = Self::word(31).less(count);
        let (shifted_high, fill) = match self.kind.is_signed() {
            true => {
                let shift = |by| (high.reinterpret(Kind::I32) >> by).reinterpret(Kind::U32);
                (shift(count), shift(Self::word(31)))
            }
            false => (shift_right(high, count), Self::word(0)),
        };
        if crosses.constant() == Some(1) {
            return Self::from_words(self.kind, &[shifted_high, fill]);
        }
        let carried = shift_left(shift_left(high, Self::word(1)), !count);
        let low = crosses.select(shifted_high, sum(shift_right(low, count), carried));
        Self::from_words(self.kind, &[low, crosses.select(fill, shifted_high)])
    }

    pub(super) fn less_by_words(self, other: Self) -> Self {
        let a = self.radix_words();
        let b = other.radix_words();
        Self::lexicographic_less(&[a[1], a[0]], &[b[1], b[0]], false)
    }

    /// The quotient, rounded towards zero. `divisor` is not zero.
    pub(super) fn divide_words(self, divisor: Self) -> Self {
        if self.kind.is_signed() {
            let magnitude = |x: Self| x.is_negative().select(-x, x).reinterpret(Kind::U64);
            let quotient = magnitude(self).divide_words(magnitude(divisor)).reinterpret(self.kind);
            return (self.is_negative() ^ divisor.is_negative()).select(-quotient, quotient);
        }
        if let Some(exponent) = divisor.known_log2() {
            return self >> exponent;
        }
        let (low, high) = self.halves();
        let (divisor_low, divisor_high) = divisor.halves();
        let both_fit = high.equals(Self::word(0)) & divisor_high.equals(Self::word(0));
        choose(
            Val::from_leaf(both_fit),
            || word_quotient(low, divisor_low).cast(Kind::U64),
            || self.long_division(divisor),
        )
    }

    /// Divides by the divisor's leading 32 bits. That is exact for a divisor of one word. For a
    /// longer divisor it gives the quotient or the quotient plus one, which the last step corrects.
    fn long_division(self, divisor: Self) -> Self {
        let zero = Self::word(0);
        let one = Self::word(1);
        let (low, high) = self.halves();
        let (divisor_low, divisor_high) = divisor.halves();
        let is_short = divisor_high.equals(zero);
        let zeros = is_short.select(divisor_low, divisor_high).leading_zeros();
        let leading = is_short.select(divisor_low << zeros, (divisor << zeros).top_word());

        // In both cases the dividend's high word is below `leading`, so the quotient fits a word.
        let quotient_high = word_quotient(high, divisor_low);
        let rest = Self::from_words(Kind::U64, &[low, high - quotient_high * divisor_low]);
        let quotient_low = divide_by_word(is_short.select(rest << zeros, self >> one), leading);
        let by_short = Self::from_words(Kind::U64, &[quotient_low, quotient_high]);
        if is_short.constant() == Some(1) {
            return by_short;
        }

        let estimate = ((quotient_low >> !zeros).max(one) - one).cast(Kind::U64);
        let falls_short = !(self - estimate * divisor).less(divisor);
        is_short.select(by_short, estimate + falls_short.cast(Kind::U64))
    }

    /// A bitwise operation on a word and a constant word, if it needs no instruction.
    pub(super) fn fold_bitwise(self, other: Self, fold: fn(u64, u64) -> u64) -> Option<Self> {
        let (unknown, known) = match (self.constant(), other.constant()) {
            (Some(a), Some(b)) => return Some(Self::word(fold(a, b) as u32)),
            (Some(known), None) => (other, known),
            (None, known) => (self, known?),
        };
        match [0, u32::MAX].map(|word| fold(word.into(), known) as u32) {
            [0, u32::MAX] => Some(unknown),
            [from_zeros, from_ones] if from_zeros == from_ones => Some(Self::word(from_zeros)),
            _ => None,
        }
    }
}

fn sum(a: Leaf, b: Leaf) -> Leaf {
    if a.is_known_zero() { b } else { a + b }
}

fn product(a: Leaf, b: Leaf) -> Leaf {
    if a.is_known_zero() || b.is_known_zero() { Leaf::word(0) } else { a * b }
}

fn shift_left(word: Leaf, count: Leaf) -> Leaf {
    shift(word, count, u32::wrapping_shl, |count| word << count)
}

fn shift_right(word: Leaf, count: Leaf) -> Leaf {
    shift(word, count, u32::wrapping_shr, |count| word >> count)
}

/// A word's shift by `count` modulo 32, which `fold` does on the host and `emit` on the device.
fn shift(word: Leaf, count: Leaf, fold: fn(u32, u32) -> u32, emit: impl Fn(Leaf) -> Leaf) -> Leaf {
    match (word.constant(), count.constant()) {
        (Some(0), _) => word,
        (Some(word), Some(count)) => Leaf::word(fold(word as u32, count as u32)),
        (None, Some(count)) => emit(Leaf::word(count as u32 % 32)),
        (_, None) => emit(count),
    }
}

/// A word's low and high 16 bits.
fn digits(word: Leaf) -> (Leaf, Leaf) {
    (word & Leaf::word(0xffff), shift_right(word, Leaf::word(16)))
}

/// The high word of the product of two words.
fn high_product(a: Leaf, b: Leaf) -> Leaf {
    if a.is_known_zero() || b.is_known_zero() {
        return Leaf::word(0);
    }
    let carry = |word| shift_right(word, Leaf::word(16));
    let (a_low, a_high) = digits(a);
    let (b_low, b_high) = digits(b);
    let (middle_low, middle_high) = digits(sum(product(a_high, b_low), carry(a_low * b_low)));
    let other_middle = sum(product(a_low, b_high), middle_low);
    sum(product(a_high, b_high), middle_high) + carry(other_middle)
}

/// `a / b` of words. A `b` of zero, whose quotient is never used, is replaced by one.
fn word_quotient(a: Leaf, b: Leaf) -> Leaf {
    a.divide_unchecked(b.max(Leaf::word(1)))
}

/// Knuth's Algorithm D with 16-bit digits. `divisor` is a word whose top bit is set, and is greater
/// than the high word of `dividend`.
fn divide_by_word(dividend: Leaf, divisor: Leaf) -> Leaf {
    let (divisor_low, divisor_high) = digits(divisor);
    let append = |high: Leaf, digit: Leaf| sum(shift_left(high, Leaf::word(16)), digit);
    // The quotient by the divisor's high digit is at most two too large.
    let quotient_digit = |rest: Leaf, digit: Leaf| {
        let estimate = word_quotient(rest, divisor_high);
        let needed = estimate * divisor_low;
        let available = append(rest - estimate * divisor_high, digit);
        let excess = divisor.less(needed - available).select(Leaf::word(2), Leaf::word(1));
        available.less(needed).select(estimate - excess, estimate)
    };
    let (low, high) = dividend.halves();
    let (last_digit, next_digit) = digits(low);
    let upper = quotient_digit(high, next_digit);
    let rest = append(high, next_digit) - upper * divisor;
    append(upper, quotient_digit(rest, last_digit))
}
