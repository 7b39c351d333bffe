//! Taking words apart into bytes or halves, and putting those together.

use super::leaf::{Leaf, marked_copy};
use super::tracer::{capabilities, with};
use super::val::{Val, lit};
use super::value::{Traced, Value};
use crate::Kind;

/// The middle bytes of a word each take a shift and a mask. A backend with `byte_permutes` turns the copy of a word
/// that follows one of these IR comments into one instruction that picks that byte.
pub const MIDDLE_BYTES: [&str; 2] = ["byte_1", "byte_2"];

/// Where a subword came from.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    word: Val<u32>,
    /// Its lowest bit in `word`, and its size in bits.
    field: (u32, u32),
}

/// The parts of `word` that have this many `bits`, from the lowest.
pub(super) fn split_word(word: Val<u32>, bits: u32) -> Vec<Val<u32>> {
    if bits == 32 {
        return vec![word];
    }
    let is_constant = word.leaf().constant().is_some();
    let permutes = bits == 8 && !is_constant && capabilities().byte_permutes;
    let subword_at = |first_bit: u32| {
        let subword = match first_bit {
            8 | 16 if permutes => {
                Val::from_leaf(marked_copy(MIDDLE_BYTES[first_bit as usize / 16], word.leaf()))
            }
            _ => word >> first_bit & ((1 << bits) - 1),
        };
        if !is_constant {
            let variable = subword.leaf().native();
            let origin = Origin { word, field: (first_bit, bits) };
            with(|tracer| tracer.origins.insert(variable, origin));
        }
        subword
    };
    (0..32).step_by(bits as usize).map(subword_at).collect()
}

/// The inverse of [`split_word`]. A word that was only taken apart costs nothing to put together.
pub(super) fn join_subwords(subwords: &[Val<u32>], bits: u32) -> Val<u32> {
    let word_of = |(n, subword): (u32, &Val<u32>)| {
        let variable = subword.leaf().native();
        let origin = with(|tracer| tracer.origins.get(&variable).copied())?;
        (origin.field == (n * bits, bits)).then_some(origin.word)
    };
    let words: Option<Vec<Val<u32>>> = (0..).zip(subwords).map(word_of).collect();
    if let Some(words) = words
        && words.len() as u32 * bits == 32
        && words.iter().all(|word| word.leaf().native() == words[0].leaf().native())
    {
        return words[0];
    }
    (1u32..).zip(&subwords[1..]).fold(subwords[0], |word, (n, &part)| part << (n * bits) | word)
}

/// The 32 bits of `high:low` from bit `shift % 32` on.
pub fn funnel_shift(low: Val<u32>, high: Val<u32>, shift: Val<u32>) -> Val<u32> {
    if capabilities().byte_permutes {
        let both = Leaf::from_value(Value::from_words(&[Kind::U64], [low, high]));
        return (both >> (shift & lit(31)).leaf()).value().words()[0];
    }
    // The shift by `32 - shift` takes two steps, because shift counts are modulo 32.
    low >> shift | high << 1 << !shift
}
