//! Sharing device memory with CubeCL, with wgpu and with CUDA libraries, with no copy through
//! the host. `docs/interop.md` is the guide.
//!
//! Items lie one after another. Within one, its fields are in order, each aligned to its size or to
//! four bytes, whichever is less. So numbers, arrays and most `#[repr(C)]` structs lie as on the host.
//! A struct with a `repr(align)` always does, padding included.

#![allow(clippy::duplicate_mod, reason = "each version of wgpu has its own copy of the calls")]

#[cfg(not(target_family = "wasm"))]
pub mod cubecl;
#[cfg(all(feature = "cuda", not(target_family = "wasm")))]
pub mod cuda;

/// Running on an application's wgpu 29 device, and sharing its buffers.
///
/// Each call submits its work to the application's queue before it returns. So it comes after all that
/// the application has submitted, and before all that it submits later. With [`encode`](wgpu::encode), calls go into the
/// application's own encoder instead.
#[cfg(feature = "wgpu")]
#[path = "."]
pub mod wgpu {
    #[path = "wgpu.rs"]
    mod calls;
    pub use calls::*;
    use impel_runtime_wgpu::v29 as backend;
}

/// `interop::wgpu` for wgpu 30.
#[cfg(feature = "wgpu-30")]
#[path = "."]
pub mod wgpu30 {
    #[path = "wgpu.rs"]
    mod calls;
    pub use calls::*;
    use impel_runtime_wgpu::v30 as backend;
}

/// `interop::wgpu` for wgpu 31.
#[cfg(feature = "wgpu-31")]
#[path = "."]
pub mod wgpu31 {
    #[path = "wgpu.rs"]
    mod calls;
    pub use calls::*;
    use impel_runtime_wgpu::v31 as backend;
}

use impel_core::{Element, Error, Result};
pub use impel_runtime::ReadOnly;
use impel_runtime::{Column, Context, DeviceVec, Memory};

use crate::Device;

fn check_backend(context: &Context, wanted: &str) -> Result<()> {
    match context.adapter().backend {
        found if found == wanted => Ok(()),
        found => Err(Error::InvalidArgument(format!(
            "this needs a device on {wanted}, and not one on {found}"
        ))),
    }
}

/// A vector of the items in `bytes` of some `backend`'s memory.
fn wrap<T: Element>(
    gpu: &Device,
    backend: &str,
    memory: Memory,
    bytes: u64,
) -> Result<DeviceVec<T>> {
    check_backend(gpu.context(), backend)?;
    Column::foreign(gpu.context(), T::LAYOUT, memory, bytes).map(DeviceVec::from_column)
}

/// The same vector, in memory that the application keeps using.
#[allow(dead_code, reason = "a build may have no backend that lends memory")]
fn lent<T: Element>(vector: DeviceVec<T>) -> DeviceVec<T> {
    DeviceVec::from_column(vector.into_column().lent())
}
