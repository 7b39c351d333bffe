//! Compacting the flagged items of a tile into shared memory.
//!
//! Each plane takes a contiguous range of the tile, one row of items at a time, and compacts it
//! into the same range of shared memory. So no item stays in a register, and no plane waits for
//! another.

use impel_core::trace::{
    Index, Packets, Traced, Val, Value, Var, ballot, choose, for_short_range, funnel_shift, lane,
    lit, map_each, plane_width, select, when, when_else,
};
use impel_core::{Kind, Packing};
use impel_views::Port;

use super::{Loaded, PlaneList, PlaneRange, RankedPacket, Tile, rank_packets};

/// How many words of items a unit loads as one batch, so that the loads are in flight together.
const BATCH_WORDS: u32 = 16;

/// The same, where items share words. Those take more registers, once they are flagged.
pub const NARROW_BATCH_WORDS: u32 = 8;

/// The most rows of single items in one batch of a partial tile.
const PARTIAL_BATCH_ROWS: u32 = 5;

/// The most rows whose code is unrolled.
const UNROLLED_ROWS: u32 = 32;

/// Which of a tile's items a [`CompactedTile`] keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Retain {
    /// No items: the flags are only counted.
    Nothing,
    /// The flagged items.
    Flagged,
    /// The flagged and the unflagged items, as a partition needs.
    All,
}

/// One plane's range of a tile, whose flags have been counted.
pub trait Compacted {
    /// Where the range starts in the tile.
    fn start(&self) -> Val<u32>;
    /// How many of its items are flagged.
    fn flagged(&self) -> Val<u32>;
    /// Has the plane write its flagged items, or its unflagged items if `flagged` is false, to `sink`
    /// from position `first` on, as far as it has room.
    fn scatter(&self, flagged: bool, sink: &Port, first: Index);
}

/// One plane's range of a tile, partitioned by flag in shared memory.
pub struct CompactedTile {
    range: PlaneRange,
    retain: Retain,
    /// Flagged items fill each plane's range from the front, and unflagged items from the back.
    list: PlaneList,
    flagged: Val<u32>,
}

impl CompactedTile {
    fn empty(tile: &Tile, kinds: &[Kind], retain: Retain) -> Self {
        let room = if retain == Retain::Nothing { 0 } else { tile.shape.tile() };
        let list = PlaneList::new(room, kinds);
        Self { range: PlaneRange::of(tile), retain, list, flagged: lit(0) }
    }

    /// Lists the `item` at `offset` in the plane's range. If it is flagged it takes `slot`, which then moves on.
    fn put(&self, flag: Val<bool>, item: Value, offset: Val<u32>, slot: Var<Val<u32>>) {
        let from_front = slot.get();
        match self.retain {
            Retain::Nothing => {}
            Retain::Flagged => when(flag, || {
                self.list.set(from_front, item);
                slot.set(from_front + 1);
            }),
            Retain::All => {
                let from_back = from_front + (lit(self.range.len - 1) - offset);
                self.list.set(select(flag, from_front, from_back), item);
                slot.set(from_front + flag.cast::<u32>());
            }
        }
    }

    /// Calls `read` for the flags and the items of the tile, which have the leaves `kinds`. In each row a lane
    /// takes a packet of up to `packet_items`. A barrier must come before [`Self::scatter`].
    pub fn load_packets(
        tile: &Tile,
        kinds: &[Kind],
        retain: Retain,
        packet_items: u32,
        read: impl Fn(&Packets) -> Vec<(Val<bool>, Value)>,
    ) -> Self {
        let compacted = Self::empty(tile, kinds, retain);
        let put_packet = |packet: &RankedPacket, loaded: &Loaded| {
            // A lane that has no packet has no flags, but would list unflagged items.
            let has_work = if retain == Retain::All { packet.is_live } else { lit(true) };
            when(has_work, || {
                let slot = Var::new(compacted.range.start + packet.rank);
                for (n, item) in (0..).zip(loaded.of(packet)) {
                    compacted.put(packet.has(n), item, packet.offset + n, slot);
                }
            });
        };
        let load = |packets: &Packets| {
            let (flags, items) = read(packets).into_iter().unzip();
            (flags, Loaded::repacked(items, packets))
        };
        let batch_items = match Packing::of(kinds).word_items() {
            1 => BATCH_WORDS / Kind::total_words(kinds).max(1) as u32,
            word_items => NARROW_BATCH_WORDS * word_items,
        };
        let flagged = rank_packets(&compacted.range, packet_items, batch_items, load, put_packet);
        Self { flagged, ..compacted }
    }

