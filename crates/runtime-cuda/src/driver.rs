//! The part of CUDA's driver API that Impel calls.

use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use impel_core::{Error, Result};

use crate::library::library;

/// One of the driver's opaque pointers: a context, a stream, an event, a module or a function.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Handle(pub *mut c_void);

// SAFETY: the driver API may be called with any of its handles from any thread.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

library! {
    /// The driver's functions. Each returns a status.
    Api {
        cuInit(u32);
        cuGetErrorString(i32, *mut *const c_char);
        cuDeviceGetCount(*mut i32);
        cuDeviceGet(*mut i32, i32);
        cuDeviceGetName(*mut c_char, i32, i32);
        cuDeviceGetAttribute(*mut i32, i32, i32);
        cuDeviceTotalMem_v2(*mut usize, i32);
        cuDevicePrimaryCtxRetain(*mut Handle, i32);
        cuCtxGetCurrent(*mut Handle);
        cuCtxSetCurrent(Handle);
        cuCtxGetDevice(*mut i32);
        cuStreamGetCtx(Handle, *mut Handle);
        cuStreamCreate(*mut Handle, u32);
        cuStreamSynchronize(Handle);
        cuStreamQuery(Handle);
        cuStreamWaitEvent(Handle, Handle, u32);
        cuEventCreate(*mut Handle, u32);
        cuEventRecord(Handle, Handle);
        cuEventQuery(Handle);
        cuEventSynchronize(Handle);
        cuEventDestroy_v2(Handle);
        cuMemAlloc_v2(*mut u64, usize);
        cuMemFree_v2(u64);
        cuMemHostAlloc(*mut Handle, usize, u32);
        cuMemFreeHost(Handle);
        cuMemcpyHtoDAsync_v2(u64, *const u8, usize, Handle);
        cuMemcpyDtoHAsync_v2(*mut u8, u64, usize, Handle);
        cuMemcpyDtoDAsync_v2(u64, u64, usize, Handle);
        cuMemsetD8Async(u64, u8, usize, Handle);
        cuPointerGetAttributes(u32, *const i32, *mut *mut c_void, u64);
        cuModuleLoadData(*mut Handle, *const u8);
        cuModuleGetFunction(*mut Handle, Handle, *const c_char);
        cuFuncGetAttribute(*mut i32, i32, Handle);
        cuFuncSetAttribute(Handle, i32, i32);
        cuLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut *mut c_void, *mut *mut c_void);
    }
}

pub const STREAM_NON_BLOCKING: u32 = 1;
pub const EVENT_DISABLE_TIMING: u32 = 2;
pub const POINTER_MEMORY_TYPE: i32 = 2;
pub const FUNCTION_MAX_UNITS: i32 = 0;
pub const FUNCTION_MAX_DYNAMIC_SHARED_BYTES: i32 = 8;

/// What `cuDeviceGetAttribute` can be asked.
#[derive(Clone, Copy)]
pub enum Attribute {
    Multiprocessors = 16,
    MultiprocessorUnits = 39,
    ComputeCapabilityMajor = 75,
    ComputeCapabilityMinor = 76,
    MultiprocessorSharedBytes = 81,
    MultiprocessorRegisters = 82,
    MaxSharedBytes = 97,
    MultiprocessorCubes = 106,
}

static API: LazyLock<Option<Api>> =
    LazyLock::new(|| Api::load(&["libcuda.so.1", "libcuda.so", "nvcuda.dll"]));

/// The driver, if it is installed.
pub fn find() -> Result<&'static Api> {
    API.as_ref().ok_or_else(|| Error::NoDevice("CUDA needs an NVIDIA GPU and its driver".into()))
}

/// The driver, once [`find`] has found it.
pub fn api() -> &'static Api {
    API.as_ref().expect("a device was found through the driver")
}

/// An error code from a function of the driver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Status(i32);

pub type Outcome<T = ()> = std::result::Result<T, Status>;

/// Calls a function of the driver.
macro_rules! cuda {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::Status::check(($crate::driver::api().$function)($($argument),*))
    };
}
pub(crate) use cuda;

/// Runs a function of the driver that writes its result through a pointer, and gives that result.
pub fn output<T: Default>(call: impl FnOnce(*mut T) -> Outcome) -> Outcome<T> {
    let mut value = T::default();
    call(&raw mut value).map(|()| value)
}

impl Status {
    pub const OUT_OF_MEMORY: Self = Self(2);
    pub const NOT_READY: Self = Self(600);

    pub fn check(code: i32) -> Outcome {
        if code == 0 { Ok(()) } else { Err(Self(code)) }
    }

    /// Whether the context fails every call from now on: after an uncorrectable memory error, an
    /// illegal access, the watchdog's timeout, its own destruction, a trap or the like.
    fn is_fatal(self) -> bool {
        matches!(self.0, 214 | 220 | 700 | 702 | 709 | 710 | 714..=719 | 999)
    }

    pub fn describe(self) -> String {
        // SAFETY: the driver gives a static string, for a status that it knows.
        let text = unsafe {
            let text = output(|text| cuda!(cuGetErrorString(self.0, text)));
            text.map_or("unknown error".into(), |text| CStr::from_ptr(text).to_string_lossy())
        };
        format!("CUDA: {text} ({})", self.0)
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        if status.is_fatal() {
            Self::DeviceLost(status.describe())
        } else {
            Self::Backend(status.describe())
        }
    }
}

/// A device's primary context, which is never released.
pub struct PrimaryContext {
    handle: Handle,
    is_lost: AtomicBool,
}

impl PrimaryContext {
    pub fn retain(device: i32) -> Outcome<Self> {
        // SAFETY: `device` came from the driver.
        let handle = output(|context| unsafe { cuda!(cuDevicePrimaryCtxRetain(context, device)) })?;
        Ok(Self { handle, is_lost: AtomicBool::new(false) })
    }

    /// The device whose primary context `stream` is in, or `None` if it is in another context. A default
    /// stream is in the thread's current context.
    ///
    /// # Safety
    ///
    /// `stream` must be a live stream, or a default one.
    pub unsafe fn device_of(stream: Handle) -> Outcome<Option<i32>> {
        // SAFETY: the caller vouches for the stream, and each call writes one value.
        let handle = output(|context| unsafe { cuda!(cuStreamGetCtx(stream, context)) })?;
        let of_stream = Self { handle, is_lost: AtomicBool::new(false) };
        // SAFETY: as above.
        let device = of_stream.run(|| output(|device| unsafe { cuda!(cuCtxGetDevice(device)) }))?;
        Ok((Self::retain(device)?.handle.0 == handle.0).then_some(device))
    }

    pub fn is_lost(&self) -> bool {
        self.is_lost.load(Relaxed)
    }

    /// Runs `calls` with this context current, and then restores the thread's previous context.
    pub fn run<T>(&self, calls: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        // SAFETY: this context is never released, and the other is the thread's own.
        let outcome = unsafe {
            output(|own| cuda!(cuCtxGetCurrent(own))).and_then(|own: Handle| {
                if own.0 == self.handle.0 {
                    return calls();
                }
                cuda!(cuCtxSetCurrent(self.handle))?;
                let outcome = calls();
                cuda!(cuCtxSetCurrent(own)).and(outcome)
            })
        };
        outcome.inspect_err(|status| _ = self.is_lost.fetch_or(status.is_fatal(), Relaxed))
    }
}

pub fn create_event() -> Outcome<Handle> {
    // SAFETY: it writes one handle.
    output(|event| unsafe { cuda!(cuEventCreate(event, EVENT_DISABLE_TIMING)) })
}
