//! Impel's wgpu backend. Depend on `impel`, not on this crate.
//!
//! CubeCL turns a kernel into WGSL, and this crate runs that on wgpu. It does not use CubeCL's own
//! runtime, which panics when memory runs out and cannot write into an existing buffer.

mod adapter;
mod device;
mod health;
mod pipeline;
mod readback;
mod wgsl;

pub use adapter::{FEATURES, adapters, adopt};
pub use device::{Wgpu, buffer, imported};
pub use wgpu;

/// The name that `IMPEL_BACKEND` takes.
pub const NAME: &str = "wgpu";

fn failed(error: impl std::fmt::Display) -> impel_core::Error {
    impel_core::Error::Backend(format!("wgpu: {error}"))
}
