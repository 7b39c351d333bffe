//! Large copies between the host and the device.
//!
//! The driver stages pageable memory through pinned memory on one thread, whose copying is several
//! times slower than the bus. Here a few threads each do that for their own pieces.

use std::ptr::NonNull;
use std::sync::Mutex;

use cudarc::driver::result::{self as driver, DriverError};
use cudarc::driver::sys;
use impel_runtime::lock;

use crate::device::Handle;

const PIECE_BYTES: usize = 2 << 20;
const MAX_THREADS: usize = 8;

/// The least that is worth starting threads for.
pub const LARGE_BYTES: usize = 16 << 20;

/// One thread's pinned memory, and the event that follows the device's last use of it.
struct Lane {
    memory: Handle<NonNull<u8>>,
    idle: Handle<sys::CUevent>,
}

/// The lanes of one stream. They are made at first use, and last for the life of the process.
pub struct Transfers {
    context: Handle<sys::CUcontext>,
    stream: Handle<sys::CUstream>,
    lanes: Mutex<Vec<Lane>>,
}

type Result<T> = std::result::Result<T, DriverError>;

impl Lane {
    fn new() -> Result<Self> {
        // SAFETY: the memory is written before it is read.
        let memory = unsafe { driver::malloc_host(PIECE_BYTES, 0) }?;
        let memory = NonNull::new(memory.cast()).expect("the allocation succeeded");
        Ok(Self {
            memory: Handle(memory),
            idle: Handle(driver::event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING)?),
        })
    }

    /// Waits until the device is done with the memory, and gives its first `len` bytes.
    fn bytes(&mut self, len: usize) -> Result<&mut [u8]> {
        assert!(len <= PIECE_BYTES);
        // SAFETY: the event is never destroyed, and after it nothing else uses the memory.
        unsafe {
            driver::event::synchronize(self.idle.0)
                .map(|()| std::slice::from_raw_parts_mut(self.memory.0.as_ptr(), len))
        }
    }
}

impl Transfers {
    pub fn new(context: Handle<sys::CUcontext>, stream: Handle<sys::CUstream>) -> Self {
        Self { context, stream, lanes: Mutex::default() }
    }

    /// Queues a write of `bytes`, which are free again when it returns.
    ///
    /// # Safety
    ///
    /// `to` must have room for them.
    pub unsafe fn upload(&self, to: sys::CUdeviceptr, bytes: &[u8]) -> Result<()> {
        self.share(bytes.chunks(PIECE_BYTES), |lane, offset, piece| {
            let staged = lane.bytes(piece.len())?;
            staged.copy_from_slice(piece);
            // SAFETY: the caller vouches for the range, and the event guards the lane's memory.
            unsafe {
                driver::memcpy_htod_async(to + offset, staged, self.stream())?;
                driver::event::record(lane.idle.0, self.stream())
            }
        })
    }

    /// Waits for the stream, and reads `bytes`.
    ///
    /// # Safety
    ///
    /// `from` must have that many.
    pub unsafe fn download(&self, from: sys::CUdeviceptr, bytes: &mut [u8]) -> Result<()> {
        self.share(bytes.chunks_mut(PIECE_BYTES), |lane, offset, piece| {
            // SAFETY: the caller vouches for the range, and the event guards the lane's memory.
            unsafe {
                driver::memcpy_dtoh_async(lane.bytes(piece.len())?, from + offset, self.stream())?;
                driver::event::record(lane.idle.0, self.stream())?;
            }
            lane.bytes(piece.len()).map(|staged| piece.copy_from_slice(staged))
        })
    }

    fn stream(&self) -> sys::CUstream {
        self.stream.0
    }

    /// Runs `work` with each piece and its offset, on a thread for each lane.
    fn share<P>(
        &self,
        pieces: impl Iterator<Item = P> + Send,
        work: impl Fn(&mut Lane, u64, P) -> Result<()> + Sync,
    ) -> Result<()> {
        let mut lanes = lock(&self.lanes);
        while lanes.len()
            < std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS)
        {
            lanes.push(Lane::new()?);
        }
        let pieces = Mutex::new((0..).step_by(PIECE_BYTES).zip(pieces));
        let run = |lane: &mut Lane| {
            self.context.enter()?;
            std::iter::from_fn(|| lock(&pieces).next())
                .try_for_each(|(offset, piece)| work(lane, offset, piece))
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = lanes.iter_mut().map(|lane| scope.spawn(|| run(lane))).collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().expect("a transfer does not panic"))
        })
    }
}
