//! The values of a tile of a reduction by key, and the folds that they become.
//!
//! Each unit walks a run of consecutive values twice: for its part of the cube's scan, and then from its prefix on. In the
//! second walk each head stores the fold that it ends, at its rank among the tile's heads.

use impel_core::trace::{Index, Val, Value, Var, choose, lit, sync_cube, when};
use impel_views::Port;

use super::{ByteList, ListStore, PackedTile, RunHeads, Squeezed, Staged, Tile};
use crate::unit::{Combine, Maybe};

/// A tile's values.
pub trait RunFolds {
    /// The head flags of this unit's run.
    fn heads(&self) -> &RunHeads;

    /// The fold of this unit's run from its last head on, or of all of it.
    fn open_fold(&self, op: Combine) -> Value;

    /// Stores the folds that this unit's heads end, from `rank` on. `seed` is the open fold before its run. The cube
    /// must have met at a barrier since the values were loaded, and it ends with one.
    fn close_folds(&self, seed: Value, rank: Val<u32>, op: Combine);

    /// Writes `count` of those folds from `rank` on to `sink` from position `first` on, as far as it has room.
    fn store(&self, rank: Val<u32>, count: Val<u32>, sink: &Port, first: Index);
}

/// Values that wait in registers, so that the folds can take their shared memory.
pub struct StagedFolds {
    items: Staged,
    own: Vec<Value>,
    heads: RunHeads,
}

impl StagedFolds {
    /// Loads the tile from `values`. `heads` runs after a barrier.
    pub fn load(tile: &Tile, values: &Port, heads: impl FnOnce() -> RunHeads) -> Self {
        let items = Staged::load(tile, values);
        let own = (0..tile.shape.items).map(|row| items.get(items.run_start() + row)).collect();
        Self { items, own, heads: heads() }
    }

    fn step(&self, fold: Value, row: u32, op: Combine) -> Value {
        let item = self.own[row as usize];
        choose(self.heads.has(row), || item, || op(fold, item))
    }
}

impl RunFolds for StagedFolds {
    fn heads(&self) -> &RunHeads {
        &self.heads
    }

    fn open_fold(&self, op: Combine) -> Value {
        self.items.tile.walk_run(self.own[0], 1, |fold, row, _| self.step(fold, row, op))
    }

    fn close_folds(&self, seed: Value, rank: Val<u32>, op: Combine) {
        let rank = Var::new(rank);
        self.items.tile.walk_run(seed, 0, |fold, row, _| {
            when(self.heads.has(row), || {
                self.items.set(rank.get(), fold);
                rank.set(rank.get() + 1);
            });
            self.step(fold, row, op)
        });
        sync_cube();
    }

    fn store(&self, rank: Val<u32>, count: Val<u32>, sink: &Port, first: Index) {
        let live = sink.len.saturating_sub(first).min(count).low();
        Tile { start: first, live, ..self.items.tile }.store(sink, |n| self.items.get(n + rank));
    }
}

/// Values of one byte, which stay packed in words, and so do their folds. That allows runs of more than 32 items.
pub struct ByteFolds {
    items: PackedTile,
    folds: ByteList,
    heads: RunHeads,
}

impl ByteFolds {
    /// Loads the tile from `values`. `heads` runs after a barrier.
    pub fn load(tile: &Tile, values: &Port, heads: impl FnOnce() -> RunHeads) -> Self {
        let folds = ByteList::new(tile.shape, &values.kinds);
        let items = PackedTile::load(tile, values, &values.kinds);
        Self { items, folds, heads: heads() }
    }
}

impl RunFolds for ByteFolds {
    fn heads(&self) -> &RunHeads {
        &self.heads
    }

    fn open_fold(&self, op: Combine) -> Value {
        self.items.fold_run_from(self.heads.last(), op)
    }

    fn close_folds(&self, seed: Value, rank: Val<u32>, op: Combine) {
        when(self.heads.count().ne(0), || {
            let writer = self.folds.writer(rank);
            let fold = Var::new(seed);
            self.items.for_each_word(|row, items| {
                let flags = self.heads.bits_from(row);
                let end_fold = |(n, item): (u32, &Maybe)| {
                    let is_head = (flags & lit(1u32 << n)).ne(0);
                    let before = fold.get();
                    let through = || choose(is_head, || item.value, || op(before, item.value));
                    when(item.present, || fold.set(through()));
                    (is_head, before)
                };
                writer.push(Squeezed::new(&(0..).zip(items).map(end_fold).collect::<Vec<_>>()));
            });
            writer.finish();
        });
        sync_cube();
    }

    fn store(&self, rank: Val<u32>, count: Val<u32>, sink: &Port, first: Index) {
        let store = ListStore::by_cube(self.items.tile.shape.units, sink.footprint.packet_items());
        store.store(count, |n, items| self.folds.read(n + rank, items), sink, first);
    }
}
