//! Handing a command list to the backend.

use std::slice;
use std::time::Instant;

use impel_core::Result;
use impel_core::trace::BindingSource;

use crate::command_list::{CommandList, Launch, Step};
use crate::faults::{FaultRecord, Footprint};
use crate::pool::Block;
use crate::prepare::Prepared;
use crate::{Command, Context, KernelRun, Place, lock};

impl Context {
    /// Compiles the missing kernels, and only then submits the whole list. So an error in compiling
    /// comes before any write.
    pub(crate) fn submit(&self, list: CommandList) -> Result<()> {
        let prepared = self.prepare(&list)?;
        let Some(recorder) = self.recorder() else {
            return self.submit_steps(&list, &list.steps, &prepared);
        };
        // A profile submits and times each step alone.
        let mut prepared = prepared.iter();
        for step in &list.steps {
            let Step::Launch(launch) = step else {
                self.submit_steps(&list, slice::from_ref(step), &[])?;
                continue;
            };
            let ready = prepared.next().expect("each launch is prepared");
            let key = ready.arenas.as_ref().map_or(&launch.key, |arenas| &arenas.key);
            let source = self.shared_backend().source(key)?;
            self.backend().sync()?;
            let start = Instant::now();
            self.submit_steps(&list, slice::from_ref(step), slice::from_ref(ready))?;
            self.backend().sync()?;
            lock(recorder).push(KernelRun {
                name: key.kernel.name(),
                cubes: launch.cubes,
                units: key.target.units,
                time: start.elapsed(),
                source,
            });
        }
        Ok(())
    }

    fn submit_steps(
        &self,
        list: &CommandList,
        steps: &[Step],
        prepared: &[Prepared],
    ) -> Result<()> {
        let can_raise = |launch: &Prepared| {
            launch.compiled.bindings.iter().any(|binding| binding.source == BindingSource::Faults)
        };
        let submit = |record: Option<FaultRecord>| {
            let mut encoder = Encoder::new(list, record);
            let mut prepared = prepared.iter();
            for step in steps {
                match *step {
                    Step::Zero { to, bytes } => encoder.zero(&list.blocks[to], bytes),
                    Step::Copy { from, to, bytes } => {
                        encoder.copy(&list.blocks[from], &list.blocks[to], bytes);
                    }
                    Step::Launch(ref launch) => {
                        encoder.launch(launch, prepared.next().expect("each launch is prepared"));
                    }
                }
            }
            // SAFETY: a kernel reaches buffers only through views, which bound each position by the
            // length that was bound with the buffer, and through scratch that its primitive sized.
            unsafe { self.backend().submit(&encoder.commands) }.map(|()| encoder.footprint)
        };
        self.journal().submit(self, prepared.iter().any(can_raise), submit)?;
        self.count_submission(prepared.len());
        Ok(())
    }
}

/// Turns steps into a backend's commands, and notes which blocks they read and write.
struct Encoder<'a> {
    list: &'a CommandList,
    record: Option<FaultRecord<'a>>,
    commands: Vec<Command<'a>>,
    footprint: Footprint,
}

impl<'a> Encoder<'a> {
    fn new(list: &'a CommandList, record: Option<FaultRecord<'a>>) -> Self {
        let mut commands = Vec::with_capacity(list.steps.len() + 1);
        if let Some(FaultRecord { page, must_clear: true, .. }) = record {
            commands.push(Command::Zero { to: page.start(), bytes: page.used_bytes() });
        }
        Self { list, record, commands, footprint: Footprint::default() }
    }

    fn zero(&mut self, to: &'a Block, bytes: u64) {
        self.footprint.note(to, true);
        self.commands.push(Command::Zero { to: to.start(), bytes });
    }

    fn copy(&mut self, from: &'a Block, to: &'a Block, bytes: u64) {
        self.footprint.note(from, false);
        self.footprint.note(to, true);
        self.commands.push(Command::Copy { from: from.start(), to: to.start(), bytes });
    }

    fn launch(&mut self, launch: &'a Launch, Prepared { compiled, arenas }: &'a Prepared) {
        let list = self.list;
        let argument = |slot: impel_core::Slot| &*list.blocks[launch.buffers[slot.0]];
        let arena = |written: bool| {
            let block = arenas.as_ref().and_then(|it| it.blocks[usize::from(written)].as_ref());
            block.expect("each packed buffer has an arena")
        };
        // The launch's values are followed by the offset of each packed buffer, and last by the
        // position of the call's fault record.
        let mut words = Vec::with_capacity(launch.words.len() + 1);
        words.extend_from_slice(&launch.words);
        let mut copies_back = Vec::new();
        for (packed, &offset) in
            arenas.iter().flat_map(|it| it.key.target.packed.iter().zip(&it.offsets))
        {
            let block = argument(packed.slot);
            let bytes = block.used_bytes();
            let copy = Place { offset, ..arena(packed.written).start() };
            words.push((offset / 4) as u32);
            self.footprint.note(block, packed.written);
            self.commands.push(Command::Copy { from: block.start(), to: copy, bytes });
            if packed.written {
                copies_back.push(Command::Copy { from: copy, to: block.start(), bytes });
            }
        }
        words.push(self.record.map_or(0, |record| record.first_word));

        let mut buffers = Vec::with_capacity(compiled.bindings.len());
        for binding in &compiled.bindings {
            let block = match binding.source {
                BindingSource::Argument(slot) => {
                    self.footprint.note(argument(slot), binding.written);
                    argument(slot)
                }
                BindingSource::Arena { written } => arena(written),
                BindingSource::Faults => {
                    self.record.expect("a call that can raise has a record").page
                }
            };
            buffers.push(block.memory());
        }
        let program = compiled.program.as_ref().expect("a prepared kernel fits the bindings");
        self.footprint.cubes = self.footprint.cubes.wrapping_add(launch.grid[0] * launch.grid[1]);
        self.commands.push(Command::Launch { program, cubes: launch.grid, buffers, words });
        self.commands.append(&mut copies_back);
    }
}
