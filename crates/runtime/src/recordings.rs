//! Calls that an application's encoder holds, from their recording until they have run.
//!
//! The application submits them when it likes, so they have no place in the journal's order. Each has a
//! fault record of its own instead, with a word that says whether it has run. The commands end by reading
//! that record, so a frame loop that never waits still gets its memory back. A wait reads it too, since
//! nothing else tells whether the encoder was submitted before the wait.

use std::sync::Arc;
use std::thread::ThreadId;

use impel_core::Result;

use crate::faults::{FaultRecord, RECORD_WORDS};
use crate::pool::Block;
use crate::prepare::ReadyList;
use crate::taint::Taint;
use crate::{Command, Context, Place, Readback, Recording};

/// The word of a record that is set until the commands clear it. No fault has it.
const NOT_RUN: usize = RECORD_WORDS - 1;

type Words = [u32; RECORD_WORDS];

/// The fault record of one recording.
pub struct RecordingRecord(Block);

impl RecordingRecord {
    pub const BYTES: u64 = size_of::<Words>() as u64;

    pub fn new(context: &Context) -> Result<Self> {
        let block = context.pool().take(Self::BYTES)?;
        let mut words = Words::default();
        words[NOT_RUN] = 1;
        context.backend().upload(block.start(), bytemuck::cast_slice(&words))?;
        Ok(Self(block))
    }

    pub fn place(&self) -> Place<'_> {
        self.0.start()
    }

    pub fn for_kernels(&self) -> FaultRecord<'_> {
        FaultRecord { page: &self.0, first_word: 0, must_clear: false }
    }

    /// The recording's first command.
    pub fn mark_as_run(&self) -> Command<'_> {
        Command::Zero { to: Place { offset: 4 * NOT_RUN as u64, ..self.place() }, bytes: 4 }
    }
}

/// A recording that is not known to have run.
pub struct PendingRecording {
    /// Its number among the journal's calls.
    pub number: u64,
    /// How many cubes it launches, modulo 2^32.
    pub cubes: u32,
    /// The blocks that a fault of it would taint.
    pub taint: Taint,
    /// The calls, whose blocks stay out of the pool.
    calls: ReadyList,
    record: RecordingRecord,
    recording: Box<dyn Recording>,
    /// The reads of the record that waits have begun.
    reads: Vec<Arc<dyn Readback>>,
}

impl PendingRecording {
    pub fn new(
        calls: ReadyList,
        record: RecordingRecord,
        recording: Box<dyn Recording>,
        cubes: u32,
    ) -> Self {
        Self {
            number: 0,
            cubes,
            taint: Taint::default(),
            calls,
            record,
            recording,
            reads: Vec::new(),
        }
    }

    pub fn thread(&self) -> ThreadId {
        self.calls.thread
    }

    /// Begins a read of the record, for a wait.
    pub fn read(&mut self, context: &Context) -> Result<Arc<dyn Readback>> {
        let read = context.backend().read(self.record.place(), RecordingRecord::BYTES)?;
        self.reads.push(read.clone());
        Ok(read)
    }

    /// Whether it will never run.
    pub fn is_abandoned(&self) -> bool {
        self.recording.is_abandoned()
    }

    /// Its record, if it is known to have run. It does not wait.
    pub fn outcome(&mut self) -> Result<Option<Words>> {
        if self.recording.is_done()? {
            return words_of(&*self.recording).map(Some);
        }
        while let Some(read) = self.reads.first()
            && read.is_done()?
        {
            let words = words_of(&*self.reads.remove(0))?;
            if words[NOT_RUN] == 0 {
                return Ok(Some(words));
            }
        }
        Ok(None)
    }
}

fn words_of(read: &dyn Readback) -> Result<Words> {
    let mut words = Words::default();
    read.copy_to(bytemuck::cast_slice_mut(&mut words)).map(|()| words)
}
