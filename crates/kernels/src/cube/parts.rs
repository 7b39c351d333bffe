//! A tile that is larger than shared memory. It waits in registers, and is staged a *part* at a time.

use impel_core::trace::{Value, choose, lit, sync_cube};
use impel_core::{Kind, Shape};
use impel_views::Port;

use super::{PackedTile, Tile, striped};

/// The parts of a tile.
pub enum Parts {
    /// One part, which stays in shared memory.
    Whole(Box<PackedTile>),
    /// Several, each with this unit's striped items. They take turns in the same shared memory.
    Held(Vec<(PackedTile, Vec<Value>)>),
}

impl Parts {
    /// Loads `count` equal parts of `tile` from `input`, with all the loads in flight together. If there are
    /// several, no items may share a word.
    pub fn load(tile: &Tile, count: u32, input: &Port, operand: &[Kind]) -> Self {
        if count == 1 {
            return Self::Whole(Box::new(PackedTile::load(tile, input, operand)));
        }
        let positions = striped(tile.shape);
        let read = || {
            Value::join(positions.iter().map(|at| input.read(tile.start + at.min(tile.live - 1))))
        };
        let nothing = || Value::zero(&input.kinds.repeat(positions.len()));
        let items = choose(tile.live.ne(0), read, nothing).parts(positions.len());

        let shape = Shape { items: tile.shape.items / count, ..tile.shape };
        let memory = PackedTile::new(&Tile { shape, ..*tile }, input, operand);
        let part = |(n, items): (u32, &[Value])| {
            let live = tile.live.saturating_sub(lit(n * shape.tile())).min(lit(shape.tile()));
            let start = tile.start + n * shape.tile();
            (memory.reused_for(Tile { shape, start, live, ..*tile }), items.to_vec())
        };
        Self::Held((0..).zip(items.chunks(shape.items as usize)).map(part).collect())
    }

    /// Runs `visit` with each part in shared memory, as it was loaded.
    pub fn map<R>(&self, mut visit: impl FnMut(&PackedTile) -> R) -> Vec<R> {
        match self {
            Self::Whole(part) => vec![visit(part)],
            Self::Held(parts) => {
                let stage = |(part, items): &(PackedTile, Vec<Value>)| {
                    // The part before must be done with the memory.
                    sync_cube();
                    part.fill(items);
                    visit(part)
                };
                parts.iter().map(stage).collect()
            }
        }
    }
}
