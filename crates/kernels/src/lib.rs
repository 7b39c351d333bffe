//! Impel's device code, in four layers: `unit`, `plane`, `cube` and `grid`. Each uses only the
//! layers before it. `serial` has the kernels that a CPU runs in place of some of `grid`'s, and `views` the
//! lazy views that algorithms fuse into the kernels. Depend on `impel`, not on this crate.
//!
//! A unit is CUDA's thread, a plane its warp and a cube its block. The code here runs once for each
//! kernel, to build it: see [`impel_core::trace`].

// The output of `#[functor]` names the crate `impel`, which depends on this crate. These items
// stand in for the paths that it uses.
extern crate self as impel;
use impel_core::{Element, Result};
use impel_views::Functor;
mod __private {
    pub use impel_views::{AnyFunctor, Inline, host, lower};
}

pub mod cube;
mod grid;
pub mod plane;
pub mod serial;
mod tuning;
pub mod unit;
pub mod views;

pub use grid::*;
pub use tuning::{Chunks, ColumnTiling, Row, StagedTiling, Tuning};
pub use unit::Operator;
pub use views::{Haystack, IndexLayout, SearchKind};
