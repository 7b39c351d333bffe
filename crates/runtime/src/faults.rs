//! Which call raised a fault, and who gets its error.
//!
//! Each call that can raise a fault has a *record* of its own, in a *page* of device memory. The
//! journal lists the calls with the blocks that they read and wrote. A wait reads the pages back
//! and replays the journal, so that a fault *taints* every block that depends on the call that
//! raised it.
//!
//! A wait *takes* a fault by returning it as an error, and then no later wait sees it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use impel_core::{Fault, Result};

use crate::pool::{Block, BlockId};
use crate::ready_list::ReadyCall;
use crate::recordings::PendingRecording;
use crate::taint::{Footprint, Taint};
use crate::{Context, Readback, lock};

/// A word for each [`Fault`], and room to spare.
pub const RECORD_WORDS: usize = 8;

/// The number of calls in a page, unless one batch has more. A full page is read back asynchronously.
const PAGE_CALLS: usize = 256;

/// The most untaken faults that are kept apart. Later ones join the newest of their kind and thread,
/// which bounds the journal of a program that never waits.
const MAX_SEPARATE: usize = 1024;

/// Where the kernels of a call raise their faults.
#[derive(Clone, Copy)]
pub struct FaultRecord<'a> {
    pub page: &'a Block,
    pub first_word: u32,
    /// Whether the page has yet to be cleared.
    pub must_clear: bool,
}

/// Which faults a wait takes.
#[derive(Clone, Copy)]
pub enum FaultScope {
    /// The faults of all calls, from any thread.
    All,
    /// The faults that taint this block, or if there is none, those of the waiting thread's calls.
    Block(BlockId),
    /// Only the faults of the waiting thread's calls, from this call number on.
    Since(u64),
}

/// A wait in progress. It covers only the calls that were submitted before it began.
pub struct Wait {
    scope: FaultScope,
    thread: ThreadId,
    /// The number of the first call that was submitted after the wait began.
    before: u64,
    /// The pages that must arrive before the wait can end.
    pub readbacks: Vec<Arc<dyn Readback>>,
}

struct JournalEntry {
    number: u64,
    thread: ThreadId,
    footprint: Footprint,
    has_record: bool,
}

#[derive(Default)]
struct Page {
    entries: Vec<JournalEntry>,
    records: usize,
    block: Option<Block>,
    /// Whether the block's unused records are zero.
    is_cleared: bool,
    readback: Option<Arc<dyn Readback>>,
}

/// A fault that no wait has taken yet.
struct Raised {
    fault: Fault,
    thread: ThreadId,
    /// The call that raised it. There are several only past [`MAX_SEPARATE`].
    calls: Vec<u64>,
    taint: Taint,
}

impl Raised {
    /// Whether `wait` reads a block that depends on this fault.
    fn spoils(&self, wait: &Wait) -> bool {
        matches!(wait.scope, FaultScope::Block(block) if self.taint.reaches(block, wait.before))
            && self.calls.iter().any(|&call| call < wait.before)
    }

    /// Removes the calls whose fault `wait` takes, and says whether there were any.
    fn give_to(&mut self, wait: &Wait, is_spoiled: bool) -> bool {
        let is_own = self.thread == wait.thread;
        let first = match wait.scope {
            FaultScope::All => 0,
            FaultScope::Block(_) if self.spoils(wait) || is_own && !is_spoiled => 0,
            FaultScope::Since(number) if is_own => number,
            _ => return false,
        };
        let count = self.calls.len();
        self.calls.retain(|call| !(first..wait.before).contains(call));
        self.calls.len() < count
    }
}

/// The calls of one context whose faults are not known yet, and the faults that no wait has taken.
#[derive(Default)]
pub struct Journal(Mutex<JournalState>);

#[derive(Default)]
struct JournalState {
    next_call: u64,
    /// The pages that are being read back, oldest first.
    closed: VecDeque<Page>,
    open: Page,
    /// The block of a page that came back all zero. The next page uses it without clearing it.
    cleared_block: Option<Block>,
    /// Sorted by kind of fault, which is the order in which waits take them.
    raised: Vec<Raised>,
    recordings: Vec<PendingRecording>,
}

impl Journal {
    /// The number that the next call will have.
    pub fn next_call(&self) -> u64 {
        lock(&self.0).next_call
    }

