//! A scatter-reduce by atomics, like PyTorch's `index_add_`.

use impel_core::trace::{Index, Val, Var, cube_position, for_range, lit, raise, select, when};
use impel_core::{Fault, Length, Shape, Slot};
use impel_views::Plan;

use super::counters::{AtomicOperator, Counters, FoldInto, PrivateBins};
use crate::cube::Tile;

/// The bin of an item whose index is out of range.
const NO_BIN: u32 = u32::MAX;

/// Folds the item of each `(index, item)` in `pairs` into word `start + index` of `inout`, in any
/// order. An index must be below the length of `bins`, which fits a `u32`. Each cube takes `rounds`
/// tiles, and keeps its `counters` in `words` words of shared memory, a power of two.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct ScatterAtomic {
    pub shape: Shape,
    pub rounds: Length,
    pub words: u32,
    pub counters: Counters,
    pub pairs: Plan,
    pub op: AtomicOperator,
    pub bins: Plan,
    pub inout: Slot,
    pub start: Length,
}

super::kernel!(ScatterAtomic, "scatter_atomic");

impl ScatterAtomic {
    fn run(&self) {
        let Self { shape, words, counters, op, .. } = *self;
        let bins = self.bins.open().len;
        let start = self.start.get();
        let global = &|bin: Val<u32>, operand| {
            self.inout.atomic_of(op.kind(), start + bin).fold(op.update, operand);
        };
        PrivateBins { shape, words, counters, bins: bins.low(), op, global }
            .fold(|fold_into| self.fold_tiles(bins, fold_into));
    }

    /// A unit folds its consecutive items of one bin in a register. Even in shared memory, float
    /// additions to one word take turns, so this is what keeps a single hot index fast.
    fn fold_tiles(&self, bins: Index, fold_into: FoldInto) {
        let pairs = self.pairs.open();
        let run_bin = Var::new(lit(NO_BIN));
        let run_total = Var::new(self.op.identity());
        let end_run =
            || when(run_bin.get().ne(NO_BIN), || fold_into(run_bin.get(), run_total.get()));
        let has_dropped = Var::new(lit(false));

        let rounds = self.rounds.get().low();
        let cube = cube_position();
        for_range(cube * rounds, (cube + 1) * rounds, 1, |number| {
            Tile::new(number, pairs.len, self.shape).for_each(&pairs, |_, pair| {
                let (index, item) = pair.split(1);
                let index = Index::saturating_from(index);
                let bin = select(index.lt(bins), index.low(), lit(NO_BIN));
                let continues = bin.eq(run_bin.get());
                when(!continues, end_run);
                run_total.set(select(continues, self.op.apply(run_total.get(), item), item));
                run_bin.set(bin);
                has_dropped.set(has_dropped.get() | bin.eq(NO_BIN));
            });
        });
        end_run();
        raise(Fault::OutOfBounds, has_dropped.get());
    }
}
