//! The funnel shift, which reads a word from any bit of two neighbouring words.

use super::val::Val;

/// The 32 bits of `high:low` from bit `shift % 32` on.
pub fn funnel_shift(low: Val<u32>, high: Val<u32>, shift: Val<u32>) -> Val<u32> {
    // The shift by `32 - shift` takes two steps, because shift counts are modulo 32.
    low >> shift | high << 1 << !shift
}
