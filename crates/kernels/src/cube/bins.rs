//! The counters of a sort by bins. Each is first its bin's size, then its start, and once the bin is staged
//! its end.

use impel_core::Shape;
use impel_core::trace::{SharedAtomics, Val, capabilities, lit, unit, when};

use super::{broadcast, cube_sum};

/// A counter for each position of a tile, after a word of zero that is the first bin's start.
pub struct Bins {
    shape: Shape,
    /// The counters in a word.
    per_word: u32,
    words: SharedAtomics,
}

/// Two counters in a word take more instructions, but let rows of 4,096 words fit 48 KiB.
fn per_word(is_cramped: bool) -> u32 {
    if is_cramped { 2 } else { 1 }
}

/// The words that each unit scans. An odd number avoids bank conflicts.
fn unit_words(shape: Shape, per_word: u32) -> u32 {
    shape.items.div_ceil(per_word) | 1
}

impl Bins {
    /// The words of shared memory that the counters take.
    pub fn words(shape: Shape, is_cramped: bool) -> u32 {
        shape.units * unit_words(shape, per_word(is_cramped)) + 1
    }

    /// Call [`Self::clear`] before use.
    pub fn new(shape: Shape) -> Self {
        let is_cramped = capabilities().is_cramped();
        let words = SharedAtomics::new(Self::words(shape, is_cramped));
        when(unit().eq(0), || words.at(lit(0)).store(lit(0)));
        Self { shape, per_word: per_word(is_cramped), words }
    }

    /// Counter `n` of `word`.
    fn counter(&self, word: Val<u32>, n: Val<u32>) -> Val<u32> {
        if self.per_word == 1 { word } else { word >> (n * 16) & 0xffff }
    }

    /// The word and the place in it of the counter at `index`, where the first bin's is `self.per_word`.
    fn locate(&self, index: Val<u32>) -> (Val<u32>, Val<u32>) {
        if self.per_word == 1 { (index, lit(0)) } else { (index >> 1, index & 1) }
    }

    /// Adds one to the counter of `bin`, and returns its old value.
    pub fn take(&self, bin: Val<u32>) -> Val<u32> {
        let (word, n) = self.locate(bin + self.per_word);
        self.counter(self.words.at(word).fetch_add(lit(1u32) << (n * 16)), n)
    }

    /// The first slot of a staged bin, and the slot after its last.
    pub fn range(&self, bin: Val<u32>) -> (Val<u32>, Val<u32>) {
        let load = |index: Val<u32>| {
            let (word, n) = self.locate(index);
            self.counter(self.words.at(word).load(), n)
        };
        (load(bin + (self.per_word - 1)), load(bin + self.per_word))
    }

    pub fn clear(&self) {
        for row in 0..unit_words(self.shape, self.per_word) {
            self.words.at(unit() + row * self.shape.units + 1).store(lit(0));
        }
    }

    /// Replaces each bin's size by its start, and returns the sum of the squares of the sizes. It ends
    /// with a barrier.
    pub fn scan(&self) -> Val<u32> {
        let each = unit_words(self.shape, self.per_word);
        let own: Vec<_> = (0..each).map(|n| self.words.at(unit() * each + n + 1)).collect();
        let split = |word: Val<u32>| (0..self.per_word).map(move |n| self.counter(word, lit(n)));
        let sizes: Vec<Val<u32>> = own.iter().flat_map(|word| split(word.load())).collect();
        let sum = sizes.iter().fold(lit(0), |sum, &size| size + sum);
        let squares = sizes.iter().fold(lit(0), |sum, &size| size * size + sum);
        // One scan adds both: the squares in units of 2^9, which fit the 18 bits above the sizes.
        let coarse_squares = (squares + 255) >> 9;
        let (before, total) = cube_sum(coarse_squares << 14 | sum, self.shape.units);
        let mut start = before & 0x3fff;
        for (word, sizes) in own.into_iter().zip(sizes.chunks(self.per_word as usize)) {
            word.store(if let [first, _] = *sizes { (start + first) << 16 | start } else { start });
            start = sizes.iter().fold(start, |start, &size| start + size);
        }
        broadcast(|| total >> 14 << 9)
    }
}
