//! Every tile shape and threshold, chosen by what a device can do.

use impel_core::{Capabilities, Kind, Packing, Shape};

use crate::cube::{GROUP, bin_sort_words};
use crate::unit::DIGITS;
use crate::views::IndexLayout;

/// The most bytes of keys for which each layout of a search index is the fastest.
const EYTZINGER_BYTES: usize = 64 << 10;
const TREE4_BYTES: usize = 2 << 20;
const TREE8_BYTES: usize = 640 << 20;

/// A row of the tuning table: one kernel's preferred shape, before it is fitted to an element type
/// and a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    /// Units in a cube: a power of two from 64, or above 256 any multiple of 32.
    pub units: u32,
    /// The most items for each unit.
    pub items: u32,
    /// The most words of items for each unit, so that wide elements get smaller tiles.
    pub words: u32,
    /// See [`Shape::residents`].
    pub residents: u32,
    /// See [`Shape::ahead`].
    pub ahead: u32,
}

const fn row(units: u32, items: u32, words: u32, residents: u32) -> Row {
    Row { units, items, words, residents, ahead: 0 }
}

const fn one_item_each(units: u32) -> Shape {
    Shape { units, items: 1, residents: 1, ahead: 0 }
}

/// The shared memory that the driver keeps for itself in each cube.
const RESERVED_WORDS: u32 = 256;

impl Row {
    const fn prefetching(self, ahead: u32) -> Self {
        Self { ahead, ..self }
    }
}

/// The tuning of one device.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each row is named after its kernel")]
pub struct Tuning {
    pub map: Row,
    pub narrow_map: Row,
    pub search: Row,
    pub reduce: Row,
    pub scan: Row,
    pub compact: Row,
    pub reduce_by_key: Row,
    pub histogram: Row,
    pub scatter_atomic: Row,
    pub scatter_rows: Row,
    pub sort: Row,
    pub small_sort: Row,
    pub segment_sort: Row,
    pub segment_fold: Row,
    pub row_sort: Row,
    pub row_scan: Row,
    pub column_walk: Row,
    pub top_k: Row,
    pub shallow_top_k: Row,
    pub short_top_k: Row,
    pub segment_sample: Row,
    pub find: Row,
    pub merge: Row,
    pub merge_sort: Row,
    pub set_operation: Row,
    pub short_scan: Row,
    pub short_compact: Row,
    pub short_sort: Row,
    /// Below this many items a scan or a compaction takes its `short_` row. Full tiles would leave
    /// most of the device idle, and each takes longer.
    pub short_len: usize,
    /// The same, for a radix sort.
    pub short_sort_len: usize,
    /// From this many items of under a word, a copy takes the row `narrow_map`.
    pub narrow_map_len: usize,
    /// Segments of up to this many items are selected from by a sort if they are equal, and
    /// otherwise with the row `short_top_k`.
    pub short_segment_len: usize,
    /// Up to this many items, a selection takes one cube, however many passes that needs.
    pub short_select_len: usize,
    /// The most passes over its segment that a top-k takes, if it could sort a copy instead.
    pub most_queue_passes: usize,
    /// The most entries for each unit in the queue of a top-k.
    pub queue_items: u32,
    /// The tiles in one piece of a long row, in a reduction or a scan.
    pub piece_tiles: usize,
    /// A reduction leaves a row of up to this many pieces whole, which saves a launch.
    pub whole_row_pieces: usize,
    /// The most pieces of a row that is scanned. Each piece first reads the folds of those before.
    pub most_row_pieces: usize,
    /// The most pieces of a column.
    pub most_column_pieces: usize,
    /// The fewest items in a piece of a column, which keeps the pieces' folds small.
    pub least_column_piece: usize,
    /// A sort in one cube halves its units if the items still fit, down to this many.
    pub small_sort_least_units: u32,
    /// Enough cubes to fill the device, for kernels whose cubes each take many tiles.
    pub cubes_to_fill_device: usize,
    /// The most shared counters, copies included, in one cube of a histogram.
    pub histogram_counters: u32,
    /// The fewest tiles for which a radix sort launches `Schedule`, to skip passes.
    pub scheduled_tiles: usize,
    /// The fewest needles for which a search builds an index.
    pub indexed_needles: usize,
    /// The index that such a search builds samples one key in this many.
    pub index_block: u32,
    /// The fewest keys for which such a search first checks whether its needles are sorted.
    pub guided_keys: usize,
    /// The most tiles that one cube of a `find` takes, which keeps its loop short.
    pub find_rounds: usize,
    /// The most tiles that one cube of a histogram takes, which keeps its loop short and its counts
    /// within 32 bits.
    pub histogram_rounds: usize,
    /// The most tiles that one cube of a scatter by atomics takes. On a CPU driver each float
    /// addition is a loop, and contention lengthens it.
    pub scatter_rounds: usize,
    /// The sorted rows that one unit of a scatter of rows folds. It is at least 3.
    pub scatter_chunk: u32,
    /// The most passes of a sort that one launch makes digit histograms for.
    pub histogram_passes: usize,
    /// A top-k selection first prunes whole tiles, if that leaves at most one item in this many.
    pub pruning_ratio: usize,
    /// The fewest items for which that pays even if a queue could select from them all.
    pub pruned_len: usize,
    /// The items for each unit of a kernel that only clears memory.
    pub clear_items: u32,
    /// The shape of the kernel that cuts a merge into tiles.
    pub cut: Shape,
    /// The shape of the kernel that plans a sort's passes.
    pub schedule: Shape,
    /// The shape of a kernel in which one unit does all the work.
    pub single: Shape,
    /// See [`Capabilities::multiprocessor_shared_bytes`].
    multiprocessor_words: Option<u32>,
    plane_width: u32,
    max_units: u32,
    max_shared_words: u32,
}

