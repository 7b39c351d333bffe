//! Sharing memory with cudarc, cuBLAS and other CUDA libraries.
//!
//! Impel works in the device's primary context, as they do, on one stream. Either give it theirs with
//! [`device_on`], or queue their work on its [`stream`], or order the two streams with [`wait_for`] and
//! [`signal`].

use std::ffi::c_void;

use impel_core::{Element, Error, Packing, Result};
use impel_runtime::DeviceVec;
use impel_runtime_cuda::{Cuda, NAME, address};

use super::{ReadOnly, check_backend, lent, wrap};
use crate::Device;

fn backend(gpu: &Device) -> Result<&Cuda> {
    check_backend(gpu.context(), NAME)
        .map(|()| gpu.context().backend_as().expect("it has that name"))
}

/// A device whose work is all on the application's `stream`, and so in order with the application's own.
/// It shares its compiled kernels with every other `Device` on that GPU.
///
/// The stream must be in its GPU's primary context. Null is the default stream of the thread's current
/// context. The per-thread default stream is an error.
///
/// # Safety
///
/// `stream` must be null or a live `CUstream`, and must outlive the device, its clones and its vectors.
pub unsafe fn device_on(stream: *mut c_void) -> Result<Device> {
    // SAFETY: the caller vouches for the stream.
    unsafe { impel_runtime_cuda::adopt(stream) }.map(Device::on)
}

/// The `CUstream` that all of Impel's work is on. Unless it is the application's, it lasts as long as the
/// process.
pub fn stream(gpu: &Device) -> Result<*mut c_void> {
    backend(gpu).map(Cuda::stream)
}

/// The `CUdeviceptr` of a vector's first item, which is valid until it is dropped or resized. Work that
/// uses it must be ordered before whatever Impel does next with the vector, dropping it included.
pub fn pointer<T: Element>(vector: &DeviceVec<T>) -> Result<u64> {
    check_backend(vector.column().context(), NAME).map(|()| *address(vector.column().memory().0))
}

/// Makes Impel's later work wait for what `other` has queued. The host does not wait.
///
/// # Safety
///
/// `other` must be a live `CUstream` of the device's primary context, or null for the default one.
pub unsafe fn wait_for(gpu: &Device, other: *mut c_void) -> Result<()> {
    gpu.context().submit_batch()?;
    // SAFETY: the caller vouches for one stream, and the other outlives the device.
    backend(gpu).and_then(|cuda| unsafe { cuda.order(other, cuda.stream()) })
}

/// Makes the later work of `other` wait for what Impel has queued. The host does not wait.
///
/// # Safety
///
/// As for [`wait_for`].
pub unsafe fn signal(gpu: &Device, other: *mut c_void) -> Result<()> {
    gpu.context().submit_batch()?;
    // SAFETY: the caller vouches for one stream, and the other outlives the device.
    backend(gpu).and_then(|cuda| unsafe { cuda.order(cuda.stream(), other) })
}

/// The `len` items at `pointer`, to read. The pointer must be aligned to the largest power of two, up
/// to 16, that divides an item's size.
///
/// # Safety
///
/// The memory must be the device's, and readable up to the next multiple of four bytes. Nothing may
/// write or free it while work that Impel has queued on it is not done.
pub unsafe fn import<T: Element>(gpu: &Device, pointer: u64, len: usize) -> Result<ReadOnly<T>> {
    vector(gpu, pointer, len, 1).map(ReadOnly::new)
}

/// The `len` items at `pointer`, to read and to change in place. The pointer must be aligned as for
/// [`import`], and to at least four bytes. The vector cannot grow, and dropping it frees nothing.
///
/// # Safety
///
/// The memory must be the device's, and writable up to the next multiple of four bytes, though the bytes
/// past the items keep their values. Nothing else may use or free it while work that Impel has queued on
/// it is not done, and no call may also use it through another vector.
pub unsafe fn import_mut<T: Element>(
    gpu: &Device,
    pointer: u64,
    len: usize,
) -> Result<DeviceVec<T>> {
    vector(gpu, pointer, len, 4).map(lent)
}

fn vector<T: Element>(
    gpu: &Device,
    pointer: u64,
    len: usize,
    least_alignment: u64,
) -> Result<DeviceVec<T>> {
    let size = Packing::of_layout(T::LAYOUT).bytes as u64;
    let alignment = least_alignment.max(1 << size.trailing_zeros().min(4));
    if !pointer.is_multiple_of(alignment) {
        return Err(Error::InvalidArgument(format!(
            "items of {size} bytes need a pointer that is a multiple of {alignment}"
        )));
    }
    wrap(gpu, NAME, Box::new(pointer), size.saturating_mul(len as u64))
}
