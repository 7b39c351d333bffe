//! A sort by bins stages each item as an *entry* of one word: its bin, a few more bits of its key, and its
//! position in the tile.

use impel_core::trace::{Val, lit, select};
use impel_views::Radix;

/// The bits of an entry's position, and of its bin.
pub const POSITION_BITS: u32 = 13;
pub const POSITION_MASK: u32 = (1 << POSITION_BITS) - 1;

/// The bits below an entry's bin.
pub const FRACTION_BITS: u32 = 32 - POSITION_BITS;
pub const FRACTION_MASK: u32 = (1 << FRACTION_BITS) - 1;

/// The even map from keys to entries.
pub struct Spread {
    /// The lowest of the 32 bits of a key that are mapped. All keys agree above those.
    first_bit: Val<u32>,
    least: Val<u32>,
    /// The shift that makes the keys' range fill a word.
    shift: Val<u32>,
    scale: Val<u32>,
    /// Where keys are few, the room between two adjacent keys spreads their ties, by this much for each
    /// position.
    tie_step: Val<u32>,
    /// Whether entries that agree above their positions have equal keys.
    pub is_exact: Val<bool>,
}

impl Spread {
    /// The map to `count` bins, of keys whose 32 bits from `first_bit` on are at most `range` above `least`.
    /// `is_whole` says that the keys differ in no lower bit.
    pub fn new(
        first_bit: Val<u32>,
        is_whole: Val<bool>,
        least: Val<u32>,
        range: Val<u32>,
        count: Val<u32>,
    ) -> Self {
        let shift = (range | 1).leading_zeros();
        // Adjacent keys are this many steps apart, if that is a whole number.
        let key_steps = lit(1u32) << shift >> POSITION_BITS;
        let steps = (range << shift >> POSITION_BITS) + key_steps.max(lit(1));
        let scale = ((count << FRACTION_BITS) - 1) / steps;
        let spacing = select(is_whole, key_steps * scale, lit(0));
        let tie_step = spacing.saturating_sub(lit(POSITION_MASK + 1)) / count;
        Self { first_bit, least, shift, scale, tie_step, is_exact: spacing.gt(POSITION_MASK) }
    }

    fn offset(&self, key: &Radix) -> Val<u32> {
        let factor = lit(1u32) << self.shift;
        key.bits_from(self.first_bit) * factor - self.least * factor
    }

    /// The bin of the key at `position`, and below it the key's place in the bin.
    pub fn place(&self, key: &Radix, position: Val<u32>) -> Val<u32> {
        (self.offset(key) >> POSITION_BITS) * self.scale + position * self.tie_step
    }

    /// The place in its bin of the key at `position`, to the full precision of the map.
    pub fn fraction(&self, key: &Radix, position: Val<u32>) -> Val<u32> {
        let finer = ((self.offset(key) & POSITION_MASK) * self.scale) >> POSITION_BITS;
        let in_bin = self.place(key, position) & FRACTION_MASK;
        (in_bin + finer).min(lit(FRACTION_MASK))
    }
}

/// The entry of the item at `position`, which has this `place` among the bins.
pub fn entry(place: Val<u32>, position: Val<u32>) -> Val<u32> {
    place & !POSITION_MASK | position
}
