//! How a tile gets its exclusive prefix: the fold of all tiles before it.

use impel_core::Shape;
use impel_core::trace::{
    Index, Val, Value, Var, choose, cube_position, lit, repeat, select, sync_cube, unit, when,
    without_hoisting,
};
use impel_views::{Plan, Port};

use super::look_back::NO_BLOCKER;
use super::{LookBack, Waiting};
use crate::cube::{Retain, Tile};
use crate::unit::{Combine, Maybe};

/// How a kernel's tiles get their exclusive prefixes.
///
/// One launch with `LookBack` is enough. That needs planes, and where waits are bounded, an input that the
/// launch does not overwrite. The alternative is reduce-then-scan: a launch with `WriteTotals`, a scan of the tile totals, and a launch with `ReadPrefixes`.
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

/// A tile's link to the tiles before it.
pub(crate) struct Link<'a> {
    carry: &'a Carry,
    number: Val<u32>,
    /// Whether the tile is this cube's own, and not a blocker of it.
    is_own: Val<bool>,
    /// Set to the blocker of the tile's look-back.
    blocker: Var<Val<u32>>,
}

impl Carry {
    /// Runs `work` with this cube's tile of `len` items, unless the tile has no work. `views` are
    /// the inputs that `work` reads in full, and are prefetched.
    ///
    /// `work` may also run with the tile's blockers, and then with the tile again. So it must write only
    /// within [`Link::with_prefix`].
    pub(crate) fn with_tile(
        &self,
        len: Index,
        shape: Shape,
        views: &[&Port],
        work: impl FnOnce(&Tile, &Link),
    ) {
        let own = match self {
            Self::LookBack(look_back) => look_back.claim(|| len.div_ceil(shape.tile()).low()),
            _ => cube_position(),
        };
        Tile::new(own, len, shape).prefetch_ahead(len, views);
        // Runs `work` with tile `number`, and returns its blocker.
        let attempt = |number: Val<u32>, is_own: Val<bool>| {
            let tile = Tile::new(number, len, shape);
            let link = Link { carry: self, number, is_own, blocker: Var::new(lit(NO_BLOCKER)) };
            when(tile.is_needed(), || work(&tile, &link));
            link.blocker.get()
        };
        let Self::LookBack(LookBack { waiting: Waiting::Bounded { .. }, .. }) = self else {
            attempt(own, lit(true));
            return;
        };

        // A blocker is an earlier tile, and one whose own attempt ends never blocks again. So this loop ends.
        let next = Var::new(own);
        repeat(|exit| {
            let number = next.get();
            let blocker = without_hoisting(number, || attempt(number, number.eq(own)));
            exit.leave_if(number.eq(own) & blocker.eq(NO_BLOCKER));
            next.set(select(blocker.eq(NO_BLOCKER), own, blocker));
            // The next attempt reuses shared memory.
            sync_cube();
        });
    }

    /// `wanted`, or `Retain::Nothing` if this launch only computes the tile totals.
    pub(crate) fn retain(&self, wanted: Retain) -> Retain {
        if let Self::WriteTotals(_) = self { Retain::Nothing } else { wanted }
    }
}

impl Link<'_> {
    /// Takes the tile's `total`, and runs `finish` with the tile's exclusive prefix. In all the launches
    /// of a kernel, `finish` runs once for each tile.
    pub fn with_prefix(&self, total: Value, op: Combine, finish: impl FnOnce(Maybe)) {
        let number = self.number;
        match self.carry {
            Carry::Alone => finish(Maybe::none(total)),
            Carry::LookBack(look_back) => {
                look_back.publish_total(number, total);
                let (prefix, blocker) = look_back.prefix(number, total, op);
                self.blocker.set(blocker);
                when(self.is_own & blocker.eq(NO_BLOCKER), || finish(prefix));
            }
            Carry::WriteTotals(totals) => {
                when(unit().eq(0), || totals.open().write(number.into(), total))
            }
            Carry::ReadPrefixes(scanned) => {
                let present = number.ne(0);
                let value = choose(present, || scanned.open().read((number - 1).into()), || total);
                finish(Maybe { present, value });
            }
        }
    }
}
