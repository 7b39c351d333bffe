//! What the units of a cube do together. Every unit of the cube must reach each of these.

mod marks;
mod rank;
mod scan;
mod staged;
mod tile;

pub use marks::Marks;
pub use rank::{DigitOwner, GROUP, Ranker};
pub use scan::{cube_scan, cube_sum};
pub use staged::Staged;
pub use tile::{Tile, broadcast, striped};
