//! The digit offsets of a radix pass by upsweep, scan and downsweep, for devices whose cubes cannot
//! wait for each other.

use impel_core::trace::{Index, Traced, Val, cube_position, when};
use impel_core::{Length, Shape};
use impel_views::{Plan, Port};

use super::segment_tile::SegmentTile;
use crate::cube::{Tile, stride};
use crate::unit::DIGITS;

/// An entry for each digit of each tile: first the tile's count of the digit, and after an
/// exclusive scan its offset. Entries are ordered by segment, then by digit, and then by tile.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct DigitTable {
    /// The entries.
    pub entries: Plan,
    /// How many cubes share the tiles. Without `segment_tiles`, each cube takes one tile.
    pub cubes: Length,
    /// For each tile: the start of its segment, the segment's length, and the tile's index within
    /// the segment. `None` means that all items are one segment.
    pub segment_tiles: Option<Plan>,
}

/// One tile's entries.
pub(super) struct Entries {
    table: Port,
    /// Where the tile's segment starts among the items.
    origin: Index,
    /// The segment's first entry.
    first: Index,
    /// How many tiles the segment has.
    tiles: Index,
    /// The tile's index within its segment.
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
        let table = self.entries.open();
        let cubes = self.cubes.get();
        let run = |segment_tile: SegmentTile, tiles: Index| {
            let first = Index::from(segment_tile.first) * DIGITS;
            let rank = segment_tile.tile.number.into();
            work(
                &segment_tile.tile,
                &Entries { table, origin: segment_tile.origin, first, tiles, rank },
            );
        };
        let Some(segment_tiles) = self.segment_tiles.as_ref().map(Plan::open) else {
            return when(cube_position().lt(cubes.low()), || {
                run(SegmentTile::whole(cube_position(), len, shape), cubes)
            });
        };
        stride(cubes.low(), segment_tiles.len.low(), |number| {
            let segment_tile = SegmentTile::read(&segment_tiles, number, shape);
            let tiles = segment_tile.len.div_ceil(shape.tile());
            run(segment_tile, tiles);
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
