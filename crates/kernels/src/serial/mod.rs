//! Kernels for a CPU. A cube is one unit, which walks a *chunk* of consecutive items in a plain loop, and
//! so needs no barrier. A chunk is a tile: its size is `shape.items`. No chunk depends on the number of
//! threads, so neither does any result.

mod chunk;
mod compact;
mod fold;
mod map;
mod merge;
mod radix;
mod scan;
mod sort;

pub use chunk::Ranges;
pub use compact::Compact;
pub use fold::Reduce;
pub use map::Map;
pub use merge::Merge;
pub use radix::{CountDigits, Pass, Scatter};
pub use scan::{RowScan, Scan};
pub use sort::{Digits, Sort};

use crate::grid::kernel;
