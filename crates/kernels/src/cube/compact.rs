//! Compacting the flagged items of a tile into shared memory.
//!
//! Each plane takes a contiguous range of the tile, one row of items at a time, and compacts it
//! into the same range of shared memory. So no item stays in a register, and no plane waits for
//! another.

use impel_core::Kind;
use impel_core::trace::{
    Index, Packets, SharedItems, Traced, Val, Value, ballot, choose, for_range, lane, lit,
    plane_width, select, shuffle, unit, when,
};
use impel_views::Port;

use super::Tile;
use crate::plane::plane_scan;
use crate::unit::add;

/// How many words of items a unit loads as one batch, so that the loads are in flight together.
const BATCH_WORDS: usize = 16;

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

/// One plane's range of a tile, partitioned by flag.
pub struct CompactedTile {
    kinds: Vec<Kind>,
    /// Flagged items fill each plane's range from the front, and unflagged items from the back.
    items: SharedItems,
    len: u32,
    /// Where this plane's range starts in the tile.
    pub start: Val<u32>,
    /// How many items of the range are flagged.
    pub flagged: Val<u32>,
    /// How many items of the range are not flagged.
    pub unflagged: Val<u32>,
    /// This unit's flags in the blocked arrangement: bit `n` is the flag of position
    /// `unit() * shape.items + n`. It is `None` if a unit has more than 32 items, or takes packets.
    pub unit_flags: Option<Val<u32>>,
}

/// The set flags in one row of a plane's packets.
struct RowCount {
    /// How many the earlier lanes have.
    before: Val<u32>,
    total: Val<u32>,
    /// The flags themselves, if a packet is one item.
    votes: Option<Val<u32>>,
}

/// Counts the flags in each row, where this lane has one of `packets`. Single items take a ballot. The
/// counts of longer packets fit a byte, so one scan across the plane serves four rows.
fn count_flags(packets: &[&[(Val<bool>, Value)]]) -> Vec<RowCount> {
    if packets[0].len() == 1 {
        let below = (lit(1u32) << lane()) - 1;
        let count = |votes: Val<u32>| RowCount {
            before: (votes & below).count_ones(),
            total: votes.count_ones(),
            votes: Some(votes),
        };
        return packets.iter().map(|packet| count(ballot(packet[0].0))).collect();
    }
    let mut counts = Vec::new();
    for rows in packets.chunks(4) {
        let mut own = lit(0u32);
        for (row, packet) in rows.iter().enumerate() {
            for &(flag, _) in *packet {
                own = select(flag, own + (1u32 << (8 * row)), own);
            }
        }
        let inclusive = plane_scan(own.value(), lit(true), plane_width(), &add);
        let before = Val::<u32>::from_value(inclusive) - own;
        let total = Val::<u32>::from_value(shuffle(inclusive, lit(plane_width() - 1)));
        counts.extend((0..rows.len() as u32).map(|row| RowCount {
            before: before >> (8 * row) & 0xff,
            total: total >> (8 * row) & 0xff,
            votes: None,
        }));
    }
    counts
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
        let words = Kind::total_words(kinds);
        let room = if retain == Retain::Nothing { 0 } else { tile.shape.tile() };
        let items = SharedItems::new(room, words);
        let run_start = lane() * rows;
        let offsets: Vec<u32> = (0..len).step_by((width * packet_items) as usize).collect();
        let own_offset = lane() * packet_items;

        let compact = |is_full: bool| {
            let load = |batch: &[u32]| -> Vec<(Val<bool>, Value)> {
                let firsts: Vec<Val<u32>> =
                    batch.iter().map(|&offset| start + own_offset + offset).collect();
                let starts = firsts.iter().map(|&at| tile.start + at).collect();
                let one = |at: Val<u32>| {
                    let read_item = || {
                        let position = if packet_items > 1 {
                            (tile.start + at).opaque()
                        } else {
                            tile.start + at
                        };
                        let (flag, item) = read(&Packets { starts: vec![position], items: 1 })[0];
                        Value::join([flag.value(), item])
                    };
                    let absent = || Value::zero(&[&[Kind::Bool], kinds].concat());
                    let (flag, item) = choose(at.lt(tile.live), read_item, absent).split(1);
                    (Val::from_value(flag), item)
                };
                match is_full {
                    true => read(&Packets { starts, items: packet_items }),
                    false => firsts
                        .iter()
                        .flat_map(|&at| (0..packet_items).map(move |n| at + n))
                        .map(one)
                        .collect(),
                }
            };
            let mut next = start;
            let mut flag_words = [lit(0u32); 2];
            for batch in offsets.chunks((BATCH_WORDS / words.max(1) / packet_items as usize).max(1))
            {
                let loaded = load(batch);
                let packets: Vec<_> = loaded.chunks(packet_items as usize).collect();
                let counts = count_flags(&packets);
                for ((&offset, packet), count) in batch.iter().zip(packets).zip(counts) {
                    let mut slot = next + count.before;
                    for (n, &(flag, item)) in (0u32..).zip(packet) {
                        let from_back = || slot + (len - 1 - offset - n) - own_offset;
                        match retain {
                            Retain::Nothing => {}
                            Retain::Flagged => when(flag, || items.set(slot, item)),
                            Retain::All => items.set(select(flag, slot, from_back()), item),
                        }
                        slot = slot + flag.cast::<u32>();
                    }
                    next = next + count.total;
                    if let Some(votes) = count.votes {
                        for (n, word) in (0..).zip(&mut flag_words) {
                            let is_own_word = ((run_start >> 5) + n).eq(offset / 32);
                            *word = select(is_own_word, *word | votes << (offset % 32), *word);
                        }
                    }
                }
            }
            Value::join([next - start, flag_words[0], flag_words[1]].map(Val::value))
        };
        let summary = choose(tile.live.eq(tile.shape.tile()), || compact(true), || compact(false));
        let [flagged, low, high] = [0, 1, 2].map(|n| summary.words()[n]);

        // `high << (32 - run_start)` takes two shifts, because shift counts are modulo 32.
        let unit_flags = (rows <= 32 && packet_items == 1)
            .then(|| (low >> run_start | high << 1 << !run_start) & (u32::MAX >> (32 - rows)));
        let live = tile.live.saturating_sub(start).min(lit(len));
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

    /// Has the plane write its flagged items, or its unflagged items if `flagged` is false, to `sink`
    /// from position `first` on, as far as it has room.
    pub fn scatter(&self, flagged: bool, sink: &Port, first: Index) {
        let room = sink.len.saturating_sub(first);
        let count = room.min(if flagged { self.flagged } else { self.unflagged }).low();
        let item = |rank: Val<u32>| {
            let at = if flagged { rank } else { lit(self.len - 1) - rank };
            self.items.get(&self.kinds, self.start + at)
        };
        let one_by_one = |from: Val<u32>, to: Val<u32>| {
            for_range(from + lane(), to, plane_width(), |rank| sink.write(first + rank, item(rank)))
        };
        let items = sink.footprint.word_items();
        if items == 1 {
            return one_by_one(lit(0), count);
        }
        let head = sink.footprint.items_before_packet(first, items).min(count);
        let tail = count - (count - head) % items;
        one_by_one(lit(0), head);
        for_range(head + lane() * items, tail, plane_width() * items, |rank| {
            let values: Vec<Value> = (0..items).map(|n| item(rank + n)).collect();
            sink.write_packets(&Packets { starts: vec![first + rank], items }, &values);
        });
        one_by_one(tail, count);
    }
}