impl Tuning {
    /// The tuning for a device.
    pub fn new(device: &Capabilities) -> Self {
        // Small tiles compile much faster on a CPU driver, and without planes large ones gain little.
        let small = Self {
            map: row(256, 4, 8, 1),
            narrow_map: row(256, 4, 8, 1),
            search: row(256, 1, 1, 1),
            reduce: row(128, 8, 16, 1),
            scan: row(128, 7, 15, 1),
            compact: row(128, 8, 16, 1),
            reduce_by_key: row(128, 5, 15, 1),
            histogram: row(256, 4, 8, 1),
            scatter_atomic: row(256, 4, 8, 1),
            scatter_rows: row(128, 2, 4, 1),
            sort: row(128, 8, 16, 1),
            small_sort: row(128, 4, 24, 1),
            segment_sort: row(128, 4, 24, 1),
            segment_fold: row(128, 5, 15, 1),
            row_sort: row(256, 4, 24, 1),
            row_scan: row(128, 7, 15, 1),
            column_walk: row(128, 4, 8, 1),
            top_k: row(128, 4, 8, 1),
            shallow_top_k: row(128, 4, 8, 1),
            short_top_k: row(64, 4, 8, 1),
            segment_sample: row(128, 3, 6, 1),
            find: row(256, 4, 8, 1),
            merge: row(128, 5, 15, 1),
            merge_sort: row(128, 5, 15, 1),
            set_operation: row(128, 5, 15, 1),
            short_scan: row(512, 5, 15, 1),
            short_compact: row(256, 16, 16, 1),
            short_sort: row(512, 16, 24, 2),
            short_len: 0,
            short_sort_len: 0,
            narrow_map_len: 1 << 22,
            short_segment_len: 512,
            short_select_len: 4096,
            most_queue_passes: 4,
            queue_items: 4,
            piece_tiles: 4,
            whole_row_pieces: 2,
            most_row_pieces: 4096,
            most_column_pieces: 512,
            least_column_piece: 256,
            small_sort_least_units: 256,
            cubes_to_fill_device: 1024,
            scheduled_tiles: 32,
            indexed_needles: 1 << 20,
            index_block: 16,
            guided_keys: 1 << 22,
            histogram_counters: 8 * DIGITS,
            find_rounds: 1024,
            histogram_rounds: 256,
            scatter_rounds: if device.runs_on_cpu { 8 } else { 256 },
            scatter_chunk: 32,
            histogram_passes: 8,
            pruning_ratio: 4,
            pruned_len: 1 << 24,
            clear_items: 64,
            cut: one_item_each(64),
            schedule: one_item_each(DIGITS),
            single: one_item_each(32),
            multiprocessor_words: device.multiprocessor_shared_bytes.map(|bytes| bytes / 4),
            plane_width: device.plane_width.map_or(1, |width| width.min(32)),
            max_units: device.max_units,
            max_shared_words: device.max_shared_bytes / 4,
        };
        let gpu = Self {
            map: row(256, 8, 16, 1),
            narrow_map: row(256, 16, 16, 1),
            reduce: row(256, 16, 32, 1),
            scan: row(128, 15, 15, 1),
            sort: row(256, 24, 24, 1),
            small_sort: row(512, 4, 24, 1),
            segment_sort: row(256, 8, 40, 1),
            segment_fold: row(256, 15, 15, 1),
            row_sort: row(512, 8, 40, 1),
            row_scan: row(256, 15, 15, 1),
            column_walk: row(256, 16, 32, 1),
            top_k: row(256, 16, 16, 1),
            shallow_top_k: row(128, 16, 16, 1),
            segment_sample: row(256, 15, 30, 1),
            queue_items: 8,
            find: row(256, 16, 16, 1),
            scatter_atomic: row(256, 8, 16, 1),
            scatter_rows: row(256, 4, 16, 1),
            merge: row(256, 15, 23, 1),
            merge_sort: row(256, 15, 23, 1),
            set_operation: row(256, 15, 23, 1),
            ..small
        };
        let single_pass = Self {
            map: row(256, 4, 16, 1),
            search: row(256, 2, 2, 1),
            reduce: row(512, 16, 32, 1),
            scan: row(256, 63, 63, 3).prefetching(32),
            compact: row(512, 32, 32, 3).prefetching(16),
            reduce_by_key: row(512, 27, 63, 2).prefetching(16),
            histogram: row(512, 8, 16, 1),
            scatter_atomic: row(512, 8, 16, 2),
            sort: row(384, 32, 40, 2).prefetching(32),
            segment_sort: row(128, 16, 64, 6),
            segment_fold: row(256, 15, 15, 4),
            row_sort: row(1024, 8, 64, 1),
            top_k: row(256, 16, 16, 4),
            shallow_top_k: row(128, 16, 16, 8),
            merge: row(512, 31, 31, 2),
            merge_sort: row(512, 19, 31, 3),
            set_operation: row(512, 31, 31, 2),
            histogram_counters: 32 * DIGITS,
            short_len: 1 << 19,
            short_sort_len: 5 << 20,
            ..gpu
        };
        match device.plane_width {
            _ if device.runs_on_cpu => small,
            None => small,
            Some(32..) if device.cubes_may_wait => single_pass,
            Some(_) => gpu,
        }
    }

