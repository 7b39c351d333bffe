//! Which call raised a fault, and who gets its error.
//!
//! Each call that can raise a fault has a *record* of its own, in a *page* of device memory. The
//! journal lists the calls with the blocks that they read and wrote. A wait reads the pages back
//! and replays the journal, so that a fault *taints* every block that depends on the call that
//! raised it.
//!
//! Here a call is one submission. A wait *takes* a fault by returning it as an error, and then no
//! later wait sees it.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use impel_core::{Fault, Result};

use crate::pool::{Block, BlockId};
use crate::{Context, Readback, lock};

/// A word for each [`Fault`], and room to spare.
const RECORD_WORDS: usize = 8;

/// The number of calls in a page. A full page is read back asynchronously.
const PAGE_CALLS: usize = 256;

/// Once an untaken fault has tainted more than this many blocks, it counts as tainting every block.
const MAX_TAINTED: usize = 1 << 16;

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

/// The blocks that a call read and wrote.
#[derive(Default)]
pub struct Footprint {
    reads: Vec<BlockId>,
    writes: Vec<BlockId>,
    /// How many cubes the call launched, modulo 2^32.
    pub cubes: u32,
}

impl Footprint {
    pub fn note(&mut self, block: &Block, is_written: bool) {
        self.reads.push(block.id());
        if is_written {
            self.writes.push(block.id());
        }
    }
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
    /// The blocks that depend on those calls, each with the number of the call that first tainted
    /// it.
    tainted: HashMap<BlockId, u64>,
}

impl Raised {
    fn taints(&self, block: BlockId, before: u64) -> bool {
        self.tainted.len() > MAX_TAINTED || self.tainted.get(&block).is_some_and(|&it| it < before)
    }

    fn spread(&mut self, entry: &JournalEntry) {
        if self.tainted.len() <= MAX_TAINTED {
            for &block in &entry.footprint.writes {
                self.tainted.entry(block).or_insert(entry.number);
            }
        }
    }

    /// Whether `wait` reads a block that depends on this fault.
    fn spoils(&self, wait: &Wait) -> bool {
        matches!(wait.scope, FaultScope::Block(block) if self.taints(block, wait.before))
            && self.calls[0] < wait.before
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
}

impl Journal {
    /// The number that the next call will have.
    pub fn next_call(&self) -> u64 {
        lock(&self.0).next_call
    }

    /// Runs `submit`, with a fault record if the call `can_raise`, and adds the call to the
    /// journal. The lock is held throughout, so the journal's order is the queue's order.
    pub fn submit(
        &self,
        context: &Context,
        can_raise: bool,
        submit: impl FnOnce(Option<FaultRecord>) -> Result<Footprint>,
    ) -> Result<()> {
        let state = &mut *lock(&self.0);
        if state.open.entries.len() == PAGE_CALLS {
            state.replay(context)?;
            state.close_page(context)?;
        }
        let page = &mut state.open;
        if can_raise && page.block.is_none() {
            let take = || context.pool().take((4 * RECORD_WORDS * PAGE_CALLS) as u64);
            page.is_cleared = state.cleared_block.is_some();
            page.block = Some(state.cleared_block.take().map_or_else(take, Ok)?);
        }
        let record = page.block.as_ref().filter(|_| can_raise).map(|block| FaultRecord {
            page: block,
            first_word: (RECORD_WORDS * page.records) as u32,
            must_clear: !page.is_cleared,
        });
        let footprint = submit(record)?;
        page.records += usize::from(can_raise);
        page.is_cleared |= can_raise;
        // If no fault is known or still possible, the call cannot spread one, and needs no entry.
        if page.records > 0 || !state.closed.is_empty() || !state.raised.is_empty() {
            let thread = thread::current().id();
            page.entries.push(JournalEntry {
                number: state.next_call,
                thread,
                footprint,
                has_record: can_raise,
            });
        }
        state.next_call += 1;
        Ok(())
    }

    /// Begins a wait, and starts to read back the records that the wait needs.
    pub fn begin_wait(&self, context: &Context, scope: FaultScope) -> Result<Wait> {
        let mut state = lock(&self.0);
        state.close_page(context)?;
        let readbacks = state.closed.iter().filter_map(|page| page.readback.clone()).collect();
        Ok(Wait { scope, thread: thread::current().id(), before: state.next_call, readbacks })
    }

    /// Ends a wait whose readbacks are done. It returns the first kind of fault that is in the
    /// wait's scope, and leaves other kinds for later waits.
    pub fn end_wait(&self, context: &Context, wait: &Wait) -> Result<()> {
        let mut state = lock(&self.0);
        state.replay(context)?;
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

impl JournalState {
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
        let counts_cubes = !context.capabilities().reports_dropped_work;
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
                self.pass_on(entry);
                let Some(record) = entry.has_record.then(|| records.next()).flatten() else {
                    continue;
                };
                let was_raised = |&fault: &Fault| match fault {
                    Fault::Interrupted => {
                        counts_cubes && record[fault as usize] != entry.footprint.cubes
                    }
                    _ => record[fault as usize] != 0,
                };
                Fault::ALL
                    .into_iter()
                    .filter(was_raised)
                    .for_each(|fault| self.raise(fault, entry));
            }
        }
        Ok(())
    }

    /// If a call read a tainted block, taints the blocks that it wrote.
    fn pass_on(&mut self, entry: &JournalEntry) {
        for raised in &mut self.raised {
            if entry.footprint.reads.iter().any(|&block| raised.taints(block, entry.number)) {
                raised.spread(entry);
            }
        }
    }

    fn raise(&mut self, fault: Fault, entry: &JournalEntry) {
        let thread = entry.thread;
        let is_alike = |raised: &Raised| (raised.fault, raised.thread) == (fault, thread);
        let is_full = self.raised.len() >= MAX_SEPARATE;
        let joined = is_full.then(|| self.raised.iter().rposition(is_alike)).flatten();
        let position = joined.unwrap_or_else(|| {
            let position = self.raised.partition_point(|it| it.fault <= fault);
            let raised = Raised { fault, thread, calls: Vec::new(), tainted: HashMap::new() };
            self.raised.insert(position, raised);
            position
        });
        self.raised[position].calls.push(entry.number);
        self.raised[position].spread(entry);
    }
}
