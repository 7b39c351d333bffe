//! Building blocks for kernels of your own, written with CubeCL's `#[cube]`.
//!
//! ```
//! use impel::kernel::prelude::*;
//! use impel::prelude::*;
//!
//! /// Each cube sorts a row of 100 items.
//! #[cube]
//! fn sort_rows(rows: &mut InOut<f32>) {
//!     let mut row = rows.slice(100 * CUBE_POS, 100 * CUBE_POS + 100);
//!     let mut tile = CubeTile::<f32>::load(&row, 100usize);
//!     tile.sort(Descending);
//!     tile.store(&mut row);
//! }
//!
//! fn main() -> impel::Result<()> {
//!     let gpu = Device::open()?;
//!     let mut x = gpu.collect(counter(0.0f32, 300))?;
//!     gpu.launch(3, 64, sort_rows::expand, (&mut x,))?;
//!     assert_eq!(x.to_vec()?[99..102], [0.0, 199.0, 198.0]);
//!     Ok(())
//! }
//! ```
//!
//! [`Device::launch`](crate::Device::launch) lists the parameters that a kernel can have. The
//! functions for integers, bits, radix keys, searches and the Eytzinger layout also run on the host
//! and in functors, under the same names. `docs/kernels.md` is the guide.

mod arguments;
mod bitwise;
mod bridge;
mod collective;
mod custom;
mod items;
mod launch;
mod layout;
mod math;
mod parameters;
mod search;
mod tiles;
mod value;

pub use arguments::{Argument, Arguments, KernelFunction};
pub use bitwise::*;
pub use collective::*;
/// The version of CubeCL that Impel uses. Its macros expect this name in scope.
#[doc(no_inline)]
pub use cubecl;
pub use custom::DefineView;
/// Declares a struct [`BitwiseComparable`](trait@BitwiseComparable).
pub use impel_macros::BitwiseComparable;
/// Makes a struct that derives `Element` and `CubeType` a [`CubeValue`](trait@CubeValue).
pub use impel_macros::CubeValue;
pub use items::{InOut, Input, Items, Output};
pub use layout::*;
pub use math::*;
pub use parameters::{Comparator, Function, Indexed};
pub use search::*;
pub use tiles::{CubeTile, PlaneTile, Writable};
pub use value::CubeValue;

/// All of this module and of CubeCL's prelude: `use impel::kernel::prelude::*`.
///
/// `Float`, `Scalar` and `Sequence` are in Impel's prelude too. To use one of those names beside
/// both, import it by its path.
pub mod prelude {
    #[doc(no_inline)]
    pub use cubecl::prelude::*;

    #[doc(no_inline)]
    pub use super::*;
    // This takes the place of CubeCL's function of the same name.
    #[doc(no_inline)]
    pub use super::div_ceil;
}
