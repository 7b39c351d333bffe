//! Waiting for a backend's readbacks: on the calling thread, or for futures on a watcher thread.

use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use futures_channel::oneshot;
use impel_core::{Error, Result};

use crate::{Backend, Place, Readback, lock};

/// Downloads go in pieces of this size, which bounds the staging memory.
const PIECE_BYTES: usize = 16 << 20;

/// How long a wait polls before it sleeps. Waking takes over 0.1 ms, which is longer than many
/// kernels run.
const POLLING: Duration = Duration::from_millis(2);

/// How long the watcher's thread stays after its last job.
const LINGER: Duration = Duration::from_secs(1);

/// Blocks until `readback` is done.
pub fn wait(readback: &dyn Readback) -> Result<()> {
    let start = Instant::now();
    while !readback.is_done()? {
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

struct Job {
    readbacks: Vec<Arc<dyn Readback>>,
    done: oneshot::Sender<Result<()>>,
}

/// One thread that waits on behalf of all the futures of a device. It starts on demand, and exits
/// when it has been idle for [`LINGER`].
#[derive(Default)]
pub struct Watcher(Arc<Mutex<Option<Sender<Job>>>>);

impl Watcher {
    /// A future that is ready when all of `readbacks` are done.
    pub fn watch(
        &self,
        readbacks: Vec<Arc<dyn Readback>>,
    ) -> Result<impl Future<Output = Result<()>> + Send + use<>> {
        let (done, outcome) = oneshot::channel();
        let mut inbox = lock(&self.0);
        let jobs = match &*inbox {
            Some(jobs) => jobs,
            None => inbox.insert(self.start()?),
        };
        _ = jobs.send(Job { readbacks, done });
        let stopped = |_| Error::Backend("the thread that waits for the device has stopped".into());
        Ok(async move { outcome.await.map_err(stopped)? })
    }

    fn start(&self) -> Result<Sender<Job>> {
        let (sender, jobs) = channel();
        let inbox = self.0.clone();
        let next = move || {
            jobs.recv_timeout(LINGER).ok().or_else(|| {
                // Jobs are sent under this lock, so no job can arrive between this last check and
                // the closing of the inbox.
                let mut inbox = lock(&inbox);
                jobs.try_recv().inspect_err(|_| *inbox = None).ok()
            })
        };
        let run = move || {
            for Job { readbacks, done } in std::iter::from_fn(next) {
                _ = done.send(readbacks.into_iter().try_for_each(|readback| wait(&*readback)));
            }
        };
        match thread::Builder::new().name("impel-watcher".into()).spawn(run) {
            Ok(_) => Ok(sender),
            Err(error) => Err(Error::Backend(format!("a thread could not start: {error}"))),
        }
    }
}
