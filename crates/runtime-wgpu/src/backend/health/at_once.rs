//! The checks of a native device, whose error scopes answer at once.

use std::iter;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cubecl::future::block_on;
use impel_core::{Error, Result};

use super::super::super::VERSION;
use super::wgpu::wgc::device::queue::QueueSubmitError;
use super::wgpu::{BufferTransition, BufferUsages, BufferUses, ErrorFilter};
use super::{Guarded, wgpu};
use crate::failed;

impl Guarded {
    /// Fails if the device is lost. Creating a buffer with no usage is a validation error on a live
    /// device, whereas a lost device reports no errors at all.
    pub fn probe(&self) -> Result<()> {
        self.check_known_loss()?;
        let useless = || _ = self.create_buffer(4, BufferUsages::empty());
        self.objection(useless).map(drop).ok_or_else(|| self.lose("wgpu no longer answers"))
    }

    /// Whether `other` is the same device, and is not lost. wgpu compares devices by numbers, which two
    /// instances may both use. But only its own device's innermost scope catches an error.
    pub fn is_same(&self, other: &Self) -> bool {
        let useless = || _ = other.create_buffer(4, BufferUsages::empty());
        let mut is_caught_here = false;
        if self.device == other.device {
            other.objection(|| is_caught_here = self.objection(useless).is_some());
        }
        is_caught_here
    }

    /// The validation error that `f` causes on this device, if `f` causes one and does not panic.
    fn objection(&self, f: impl FnOnce()) -> Option<wgpu::Error> {
        let scope = self.device.push_error_scope(ErrorFilter::Validation);
        let finished = catch_unwind(AssertUnwindSafe(f)).is_ok();
        block_on(scope.pop()).filter(|_| finished)
    }

    /// Fails unless `buffer` is unmapped and belongs to this device.
    ///
    /// Before version 31, wgpu identifies a buffer by a number, and another instance may use the same number
    /// for a different buffer. But unmapping an unmapped buffer raises an error on the device that really
    /// owns the buffer.
    pub fn check_usable(&self, queue: &wgpu::Queue, buffer: &wgpu::Buffer) -> Result<()> {
        // A barrier changes no data, and wgpu refuses it for a mapped buffer.
        let submit_barrier = || {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            let transition = BufferTransition { buffer, state: BufferUses::STORAGE_READ_ONLY };
            encoder.transition_resources(iter::once(transition), iter::empty());
            queue.submit([encoder.finish()]);
        };
        let objection = self.objection(submit_barrier);
        if objection.as_ref().is_some_and(|error| says_mapped(error)) {
            return Err(Error::InvalidArgument("an imported buffer is still mapped".into()));
        }
        let is_own = match VERSION {
            ..31 => self.objection(|| buffer.unmap()).is_some(),
            _ => !format!("{objection:?}").contains("DeviceMismatch"),
        };
        if is_own { Ok(()) } else { self.probe().and(Err(Error::WrongDevice)) }
    }

    /// Runs `f`, and returns as a result any error that wgpu would panic with. `bytes` is how much
    /// `f` allocates, for an out-of-memory error.
    pub fn checked<T>(&self, bytes: u64, f: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_known_loss()?;
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let outcome = catch_unwind(AssertUnwindSafe(f));
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| block_on(scope.pop())).collect();
        let result = match (errors.first(), outcome) {
            (Some(wgpu::Error::OutOfMemory { .. }), _) => Err(Error::out_of_memory(bytes)),
            (Some(error), _) => Err(failed(error)),
            (None, Ok(result)) => result,
            (None, Err(_)) => Err(failed("a call panicked")),
        };
        if result.is_ok() { self.check_known_loss() } else { self.probe() }.and(result)
    }
}

/// Whether wgpu refused a submission because one of its buffers is mapped.
fn says_mapped(error: &(dyn std::error::Error + 'static)) -> bool {
    iter::successors(Some(error), |error| error.source())
        .any(|cause| matches!(cause.downcast_ref(), Some(QueueSubmitError::BufferStillMapped(_))))
}
