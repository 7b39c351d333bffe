//! A CUDA device, through the driver API.

use std::ffi::{CString, c_void};
use std::sync::Arc;

use impel_core::trace::Trace;
use impel_core::{Capabilities, Error, Result, Shape};
use impel_runtime::{Backend, Command, Memory, Place, Program, Readback, Retrace, info_words};

use crate::cache::Cache;
use crate::driver::{self, Handle, Outcome, PrimaryContext, Status, cuda, output};
use crate::readback::PinnedPool;
use crate::transfer::{LARGE_BYTES, Transfers};
use crate::{nvrtc, source};

/// An open CUDA device.
pub struct Cuda {
    pub(crate) context: Arc<PrimaryContext>,
    /// The stream that all work runs on. It outlives the device.
    pub(crate) stream: Handle,
    transfers: Transfers,
    pinned_pool: Arc<PinnedPool>,
    cache: Cache,
    architecture: u32,
    capabilities: Capabilities,
}

struct Allocation {
    context: Arc<PrimaryContext>,
    address: u64,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the address came from `cuMemAlloc`, and freeing waits for queued work.
        _ = self.context.run(|| unsafe { cuda!(cuMemFree_v2(self.address)) });
    }
}

/// The device address of `memory`, which is an `Allocation` or, for an application's memory, a
/// bare `u64`.
pub fn address(memory: &Memory) -> &u64 {
    let own = memory.downcast_ref::<Allocation>().map(|allocation| &allocation.address);
    own.or(memory.downcast_ref()).expect("memory of another backend")
}

fn locate(place: Place) -> u64 {
    address(place.memory) + place.offset
}

/// A loaded kernel. Its module stays loaded for the life of the process.
pub(crate) struct LoadedKernel {
    function: Handle,
    units: u32,
    shared_bytes: u32,
}

impl Cuda {
    pub(crate) fn new(device: i32, architecture: u32, capabilities: Capabilities) -> Result<Self> {
        let context = Arc::new(PrimaryContext::retain(device)?);
        // SAFETY: it writes one handle.
        let create = |stream| unsafe { cuda!(cuStreamCreate(stream, driver::STREAM_NON_BLOCKING)) };
        let stream = context.run(|| output(create))?;
        Ok(Self::with_stream(context, stream, architecture, capabilities))
    }

    /// The same device on another `stream` of its context, which must outlive the result.
    pub(crate) fn on_stream(&self, stream: Handle) -> Self {
        Self::with_stream(
            self.context.clone(),
            stream,
            self.architecture,
            self.capabilities.clone(),
        )
    }

    fn with_stream(
        context: Arc<PrimaryContext>,
        stream: Handle,
        architecture: u32,
        capabilities: Capabilities,
    ) -> Self {
        Self {
            transfers: Transfers::new(context.clone(), stream),
            pinned_pool: PinnedPool::new(context.clone(), stream),
            context,
            stream,
            cache: Cache::from_environment(),
            architecture,
            capabilities,
        }
    }

    /// Compiles a kernel, unless the disk cache has it, and loads it.
    pub(crate) fn load(&self, trace: Trace, shape: Shape) -> Result<LoadedKernel> {
        let source = source::generate(trace, shape)?;
        let key = nvrtc::identity(self.architecture)? + &source.text;
        let cubin = self.cache.get_or_make(&key, || nvrtc::compile(&source, self.architecture))?;
        let name = CString::new(source.name).expect("a kernel's name has no NUL");
        let shared_bytes = source.shared_bytes;
        // SAFETY: `cubin` is NVRTC's output, and the function comes from its module.
        let function = self.context.run(|| unsafe {
            let module = output(|module| cuda!(cuModuleLoadData(module, cubin.as_ptr())))?;
            let function = output(|it| cuda!(cuModuleGetFunction(it, module, name.as_ptr())))?;
            let limit = driver::FUNCTION_MAX_DYNAMIC_SHARED_BYTES;
            cuda!(cuFuncSetAttribute(function, limit, shared_bytes as i32)).map(|()| function)
        })?;

        // The driver would refuse too many units only at the launch, after the call's earlier ones.
        // SAFETY: it writes one integer.
        let ask = |value| unsafe {
            cuda!(cuFuncGetAttribute(value, driver::FUNCTION_MAX_UNITS, function))
        };
        let max_units = self.context.run(|| output(ask))? as u32;
        let units = shape.units;
        if units > max_units {
            let cause = format!("CUDA: a kernel of {units} units can have at most {max_units}");
            return Err(Error::Backend(cause));
        }
        Ok(LoadedKernel { function, units, shared_bytes })
    }

