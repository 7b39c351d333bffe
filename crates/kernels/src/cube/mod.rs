//! What the units of a cube do together. Every unit of the cube must reach each of these.

mod marks;
mod merge;
mod rank;
mod scan;
mod sort;
mod staged;
mod tile;

pub(crate) use marks::Marks;
pub(crate) use merge::{Merger, Walk};
pub(crate) use rank::{DigitOwner, GROUP, Ranker};
pub use scan::{cube_scan, cube_sum};
pub(crate) use sort::sort_segments;
pub use staged::Staged;
pub use tile::{Tile, broadcast, stride, striped};
