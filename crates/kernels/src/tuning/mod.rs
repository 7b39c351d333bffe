//! Every tile shape and threshold. This file says what each means, `table` gives their values by what a device
//! can do, and `shapes` fits the rows to an element type.

mod chunks;
mod multiprocessor;
mod overrides;
mod shapes;
mod table;

pub use chunks::Chunks;
use impel_core::Shape;
use multiprocessor::Multiprocessor;
pub use shapes::{ColumnTiling, StagedTiling};

use crate::Waiting;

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

impl Row {
    const fn prefetching(self, ahead: u32) -> Self {
        Self { ahead, ..self }
    }

    /// The row with as many items of `words` words as it allows, and no further limit on words.
    fn counting(self, words: u32) -> Self {
        Self { items: (self.words / words.max(1)).clamp(1, self.items), words: u32::MAX, ..self }
    }
}

const fn row(units: u32, items: u32, words: u32, residents: u32) -> Row {
    Row { units, items, words, residents, ahead: 0 }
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
    pub narrow_compact: Row,
    pub reduce_by_key: Row,
    pub narrow_reduce_by_key: Row,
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
    pub narrow_row_scan: Row,
    pub column_walk: Row,
    pub column_scan: Row,
    pub column_block_scan: Row,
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
    /// The most tiles that one cube of a staged scan of columns takes, where those hold several slabs.
    pub column_range_tiles: usize,
    /// The most rows that a unit of that scan holds in registers at once, up to 32.
    pub column_lap_rows: u32,
    /// The most pieces of a column.
    pub most_column_pieces: usize,
    /// The fewest items in a piece of a column, which keeps the pieces' folds small.
    pub least_column_piece: usize,
    /// Columns are cut into pieces of about this many items even if whole ones fill the device. Where one unit
    /// folds a piece, that limits the rounding of floats.
    pub tallest_column_piece: usize,
    /// This many adjacent words are one cache line, so a cube of fewer columns would waste reads.
    pub coalesced_columns: usize,
    /// The most adjacent columns of narrow items that one unit takes, as a *band*. A wide matrix of bytes has twice as many.
    pub band_columns: usize,
    /// The most words in the operands of one row of a band.
    pub band_words: usize,
    /// A row of a matrix whose operands have up to this many words is folded as one tuple. Narrow items may have one more.
    pub thin_row_words: usize,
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
    /// A reduction by key of values with more words than this folds them as a scatter of rows does.
    pub widest_scanned_run_words: usize,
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
    /// On a CPU, the sizes of chunks. Where a serial kernel exists, it then runs in place of the one that has a row.
    pub chunks: Option<Chunks>,
    multiprocessor: Multiprocessor,
    plane_width: u32,
    byte_access: bool,
    is_cramped: bool,
    max_units: u32,
    max_shared_words: u32,
}
