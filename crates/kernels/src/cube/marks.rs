//! A flag for each position of a tile, and each flag's rank among those that are set.

use impel_core::Shape;
use impel_core::trace::{
    SharedAtomics, SharedItems, Val, ballot, lane, lit, plane_width, sync_cube, unit, when,
};

use super::cube_sum;

/// A bitmap in shared memory. A unit has at most 32 items, so there is a unit for each word.
pub struct Marks {
    shape: Shape,
    bitmap: SharedAtomics,
    /// How many bits are set before each word.
    before: SharedItems,
    /// How many are set in all.
    pub count: Val<u32>,
}

impl Marks {
    /// Gathers each unit's striped `flags`.
    pub fn new(flags: &[Val<bool>], shape: Shape) -> Self {
        assert!(shape.items <= 32);
        let words = shape.tile() / 32;
        // The spare word lets `run` read past the last.
        let (bitmap, before) = (SharedAtomics::new(words + 1), SharedItems::new(words, 1));
        let rows = (0..).map(|row| Self::word_of(row, shape)).zip(flags);
        if plane_width() == 32 {
            let votes: Vec<_> = rows.map(|(word, &flag)| (word, ballot(flag))).collect();
            when(lane().eq(0), || {
                votes.iter().for_each(|&(word, bits)| bitmap.at(word).store(bits))
            });
        } else {
            when(unit().lt(words), || bitmap.at(unit()).store(lit(0)));
            sync_cube();
            rows.for_each(|(word, &flag)| {
                when(flag, || _ = bitmap.at(word).fetch_add(Self::bit()))
            });
        }
        sync_cube();
        let (earlier, count) =
            cube_sum(bitmap.at(unit().min(lit(words))).load().count_ones(), words);
        when(unit().lt(words), || before.set(unit(), earlier));
        sync_cube();
        Self { shape, bitmap, before, count }
    }

    fn word_of(row: u32, shape: Shape) -> Val<u32> {
        (unit() >> 5) + row * (shape.units / 32)
    }

    fn bit() -> Val<u32> {
        lit(1) << (unit() & 31)
    }

    /// [`Self::for_each`] for the items that are marked.
    pub fn for_each_marked(&self, visit: impl Fn(usize, Val<u32>)) {
        self.for_each(|row, is_marked, rank| when(is_marked, || visit(row, rank)));
    }

    /// Runs `visit` with the row of each of this unit's striped items, whether it is marked, and how
    /// many marks come before it in the tile.
    pub fn for_each(&self, visit: impl Fn(usize, Val<bool>, Val<u32>)) {
        let bit = Self::bit();
        for row in 0..self.shape.items {
            let word = Self::word_of(row, self.shape);
            let bits = self.bitmap.at(word).load();
            let rank = self.before.word(word) + (bits & (bit - 1)).count_ones();
            visit(row as usize, (bits & bit).ne(0), rank);
        }
    }

    /// The marks of the `shape.items` positions from `start` on, as the low bits of a word.
    pub fn run(&self, start: Val<u32>) -> Val<u32> {
        let [low, high] = [0, 1].map(|next| self.bitmap.at((start >> 5) + next).load());
        // Two shifts, since one by 32 would wrap to none.
        (low >> start | high << 1 << !start) & (u32::MAX >> (32 - self.shape.items))
    }
}
