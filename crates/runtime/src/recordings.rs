//! Calls that an application's encoder holds, from their recording until they have run.
//!
//! The application submits them when it likes, so they have no place in the journal's order. A recording
//! has fault records of its own instead, with a word that says whether it has run. The commands end by reading
//! those, so a frame loop that never waits still gets its memory back. A wait reads them too, since
//! nothing else tells whether the encoder was submitted before the wait.

use std::sync::Arc;

use impel_core::Result;

use crate::faults::{FaultRecord, RECORD_WORDS};
use crate::pool::Block;
use crate::ready_list::ReadyList;
use crate::taint::{Footprint, Taint};
use crate::{Command, Context, Place, Readback, Recording};

/// The word of the first record that is set until the commands clear it. No fault has it.
const NOT_RUN: usize = RECORD_WORDS - 1;

/// A fault record for each call of a recording that can raise one, and at least one.
pub struct RecordingRecords {
    block: Block,
    words: usize,
}

impl RecordingRecords {
    pub fn new(context: &Context, calls: &ReadyList) -> Result<Self> {
        let records = calls.calls().filter(|call| call.footprint.can_raise).count();
        let mut words = vec![0u32; RECORD_WORDS * records.max(1)];
        words[NOT_RUN] = 1;
        let block = context.pool().take(4 * words.len() as u64)?;
        context.backend().upload(block.start(), bytemuck::cast_slice(&words))?;
        Ok(Self { block, words: words.len() })
    }

    pub fn place(&self) -> Place<'_> {
        self.block.start()
    }

    pub fn bytes(&self) -> u64 {
        4 * self.words as u64
    }

    pub fn first(&self) -> FaultRecord<'_> {
        FaultRecord { page: &self.block, first_word: 0, must_clear: false }
    }

    /// The recording's first command.
    pub fn mark_as_run(&self) -> Command<'_> {
        Command::Zero { to: Place { offset: 4 * NOT_RUN as u64, ..self.place() }, bytes: 4 }
    }

    fn words_of(&self, read: &dyn Readback) -> Result<Vec<u32>> {
        let mut words = vec![0; self.words];
        read.copy_to(bytemuck::cast_slice_mut(&mut words)).map(|()| words)
    }
}

/// A recorded call that can raise a fault.
pub struct Suspect {
    /// Its number among the journal's calls.
    pub number: u64,
    /// How many cubes it launches, modulo 2^32.
    pub cubes: Option<u32>,
    /// The blocks that a fault of it would taint.
    pub taint: Taint,
}

/// The suspects of a recording, in the order of their records.
#[derive(Default)]
pub struct Suspects(pub Vec<Suspect>);

impl Suspects {
    /// Notes the recording's next call.
    pub fn add(&mut self, number: u64, footprint: &Footprint) {
        self.pass_on(number, footprint);
        if footprint.can_raise {
            let mut taint = Taint::default();
            taint.spread(number, footprint);
            self.0.push(Suspect { number, cubes: footprint.cubes, taint });
        }
    }

    /// Notes a call that may run after the suspects.
    pub fn pass_on(&mut self, number: u64, footprint: &Footprint) {
        self.0.iter_mut().for_each(|suspect| suspect.taint.pass_on(number, footprint));
    }
}

/// A recording that is not known to have run.
pub struct PendingRecording {
    /// The calls, whose blocks stay out of the pool.
    pub calls: ReadyList,
    pub suspects: Suspects,
    records: RecordingRecords,
    recording: Box<dyn Recording>,
    /// The reads of the records that waits have begun.
    reads: Vec<Arc<dyn Readback>>,
}

impl PendingRecording {
    pub fn new(calls: ReadyList, records: RecordingRecords, recording: Box<dyn Recording>) -> Self {
        Self { calls, suspects: Suspects::default(), records, recording, reads: Vec::new() }
    }

    /// Begins a read of the records, for a wait.
    pub fn read(&mut self, context: &Context) -> Result<Arc<dyn Readback>> {
        let read = context.backend().read(self.records.place(), self.records.bytes())?;
        self.reads.push(read.clone());
        Ok(read)
    }

    /// Whether it will never run.
    pub fn is_abandoned(&self) -> bool {
        self.recording.is_abandoned()
    }

    /// The words of its records, if it is known to have run. It does not wait.
    pub fn outcome(&mut self) -> Result<Option<Vec<u32>>> {
        if self.recording.is_done()? {
            return self.records.words_of(&*self.recording).map(Some);
        }
        while let Some(read) = self.reads.first()
            && read.is_done()?
        {
            let words = self.records.words_of(&*self.reads.remove(0))?;
            if words[NOT_RUN] == 0 {
                return Ok(Some(words));
            }
        }
        Ok(None)
    }
}
