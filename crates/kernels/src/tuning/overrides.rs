//! Changes to a device's tuning, for tests and sweeps.

use super::{Row, Tuning, row};
use crate::Waiting;

impl Tuning {
    /// Gives short inputs the tiles and the methods of long ones, for tests.
    pub fn treat_all_inputs_as_long(&mut self) {
        self.use_methods_of_long_inputs();
        self.short_len = 0;
        self.short_sort_len = 0;
        self.short_word_sort_len = 0;
        self.narrow_map_len = 0;
        self.binned_segments_len = 0;
        self.segmented_onesweep_len = 0;
    }

    /// Gives every kernel tiles of 64 items, or words or packets of items, so that a small input has thousands of
    /// them, for tests. Every search then builds an index, all but the first ranks are selected by
    /// sampling, a sort is hybrid even if its keys do not suit that, three words make a wide value, only the thinnest rows
    /// are tuples, and a bounded wait ends at once.
    pub fn use_tiny_tiles(&mut self) {
        self.use_methods_of_long_inputs();
        self.rows().into_iter().for_each(|(_, own)| *own = row(64, 1, 1, 1).prefetching(3));
        self.cubes_to_fill_device = 100;
        self.indexed_needles = 1;
        self.always_queued_depth = 0;
        self.most_queue_passes = 1;
        self.sample_items = 1;
        self.most_idle_cubes = 4;
        if let Waiting::Bounded { retries, .. } = &mut self.waiting {
            *retries = 0;
        }
        self.summary_ratio = 1;
        self.widest_scanned_run_words = 2;
        self.thin_row_words = self.thin_row_words.min(2);
        self.bucket_fill = 100.0;
        self.crowding_tolerance = 100.0;
        if let Some(chunks) = &mut self.chunks {
            (chunks.items, chunks.least_radix_items, chunks.sort_words) = (64, 64, 64);
            (chunks.least_buffered_words, chunks.buffer_items) = (1024, 3);
            (chunks.most_columns, chunks.heap_entries) = (4, 40);
        }
    }

    /// Lets an input of any length be pruned before a selection, and sorted by radix or by the hybrid sort.
    fn use_methods_of_long_inputs(&mut self) {
        self.pruned_len = 0;
        self.hybrid_work = 0;
        self.hybrid_digits = 4;
        self.few_launches_len = 0;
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
            ("narrow_compact", &mut self.narrow_compact),
            ("reduce_by_key", &mut self.reduce_by_key),
            ("narrow_reduce_by_key", &mut self.narrow_reduce_by_key),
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
            ("narrow_row_scan", &mut self.narrow_row_scan),
            ("column_walk", &mut self.column_walk),
            ("column_scan", &mut self.column_scan),
            ("column_block_scan", &mut self.column_block_scan),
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
