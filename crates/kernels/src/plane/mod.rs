//! Plane-wide primitives: CUB's warp level. Every unit of the plane must reach each call.

mod bitonic;
mod scan;
mod tile;

pub use bitonic::{BitonicNetwork, exchange_in_plane};
pub use scan::{doublings, plane_scan, scan_lanes, segmented_plane_scan};
pub use tile::Registers;
