//! Handing a command list to the backend.

use std::slice;

use impel_core::Result;
use impel_core::trace::BindingSource;
use web_time::Instant;

use crate::command_list::{BlockNumber, CommandList, Launch, Step};
use crate::faults::{FaultRecord, RECORD_WORDS};
use crate::prepare::Prepared;
use crate::ready_list::{ReadyCall, ReadyList, footprint};
use crate::recordings::{PendingRecording, RecordingRecords};
use crate::{Command, Context, KernelRun, Place, Recording, lock};

impl Context {
    /// Submits the whole list.
    pub(crate) fn submit(&self, ready: &ReadyList) -> Result<()> {
        self.submit_calls(ready, &ready.calls().collect::<Vec<_>>())
    }

    /// Submits and times each step alone, for the handle's profile.
    pub(crate) fn submit_timed(&self, ready: &ReadyList) -> Result<()> {
        let recorder = self.recorder().expect("the handle has a profile");
        let mut all_prepared = ready.prepared().iter();
        for step in &ready.list.steps {
            let Step::Launch(launch) = step else {
                self.submit_step(ready, step, &[])?;
                continue;
            };
            let prepared = all_prepared.next().expect("each launch is prepared");
            let key = prepared.arenas.as_ref().map_or(&launch.key, |arenas| &arenas.key);
            let source = self.shared_backend().source(key)?;
            self.backend().sync()?;
            let start = Instant::now();
            self.submit_step(ready, step, slice::from_ref(prepared))?;
            self.backend().sync()?;
            let time = start.elapsed();
            let cubes = self.cubes_launched(ready, launch)?;
            let name = key.kernel.name();
            lock(recorder).push(KernelRun { name, cubes, units: key.target.units, time, source });
        }
        Ok(())
    }

    /// How many cubes a launch that has just run had.
    fn cubes_launched(&self, ready: &ReadyList, launch: &Launch) -> Result<usize> {
        let Some(block) = launch.indirect else { return Ok(launch.cubes) };
        let mut grid = [0u32; 2];
        self.backend()
            .download(ready.list.blocks[block].start(), bytemuck::cast_slice_mut(&mut grid))?;
        Ok(grid[0] as usize * grid[1] as usize)
    }

    fn submit_step(&self, ready: &ReadyList, step: &Step, prepared: &[Prepared]) -> Result<()> {
        let steps = slice::from_ref(step);
        let mut footprint = footprint(&ready.list, steps, prepared);
        // The launch that writes a grid counts the cubes that the indirect launch skips. So the host knows
        // only the sum of their two counts.
        let is_grid = |&block: &BlockNumber| {
            let launches_from =
                |step: &Step| matches!(step, Step::Launch(it) if it.indirect == Some(block));
            ready.list.steps.iter().any(launches_from)
        };
        if matches!(step, Step::Launch(it) if it.indirect.is_some() || it.buffers.iter().any(is_grid))
        {
            footprint.cubes = None;
        }
        self.submit_calls(ready, &[ReadyCall { steps, prepared, footprint: &footprint }])
    }

    fn submit_calls(&self, ready: &ReadyList, calls: &[ReadyCall]) -> Result<()> {
        self.journal().submit(self, ready.thread, calls, |record| {
            let mut encoder = Encoder::new(&ready.list, record);
            calls.iter().for_each(|&call| encoder.add(call));
            // SAFETY: a kernel reaches buffers only through views, which bound each position by the
            // length that was bound with the buffer, and through scratch that its primitive sized.
            unsafe { self.backend().submit(&encoder.commands) }
        })?;
        self.count(1, calls.iter().map(|call| call.prepared.len()).sum());
        Ok(())
    }

    /// Gives the whole list to `encode`, and keeps its blocks until it has run: see [`Self::record`].
    pub(crate) fn encode(
        &self,
        ready: ReadyList,
        encode: impl FnOnce(&[Command], Place, u64) -> Result<Box<dyn Recording>>,
    ) -> Result<()> {
        let records = RecordingRecords::new(self, &ready)?;
        let mut encoder = Encoder::new(&ready.list, Some(records.first()));
        encoder.commands.push(records.mark_as_run());
        ready.calls().for_each(|call| encoder.add(call));
        let recording = encode(&encoder.commands, records.place(), records.bytes())?;
        self.count(0, ready.prepared().len());
        self.journal().add_recording(self, PendingRecording::new(ready, records, recording))
    }
}

/// Turns steps into a backend's commands.
struct Encoder<'a> {
    list: &'a CommandList,
    /// The record of the next call that can raise a fault. Those of later ones follow it.
    record: Option<FaultRecord<'a>>,
    commands: Vec<Command<'a>>,
}

impl<'a> Encoder<'a> {
    fn new(list: &'a CommandList, record: Option<FaultRecord<'a>>) -> Self {
        let mut commands = Vec::with_capacity(list.steps.len() + 1);
        if let Some(FaultRecord { page, must_clear: true, .. }) = record {
            commands.push(Command::Zero { to: page.start(), bytes: page.used_bytes() });
        }
        Self { list, record, commands }
    }

    fn add(&mut self, call: ReadyCall<'a>) {
        let blocks = &self.list.blocks;
        let mut prepared = call.prepared.iter();
        for step in call.steps {
            match *step {
                Step::Zero { to, bytes } => {
                    self.commands.push(Command::Zero { to: blocks[to].start(), bytes });
                }
                Step::Copy { from, to, offset, bytes } => {
                    let to = Place { offset, ..blocks[to].start() };
                    self.commands.push(Command::Copy { from: blocks[from].start(), to, bytes });
                }
                Step::Launch(ref launch) => {
                    self.launch(launch, prepared.next().expect("each launch is prepared"));
                }
            }
        }
        if let Some(record) = self.record.as_mut().filter(|_| call.footprint.can_raise) {
            record.first_word += RECORD_WORDS as u32;
        }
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
            self.commands.push(Command::Copy { from: block.start(), to: copy, bytes });
            if packed.written {
                copies_back.push(Command::Copy { from: copy, to: block.start(), bytes });
            }
        }
        words.push(self.record.map_or(0, |record| record.first_word));

        let mut buffers = Vec::with_capacity(compiled.bindings.len());
        for binding in &compiled.bindings {
            buffers.push(match binding.source {
                BindingSource::Argument(slot) => argument(slot).memory(),
                BindingSource::Arena { written } => arena(written).memory(),
                BindingSource::Faults => {
                    self.record.expect("a call that can raise has a record").page.memory()
                }
                BindingSource::Tables => compiled.tables.as_ref().expect("they were uploaded"),
            });
        }
        let program = compiled.program.as_ref().expect("a prepared kernel fits the bindings");
        let indirect = launch.indirect.map(|grid| list.blocks[grid].memory());
        self.commands.push(Command::Launch {
            program,
            cubes: launch.grid,
            indirect,
            buffers,
            words,
        });
        self.commands.append(&mut copies_back);
    }
}
