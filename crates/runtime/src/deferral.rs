//! Where a finished call goes: to the queue, into its thread's batch, or into a recording.
//!
//! A batch's calls wait in the context, where other threads can reach them. A thread that uses one of
//! their blocks submits them first, so work still runs in the order of the calls.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use impel_core::{Error, Result};

use crate::command_list::Step;
use crate::faults::FaultScope;
use crate::pool::Block;
use crate::ready_list::ReadyList;
use crate::{Command, Context, Place, Recording, lock};

/// The batches of all threads.
#[derive(Default)]
pub struct Batches {
    /// The calls of each that are not submitted yet. No two of the lists share a block.
    lists: Mutex<Vec<ReadyList>>,
    /// The errors of those that another thread failed to submit, until their own thread's batch ends.
    failures: Mutex<Vec<(ThreadId, Error)>>,
}

/// What a thread does with its calls on one device, in place of submitting each.
enum Deferral {
    Batch,
    /// The calls so far, for an application's encoder.
    Recording(ReadyList),
}

thread_local! {
    /// The deferrals that this thread is inside, each with its context's id. The innermost is last.
    static DEFERRALS: RefCell<Vec<(u64, Deferral)>> = const { RefCell::new(Vec::new()) };
}

fn wait_in_recording() -> Error {
    Error::InvalidArgument(
        "recorded calls run only once their encoder is submitted, so nothing can wait or read among \
         them; use a call's `_into` form, or read afterwards"
            .into(),
    )
}

impl Context {
    /// Runs `f` with this thread's innermost deferral on this device, if it has one.
    fn with_deferral<R>(&self, f: impl FnOnce(Option<&mut Deferral>) -> R) -> R {
        DEFERRALS.with_borrow_mut(|all| {
            f(all.iter_mut().rfind(|(id, _)| *id == self.id()).map(|(_, deferral)| deferral))
        })
    }

    fn is_recording(&self) -> bool {
        self.with_deferral(|deferral| matches!(deferral, Some(Deferral::Recording(_))))
    }

    fn is_deferring(&self) -> bool {
        self.with_deferral(|deferral| deferral.is_some())
    }

    /// Runs `calls` under `deferral`, and then `finish`. That runs even if they fail or panic, since the
    /// calls that succeeded have already changed what the host knows of their vectors.
    fn defer<R>(
        &self,
        deferral: Deferral,
        calls: impl FnOnce() -> Result<R>,
        finish: impl FnOnce(Deferral) -> Result<()>,
    ) -> Result<R> {
        DEFERRALS.with_borrow_mut(|all| all.push((self.id(), deferral)));
        let outcome = catch_unwind(AssertUnwindSafe(calls));
        let (_, deferral) = DEFERRALS.with_borrow_mut(Vec::pop).expect("it was pushed above");
        let finished = finish(deferral);
        let value = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        finished.map(|()| value)
    }

    /// Runs `calls`, and submits them together. Inside a batch or a recording, they join that.
    pub fn batch<R>(&self, calls: impl FnOnce() -> Result<R>) -> Result<R> {
        if self.is_deferring() {
            return calls();
        }
        self.defer(Deferral::Batch, calls, |_| {
            let submitted = self.submit_batch();
            let mut failures = lock(&self.batches().failures);
            let own = failures.extract_if(.., |(owner, _)| *owner == thread::current().id());
            own.last().map_or(submitted, |(_, error)| Err(error))
        })
    }

    /// Runs `calls`, and gives their commands to `encode` in place of the queue. `encode` also gets the
    /// place and the size of the record that it must read after them.
    pub fn record<R>(
        &self,
        calls: impl FnOnce() -> Result<R>,
        encode: impl FnOnce(&[Command], Place, u64) -> Result<Box<dyn Recording>>,
    ) -> Result<R> {
        self.submit_batch()?;
        self.journal().settle_recordings(self)?;
        self.defer(Deferral::Recording(ReadyList::empty()), calls, |deferral| match deferral {
            Deferral::Recording(ready) if !ready.list.steps.is_empty() => {
                self.encode(ready, encode)
            }
            _ => Ok(()),
        })
    }

    /// Submits the batches for which `is_due` holds. The lock is held throughout, so that no other
    /// thread's work overtakes them.
    fn submit_batches(&self, is_due: impl Fn(&ReadyList) -> bool) -> Result<()> {
        self.submit_due(&mut lock(&self.batches().lists), is_due)
    }

