//! Fitting the rows of the tuning table to an element type, an input and a device's limits.

mod columns;
mod compactions;
mod selections;
mod sorts;

pub use columns::{ColumnTiling, StagedTiling};
use impel_core::trace::SharedItems;
use impel_core::{Kind, Packing, Shape};

use super::{Row, Tuning};
use crate::cube::WordGroup;
use crate::views::IndexLayout;

/// The most bytes of keys for which each layout of a search index is the fastest.
const EYTZINGER_BYTES: usize = 64 << 10;
const TREE4_BYTES: usize = 2 << 20;
const TREE8_BYTES: usize = 640 << 20;

/// `shape` with `word_items` items in the place of each. Its tiles of narrow items are as many bytes as
/// those of wide ones, and so prefetch no further ahead.
fn sharing_words(shape: Shape, word_items: u32) -> Shape {
    Shape { items: shape.items * word_items, ahead: shape.ahead.div_ceil(word_items), ..shape }
}

impl Tuning {
    /// The bytes of an item with these leaves in [dense](SharedItems::dense) shared memory.
    fn dense_bytes(&self, kinds: &[Kind]) -> u32 {
        SharedItems::dense_bytes(kinds, self.byte_access) as u32
    }

    /// The shape of a kernel that keeps items of `words` words in registers.
    pub fn in_registers(&self, row: Row, words: usize) -> Shape {
        self.fit(row, words, |_| 0, |_| 0)
    }

    /// The shape of a kernel that stages items of `words` words in shared memory. Each unit has an
    /// odd number of items.
    pub fn staged(&self, row: Row, words: usize) -> Shape {
        self.staged_groups(row, words as u32, words)
    }

    /// [`Self::staged`] where the shape counts groups of operands, which take `group_words` of shared memory.
    fn staged_groups(&self, row: Row, group_words: u32, operand_words: usize) -> Shape {
        // Cube-wide scans need shared memory for up to one operand per unit, and a few words more.
        let scans = |units: u32| (units + 4) * operand_words as u32 + 5 * units;
        let row = row.counting(group_words);
        let shape = self.fit(row, operand_words, |shape| shape.tile() * group_words, scans);
        Shape { items: (shape.items - 1) | 1, ..shape }
    }

    /// The shape of a kernel that keeps tuples of `components` items with these leaves in a `PackedTile`. The row
    /// counts word groups.
    fn packed(&self, row: Row, kinds: &[Kind], components: u32) -> Shape {
        let group = WordGroup::of(kinds, components);
        let operand_words = Kind::total_words(kinds) * components as usize;
        sharing_words(self.staged_groups(row, group.words, operand_words), group.operands)
    }

    /// [`Self::packed`] for a kernel that shares a flagged operand for each unit, beside those of its cube-wide scan, and
    /// the words of shared memory that it takes. With no planes that scan has as many, so wide operands get smaller cubes.
    fn packed_segments(&self, row: Row, kinds: &[Kind], components: u32) -> (Shape, u32) {
        let group = WordGroup::of(kinds, components);
        let flagged_words = Kind::total_words(kinds) as u32 * components + 1;
        let shared = |shape: Shape| {
            let tile = shape.tile() / group.operands * group.words + SharedItems::SPARE_WORDS;
            tile + (shape.units + shape.units / self.plane_width) * flagged_words
        };
        let least_units = if self.plane_width == 1 { 32 } else { 64 };
        let mut shape = self.packed(row, kinds, components);
        while shared(shape) > self.max_shared_words && shape.units > least_units {
            shape.units /= 2;
        }
        (shape, shared(shape))
    }

    /// The shape of a scan of rows of tuples of `components` items with these leaves.
    pub fn row_scan(&self, kinds: &[Kind], components: u32) -> Shape {
        let is_narrow = Packing::of(kinds).word_items() > 1;
        let row = if is_narrow { self.narrow_row_scan } else { self.row_scan };
        self.packed_segments(row, kinds, components).0
    }

    /// The shape of a fold by offsets of items with these leaves. Each unit also shares a head and a prefix.
    pub fn segment_fold(&self, kinds: &[Kind]) -> Shape {
        let (shape, shared_words) = self.packed_segments(self.segment_fold, kinds, 1);
        self.taking(shape, shared_words)
    }

    /// The shape of a merge or a set operation, whose `row` this is, of items of `words` words.
    pub fn merging(&self, row: Row, words: usize) -> Shape {
        self.chunks.map_or_else(|| self.staged(row, words), |chunks| chunks.shape())
    }

    /// `shape` for a kernel that takes `shared_words` in all, which may leave room for one resident fewer.
    fn taking(&self, shape: Shape, shared_words: u32) -> Shape {
        let is_over = shared_words > self.multiprocessor.share(shape.residents);
        Shape { residents: (shape.residents - u32::from(is_over)).max(1), ..shape }
    }

    /// The shape of a copy of `len` items with these leaves.
    pub fn map(&self, kinds: &[Kind], len: usize) -> Shape {
        if let Some(chunks) = &self.chunks {
            return chunks.shape();
        }
        let is_narrow = len >= self.narrow_map_len && (1..4).contains(&Packing::of(kinds).bytes);
        self.in_registers(
            if is_narrow { self.narrow_map } else { self.map },
            Kind::total_words(kinds),
        )
    }

