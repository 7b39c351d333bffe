//! Sharing memory with cudarc, cuBLAS and other CUDA libraries.
//!
//! Impel works in the device's primary context, as they do, on one stream of its own. Either queue
//! their work on [`stream`], or order the two streams with [`wait_for`] and [`signal`].

use std::ffi::c_void;

use impel_core::{Element, Error, Packing, Result};
use impel_runtime::DeviceVec;
use impel_runtime_cuda::{Cuda, NAME, address};

use super::{ReadOnly, check_backend, wrap};
use crate::Device;

fn backend(gpu: &Device) -> Result<&Cuda> {
    check_backend(gpu.context(), NAME)
        .map(|()| gpu.context().backend_as().expect("it has that name"))
}

/// The `CUstream` that all of Impel's work is on. It lasts as long as the process.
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
    // SAFETY: the caller vouches for one stream, and the other is never destroyed.
    backend(gpu).and_then(|cuda| unsafe { cuda.order(other, cuda.stream()) })
}

/// Makes the later work of `other` wait for what Impel has queued. The host does not wait.
///
/// # Safety
///
/// As for [`wait_for`].
pub unsafe fn signal(gpu: &Device, other: *mut c_void) -> Result<()> {
    // SAFETY: the caller vouches for one stream, and the other is never destroyed.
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
    let size = Packing::of_layout(T::LAYOUT).bytes as u64;
    let alignment = 1 << size.trailing_zeros().min(4);
    if !pointer.is_multiple_of(alignment) {
        return Err(Error::InvalidArgument(format!(
            "items of {size} bytes need a pointer that is a multiple of {alignment}"
        )));
    }
    wrap(gpu, NAME, Box::new(pointer), size.saturating_mul(len as u64)).map(ReadOnly::new)
}
