//! The backend, for the version of wgpu that the parent module gives. `lib.rs` includes it once for each.

mod adapter;
#[cfg(any(windows, target_os = "linux", target_os = "android"))]
mod byte_storage;
mod device;
mod encoding;
mod health;
mod memory;
mod pipeline;
mod readback;
mod recording;
mod values;

pub use adapter::{ALL_FEATURES, FEATURES, adapters, adopt, capabilities, takes_spirv};
#[cfg(any(windows, target_os = "linux", target_os = "android"))]
use byte_storage::open_with_bytes;
pub use device::Wgpu;
pub use memory::{buffer, imported};

use super::{NAME, VERSION, api, wgpu};

/// wgpu has no Vulkan backend on this system.
#[cfg(not(any(windows, target_os = "linux", target_os = "android")))]
fn open_with_bytes(
    _: &wgpu::Adapter,
    _: &wgpu::DeviceDescriptor,
) -> Option<impel_core::Result<(wgpu::Device, wgpu::Queue)>> {
    None
}