    /// Gives short inputs the tiles and the methods of long ones, for tests.
    pub fn treat_all_inputs_as_long(&mut self) {
        self.short_len = 0;
        self.short_sort_len = 0;
        self.narrow_map_len = 0;
        self.pruned_len = 0;
    }

    /// Each row with its name, for sweeps and tests.
    pub fn rows(&mut self) -> Vec<(&'static str, &mut Row)> {
        vec![
            ("map", &mut self.map),
            ("narrow_map", &mut self.narrow_map),
            ("search", &mut self.search),
            ("reduce", &mut self.reduce),
            ("scan", &mut self.scan),
            ("compact", &mut self.compact),
            ("reduce_by_key", &mut self.reduce_by_key),
            ("histogram", &mut self.histogram),
            ("scatter_atomic", &mut self.scatter_atomic),
            ("scatter_rows", &mut self.scatter_rows),
            ("sort", &mut self.sort),
            ("small_sort", &mut self.small_sort),
            ("segment_sort", &mut self.segment_sort),
            ("segment_fold", &mut self.segment_fold),
            ("row_sort", &mut self.row_sort),
            ("row_scan", &mut self.row_scan),
            ("column_walk", &mut self.column_walk),
            ("top_k", &mut self.top_k),
            ("shallow_top_k", &mut self.shallow_top_k),
            ("short_top_k", &mut self.short_top_k),
            ("segment_sample", &mut self.segment_sample),
            ("find", &mut self.find),
            ("merge", &mut self.merge),
            ("merge_sort", &mut self.merge_sort),
            ("set_operation", &mut self.set_operation),
            ("short_scan", &mut self.short_scan),
            ("short_compact", &mut self.short_compact),
            ("short_sort", &mut self.short_sort),
        ]
    }

