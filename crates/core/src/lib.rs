//! Impel's foundation: elements, errors, kernel arguments, and a typed layer over CubeCL's IR.
//! Depend on `impel`, not on this crate.

mod args;
mod cache_key;
mod capabilities;
mod element;
mod error;
mod kernel;
mod key;
mod kind;
mod layout;
mod number;
mod packing;
pub mod trace;

pub use args::{Args, Extent, Length, Slot, UniformValue};
pub use cache_key::{CacheKey, Erased};
pub use capabilities::Capabilities;
pub use element::{ColumnTree, Element, Family, OneColumn};
pub use error::{Error, Fault, Result};
pub use kernel::{Kernel, Shape};
pub use key::{Key, RadixKey};
pub use kind::Kind;
pub use layout::{Field, Layout, encode};
pub use number::{Arithmetic, Bits, Float, Integer, Number, Numeric, Primitive};
pub use packing::{Packing, pack, unpack};
