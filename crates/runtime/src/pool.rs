//! Device memory that is kept for reuse, since allocating and freeing it wait for the device.
//!
//! A block may be handed out while queued work still uses it: the device has one queue, so the new
//! owner's work comes after.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use impel_core::{Error, Result};
use web_time::Instant;

use crate::{Backend, Copies, IN_BROWSER, Memory, Place, lock};

/// The pool may always keep this much spare memory, so that a program with a low peak does not
/// allocate again and again.
const MIN_KEPT_BYTES: u64 = 64 << 20;

/// How long a spare block may go unused before it goes back to the driver.
const MAX_IDLE: Duration = Duration::from_secs(10);

/// A call that takes the host longer than this is held up by more than its own work.
const LEAST_STALL: Duration = Duration::from_millis(50);

/// How often the sweeper thread looks for idle blocks.
const SWEEP_PERIOD: Duration = Duration::from_secs(1);

pub struct Pool {
    backend: Arc<dyn Backend>,
    max_bytes: u64,
    state: Mutex<PoolState>,
}

struct Spare {
    memory: Memory,
    bytes: u64,
    since: Instant,
}

#[derive(Default)]
struct PoolState {
    /// The spare blocks, in the order in which they were freed.
    spares: Vec<Spare>,
    spare_bytes: u64,
    live_bytes: u64,
    /// The maximum of `live_bytes`. It also limits `spare_bytes`, if it is above
    /// [`MIN_KEPT_BYTES`].
    peak_bytes: u64,
    allocations: u64,
    /// How many threads are inside [`Pool::without_aging`].
    stalls: usize,
    /// Whether the sweeper has the pool on its list.
    is_swept: bool,
}

impl PoolState {
    fn remove_spare(&mut self, position: usize) -> Spare {
        self.spare_bytes -= self.spares[position].bytes;
        self.spares.remove(position)
    }

    /// Takes out the `count` spare blocks that have been unused for longest.
    fn remove_oldest(&mut self, count: usize) -> Vec<Spare> {
        let removed: Vec<Spare> = self.spares.drain(..count).collect();
        self.spare_bytes -= removed.iter().map(|spare| spare.bytes).sum::<u64>();
        removed
    }
}

/// Identifies one use of an allocation. The pool gives the allocation a new id each time that it
/// hands it out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockId(u64);

fn next_id() -> u64 {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    NEXT_ID.fetch_add(1, Relaxed)
}

/// An allocation that goes back to its pool when dropped. Its initial contents are undefined.
pub struct Block {
    id: AtomicU64,
    memory: Option<Memory>,
    pub bytes: u64,
    pub copies: Copies,
    /// `None` for an application's own memory.
    pool: Option<Arc<Pool>>,
}

impl Block {
    fn new(memory: Memory, bytes: u64, copies: Copies, pool: Option<Arc<Pool>>) -> Self {
        Self { id: next_id().into(), memory: Some(memory), bytes, copies, pool }
    }

    pub fn foreign(memory: Memory, bytes: u64, copies: Copies) -> Self {
        Self::new(memory, bytes, copies, None)
    }

    pub fn is_foreign(&self) -> bool {
        self.pool.is_none()
    }

    /// Fails unless the block can be copied from.
    pub fn check_source(&self) -> Result<()> {
        check_usage(self.copies.from, "cloned or read on the host", "COPY_SRC")
    }

    /// Fails unless the block can be copied to.
    pub fn check_target(&self) -> Result<()> {
        check_usage(self.copies.to, "written from the host", "COPY_DST")
    }

    pub fn id(&self) -> BlockId {
        BlockId(self.id.load(Relaxed))
    }

    /// Begins another use of the allocation, which has not been back to the pool.
    pub fn renew_id(&self) {
        self.id.store(next_id(), Relaxed);
    }

    /// Takes the memory out of its pool for good.
    pub fn into_memory(mut self) -> Memory {
        self.memory.take().expect("it is taken only at the end")
    }

    pub fn memory(&self) -> &Memory {
        self.memory.as_ref().expect("it is taken only at the end")
    }

    pub fn start(&self) -> Place<'_> {
        Place { memory: self.memory(), offset: 0 }
    }

    /// The block's size, rounded up to whole words, since backends copy only whole words.
    pub fn used_bytes(&self) -> u64 {
        self.bytes.next_multiple_of(4)
    }

    /// Whether the pool could have handed this block out for a request of `bytes`.
    pub fn suits(&self, bytes: u64) -> bool {
        self.pool.as_ref().is_some_and(|pool| pool.suits(self.bytes, bytes))
    }
}

fn check_usage(is_allowed: bool, action: &str, usage: &str) -> Result<()> {
    let why = || format!("to be {action}, an imported buffer needs the usage `{usage}`");
    is_allowed.then_some(()).ok_or_else(|| Error::InvalidArgument(why()))
}

impl Drop for Block {
    fn drop(&mut self) {
        let Some(pool) = &self.pool else { return };
        let mut state = lock(&pool.state);
        state.live_bytes -= self.bytes;
        let Some(memory) = self.memory.take() else { return };
        state.spares.push(Spare { memory, bytes: self.bytes, since: Instant::now() });
        state.spare_bytes += self.bytes;
        let mut excess = Vec::new();
        while state.spare_bytes > state.peak_bytes.max(MIN_KEPT_BYTES) {
            excess.push(state.remove_spare(0));
        }
        let was_swept = std::mem::replace(&mut state.is_swept, true);
        // Freeing the excess may wait for the device, which must not hold up other threads.
        drop(state);
        drop(excess);
        if IN_BROWSER {
            // There is no thread to sweep.
            pool.sweep();
        } else if !was_swept {
            sweep_later(Arc::downgrade(pool));
        }
    }
}

