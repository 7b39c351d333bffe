//! A list in shared memory of items of one byte, which many units fill at once.
//!
//! A unit first squeezes the unflagged items out of each of its words, in registers. It then shifts what is left
//! to its place in the list. So shared memory is reached a word at a time. Items of two bytes gain nothing by this.

use impel_core::trace::{
    SharedAtomics, Update, Val, Value, Var, funnel_shift, lane, lit, plane_width, select,
    sync_cube, unit,
};
use impel_core::{Kind, Packing, Shape};

/// The words of the longest packet.
const MOST_DROPPED_WORDS: u32 = 4;

/// Whether an item with these leaves is one byte.
pub fn is_byte(kinds: &[Kind]) -> bool {
    Packing::of(kinds).bytes == 1
}

/// The flagged items of one word, moved to its low end. Its other bits are zero.
#[derive(Clone, Copy)]
pub struct Squeezed {
    word: Val<u32>,
    /// How many bits the items take.
    pub bits: Val<u32>,
}

impl Squeezed {
    /// Squeezes up to four `items`, each with its flag.
    pub fn new(items: &[(Val<bool>, Value)]) -> Self {
        let nothing = Self { word: lit(0), bits: lit(0) };
        items.iter().rfold(nothing, |Self { word, bits }, &(flag, item)| Self {
            word: select(flag, (word << 8) + Value::pack(&[item]), word),
            bits: select(flag, bits + 8, bits),
        })
    }
}

/// Room for a tile of bytes. Neighbouring units write parts of one word, so the words are atomic.
pub struct ByteList {
    kinds: Vec<Kind>,
    words: SharedAtomics,
    /// The words that are for items. Those after them take the writes that are dropped.
    len: u32,
}

impl ByteList {
    /// An empty list of items with these leaves, for a tile of this `shape`. It ends with a barrier.
    pub fn new(shape: Shape, kinds: &[Kind]) -> Self {
        let rows = shape.items.div_ceil(4);
        let len = rows * shape.units;
        let words = SharedAtomics::new(len + plane_width() + MOST_DROPPED_WORDS);
        (0..rows).for_each(|row| words.at(unit() + row * shape.units).store(lit(0)));
        sync_cube();
        Self { kinds: kinds.to_vec(), words, len }
    }

    /// Starts to write this unit's items, from position `first` on.
    pub fn writer(&self, first: Val<u32>) -> ByteWriter {
        ByteWriter { words: self.words, bit: Var::new(first * 8), overflow: Var::new(lit(0)) }
    }

    /// Writes the `words` of one packet from position `first` on, if `is_wanted`.
    ///
    /// It has no branch, since a compiler would move the squeezing into that, and keep every flag until then.
    pub fn write_if(&self, is_wanted: Val<bool>, first: Val<u32>, words: &[Squeezed]) {
        assert!(words.len() <= MOST_DROPPED_WORDS as usize, "a dropped write must have room");
        let writer = self.writer(select(is_wanted, first, (lane() + self.len) * 4));
        words.iter().for_each(|&word| writer.push(word));
        writer.finish();
    }

    /// The `count` items from position `first` on. A barrier must come after the last write.
    pub fn read(&self, first: Val<u32>, count: u32) -> Vec<Value> {
        let load = |n: u32| self.words.at(first / 4 + n).load();
        // Shift counts are modulo 32.
        let bit = first * 8;
        let words: Vec<Val<u32>> = match count {
            1 => vec![load(0) >> bit],
            _ => {
                let loaded: Vec<_> = (0..=count.div_ceil(4)).map(load).collect();
                loaded.windows(2).map(|pair| funnel_shift(pair[0], pair[1], bit)).collect()
            }
        };
        (0..count).map(|n| Value::unpack(&self.kinds, words[n as usize / 4], lit(n % 4))).collect()
    }
}

/// Where a unit writes its next items in a [`ByteList`].
pub struct ByteWriter {
    words: SharedAtomics,
    bit: Var<Val<u32>>,
    /// The part of the last items that passed the end of a word, and is not yet written.
    overflow: Var<Val<u32>>,
}

impl ByteWriter {
    /// Appends some items.
    pub fn push(&self, Squeezed { word, bits }: Squeezed) {
        let bit = self.bit.get();
        // Shift counts are modulo 32.
        let low = word << bit;
        self.add(low | self.overflow.get());
        self.overflow.set(word.rotate_left(bit) ^ low);
        self.bit.set(bit + bits);
    }

    /// Writes what is left.
    pub fn finish(self) {
        self.add(self.overflow.get());
    }

    fn add(&self, bits: Val<u32>) {
        self.words.at(self.bit.get() >> 5).update(Update::Or, bits);
    }
}