    /// The shape of a kernel that keeps items of `words` words in registers.
    pub fn in_registers(&self, row: Row, words: usize) -> Shape {
        self.fit(row, words, |_| 0, |_| 0)
    }

    /// The shape of a kernel that stages items of `words` words in shared memory. Each unit has an
    /// odd number of items.
    pub fn staged(&self, row: Row, words: usize) -> Shape {
        // Cube-wide scans need shared memory for up to one item per unit, and a few words more.
        let scans = |units: u32| (units + 4) * words as u32 + 5 * units;
        let shape = self.fit(row, words, |shape| shape.tile() * words as u32, scans);
        Shape { items: (shape.items - 1) | 1, ..shape }
    }

    /// The shape of a copy of `len` items with these leaves.
    pub fn map(&self, kinds: &[Kind], len: usize) -> Shape {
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
        let is_short = len < self.short_len && !kinds.iter().any(|kind| kind.is_float());
        self.staged(if is_short { self.short_scan } else { self.scan }, Kind::total_words(kinds))
    }

    /// The shape of a reduction of uneven segments, of items of `words` words.
    pub fn segment_fold(&self, words: usize) -> Shape {
        // A unit's head flags are one word.
        self.staged(Row { items: self.segment_fold.items.min(32), ..self.segment_fold }, words)
    }

    /// The shape of a compaction of `len` items of `words` words.
    pub fn compact(&self, words: usize, len: usize) -> Shape {
        let row = if len < self.short_len { self.short_compact } else { self.compact };
        self.fit(row, words, |shape| shape.tile() * words as u32, |units| 5 * units)
    }

    /// The shape of a radix sort of `len` items of `words` words.
    pub fn sort(&self, words: usize, len: usize) -> Shape {
        let row = if len < self.short_sort_len { self.short_sort } else { self.sort };
        // Shared memory holds the tile, the ranker's counters, and an output offset for each digit.
        let shared =
            |shape: Shape| shape.tile() * words as u32 + (shape.units / GROUP + 2) * DIGITS;
        self.fit(row, words, shared, |units| 4 * units.min(DIGITS))
    }

    /// The shape of a sort in one cube, of `len` items of `words` words with keys of `key_words`.
    pub fn small_sort(&self, words: usize, key_words: usize, len: usize) -> Shape {
        let full = self.network(self.small_sort, words + key_words + 1);
        let half = Shape { units: full.units / 2, ..full };
        if half.units >= self.small_sort_least_units && half.tiles(len) == 1 { half } else { full }
    }

    /// The shape of a sort of short segments, of items of `words` words with keys of `key_words`.
    pub fn segment_sort(&self, words: usize, key_words: usize) -> Shape {
        self.network(self.segment_sort, words + key_words + 1)
    }

