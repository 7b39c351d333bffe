//! Sharing work among the calling thread and those of the current rayon pool.
//!
//! A worker that waits in rayon's `join` runs other jobs meanwhile. If one of those called Impel, it would
//! find its own thread in the middle of a call, and holding a lock. So helpers are only spawned here. The
//! caller does all the work that they have not begun, and never waits for one to start.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use impel_runtime::lock;

/// How many batches each thread gets on average, so that the threads end at about the same time.
const BATCHES_PER_THREAD: usize = 32;

/// The bytes that one thread copies or fills at a time.
const PIECE_BYTES: usize = 256 << 10;

/// How long the caller polls for the last batches before it sleeps.
const POLLING: Duration = Duration::from_micros(200);

type Work<'a> = dyn Fn(Range<usize>) + Sync + 'a;

struct Job {
    /// It is valid while any batch is unfinished.
    work: *const Work<'static>,
    count: usize,
    batch: usize,
    next: AtomicUsize,
    unfinished: AtomicUsize,
    is_done: Mutex<bool>,
    done: Condvar,
}

// SAFETY: `work` is `Sync`, and the rest is `Send` and `Sync`.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

impl Job {
    /// Runs batches until none is left to begin.
    fn help(&self) {
        loop {
            let start = self.next.fetch_add(self.batch, Ordering::Relaxed);
            if start >= self.count {
                return;
            }
            let len = self.batch.min(self.count - start);
            // SAFETY: this batch is unfinished.
            unsafe { (*self.work)(start..start + len) };
            if self.unfinished.fetch_sub(len, Ordering::AcqRel) == len {
                *lock(&self.is_done) = true;
                self.done.notify_one();
            }
        }
    }

    fn wait(&self) {
        let start = Instant::now();
        while start.elapsed() < POLLING {
            if self.unfinished.load(Ordering::Acquire) == 0 {
                return;
            }
            std::hint::spin_loop();
        }
        let is_done = self.done.wait_while(lock(&self.is_done), |is_done| !*is_done);
        drop(is_done.unwrap_or_else(PoisonError::into_inner));
    }
}

/// Runs `work`, which must not panic, on ranges that together are `0..count`. They begin in order.
pub fn share(count: usize, work: impl Fn(Range<usize>) + Sync) {
    let threads = if count > 1 { rayon::current_num_threads().min(count) } else { 1 };
    if threads == 1 {
        return work(0..count);
    }
    let job = Arc::new(Job {
        // SAFETY: this function returns only when every batch has finished.
        work: unsafe { std::mem::transmute::<&Work<'_>, *const Work<'static>>(&work) },
        count,
        batch: count.div_ceil(threads * BATCHES_PER_THREAD),
        next: 0.into(),
        unfinished: count.into(),
        is_done: Mutex::new(false),
        done: Condvar::new(),
    });
    for _ in 1..threads {
        let job = job.clone();
        rayon::spawn(move || job.help());
    }
    job.help();
    job.wait();
}

/// [`share`] of `len` bytes, in pieces that are worth a thread.
pub fn share_bytes(len: usize, work: impl Fn(Range<usize>) + Sync) {
    share(len.div_ceil(PIECE_BYTES), |pieces| {
        work(pieces.start * PIECE_BYTES..len.min(pieces.end * PIECE_BYTES));
    });
}
