//! A tile of the operands of a fold, in shared memory, in which each unit has a *run* of consecutive
//! items. Items of one or two bytes share words, so a tile has as many bytes of them as of wider ones.

use impel_core::trace::{
    Packets, SharedItems, Traced, Val, Value, Var, choose, for_range, for_short_range, lit,
    sync_cube, unit, when, when_else,
};
use impel_core::{Kind, Packing, Shape};
use impel_views::Port;

use super::{ListStore, Staged, Tile, striped};
use crate::unit::Combine;

/// A tile's items. They are stored with the leaves that they have in the input, and read and written
/// as operands. A run is an odd number of words in each row of shared memory, to avoid bank conflicts.
pub struct PackedTile {
    /// The range of the input that is staged.
    pub tile: Tile,
    stored: Vec<Kind>,
    operand: Vec<Kind>,
    /// How many items share a word, which divides `tile.shape.items`.
    word_items: u32,
    words: SharedItems,
}

/// An item's place in its unit's run.
#[derive(Clone, Copy)]
pub struct Place {
    pub row: Val<u32>,
    /// Whether `row` is zero.
    pub is_first: bool,
    /// Whether `row` is the marked one.
    pub is_marked: Val<bool>,
}

impl PackedTile {
    /// Loads the tile from `input`, for operands with the leaves `operand`. It ends with a barrier.
    pub fn load(tile: &Tile, input: &Port, operand: &[Kind]) -> Self {
        let packed = Self::new(tile, input, operand);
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
        let packed = Self::new(tile, input, operand);
        // The last item pads the tile, so that no load has a branch.
        when(tile.live.ne(0), || {
            let positions = striped(tile.shape);
            let starts = positions.iter().map(|at| tile.start + at.min(tile.live - 1)).collect();
            packed.fill(&input.read_packets(&Packets { starts, items: 1 }));
        });
        sync_cube();
        packed
    }

    /// Uninitialised shared memory for `tile` of `input`.
    pub(super) fn new(tile: &Tile, input: &Port, operand: &[Kind]) -> Self {
        let word_items = Packing::of(&input.kinds).word_items();
        assert!(tile.shape.items.is_multiple_of(word_items), "a run is whole words");
        let rows = if word_items == 1 { Kind::total_words(&input.kinds) } else { 1 };
        let spare_words = if word_items == 1 { 0 } else { SharedItems::SPARE_WORDS };
        Self {
            tile: *tile,
            stored: input.kinds.clone(),
            operand: operand.to_vec(),
            word_items,
            words: SharedItems::new(tile.shape.tile() / word_items + spare_words, rows),
        }
    }

    /// The same memory, for another `tile` of the same shape.
    pub(super) fn reused_for(&self, tile: Tile) -> Self {
        Self { tile, stored: self.stored.clone(), operand: self.operand.clone(), ..*self }
    }

    /// Stages this unit's striped `elements`: items, or the words that they fill if they share words. A barrier must follow.
    pub(super) fn fill(&self, elements: &[Value]) {
        let shape = Shape { items: self.tile.shape.items / self.word_items, ..self.tile.shape };
        striped(shape)
            .into_iter()
            .zip(elements)
            .for_each(|(at, &element)| self.words.set(at, element));
    }

    /// The items in each packet of `view`, where items share words: a word of them at least.
    fn packet_items(&self, view: &Port) -> u32 {
        view.footprint.packet_items().max(self.word_items)
    }

    /// Loads the live items, which share words. A barrier must follow.
    pub(super) fn load_words(&self, input: &Port) {
        let set_packet = |first: Val<u32>, packet: &[Value]| {
            for (n, items) in (0u32..).zip(packet.chunks(self.word_items as usize)) {
                self.set_word(first / self.word_items + n, items);
            }
        };
        let in_packets =
            self.tile.for_each_whole_packet(input, self.packet_items(input), set_packet);
        // Each word of a partial packet takes a unit. The last item pads the last word.
        let first = in_packets + unit() * self.word_items;
        when(first.lt(self.tile.live), || {
            let position = |n: u32| (first + n).min(self.tile.live - 1);
            let read = |n: u32| input.read((self.tile.start + position(n)).opaque());
            set_packet(first, &(0..self.word_items).map(read).collect::<Vec<_>>());
        });
    }

    /// The stored items of a word.
    fn word(&self, word: Val<u32>) -> Vec<Value> {
        if self.word_items == 1 {
            return vec![self.words.get(&self.stored, word)];
        }
        Value::unpack_all(&self.stored, self.words.word(word))
    }

    fn set_word(&self, word: Val<u32>, items: &[Value]) {
        match items {
            [item] => self.words.set(word, *item),
            _ => self.words.set(word, Value::pack(items)),
        }
    }

    fn stored_item(&self, position: Val<u32>) -> Value {
        if self.word_items == 1 {
            return self.words.get(&self.stored, position);
        }
        let bits = self.words.word(position / self.word_items);
        Value::unpack(&self.stored, bits, position % self.word_items)
    }

    /// The operand at `position`.
    pub fn get(&self, position: Val<u32>) -> Value {
        self.stored_item(position).cast_leaves(&self.operand)
    }

    /// Where this unit's run starts.
    pub fn run_start(&self) -> Val<u32> {
        unit() * self.tile.shape.items
    }

