//! Impel's device code, in layers that each use only those below: `unit`, `plane`, `cube` and
//! `grid`. Depend on `impel`, not on this crate.
//!
//! A unit is CUDA's thread, a plane its warp and a cube its block. The code here runs once for each
//! kernel, to build it: see [`impel_core::trace`].

mod cube;
mod grid;
mod plane;
mod tuning;
mod unit;

pub use grid::*;
pub use tuning::{Row, Tuning};
pub use unit::{Operator, RadixKeys, Search, SortKey, Sought};