    /// Runs `submit`, with the first of a record for each of `thread`'s `calls` that can raise a fault, and
    /// adds them to the journal. The lock is held throughout, so the journal's order is the queue's order.
    pub fn submit(
        &self,
        context: &Context,
        thread: ThreadId,
        calls: &[ReadyCall],
        submit: impl FnOnce(Option<FaultRecord>) -> Result<()>,
    ) -> Result<()> {
        let state = &mut *lock(&self.0);
        state.make_room(context, calls.len())?;
        let can_raise = calls.iter().any(|call| call.footprint.can_raise);
        let page = &mut state.open;
        if can_raise && page.records == 0 {
            let bytes = (4 * RECORD_WORDS * PAGE_CALLS.max(calls.len())) as u64;
            let cleared = state.cleared_block.take().filter(|block| block.bytes >= bytes);
            page.is_cleared = cleared.is_some();
            page.block = Some(cleared.map_or_else(|| context.pool().take(bytes), Ok)?);
        }
        submit(page.block.as_ref().filter(|_| can_raise).map(|block| FaultRecord {
            page: block,
            first_word: (RECORD_WORDS * page.records) as u32,
            must_clear: !page.is_cleared,
        }))?;
        page.is_cleared |= can_raise;
        for call in calls {
            state.open.records += usize::from(call.footprint.can_raise);
            state.add_entry(thread, call.footprint, call.footprint.can_raise);
        }
        Ok(())
    }

    /// Adds the calls of a recording.
    pub fn add_recording(&self, context: &Context, mut recording: PendingRecording) -> Result<()> {
        let state = &mut *lock(&self.0);
        let has_room = state.make_room(context, recording.calls.calls().count());
        for call in recording.calls.calls() {
            let number = state.next_call;
            recording.suspects.add(number, call.footprint);
            state.add_entry(recording.calls.thread, call.footprint, false);
        }
        // The application may submit earlier recordings after this one.
        for call in state.recordings.iter().flat_map(|earlier| earlier.calls.calls()) {
            recording.suspects.pass_on(state.next_call, call.footprint);
            state.next_call += 1;
        }
        state.recordings.push(recording);
        has_room
    }

    /// Whether a recording that is not known to have run writes `block`.
    pub fn is_written_later(&self, block: BlockId) -> bool {
        let state = lock(&self.0);
        let mut calls = state.recordings.iter().flat_map(|recording| recording.calls.calls());
        calls.any(|call| call.footprint.writes(block))
    }

    /// Takes the faults of the recordings that are known to have run, and frees their blocks.
    pub fn settle_recordings(&self, context: &Context) -> Result<()> {
        lock(&self.0).settle_recordings(context)
    }

    /// Begins a wait, and starts to read back the records that the wait needs.
    pub fn begin_wait(&self, context: &Context, scope: FaultScope) -> Result<Wait> {
        let mut state = lock(&self.0);
        state.close_page(context)?;
        state.settle_recordings(context)?;
        let mut readbacks: Vec<_> =
            state.closed.iter().filter_map(|page| page.readback.clone()).collect();
        for recording in &mut state.recordings {
            readbacks.push(recording.read(context)?);
        }
        Ok(Wait { scope, thread: thread::current().id(), before: state.next_call, readbacks })
    }

    /// Ends a wait whose readbacks are done. It returns the first kind of fault that is in the
    /// wait's scope, and leaves other kinds for later waits.
    pub fn end_wait(&self, context: &Context, wait: &Wait) -> Result<()> {
        let mut state = lock(&self.0);
        state.replay(context)?;
        state.settle_recordings(context)?;
        // A read of bad data leaves other faults, so that a read of their data fails too.
        let is_spoiled = state.raised.iter().any(|raised| raised.spoils(wait));
        let mut taken = None;
        for raised in &mut state.raised {
            if taken.is_none_or(|fault| fault == raised.fault) && raised.give_to(wait, is_spoiled) {
                taken = Some(raised.fault);
            }
        }
        state.raised.retain(|raised| !raised.calls.is_empty());
        taken.map_or(Ok(()), |fault| Err(fault.into()))
    }
}

