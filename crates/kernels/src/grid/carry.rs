//! How a tile gets its exclusive prefix: the fold of all tiles before it.

use impel_core::Shape;
use impel_core::trace::{Index, Value, choose, cube_position, unit, when};
use impel_views::{Plan, Port};

use super::LookBack;
use crate::cube::{Retain, Tile};
use crate::unit::{Combine, Maybe};

/// How a kernel's tiles get their exclusive prefixes.
///
/// Where cubes may wait for each other, one launch with `LookBack` is enough. Other devices use
/// reduce-then-scan: a launch with `WriteTotals`, a scan of the tile totals, and a launch with `ReadPrefixes`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Carry {
    /// There is one tile.
    Alone,
    /// Decoupled look-back: each tile publishes its total, and waits for earlier tiles.
    LookBack(LookBack),
    /// Each tile writes its total to this view, and stops there.
    WriteTotals(Plan),
    /// This view holds the inclusive scan of the tile totals.
    ReadPrefixes(Plan),
}

impl Carry {
    /// Runs `work` with this cube's tile of `len` items, unless the tile has no work. `views` are
    /// the inputs that `work` reads in full, and are prefetched.
    pub(crate) fn with_tile(
        &self,
        len: Index,
        shape: Shape,
        views: &[&Port],
        work: impl FnOnce(&Tile),
    ) {
        let number = match self {
            Self::LookBack(look_back) => look_back.claim(),
            _ => cube_position(),
        };
        let tile = Tile::new(number, len, shape);
        tile.prefetch_ahead(len, views);
        when(tile.is_needed(), || work(&tile));
    }

    /// `wanted`, or `Retain::Nothing` if this launch only computes the tile totals.
    pub(crate) fn retain(&self, wanted: Retain) -> Retain {
        if let Self::WriteTotals(_) = self { Retain::Nothing } else { wanted }
    }

    /// Takes the tile's `total`, and runs `finish` with the tile's exclusive prefix. With `WriteTotals`,
    /// `finish` does not run.
    pub(crate) fn with_prefix(
        &self,
        tile: &Tile,
        total: Value,
        op: Combine,
        finish: impl FnOnce(Maybe),
    ) {
        self.publish_total(tile, total);
        self.with_published_prefix(tile, total, op, finish);
    }

    /// The first half of [`Self::with_prefix`]: publishes the total, so that later tiles can
    /// proceed.
    pub(crate) fn publish_total(&self, tile: &Tile, total: Value) {
        if let Self::LookBack(look_back) = self {
            look_back.publish_total(tile.number, total);
        }
    }

    /// The second half of [`Self::with_prefix`]: gets the prefix, and runs `finish` with it.
    pub(crate) fn with_published_prefix(
        &self,
        tile: &Tile,
        total: Value,
        op: Combine,
        finish: impl FnOnce(Maybe),
    ) {
        match self {
            Self::Alone => finish(Maybe::none(total)),
            Self::LookBack(look_back) => finish(look_back.prefix(tile.number, total, op)),
            Self::WriteTotals(totals) => {
                when(unit().eq(0), || totals.open().write(tile.number.into(), total))
            }
            Self::ReadPrefixes(scanned) => {
                let present = tile.number.ne(0);
                let value =
                    choose(present, || scanned.open().read((tile.number - 1).into()), || total);
                finish(Maybe { present, value });
            }
        }
    }
}
