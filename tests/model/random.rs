//! The generator behind every choice.

/// SplitMix64.
pub struct Random(u64);

impl Random {
    /// The numbers of `seed` for one `purpose`. Other purposes get unrelated ones.
    pub fn new(seed: u64, purpose: &str) -> Self {
        let mix = |state: u64, byte: u8| Self(state ^ u64::from(byte)).next();
        Self(purpose.bytes().fold(Self(seed).next(), mix))
    }

    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    /// A number of `width` bits, from 1 to 128.
    pub fn bits(&mut self, width: u32) -> u128 {
        let high = self.next() as u128;
        let low = if width > 64 { self.next() as u128 } else { 0 };
        (high << 64 | low) >> (128 - width)
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.next() as usize % end
    }

    /// A number from `low` to `high`, both included.
    pub fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high - low + 1)
    }

    /// A number from 0 to `high`, in which each magnitude is about as likely as any other.
    pub fn magnitude(&mut self, high: usize) -> usize {
        let shift = self.between(0, high.max(1).ilog2() as usize);
        self.between(0, high >> shift)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}
