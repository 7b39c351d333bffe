//! Impel's CUDA backend. Depend on `impel`, not on this crate.
//!
//! CubeCL turns a kernel into CUDA C++. This crate compiles that with NVRTC and runs it through the
//! driver API, and loads both libraries at run time. It does not use CubeCL's own runtime, which
//! panics when memory runs out, has a stream for each thread and copies transfers twice.

mod adapter;
mod cache;
mod cards;
mod device;
mod driver;
mod functions;
mod library;
mod nvrtc;
mod offline;
mod readback;
mod sharing;
mod source;
mod transfer;

use impel_core::Capabilities;

pub use adapter::adapters;
pub use device::{Cuda, address};
pub use offline::offline_adapter;
pub use sharing::adopt;

/// The name that `IMPEL_BACKEND` takes.
pub const NAME: &str = "cuda";

fn capabilities(architecture: u32, max_shared_bytes: u32, memory_bytes: u64) -> Capabilities {
    let mut capabilities = Capabilities::BASELINE;
    capabilities.plane_width = Some(32);
    capabilities.widest_plane = Some(32);
    capabilities.consecutive_planes = true;
    capabilities.plane_barrier = true;
    capabilities.cubes_may_wait = true;
    capabilities.int64 = true;
    capabilities.int64_comparisons = true;
    capabilities.float64 = true;
    capabilities.float64_functions = true;
    capabilities.ieee_floats = true;
    capabilities.half_conversions = true;
    capabilities.bf16_rounding = architecture >= 80;
    capabilities.byte_permutes = true;
    capabilities.float_atomics = true;
    capabilities.shared_float_atomics = true;
    capabilities.int64_atomics = true;
    capabilities.fences = true;
    capabilities.byte_access = true;
    capabilities.half_word_access = true;
    capabilities.vector_access = true;
    capabilities.shared_casts = true;
    capabilities.prefetch = true;
    capabilities.indirect_launches = false;
    capabilities.max_units = 1024;
    capabilities.max_cubes_per_axis = i32::MAX as u32;
    capabilities.max_shared_bytes = max_shared_bytes;
    // A kernel's parameters may take 4 KiB, and the launch's values need some of that.
    capabilities.max_bindings = 128;
    capabilities.max_buffer_bytes = memory_bytes;
    capabilities
}
