//! A tile of the operands of a fold, in shared memory. Items of one or two bytes share words, so a tile has
//! as many bytes of them as of wider ones. `walk` has the folds of each unit's *run* of consecutive operands.

mod walk;

use impel_core::trace::{Packets, SharedItems, Traced, Val, Value, choose, sync_cube, unit, when};
use impel_core::{Kind, Packing, Shape};
use impel_views::Port;

use super::{ListStore, Staged, Tile, striped};

/// The fewest consecutive operands that fill whole words of a [`PackedTile`]. Four pixels of three bytes fill three.
#[derive(Clone, Copy)]
pub struct WordGroup {
    pub operands: u32,
    pub words: u32,
}

impl WordGroup {
    /// That of tuples of `components` items with these leaves.
    pub fn of(kinds: &[Kind], components: u32) -> Self {
        let word_items = Packing::of(kinds).word_items();
        if word_items == 1 {
            return Self { operands: 1, words: components * Kind::total_words(kinds) as u32 };
        }
        let common_divisor = word_items.min(1 << components.trailing_zeros());
        Self { operands: word_items / common_divisor, words: components / common_divisor }
    }
}

/// A tile's operands. They are stored as the input's items, with the leaves that those have. A run is an odd
/// number of [`WordGroup`]s. That avoids bank conflicts, though for groups of two or four words only where the
/// compiler merges their accesses, as NVRTC does.
pub struct PackedTile {
    /// The range of the operands that is staged.
    pub tile: Tile,
    stored: Vec<Kind>,
    operand: Vec<Kind>,
    /// How many consecutive items make an operand.
    components: u32,
    /// How many items share a word.
    word_items: u32,
    words: SharedItems,
}

impl PackedTile {
    /// Loads the tile from `input`, for operands with the leaves `operand`. It ends with a barrier.
    pub fn load(tile: &Tile, input: &Port, operand: &[Kind]) -> Self {
        Self::load_tuples(tile, input, 1, operand)
    }

    /// [`Self::load`] where an operand is the tuple of `components` consecutive items of `input`. Unless
    /// `components` is 1, those items must have one or two bytes.
    pub fn load_tuples(tile: &Tile, input: &Port, components: u32, operand: &[Kind]) -> Self {
        let packed = Self::new(tile, input, components, operand);
        if packed.word_items == 1 {
            Staged::read_into(tile, input, &|at, item| packed.words.set(at, item));
        } else {
            packed.load_words(input);
        }
        sync_cube();
        packed
    }

    /// [`Self::load`] for a tile that is seldom full.
    pub fn load_uneven(tile: &Tile, input: &Port, operand: &[Kind]) -> Self {
        if Packing::of(&input.kinds).word_items() > 1 || input.footprint.packet_items() > 1 {
            return Self::load(tile, input, operand);
        }
        let packed = Self::new(tile, input, 1, operand);
        when(tile.live.ne(0), || {
            let starts = tile.padded_positions();
            packed.fill(&input.read_packets(&Packets { starts, items: 1 }));
        });
        sync_cube();
        packed
    }

    /// Uninitialised shared memory for `tile` of `input`.
    pub(super) fn new(tile: &Tile, input: &Port, components: u32, operand: &[Kind]) -> Self {
        let word_items = Packing::of(&input.kinds).word_items();
        let run_items = tile.shape.items * components;
        assert!(run_items.is_multiple_of(word_items), "a run is whole words");
        assert!(components == 1 || word_items > 1, "only narrow items are staged as components");
        let rows = if word_items == 1 { Kind::total_words(&input.kinds) } else { 1 };
        let spare_words = if word_items == 1 { 0 } else { SharedItems::SPARE_WORDS };
        Self {
            tile: *tile,
            stored: input.kinds.clone(),
            operand: operand.to_vec(),
            components,
            word_items,
            words: SharedItems::new(tile.shape.units * run_items / word_items + spare_words, rows),
        }
    }

    /// The same memory, for another `tile` of the same shape.
    pub(super) fn reused_for(&self, tile: Tile) -> Self {
        Self { tile, stored: self.stored.clone(), operand: self.operand.clone(), ..*self }
    }

    /// The range of the input's items that is staged.
    fn item_tile(&self) -> Tile {
        let Tile { shape, start, live, .. } = self.tile;
        let shape = Shape { items: shape.items * self.components, ..shape };
        Tile { shape, start: start * self.components, live: live * self.components, ..self.tile }
    }

