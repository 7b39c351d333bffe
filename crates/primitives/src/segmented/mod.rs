//! Primitives that treat each segment of the items alone.

mod bounds;
mod fold;
mod sort;
mod top;

pub use bounds::{Bounds, Division};
pub use fold::{fold, scan};
pub use sort::sort;
