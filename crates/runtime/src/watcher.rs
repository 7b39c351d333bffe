//! Waiting for readbacks on behalf of futures, on a thread of its own.

use std::pin::Pin;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use futures_channel::oneshot;
use impel_core::{Error, Result};

use crate::blocking::wait;
use crate::{IN_BROWSER, Readback, browser, lock};

/// How long the watcher's thread stays after its last job.
const LINGER: Duration = Duration::from_secs(1);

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
    ) -> Result<Pin<Box<dyn Future<Output = Result<()>> + Send>>> {
        if IN_BROWSER {
            return Ok(Box::pin(browser::arrival(readbacks)));
        }
        let (done, outcome) = oneshot::channel();
        let mut inbox = lock(&self.0);
        let jobs = match &*inbox {
            Some(jobs) => jobs,
            None => inbox.insert(self.start()?),
        };
        _ = jobs.send(Job { readbacks, done });
        let stopped = |_| Error::Backend("the thread that waits for the device has stopped".into());
        Ok(Box::pin(async move { outcome.await.map_err(stopped)? }))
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
