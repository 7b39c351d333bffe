//! How a tile gets the fold of all tiles before it.

use impel_core::Shape;
use impel_core::trace::{Index, Value, choose, cube_position, unit, when};
use impel_views::{Plan, Port};

use super::LookBack;
use crate::cube::{Retain, Tile};
use crate::unit::{Combine, Maybe};

/// How a kernel's tiles get the fold of those before them.
///
/// Where cubes may wait, one launch with `LookBack` does it. Elsewhere the kernel is launched with
/// `Gather`, the totals are scanned, and it is launched again with `Given`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Carry {
    /// There is one tile.
    Alone,
    /// Tiles publish their totals, and wait for those before them.
    LookBack(LookBack),
    /// Each tile writes its total to this view, and stops there.
    Gather(Plan),
    /// This view has the inclusive scan of the totals.
    Given(Plan),
}

impl Carry {
    /// Runs `work` with this cube's tile, if that is needed. It will read all of that in `views`.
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

    /// What is `wanted`, unless this launch needs only the tiles' totals.
    pub(crate) fn retain(&self, wanted: Retain) -> Retain {
        if let Self::Gather(_) = self { Retain::Nothing } else { wanted }
    }

    /// Takes the tile's `total`, and runs `finish` with the fold of the tiles before it.
    pub(crate) fn with_prefix(
        &self,
        tile: &Tile,
        total: Value,
        op: Combine,
        finish: impl FnOnce(Maybe),
    ) {
        self.announce(tile, total);
        self.after_announcing(tile, total, op, finish);
    }

    /// The first half of [`Self::with_prefix`], which lets later tiles go on.
    pub(crate) fn announce(&self, tile: &Tile, total: Value) {
        if let Self::LookBack(look_back) = self {
            look_back.announce(tile.number, total);
        }
    }

    /// The second half of [`Self::with_prefix`].
    pub(crate) fn after_announcing(
        &self,
        tile: &Tile,
        total: Value,
        op: Combine,
        finish: impl FnOnce(Maybe),
    ) {
        match self {
            Self::Alone => finish(Maybe::none(total)),
            Self::LookBack(look_back) => finish(look_back.prefix(tile.number, total, op)),
            Self::Gather(totals) => {
                when(unit().eq(0), || totals.open().write(tile.number.into(), total))
            }
            Self::Given(scanned) => {
                let present = tile.number.ne(0);
                let value =
                    choose(present, || scanned.open().read((tile.number - 1).into()), || total);
                finish(Maybe { present, value });
            }
        }
    }
}
