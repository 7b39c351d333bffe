//! Calls whose kernels are all compiled: one call, or those of a batch or a recording.

use std::thread::{self, ThreadId};

use impel_core::trace::BindingSource;

use crate::command_list::{BlockNumber, CommandList, Step};
use crate::pool::BlockId;
use crate::prepare::Prepared;
use crate::taint::Footprint;

/// The commands of some calls, ready to be submitted together.
pub struct ReadyList {
    pub list: CommandList,
    /// One for each launch.
    prepared: Vec<Prepared>,
    calls: Vec<CallSummary>,
    /// The thread that built it.
    pub thread: ThreadId,
}

/// One call's share of a [`ReadyList`]. Its footprint is taken at once, since a later call may reuse its
/// scratch under another id.
struct CallSummary {
    steps: usize,
    launches: usize,
    footprint: Footprint,
}

/// Steps whose faults are told apart from those of other steps.
#[derive(Clone, Copy)]
pub struct ReadyCall<'a> {
    pub steps: &'a [Step],
    /// One for each launch.
    pub prepared: &'a [Prepared],
    pub footprint: &'a Footprint,
}

impl ReadyList {
    pub fn empty() -> Self {
        let thread = thread::current().id();
        Self { list: CommandList::default(), prepared: Vec::new(), calls: Vec::new(), thread }
    }

    pub fn of_call(list: CommandList, prepared: Vec<Prepared>) -> Self {
        let footprint = footprint(&list, &list.steps, &prepared);
        let call = CallSummary { steps: list.steps.len(), launches: prepared.len(), footprint };
        Self { list, prepared, calls: vec![call], thread: thread::current().id() }
    }

    pub fn append(&mut self, later: Self) {
        self.list.append(later.list);
        self.prepared.extend(later.prepared);
        self.calls.extend(later.calls);
    }

    pub fn holds(&self, block: BlockId) -> bool {
        self.list.blocks.iter().any(|held| held.id() == block)
    }

    pub fn prepared(&self) -> &[Prepared] {
        &self.prepared
    }

    pub fn calls(&self) -> impl Iterator<Item = ReadyCall<'_>> {
        let mut steps = &self.list.steps[..];
        let mut prepared = &self.prepared[..];
        self.calls.iter().map(move |call| ReadyCall {
            steps: steps.split_off(..call.steps).expect("the list has each call's steps"),
            prepared: prepared.split_off(..call.launches).expect("and its launches"),
            footprint: &call.footprint,
        })
    }
}

/// For each of `steps`, the blocks that it uses, each with whether it writes to it.
pub fn used_blocks(
    steps: &[Step],
    prepared: &[Prepared],
) -> impl Iterator<Item = impl Iterator<Item = (BlockNumber, bool)>> {
    let mut prepared = prepared.iter();
    steps.iter().map(move |step| {
        let (read, written, launch) = match step {
            Step::Zero { to, .. } => (None, Some((*to, true)), None),
            Step::Copy { from, to, .. } => (Some((*from, false)), Some((*to, true)), None),
            Step::Launch(launch) => {
                (None, None, Some((launch, prepared.next().expect("each launch is prepared"))))
            }
        };
        let arguments = launch.into_iter().flat_map(|(launch, prepared)| {
            prepared.arguments().map(|(slot, is_written)| (launch.buffers[slot.0], is_written))
        });
        read.into_iter().chain(written).chain(arguments)
    })
}

/// The footprint of some `steps` of `list`.
pub fn footprint(list: &CommandList, steps: &[Step], prepared: &[Prepared]) -> Footprint {
    let mut footprint = Footprint::with_room(list.blocks.len());
    for (block, is_written) in used_blocks(steps, prepared).flatten() {
        footprint.note(&list.blocks[block], is_written);
    }
    let cubes = steps.iter().map(|step| match step {
        Step::Launch(launch) => launch.grid[0] * launch.grid[1],
        _ => 0,
    });
    footprint.cubes = Some(cubes.fold(0, u32::wrapping_add));
    let mut bindings = prepared.iter().flat_map(|launch| &launch.compiled.bindings);
    footprint.can_raise = bindings.any(|binding| binding.source == BindingSource::Faults);
    footprint
}
