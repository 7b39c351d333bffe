//! The lazy views that only algorithms make. Each fuses into whichever kernel reads or writes it.

mod adaptors;
mod adjacent;
mod axis;
mod expansion;
mod gathered_rows;
mod guide;
mod lookup;
mod radix_keys;
mod radix_select;
mod segment_results;
mod tuples;

pub use adaptors::{Bounded, Clipped, Stretched, Unnumbered, WriteIf, Zero};
pub use adjacent::{Adjacent, Neighbours, Restarts};
pub use axis::{IfSized, RowPieces, Slabs, Transposed};
pub use expansion::{Bitmap, Expanded};
pub use gathered_rows::GatheredRows;
pub use guide::{Guide, GuideRanks, Unguided};
pub use lookup::{Haystack, IndexLayout, KeysOf, Search, SearchKind};
pub use radix_keys::RadixKeys;
pub use radix_select::{Against, Candidates, Narrowing, SELECT_BITS, SelectDigit};
pub use segment_results::{Contestants, Owners, RanksInRanges, Winners};
pub use tuples::Tuples;