    /// The shape of a kernel whose groups fold operands of `words` words in registers. Each unit has
    /// a power of two of items.
    pub fn grouped(&self, row: Row, words: usize) -> Shape {
        // A scan of columns has two scans across its groups.
        let shape = self.fit(row, words, |_| 0, |units| 2 * units * (words as u32 + 1));
        Shape { items: 1 << shape.items.ilog2(), ..shape }
    }

    /// How many units of a reduction of this shape fold `len` items together. If the groups may have
    /// different lengths, as `is_uneven` says, no two share a plane.
    pub fn fold_members(&self, shape: Shape, len: usize, is_uneven: bool) -> usize {
        let width = self.plane_width as usize;
        let per_lane = shape.items as usize;
        let lanes = if is_uneven { width } else { len.div_ceil(per_lane).clamp(1, width) };
        let planes = len.div_ceil(width * per_lane * self.piece_tiles).max(1);
        (lanes * planes).min(shape.units as usize).next_power_of_two()
    }

    /// The shape of a scan of `len` items with these leaves. Floats keep one shape, so that their
    /// rounding does not depend on how many items follow.
    pub fn scan(&self, kinds: &[Kind], len: usize) -> Shape {
        if let Some(chunks) = &self.chunks {
            return chunks.shape();
        }
        let row = if self.is_short_scan(kinds, len) { self.short_scan } else { self.scan };
        self.packed(row, kinds, 1)
    }

    fn is_short_scan(&self, kinds: &[Kind], len: usize) -> bool {
        len < self.short_len && !Kind::any_float(kinds)
    }

    /// How many tiles of [`Self::scan`] a cube takes together, with a look-back. It holds them in registers.
    pub fn scan_parts(&self, kinds: &[Kind], len: usize) -> u32 {
        let is_small = Kind::total_words(kinds) <= 4;
        if is_small && !self.is_short_scan(kinds, len) { self.held_parts } else { 1 }
    }

    /// How many cubes of this `shape` fill the device, where each takes many tiles.
    pub fn cubes_to_fill(&self, shape: Shape) -> usize {
        let serial = self.chunks.filter(|_| shape.units == 1);
        serial.map_or(self.cubes_to_fill_device, |chunks| chunks.cubes)
    }

    /// The shape of a kernel that folds items of `words` words into a cube's private counters.
    pub fn into_counters(&self, row: Row, words: usize) -> Shape {
        self.chunks.map_or_else(|| self.in_registers(row, words), |chunks| chunks.shape())
    }

    /// How many cubes of this shape share work whose amount only the device knows: several times as many
    /// as fill it, so that they end at about the same time.
    pub fn looping_cubes(&self, shape: Shape) -> usize {
        self.cubes_to_fill_device * 2048 / shape.units as usize
    }

    /// How many cubes of this shape the device runs at a time, as far as is known.
    pub fn resident_cubes(&self, shape: Shape) -> usize {
        let known = self.multiprocessor.count.filter(|_| shape.residents > 1);
        known.map_or(self.cubes_to_fill_device, |count| (count * shape.residents) as usize)
    }

    /// The layout in which `len` keys of `words` words are searched fastest.
    pub fn index_layout(&self, len: usize, words: usize) -> IndexLayout {
        // Wider nodes take fewer steps, and pay as the keys outgrow each cache.
        match (len.saturating_mul(4 * words), words) {
            (..=EYTZINGER_BYTES, _) | (_, 3..) => IndexLayout::Eytzinger,
            (..=TREE4_BYTES, _) | (_, 2) => IndexLayout::Tree4,
            (..=TREE8_BYTES, _) => IndexLayout::Tree8,
            _ => IndexLayout::Tree16,
        }
    }

    /// Shrinks `row` until it fits the device. `shared(shape)` is the kernel's own words of shared
    /// memory, and `scans(units)` is the most that its cube-wide scans add. If even the smallest
    /// shape is too large, building the kernel reports the error.
    fn fit(
        &self,
        row: Row,
        words: usize,
        shared: impl Fn(Shape) -> u32,
        scans: impl Fn(u32) -> u32,
    ) -> Shape {
        let items = row.counting(words as u32).items;
        let mut shape = Shape { units: row.units, items, residents: 1, ahead: row.ahead };
        // A device that reports its shared memory per multiprocessor has planes of 32, so its scans
        // keep only one total for every 32 units.
        let own_words = |shape: Shape| shared(shape) + scans(shape.units / 32);
        // For wide elements, registers matter more than occupancy. Where shared memory is short, tiles
        // shrink by up to a half before there are fewer residents.
        if words <= 4 {
            let smallest = Shape { items: items.div_ceil(2), ..shape };
            shape.residents = self.multiprocessor.residents(row, own_words(smallest));
        }
        while shape.items > 1 && own_words(shape) > self.multiprocessor.share(shape.residents) {
            shape.items -= 1;
        }
        while shape.units > self.max_units
            || shared(shape) + scans(shape.units) > self.max_shared_words
        {
            if shape.items > 1 && shape.units <= self.max_units.min(128) {
                shape.items -= 1;
            } else if shape.units > 64 {
                shape.units = shape.units.next_power_of_two() / 2;
            } else {
                break;
            }
        }
        shape
    }
}
