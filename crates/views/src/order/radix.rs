//! Radix keys on the device.

use impel_core::trace::{Traced, Val, Value, funnel_shift, lit, select};

/// An unsigned number, low word first, that orders as an item does. Sorts take its digits and
/// searches compare it, so the two cannot disagree.
#[derive(Clone)]
pub struct Radix(pub Vec<Val<u32>>);

impl Radix {
    /// The radix key of a value in its natural order.
    pub fn of(key: Value) -> Self {
        let widths =
            key.kinds().into_iter().flat_map(|kind| vec![kind.bits().min(32); kind.words()]);
        Self::packed(key.radix().words().into_iter().zip(widths).collect())
    }

    /// Joins radix keys of these widths in bits, with the last one lowest.
    pub(super) fn join(keys: impl Iterator<Item = (Self, u32)>) -> Self {
        let parts = keys.flat_map(|(Self(words), bits)| {
            let part = move |(n, word)| (word, (bits - 32 * n as u32).min(32));
            words.into_iter().enumerate().rev().map(part)
        });
        Self::packed(parts.collect())
    }

    /// Joins words of these widths in bits, with the last one lowest.
    fn packed(parts: Vec<(Val<u32>, u32)>) -> Self {
        let mut words = Vec::<Val<u32>>::new();
        let mut filled = 0;
        for (part, width) in parts.into_iter().rev() {
            match (filled % 32, words.last_mut()) {
                (used @ 1.., Some(last)) => {
                    *last = *last | part << used;
                    if used + width > 32 {
                        words.push(part >> (32 - used));
                    }
                }
                _ => words.push(part),
            }
            filled += width;
        }
        Self(words)
    }

    /// The 32 bits from `start` on.
    pub fn bits_from(&self, start: Val<u32>) -> Val<u32> {
        let word = |at: Val<u32>| {
            let pick = |rest, (n, &word)| select(at.eq(n as u32), word, rest);
            self.0.iter().enumerate().fold(lit(0), pick)
        };
        match self.0[..] {
            [only] => only >> start,
            _ => funnel_shift(word(start >> 5), word((start >> 5) + 1), start),
        }
    }

    /// Whether the two have the same bits from `start` on.
    pub fn agrees_from(&self, other: &Self, start: Val<u32>) -> Val<bool> {
        let mut differences = lit(0);
        for (n, (&a, &b)) in (0u32..).zip(self.0.iter().zip(&other.0)) {
            let ignored = start.saturating_sub(lit(32 * n));
            differences = select(ignored.lt(32), (a ^ b) >> ignored, lit(0)) | differences;
        }
        differences.eq(0)
    }

    /// Its words as a tuple, most significant first.
    pub fn tuple(&self) -> Value {
        Value::join(self.0.iter().rev().map(|word| word.value()))
    }

    /// The inverse of [`Self::tuple`].
    pub fn from_tuple(tuple: Value) -> Self {
        Self(tuple.words().into_iter().rev().collect())
    }
}
