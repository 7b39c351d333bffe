//! A histogram with any number of bins, like CUB's `DeviceHistogram`.

use impel_core::trace::{
    Index, SharedAtomics, Traced, Val, Var, choose, cube_position, for_range, lit, sync_cube, unit,
    when, when_else,
};
use impel_core::{Kind, Length, Shape, Slot};
use impel_views::Plan;

use crate::cube::Tile;

/// How a cube keeps its private counters in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Counters {
    /// Each bin has `1 << n` counters, where `n` is this value, to reduce bank conflicts.
    Copies(Length),
    /// A direct-mapped cache of counters: the first bin that hashes to a line keeps it, and other
    /// bins count in device memory. A frequent bin is likely to claim its line early, and so avoids
    /// contention on a global atomic.
    Cache,
}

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
        let shared = SharedAtomics::new(self.words);
        let units = self.shape.units;
        for_range(unit(), lit(self.words), units, |n| shared.at(n).store(lit(0)));
        sync_cube();
        match self.counters {
            Counters::Copies(log) => {
                let log = log.get().low();
                let copies = lit(1) << log;
                let counter =
                    |bin: Val<u32>, copy: Val<u32>| shared.at(bin << log | copy & (copies - 1));
                self.for_each_bin(|bin| _ = counter(bin, unit()).fetch_add(lit(1)));
                for_range(unit(), self.bins.get().low(), units, |bin| {
                    let sum = Var::new(lit(0));
                    for_range(unit(), unit() + copies, 1, |copy| {
                        sum.set(sum.get() + counter(bin, copy).load())
                    });
                    self.add(bin, sum.get());
                });
            }
            Counters::Cache => {
                // The first half of the words are tags: a line's bin plus one, or zero while the
                // line is free. The second half are the counts.
                let lines = self.words / 2;
                self.for_each_bin(|bin| {
                    let line = (bin * 0x9e37_79b9) >> (32 - lines.ilog2());
                    let seen = shared.at(line).load();
                    let claim = || {
                        shared.at(line).try_replace(lit(0), bin + 1);
                        shared.at(line).load()
                    };
                    let is_own = choose(seen.eq(0), claim, || seen).eq(bin + 1);
                    when_else(
                        is_own,
                        || _ = shared.at(line + lines).fetch_add(lit(1)),
                        || self.add(bin, lit(1)),
                    );
                });
                for_range(unit(), lit(lines), units, |line| {
                    self.add(shared.at(line).load() - 1, shared.at(line + lines).load())
                });
            }
        }
    }

    /// Runs `visit` with the bin of each item in this cube's tiles. It ends with a barrier.
    fn for_each_bin(&self, visit: impl Fn(Val<u32>)) {
        let input = self.input.open();
        let len = self.len.open().len;
        let bins = self.bins.get().low();
        let rounds = self.rounds.get().low();
        let cube = cube_position();
        for_range(cube * rounds, (cube + 1) * rounds, 1, |number| {
            Tile::new(number, len, self.shape).read_then(
                |i| input.read(i),
                |_, bin| {
                    let bin = Val::<u32>::from_value(bin);
                    when(bin.lt(bins), || visit(bin));
                },
            );
        });
        sync_cube();
    }

    /// Adds `count` to a bin in device memory, carrying into the high word of a 64-bit counter.
    fn add(&self, bin: Val<u32>, count: Val<u32>) {
        let word = |n: u32| self.counts.atomic(Index::from(bin) * self.counter.words() as u32 + n);
        when(count.ne(0), || {
            let low = word(0).fetch_add(count);
            when((low + count).lt(low) & (self.counter.words() > 1), || {
                _ = word(1).fetch_add(lit(1))
            });
        });
    }
}
