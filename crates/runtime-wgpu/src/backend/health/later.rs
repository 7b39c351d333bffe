//! The checks of a browser's device, whose error scopes answer after the call has returned.
//!
//! By then later calls may have used what failed. So an error loses the device, and no read is done until
//! every check before it has been answered.

use impel_core::Result;

use super::wgpu::ErrorFilter;
use super::{Guarded, wgpu};

impl Guarded {
    /// Fails if the device is known to be lost.
    pub fn probe(&self) -> Result<()> {
        self.check_known_loss()
    }

    /// Whether `other` is the same device, and is not lost.
    pub fn is_same(&self, other: &Self) -> bool {
        self.device == other.device && self.probe().is_ok()
    }

    /// A browser objects to a mapped buffer, or to another device's, only when it is used.
    pub fn check_usable(&self, _: &wgpu::Queue, _: &wgpu::Buffer) -> Result<()> {
        Ok(())
    }

    /// Runs `f`, and loses the device when the browser reports that `f` failed.
    pub fn checked<T>(&self, _bytes: u64, f: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check_known_loss()?;
        let number = self.progress.begin_check();
        // wgpu panics if it catches an internal error. The next use of its object is a validation error.
        let validation = self.device.push_error_scope(ErrorFilter::Validation);
        let memory = self.device.push_error_scope(ErrorFilter::OutOfMemory);
        let result = f();
        let answers = [memory.pop(), validation.pop()];
        let gpu = self.clone();
        wasm_bindgen_futures::spawn_local(async move {
            for answer in answers {
                if let Some(error) = answer.await {
                    gpu.lose(format!("the browser refused a call: {error}"));
                }
            }
            gpu.progress.end_check(number);
        });
        result
    }
}
