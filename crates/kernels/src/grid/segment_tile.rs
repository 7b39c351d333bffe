//! The tiles of a radix sort, plain or segmented. A tile never spans two segments.

use impel_core::Shape;
use impel_core::trace::{Index, Traced, Val, lit};
use impel_views::Port;

use crate::cube::Tile;

/// A tile of one segment. `tile.number` counts from the segment's first tile.
pub struct SegmentTile {
    pub tile: Tile,
    /// The index of the segment's first tile among the tiles of all segments.
    pub first: Val<u32>,
    /// Where the segment starts among the items.
    pub origin: Index,
    /// The segment's length.
    pub len: Index,
}

impl SegmentTile {
    /// Tile `number` of `len` items that are one segment.
    pub fn whole(number: Val<u32>, len: Index, shape: Shape) -> Self {
        Self { tile: Tile::new(number, len, shape), first: lit(0), origin: 0.into(), len }
    }

    /// Reads entry `number` of `segment_tiles`: the segment's start, the segment's length, and the
    /// tile's index within the segment.
    pub fn read(segment_tiles: &Port, number: Val<u32>, shape: Shape) -> Self {
        let entry = segment_tiles.read(number.into()).parts(3);
        let [origin, len, rank] = [0, 1, 2].map(|n| Index::from_value(entry[n]));
        let tile = Tile::new(rank.low(), len, shape);
        Self {
            tile: Tile { start: origin + tile.start, ..tile },
            first: number - rank.low(),
            origin,
            len,
        }
    }

    /// The tile's index among the tiles of all segments.
    pub fn number(&self) -> Val<u32> {
        self.tile.number + self.first
    }
}
