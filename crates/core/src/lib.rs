//! Impel's foundation: elements, errors, kernel arguments, and a typed layer over CubeCL's IR.
//! Depend on `impel`, not on this crate.

mod args;
mod cache_key;
mod capabilities;
mod element;
mod error;
#[cfg(feature = "glam")]
pub mod glam;
mod kernel;
mod key;
mod kind;
mod layout;
mod number;
pub mod operators;
mod packing;
pub mod trace;
mod variants;
mod words;

pub use args::{Args, Extent, Length, Slot, UniformValue};
pub use cache_key::{CacheKey, Erased};
pub use capabilities::Capabilities;
pub use element::{ColumnTree, Element, Family, OneColumn};
pub use error::{Error, Fault, Result};
pub use kernel::{Kernel, Shape};
pub use key::{ComponentOrder, Key, RadixKey};
pub use kind::Kind;
pub use layout::{Field, Layout};
pub use number::{
    Arithmetic, Bits, ComponentArithmetic, Float, Integer, Number, Numeric, Primitive, Widest,
};
pub use packing::{Packing, pack, unpack};
pub use variants::{Enum, Variants};
pub use words::{decode, encode};
