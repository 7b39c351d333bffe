//! Turning wgpu's errors, its panics and its silence about a lost device into results.

#[cfg(not(target_family = "wasm"))]
mod at_once;
#[cfg(target_family = "wasm")]
mod later;
mod progress;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use impel_core::{Error, Result};

use self::progress::Progress;
use super::wgpu;
use super::wgpu::{BufferUsages, PollType, SubmissionIndex};
use crate::failed;

/// A wgpu device, and whether it is lost.
#[derive(Clone)]
pub struct Guarded {
    pub device: wgpu::Device,
    /// Why the device was lost, if it was. wgpu then ignores work without an error.
    lost: Arc<OnceLock<String>>,
    pub progress: Arc<Progress>,
    /// A submission that is ahead of all Impel's work, for [`Self::check_for_reset`].
    first_submission: Option<SubmissionIndex>,
}

impl Guarded {
    pub fn new(device: wgpu::Device) -> Self {
        Self { device, lost: Arc::default(), progress: Arc::default(), first_submission: None }
    }

    /// Sets the device-lost callback. A device has only one, so this is not called on an
    /// application's own device.
    pub fn watch_for_loss(&self) {
        let notice = self.lost.clone();
        self.device.set_device_lost_callback(move |_, reason| _ = notice.set(reason));
    }

    /// Records that the device is lost, and returns the error to report.
    pub fn lose(&self, reason: impl ToString) -> Error {
        Error::DeviceLost(self.lost.get_or_init(|| reason.to_string()).clone())
    }

    /// Fails if the device is known to be lost.
    pub fn check_known_loss(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |reason| Err(Error::DeviceLost(reason.clone())))
    }

    pub fn create_buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    /// Lets wgpu run the callbacks of the work that is done.
    pub fn poll(&self) -> Result<()> {
        self.poll_as(PollType::Poll)
    }

    /// Makes an empty submission for [`Self::check_for_reset`]. If that fails, so does the first call, which says why.
    #[allow(
        clippy::useless_conversion,
        reason = "only from version 31 on can a submission have no index"
    )]
    pub fn submit_first(&mut self, queue: &wgpu::Queue) {
        self.first_submission = self.checked(0, || Ok(queue.submit([]).into())).unwrap_or(None);
    }

    /// Fails if the driver has reset the device. A reset ends the work that hung, and Mesa's drivers tell that
    /// from success only in a wait. So this waits for the first submission, which has finished once any work has.
    pub fn check_for_reset(&self) -> Result<()> {
        let Some(finished) = self.first_submission.clone() else { return Ok(()) };
        self.poll_as(PollType::Wait { submission_index: Some(finished), timeout: None })
    }

    /// wgpu panics in a poll if the driver has lost the device. `how` must have no timeout: before version 31,
    /// wgpu also panics if a wait times out just before another thread finds the queue empty.
    fn poll_as(&self, how: PollType) -> Result<()> {
        self.check_known_loss()?;
        match catch_unwind(AssertUnwindSafe(|| self.device.poll(how))) {
            Ok(Ok(_)) => Ok(()),
            Ok(Err(error)) => Err(failed(error)),
            Err(_) => Err(self.lose("the driver failed a wait")),
        }
    }
}
