//! The device's memory, which is the host's.
//!
//! An operating system promises more memory than it has, and kills a process that then uses too much. So
//! an allocation is compared with the memory that is available, and takes its pages at once.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ptr::NonNull;
use std::sync::Mutex;

use impel_core::{Error, Result};
use impel_runtime::{Memory, Place, lock};
use memmap2::MmapMut;
use sysinfo::System;

use crate::threads;

/// The size of a huge page. An allocation of at least one is mapped, and asks for such pages.
const HUGE_PAGE_BYTES: usize = 2 << 20;

const LEAST_PAGE_BYTES: usize = 4 << 10;

/// The available memory is looked up after this many bytes have been allocated, and must leave as many.
const UNCHECKED_BYTES: u64 = 32 << 20;

/// Bytes that start as zeros, on a multiple of 16.
pub struct Allocation {
    start: NonNull<u8>,
    owner: Owner,
}

enum Owner {
    Heap(Layout),
    Mapping(#[expect(dead_code, reason = "dropping it unmaps the bytes")] MmapMut),
}

// SAFETY: it is plain bytes, and the runtime orders the commands that use them.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub fn new(bytes: u64) -> Result<Self> {
        /// The bytes that have been allocated since the last look.
        static UNCHECKED: Mutex<u64> = Mutex::new(0);

        // The lock is held until the pages are taken, so that the next look counts them.
        let mut unchecked = lock(&UNCHECKED);
        if *unchecked + bytes <= UNCHECKED_BYTES {
            *unchecked += bytes;
        } else if bytes + UNCHECKED_BYTES <= available_bytes() {
            *unchecked = 0;
        } else {
            return Err(Error::out_of_memory(bytes));
        }
        let len = bytes as usize;
        let allocation = if len < HUGE_PAGE_BYTES { Self::on_heap(len) } else { Self::mapped(len) };
        allocation.ok_or(Error::out_of_memory(bytes))
    }

    fn on_heap(len: usize) -> Option<Self> {
        let layout = Layout::from_size_align(len.max(1), 16).ok()?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc_zeroed(layout) })?;
        Some(Self { start, owner: Owner::Heap(layout) })
    }

    fn mapped(len: usize) -> Option<Self> {
        let mut mapping = MmapMut::map_anon(len).ok()?;
        // Scattered accesses then miss the TLB far less often. Without huge pages they are only slower.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::HugePage);
        let start = NonNull::new(mapping.as_mut_ptr())?;
        let allocation = Self { start, owner: Owner::Mapping(mapping) };
        threads::share_bytes(len, |range| {
            for offset in range.step_by(LEAST_PAGE_BYTES) {
                // SAFETY: the byte is within the mapping, and only this thread writes it.
                unsafe { allocation.start().add(offset).write_volatile(0) };
            }
        });
        Some(allocation)
    }

    pub fn of(memory: &Memory) -> &Self {
        memory.downcast_ref().expect("memory of another backend")
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Owner::Heap(layout) = self.owner {
            // SAFETY: it was allocated with this layout.
            unsafe { dealloc(self.start(), layout) };
        }
    }
}

/// The byte at `place`.
pub fn address(place: Place) -> *mut u8 {
    Allocation::of(place.memory).start().wrapping_add(place.offset as usize)
}

fn system() -> System {
    let mut system = System::new();
    system.refresh_memory();
    system
}

/// The memory of the machine, or of the process's container.
pub fn total_bytes() -> u64 {
    let system = system();
    system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
}

/// How much more of it the process can take, without swapping.
fn available_bytes() -> u64 {
    let system = system();
    let in_container = system.cgroup_limits().map(|it| it.total_memory.saturating_sub(it.rss));
    system.available_memory().min(in_container.unwrap_or(u64::MAX))
}
