//! The look-back of a onesweep where waits are bounded. A cube that has stopped waiting for a tile counts
//! that tile's digits itself. A pass never overwrites its input, so they are still there.

use impel_core::trace::{
    Atomic, Index, SharedAtomics, Update, Val, Value, Var, for_range, lit, repeat, sync_cube, unit,
    when,
};
use impel_views::Port;

use super::DigitLookBack;
use super::digit_look_back::Walk;
use super::segment_tile::SegmentTile;
use crate::cube::{DigitOwner, broadcast};
use crate::unit::DIGITS;

/// What a cube needs to count another's tile.
pub(super) struct DigitFallback<'a> {
    input: &'a Port,
    digit: &'a dyn Fn(Value) -> Val<u32>,
    counters: SharedAtomics,
    /// The ordinal of the latest tile that any unit has stopped waiting for.
    blocker: Atomic,
}

impl<'a> DigitFallback<'a> {
    /// A barrier must come before [`Self::walk`].
    pub fn new(input: &'a Port, digit: &'a dyn Fn(Value) -> Val<u32>) -> Self {
        let blocker = SharedAtomics::new(1).at(lit(0));
        when(unit().eq(0), || blocker.store(lit(0)));
        Self { input, digit, counters: SharedAtomics::new(DIGITS), blocker }
    }

    /// Finishes the `walks` of the digits that this unit owns. The result says whether the cube has counted
    /// the segment's first tile. The sum of a walk that went past that lacks its digit's start. It includes a
    /// barrier.
    pub fn walk(&self, look_back: &DigitLookBack, own: &SegmentTile, walks: &[Walk]) -> Val<bool> {
        let owner = DigitOwner::new(own.tile.shape);
        let has_counted_first = Var::new(lit(false));
        repeat(|exit| {
            owner.for_each(|n, digit| {
                let Walk { next, is_done, .. } = walks[n];
                when(!is_done.get(), || look_back.walk(walks[n], digit));
                when(!is_done.get(), || _ = self.blocker.update(Update::Max, next.get() + 1));
            });
            sync_cube();
            let ordinal = broadcast(|| self.blocker.update(Update::Swap, lit(0u32)));
            exit.leave_if(ordinal.eq(0));

            let tile = ordinal - 1;
            self.count(own, tile);
            has_counted_first.set(has_counted_first.get() | tile.eq(own.first));
            owner.for_each(|n, digit| {
                let Walk { next, sum, is_done } = walks[n];
                when(!is_done.get() & next.get().eq(tile), || {
                    sum.set(sum.get() + self.counters.at(digit).load());
                    next.set(tile - 1);
                    is_done.set(tile.eq(own.first));
                });
            });
        });
        has_counted_first.get()
    }

    /// Counts the digits of `tile`, which is in the segment of `own` and before it, and so is full. It ends
    /// with a barrier.
    fn count(&self, own: &SegmentTile, tile: Val<u32>) {
        let shape = own.tile.shape;
        let start = own.origin + Index::from(tile - own.first) * shape.tile();
        DigitOwner::new(shape).for_each(|_, digit| self.counters.at(digit).store(lit(0)));
        sync_cube();
        for_range(unit(), lit(shape.tile()), shape.units, |at| {
            self.counters.at((self.digit)(self.input.read(start + at))).fetch_add(lit(1));
        });
        sync_cube();
    }
}
