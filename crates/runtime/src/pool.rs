//! Device memory that is kept for reuse, since allocating and freeing it wait for the device.
//!
//! A block may be handed out while queued work still uses it: the device has one queue, so the new
//! owner's work comes after.

use std::sync::{Arc, Mutex};

use impel_core::{Error, Result};

use crate::{Backend, Memory, lock};

pub struct Pool {
    backend: Arc<dyn Backend>,
    max_bytes: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Blocks and their sizes, from the longest unused to the last freed.
    free: Vec<(Memory, u64)>,
    free_bytes: u64,
    live_bytes: u64,
    /// The most that was ever live. No more than that is kept free.
    peak_bytes: u64,
    allocations: u64,
}

/// Memory that goes back to its pool when dropped. It starts with whatever was there before.
pub struct Block {
    memory: Option<Memory>,
    pub bytes: u64,
    /// None for memory that is not Impel's.
    pool: Option<Arc<Pool>>,
}

impl Block {
    pub fn foreign(memory: Memory, bytes: u64) -> Self {
        Self { memory: Some(memory), bytes, pool: None }
    }

    /// Takes the memory out of its pool for good.
    pub fn into_memory(mut self) -> Memory {
        self.memory.take().expect("it is taken only at the end")
    }

    pub fn memory(&self) -> &Memory {
        self.memory.as_ref().expect("it is taken only at the end")
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let Some(pool) = &self.pool else { return };
        let mut state = lock(&pool.state);
        state.live_bytes -= self.bytes;
        let Some(memory) = self.memory.take() else { return };
        state.free.push((memory, self.bytes));
        state.free_bytes += self.bytes;
        while state.free_bytes > state.peak_bytes.max(MIN_KEPT_BYTES) {
            state.free_bytes -= state.free.remove(0).1;
        }
    }
}

/// Small programs should not allocate again and again, however low their peak.
const MIN_KEPT_BYTES: u64 = 64 << 20;

/// Rounds up, so that nearly equal requests share blocks: by at most 1/128 where that matters, and
/// else to a power of two.
fn size_class(bytes: u64) -> u64 {
    let power = bytes.max(256).next_power_of_two();
    if power <= 1 << 16 { power } else { bytes.next_multiple_of(power / 256) }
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

    pub fn take(self: &Arc<Self>, bytes: u64) -> Result<Block> {
        Error::check_limit("bytes in one vector", bytes, self.max_bytes)?;
        let wanted = size_class(bytes).min(self.max_bytes);
        let mut state = lock(&self.state);
        let fits = |block: &(Memory, u64)| (wanted..=wanted + wanted / 8).contains(&block.1);
        let (memory, bytes) = match state.free.iter().rposition(fits) {
            Some(position) => {
                state.free_bytes -= state.free[position].1;
                state.free.remove(position)
            }
            None => (self.allocate(&mut state, wanted)?, wanted),
        };
        state.live_bytes += bytes;
        state.peak_bytes = state.peak_bytes.max(state.live_bytes);
        Ok(Block { memory: Some(memory), bytes, pool: Some(self.clone()) })
    }

    fn allocate(&self, state: &mut State, bytes: u64) -> Result<Memory> {
        state.allocations += 1;
        match self.backend.allocate(bytes) {
            Err(Error::OutOfMemory { .. }) if !state.free.is_empty() => {
                state.free.clear();
                state.free_bytes = 0;
                self.backend.sync()?;
                self.backend.allocate(bytes)
            }
            result => result,
        }
    }
}
