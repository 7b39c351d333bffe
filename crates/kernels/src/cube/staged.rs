//! A tile in shared memory, in which each unit has a *run* of consecutive items: CUB's blocked
//! arrangement.

use impel_core::Kind;
use impel_core::trace::{SharedItems, Val, Value, lit, sync_cube, unit, when};
use impel_views::Port;

use super::{STAGED_PACKET_ITEMS, Tile, striped};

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
        let items = SharedItems::dense(tile.shape.tile(), &input.kinds);
        Self::read_into(tile, input, &|position, item| items.set(position, item));
        sync_cube();
        Self { tile: *tile, kinds: input.kinds.clone(), items }
    }

    /// Runs `set(position, item)` for each live item of `input`, in packets that suit shared memory.
    pub fn read_into(tile: &Tile, input: &Port, set: &dyn Fn(Val<u32>, Value)) {
        let items = input.footprint.packet_items().min(STAGED_PACKET_ITEMS);
        tile.for_each_in_packets(input, items, set);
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

    /// Stores the live items to `output`, in the striped arrangement.
    pub fn store(&self, output: &Port) {
        self.tile.store(output, |position| self.get(position));
    }
}
