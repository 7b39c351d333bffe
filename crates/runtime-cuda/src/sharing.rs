//! Ordering Impel's stream against another library's.

use std::ffi::c_void;

use impel_core::Result;

use crate::device::Cuda;
use crate::driver::{Handle, create_event, cuda};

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
