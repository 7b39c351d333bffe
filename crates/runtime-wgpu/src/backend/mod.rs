//! The backend, for the version of wgpu that the parent module gives. `lib.rs` includes it once for each.

mod adapter;
#[cfg(target_family = "wasm")]
mod browser;
#[cfg(any(windows, target_os = "linux", target_os = "android"))]
mod byte_storage;
mod device;
mod encoding;
mod health;
mod memory;
#[cfg(not(target_family = "wasm"))]
mod native;
mod pipeline;
mod readback;
mod recording;
mod values;
mod zeroing;

pub use adapter::{ALL_FEATURES, FEATURES, adopt, capabilities, takes_spirv};
#[cfg(target_family = "wasm")]
pub use browser::{adapters, request_device};
pub use device::Wgpu;
pub use memory::{buffer, imported};
#[cfg(not(target_family = "wasm"))]
pub use native::adapters;

use super::{NAME, api, wgpu};
