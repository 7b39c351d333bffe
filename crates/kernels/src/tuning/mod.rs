//! Every tile shape and threshold, chosen by what a device can do.

mod multiprocessor;
mod shapes;

use impel_core::{Capabilities, Shape};
use multiprocessor::{Multiprocessor, cubes_to_fill};

use crate::unit::DIGITS;
use crate::{DigitLookBack, Waiting};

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
    pub bucket_sort: Row,
    pub float_bucket_sort: Row,
    pub wide_bucket_sort: Row,
    pub small_sort: Row,
    pub segment_sort: Row,
    pub segment_fold: Row,
    pub row_sort: Row,
    pub row_scan: Row,
    pub column_walk: Row,
    pub top_k: Row,
    pub shallow_top_k: Row,
    pub short_top_k: Row,
    pub segment_select: Row,
    pub segment_sample: Row,
    pub find: Row,
    pub merge: Row,
    pub merge_sort: Row,
    pub set_operation: Row,
    pub short_scan: Row,
    pub short_compact: Row,
    pub short_sort: Row,
    pub short_word_sort: Row,
    /// Below this many items a scan or a compaction takes its `short_` row. Full tiles would leave
    /// most of the device idle, and each takes longer.
    pub short_len: usize,
    /// The same, for a radix sort.
    pub short_sort_len: usize,
    /// Below this many, a radix sort of items of one word takes still smaller tiles.
    pub short_word_sort_len: usize,
    /// From this many items of under a word, a copy takes the row `narrow_map`.
    pub narrow_map_len: usize,
    /// Segments of at least this many items are sorted by bins, one in each cube.
    pub binned_len: usize,
    /// The same goes for uneven segments only in an input of this many items.
    pub binned_segments_len: usize,
    /// Past this many items, a segmented radix sort uses a digit table. A segmented onesweep has tile statuses
    /// of one word, which hold no larger count.
    pub segmented_onesweep_len: usize,
    /// Up to this many items, a sort with radix keys is a merge sort if that takes far fewer launches.
    pub few_launches_len: usize,
    /// A radix sort that takes this many times the launches of a merge sort takes far more.
    pub many_launches_ratio: usize,
    /// Segments of up to this many items are selected from by a sort if they are equal, and
    /// otherwise with the row `short_top_k`.
    pub short_segment_len: usize,
    /// Up to this many items, a selection takes one cube, however many passes that needs.
    pub short_select_len: usize,
    /// Up to this many ranks, a selection takes a queue, however many passes that needs.
    pub always_queued_depth: usize,
    /// A selection's summary takes at most one byte for every this many bytes of its block.
    pub summary_ratio: usize,
    /// The most passes over its segment that a top-k takes, if it could select by sampling instead.
    pub most_queue_passes: usize,
    /// The most entries for each unit in the queue of a top-k.
    pub queue_items: u32,
    /// The same, in the sample of a deep selection.
    pub sample_items: u32,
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
    /// This many adjacent words are one cache line, so a cube of fewer columns would waste reads.
    pub coalesced_columns: usize,
    /// The most adjacent columns of narrow items that one unit takes, as a *band*.
    pub band_columns: usize,
    /// The most words in the operands of one row of a band.
    pub band_words: usize,
    /// Any span may be long, so even a device with no planes folds each with this many units.
    pub least_span_members: usize,
    /// A sort in one cube halves its units if the items still fit, down to this many.
    pub small_sort_least_units: u32,
    /// Enough cubes to fill the device, for kernels whose cubes each take many tiles.
    pub cubes_to_fill_device: usize,
    /// A launch whose length only the device knows has a grid for its bound, if that has at most this many
    /// cubes. Past that, idle cubes cost more than avoiding them.
    pub most_idle_cubes: usize,
    /// See [`Self::scan_parts`]. Where shared memory is short, this keeps enough reads in flight.
    pub held_parts: u32,
    /// How long a look-back waits.
    pub waiting: Waiting,
    /// The most shared counters, copies included, in one cube of a histogram.
    pub histogram_counters: u32,
    /// The fewest tiles for which a radix sort launches `Schedule`, to skip passes.
    pub scheduled_tiles: usize,
    /// The least work, in words of items times digits, for which a sort may be hybrid. Below it, the
    /// launches that decide would cost a plain sort more than a twentieth of its time.
    pub hybrid_work: usize,
    /// The fewest digits for which a sort may be hybrid. With fewer, the buckets would take longer than the
    /// passes that they save.
    pub hybrid_digits: usize,
    /// A hybrid sort samples one key in this many, up to `most_samples`, a power of two.
    pub sample_stride: usize,
    pub most_samples: usize,
    /// The most cubes of its survey: a power of two. Later samples then find the giants already known.
    pub survey_cubes: usize,
    /// The share of a tile that the bucket of an item may fill on average.
    pub bucket_fill: f32,
    /// A factor on the survey's limits of crowding within a bucket.
    pub crowding_tolerance: f32,
    /// A bucket is a *giant*, which one cube would take too long over, if it has one sample in
    /// `giant_ratio`, and at least `least_giant_samples`.
    pub giant_ratio: usize,
    pub least_giant_samples: usize,
    /// The most windows of buckets that one cube sorts.
    pub bucket_windows: usize,
    /// The shape of the survey.
    pub survey: Shape,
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
    /// The shape of the kernels that cut a merge into tiles.
    pub cut: Shape,
    /// The shape of the kernel that plans a sort's passes.
    pub schedule: Shape,
    /// The shape of a kernel in which one unit does all the work.
    pub single: Shape,
    multiprocessor: Multiprocessor,
    plane_width: u32,
    byte_access: bool,
    is_cramped: bool,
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
            bucket_sort: row(128, 5, 15, 1),
            float_bucket_sort: row(128, 5, 15, 1),
            wide_bucket_sort: row(128, 5, 15, 1),
            small_sort: row(128, 4, 24, 1),
            segment_sort: row(128, 4, 24, 1),
            segment_fold: row(128, 5, 15, 1),
            row_sort: row(256, 4, 24, 1),
            row_scan: row(128, 7, 15, 1),
            column_walk: row(128, 4, 8, 1),
            top_k: row(128, 4, 8, 1),
            shallow_top_k: row(128, 4, 8, 1),
            short_top_k: row(64, 4, 8, 1),
            segment_select: row(128, 4, 8, 1),
            segment_sample: row(128, 3, 6, 1),
            find: row(256, 4, 8, 1),
            merge: row(128, 5, 15, 1),
            merge_sort: row(128, 5, 15, 1),
            set_operation: row(128, 5, 15, 1),
            short_scan: row(512, 5, 15, 1),
            short_compact: row(256, 16, 16, 1),
            short_sort: row(512, 16, 24, 2),
            short_word_sort: row(256, 16, 16, 3),
            short_len: 0,
            short_sort_len: 0,
            short_word_sort_len: 0,
            narrow_map_len: 1 << 22,
            binned_len: 128,
            binned_segments_len: 1 << 22,
            segmented_onesweep_len: DigitLookBack::ONE_WORD_LEN,
            few_launches_len: 1 << 18,
            many_launches_ratio: if device.cubes_may_wait { 2 } else { 1 },
            short_segment_len: 512,
            short_select_len: 4096,
            always_queued_depth: 1024,
            summary_ratio: 24,
            most_queue_passes: 4,
            queue_items: 4,
            sample_items: 4,
            piece_tiles: 4,
            whole_row_pieces: 2,
            most_row_pieces: 4096,
            most_column_pieces: 512,
            least_column_piece: 256,
            coalesced_columns: 32,
            band_columns: 4,
            band_words: 8,
            least_span_members: 32,
            small_sort_least_units: 256,
            cubes_to_fill_device: cubes_to_fill(device),
            most_idle_cubes: if device.runs_on_cpu { 64 } else { 1024 },
            held_parts: if device.is_cramped() { 2 } else { 1 },
            waiting: match device.cubes_may_wait {
                true => Waiting::Unbounded,
                false => Waiting::Bounded {
                    retries: if device.runs_on_cpu { 8 } else { 64 },
                    is_backwards: false,
                },
            },
            scheduled_tiles: 32,
            hybrid_work: 800_000_000,
            hybrid_digits: if device.is_cramped() { 6 } else { 4 },
            sample_stride: 256,
            most_samples: 1 << 18,
            survey_cubes: 512,
            bucket_fill: 0.92,
            crowding_tolerance: 1.0,
            giant_ratio: 4096,
            least_giant_samples: 40,
            bucket_windows: 10,
            survey: one_item_each(256),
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
            multiprocessor: Multiprocessor::of(device),
            plane_width: device.plane_width.map_or(1, |width| width.min(32)),
            byte_access: device.byte_access,
            is_cramped: device.is_cramped(),
            max_units: device.max_units,
            max_shared_words: device.max_shared_bytes / 4,
        };
        // Metal gives a kernel that needs many registers fewer than 512 units. Apple's, Intel's and DirectX's
        // cubes have 32 KiB of shared memory, and AMD's 64, of which a tile here takes at most a half.
        let gpu = Self {
            map: row(256, 8, 16, 1),
            narrow_map: row(256, 16, 16, 1),
            reduce: row(256, 16, 32, 1),
            scan: row(256, 15, 15, 1),
            compact: row(256, 16, 32, 1),
            sort: row(256, 16, 16, 1),
            small_sort: row(256, 8, 24, 1),
            segment_sort: row(256, 8, 40, 1),
            segment_fold: row(256, 15, 15, 1),
            row_sort: row(256, 8, 40, 1),
            row_scan: row(256, 15, 15, 1),
            column_walk: row(256, 16, 32, 1),
            top_k: row(256, 16, 16, 1),
            shallow_top_k: row(128, 16, 16, 1),
            segment_select: row(256, 8, 16, 1),
            segment_sample: row(256, 15, 30, 1),
            queue_items: 8,
            find: row(256, 16, 16, 1),
            scatter_atomic: row(256, 8, 16, 1),
            scatter_rows: row(256, 4, 16, 1),
            merge: row(256, 15, 23, 1),
            merge_sort: row(256, 15, 23, 1),
            set_operation: row(256, 15, 23, 1),
            held_parts: if device.is_cramped() { 4 } else { 1 },
            ..small
        };
        // Through Vulkan, NVIDIA's multiprocessors have 64 KiB of shared memory for all their cubes.
        let wide_planes = Self {
            reduce: row(512, 16, 32, 1),
            compact: row(1024, 32, 32, 1),
            reduce_by_key: row(512, 7, 15, 1),
            histogram: row(512, 8, 16, 1),
            scatter_atomic: row(512, 8, 16, 1),
            sort: row(512, 20, 20, 1),
            bucket_sort: row(512, 9, 9, 1),
            wide_bucket_sort: row(512, 5, 15, 1),
            small_sort: row(512, 4, 24, 1),
            row_sort: row(512, 8, 40, 1),
            segment_fold: row(128, 15, 15, 1),
            row_scan: row(128, 15, 15, 1),
            segment_select: row(512, 8, 16, 1),
            short_sort: row(256, 16, 16, 1),
            short_len: 1 << 19,
            short_sort_len: 1 << 21,
            hybrid_digits: 4,
            ..gpu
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
            bucket_sort: row(256, 18, 18, 4).prefetching(1),
            float_bucket_sort: row(256, 23, 23, 3).prefetching(1),
            wide_bucket_sort: row(512, 11, 44, 2).prefetching(1),
            small_sort: row(512, 4, 24, 1),
            segment_select: row(512, 8, 16, 1),
            segment_sort: row(128, 16, 64, 6),
            segment_fold: row(128, 31, 31, 8),
            row_sort: row(1024, 8, 64, 1),
            row_scan: row(128, 33, 33, 6),
            top_k: row(256, 16, 16, 4),
            shallow_top_k: row(128, 16, 16, 8),
            merge: row(256, 31, 31, 4),
            merge_sort: row(256, 23, 31, 5).prefetching(256),
            set_operation: row(512, 31, 31, 2).prefetching(32),
            histogram_counters: 32 * DIGITS,
            short_len: 1 << 19,
            short_sort_len: 5 << 20,
            short_word_sort_len: 2 << 20,
            ..gpu
        };
        match device.plane_width {
            _ if device.runs_on_cpu => small,
            // Small tiles would make a sort's look-back long.
            None => Self { sort: row(128, 24, 24, 1), ..small },
            Some(32..) if device.cubes_may_wait => single_pass,
            Some(32) if device.widest_plane == Some(32) && device.max_shared_bytes >= 48 << 10 => {
                wide_planes
            }
            Some(_) => gpu,
        }
    }

    /// Gives short inputs the tiles and the methods of long ones, for tests.
    pub fn treat_all_inputs_as_long(&mut self) {
        self.short_len = 0;
        self.short_sort_len = 0;
        self.short_word_sort_len = 0;
        self.narrow_map_len = 0;
        self.pruned_len = 0;
        self.hybrid_work = 0;
        self.hybrid_digits = 4;
        self.binned_segments_len = 0;
        self.segmented_onesweep_len = 0;
        self.few_launches_len = 0;
    }

    /// Gives every kernel tiles of 64 items, or words of items, so that a small input has thousands of
    /// them, for tests. Every search then builds an index, all but the first ranks are selected by
    /// sampling, a sort is hybrid even if its keys do not suit that, and a bounded wait ends at once.
    pub fn use_tiny_tiles(&mut self) {
        self.rows().into_iter().for_each(|(_, own)| *own = row(64, 1, 1, 1).prefetching(3));
        self.cubes_to_fill_device = 100;
        self.indexed_needles = 1;
        self.pruned_len = 0;
        self.always_queued_depth = 0;
        self.most_queue_passes = 1;
        self.sample_items = 1;
        self.most_idle_cubes = 4;
        if let Waiting::Bounded { retries, .. } = &mut self.waiting {
            *retries = 0;
        }
        self.summary_ratio = 1;
        self.few_launches_len = 0;
        self.hybrid_work = 0;
        self.hybrid_digits = 4;
        self.bucket_fill = 100.0;
        self.crowding_tolerance = 100.0;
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
            ("bucket_sort", &mut self.bucket_sort),
            ("float_bucket_sort", &mut self.float_bucket_sort),
            ("wide_bucket_sort", &mut self.wide_bucket_sort),
            ("small_sort", &mut self.small_sort),
            ("segment_sort", &mut self.segment_sort),
            ("segment_fold", &mut self.segment_fold),
            ("row_sort", &mut self.row_sort),
            ("row_scan", &mut self.row_scan),
            ("column_walk", &mut self.column_walk),
            ("top_k", &mut self.top_k),
            ("shallow_top_k", &mut self.shallow_top_k),
            ("short_top_k", &mut self.short_top_k),
            ("segment_select", &mut self.segment_select),
            ("segment_sample", &mut self.segment_sample),
            ("find", &mut self.find),
            ("merge", &mut self.merge),
            ("merge_sort", &mut self.merge_sort),
            ("set_operation", &mut self.set_operation),
            ("short_scan", &mut self.short_scan),
            ("short_compact", &mut self.short_compact),
            ("short_sort", &mut self.short_sort),
            ("short_word_sort", &mut self.short_word_sort),
        ]
    }
}
