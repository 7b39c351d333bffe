//! The sizes of chunks, on a device that runs the [serial](crate::serial) kernels.

use impel_core::{Capabilities, Shape};

use crate::unit::DIGITS;

/// How a CPU's threads share items.
#[derive(Clone, Copy, Debug)]
pub struct Chunks {
    /// The items of a chunk of a map, a scan, a compaction or a merge. One is worth waking a thread for, and
    /// fits the second-level cache.
    pub items: u32,
    /// Enough cubes to keep the threads of any CPU busy, for work that costs more the finer it is cut.
    pub cubes: usize,
    /// The most adjacent columns that one cube folds, so that their folds stay in the first-level cache.
    pub most_columns: u32,
    /// The most ranks that a selection finds by a heap.
    pub heap_entries: u32,
    /// The fewest items of a chunk of a radix sort, so that each digit's items fill some cache lines.
    pub least_radix_items: usize,
    /// The fewest words of items for which a radix pass has write-combining buffers. Fewer stay in the cache.
    pub least_buffered_words: usize,
    /// The most items in such a buffer. An odd number spreads the buffers over the cache's sets.
    pub buffer_items: u32,
    /// The most words of items that one cube sorts. It has room for twice as many.
    pub sort_words: u32,
    max_shared_words: u32,
}

impl Chunks {
    /// The shape of a kernel whose code does not depend on the size of a chunk.
    pub const ONE_UNIT: Shape = Self::of_items(1);

    pub(super) fn new(device: &Capabilities) -> Self {
        Self {
            items: 4096,
            cubes: 64,
            most_columns: 1024,
            heap_entries: 4096,
            least_radix_items: 16 << 10,
            least_buffered_words: 8 << 20,
            buffer_items: 121,
            sort_words: 16 << 10,
            max_shared_words: device.max_shared_bytes / 4,
        }
    }

    const fn of_items(items: u32) -> Shape {
        Shape { units: 1, items, residents: 1, ahead: 0 }
    }

    /// The shape of a map, a scan, a merge and the like.
    pub fn shape(&self) -> Shape {
        Self::of_items(self.items)
    }

    /// The shape of a compaction, which has two lists of positions in shared memory.
    pub fn compact(&self) -> Shape {
        Self::of_items(self.items.min(self.max_shared_words / 2))
    }

    /// The shape of a sort in one cube, of items of `words` words.
    pub fn sort(&self, words: usize) -> Shape {
        let room = self.sort_words.min((self.max_shared_words - 2 * DIGITS) / 2);
        Self::of_items((room / words.max(1) as u32).max(1))
    }

    /// The shape of a fold of columns whose operands have `words` words. Its items are the most columns that a cube
    /// takes, a power of two, and each has two folds in shared memory.
    pub fn columns(&self, words: usize) -> Shape {
        let room = self.max_shared_words / (2 * words.max(1) as u32);
        Self::of_items(1 << self.most_columns.min(room).ilog2())
    }

    /// The most entries in a heap of keys whose forms have `words` words.
    pub fn heap(&self, words: usize) -> u32 {
        self.heap_entries.min(self.max_shared_words / (words as u32 + 1))
    }

    /// The items in each piece, if a scan cuts this many `rows` of `width` items into pieces. That reads them twice, so
    /// it pays only for a few long rows.
    pub fn row_piece(&self, rows: usize, width: usize) -> Option<usize> {
        let piece = width.div_ceil(self.cubes).max(self.items as usize);
        (4 * rows < self.cubes && width > 4 * piece).then_some(piece)
    }

    /// The shape of a radix sort of `len` items. Its chunks are few, since each starts a stream of writes for every digit.
    pub fn radix(&self, len: usize) -> Shape {
        let items = len.div_ceil(self.cubes).max(self.least_radix_items);
        Self::of_items(items.min(1 << 31) as u32)
    }

    /// The items in each write-combining buffer of a radix pass over `len` items of `words` words, if it has any.
    pub fn radix_buffer(&self, len: usize, words: usize) -> Option<u32> {
        // A digit's counters take up to three words.
        let room = (self.max_shared_words / DIGITS - 3) / words.max(1) as u32;
        let pays = len.saturating_mul(words) >= self.least_buffered_words && room >= 16;
        pays.then(|| self.buffer_items.min((room - 1) | 1))
    }

    /// The fewest items that one cube sorts by this many `digits` sooner than by merging, if that is at most `longest`.
    /// A pass costs about as much for each item as a level of merges does, and half of that again for each counter.
    pub fn least_radix_len(digits: usize, longest: usize) -> Option<usize> {
        let of_counters = digits * DIGITS as usize / 2;
        let least_with = |levels: usize| (of_counters / (levels - digits) + 1).max(1 << levels);
        let all_levels = digits + 1..=longest.max(1).ilog2() as usize;
        all_levels.map(least_with).min().filter(|&len| len <= longest)
    }
}
