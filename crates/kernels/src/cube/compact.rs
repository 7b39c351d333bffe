//! Compacting the flagged items of a tile into shared memory.
//!
//! Each plane takes a contiguous range of the tile, one row of items at a time, and compacts it
//! into the same range of shared memory. So no item stays in a register, and no plane waits for
//! another.

use impel_core::Kind;
use impel_core::trace::{
    Index, Packets, SharedItems, Traced, Val, Value, Var, ballot, choose, for_short_range,
    funnel_shift, lane, lit, map_each, plane_width, select, shuffle, unit, when, when_else,
};
use impel_views::Port;

use super::{ListStore, STAGED_PACKET_ITEMS, Tile};
use crate::plane::plane_scan;
use crate::unit::add;

/// How many words of items a unit loads as one batch, so that the loads are in flight together.
const BATCH_WORDS: u32 = 16;

/// The same, in items that share words.
const NARROW_BATCH_ITEMS: u32 = 32;

/// The most rows in such a batch, in a partial tile.
const PARTIAL_BATCH_ROWS: u32 = 5;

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
    kinds: Vec<Kind>,
    /// Flagged items fill each plane's range from the front, and unflagged items from the back.
    items: SharedItems,
    len: u32,
    start: Val<u32>,
    flagged: Val<u32>,
    unflagged: Val<u32>,
    /// This unit's flags in the blocked arrangement: bit `n` is the flag of position
    /// `unit() * shape.items + n`. It is `None` if a unit has more than 32 items, or takes packets.
    pub unit_flags: Option<Val<u32>>,
}

/// The flags in one row of a plane's packets.
struct RowFlags {
    /// Those of this lane's packet.
    own: Vec<Val<bool>>,
    /// How many are set in the earlier lanes.
    before: Val<u32>,
    total: Val<u32>,
    /// A bit for each lane, if a packet is one item.
    votes: Option<Val<u32>>,
}

/// Counts the flags in each row, where this lane has one of `packets`. Single items take a ballot. The
/// counts of longer packets fit a byte, so one scan across the plane serves four rows.
fn count_flags(packets: &[&[(Val<bool>, Value)]]) -> Vec<RowFlags> {
    if packets[0].len() == 1 {
        let below = (lit(1u32) << lane()) - 1;
        let count = |flag: Val<bool>| {
            let votes = ballot(flag);
            RowFlags {
                own: vec![flag],
                before: (votes & below).count_ones(),
                total: votes.count_ones(),
                votes: Some(votes),
            }
        };
        return packets.iter().map(|packet| count(packet[0].0)).collect();
    }
    let mut counted = Vec::new();
    for rows in packets.chunks(4) {
        let mask = flag_mask(rows);
        // A population count of each byte, of which only the low four bits can be set.
        let pairs = mask - (mask >> 1 & 0x0505_0505);
        let counts = (pairs & 0x0303_0303) + (pairs >> 2 & 0x0303_0303);
        let inclusive = plane_scan(counts.value(), lit(true), plane_width(), &add);
        let before = Val::<u32>::from_value(inclusive) - counts;
        let total = Val::<u32>::from_value(shuffle(inclusive, lit(plane_width() - 1)));
        counted.extend((0u32..).zip(rows).map(|(row, packet)| RowFlags {
            own: (0..packet.len() as u32).map(|n| (mask & 1u32 << (8 * row + n)).ne(0)).collect(),
            before: before >> (8 * row) & 0xff,
            total: total >> (8 * row) & 0xff,
            votes: None,
        }));
    }
    counted
}

/// The flags of up to four `packets`, a byte for each. The word is opaque, since a compiler that knew where its
/// bits came from would keep each flag apart, and spill registers.
fn flag_mask(packets: &[&[(Val<bool>, Value)]]) -> Val<u32> {
    let mut mask = lit(0u32);
    for (row, packet) in packets.iter().enumerate() {
        for (n, &(flag, _)) in packet.iter().enumerate() {
            mask = select(flag, mask | 1u32 << (8 * row + n), mask);
        }
    }
    mask.opaque()
}

