//! Cube-wide primitives: CUB's block level. Every unit of the cube must reach each call.

mod compact;
mod merge;
mod rank;
mod scan;
mod sort;
mod staged;
mod tile;

pub(crate) use compact::{CompactedTile, Retain};
pub(crate) use merge::{Merger, SerialMerge};
pub(crate) use rank::{DigitOwner, GROUP, Ranker};
pub use scan::{cube_scan, cube_sum};
pub(crate) use sort::sort_segments;
pub use staged::Staged;
pub use tile::{Tile, broadcast, stride, striped};