impl Pool {
    pub fn new(backend: Arc<dyn Backend>, max_bytes: u64) -> Arc<Self> {
        Arc::new(Self { backend, max_bytes, state: Mutex::default() })
    }

    /// How often the backend has been asked for memory.
    pub fn allocations(&self) -> u64 {
        lock(&self.state).allocations
    }

    /// The most memory that was ever in use at once.
    pub fn peak_bytes(&self) -> u64 {
        lock(&self.state).peak_bytes
    }

    /// Rounds a size up, so that nearly equal requests share blocks: to a power of two up to 64
    /// KiB, and by at most 1/128 above that.
    fn size_class(&self, bytes: u64) -> u64 {
        let power = bytes.max(256).next_power_of_two();
        let size = if power <= 1 << 16 { power } else { bytes.next_multiple_of(power / 256) };
        size.min(self.max_bytes)
    }

    fn suits(&self, block_bytes: u64, wanted: u64) -> bool {
        wanted <= self.max_bytes && {
            let class = self.size_class(wanted);
            (class..=class + class / 8).contains(&block_bytes)
        }
    }

    pub fn take(self: &Arc<Self>, wanted: u64) -> Result<Block> {
        Error::check_limit("bytes in one vector", wanted, self.max_bytes)?;
        let mut state = lock(&self.state);
        let (memory, bytes) = match state.spares.iter().rposition(|it| self.suits(it.bytes, wanted))
        {
            Some(position) => {
                let Spare { memory, bytes, .. } = state.remove_spare(position);
                (memory, bytes)
            }
            None => {
                let bytes = self.size_class(wanted);
                (self.allocate(&mut state, bytes)?, bytes)
            }
        };
        state.live_bytes += bytes;
        state.peak_bytes = state.peak_bytes.max(state.live_bytes);
        Ok(Block::new(memory, bytes, Copies::ALL, Some(self.clone())))
    }

    fn allocate(&self, state: &mut PoolState, bytes: u64) -> Result<Memory> {
        state.allocations += 1;
        match self.backend.allocate(bytes) {
            Err(Error::OutOfMemory { .. }) if !state.spares.is_empty() => {
                state.remove_oldest(state.spares.len());
                self.backend.sync()?;
                self.backend.allocate(bytes)
            }
            result => result,
        }
    }

    /// Frees the spare blocks that have been unused for `idle`, and says how many bytes they had.
    pub fn release(&self, idle: Duration) -> u64 {
        let mut state = lock(&self.state);
        let count = state.spares.partition_point(|spare| spare.since.elapsed() >= idle);
        let released = state.remove_oldest(count);
        // Freeing may wait for the device, which must not hold up other threads.
        drop(state);
        released.into_iter().map(|spare| spare.bytes).sum()
    }

    /// Runs `f`, which may compile kernels or wait for a driver that does. If that takes long, spare blocks
    /// are no older for it. Otherwise a slow first frame would lose the scratch that the second needs.
    pub fn without_aging<R>(&self, f: impl FnOnce() -> R) -> R {
        lock(&self.state).stalls += 1;
        let _stall = Stall { pool: self, start: Instant::now() };
        f()
    }

    /// Frees the blocks that have been idle for [`MAX_IDLE`], and says whether any spare block is
    /// left.
    fn sweep(&self) -> bool {
        if lock(&self.state).stalls == 0 {
            self.release(MAX_IDLE);
        }
        let mut state = lock(&self.state);
        state.is_swept = !state.spares.is_empty();
        state.is_swept
    }
}

/// One thread's stay in [`Pool::without_aging`].
struct Stall<'a> {
    pool: &'a Pool,
    start: Instant,
}

impl Drop for Stall<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.pool.state);
        state.stalls -= 1;
        let now = Instant::now();
        let length = now - self.start;
        if length > LEAST_STALL {
            state.spares.iter_mut().for_each(|spare| spare.since = now.min(spare.since + length));
        }
    }
}

/// Has `pool` swept until it has no spare block. One thread sweeps all pools, and exits when no
/// pool has a spare block.
fn sweep_later(pool: Weak<Pool>) {
    /// The pools that were added since the thread's last sweep, or `None` if the thread is not
    /// running.
    static ARRIVALS: Mutex<Option<Vec<Weak<Pool>>>> = Mutex::new(None);

    let run = || {
        let mut pools: Vec<Weak<Pool>> = Vec::new();
        loop {
            thread::sleep(SWEEP_PERIOD);
            pools.retain(|pool| pool.upgrade().is_some_and(|pool| pool.sweep()));
            let mut arrivals = lock(&ARRIVALS);
            pools.extend(arrivals.take().into_iter().flatten());
            if pools.is_empty() {
                return;
            }
            *arrivals = Some(Vec::new());
        }
    };
    let mut arrivals = lock(&ARRIVALS);
    match &mut *arrivals {
        Some(pools) => pools.push(pool),
        None => {
            let thread = thread::Builder::new().name("impel-sweeper".into()).spawn(run);
            *arrivals = thread.ok().map(|_| vec![pool]);
        }
    }
}
