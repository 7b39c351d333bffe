//! The tiles of a radix sort, which may be of several segments.

use impel_core::Shape;
use impel_core::trace::{Index, Traced, Val, lit};
use impel_views::Port;

use crate::cube::Tile;

/// A tile, whose own number counts from the start of its segment.
pub struct SegmentTile {
    pub tile: Tile,
    /// The number of its segment's first tile among all.
    pub first: Val<u32>,
    /// Where its segment starts among the items.
    pub origin: Index,
    /// How many items its segment has.
    pub len: Index,
}

impl SegmentTile {
    /// Tile `number` of `len` items that are one segment.
    pub fn whole(number: Val<u32>, len: Index, shape: Shape) -> Self {
        Self { tile: Tile::new(number, len, shape), first: lit(0), origin: 0.into(), len }
    }

    /// Tile `number` of `segment_tiles`, each of which is a segment's start, its length, and a rank in it.
    pub fn read(segment_tiles: &Port, number: Val<u32>, shape: Shape) -> Self {
        let piece = segment_tiles.read(number.into()).parts(3);
        let [origin, len, rank] = [0, 1, 2].map(|n| Index::from_value(piece[n]));
        let tile = Tile::new(rank.low(), len, shape);
        Self {
            tile: Tile { start: origin + tile.start, ..tile },
            first: number - rank.low(),
            origin,
            len,
        }
    }

    /// Its number among all tiles.
    pub fn number(&self) -> Val<u32> {
        self.tile.number + self.first
    }
}
