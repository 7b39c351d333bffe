//! The table from which the tiles of a radix pass learn their places, where they cannot wait for
//! each other or belong to several segments.

use impel_core::trace::{Index, Traced, Val, cube_position, when};
use impel_core::{Length, Shape};
use impel_views::{Plan, Port};

use crate::cube::{Tile, stride};
use crate::unit::DIGITS;

/// An entry for each digit of each tile: first its count, and after an exclusive scan its place.
/// Entries lie segment by segment, then digit by digit, and then tile by tile.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct DigitTable {
    /// The entries.
    pub entries: Plan,
    /// How many cubes share the tiles. If there are no `pieces`, each has one.
    pub cubes: Length,
    /// For each tile, where its segment starts, that segment's length, and the tile's rank in it.
    /// Without these, all items are one segment.
    pub pieces: Option<Plan>,
}

/// One tile's entries.
pub(super) struct Entries {
    table: Port,
    /// Where the tile's segment starts among the items.
    origin: Index,
    /// The segment's first entry.
    first: Index,
    tiles: Index,
    rank: Index,
}

impl DigitTable {
    /// Runs `work` with each of this cube's tiles of `len` items.
    pub(super) fn for_each_tile(
        &self,
        len: Index,
        shape: Shape,
        work: impl FnOnce(&Tile, &Entries),
    ) {
        let (table, cubes, zero) = (self.entries.open(), self.cubes.get(), Index::from(0));
        let Some(pieces) = self.pieces.as_ref().map(Plan::open) else {
            let entries = Entries {
                table,
                origin: zero,
                first: zero,
                tiles: cubes,
                rank: cube_position().into(),
            };
            return when(entries.rank.lt(cubes), || {
                work(&Tile::new(cube_position(), len, shape), &entries)
            });
        };
        stride(cubes.low(), pieces.len.low(), |number| {
            let piece = pieces.read(number.into()).parts(3);
            let [origin, len, rank] = [0, 1, 2].map(|n| Index::from_value(piece[n]));
            let (tile, first) =
                (Tile::new(rank.low(), len, shape), (Index::from(number) - rank) * DIGITS);
            let entries = Entries { table, origin, first, tiles: len.div_ceil(shape.tile()), rank };
            work(&Tile { start: origin + tile.start, ..tile }, &entries);
        });
    }
}

impl Entries {
    fn position(&self, digit: Val<u32>) -> Index {
        self.first + self.tiles * digit + self.rank
    }

    pub fn set_count(&self, digit: Val<u32>, count: Val<u32>) {
        self.table.write(self.position(digit), count.value().cast(self.table.kinds[0]));
    }

    /// The output position of the tile's first item with `digit`.
    pub fn start(&self, digit: Val<u32>) -> Index {
        let place = |entry: Index| Index::from_value(self.table.read(entry));
        place(self.position(digit)) - place(self.first) + self.origin
    }
}
