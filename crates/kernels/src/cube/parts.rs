//! A tile that is larger than shared memory. It waits in registers, and is staged a *part* at a time.

use impel_core::trace::{Packets, Traced, Val, Value, choose, lit, sync_cube, when_else};
use impel_core::{Kind, Packing, Shape};
use impel_views::Port;

use super::{PackedTile, Tile, striped};

/// The parts of a tile.
pub enum Parts {
    /// One part, which stays in shared memory.
    Whole(Box<PackedTile>),
    /// Several, which take turns in the same shared memory.
    Held(Box<HeldParts>),
}

/// The parts of a tile that waits in registers.
pub struct HeldParts {
    /// Each part, with this unit's striped items, or the words that they fill if they share words.
    parts: Vec<(PackedTile, Vec<Value>)>,
    /// A partial tile of items that share words is not held, and each part is read from `input` again.
    is_held: Val<bool>,
    input: Port,
}

impl Parts {
    /// Loads `count` equal parts of `tile` from `input`, with all the loads in flight together.
    pub fn load(tile: &Tile, count: u32, input: &Port, operand: &[Kind]) -> Self {
        if count == 1 {
            return Self::Whole(Box::new(PackedTile::load(tile, input, operand)));
        }
        let (is_held, elements) = match Packing::of(&input.kinds).word_items() {
            1 => (lit(true), read_items(tile, input)),
            word_items => {
                let is_full = tile.live.eq(tile.shape.tile());
                (is_full, read_words(tile, input, word_items, is_full))
            }
        };

        let shape = Shape { items: tile.shape.items / count, ..tile.shape };
        let memory = PackedTile::new(&Tile { shape, ..*tile }, input, 1, operand);
        let part = |(n, elements): (u32, &[Value])| {
            let live = tile.live.saturating_sub(lit(n * shape.tile())).min(lit(shape.tile()));
            let start = tile.start + n * shape.tile();
            (memory.reused_for(Tile { shape, start, live, ..*tile }), elements.to_vec())
        };
        let parts = (0..).zip(elements.chunks(elements.len() / count as usize)).map(part).collect();
        Self::Held(Box::new(HeldParts { parts, is_held, input: input.clone() }))
    }

    /// Runs `visit` with each part in shared memory, as it was loaded.
    pub fn map<R>(&self, mut visit: impl FnMut(&PackedTile) -> R) -> Vec<R> {
        match self {
            Self::Whole(part) => vec![visit(part)],
            Self::Held(held) => {
                let stage = |(part, elements): &(PackedTile, Vec<Value>)| {
                    // The part before must be done with the memory.
                    sync_cube();
                    when_else(
                        held.is_held,
                        || part.fill(elements),
                        || part.load_words(&held.input),
                    );
                    sync_cube();
                    visit(part)
                };
                held.parts.iter().map(stage).collect()
            }
        }
    }
}

/// This unit's striped items. The last live item pads the tile.
fn read_items(tile: &Tile, input: &Port) -> Vec<Value> {
    let count = tile.shape.items as usize;
    let read = || Value::join(tile.padded_positions().into_iter().map(|at| input.read(at)));
    choose(tile.live.ne(0), read, || Value::zero(&input.kinds.repeat(count))).parts(count)
}

/// This unit's striped words of `word_items` items, or zeros unless the tile `is_full`.
fn read_words(tile: &Tile, input: &Port, word_items: u32, is_full: Val<bool>) -> Vec<Value> {
    let words = striped(Shape { items: tile.shape.items / word_items, ..tile.shape });
    let read = || {
        let starts = words.iter().map(|&word| tile.start + word * word_items).collect();
        let items = input.read_packets(&Packets { starts, items: word_items });
        Value::join(items.chunks(word_items as usize).map(|word| Value::pack(word).value()))
    };
    choose(is_full, read, || Value::zero(&vec![Kind::U32; words.len()])).parts(words.len())
}
