//! Decoupled look-back, with an order of operations that does not depend on timing.
//!
//! Tiles form groups of one plane's width. A tile's exclusive prefix is the fold of the groups
//! before its own, and then of the earlier tiles in its group. Two planes compute these at the same
//! time:
//!
//! - The first plane waits for the totals of the group's earlier tiles and scans them, always in
//!   the same tree. The last tile of a group thereby has the group's total, and publishes it.
//! - The second plane finds the nearest group whose inclusive prefix is published, and folds the
//!   later groups' totals onto it from left to right. Wherever it starts, the result is the serial
//!   fold of the groups.
//!
//! So floats give the same bits on every run, and one read sees a thousand tiles back.
//!
//! A look-back that stops waiting names a *blocker*: an earlier tile, which has yet to publish something
//! that it needs. Any cube can do that tile's part, and publishes the same bits.

use impel_core::trace::{
    Atomic, Index, SharedItems, Val, Value, Var, ballot, choose, for_range, lane, lit, plane_width,
    select, shuffle, sync_cube, unit, when,
};
use impel_core::{Kind, Length, Slot};

use super::Waiting;
use crate::cube::broadcast;
use crate::plane::plane_scan;
use crate::unit::{Combine, Maybe};

/// The words before the first cell. The ticket counter has a cache line to itself.
const HEADER: u32 = 32;

/// Set in each word of a cell once it is written.
const WRITTEN: u32 = 1 << 31;

/// Scratch that starts as zeros: a ticket counter, a cell for each tile's total, and then a cell for
/// each group's total and one for its inclusive prefix.
///
/// A cell is a tile status that is written once. Atomics order no other memory, so every word of a
/// cell has its own `WRITTEN` bit. The payload bits that these flags displace are gathered in extra
/// words.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct LookBack {
    /// The scratch.
    pub state: Slot,
    /// How many tiles the scratch was sized for.
    pub tiles: Length,
    /// How long a tile waits for others.
    pub waiting: Waiting,
}

/// The blocker of a look-back that has ended.
pub(super) const NO_BLOCKER: u32 = u32::MAX;

fn cell_words(payload: usize) -> usize {
    payload + payload.div_ceil(31)
}

impl LookBack {
    /// The words of scratch for `tiles` totals with these leaves, on planes of `width` units.
    pub fn words(tiles: usize, kinds: &[Kind], width: u32) -> usize {
        let cells = tiles + 2 * tiles.div_ceil(width as usize);
        HEADER as usize + cells * cell_words(Kind::total_words(kinds))
    }

    /// Takes this cube's one of `tiles` from the ticket counter. Tiles go out in the order that cubes
    /// start, so a cube waits only for cubes that are running.
    pub(crate) fn claim(&self, tiles: impl FnOnce() -> Val<u32>) -> Val<u32> {
        self.waiting.tile(broadcast(|| self.state.atomic(0.into()).fetch_add(lit(1))), tiles)
    }

    /// Publishes the `total` of `tile`.
    pub(crate) fn publish_total(&self, tile: Val<u32>, total: Value) {
        when(unit().eq(0), || self.publish(tile.into(), total));
    }

    /// Waits for the exclusive prefix of `tile`, which must have published its `total`. It also returns
    /// the blocker, and unless that is [`NO_BLOCKER`] the prefix is undefined.
    pub(crate) fn prefix(&self, tile: Val<u32>, total: Value, op: Combine) -> (Maybe, Val<u32>) {
        let width = plane_width();
        let kinds = total.kinds();
        let group = tile / width;
        let index_in_group = tile % width;
        let prefixes = SharedItems::new(3, Kind::total_words(&kinds));
        let [earlier_groups, earlier_tiles, through_here] = [0, 1, 2].map(lit);
        // The blocker that each of the two planes has found.
        let blockers = (self.waiting != Waiting::Unbounded).then(|| SharedItems::new(2, 1));
        let report = |plane: u32, blocker: Val<u32>| {
            blockers.inspect(|blockers| when(lane().eq(0), || blockers.set(lit(plane), blocker)));
        };

        when(unit().lt(width), || {
            let (inclusive, blocker) = self.scan_group(tile, total, op);
            when((lane() + 1).eq(index_in_group), || prefixes.set(earlier_tiles, inclusive));
            when(lane().eq(index_in_group), || prefixes.set(through_here, inclusive));
            report(0, blocker);
        });
        when((unit() / width).eq(1), || {
            report(1, lit(NO_BLOCKER));
            when(group.ne(0), || {
                let (fold, blocker) = self.fold_groups(group, &kinds, op);
                when(lane().eq(0), || prefixes.set(earlier_groups, fold));
                report(1, blocker);
            });
        });
        sync_cube();
        let earliest =
            |blockers: SharedItems| broadcast(|| blockers.word(lit(0)).min(blockers.word(lit(1))));
        let blocker = blockers.map_or(lit(NO_BLOCKER), earliest);

        let groups = Maybe { present: group.ne(0), value: prefixes.get(&kinds, earlier_groups) };
        when(unit().eq(0) & index_in_group.eq(width - 1) & blocker.eq(NO_BLOCKER), || {
            let inclusive = groups.then(Maybe::some(prefixes.get(&kinds, through_here)), op);
            self.publish(self.group_total(group) + 1, inclusive.value);
        });
        let tiles =
            Maybe { present: index_in_group.ne(0), value: prefixes.get(&kinds, earlier_tiles) };
        let prefix =
            choose(blocker.eq(NO_BLOCKER), || groups.then(tiles, op), || Maybe::none(total));
        (prefix, blocker)
    }

