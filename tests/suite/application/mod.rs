//! An application's own wgpu device. The parent module names the version: `borrowed` is its module of `interop`.

mod buffers;
mod default_device;
mod frames;
mod lost_device;
mod threads;

use impel::kernel::cubecl::future::block_on;

use super::borrowed::wgpu;
use super::{WGPU_BACKEND, borrowed};

/// An application's wgpu device, as wgpu gives it when nothing is asked for.
fn default_wgpu_device() -> (wgpu::Device, wgpu::Queue) {
    let adapter = block_on(wgpu::Instance::default().request_adapter(&Default::default())).unwrap();
    block_on(adapter.request_device(&Default::default())).unwrap()
}

/// Lets a mapped range of wgpu 29 be unwrapped, as those of later versions are.
#[allow(dead_code, reason = "the later versions have no use for it")]
trait Unwrap: Sized {
    fn unwrap(self) -> Self {
        self
    }
}

impl Unwrap for wgpu::BufferView {}
impl Unwrap for wgpu::BufferViewMut {}
