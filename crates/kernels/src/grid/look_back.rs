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

use impel_core::trace::{
    Atomic, Index, SharedItems, Val, Value, Var, ballot, for_range, lane, lit, plane_width, repeat,
    select, shuffle, sync_cube, unit, when,
};
use impel_core::{Kind, Length, Slot};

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
}

fn cell_words(payload: usize) -> usize {
    payload + payload.div_ceil(31)
}

impl LookBack {
    /// The words of scratch for `tiles` totals with these leaves, on planes of `width` units.
    pub fn words(tiles: usize, kinds: &[Kind], width: u32) -> usize {
        let cells = tiles + 2 * tiles.div_ceil(width as usize);
        HEADER as usize + cells * cell_words(Kind::total_words(kinds))
    }

    /// Takes this cube's tile from the ticket counter. Tiles go out in the order that cubes start,
    /// so a cube waits only for cubes that are running.
    pub(crate) fn claim(&self) -> Val<u32> {
        broadcast(|| self.state.atomic(0.into()).fetch_add(lit(1)))
    }

    /// Publishes the `total` of `tile`.
    pub(crate) fn publish_total(&self, tile: Val<u32>, total: Value) {
        when(unit().eq(0), || self.publish(tile.into(), total));
    }

    /// Waits for the exclusive prefix of `tile`, which must have published its `total`.
    pub(crate) fn prefix(&self, tile: Val<u32>, total: Value, op: Combine) -> Maybe {
        let width = plane_width();
        let kinds = total.kinds();
        let group = tile / width;
        let index_in_group = tile % width;
        let prefixes = SharedItems::new(3, Kind::total_words(&kinds));
        let [earlier_groups, earlier_tiles, through_here] = [0, 1, 2].map(lit);

        when(unit().lt(width), || {
            let inclusive = self.scan_group(tile, total, op);
            when((lane() + 1).eq(index_in_group), || prefixes.set(earlier_tiles, inclusive));
            when(lane().eq(index_in_group), || prefixes.set(through_here, inclusive));
        });
        when((unit() / width).eq(1) & group.ne(0), || {
            let fold = self.fold_groups(group, &kinds, op);
            when(lane().eq(0), || prefixes.set(earlier_groups, fold));
        });
        sync_cube();

        let groups = Maybe { present: group.ne(0), value: prefixes.get(&kinds, earlier_groups) };
        when(unit().eq(0) & index_in_group.eq(width - 1), || {
            let inclusive = groups.then(Maybe::some(prefixes.get(&kinds, through_here)), op);
            self.publish(self.group_total(group) + 1, inclusive.value);
        });
        groups.then(
            Maybe { present: index_in_group.ne(0), value: prefixes.get(&kinds, earlier_tiles) },
            op,
        )
    }

    /// The inclusive scan of the totals of `tile`'s group, one tile to a lane, up to `tile` itself.
    fn scan_group(&self, tile: Val<u32>, total: Value, op: Combine) -> Value {
        let width = plane_width();
        let index_in_group = tile % width;

        let lane_total = Var::new(total);
        repeat(|exit| {
            let cell = self.load_cell(
                (tile - index_in_group + lane().min(index_in_group)).into(),
                &total.kinds(),
            );
            lane_total.set(cell.value);
            exit.leave_if(ballot(lane().lt(index_in_group) & !cell.present).eq(0));
        });
        let totals = select(lane().lt(index_in_group), lane_total.get(), total);
        let inclusive = plane_scan(totals, lane().le(index_in_group), width, op);
        when(lane().eq(index_in_group) & index_in_group.eq(width - 1), || {
            self.publish(self.group_total(tile / width), inclusive)
        });
        inclusive
    }

    /// The fold of the groups before `group`, which must not be the first group.
    fn fold_groups(&self, group: Val<u32>, kinds: &[Kind], op: Combine) -> Value {
        // Lane 0 reads the nearest group. Lanes that would pass group 0 read group 0 again, and must
        // not count: one may see a prefix that the lanes before it missed.
        let cell = self.group_total((group - 1).saturating_sub(lane()));
        let has_own_group = lane().lt(group);
        let lane_value = Var::new(Value::zero(kinds));
        let farthest = Var::new(lit(0));
        repeat(|exit| {
            let total = self.load_cell(cell, kinds);
            let prefix = self.load_cell(cell + 1, kinds);
            let nearest_prefix = ballot(has_own_group & prefix.present).trailing_zeros();
            let nearest_gap = ballot(!total.present).trailing_zeros();
            lane_value.set(select(prefix.present, prefix.value, total.value));
            farthest.set(nearest_prefix);
            exit.leave_if(nearest_prefix.lt(32) & nearest_prefix.le(nearest_gap));
        });
        let lane_value = lane_value.get();
        let farthest = farthest.get();
        let fold = Var::new(shuffle(lane_value, farthest));
        for_range(lit(1), farthest + 1, 1, |step| {
            fold.set(op(fold.get(), shuffle(lane_value, farthest - step)))
        });
        fold.get()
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