    /// The shape of a sort of rows of `width` such items by a network, or `None` if a row does not fit
    /// one cube.
    pub fn row_sort(&self, words: usize, key_words: usize, width: usize) -> Option<Shape> {
        let smallest = self.segment_sort(words, key_words);
        if smallest.tiles(width) == 1 {
            Some(smallest)
        } else {
            self.one_row(words, key_words, width)
        }
    }

    /// The same for a sort by bins, or `None` if that does not fit or does not pay.
    pub fn bin_sort(&self, words: usize, key_words: usize, width: usize) -> Option<Shape> {
        let shape =
            self.one_row(words, key_words, width).filter(|_| width > self.short_segment_len)?;
        let scans = 2 * shape.units / self.plane_width + 8;
        let shared = shape.tile() * (key_words as u32 + 1) + bin_sort_words(shape) + scans;
        (key_words > 0 && shared <= self.max_shared_words).then_some(shape)
    }

    /// The smallest cube that sorts one row of `width` items, if there is one.
    fn one_row(&self, words: usize, key_words: usize, width: usize) -> Option<Shape> {
        let largest = self.network(self.row_sort, words + key_words + 1);
        let units = width.div_ceil(largest.items as usize).checked_next_power_of_two()?;
        let units = u32::try_from(units).ok().filter(|&units| units <= largest.units)?.max(64);
        Some(Shape { units, residents: largest.residents * largest.units / units, ..largest })
    }

    /// The shape of a top-`k` of `cubes` segments of about `len` items whose keys have forms of `words` words,
    /// and that of its queue. It is `None` if no queue fits the device.
    pub fn top_k(
        &self,
        words: usize,
        k: usize,
        cubes: usize,
        len: usize,
    ) -> Option<(Shape, Shape)> {
        let most_items =
            1 << (4 * self.queue_items / (words as u32 + 1)).clamp(1, self.queue_items).ilog2();
        let is_short = len <= self.short_segment_len
            && 2 * k <= (self.short_top_k.units * most_items) as usize;
        // Small cubes sort a small queue with less waste, but a few of them read slowly.
        let is_shallow =
            k <= self.shallow_top_k.units as usize / 2 && 2 * cubes >= self.cubes_to_fill_device;
        let row = if is_short {
            self.short_top_k
        } else if is_shallow {
            self.shallow_top_k
        } else {
            self.top_k
        };
        let shared = |shape: Shape| shape.tile() * (words as u32 + 1) + 8;
        let shape = self.fit(row, words, |shape| shared(Shape { items: 1, ..shape }), |_| 0);
        // A queue holds twice the ranks that one pass finds.
        let wanted = (2 * k).div_ceil(shape.units as usize).max(2).min(most_items as usize);
        let heights = (0..=wanted.next_power_of_two().ilog2()).rev();
        let mut queues = heights.map(|log| Shape { items: 1 << log, ..shape });
        let queue = queues.find(|&queue| shared(queue) <= self.max_shared_words)?;
        Some((Shape { items: 1 << shape.items.ilog2(), ..shape }, queue))
    }

    fn network(&self, row: Row, words: usize) -> Shape {
        let shape = self.fit(row, words, |shape| shape.tile() * words as u32, |_| 8);
        Shape { items: 1 << shape.items.ilog2(), ..shape }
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
        let items = (row.words / words.max(1) as u32).clamp(1, row.items);
        // For wide elements, registers matter more than occupancy.
        let residents = if words <= 4 { row.residents } else { 1 };
        let mut shape = Shape { units: row.units, items, residents, ahead: row.ahead };
        // A device that reports its shared memory per multiprocessor has planes of 32, so its scans
        // keep only one total for every 32 units.
        let share = self.multiprocessor_words.map_or(u32::MAX, |words| words / residents);
        while shape.items > 1 && shared(shape) + scans(shape.units / 32) + RESERVED_WORDS > share {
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
