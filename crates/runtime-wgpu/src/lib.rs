//! Impel's wgpu backend. Depend on `impel`, not on this crate.
//!
//! CubeCL turns a kernel into WGSL, and this crate runs that on wgpu. It does not use CubeCL's own
//! runtime, which panics when memory runs out and cannot write into an existing buffer.

mod adapter;
mod device;
mod encoding;
mod health;
mod memory;
mod offline;
mod pipeline;
mod readback;
mod recording;
mod values;
mod vulkan;
mod wgsl;

pub use adapter::{ALL_FEATURES, FEATURES, adapters, adopt};
pub use device::Wgpu;
pub use memory::{buffer, imported};
pub use offline::offline_adapters;
pub use wgpu;

/// The name that `IMPEL_BACKEND` takes.
pub const NAME: &str = "wgpu";

fn failed(error: impl std::fmt::Display) -> impel_core::Error {
    impel_core::Error::Backend(format!("wgpu: {error}"))
}
