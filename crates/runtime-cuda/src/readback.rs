//! Reads from a CUDA device that do not block: a copy to pinned memory, and an event behind it.

use std::sync::{Arc, Mutex};

use impel_core::Result;
use impel_runtime::{Readback, lock};

use crate::driver::{Handle, Outcome, PrimaryContext, Status, create_event, cuda, output};

/// The least pinned memory that is allocated at once.
const MIN_BYTES: usize = 8 << 10;

/// The most pinned memory that is kept for reuse. Freeing pinned memory waits for the device.
const MAX_KEPT_BYTES: usize = 64 << 20;

/// Pinned memory, and the event that follows the device's last use of it.
pub struct Pinned {
    context: Arc<PrimaryContext>,
    memory: Handle,
    bytes: usize,
    pub event: Handle,
}

impl Pinned {
    /// The device's context must be current on this thread.
    pub fn new(context: &Arc<PrimaryContext>, bytes: usize) -> Outcome<Self> {
        let event = create_event()?;
        // Freeing a null pointer does nothing, so a failure below only destroys the event.
        let mut pinned = Self { context: context.clone(), memory: Handle::default(), bytes, event };
        // SAFETY: it writes one pointer.
        pinned.memory = output(|memory| unsafe { cuda!(cuMemHostAlloc(memory, bytes, 0)) })?;
        Ok(pinned)
    }

    pub fn start(&self) -> *mut u8 {
        self.memory.0.cast()
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: this value owns the memory and the event, and freeing waits for queued work.
        _ = self.context.run(|| unsafe {
            cuda!(cuMemFreeHost(self.memory)).and(cuda!(cuEventDestroy_v2(self.event)))
        });
    }
}

/// A pool of pinned buffers for the asynchronous reads of one stream.
pub struct PinnedPool {
    context: Arc<PrimaryContext>,
    stream: Handle,
    /// A free buffer may still have a copy queued to it. The stream runs that copy before the next
    /// owner's copy.
    free: Mutex<Vec<Pinned>>,
}

/// One asynchronous read. Its buffer goes back to the pool when it is dropped.
pub struct PinnedRead {
    pinned: Option<Pinned>,
    pool: Arc<PinnedPool>,
}

impl PinnedPool {
    pub fn new(context: Arc<PrimaryContext>, stream: Handle) -> Arc<Self> {
        Arc::new(Self { context, stream, free: Mutex::default() })
    }

    /// Queues a read of `bytes`.
    ///
    /// # Safety
    ///
    /// `from` must point to at least `bytes` bytes of device memory.
    pub unsafe fn read(self: &Arc<Self>, from: u64, bytes: usize) -> Outcome<PinnedRead> {
        let size =
            if bytes > MAX_KEPT_BYTES { bytes } else { bytes.next_power_of_two().max(MIN_BYTES) };
        let mut free = lock(&self.free);
        let kept = free.iter().position(|pinned| pinned.bytes == size).map(|at| free.remove(at));
        drop(free);
        // SAFETY: the caller vouches for the source, and the pinned memory has room.
        self.context.run(|| unsafe {
            let pinned = kept.map_or_else(|| Pinned::new(&self.context, size), Ok)?;
            if bytes > 0 {
                cuda!(cuMemcpyDtoHAsync_v2(pinned.start(), from, bytes, self.stream))?;
            }
            cuda!(cuEventRecord(pinned.event, self.stream))?;
            Ok(PinnedRead { pinned: Some(pinned), pool: self.clone() })
        })
    }
}

impl PinnedRead {
    fn pinned(&self) -> &Pinned {
        self.pinned.as_ref().expect("it is taken only at the end")
    }
}

impl Readback for PinnedRead {
    fn is_done(&self) -> Result<bool> {
        // SAFETY: the event lives as long as its memory.
        match self.pool.context.run(|| unsafe { cuda!(cuEventQuery(self.pinned().event)) }) {
            Ok(()) => Ok(true),
            Err(Status::NOT_READY) => Ok(false),
            Err(status) => Err(status.into()),
        }
    }

    fn sleep(&self) -> Result<()> {
        // SAFETY: the event lives as long as its memory.
        Ok(self.pool.context.run(|| unsafe { cuda!(cuEventSynchronize(self.pinned().event)) })?)
    }

    fn copy_to(&self, bytes: &mut [u8]) -> Result<()> {
        assert!(bytes.len() <= self.pinned().bytes);
        self.sleep()?;
        // SAFETY: the device is done with the memory, which has that many bytes.
        bytes.copy_from_slice(unsafe {
            std::slice::from_raw_parts(self.pinned().start(), bytes.len())
        });
        Ok(())
    }
}

impl Drop for PinnedRead {
    fn drop(&mut self) {
        let mut free = lock(&self.pool.free);
        free.extend(self.pinned.take());
        while free.iter().map(|pinned| pinned.bytes).sum::<usize>() > MAX_KEPT_BYTES {
            let largest = (0..free.len()).max_by_key(|&at| free[at].bytes).expect("it has some");
            free.remove(largest);
        }
    }
}