    /// `condition`, which cannot fail to hold after a wait that has no bound.
    fn after_wait(&self, condition: impl FnOnce() -> Val<bool>) -> Val<bool> {
        if self.waiting == Waiting::Unbounded { lit(true) } else { condition() }
    }

    /// The inclusive scan of the totals of `tile`'s group, one tile to a lane, up to `tile` itself, and the
    /// blocker of that scan.
    fn scan_group(&self, tile: Val<u32>, total: Value, op: Combine) -> (Value, Val<u32>) {
        let width = plane_width();
        let index_in_group = tile % width;
        let first_tile = tile - index_in_group;

        let lane_total = Var::new(total);
        let missing = Var::new(lit(0u32));
        self.waiting.spin(|exit| {
            let cell =
                self.load_cell((first_tile + lane().min(index_in_group)).into(), &total.kinds());
            lane_total.set(cell.value);
            missing.set(ballot(lane().lt(index_in_group) & !cell.present));
            exit.leave_if(missing.get().eq(0));
            lit(true)
        });
        let has_all = self.after_wait(|| missing.get().eq(0));
        let totals = select(lane().lt(index_in_group), lane_total.get(), total);
        let inclusive = plane_scan(totals, lane().le(index_in_group) & has_all, width, op);
        when(lane().eq(index_in_group) & index_in_group.eq(width - 1) & has_all, || {
            self.publish(self.group_total(tile / width), inclusive)
        });
        (inclusive, select(has_all, lit(NO_BLOCKER), first_tile + missing.get().trailing_zeros()))
    }

    /// The fold of the groups before `group`, which must not be the first group, and its blocker.
    fn fold_groups(&self, group: Val<u32>, kinds: &[Kind], op: Combine) -> (Value, Val<u32>) {
        // Lane 0 reads the nearest group. Lanes that would pass group 0 read group 0 again, and must
        // not count: one may see a prefix that the lanes before it missed.
        let cell = self.group_total((group - 1).saturating_sub(lane()));
        let has_own_group = lane().lt(group);
        let lane_value = Var::new(Value::zero(kinds));
        let nearest_prefix = Var::new(lit(0));
        let nearest_gap = Var::new(lit(0));
        let has_all = || nearest_prefix.get().lt(32) & nearest_prefix.get().le(nearest_gap.get());
        self.waiting.spin(|exit| {
            let total = self.load_cell(cell, kinds);
            let prefix = self.load_cell(cell + 1, kinds);
            nearest_prefix.set(ballot(has_own_group & prefix.present).trailing_zeros());
            nearest_gap.set(ballot(!total.present).trailing_zeros());
            lane_value.set(select(prefix.present, prefix.value, total.value));
            exit.leave_if(has_all());
            lit(true)
        });
        let has_all = self.after_wait(has_all);
        let lane_value = lane_value.get();
        let farthest = select(has_all, nearest_prefix.get(), lit(0));
        let fold = Var::new(shuffle(lane_value, farthest));
        for_range(lit(1), farthest + 1, 1, |step| {
            fold.set(op(fold.get(), shuffle(lane_value, farthest - step)))
        });

        // The blocker is the last tile of the nearest group with no total, or else of the farthest group
        // in sight, since all those lack their prefix.
        let distance = nearest_gap.get().min(lit(plane_width() - 1)).min(group - 1);
        (fold.get(), select(has_all, lit(NO_BLOCKER), (group - distance) * plane_width() - 1))
    }

    /// The cell of a group's total. The next cell holds the group's inclusive prefix.
    fn group_total(&self, group: Val<u32>) -> Index {
        self.tiles.get() + group * 2
    }

    fn word(&self, cell: Index, payload: usize, word: usize) -> Atomic {
        self.state.atomic(cell * cell_words(payload) as u32 + (HEADER + word as u32))
    }

    fn publish(&self, cell: Index, value: Value) {
        let payload = value.words();
        let displaced = payload.chunks(31).map(|words| {
            (0u32..).zip(words).fold(lit(0), |bits, (n, &word)| word >> 31 << n | bits)
        });
        for (n, word) in payload.iter().copied().chain(displaced).enumerate() {
            self.word(cell, payload.len(), n).store(word | WRITTEN);
        }
    }

    fn load_cell(&self, cell: Index, kinds: &[Kind]) -> Maybe {
        let payload = Kind::total_words(kinds);
        let words: Vec<_> =
            (0..cell_words(payload)).map(|n| self.word(cell, payload, n).load()).collect();
        let restore =
            |n: usize| words[n] & !WRITTEN | words[payload + n / 31] >> (n as u32 % 31) << 31;
        let present = words.iter().fold(lit(WRITTEN), |all, &word| all & word).ne(0);
        Maybe { present, value: Value::from_words(kinds, (0..payload).map(restore)) }
    }
}
