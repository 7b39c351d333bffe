//! Cube-wide primitives: CUB's block level. Every unit of the cube must reach each call.

mod bin_entry;
mod bin_sort;
mod bins;
mod compact;
mod group;
mod held_compact;
mod merge;
mod packed;
mod parts;
mod queue;
mod radix_scatter;
mod rank;
mod scan;
mod sort;
mod staged;
mod tile;

pub(crate) use bin_sort::BinSorter;
pub(crate) use compact::{Compacted, CompactedTile, Retain};
pub(crate) use group::Group;
pub(crate) use held_compact::HeldTile;
pub(crate) use merge::{Merger, SerialMerge};
pub(crate) use packed::PackedTile;
pub(crate) use parts::Parts;
pub(crate) use queue::Queue;
pub(crate) use radix_scatter::RadixScatter;
pub(crate) use rank::{DigitOwner, Ranker};
pub use scan::{cube_scan, cube_sum};
pub(crate) use sort::{OwnSegment, Sorter, Sorters, sort_segments};
pub use staged::Staged;
pub(crate) use tile::{STAGED_PACKET_ITEMS, prefetch};
pub use tile::{Tile, broadcast, stride, striped};
