//! The calls of `interop::wgpu`, for the version whose `backend` the parent module gives.

use impel_core::{Element, Error, Result};
use impel_runtime::DeviceVec;

/// The version of wgpu that this module takes.
#[doc(no_inline)]
pub use super::backend::wgpu;
use super::backend::{self, NAME, Wgpu};
use crate::Device;
use crate::interop::{ReadOnly, check_backend, lent, wrap};

/// The optional features that give planes and 64-bit types. [`features`] has these and more.
pub const FEATURES: wgpu::Features = backend::FEATURES;

/// The optional features of `adapter` that Impel can use. It is fastest on a device that has these and the
/// adapter's own limits.
pub fn features(adapter: &wgpu::Adapter) -> wgpu::Features {
    adapter.features() & backend::ALL_FEATURES
}

/// A device that runs on `device` and `queue`, within the features and limits that they have. It sets
/// no callback on them.
///
/// Each call gives a separate `Device`, with its own vectors. Impel keeps the last four wgpu devices that it
/// was given alive, with their compiled kernels, so a second `Device` on one compiles nothing again.
pub fn device(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Device> {
    backend::adopt(device.clone(), queue.clone()).map(Device::on)
}

/// The items of a whole buffer of that device, to read. It needs the usage `STORAGE` and a size that
/// is a multiple of four, and `COPY_SRC` if it is to be cloned or read on the host.
///
/// A call that uses a buffer of another device returns [`Error::WrongDevice`]. Before wgpu 31 that
/// device sees a validation error too, which is the only way that wgpu has to tell.
pub fn import<T: Element>(gpu: &Device, buffer: &wgpu::Buffer) -> Result<ReadOnly<T>> {
    vector(gpu, buffer).map(ReadOnly::new)
}

/// The items of a whole buffer, to read and to change in place. It needs what [`import`] needs, and
/// `COPY_DST` if it is to be written from the host. The vector cannot grow. To assign another vector to it, as
/// `clone_from` does, lets go of the buffer.
///
/// A call that would write the buffer while it also uses it through another vector is an error.
pub fn import_mut<T: Element>(gpu: &Device, buffer: &wgpu::Buffer) -> Result<DeviceVec<T>> {
    vector(gpu, buffer).map(lent)
}

fn vector<T: Element>(gpu: &Device, buffer: &wgpu::Buffer) -> Result<DeviceVec<T>> {
    if !buffer.usage().contains(wgpu::BufferUsages::STORAGE) || !buffer.size().is_multiple_of(4) {
        return Err(Error::InvalidArgument(
            "a buffer needs the usage `STORAGE`, and a size that is a multiple of 4".into(),
        ));
    }
    match buffer.size() {
        // An empty buffer cannot be bound.
        0 => check_backend(gpu.context(), NAME).and_then(|()| gpu.scratch(0)),
        bytes => wrap(gpu, NAME, backend::imported(buffer.clone()), bytes),
    }
}

/// Records the calls that this thread makes in `calls` into `encoder`, after what it has so far, and
/// submits none of them. `gpu` must come from [`device`], and `encoder` from the same wgpu device. wgpu gives no
/// way to check the latter, and reports it when the encoder is finished.
///
/// They run when the application submits the encoder, and until then their results are not there to be read
/// or used. They keep their vectors, scratch and captured values until they have run or the encoder is
/// dropped, whatever else is called meanwhile. An error that only a kernel can see is returned by a wait
/// that comes after the submission.
///
/// Among the calls, a wait, a read or a vector's growth is [`Error::InvalidArgument`], so use `_into` forms where a length is
/// known only on the device. Uploads and writes are recorded in their order. If `calls` fails, those of them
/// that succeeded are still recorded.
///
/// ```
/// use impel::interop::wgpu::{self as interop, wgpu};
/// # use impel::kernel::cubecl::future::block_on;
/// # use impel::prelude::*;
/// # let adapter = block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
/// # let (device, queue) = block_on(adapter.request_device(&Default::default()))?;
///
/// let gpu = interop::device(&device, &queue)?;
/// let mut depths = gpu.upload(&[0.5f32, 0.9, 0.1])?;
/// let mut encoder = device.create_command_encoder(&Default::default());
/// interop::encode(&gpu, &mut encoder, |gpu| gpu.sort(&mut depths, Descending))?;
/// // The frame's render passes go here.
/// queue.submit([encoder.finish()]);
/// assert_eq!(depths.to_vec()?, [0.9, 0.5, 0.1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn encode<R>(
    gpu: &Device,
    encoder: &mut wgpu::CommandEncoder,
    calls: impl FnOnce(&Device) -> Result<R>,
) -> Result<R> {
    let context = gpu.context();
    check_backend(context, NAME)?;
    let device: &Wgpu = context.backend_as().expect("it has that name");
    if !device.is_adopted() {
        return Err(Error::WrongDevice);
    }
    context.record(
        || calls(gpu),
        // SAFETY: the commands are the runtime's, as those that it submits are.
        |commands, record, bytes| unsafe { device.record(encoder, commands, record, bytes) },
    )
}

/// The buffer that a vector's items start at the beginning of. It may be longer than they are. It
/// can be bound as storage, vertices, indices or uniforms, hold indirect arguments, and be copied from
/// and to.
///
/// Submit the work that uses it before the vector is dropped or resized. After that Impel reuses it,
/// even if the buffer has been imported.
pub fn buffer<T: Element>(vector: &DeviceVec<T>) -> Result<&wgpu::Buffer> {
    check_backend(vector.column().context(), NAME)
        .map(|()| backend::buffer(vector.column().memory().0))
}

/// wgpu's own handle to a device, so that tests can see its limits and destroy it.
#[doc(hidden)]
pub fn raw_device(gpu: &Device) -> Option<&wgpu::Device> {
    gpu.context().backend_as().map(Wgpu::device)
}
