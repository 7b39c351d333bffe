//! Numbers of 8 and 16 bits, which WGSL lacks.
//!
//! Each is kept as its bits in the low end of a word, with zeros above. Arithmetic is done in 32
//! bits, and the result is wrapped or rounded. The `half` crate does the same on the host.

use cubecl::ir::NonSemantic;

use super::Leaf;
use crate::Kind;
use crate::trace::{capabilities, ir};

/// CubeCL's own `f16` needs the CUDA toolkit's headers. A backend with `half_conversions` turns the
/// copy of a word that follows one of these IR comments into that conversion of its bits.
pub const HALF_CONVERSIONS: [&str; 2] = ["widen_f16", "narrow_f16"];

/// The same, for a backend with `bf16_rounding`.
pub const BF16_ROUNDING: &str = "narrow_bf16";

/// What is added to an `f16`'s exponent to give an `f32`'s, in the `f32`'s exponent field.
const F16_REBIAS: u32 = (127 - 15) << 23;
const F16_INFINITY: u32 = 0x7c00;

impl Leaf {
    /// The same number in the 32-bit type that its arithmetic is done in.
    pub fn promoted(self) -> Self {
        if !self.kind.is_small() {
            return self;
        }
        let bits = self.top_word();
        let sign = self.sign_bit();
        let word = match self.kind {
            Kind::I8 | Kind::I16 => (bits ^ sign) - sign,
            Kind::BF16 => bits << Self::word(16),
            Kind::F16 if capabilities().half_conversions => marked_copy(HALF_CONVERSIONS[0], bits),
            Kind::F16 => widen_f16(bits & !sign) | (bits & sign) << Self::word(16),
            _ => bits,
        };
        Self::from_words(self.kind.promoted(), &[word])
    }

    /// An integer wrapped to a small one, or an `f32` rounded to a small float.
    pub(super) fn demote(self, kind: Kind) -> Self {
        let bits = self.words()[0];
        let word = Self::word;
        let small = match kind {
            Kind::BF16 if capabilities().bf16_rounding => marked_copy(BF16_ROUNDING, bits),
            Kind::BF16 => {
                self.is_nan().select(bits >> word(16) | word(0x40), round_off(bits, word(16)))
            }
            Kind::F16 if capabilities().half_conversions => marked_copy(HALF_CONVERSIONS[1], bits),
            Kind::F16 => {
                let magnitude =
                    self.is_nan().select(word(0x7e00), narrow_f16(self.abs().top_word()));
                magnitude | bits >> word(31) << word(15)
            }
            _ => bits & word(kind.word_mask()),
        };
        Self::from_words(kind, &[small])
    }
}

/// A copy of `bits` that the backend turns into a `conversion`, such as one of the [`HALF_CONVERSIONS`].
pub fn marked_copy(conversion: &str, bits: Leaf) -> Leaf {
    let input = bits.native();
    ir::statement(NonSemantic::Comment { content: conversion.into() });
    Leaf::new(Kind::U32, ir::copy(input))
}

/// `bits >> by`, rounded to nearest with ties to even.
pub(super) fn round_off(bits: Leaf, by: Leaf) -> Leaf {
    let one = bits.number(1);
    (bits + (one << (by - Leaf::word(1))) - one + (bits >> by & one)) >> by
}

/// The bits of an `f32` from the bits of a non-negative `f16`.
fn widen_f16(bits: Leaf) -> Leaf {
    let word = Leaf::word;
    let rebias = bits.less(word(F16_INFINITY)).select(word(F16_REBIAS), word(2 * F16_REBIAS));
    let steps = bits.cast(Kind::F32);
    let subnormal = (steps * steps.float(half::f16::MIN_POSITIVE_SUBNORMAL.into())).top_word();
    bits.less(word(0x400)).select(subnormal, (bits << word(13)) + rebias)
}

/// The bits of an `f16` from the bits of a non-negative `f32` that is not a NaN.
fn narrow_f16(bits: Leaf) -> Leaf {
    let word = Leaf::word;
    let normal = round_off(bits - word(F16_REBIAS), word(13)).min(word(F16_INFINITY));
    let significand = bits & word(0x7f_ffff) | word(0x80_0000);
    let subnormal = round_off(significand, (word(126) - (bits >> word(23))).min(word(25)));
    bits.less(word(F16_REBIAS + (1 << 23))).select(subnormal, normal)
}
