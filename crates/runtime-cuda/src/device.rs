//! A CUDA device, through the driver API.

use std::ffi::{CString, c_void};

use cudarc::driver::result::{self as driver, DriverError};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};
use impel_core::trace::Trace;
use impel_core::{Capabilities, Error, Result, Shape};
use impel_runtime::{Adapter, Backend, Class, Memory, Program, Retrace, info_words};

use crate::cache::Cache;
use crate::transfer::{LARGE_BYTES, Transfers};
use crate::{NAME, nvrtc, source};

/// Volta. Earlier GPUs lack the scheduling that look-back relies on, and `__grid_constant__`.
const OLDEST_ARCHITECTURE: u32 = 70;

fn failed(error: DriverError) -> Error {
    Error::Backend(format!("CUDA: {error}"))
}

/// The CUDA devices of this machine, or why there are none.
pub fn adapters() -> Result<Vec<Adapter>> {
    // SAFETY: this only loads NVIDIA's library. cudarc would panic at its first use without it.
    if !unsafe { sys::is_culib_present() } {
        return Err(Error::NoDevice("CUDA needs an NVIDIA GPU and its driver".into()));
    }
    let absent = |error| Error::NoDevice(format!("the CUDA driver found no GPU ({error})"));
    driver::init().map_err(absent)?;
    nvrtc::check_present()?;
    let mut adapters = Vec::new();
    for index in 0..driver::device::get_count().map_err(absent)? {
        let device = driver::device::get(index).map_err(failed)?;
        if architecture(device)? >= OLDEST_ARCHITECTURE {
            let name = driver::device::get_name(device).map_err(failed)?;
            adapters.push(Adapter {
                backend: NAME,
                index: index as usize,
                name,
                class: Class::Discrete,
                open,
            });
        }
    }
    if adapters.is_empty() {
        return Err(Error::NoDevice("CUDA needs a GPU of compute capability 7.0 or later".into()));
    }
    Ok(adapters)
}

fn attribute(device: sys::CUdevice, which: Attribute) -> Result<u32> {
    // SAFETY: `device` came from the driver.
    unsafe { driver::device::get_attribute(device, which) }
        .map(|value| value as u32)
        .map_err(failed)
}

fn architecture(device: sys::CUdevice) -> Result<u32> {
    let major = attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    Ok(10 * major + attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?)
}

fn open(index: usize) -> Result<Box<dyn Backend>> {
    let device = driver::device::get(index as i32).map_err(failed)?;
    let shared =
        attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
    // SAFETY: `device` came from the driver. The context is never released.
    let (context, memory) =
        unsafe { (driver::primary_ctx::retain(device), driver::device::total_mem(device)) };
    let context = Handle(context.map_err(failed)?);
    let stream = context
        .enter()
        .and_then(|()| driver::stream::create(driver::stream::StreamKind::NonBlocking));
    let stream = Handle(stream.map_err(failed)?);
    Ok(Box::new(Cuda {
        context,
        stream,
        transfers: Transfers::new(context, stream),
        cache: Cache::from_environment(),
        architecture: architecture(device)?,
        capabilities: crate::capabilities(shared, memory.map_err(failed)? as u64),
    }))
}

/// One of the driver's opaque pointers.
#[derive(Clone, Copy)]
pub struct Handle<P>(pub P);

// SAFETY: the driver API may be called with any of its handles from any thread.
unsafe impl<P> Send for Handle<P> {}
// SAFETY: as for `Send`.
unsafe impl<P> Sync for Handle<P> {}

impl Handle<sys::CUcontext> {
    /// Makes this the calling thread's context.
    pub fn enter(self) -> Result<(), DriverError> {
        // SAFETY: the context is never released.
        unsafe { driver::ctx::set_current(self.0) }
    }
}

/// An open CUDA device.
pub struct Cuda {
    context: Handle<sys::CUcontext>,
    pub(crate) stream: Handle<sys::CUstream>,
    transfers: Transfers,
    cache: Cache,
    architecture: u32,
    capabilities: Capabilities,
}

struct Allocation {
    context: Handle<sys::CUcontext>,
    address: sys::CUdeviceptr,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the address came from `malloc_sync`, and freeing waits for queued work.
        let _ = self.context.enter().and_then(|()| unsafe { driver::free_sync(self.address) });
    }
}

/// Where memory starts. That which is not Impel's is only its address.
pub fn address(memory: &Memory) -> &sys::CUdeviceptr {
    let own = memory.downcast_ref::<Allocation>().map(|allocation| &allocation.address);
    own.or(memory.downcast_ref()).expect("memory of another backend")
}

/// A loaded kernel. Its module stays loaded for the life of the process.
struct Function {
    handle: Handle<sys::CUfunction>,
    units: u32,
    shared_bytes: u32,
}

