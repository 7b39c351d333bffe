//! What one unit does alone.

mod adjacent;
mod cdf;
mod checks;
mod counting;
mod expansion;
pub mod eytzinger;
mod guide;
mod key;
mod lookup;
pub mod math;
mod merge_path;
mod operator;
mod search;
mod selection;
mod tree;

pub use adjacent::{Adjacent, Neighbours, Restarts};
pub use checks::{require, require_segments};
pub use counting::{Clipped, Ordinals, Recast, Stretched, Zero};
pub use expansion::{Bitmap, Expanded};
pub use guide::{Guide, GuideRanks, Unguided};
pub use key::{DIGIT_BITS, DIGITS, RadixKeys};
pub use lookup::{Haystack, IndexLayout, KeysOf, Search, Sought};
pub use merge_path::MergePath;
pub use operator::{Combine, Maybe, Operator, Scanned, add};
pub use search::{SortedKeys, partition_point};
pub use selection::{Against, Candidates, Narrowed, SELECT_BITS, SelectDigit};
pub use tree::{Tree, TreeNodes};