    /// Stages this unit's striped `elements`: items, or the words that they fill if they share words. A barrier must follow.
    pub(super) fn fill(&self, elements: &[Value]) {
        let shape = Shape { items: elements.len() as u32, ..self.tile.shape };
        striped(shape)
            .into_iter()
            .zip(elements)
            .for_each(|(at, &element)| self.words.set(at, element));
    }

    /// Loads the live items, which share words. A barrier must follow.
    pub(super) fn load_words(&self, input: &Port) {
        let tile = self.item_tile();
        let set_packet =
            |first: Val<u32>, packet: &[Value]| self.set_words(first / self.word_items, packet);
        let packet_items = input.footprint.packet_items().max(self.word_items);
        let in_packets = tile.for_each_whole_packet(input, packet_items, set_packet);
        // Each word of a partial packet takes a unit. The last item pads the last word.
        let first = in_packets + unit() * self.word_items;
        when(first.lt(tile.live), || {
            let position = |n: u32| (first + n).min(tile.live - 1);
            let read = |n: u32| input.read((tile.start + position(n)).opaque());
            set_packet(first, &(0..self.word_items).map(read).collect::<Vec<_>>());
        });
    }

    /// Replaces the words from `first` on by `items`, which share words and fill them.
    fn set_words(&self, first: Val<u32>, items: &[Value]) {
        for (n, items) in (0u32..).zip(items.chunks(self.word_items as usize)) {
            self.words.set(first + n, Value::pack(items));
        }
    }

    /// The input's item at `position`.
    fn item(&self, position: Val<u32>) -> Value {
        if self.word_items == 1 {
            return self.words.get(&self.stored, position);
        }
        let bits = self.words.word(position / self.word_items);
        Value::unpack(&self.stored, bits, position % self.word_items)
    }

    fn word_group(&self) -> WordGroup {
        WordGroup::of(&self.stored, self.components)
    }

    /// The operands of word group `number`, with their stored leaves.
    fn group(&self, number: Val<u32>) -> Vec<Value> {
        if self.word_items == 1 {
            return vec![self.item(number)];
        }
        let WordGroup { operands, words } = self.word_group();
        let unpack = |n: u32| Value::unpack_all(&self.stored, self.words.word(number * words + n));
        Value::join((0..words).flat_map(unpack)).parts(operands as usize)
    }

    /// Replaces word group `number` by `operands`, which share words and have their stored leaves.
    fn set_group(&self, number: Val<u32>, operands: &[Value]) {
        let items: Vec<Value> =
            operands.iter().flat_map(|tuple| tuple.parts(self.components as usize)).collect();
        self.set_words(number * self.word_group().words, &items);
    }

    /// `operand` with the leaves that it is stored with.
    fn to_stored(&self, operand: Value) -> Value {
        operand.cast_leaves(&self.stored.repeat(self.components as usize))
    }

    /// The operand at `position`, with its stored leaves.
    fn stored_operand(&self, position: Val<u32>) -> Value {
        if self.word_group().operands == 1 {
            return self.group(position)[0];
        }
        Value::join((0..self.components).map(|n| self.item(position * self.components + n)))
    }

    /// The operand at `position`.
    pub fn get(&self, position: Val<u32>) -> Value {
        self.stored_operand(position).cast_leaves(&self.operand)
    }

    /// Stores the live items to `output`, whose leaves are the input's.
    pub fn store(&self, output: &Port) {
        let tile = self.item_tile();
        if self.word_items == 1 {
            return tile.store(output, |position| self.item(position));
        }
        let read = |first: Val<u32>, count: u32| {
            if count < self.word_items {
                return (0..count).map(|n| self.item(first + n)).collect();
            }
            // A packet that is aligned in the tile too is one load.
            let len = count / self.word_items;
            let aligned = || (0..len).map(|n| self.words.word(first / count * len + n));
            let shifted = || self.words.packed_run(self.word_items, first, len).into_iter();
            let words = choose(
                (first % count).eq(0),
                || Value::join(aligned().map(Val::value)),
                || Value::join(shifted().map(Val::value)),
            );
            let unpack = |word: Val<u32>| Value::unpack_all(&self.stored, word);
            words.words().into_iter().flat_map(unpack).collect()
        };
        let store = ListStore::by_cube(tile.shape.units, output.footprint.packet_items());
        store.store(tile.live, read, output, tile.start);
    }
}