    /// How many live items this unit's run has.
    pub fn run_len(&self) -> Val<u32> {
        self.tile.live.saturating_sub(self.run_start()).min(lit(self.tile.shape.items))
    }

    /// Folds this unit's run. A unit with no items gets an undefined value.
    pub fn fold_run(&self, op: Combine) -> Value {
        if self.word_items > 1 {
            return self.fold_run_from(lit(0), op);
        }
        let first = self.get(self.run_start());
        self.tile.walk_run(first, 1, |fold, _, position| op(fold, self.get(position)))
    }

    /// [`Self::fold_run`] of the items from `row` on.
    pub fn fold_run_from(&self, row: Val<u32>, op: Combine) -> Value {
        let start = self.run_start();
        let len = self.run_len();
        let fold = || self.fold_range(start + row, start + len, op);
        choose(row.lt(len), fold, || Value::zero(&self.operand))
    }

    /// Has this unit fold the live items from `start` up to `end`, of which there is at least one.
    pub fn fold_range(&self, start: Val<u32>, end: Val<u32>, op: Combine) -> Value {
        let fold = Var::new(self.get(start));
        let append = |item: Value| fold.set(op(fold.get(), item.cast_leaves(&self.operand)));
        let one_by_one = |from: Val<u32>, to: Val<u32>| {
            if self.word_items > 1 {
                for_short_range(from, to, 1, |position| append(self.stored_item(position)));
            }
        };
        let first_word = start / self.word_items + 1;
        let end_word = (end / self.word_items).max(first_word);
        one_by_one(start + 1, (first_word * self.word_items).min(end));
        for_range(first_word, end_word, 1, |word| self.word(word).into_iter().for_each(append));
        one_by_one(end_word * self.word_items, end);
        fold.get()
    }

    /// Folds this unit's run from `seed`, where `step(fold, place, item)` gives the next fold and the
    /// item's replacement. One row may be `marked`. It ends with a barrier.
    pub fn rewrite_run(
        &self,
        seed: Value,
        marked: Option<Val<u32>>,
        step: impl Fn(Value, Place, Value) -> (Value, Value),
    ) {
        if self.word_items == 1 {
            self.tile.walk_run(seed, 0, |fold, row, position| {
                let is_marked = marked.map_or(lit(false), |marked| marked.eq(row));
                let place = Place { row: lit(row), is_first: row == 0, is_marked };
                let (fold, replacement) = step(fold, place, self.get(position));
                self.words.set(position, replacement.cast_leaves(&self.stored));
                fold
            });
            return sync_cube();
        }

        let fold = Var::new(seed);
        let len = self.run_len();
        let first_word = unit() * (self.tile.shape.items / self.word_items);
        let rewritten =
            |word: Val<u32>, is_first: bool, is_whole: bool, marked: Option<Val<u32>>| {
                let rewrite = |(n, item): (u32, Value)| {
                    let row = word * self.word_items + n;
                    let is_marked = marked.map_or(lit(false), |marked| marked.eq(row));
                    let place = Place { row, is_first: is_first && n == 0, is_marked };
                    let replaced = || {
                        let operand = item.cast_leaves(&self.operand);
                        let (next, replacement) = step(fold.get(), place, operand);
                        fold.set(next);
                        replacement.cast_leaves(&self.stored)
                    };
                    if is_whole { replaced() } else { choose(place.row.lt(len), replaced, || item) }
                };
                let items: Vec<Value> =
                    (0..).zip(self.word(first_word + word)).map(rewrite).collect();
                self.set_word(first_word + word, &items);
            };
        let rewrite_word = |word: Val<u32>, is_first: bool, is_whole: bool| {
            let plain = || rewritten(word, is_first, is_whole, None);
            let tested = || rewritten(word, is_first, is_whole, marked);
            // Only the word of the marked row spends time on a test for each item.
            match marked {
                Some(row) if is_whole => when_else((row / self.word_items).eq(word), tested, plain),
                _ => tested(),
            }
        };
        let whole_words = len / self.word_items;
        rewrite_word(lit(0), true, false);
        for_range(lit(1), whole_words, 1, |word| rewrite_word(word, false, true));
        when(whole_words.ne(0) & (len % self.word_items).ne(0), || {
            rewrite_word(whole_words, false, false)
        });
        sync_cube();
    }

    /// Stores the live items to `output`, whose leaves are the input's.
    pub fn store(&self, output: &Port) {
        if self.word_items == 1 {
            return self.tile.store(output, |position| self.stored_item(position));
        }
        let read = |first: Val<u32>, count: u32| {
            if count < self.word_items {
                return (0..count).map(|n| self.stored_item(first + n)).collect();
            }
            // A packet that is aligned in the tile too is one load.
            let words = count / self.word_items;
            let aligned =
                || (0..words).map(|n| self.words.word(first / count * words + n)).map(Val::value);
            let shifted = || {
                let items = self.words.unpack_run(&self.stored, first, count);
                Value::join(
                    items.chunks(self.word_items as usize).map(|word| Value::pack(word).value()),
                )
            };
            let words = choose((first % count).eq(0), || Value::join(aligned()), shifted).words();
            words.into_iter().flat_map(|word| Value::unpack_all(&self.stored, word)).collect()
        };
        let store = ListStore::by_cube(self.tile.shape.units, output.footprint.packet_items());
        store.store(self.tile.live, read, output, self.tile.start);
    }
}
