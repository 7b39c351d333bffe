//! Kernels for a CPU. A cube is one unit, which walks a *chunk* of consecutive items in a plain loop, and
//! so needs no barrier. A chunk is a tile: its size is `shape.items`. No chunk depends on the number of
//! threads, so neither does any result.
//!
//! Some are a kernel of `grid` with a shape of one unit, and have their code here as its `run_serially`.

mod chunk;
mod columns;
mod compact;
mod fold;
mod map;
mod merge;
mod radix;
mod reduce_by_key;
mod sample;
mod scan;
mod set_operation;
mod sort;
mod top_k;

pub use chunk::Ranges;
pub use fold::Reduce;
pub use radix::{CountDigits, Pass, Scatter};
pub use scan::RowScan;
pub use sort::{Digits, Sort};

use crate::grid::kernel;