    fn submit_due(
        &self,
        batches: &mut Vec<ReadyList>,
        is_due: impl Fn(&ReadyList) -> bool,
    ) -> Result<()> {
        batches.extract_if(.., |batch| is_due(batch)).try_for_each(|batch| {
            self.submit(&batch).inspect_err(|error| {
                if !is_own(&batch) {
                    lock(&self.batches().failures).push((batch.thread, error.clone()));
                }
            })
        })
    }

    /// Sends a finished call on its way.
    pub(crate) fn deliver(&self, call: ReadyList) -> Result<()> {
        let is_recording = self.is_recording();
        let is_profiled = self.recorder().is_some();
        if is_recording && is_profiled {
            return Err(wait_in_recording());
        }
        let mut batches = lock(&self.batches().lists);
        self.submit_due(&mut batches, |batch| match is_own(batch) {
            true => is_profiled,
            false => call.list.blocks.iter().any(|block| batch.holds(block.id())),
        })?;
        if is_profiled || !self.is_deferring() {
            drop(batches);
            return if is_profiled { self.submit_timed(&call) } else { self.submit(&call) };
        }
        self.with_deferral(|deferral| match (deferral, batches.iter().position(is_own)) {
            (Some(Deferral::Recording(recorded)), _) => recorded.append(call),
            (_, Some(own)) => batches[own].append(call),
            _ => batches.push(call),
        });
        Ok(())
    }

    /// Submits all that this thread has built, and what other threads have that a wait in `scope` needs.
    pub(crate) fn flush(&self, scope: FaultScope) -> Result<()> {
        if self.is_recording() {
            return Err(wait_in_recording());
        }
        self.deliver_steps()?;
        self.submit_batches(|batch| match scope {
            FaultScope::All => true,
            FaultScope::Block(block) => is_own(batch) || batch.holds(block),
            FaultScope::Since(_) => is_own(batch),
        })
    }

    /// Submits this thread's batch, so that an application's own work on the device comes after it.
    pub fn submit_batch(&self) -> Result<()> {
        self.submit_batches(is_own)
    }

    /// Queues a write of `bytes` at `offset` in `to`, after the steps that this thread has built. The block
    /// must have passed [`Block::check_target`].
    pub(crate) fn write(&self, to: &Arc<Block>, offset: u64, bytes: &[u8]) -> Result<()> {
        let place = Place { offset, ..to.start() };
        if !self.is_deferring() {
            self.flush(FaultScope::Block(to.id()))?;
            return self.backend().upload(place, bytes);
        }
        let is_unused = Arc::strong_count(to) == 1 && !to.is_foreign();
        if is_unused && !self.is_recording() {
            return self.backend().upload(place, bytes);
        }
        // The upload overtakes the deferred steps, so it goes to memory that none of them uses.
        let len = bytes.len() as u64;
        let staged = Arc::new(self.pool().take(len)?);
        self.backend().upload(staged.start(), bytes)?;
        self.push(|list| Step::Copy {
            from: list.hold(&staged),
            to: list.hold(to),
            offset,
            bytes: len,
        })
    }

    /// Scratch for `bytes` that this thread's deferred calls are done with.
    pub(crate) fn deferred_scratch(&self, bytes: u64) -> Option<Arc<Block>> {
        self.with_deferral(|deferral| match deferral? {
            Deferral::Recording(recorded) => recorded.list.reusable_scratch(bytes),
            Deferral::Batch => lock(&self.batches().lists)
                .iter()
                .find(|it| is_own(it))?
                .list
                .reusable_scratch(bytes),
        })
        .inspect(|block| block.renew_id())
    }

    /// Checks that the items of `block` may move to other memory. A recorded call would miss them there,
    /// and a recorded move would lose them if its encoder were dropped.
    pub(crate) fn check_movable(&self, block: &Block) -> Result<()> {
        let is_written_later = || self.journal().is_written_later(block.id());
        if !self.is_recording() && is_written_later() {
            // Only a wait tells whether the encoder was submitted. This one takes no fault.
            self.take_fault(FaultScope::Since(u64::MAX))?;
        }
        if self.is_recording() || is_written_later() {
            let why = "a vector cannot grow among recorded calls, or while one that writes it is not \
                       submitted; resize it before `encode`";
            return Err(Error::InvalidArgument(why.into()));
        }
        Ok(())
    }
}

fn is_own(batch: &ReadyList) -> bool {
    batch.thread == thread::current().id()
}
