//! Impel's wgpu backend. Depend on `impel`, not on this crate.
//!
//! CubeCL turns a kernel into WGSL, and this crate runs that on wgpu. It does not use CubeCL's own
//! runtime, which panics when memory runs out and cannot write into an existing buffer.

#![allow(clippy::duplicate_mod, reason = "each version of wgpu has its own copy of `backend`")]

mod offline;
mod spirv;
mod wgsl;

pub use offline::offline_adapters;
pub use wgsl::{values_for_client, wgsl_for_client};

/// The backend on wgpu 29.
#[path = "."]
pub mod v29 {
    #[path = "api/until_29.rs"]
    mod api;
    mod backend;
    pub use backend::*;
    pub use wgpu29 as wgpu;
    /// The name that `IMPEL_BACKEND` takes.
    pub const NAME: &str = "wgpu";
    #[cfg(not(target_family = "wasm"))]
    const VERSION: u32 = 29;
}

/// The backend on wgpu 30.
#[cfg(feature = "wgpu-30")]
#[path = "."]
pub mod v30 {
    #[path = "api/from_30.rs"]
    mod api;
    mod backend;
    pub use backend::*;
    pub use wgpu30 as wgpu;
    /// The name that `IMPEL_BACKEND` takes.
    pub const NAME: &str = "wgpu30";
    #[cfg(not(target_family = "wasm"))]
    const VERSION: u32 = 30;
}

/// The backend on wgpu 31.
#[cfg(feature = "wgpu-31")]
#[path = "."]
pub mod v31 {
    #[path = "api/from_30.rs"]
    mod api;
    mod backend;
    pub use backend::*;
    pub use wgpu31 as wgpu;
    /// The name that `IMPEL_BACKEND` takes.
    pub const NAME: &str = "wgpu31";
    #[cfg(not(target_family = "wasm"))]
    const VERSION: u32 = 31;
}

fn failed(error: impl std::fmt::Display) -> impel_core::Error {
    impel_core::Error::Backend(format!("wgpu: {error}"))
}
