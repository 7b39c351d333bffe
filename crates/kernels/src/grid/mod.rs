//! Whole kernels, which are CUB's device level, and the state that their cubes share.
//!
//! A kernel's `len` is a plan that is never read: its length is the number of items to process. The
//! views that the kernel reads or writes by position are at least that long.

mod bucket_sort;
mod carry;
mod column_scan;
mod column_walk;
mod compact;
mod count_bins;
mod counted;
mod counters;
mod cuts;
mod digit_fallback;
mod digit_histogram;
mod digit_look_back;
mod digit_table;
mod find;
mod leftover_sort;
mod look_back;
mod map;
mod merge;
mod owned_blocks;
mod radix_pass;
mod reduce;
mod reduce_by_key;
mod row_scan;
mod row_sort;
mod scan;
mod scatter_atomic;
mod scatter_rows;
mod schedule;
mod segment_fold;
mod segment_sample;
mod segment_select;
mod segment_sort;
mod segment_tile;
mod set_operation;
mod small_sort;
mod survey;
mod top_k;
mod waiting;

pub use bucket_sort::{BucketCuts, BucketSort, Buckets};
pub use carry::Carry;
use carry::Link;
pub use column_scan::ColumnScan;
pub use column_walk::{ColumnResult, ColumnWalk};
pub use compact::{Compact, ItemReads, Staging};
pub use count_bins::CountBins;
pub use counted::{LiveCubes, SizeGrid, Striding};
pub use counters::{AtomicOperator, Counters};
pub use cuts::{Cut, Runs};
pub use digit_histogram::{DigitHistogram, HistogramTarget};
pub use digit_look_back::DigitLookBack;
pub use digit_table::DigitTable;
pub use find::{Find, FindState, Finding, First};
pub use leftover_sort::LeftoverSort;
pub use look_back::LookBack;
pub(crate) use map::write_count;
pub use map::{Map, Measure};
pub use merge::{Merge, SortTiles};
pub use owned_blocks::OwnedBlocks;
pub use radix_pass::{DigitOffsets, RadixPass};
pub use reduce::Reduce;
pub(crate) use reduce::{finish, operands};
pub use reduce_by_key::ReduceByKey;
pub use row_scan::{PieceFolds, RowScan};
pub use row_sort::RowSort;
pub use scan::Scan;
pub use scatter_atomic::ScatterAtomic;
pub use scatter_rows::ScatterRows;
pub use schedule::Schedule;
pub use segment_fold::{OffsetCuts, SegmentFold, Straddlers};
pub use segment_sample::SegmentSample;
pub use segment_select::{SegmentSelect, Stage, Taken};
pub use segment_sort::{SegmentBinSort, SegmentSort};
pub use set_operation::{Keep, SetOperation};
pub use small_sort::SmallSort;
pub use survey::{HybridState, IfSkipping, Survey};
pub use top_k::{Selected, TopK};
pub use waiting::Waiting;

pub use crate::unit::{DIGIT_BITS, DIGITS};

/// Implements `Kernel` for a type with a `shape` field and a `run` method. With `or serially`, a cube of one unit
/// has the code of `run_serially`: see [`crate::serial`].
macro_rules! kernel {
    ($Kernel:ident, $name:literal) => {
        $crate::grid::kernel!($Kernel, $name, run);
    };
    ($Kernel:ident, $name:literal, or serially) => {
        $crate::grid::kernel!($Kernel, $name, run_serially);
    };
    ($Kernel:ident, $name:literal, $run_alone:ident) => {
        impl impel_core::Kernel for $Kernel {
            fn name(&self) -> &'static str {
                $name
            }

            fn shape(&self) -> impel_core::Shape {
                self.shape
            }

            fn emit(&self) {
                if self.shape.units == 1 { self.$run_alone() } else { self.run() }
            }
        }
    };
}
pub(crate) use kernel;
