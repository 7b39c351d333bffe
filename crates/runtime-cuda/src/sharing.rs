//! Running on another library's stream, and ordering Impel's stream against one.

use std::ffi::c_void;

use impel_core::{Error, Result};
use impel_runtime::{Adapter, Context};

use crate::NAME;
use crate::adapter::describe;
use crate::device::Cuda;
use crate::driver::{self, Handle, PrimaryContext, create_event, cuda};

/// `CU_STREAM_PER_THREAD`, which names another stream on each thread.
const PER_THREAD_STREAM: usize = 2;

/// Runs on an application's `stream`, with the kernels of that device's other contexts.
///
/// # Safety
///
/// `stream` must be a live stream or a default one, and outlive the context and all that it allocates.
pub unsafe fn adopt(stream: *mut c_void) -> Result<Context> {
    driver::find()?;
    let refuse = |why: &str| Error::InvalidArgument(why.into());
    if stream.addr() == PER_THREAD_STREAM {
        return Err(refuse(
            "a device has one stream for all threads, so it cannot be the per-thread one",
        ));
    }
    // SAFETY: the caller vouches for the stream.
    let device = unsafe { PrimaryContext::device_of(Handle(stream)) }?;
    let device =
        device.ok_or_else(|| refuse("a stream must be in its device's primary context"))?;
    let adapter = describe(device as usize)?;
    let opened = Context::open(&adapter, None, |_| {})?;
    let backend =
        opened.backend_as::<Cuda>().expect("it was opened above").on_stream(Handle(stream));
    Ok(Context::adopt(
        Adapter::adopted(NAME, adapter.name, adapter.class),
        backend,
        opened.kernels(),
    ))
}

impl Cuda {
    /// The stream that all of the device's work runs on.
    pub fn stream(&self) -> *mut c_void {
        self.stream.0
    }

    /// Makes later work on the stream `then` wait for the work that is already queued on the stream
    /// `first`.
    ///
    /// # Safety
    ///
    /// Both must be live streams of the device's primary context.
    pub unsafe fn order(&self, first: *mut c_void, then: *mut c_void) -> Result<()> {
        // SAFETY: the caller vouches for the streams. The driver keeps an event until it is reached.
        Ok(self.context.run(|| unsafe {
            let event = create_event()?;
            cuda!(cuEventRecord(event, Handle(first)))
                .and_then(|()| cuda!(cuStreamWaitEvent(Handle(then), event, 0)))
                .and(cuda!(cuEventDestroy_v2(event)))
        })?)
    }
}
