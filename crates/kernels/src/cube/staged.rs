//! A tile in shared memory, in which each unit has a *run* of consecutive items: CUB's blocked
//! arrangement.

use impel_core::Kind;
use impel_core::trace::{SharedItems, Val, Value, choose, lit, sync_cube, unit, when};
use impel_views::Port;

use super::{STAGED_PACKET_ITEMS, Tile, striped};
use crate::unit::Combine;

/// A tile's items in shared memory. Unit `u`'s run starts at `u * shape.items`. Kernels that walk
/// runs make that stride odd, to avoid bank conflicts.
#[derive(Clone)]
pub struct Staged {
    /// The range of the input that is staged.
    pub tile: Tile,
    /// The leaves of an item.
    pub kinds: Vec<Kind>,
    items: SharedItems,
}

impl Staged {
    /// Loads the tile from `input`. It ends with a barrier.
    pub fn load(tile: &Tile, input: &Port) -> Self {
        Self::load_with(tile, &input.kinds, |set| Self::read_into(tile, input, set))
    }

    /// Runs `set(position, item)` for each live item of `input`, for [`Self::load_with`].
    pub fn read_into(tile: &Tile, input: &Port, set: &dyn Fn(Val<u32>, Value)) {
        let items = input.footprint.packet_items().min(STAGED_PACKET_ITEMS);
        tile.for_each_in_packets(input, items, set);
    }

    /// Has `load` set each live position of the tile, and ends with a barrier.
    pub fn load_with(
        tile: &Tile,
        kinds: &[Kind],
        load: impl FnOnce(&dyn Fn(Val<u32>, Value)),
    ) -> Self {
        let items = SharedItems::new(tile.shape.tile(), Kind::total_words(kinds));
        load(&|position, item| items.set(position, item));
        sync_cube();
        Self { tile: *tile, kinds: kinds.to_vec(), items }
    }

    /// Uninitialised shared memory for a tile, and for one more item that a serial merge reads past
    /// the end.
    pub fn empty(tile: Tile, kinds: Vec<Kind>) -> Self {
        let items = SharedItems::new(tile.shape.tile() + 1, Kind::total_words(&kinds));
        Self { tile, kinds, items }
    }

    /// Fills an [`Self::empty`] tile with `read(position)`, and ends with a barrier. The tile must
    /// have at least one live item. The last live item pads the remaining positions.
    pub fn fill(&self, read: impl Fn(Val<u32>) -> Value) {
        let positions = striped(self.tile.shape);
        let last = self.tile.live - 1;
        let items: Vec<Value> = positions.iter().map(|at| read(at.min(last))).collect();
        positions.into_iter().zip(items).for_each(|(at, item)| self.set(at, item));
        when(unit().eq(0), || self.set(lit(self.tile.shape.tile()), read(last)));
        sync_cube();
    }

    /// Replaces the item at `position`.
    pub fn set(&self, position: Val<u32>, item: Value) {
        self.items.set(position, item);
    }

    /// The item at `position`.
    pub fn get(&self, position: Val<u32>) -> Value {
        self.items.get(&self.kinds, position)
    }

    /// Where this unit's run starts.
    pub fn run_start(&self) -> Val<u32> {
        unit() * self.tile.shape.items
    }

    /// How many units have at least one live item in their run.
    pub fn live_units(&self) -> Val<u32> {
        let items = self.tile.shape.items;
        (self.tile.live + (items - 1)) / items
    }

    /// Folds this unit's run. A unit with no items gets an undefined value.
    pub fn fold_run(&self, op: Combine) -> Value {
        self.walk(self.get(self.run_start()), 1, |fold, _, position| op(fold, self.get(position)))
    }

    /// Folds this unit's run from `seed`, where `step(fold, row, item)` gives the next fold and the
    /// item's replacement. It ends with a barrier.
    pub fn rewrite_run(&self, seed: Value, step: impl Fn(Value, u32, Value) -> (Value, Value)) {
        self.walk(seed, 0, |fold, row, position| {
            let (fold, replacement) = step(fold, row, self.get(position));
            self.items.set(position, replacement);
            fold
        });
        sync_cube();
    }

    /// Folds this unit's run from `first_row` on, with `step(fold, row, position)`.
    pub fn walk(
        &self,
        seed: Value,
        first_row: u32,
        step: impl Fn(Value, u32, Val<u32>) -> Value,
    ) -> Value {
        let start = self.run_start();
        self.tile.specialised(|holds| {
            (first_row..self.tile.shape.items).fold(seed, |fold, row| {
                choose(holds(start + row), || step(fold, row, start + row), || fold)
            })
        })
    }

    /// Stores the live items to `output`, in the striped arrangement.
    pub fn store(&self, output: &Port) {
        self.tile.store(output, |position| self.get(position));
    }
}
