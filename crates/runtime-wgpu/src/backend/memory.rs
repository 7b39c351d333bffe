//! Buffers, and the bind groups that are kept for them.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use foldhash::HashMap;
use impel_runtime::{Memory, lock};

use super::wgpu;

/// The most bind groups that are kept. A program with more starts over.
const MOST_GROUPS: usize = 4096;

/// One of Impel's buffers, or an application's.
pub struct Allocation {
    pub buffer: wgpu::Buffer,
    /// Whether the buffer is known to belong to the device. An application's is checked at its first use,
    /// when it must be unmapped anyway.
    pub is_checked: AtomicBool,
    id: u64,
    /// Where the bind groups that hold the buffer are, which must not keep it alive.
    groups: OnceLock<Weak<BindGroups>>,
}

impl Allocation {
    pub fn memory(buffer: wgpu::Buffer, is_checked: bool) -> Memory {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Relaxed);
        Box::new(Self { buffer, is_checked: is_checked.into(), id, groups: OnceLock::new() })
    }

    pub fn of(memory: &Memory) -> &Self {
        memory.downcast_ref().expect("memory of another backend")
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(groups) = self.groups.get().and_then(Weak::upgrade) {
            lock(&groups.0).retain(|key, _| key.iter().all(|&(id, ..)| id != self.id));
        }
    }
}

/// Wraps an application's buffer as [`Memory`].
pub fn imported(buffer: wgpu::Buffer) -> Memory {
    Allocation::memory(buffer, false)
}

/// The wgpu buffer inside `memory`.
pub fn buffer(memory: &Memory) -> &wgpu::Buffer {
    &Allocation::of(memory).buffer
}

/// One buffer of a bind group.
#[derive(Clone, Copy)]
pub struct Bound<'a> {
    pub memory: &'a Memory,
    pub is_written: bool,
    /// The bytes that the kernel sees, if it does not see all.
    pub bytes: Option<NonZero<u64>>,
}

/// Each [`Bound`] of a bind group, with its buffer's id.
type GroupKey = Vec<(u64, bool, Option<NonZero<u64>>)>;

/// The bind groups of earlier launches. The pool hands out the same buffers again and again, so a steady
/// program creates none.
#[derive(Default)]
pub struct BindGroups(Mutex<HashMap<GroupKey, wgpu::BindGroup>>);

impl BindGroups {
    /// The bind group of `buffers`, for a `layout` that writes those that are written.
    pub fn get<'a>(
        self: &Arc<Self>,
        device: &wgpu::Device,
        layout: &wgpu::BindGroupLayout,
        buffers: impl Iterator<Item = Bound<'a>> + Clone,
    ) -> wgpu::BindGroup {
        let key_of = |it: Bound| (Allocation::of(it.memory).id, it.is_written, it.bytes);
        let key: GroupKey = buffers.clone().map(key_of).collect();
        let mut groups = lock(&self.0);
        if groups.len() == MOST_GROUPS {
            groups.clear();
        }
        let entry = |(binding, bound): (u32, Bound<'a>)| {
            let Allocation { buffer, groups, .. } = Allocation::of(bound.memory);
            _ = groups.set(Arc::downgrade(self));
            let range = wgpu::BufferBinding { buffer, offset: 0, size: bound.bytes };
            wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(range) }
        };
        let create = || {
            let entries: Vec<_> = (0..).zip(buffers).map(entry).collect();
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &entries,
            })
        };
        groups.entry(key).or_insert_with(create).clone()
    }

    /// Forgets every bind group, since one that failed to be created would fail each later launch.
    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}
