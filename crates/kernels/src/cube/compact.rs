//! Compacting the flagged items of a tile into shared memory.
//!
//! Each plane takes a contiguous range of the tile, one row of items at a time, and compacts it
//! into the same range of shared memory. So no item stays in a register, and no plane waits for
//! another.

use impel_core::Kind;
use impel_core::trace::{
    Index, Packets, SharedItems, Traced, Val, Value, ballot, choose, for_range, lane, lit,
    plane_width, select, unit, when,
};
use impel_views::Port;

use super::Tile;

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

impl CompactedTile {
    /// The most items in a packet: a word of bytes. Longer ones would cause bank conflicts.
    pub const PACKET_ITEMS: u32 = 4;

    /// Calls `read` for the flag and the item at each position of the tile. Items have the leaves
    /// `kinds`. A barrier must come before [`Self::scatter`].
    pub fn load(
        tile: &Tile,
        kinds: &[Kind],
        retain: Retain,
        read: impl Fn(Index) -> (Val<bool>, Value),
    ) -> Self {
        Self::load_packets(tile, kinds, retain, 1, |packets| {
            packets.positions().into_iter().map(&read).collect()
        })
    }

    /// [`Self::load`] in which a lane takes a packet of `packet_items` items in each row. That number
    /// divides `tile.shape.items`.
    pub fn load_packets(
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
        let below = (lit(1u32) << lane()) - 1;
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
                for (&offset, packet) in batch.iter().zip(load(batch).chunks(packet_items as usize))
                {
                    let votes: Vec<Val<u32>> =
                        packet.iter().map(|&(flag, _)| ballot(flag)).collect();
                    let mut slot =
                        votes.iter().fold(next, |slot, &votes| slot + (votes & below).count_ones());
                    for (n, &(flag, item)) in (0u32..).zip(packet) {
                        let from_back = || slot + (len - 1 - offset - n) - own_offset;
                        match retain {
                            Retain::Nothing => {}
                            Retain::Flagged => when(flag, || items.set(slot, item)),
                            Retain::All => items.set(select(flag, slot, from_back()), item),
                        }
                        slot = slot + flag.cast::<u32>();
                    }
                    next = votes.iter().fold(next, |next, &votes| next + votes.count_ones());
                    for (n, word) in (0..).zip(&mut flag_words) {
                        let is_own_word = ((run_start >> 5) + n).eq(offset / 32);
                        *word = select(is_own_word, *word | votes[0] << (offset % 32), *word);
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
        let items = sink.footprint.packet_items().min(Self::PACKET_ITEMS);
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
