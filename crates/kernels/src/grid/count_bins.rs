//! A histogram with any number of bins, like CUB's `DeviceHistogram`.

use impel_core::trace::{Index, Traced, Val, cube_position, for_range, lit, when};
use impel_core::{Kind, Length, Shape, Slot};
use impel_views::Plan;

use super::counters::{AtomicOperator, Counters, PrivateBins};
use crate::cube::Tile;

/// Adds one to item `n` of `counts` for each `n` in `input` that is below `bins`. A count is an
/// integer of kind `counter`. Each cube takes `rounds` tiles, and keeps its `counters` in `words`
/// words of shared memory, a power of two.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct CountBins {
    pub shape: Shape,
    pub rounds: Length,
    pub words: u32,
    pub counters: Counters,
    pub len: Plan,
    pub input: Plan,
    pub bins: Length,
    pub counter: Kind,
    pub counts: Slot,
}

super::kernel!(CountBins, "count_bins");

impl CountBins {
    fn run(&self) {
        let Self { shape, words, counters, .. } = *self;
        let bins = self.bins.get().low();
        let global = &|bin, count| self.add(bin, Val::from_value(count));
        PrivateBins { shape, words, counters, bins, op: AtomicOperator::COUNT, global }
            .fold(|fold_into| self.for_each_bin(|bin| fold_into(bin, lit(1u32).value())));
    }

    /// Runs `visit` with the bin of each item in this cube's tiles.
    fn for_each_bin(&self, visit: impl Fn(Val<u32>)) {
        let input = self.input.open();
        let len = self.len.open().len;
        let bins = self.bins.get().low();
        let rounds = self.rounds.get().low();
        let cube = cube_position();
        for_range(cube * rounds, (cube + 1) * rounds, 1, |number| {
            Tile::new(number, len, self.shape).for_each(&input, |_, bin| {
                let bin = Val::<u32>::from_value(bin);
                when(bin.lt(bins), || visit(bin));
            });
        });
    }

    /// Adds `count` to a bin in device memory, carrying into the high word of a 64-bit counter.
    fn add(&self, bin: Val<u32>, count: Val<u32>) {
        let word = |n: u32| self.counts.atomic(Index::from(bin) * self.counter.words() as u32 + n);
        let low = word(0).fetch_add(count);
        when((low + count).lt(low) & (self.counter.words() > 1), || _ = word(1).fetch_add(lit(1)));
    }
}
