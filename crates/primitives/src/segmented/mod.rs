//! Primitives that treat each segment of the items alone.

mod bounds;
mod fold;
mod sort;
mod sorted_copy;

pub use bounds::{Clamp, Division, SegmentBounds};
pub use fold::{fold, scan};
pub use sort::sort;
