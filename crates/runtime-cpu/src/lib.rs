//! Impel's CPU backend. Depend on `impel`, not on this crate.
//!
//! Cranelift compiles each kernel to a function that runs one cube, and rayon's threads share the cubes.
//! A submission has run when it returns, so there is no queue.

mod codegen;
mod device;
mod memory;
mod program;
mod threads;

use impel_core::{Capabilities, Error, Result};
use impel_runtime::{Adapter, Class};

use crate::device::Cpu;

/// The name that `IMPEL_BACKEND` takes.
pub const NAME: &str = "cpu";

/// The most units in a cube, as on CUDA.
const MAX_UNITS: u32 = 1024;

/// The one device, if Cranelift has a compiler for this machine.
pub fn adapters() -> Result<Vec<Adapter>> {
    program::host_isa()?;
    Ok(vec![Adapter {
        backend: NAME,
        index: 0,
        name: format!("{} CPU", std::env::consts::ARCH),
        class: Class::Cpu,
        open: |_, _| Ok(Box::new(Cpu::new()?)),
    }])
}

fn capabilities() -> Capabilities {
    let mut capabilities = Capabilities::BASELINE;
    capabilities.int64 = true;
    capabilities.int64_comparisons = true;
    capabilities.float64 = true;
    capabilities.float64_functions = true;
    capabilities.ieee_floats = true;
    capabilities.shared_float_atomics = true;
    capabilities.int64_atomics = true;
    capabilities.fences = true;
    capabilities.byte_access = true;
    capabilities.half_word_access = true;
    capabilities.vector_access = true;
    capabilities.runs_on_cpu = true;
    capabilities.serial_cubes = true;
    capabilities.max_units = MAX_UNITS;
    capabilities.max_cubes_per_axis = i32::MAX as u32;
    // No GPU has more, so any kernel that was written for one fits.
    capabilities.max_shared_bytes = 256 << 10;
    capabilities.max_bindings = 1024;
    capabilities.max_buffer_bytes = memory::total_bytes() & !3;
    capabilities
}

fn failed(error: impl std::fmt::Debug) -> Error {
    Error::Backend(format!("{error:?}"))
}
