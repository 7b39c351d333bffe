//! Running on an application's wgpu device, and sharing its buffers.
//!
//! Each call submits its work to the application's queue before it returns. So it comes after all that
//! the application has submitted, and before all that it submits later.

use impel_core::{Element, Error, Result};
use impel_runtime::DeviceVec;
use impel_runtime_wgpu::NAME;
/// The version of wgpu that Impel uses.
#[doc(no_inline)]
pub use impel_runtime_wgpu::wgpu;

use super::{ReadOnly, check_backend, wrap};
use crate::Device;

/// The optional features that Impel uses. Ask for those that your adapter has.
pub const FEATURES: wgpu::Features = impel_runtime_wgpu::FEATURES;

/// A device that runs on `device` and `queue`, within the features and limits that they have. It sets
/// no callback on them.
pub fn device(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Device> {
    impel_runtime_wgpu::adopt(device.clone(), queue.clone()).map(Device::on)
}

/// The items of a whole buffer of that device, to read. It needs the usage `STORAGE` and a size that
/// is a multiple of four, and `COPY_SRC` if it is to be cloned or read on the host.
///
/// A call that uses a buffer of another device returns [`Error::WrongDevice`]. That device sees a
/// validation error too, which is the only way that wgpu has to tell.
pub fn import<T: Element>(gpu: &Device, buffer: &wgpu::Buffer) -> Result<ReadOnly<T>> {
    if !buffer.usage().contains(wgpu::BufferUsages::STORAGE) || !buffer.size().is_multiple_of(4) {
        return Err(Error::InvalidArgument(
            "a buffer needs the usage `STORAGE`, and a size that is a multiple of 4".into(),
        ));
    }
    match buffer.size() {
        // An empty buffer cannot be bound.
        0 => check_backend(gpu.context(), NAME).and_then(|()| gpu.scratch(0)),
        bytes => wrap(gpu, NAME, impel_runtime_wgpu::imported(buffer.clone()), bytes),
    }
    .map(ReadOnly::new)
}

/// The buffer that a vector's items start at the beginning of. It may be longer than they are. It
/// can be bound as storage, vertices or indices, and copied from and to.
///
/// Submit the work that uses it before the vector is dropped or resized. After that Impel reuses it.
pub fn buffer<T: Element>(vector: &DeviceVec<T>) -> Result<&wgpu::Buffer> {
    check_backend(vector.column().context(), NAME)
        .map(|()| impel_runtime_wgpu::buffer(vector.column().memory().0))
}

/// wgpu's own handle to a device, so that tests can see its limits and destroy it.
#[doc(hidden)]
pub fn raw_device(gpu: &Device) -> Option<&wgpu::Device> {
    gpu.context().backend_as().map(impel_runtime_wgpu::Wgpu::device)
}
