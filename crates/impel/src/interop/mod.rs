//! Sharing device memory with CubeCL and Burn, with wgpu and with CUDA libraries, with no copy through
//! the host. `docs/interop.md` is the guide.
//!
//! Items lie one after another. Within one, its fields are in order, each aligned to its size or to
//! four bytes, whichever is less. So numbers, arrays and most `#[repr(C)]` structs lie as on the host.
//! A struct with a `repr(align)` always does, padding included.

pub mod cubecl;
#[cfg(feature = "cuda")]
pub mod cuda;
#[cfg(feature = "wgpu")]
pub mod wgpu;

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
#[cfg(any(feature = "cuda", feature = "wgpu"))]
fn lent<T: Element>(vector: DeviceVec<T>) -> DeviceVec<T> {
    DeviceVec::from_column(vector.into_column().lent())
}