impl CompactedTile {
    /// Calls `read` for the flags and the items of the tile, which have the leaves `kinds`. In each row
    /// a lane takes a packet of `packet_items`, which divides `tile.shape.items` and is at most
    /// four. A barrier must come before [`Self::scatter`].
    pub fn load(
        tile: &Tile,
        kinds: &[Kind],
        retain: Retain,
        packet_items: u32,
        read: impl Fn(&Packets) -> Vec<(Val<bool>, Value)>,
    ) -> Self {
        let width = plane_width();
        let rows = tile.shape.items;
        let start = (unit() - lane()) * rows;
        let len = width * rows;
        let words = Kind::total_words(kinds).max(1) as u32;
        let room = if retain == Retain::Nothing { 0 } else { tile.shape.tile() };
        let items = SharedItems::dense(room, kinds);
        let run_start = lane() * rows;
        let next = Var::new(start);
        let flag_words = [(); 2].map(|()| Var::new(lit(0u32)));
        // Compacts the rows at `offsets` in the plane's range, of which this lane has `loaded` its packets.
        let compact = |offsets: &[Val<u32>], loaded: &[(Val<bool>, Value)]| {
            let packet_len = loaded.len() / offsets.len();
            let packets: Vec<_> = loaded.chunks(packet_len).collect();
            let counted = count_flags(&packets);
            let mut row_slot = next.get();
            for ((&offset, packet), flags) in offsets.iter().zip(packets).zip(counted) {
                let mut slot = row_slot + flags.before;
                for ((n, flag), &(_, item)) in (0u32..).zip(flags.own).zip(packet) {
                    let from_back =
                        || slot + (lit(len - 1 - n) - offset) - lane() * packet_len as u32;
                    match retain {
                        Retain::Nothing => {}
                        Retain::Flagged => when(flag, || items.set(slot, item)),
                        Retain::All => items.set(select(flag, slot, from_back()), item),
                    }
                    slot = slot + flag.cast::<u32>();
                }
                row_slot = row_slot + flags.total;
                let Some(votes) = flags.votes else { continue };
                for (n, word) in (0..).zip(flag_words) {
                    let is_own_word = ((run_start >> 5) + n).eq(offset >> 5);
                    word.set(select(is_own_word, word.get() | votes << offset, word.get()));
                }
            }
            next.set(row_slot);
        };

        let row_len = width * packet_items;
        // Compacts `count` rows from `first` on.
        let compact_batch = |first: Val<u32>, count: u32| {
            let offsets: Vec<Val<u32>> = (0..count).map(|row| first + row * row_len).collect();
            let own_start = tile.start + start + lane() * packet_items;
            let starts = offsets.iter().map(|&offset| own_start + offset).collect();
            compact(&offsets, &read(&Packets { starts, items: packet_items }));
        };
        let full_tile = || {
            // Only narrow items come in so many rows that a loop must keep the code short.
            let looped = if rows > NARROW_BATCH_ITEMS { rows / NARROW_BATCH_ITEMS } else { 0 };
            let step = width * NARROW_BATCH_ITEMS;
            if looped > 0 {
                for_short_range(lit(0), lit(looped * step), step, |first| {
                    compact_batch(first, NARROW_BATCH_ITEMS / packet_items)
                });
            }
            let batch = (BATCH_WORDS / words / packet_items).max(1);
            for first in (looped * step..len).step_by((batch * row_len) as usize) {
                compact_batch(lit(first), batch.min((len - first) / row_len));
            }
        };
        // One tile at most is partial, so a loop takes it, which compiles sooner.
        let live = tile.live.saturating_sub(start).min(lit(len));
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
        let flagged = next.get() - start;
        let [low, high] = flag_words.map(Var::get);

        let unit_flags = (rows <= 32 && packet_items == 1)
            .then(|| funnel_shift(low, high, run_start) & (u32::MAX >> (32 - rows)));
        Self {
            kinds: kinds.to_vec(),
            items,
            len,
            start,
            flagged,
            unflagged: live - flagged,
            unit_flags,
        }
    }
}

impl Compacted for CompactedTile {
    fn start(&self) -> Val<u32> {
        self.start
    }

    fn flagged(&self) -> Val<u32> {
        self.flagged
    }

    fn scatter(&self, flagged: bool, sink: &Port, first: Index) {
        let item = |rank: Val<u32>| {
            let at = if flagged { rank } else { lit(self.len - 1) - rank };
            self.items.get(&self.kinds, self.start + at)
        };
        let read = |rank: Val<u32>, count: u32| (0..count).map(|n| item(rank + n)).collect();
        let len = if flagged { self.flagged } else { self.unflagged };
        let packet_items = sink.footprint.packet_items().min(STAGED_PACKET_ITEMS);
        ListStore::by_plane(packet_items).store(len, read, sink, first);
    }
}
