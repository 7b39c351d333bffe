//! Compiling the kernels of a command list, and fitting them to the device's bindings.

use std::collections::HashSet;
use std::num::NonZero;
use std::sync::{Arc, Mutex};
use std::thread;

use impel_core::trace::{Binding, BindingSource, Packed};
use impel_core::{Error, Result, Slot};

use crate::command_list::{CommandList, Launch, Step};
use crate::pool::Block;
use crate::ready_list::{ReadyList, used_blocks};
use crate::shared_backend::{Compiled, KernelKey};
use crate::{Context, lock};

/// A launch that is ready to be submitted.
pub struct Prepared {
    /// The kernel, whose `program` is always `Some`.
    pub compiled: Arc<Compiled>,
    /// `Some` only for a kernel with more buffers than the device can bind.
    pub arenas: Option<Box<Arenas>>,
}

impl Prepared {
    /// The arguments that the kernel uses, each with whether it writes to it.
    pub fn arguments(&self) -> impl Iterator<Item = (Slot, bool)> {
        let bound = self.compiled.bindings.iter().filter_map(|binding| match binding.source {
            BindingSource::Argument(slot) => Some((slot, binding.written)),
            _ => None,
        });
        let packed = self.arenas.iter().flat_map(|arenas| &arenas.key.target.packed);
        bound.chain(packed.map(|packed| (packed.slot, packed.written)))
    }
}

/// Two buffers that hold copies of a launch's smallest buffers, to save bindings.
pub struct Arenas {
    /// The variant of the kernel that finds the packed buffers in the arenas.
    pub key: KernelKey,
    /// The byte at which each packed buffer starts in its arena.
    pub offsets: Vec<u64>,
    /// The arena of the read-only buffers, and the arena of the written buffers.
    pub blocks: [Option<Block>; 2],
}

impl Context {
    /// Prepares each launch of `list`. Kernels that are not in the cache compile in parallel.
    pub(crate) fn prepare(&self, list: CommandList) -> Result<ReadyList> {
        let prepared = self.prepare_launches(&list)?;
        if list.blocks.iter().any(|block| block.is_foreign()) {
            self.check_foreign(&list, &prepared)?;
        }
        Ok(ReadyList::of_call(list, prepared))
    }

    /// Has the backend check the blocks that each step uses together.
    fn check_foreign(&self, list: &CommandList, prepared: &[Prepared]) -> Result<()> {
        used_blocks(&list.steps, prepared).try_for_each(|used| {
            let memory = |(block, written): (usize, bool)| (list.blocks[block].memory(), written);
            self.backend().check_foreign(&used.map(memory).collect::<Vec<_>>())
        })
    }

    fn prepare_launches(&self, list: &CommandList) -> Result<Vec<Prepared>> {
        let launches = list.steps.iter().filter_map(|step| match step {
            Step::Launch(launch) => Some(&**launch),
            _ => None,
        });
        let mut cached = Vec::with_capacity(list.steps.len());
        cached.extend(launches.map(|launch| (launch, self.shared_backend().cached(&launch.key))));
        let mut seen = HashSet::new();
        let missing: Vec<&Launch> = (cached.iter())
            .filter(|(launch, compiled)| compiled.is_none() && seen.insert(&launch.key))
            .map(|&(launch, _)| launch)
            .collect();
        if missing.len() > 1 {
            self.compile_in_parallel(&missing, list)?;
        }
        let prepare = |(launch, compiled): (&Launch, Option<Arc<Compiled>>)| match compiled {
            Some(compiled) if compiled.program.is_some() => Ok(Prepared { compiled, arenas: None }),
            _ => self.prepare_launch(launch, list),
        };
        let mut prepared = Vec::with_capacity(cached.len());
        for launch in cached {
            prepared.push(prepare(launch)?);
        }
        Ok(prepared)
    }