    /// # Safety
    ///
    /// As for [`Backend::submit`], and the device's context must be current on this thread.
    unsafe fn queue(&self, command: &Command) -> Outcome {
        let stream = self.stream;
        match *command {
            // SAFETY: the range is within its memory.
            Command::Zero { to, bytes } => unsafe {
                cuda!(cuMemsetD8Async(locate(to), 0, bytes as usize, stream))
            },
            // SAFETY: both ranges are within their memory.
            Command::Copy { from, to, bytes } => unsafe {
                cuda!(cuMemcpyDtoDAsync_v2(locate(to), locate(from), bytes as usize, stream))
            },
            Command::Launch { program, cubes: [x, y], ref buffers, ref words, .. } => {
                let &LoadedKernel { function, units, shared_bytes } =
                    program.downcast_ref().expect("a kernel of another backend");
                let info = info_words(words, buffers.len());
                let addresses =
                    buffers.iter().map(|memory| std::ptr::from_ref(address(memory)) as *mut c_void);
                let mut parameters: Vec<*mut c_void> =
                    addresses.chain([info.as_ptr() as *mut c_void]).collect();
                let parameters = parameters.as_mut_ptr();
                let extra = std::ptr::null_mut();
                // SAFETY: the kernel takes one pointer for each buffer and then the info struct, all
                // of which the driver only reads. The caller vouches for its accesses.
                unsafe {
                    cuda!(cuLaunchKernel(
                        function,
                        x,
                        y,
                        1,
                        units,
                        1,
                        1,
                        shared_bytes,
                        stream,
                        parameters,
                        extra
                    ))
                }
            }
        }
    }
}

impl Backend for Cuda {
    fn capabilities(&self) -> Capabilities {
        self.capabilities.clone()
    }

    fn is_aligned(&self, memory: &Memory) -> bool {
        address(memory).is_multiple_of(16)
    }

    fn is_lost(&self) -> bool {
        // SAFETY: the stream outlives the device. On a lost context, any call gives the cause.
        _ = self.context.run(|| unsafe { cuda!(cuStreamQuery(self.stream)) });
        self.context.is_lost()
    }

    fn allocate(&self, bytes: u64) -> Result<Memory> {
        // SAFETY: it writes one address.
        let allocate = |address| unsafe { cuda!(cuMemAlloc_v2(address, bytes as usize)) };
        match self.context.run(|| output(allocate)) {
            Ok(address) => Ok(Box::new(Allocation { context: self.context.clone(), address })),
            Err(Status::OUT_OF_MEMORY) => Err(Error::out_of_memory(bytes)),
            Err(status) => Err(status.into()),
        }
    }

    fn source(&self, trace: Trace, shape: Shape) -> Result<String> {
        source::generate(trace, shape).map(|source| source.text)
    }

    fn compile(&self, trace: Trace, shape: Shape, _: Retrace) -> Result<Program> {
        Ok(Box::new(self.load(trace, shape)?))
    }

    fn upload(&self, to: Place, bytes: &[u8]) -> Result<()> {
        // SAFETY: the range is within `to`. The driver is done with `bytes` after the wait, which
        // is needed only because the caller's memory might be pinned.
        Ok(self.context.run(|| unsafe {
            if bytes.len() >= LARGE_BYTES {
                return self.transfers.upload(locate(to), bytes);
            }
            cuda!(cuMemcpyHtoDAsync_v2(locate(to), bytes.as_ptr(), bytes.len(), self.stream))?;
            if is_pinned(bytes) { cuda!(cuStreamSynchronize(self.stream)) } else { Ok(()) }
        })?)
    }

    unsafe fn submit(&self, commands: &[Command]) -> Result<()> {
        // SAFETY: the caller vouches for the commands.
        let queue = |command| unsafe { self.queue(command) };
        Ok(self.context.run(|| commands.iter().try_for_each(queue))?)
    }

    fn read(&self, from: Place, bytes: u64) -> Result<Arc<dyn Readback>> {
        // SAFETY: the range is within `from`.
        Ok(Arc::new(unsafe { self.pinned_pool.read(locate(from), bytes as usize) }?))
    }

    fn fence(&self) -> Result<Arc<dyn Readback>> {
        // SAFETY: it reads nothing.
        Ok(Arc::new(unsafe { self.pinned_pool.read(0, 0) }?))
    }

    fn download(&self, from: Place, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the range is within `from`, and the copy ends before the borrow does.
        Ok(self.context.run(|| unsafe {
            if bytes.len() >= LARGE_BYTES {
                return self.transfers.download(locate(from), bytes);
            }
            cuda!(cuMemcpyDtoHAsync_v2(
                bytes.as_mut_ptr(),
                locate(from),
                bytes.len(),
                self.stream
            ))?;
            cuda!(cuStreamSynchronize(self.stream))
        })?)
    }

    fn sync(&self) -> Result<()> {
        // SAFETY: the stream outlives the device.
        Ok(self.context.run(|| unsafe { cuda!(cuStreamSynchronize(self.stream)) })?)
    }
}

/// Whether `bytes` may be pinned memory. An asynchronous copy reads pinned memory later, in place,
/// whereas the driver stages pageable memory before the call returns.
fn is_pinned(bytes: &[u8]) -> bool {
    let mut memory_type = 0u32;
    let mut out = [(&raw mut memory_type).cast::<c_void>()];
    let which = &driver::POINTER_MEMORY_TYPE;
    // SAFETY: one attribute is asked for, which is a `u32`. It is zero for unknown memory.
    let outcome =
        unsafe { cuda!(cuPointerGetAttributes(1, which, out.as_mut_ptr(), bytes.as_ptr() as u64)) };
    outcome.is_err() || memory_type != 0
}
