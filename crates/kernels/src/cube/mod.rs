//! Cube-wide primitives: CUB's block level. Every unit of the cube must reach each call.

mod merge;
mod rank;
mod scan;
mod sieve;
mod sort;
mod staged;
mod tile;

pub(crate) use merge::{Merger, Walk};
pub(crate) use rank::{DigitOwner, GROUP, Ranker};
pub use scan::{cube_scan, cube_sum};
pub(crate) use sieve::{Retain, Sieve};
pub(crate) use sort::sort_segments;
pub use staged::Staged;
pub use tile::{Tile, broadcast, stride, striped};
