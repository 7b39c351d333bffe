//! The tuning table: the rows and thresholds of each class of device.

use impel_core::{Capabilities, Shape};

use super::multiprocessor::{Multiprocessor, cubes_to_fill};
use super::{Chunks, Tuning, row};
use crate::unit::DIGITS;
use crate::{DigitLookBack, Waiting};

const fn one_item_each(units: u32) -> Shape {
    Shape { units, items: 1, residents: 1, ahead: 0 }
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
            tallest_column_piece: usize::MAX,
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
            widest_scanned_run_words: 8,
            histogram_passes: 8,
            pruning_ratio: 4,
            pruned_len: 1 << 24,
            clear_items: 64,
            cut: one_item_each(64),
            schedule: one_item_each(DIGITS),
            single: one_item_each(32),
            chunks: device.serial_cubes.then(|| Chunks::new(device)),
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
        let waiting_cubes = Self {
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
        // A heap takes many of the first items of each block that it summarises, so those blocks are long.
        let serial = Self {
            summary_ratio: 256,
            tallest_column_piece: 8192,
            histogram_counters: if device.is_cramped() { 8 * DIGITS } else { 32 * DIGITS },
            scatter_rounds: 256,
            ..small
        };
        match device.plane_width {
            _ if device.serial_cubes => serial,
            _ if device.runs_on_cpu => small,
            // Small tiles would make a sort's look-back long.
            None => Self { sort: row(128, 24, 24, 1), ..small },
            Some(32..) if device.cubes_may_wait => waiting_cubes,
            Some(32) if device.widest_plane == Some(32) && device.max_shared_bytes >= 48 << 10 => {
                wide_planes
            }
            Some(_) => gpu,
        }
    }
}
