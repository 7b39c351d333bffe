//! The head flags of a tile, on their way from the units that read them to the units whose runs they lie in.

use impel_core::Shape;
use impel_core::trace::{
    SharedAtomics, Update, Val, funnel_shift, lit, select, sync_cube, unit, when,
};

use super::STAGED_PACKET_ITEMS;

/// The head flags of a unit's run. Bit `n % 32` of word `n / 32` is the flag of row `n`.
pub struct RunHeads(pub Vec<Val<u32>>);

impl RunHeads {
    /// How many heads the run has.
    pub fn count(&self) -> Val<u32> {
        self.0[1..].iter().fold(self.0[0].count_ones(), |sum, word| word.count_ones() + sum)
    }

    /// Whether `row` is a head.
    pub fn has(&self, row: u32) -> Val<bool> {
        (self.0[row as usize / 32] & (1 << (row % 32))).ne(0)
    }

    /// The flags from `row` on, up to the end of their word.
    pub fn bits_from(&self, row: Val<u32>) -> Val<u32> {
        let later = (1u32..).zip(&self.0[1..]);
        later.fold(self.0[0], |own, (n, &word)| select(row.ge(32 * n), word, own)) >> row
    }

    /// The row of the last head, or zero if there is none.
    pub fn last(&self) -> Val<u32> {
        (0u32..).zip(&self.0).fold(lit(0), |last, (n, word)| {
            select(word.ne(0), lit(32 * n + 31) - word.leading_zeros(), last)
        })
    }
}

/// A bit for each position of a tile, in shared memory.
pub struct HeadBits {
    shape: Shape,
    words: SharedAtomics,
}

impl HeadBits {
    /// Clears the bits, and ends with a barrier.
    pub fn new(shape: Shape) -> Self {
        let rows = shape.items.div_ceil(32);
        let words = SharedAtomics::new(rows * shape.units);
        (0..rows).for_each(|row| words.at(unit() + row * shape.units).store(lit(0)));
        sync_cube();
        Self { shape, words }
    }

    /// Sets the bits of the `flags` from position `first` on, which lie in one word.
    pub fn set(&self, first: Val<u32>, flags: &[Val<bool>]) {
        let with_flag = |bits: Val<u32>, (n, &flag): (u32, _)| select(flag, bits + (1 << n), bits);
        let bits = (0..).zip(flags).fold(lit(0), with_flag);
        // The lanes of short packets crowd a word, so those with no head skip it. Long packets have too many flags
        // to keep across a branch.
        let writes = if flags.len() as u32 > STAGED_PACKET_ITEMS { lit(true) } else { bits.ne(0) };
        when(writes, || _ = self.words.at(first >> 5).update(Update::Or, bits << first));
    }

    /// The flags of this unit's run. A barrier must come after the last [`Self::set`].
    pub fn of_run(&self) -> RunHeads {
        let word = |row: u32| {
            let first = unit() * self.shape.items + row;
            let len = (self.shape.items - row).min(32);
            let [low, high] = [first, first + (len - 1)].map(|at| self.words.at(at >> 5).load());
            funnel_shift(low, high, first) & (u32::MAX >> (32 - len))
        };
        RunHeads((0..self.shape.items).step_by(32).map(word).collect())
    }
}
