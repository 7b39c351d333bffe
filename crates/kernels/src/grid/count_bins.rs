//! Counting the items in each of any number of bins.

use impel_core::trace::{
    Index, SharedAtomics, Traced, Val, Var, choose, cube_position, for_range, lit, sync_cube, unit,
    when, when_else,
};
use impel_core::{Kind, Length, Shape, Slot};
use impel_views::Plan;

use crate::cube::Tile;

/// How a cube uses its words of shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Counters {
    /// Each bin has `1 << n` counters, so that fewer units meet in one bank.
    Copies(Length),
    /// Bins share the counters, and the first to come keeps one. The rest count in device memory. A
    /// crowded bin is likely to come early, so it does not queue there.
    Cache,
}

/// Adds one to item `n` of `counts` for each `n` in `input` that is below `bins`. A count is a
/// `counter`. Each cube takes `rounds` tiles, and has `words` of `counters`, a power of two.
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
        let (shared, units) = (SharedAtomics::new(self.words), self.shape.units);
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
                // The first half holds each counter's bin plus one.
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

    /// Runs `visit` with each bin in this cube's tiles, and waits for all units.
    fn for_each_bin(&self, visit: impl Fn(Val<u32>)) {
        let (input, len, bins) = (self.input.open(), self.len.open().len, self.bins.get().low());
        let (rounds, cube) = (self.rounds.get().low(), cube_position());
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
