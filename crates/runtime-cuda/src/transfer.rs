//! Large copies between the host and the device.
//!
//! The driver stages pageable memory through pinned memory on one thread, which copies several
//! times slower than the bus. Here several threads stage pieces at once, each through its own
//! pinned buffer.

use std::sync::{Arc, Mutex};

use impel_runtime::lock;

use crate::driver::{Handle, Outcome, PrimaryContext, cuda};
use crate::readback::Pinned;

const PIECE_BYTES: usize = 2 << 20;
const MAX_THREADS: usize = 8;

/// The smallest transfer that is worth starting threads for.
pub const LARGE_BYTES: usize = 16 << 20;

/// One thread's pinned buffer.
struct StagingBuffer(Pinned);

/// The staging buffers of one stream, which are allocated at first use.
pub struct Transfers {
    context: Arc<PrimaryContext>,
    stream: Handle,
    buffers: Mutex<Vec<StagingBuffer>>,
}

impl StagingBuffer {
    /// Waits until the device is done with the memory, and gives its first `len` bytes.
    fn bytes(&mut self, len: usize) -> Outcome<&mut [u8]> {
        assert!(len <= PIECE_BYTES);
        // SAFETY: after the event, nothing else uses the memory.
        unsafe {
            cuda!(cuEventSynchronize(self.0.event))
                .map(|()| std::slice::from_raw_parts_mut(self.0.start(), len))
        }
    }
}

impl Transfers {
    pub fn new(context: Arc<PrimaryContext>, stream: Handle) -> Self {
        Self { context, stream, buffers: Mutex::default() }
    }

    /// Queues a write of `bytes`. The caller may reuse `bytes` as soon as this returns.
    ///
    /// # Safety
    ///
    /// `to` must point to device memory with room for `bytes`.
    pub unsafe fn upload(&self, to: u64, bytes: &[u8]) -> Outcome {
        self.share(bytes.chunks(PIECE_BYTES), |buffer, offset, piece| {
            let staged = buffer.bytes(piece.len())?;
            staged.copy_from_slice(piece);
            // SAFETY: the caller vouches for the range, and the event guards the buffer's memory.
            unsafe {
                cuda!(cuMemcpyHtoDAsync_v2(
                    to + offset,
                    staged.as_ptr(),
                    piece.len(),
                    self.stream
                ))?;
                cuda!(cuEventRecord(buffer.0.event, self.stream))
            }
        })
    }

    /// Waits for the stream, and reads `bytes`.
    ///
    /// # Safety
    ///
    /// `from` must point to at least `bytes.len()` bytes of device memory.
    pub unsafe fn download(&self, from: u64, bytes: &mut [u8]) -> Outcome {
        self.share(bytes.chunks_mut(PIECE_BYTES), |buffer, offset, piece| {
            // SAFETY: the caller vouches for the range, and the event guards the buffer's memory.
            unsafe {
                let staged = buffer.bytes(piece.len())?.as_mut_ptr();
                cuda!(cuMemcpyDtoHAsync_v2(staged, from + offset, piece.len(), self.stream))?;
                cuda!(cuEventRecord(buffer.0.event, self.stream))?;
            }
            buffer.bytes(piece.len()).map(|staged| piece.copy_from_slice(staged))
        })
    }

    /// Runs `work` with each piece and its offset, on one thread for each staging buffer.
    fn share<P>(
        &self,
        pieces: impl Iterator<Item = P> + Send,
        work: impl Fn(&mut StagingBuffer, u64, P) -> Outcome + Sync,
    ) -> Outcome {
        let mut buffers = lock(&self.buffers);
        while buffers.len()
            < std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS)
        {
            buffers.push(StagingBuffer(Pinned::new(&self.context, PIECE_BYTES)?));
        }
        let pieces = Mutex::new((0..).step_by(PIECE_BYTES).zip(pieces));
        let run = |buffer: &mut StagingBuffer| {
            let mut share = std::iter::from_fn(|| lock(&pieces).next());
            self.context.run(|| share.try_for_each(|(offset, piece)| work(buffer, offset, piece)))
        };
        std::thread::scope(|scope| {
            let (own, others) = buffers.split_first_mut().expect("there is at least one buffer");
            let start = |buffer| std::thread::Builder::new().spawn_scoped(scope, || run(buffer));
            // This thread works too, so a thread that cannot start costs only time.
            let threads: Vec<_> = others.iter_mut().flat_map(start).collect();
            let outcomes =
                threads.into_iter().map(|thread| thread.join().expect("a transfer does not panic"));
            [run(own)].into_iter().chain(outcomes).fold(Ok(()), Outcome::and)
        })
    }
}
