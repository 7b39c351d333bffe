//! A plane's range of a tile, and a list in shared memory that has room for its items.

use impel_core::Kind;
use impel_core::trace::{Index, SharedItems, Val, Value, lane, lit, plane_width, unit};
use impel_views::Port;

use super::{ListStore, STAGED_PACKET_ITEMS, Tile};

/// The banks of shared memory.
pub const BANKS: u32 = 32;

/// The consecutive positions of a tile that this unit's plane takes.
#[derive(Clone, Copy)]
pub struct PlaneRange {
    pub tile: Tile,
    /// Where it starts in the tile.
    pub start: Val<u32>,
    /// How many positions it has, and how many of those have items.
    pub len: u32,
    pub live: Val<u32>,
}

impl PlaneRange {
    /// This plane's range of `tile`.
    pub fn of(tile: &Tile) -> Self {
        let start = (unit() - lane()) * tile.shape.items;
        let len = plane_width() * tile.shape.items;
        Self { tile: *tile, start, len, live: tile.live.saturating_sub(start).min(lit(len)) }
    }
}

/// Shared memory for a tile of items, of which each plane uses the part of its range. A *slot* is a position
/// in the whole.
pub struct PlaneList {
    /// The leaves of an item.
    pub kinds: Vec<Kind>,
    items: SharedItems,
    /// Whether a word is left out after every [`BANKS`].
    is_padded: bool,
}

impl PlaneList {
    /// Room for `len` items with these leaves.
    pub fn new(len: u32, kinds: &[Kind]) -> Self {
        Self { kinds: kinds.to_vec(), items: SharedItems::dense(len, kinds), is_padded: false }
    }

    /// The same, for lanes that each list many consecutive items. If those take whole words, padding keeps the
    /// lanes in different banks.
    pub fn padded(len: u32, kinds: &[Kind]) -> Self {
        match SharedItems::shares_words(kinds) {
            true => Self::new(len, kinds),
            false => Self { is_padded: true, ..Self::new(len + len / BANKS, kinds) },
        }
    }

    fn index(&self, slot: Val<u32>) -> Val<u32> {
        if self.is_padded { slot + slot / BANKS } else { slot }
    }

    /// The `count` items from `slot` on.
    fn get_run(&self, slot: Val<u32>, count: u32) -> Vec<Value> {
        match self.is_padded {
            true => (0..count).map(|n| self.get(slot + n)).collect(),
            false => self.items.get_run(&self.kinds, slot, count),
        }
    }

    /// The item in `slot`.
    pub fn get(&self, slot: Val<u32>) -> Value {
        self.items.get(&self.kinds, self.index(slot))
    }

    /// Puts `item` in `slot`.
    pub fn set(&self, slot: Val<u32>, item: Value) {
        self.items.set(self.index(slot), item);
    }

    /// Has the plane write the `len` items from `slot` on to `sink`, from position `first` on, as far as it has room.
    pub fn store(&self, slot: Val<u32>, len: Val<u32>, sink: &Port, first: Index) {
        let read = |rank: Val<u32>, count: u32| self.get_run(slot + rank, count);
        self.list_store(sink).store(len, read, sink, first);
    }

    /// The same for the `len` items before the slot `end`, from the last to the first.
    pub fn store_backwards(&self, end: Val<u32>, len: Val<u32>, sink: &Port, first: Index) {
        let read = |rank: Val<u32>, count: u32| {
            self.get_run(end - rank - count, count).into_iter().rev().collect()
        };
        self.list_store(sink).store(len, read, sink, first);
    }

    fn list_store(&self, sink: &Port) -> ListStore {
        let widest = sink.footprint.packet_items();
        let reads_words = self.items.reads_words();
        ListStore::by_plane(if reads_words { widest } else { widest.min(STAGED_PACKET_ITEMS) })
    }
}
