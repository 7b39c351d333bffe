//! What one unit does alone.

mod cdf;
pub mod eytzinger;
mod key;
mod lookup;
pub mod math;
mod operator;
mod search;
mod tree;

pub use key::{DIGIT_BITS, DIGITS, RadixKeys};
pub use lookup::{Haystack, IndexLayout, KeysOf, Search, Sought};
pub use operator::{Combine, Maybe, Operator, Scanned, add};
pub use search::{SortedKeys, partition_point};
pub use tree::{Tree, TreeNodes};
