//! Reads from a wgpu device that do not block.

use std::sync::atomic::{Ordering::Acquire, fence};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Waker;
use std::thread;
use std::time::{Duration, Instant};

use impel_core::Result;
use impel_runtime::{IN_BROWSER, Readback, lock};

use super::health::Guarded;
use super::wgpu::BufferUsages;
use super::{api, wgpu};
use crate::failed;

/// A wait naps for at most this fraction of the time since its first nap, so it ends little later than its work.
const NAP_DIVISOR: u32 = 64;

/// The shortest and the longest nap.
const LEAST_NAP: Duration = Duration::from_micros(10);
const MOST_NAP: Duration = Duration::from_millis(1);

/// The largest staging buffer that is kept for reuse, and the most buffers that are kept.
const MAX_KEPT_BYTES: u64 = 16 << 20;
const MAX_KEPT: usize = 8;

/// Staging buffers that are free.
pub type Staging = Arc<Mutex<Vec<wgpu::Buffer>>>;

pub struct Mapping {
    gpu: Guarded,
    /// Set by wgpu's callback, to whether the work succeeded.
    outcome: Arc<OnceLock<bool>>,
    /// How many of the device's checks had begun when this did.
    checks: u64,
    /// When a wait for this first slept.
    first_nap: OnceLock<Instant>,
    /// The staging buffer that receives the bytes, and the free list that it returns to. A fence
    /// has neither.
    destination: Option<(wgpu::Buffer, Staging)>,
}

impl Mapping {
    /// Adds a read of `bytes` bytes of `from` to `encoder`. The caller must catch wgpu's errors with the
    /// device's error scopes.
    pub fn read(
        gpu: &Guarded,
        encoder: &mut wgpu::CommandEncoder,
        staging: &Staging,
        from: (&wgpu::Buffer, u64),
        bytes: u64,
    ) -> Self {
        let size = if bytes > MAX_KEPT_BYTES { bytes } else { bytes.next_power_of_two().max(256) };
        let mut free = lock(staging);
        let kept = free.iter().position(|buffer| buffer.size() == size).map(|at| free.remove(at));
        drop(free);
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let buffer = kept.unwrap_or_else(|| gpu.create_buffer(size, usage));

        encoder.copy_buffer_to_buffer(from.0, from.1, &buffer, 0, bytes);
        let (mapping, notify) = Self::new(gpu, Some((buffer.clone(), staging.clone())));
        let notify = move |result: std::result::Result<(), _>| notify(result.is_ok());
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, ..bytes, notify);
        mapping
    }

    /// A readback, and the callback that says whether its work succeeded.
    fn new(
        gpu: &Guarded,
        destination: Option<(wgpu::Buffer, Staging)>,
    ) -> (Self, impl FnOnce(bool) + use<>) {
        let outcome = Arc::new(OnceLock::new());
        let notice = outcome.clone();
        let progress = gpu.progress.clone();
        let checks = progress.checks_begun();
        let notify = move |has_succeeded| {
            _ = notice.set(has_succeeded);
            progress.wake();
        };
        let mapping =
            Self { gpu: gpu.clone(), outcome, checks, first_nap: OnceLock::new(), destination };
        (mapping, notify)
    }

    /// Whether the read has failed, or wgpu has dropped its callback without calling it.
    pub fn is_abandoned(&self) -> bool {
        let has_no_callback = Arc::strong_count(&self.outcome) == 1;
        // A callback that is gone has made its write, which this thread must see.
        fence(Acquire);
        has_no_callback && self.outcome.get() != Some(&true)
    }

    /// A readback with no bytes, which is done when all submitted work is done.
    pub fn fence(gpu: &Guarded, queue: &wgpu::Queue) -> Self {
        let (fence, notify) = Self::new(gpu, None);
        queue.on_submitted_work_done(move || notify(true));
        fence
    }
}

impl Readback for Mapping {
    fn is_done(&self) -> Result<bool> {
        if self.outcome.get().is_none() {
            self.gpu.poll()?;
        }
        match self.outcome.get() {
            None => Ok(false),
            Some(_) if !self.gpu.progress.has_answered(self.checks) => Ok(false),
            Some(false) => self.gpu.probe().and(Err(failed("a buffer could not be mapped"))),
            Some(true) => {
                // Only a wait that has slept asks, to keep short waits cheap.
                if self.first_nap.get().is_some() {
                    self.gpu.check_for_reset()?;
                }
                // On a lost device, all work counts as done.
                if self.destination.is_none() {
                    self.gpu.probe()?;
                }
                Ok(true)
            }
        }
    }

    /// Naps outside wgpu. Its own wait may not have a timeout (see [`Guarded`]), and without one it would hold up
    /// other threads' submissions in version 29.
    fn sleep(&self) -> Result<()> {
        if !IN_BROWSER {
            let waited = self.first_nap.get_or_init(Instant::now).elapsed();
            thread::sleep((waited / NAP_DIVISOR).clamp(LEAST_NAP, MOST_NAP));
        }
        Ok(())
    }

    fn wake_later(&self, waker: &Waker) {
        self.gpu.progress.wake_later(waker);
    }

    fn copy_to(&self, bytes: &mut [u8]) -> Result<()> {
        let Some((buffer, _)) = &self.destination else { return Ok(()) };
        // Destroying a device destroys its mapped buffers, and wgpu panics on a read of one.
        self.gpu.probe()?;
        self.gpu.checked(0, || {
            bytes.copy_from_slice(&api::mapped(buffer, bytes.len() as u64)?);
            Ok(())
        })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let Some((buffer, staging)) = self.destination.take() else { return };
        let unmap = || {
            buffer.unmap();
            Ok(())
        };
        let is_reusable = self.outcome.get() == Some(&true) && buffer.size() <= MAX_KEPT_BYTES;
        if is_reusable && self.gpu.checked(0, unmap).is_ok() {
            let mut free = lock(&staging);
            if free.len() == MAX_KEPT {
                free.remove(0);
            }
            free.push(buffer);
        }
    }
}
