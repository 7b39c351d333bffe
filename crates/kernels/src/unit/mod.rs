//! Primitives that one unit runs alone: CUB's thread level.

mod band;
mod bracket;
mod cdf;
mod checks;
mod cover;
pub mod eytzinger;
pub mod math;
mod merge_path;
mod operator;
mod pass_key;
mod search;
mod strip;
mod tree;

pub(crate) use band::Band;
pub(crate) use bracket::Census;
pub use bracket::Goal;
pub use checks::{require, require_in_bounds, require_segments};
pub use cover::{Cover, Interval, Summaries};
pub use merge_path::MergePath;
pub use operator::{Combine, Maybe, OpenOperator, Operator, Scanned, add};
pub use pass_key::{CDF_STEP, CELL_BITS, PassKey, cdf_cell};
pub use search::{SortedKeys, partition_point};
pub(crate) use search::{gallop, keys_of};
pub(crate) use strip::Strip;
pub use tree::{Tree, TreeNodes};

/// The bits that one pass of a radix sort orders by.
pub const DIGIT_BITS: u32 = 8;

/// How many values a digit has.
pub const DIGITS: u32 = 1 << DIGIT_BITS;
