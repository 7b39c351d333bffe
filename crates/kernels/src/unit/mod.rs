//! What one unit does alone.

mod adjacent;
mod cdf;
mod counting;
pub mod eytzinger;
mod key;
mod lookup;
pub mod math;
mod merge_path;
mod operator;
mod search;
mod tree;

pub use adjacent::{Adjacent, Neighbours, Restarts};
pub use counting::{Ordinals, Recast, Zero};
pub use key::{DIGIT_BITS, DIGITS, RadixKeys};
pub use lookup::{Haystack, IndexLayout, KeysOf, Search, Sought};
pub use merge_path::MergePath;
pub use operator::{Combine, Maybe, Operator, Scanned, add};
pub use search::{SortedKeys, partition_point};
pub use tree::{Tree, TreeNodes};
