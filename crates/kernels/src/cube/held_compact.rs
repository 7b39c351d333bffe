//! Compacting a tile from registers, for devices whose shared memory would keep too few reads in flight.

use impel_core::Kind;
use impel_core::trace::{
    Index, Packets, Traced, Val, Value, ballot, choose, lane, lit, plane_width, when,
};
use impel_views::Port;

use super::{Compacted, PlaneRange, Tile};

/// One plane's range of a tile, a row of items at a time. A unit has at most 32 items.
pub struct HeldTile {
    start: Val<u32>,
    flagged: Val<u32>,
    /// This lane's item in each row.
    items: Vec<Value>,
    /// A bit for each row, set if this lane has an item there, and a bit that is set if that is flagged.
    live: Val<u32>,
    flags: Val<u32>,
}

impl HeldTile {
    /// Calls `read` for the flags and the items of the tile, which have the leaves `kinds`.
    pub fn load(
        tile: &Tile,
        kinds: &[Kind],
        read: impl Fn(&Packets) -> Vec<(Val<bool>, Value)>,
    ) -> Self {
        let rows = tile.shape.items;
        let start = PlaneRange::of(tile).start;
        let positions = (0..rows).map(|row| start + lane() + row * plane_width());
        let starts = positions.map(|at| tile.start + at.min(tile.live - 1)).collect();
        let read_all = || {
            let (flags, items): (Vec<_>, Vec<_>) =
                read(&Packets { starts, items: 1 }).into_iter().unzip();
            let bits = (0u32..)
                .zip(flags)
                .fold(lit(0), |bits, (row, flag)| flag.cast::<u32>() << row | bits);
            Value::join([bits.value()].into_iter().chain(items))
        };
        let nothing = || Value::zero(&[&[Kind::U32], &kinds.repeat(rows as usize)[..]].concat());
        let (flags, items) = choose(tile.live.ne(0), read_all, nothing).split(1);

        let live_rows =
            (tile.live.saturating_sub(start + lane()) + (plane_width() - 1)) / plane_width();
        let live = choose(live_rows.ge(32), || lit(u32::MAX), || (lit(1u32) << live_rows) - 1);
        let flags = Val::<u32>::from_value(flags) & live;
        let count = |row: u32| ballot((flags & 1u32 << row).ne(0)).count_ones();
        let flagged = (0..rows).fold(lit(0), |sum, row| count(row) + sum);
        Self { start, flagged, items: items.parts(rows as usize), live, flags }
    }
}

impl Compacted for HeldTile {
    fn start(&self) -> Val<u32> {
        self.start
    }

    fn flagged(&self) -> Val<u32> {
        self.flagged
    }

    fn scatter(&self, flagged: bool, sink: &Port, first: Index) {
        // Otherwise the compiler keeps each row's ballot in a register.
        let wanted = (if flagged { self.flags } else { self.live & !self.flags }).opaque();
        let below = (lit(1u32) << lane()) - 1;
        let mut next = first;
        for (row, &item) in (0u32..).zip(&self.items) {
            let is_wanted = (wanted & 1u32 << row).ne(0);
            let votes = ballot(is_wanted);
            when(is_wanted, || sink.write_if_room(next + (votes & below).count_ones(), item));
            next = next + votes.count_ones();
        }
    }
}