/// The faults in the `record` of a call that launched this many `cubes`.
fn faults_in(context: &Context, record: &[u32], cubes: Option<u32>) -> impl Iterator<Item = Fault> {
    let counts_cubes = !context.capabilities().reports_dropped_work;
    Fault::ALL.into_iter().filter(move |&fault| match fault {
        Fault::Interrupted => {
            counts_cubes && cubes.is_some_and(|cubes| record[fault as usize] != cubes)
        }
        _ => record[fault as usize] != 0,
    })
}

impl JournalState {
    /// Closes the open page if it has no room for this many more `calls`.
    fn make_room(&mut self, context: &Context, calls: usize) -> Result<()> {
        if self.open.entries.len() + calls <= PAGE_CALLS {
            return Ok(());
        }
        self.replay(context)?;
        self.close_page(context)
    }

    fn add_entry(&mut self, thread: ThreadId, footprint: &Footprint, has_record: bool) {
        let number = self.next_call;
        self.next_call += 1;
        self.recordings.iter_mut().for_each(|pending| pending.suspects.pass_on(number, footprint));
        // If no fault is known or still possible, the call cannot spread one, and needs no entry.
        if self.open.records > 0 || !self.closed.is_empty() || !self.raised.is_empty() {
            let footprint = footprint.clone();
            self.open.entries.push(JournalEntry { number, thread, footprint, has_record });
        }
    }

    fn settle_recordings(&mut self, context: &Context) -> Result<()> {
        self.recordings.retain(|recording| !recording.is_abandoned());
        for position in (0..self.recordings.len()).rev() {
            let Some(words) = self.recordings[position].outcome()? else { continue };
            let done = self.recordings.remove(position);
            for (suspect, record) in done.suspects.0.iter().zip(words.chunks(RECORD_WORDS)) {
                for fault in faults_in(context, record, suspect.cubes) {
                    self.raise(fault, done.calls.thread, suspect.number).merge(&suspect.taint);
                }
            }
        }
        Ok(())
    }

    fn close_page(&mut self, context: &Context) -> Result<()> {
        let page = &mut self.open;
        if page.entries.is_empty() {
            return Ok(());
        }
        if let Some(block) = page.block.as_ref().filter(|_| page.records > 0) {
            let bytes = 4 * RECORD_WORDS * page.records;
            page.readback = Some(context.backend().read(block.start(), bytes as u64)?);
        }
        self.closed.push_back(std::mem::take(page));
        Ok(())
    }

    /// Replays the pages that have arrived.
    fn replay(&mut self, context: &Context) -> Result<()> {
        while let Some(page) = self.closed.front() {
            let mut words = vec![0u32; RECORD_WORDS * page.records];
            if let Some(readback) = &page.readback {
                if !readback.is_done()? {
                    break;
                }
                readback.copy_to(bytemuck::cast_slice_mut(&mut words))?;
            }
            let page = self.closed.pop_front().expect("it was seen above");
            if page.records > 0 && words.iter().all(|&word| word == 0) {
                self.cleared_block = page.block;
            }
            let mut records = words.chunks(RECORD_WORDS);
            for entry in &page.entries {
                let JournalEntry { number, thread, ref footprint, has_record } = *entry;
                self.raised.iter_mut().for_each(|raised| raised.taint.pass_on(number, footprint));
                let Some(record) = has_record.then(|| records.next()).flatten() else { continue };
                for fault in faults_in(context, record, footprint.cubes) {
                    self.raise(fault, thread, number).spread(number, footprint);
                }
            }
        }
        Ok(())
    }

    /// Notes that `thread`'s call `number` has raised `fault`, and gives the fault's taint.
    fn raise(&mut self, fault: Fault, thread: ThreadId, number: u64) -> &mut Taint {
        let is_alike = |raised: &Raised| (raised.fault, raised.thread) == (fault, thread);
        let is_full = self.raised.len() >= MAX_SEPARATE;
        let joined = is_full.then(|| self.raised.iter().rposition(is_alike)).flatten();
        let position = joined.unwrap_or_else(|| {
            let position = self.raised.partition_point(|it| it.fault <= fault);
            let raised = Raised { fault, thread, calls: Vec::new(), taint: Taint::default() };
            self.raised.insert(position, raised);
            position
        });
        self.raised[position].calls.push(number);
        &mut self.raised[position].taint
    }
}