    fn compile_in_parallel(&self, launches: &[&Launch], list: &CommandList) -> Result<()> {
        let queue = Mutex::new(launches.iter());
        let span = tracing::Span::current();
        let subscriber = tracing::dispatcher::get_default(Clone::clone);
        let work = || {
            let mut share = std::iter::from_fn(|| lock(&queue).next());
            tracing::dispatcher::with_default(&subscriber, || {
                span.in_scope(|| share.try_for_each(|it| self.prepare_launch(it, list).map(drop)))
            })
        };
        let threads = thread::available_parallelism().map_or(1, NonZero::get).min(launches.len());
        thread::scope(|scope| {
            let start =
                |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
            // The calling thread compiles too, so a thread that fails to start costs only time.
            let others: Vec<_> = (1..threads).flat_map(start).collect();
            let outcomes =
                others.into_iter().map(|it| it.join().expect("compiling catches panics"));
            [work()].into_iter().chain(outcomes).fold(Ok(()), Result::and)
        })
    }

    fn prepare_launch(&self, launch: &Launch, list: &CommandList) -> Result<Prepared> {
        let compiled = self.compiled(&launch.key)?;
        if compiled.program.is_some() {
            return Ok(Prepared { compiled, arenas: None });
        }
        let block = |packed: &Packed| &*list.blocks[launch.buffers[packed.slot.0]];
        let bytes = |packed: &Packed| block(packed).used_bytes();
        let limit = self.capabilities().max_bindings;
        let crowded = || {
            let size = compiled.bindings.len() as u64;
            Error::check_limit("buffers in one kernel", size, limit.into()).expect_err("too many")
        };
        let mut key = launch.key.clone();
        key.target.packed =
            choose_packed(&compiled.bindings, limit as usize, block).ok_or_else(crowded)?;

        let mut sizes = [0u64; 2];
        let mut offsets = Vec::new();
        for packed in &key.target.packed {
            let size = &mut sizes[usize::from(packed.written)];
            offsets.push(*size);
            *size += bytes(packed);
        }
        // An offset in an arena is one word.
        let most_bytes = self.capabilities().max_buffer_bytes.min(u32::MAX.into());
        if sizes.iter().any(|&size| size > most_bytes) {
            return Err(crowded());
        }
        let mut blocks = [None, None];
        for packed in &key.target.packed {
            let arena = usize::from(packed.written);
            if blocks[arena].is_none() {
                blocks[arena] = Some(self.pool().take(sizes[arena])?);
            }
        }
        let compiled = self.compiled(&key)?;
        Ok(Prepared { compiled, arenas: Some(Box::new(Arenas { key, offsets, blocks })) })
    }
}

/// The stack of a compiling thread, as large as a main thread's. Tracing recurses through nested
/// views and functors.
const STACK_BYTES: usize = 8 << 20;

/// The smallest buffers to pack into arenas so that at most `limit` bindings remain, or `None` if
/// no choice is enough.
fn choose_packed<'a>(
    bindings: &[Binding],
    limit: usize,
    block: impl Fn(&Packed) -> &'a Block,
) -> Option<Vec<Packed>> {
    let candidate = |binding: &Binding| match binding.source {
        BindingSource::Argument(slot) if binding.can_be_packed() => {
            Some(Packed { slot, written: binding.written })
        }
        _ => None,
    };
    let mut candidates: Vec<Packed> = bindings.iter().filter_map(candidate).collect();
    candidates.retain(|it| block(it).copies.from && (block(it).copies.to || !it.written));
    candidates.sort_by_key(|it| block(it).used_bytes());
    (2..=candidates.len()).find_map(|count| {
        // An arena takes a binding itself, so a buffer that would be alone in one stays out.
        let smallest = &candidates[..count];
        let members = |written: bool| smallest.iter().filter(|it| it.written == written).count();
        let saved = members(false).saturating_sub(1) + members(true).saturating_sub(1);
        let mut packed: Vec<Packed> =
            smallest.iter().copied().filter(|it| members(it.written) > 1).collect();
        packed.sort_by_key(|it| it.slot.0);
        (bindings.len() - saved <= limit).then_some(packed)
    })
}
