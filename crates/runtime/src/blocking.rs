//! Waiting for a backend's readbacks on the calling thread.

use std::thread;
use std::time::Duration;

use impel_core::Result;
use web_time::Instant;

use crate::{Backend, Place, Readback, browser};

/// Downloads go in pieces of this size, which bounds the staging memory.
const PIECE_BYTES: usize = 16 << 20;

/// How long a wait polls before it sleeps. Waking takes over 0.1 ms, which is longer than many
/// kernels run.
const POLLING: Duration = Duration::from_millis(2);

/// Blocks until `readback` is done.
pub fn wait(readback: &dyn Readback) -> Result<()> {
    browser::check_may_block()?;
    let start = Instant::now();
    while !readback.is_done()? {
        browser::suspend();
        if start.elapsed() > POLLING {
            readback.sleep()?;
        }
        thread::yield_now();
    }
    Ok(())
}

/// Blocks until the queue is done, and reads `bytes`.
pub fn download<B: Backend + ?Sized>(backend: &B, from: Place, bytes: &mut [u8]) -> Result<()> {
    if bytes.is_empty() {
        return backend.sync();
    }
    let offsets = (from.offset..).step_by(PIECE_BYTES);
    for (offset, piece) in offsets.zip(bytes.chunks_mut(PIECE_BYTES)) {
        let readback = backend.read(Place { offset, ..from }, piece.len() as u64)?;
        wait(&*readback)?;
        readback.copy_to(piece)?;
    }
    Ok(())
}