impl Cuda {
    pub(crate) fn call<T>(
        &self,
        f: impl FnOnce(sys::CUstream) -> Result<T, DriverError>,
    ) -> Result<T> {
        self.context.enter().and_then(|()| f(self.stream.0)).map_err(failed)
    }
}

impl Backend for Cuda {
    fn capabilities(&self) -> Capabilities {
        self.capabilities.clone()
    }

    fn allocate(&self, bytes: u64) -> Result<Memory> {
        self.context.enter().map_err(failed)?;
        // SAFETY: the memory is only ever used by the device.
        match unsafe { driver::malloc_sync(bytes as usize) } {
            Ok(address) => Ok(Box::new(Allocation { context: self.context, address })),
            Err(DriverError(sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => {
                Err(Error::out_of_memory(bytes))
            }
            Err(error) => Err(failed(error)),
        }
    }

    fn upload(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the range is within `to`. The driver is done with `bytes` after the wait, which
        // is needed only because the caller's memory might be pinned.
        self.call(|stream| unsafe {
            if bytes.len() >= LARGE_BYTES {
                return self.transfers.upload(address(to) + offset, bytes);
            }
            driver::memcpy_htod_async(address(to) + offset, bytes, stream)?;
            if is_pinned(bytes) { driver::stream::synchronize(stream) } else { Ok(()) }
        })
    }

    fn download(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the range is within `from`, and the copy ends before the borrow does.
        self.call(|stream| unsafe {
            if bytes.len() >= LARGE_BYTES {
                return self.transfers.download(address(from) + offset, bytes);
            }
            driver::memcpy_dtoh_async(bytes, address(from) + offset, stream)?;
            driver::stream::synchronize(stream)
        })
    }

    fn copy(&self, from: &Memory, to: &Memory, bytes: u64) -> Result<()> {
        // SAFETY: both allocations have that many bytes.
        self.call(|stream| unsafe {
            driver::memcpy_dtod_async(*address(to), *address(from), bytes as usize, stream)
        })
    }

    fn zero(&self, memory: &Memory, bytes: u64) -> Result<()> {
        // SAFETY: the allocation has that many bytes.
        self.call(|stream| unsafe {
            driver::memset_d8_async(*address(memory), 0, bytes as usize, stream)
        })
    }

    fn source(&self, trace: Trace, shape: Shape) -> Result<String> {
        source::generate(trace, shape).map(|source| source.text)
    }

    fn compile(&self, trace: Trace, shape: Shape, _: Retrace) -> Result<Program> {
        let source = source::generate(trace, shape)?;
        let key = nvrtc::identity(self.architecture)? + &source.text;
        let cubin = self.cache.get_or_make(&key, || nvrtc::compile(&source, self.architecture))?;
        let name = CString::new(source.name).expect("a kernel's name has no NUL");
        // SAFETY: `cubin` is NVRTC's output, and the function comes from its module.
        let handle = self.call(|_| unsafe {
            let function = driver::module::get_function(
                driver::module::load_data(cubin.as_ptr().cast())?,
                name,
            )?;
            let limit = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            driver::function::set_function_attribute(function, limit, source.shared_bytes as i32)?;
            Ok(Handle(function))
        })?;
        Ok(Box::new(Function { handle, units: shape.units, shared_bytes: source.shared_bytes }))
    }

    unsafe fn launch(
        &self,
        program: &Program,
        [x, y]: [u32; 2],
        buffers: &[&Memory],
        words: &[u32],
    ) -> Result<()> {
        let Function { handle, units, shared_bytes } =
            program.downcast_ref().expect("a kernel of another backend");
        let info = info_words(words, buffers.len());
        let addresses =
            buffers.iter().map(|memory| std::ptr::from_ref(address(memory)) as *mut c_void);
        let mut parameters: Vec<*mut c_void> =
            addresses.chain([info.as_ptr() as *mut c_void]).collect();
        // SAFETY: the kernel takes one pointer for each buffer and then the info struct, all of
        // which the driver only reads. The caller vouches for its accesses.
        self.call(|stream| unsafe {
            driver::launch_kernel(
                handle.0,
                (x, y, 1),
                (*units, 1, 1),
                *shared_bytes,
                stream,
                &mut parameters,
            )
        })
    }

    fn sync(&self) -> Result<()> {
        // SAFETY: the stream is never destroyed.
        self.call(|stream| unsafe { driver::stream::synchronize(stream) })
    }
}

/// Whether the driver would copy from `bytes` later, in place. It stages other memory at once.
fn is_pinned(bytes: &[u8]) -> bool {
    let mut which = [sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE];
    let mut memory_type = 0u32;
    let mut out = [(&raw mut memory_type).cast::<c_void>()];
    // SAFETY: one attribute is asked for, which is a `u32`. It is zero for unknown memory.
    let status = unsafe {
        sys::cuPointerGetAttributes(1, which.as_mut_ptr(), out.as_mut_ptr(), bytes.as_ptr() as _)
    };
    status.result().is_err() || memory_type != 0
}