    /// The same, where in each row a lane takes one item, and a ballot ranks those.
    ///
    /// It also returns this unit's flags in the blocked arrangement, if it has at most 32: bit `n` is the flag of
    /// position `unit() * shape.items + n`.
    pub fn load(
        tile: &Tile,
        kinds: &[Kind],
        retain: Retain,
        read: impl Fn(&Packets) -> Vec<(Val<bool>, Value)>,
    ) -> (Self, Option<Val<u32>>) {
        let compacted = Self::empty(tile, kinds, retain);
        let PlaneRange { start, len, live, .. } = compacted.range;
        let width = plane_width();
        let rows = tile.shape.items;
        let run_start = lane() * rows;
        let next = Var::new(start);
        let flag_words = [(); 2].map(|()| Var::new(lit(0u32)));
        // Compacts the rows at `offsets` in the plane's range, of which this lane has `loaded` its items.
        let compact = |offsets: &[Val<u32>], loaded: &[(Val<bool>, Value)]| {
            let below = (lit(1u32) << lane()) - 1;
            let ballots: Vec<Val<u32>> = loaded.iter().map(|&(flag, _)| ballot(flag)).collect();
            let mut row_slot = next.get();
            for ((&offset, &(flag, item)), votes) in offsets.iter().zip(loaded).zip(ballots) {
                let slot = Var::new(row_slot + (votes & below).count_ones());
                compacted.put(flag, item, offset + lane(), slot);
                row_slot = row_slot + votes.count_ones();
                for (n, word) in (0..).zip(flag_words) {
                    let is_own_word = ((run_start >> 5) + n).eq(offset >> 5);
                    word.set(select(is_own_word, word.get() | votes << offset, word.get()));
                }
            }
            next.set(row_slot);
        };

        // Compacts `count` rows from `first` on.
        let compact_batch = |first: Val<u32>, count: u32| {
            let offsets: Vec<Val<u32>> = (0..count).map(|row| first + row * width).collect();
            let own_start = tile.start + start + lane();
            let starts = offsets.iter().map(|&offset| own_start + offset).collect();
            compact(&offsets, &read(&Packets { starts, items: 1 }));
        };
        let full_tile = || {
            // Only narrow items come in so many rows that a loop must keep the code short.
            let looped = if rows > UNROLLED_ROWS { rows / UNROLLED_ROWS } else { 0 };
            let step = width * UNROLLED_ROWS;
            if looped > 0 {
                for_short_range(lit(0), lit(looped * step), step, |first| {
                    compact_batch(first, UNROLLED_ROWS)
                });
            }
            let batch = (BATCH_WORDS / Kind::total_words(kinds).max(1) as u32).max(1);
            for first in (looped * step..len).step_by((batch * width) as usize) {
                compact_batch(lit(first), batch.min((len - first) / width));
            }
        };
        // One tile at most is partial, so a loop takes it, which compiles sooner.
        let partial_tile = || {
            let batch_rows =
                (1..=PARTIAL_BATCH_ROWS).rfind(|&batch| rows.is_multiple_of(batch)).unwrap_or(1);
            for_short_range(lit(0), live, width * batch_rows, |first| {
                let offsets: Vec<Val<u32>> =
                    (0..batch_rows).map(|row| first + row * width).collect();
                let read_if_live = |offset: Val<u32>| {
                    let at = offset + lane();
                    let read_item = || {
                        let starts = vec![(tile.start + start + at).opaque()];
                        let (flag, item) = read(&Packets { starts, items: 1 })[0];
                        Value::join([flag.value(), item])
                    };
                    let absent = || Value::zero(&[&[Kind::Bool], kinds].concat());
                    choose(at.lt(live), read_item, absent)
                };
                let split = |pair: Value| (Val::from_value(pair.split(1).0), pair.split(1).1);
                let loaded: Vec<_> =
                    map_each(&offsets, read_if_live).into_iter().map(split).collect();
                compact(&offsets, &loaded);
            })
        };
        when_else(tile.live.eq(tile.shape.tile()), full_tile, partial_tile);

        let [low, high] = flag_words.map(Var::get);
        let unit_flags =
            (rows <= 32).then(|| funnel_shift(low, high, run_start) & (u32::MAX >> (32 - rows)));
        (Self { flagged: next.get() - start, ..compacted }, unit_flags)
    }
}

impl Compacted for CompactedTile {
    fn start(&self) -> Val<u32> {
        self.range.start
    }

    fn flagged(&self) -> Val<u32> {
        self.flagged
    }

    fn scatter(&self, flagged: bool, sink: &Port, first: Index) {
        let PlaneRange { start, len, live, .. } = self.range;
        match flagged {
            true => self.list.store(start, self.flagged, sink, first),
            false => self.list.store_backwards(start + len, live - self.flagged, sink, first),
        }
    }
}
