//! Ordering Impel's stream against another library's.

use std::ffi::c_void;

use cudarc::driver::result as driver;
use cudarc::driver::sys;
use impel_core::Result;

use crate::device::Cuda;

impl Cuda {
    /// The stream that all its work is on.
    pub fn stream(&self) -> *mut c_void {
        self.stream.0.cast()
    }

    /// Makes what is queued on `then` from now on wait for what `first` has queued so far.
    ///
    /// # Safety
    ///
    /// Both must be live streams of the device's primary context.
    pub unsafe fn order(&self, first: *mut c_void, then: *mut c_void) -> Result<()> {
        // SAFETY: the caller vouches for the streams. The driver keeps an event until it is reached.
        self.call(|_| unsafe {
            let event = driver::event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING)?;
            let wait = |()| {
                driver::stream::wait_event(
                    then.cast(),
                    event,
                    sys::CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT,
                )
            };
            driver::event::record(event, first.cast())
                .and_then(wait)
                .and(driver::event::destroy(event))
        })
    }
}
