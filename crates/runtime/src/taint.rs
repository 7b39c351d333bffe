//! Which blocks depend on a call.

use std::collections::HashMap;

use crate::pool::{Block, BlockId};

/// Once more than this many blocks are tainted, every block counts as tainted.
const MAX_TAINTED: usize = 1 << 16;

/// What the journal needs to know of a call: above all, the blocks that it reads and writes.
#[derive(Clone, Default)]
pub struct Footprint {
    reads: Vec<BlockId>,
    writes: Vec<BlockId>,
    /// How many cubes the call launched, modulo 2^32, if the host knows.
    pub cubes: Option<u32>,
    /// Whether any of its kernels can raise a fault.
    pub can_raise: bool,
}

impl Footprint {
    /// An empty footprint that has room for this many `blocks`.
    pub fn with_room(blocks: usize) -> Self {
        let [reads, writes] = [(); 2].map(|()| Vec::with_capacity(blocks));
        Self { reads, writes, ..Self::default() }
    }

    pub fn note(&mut self, block: &Block, is_written: bool) {
        let id = block.id();
        if !self.reads.contains(&id) {
            self.reads.push(id);
        }
        if is_written && !self.writes(id) {
            self.writes.push(id);
        }
    }

    pub fn writes(&self, block: BlockId) -> bool {
        self.writes.contains(&block)
    }
}

/// The blocks that depend on some calls, each with the number of the call that first tainted it.
#[derive(Clone, Default)]
pub struct Taint(HashMap<BlockId, u64>);

impl Taint {
    /// Whether a call whose number is below `before` has tainted `block`.
    pub fn reaches(&self, block: BlockId, before: u64) -> bool {
        self.0.len() > MAX_TAINTED || self.0.get(&block).is_some_and(|&call| call < before)
    }

    /// Taints the blocks that call `number` wrote.
    pub fn spread(&mut self, number: u64, footprint: &Footprint) {
        footprint.writes.iter().for_each(|&block| self.add(block, number));
    }

    /// [`Self::spread`], if the call read a tainted block.
    pub fn pass_on(&mut self, number: u64, footprint: &Footprint) {
        if footprint.reads.iter().any(|&block| self.reaches(block, number)) {
            self.spread(number, footprint);
        }
    }

    /// Taints all that `other` does.
    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(&block, &number)| self.add(block, number));
    }

    fn add(&mut self, block: BlockId, number: u64) {
        if self.0.len() <= MAX_TAINTED {
            self.0.entry(block).and_modify(|first| *first = number.min(*first)).or_insert(number);
        }
    }
}
