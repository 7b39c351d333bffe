//! Compacting a tile of narrow items from registers, where they stay packed in words.
//!
//! Once the tile has its prefix, each plane lists the wanted items of a few rows at a time, a *round*, in shared memory.
//! That puts them together in whole words again.

use impel_core::trace::{
    Index, Packets, SharedItems, Traced, Val, Value, Var, capabilities, choose,
    expect_branched_shared, for_short_range, lane, lit, plane_width, select, shuffle, sync_planes,
    unit, when,
};
use impel_core::{Kind, Packing};
use impel_views::Port;

use super::compact::NARROW_BATCH_WORDS;
use super::packet_rows::{count_flags, flag_mask};
use super::{Compacted, PlaneList, PlaneRange, Retain, Tile};
use crate::plane::plane_scan;
use crate::unit::add;

/// The words of shared memory that a round takes for each unit.
pub const ROUND_WORDS: u32 = 8;

/// Gives the flags and the items of some packets.
type Read<'a> = &'a dyn Fn(&Packets) -> Vec<(Val<bool>, Value)>;

/// One plane's range of a tile. In each row a lane has a packet of whole words.
pub struct HeldPackets {
    rows: Rows,
    /// A bit for each of this lane's items, row after row.
    flags: Vec<Val<u32>>,
    /// The words of those items.
    words: Vec<Val<u32>>,
    flagged: Val<u32>,
    /// The rows in a round.
    round_rows: u32,
    list: PlaneList,
    /// Where this plane lists a round.
    first_slot: Val<u32>,
}

/// How a plane's range is cut into rows.
#[derive(Clone, Copy)]
struct Rows {
    range: PlaneRange,
    packet_items: u32,
    /// The items in a word.
    word_items: u32,
}

impl Rows {
    fn count(self) -> u32 {
        self.range.tile.shape.items / self.packet_items
    }

    fn packet_words(self) -> u32 {
        self.packet_items / self.word_items
    }

    /// The position in the range of this lane's packet in `row`.
    fn offset(self, row: Val<u32>) -> Val<u32> {
        (row * plane_width() + lane()) * self.packet_items
    }

    /// A bit for each item that this lane has in `row`.
    fn live_mask(self, row: Val<u32>) -> Val<u32> {
        let live = self.range.live.saturating_sub(self.offset(row)).min(lit(self.packet_items));
        (lit(1u32) << live) - 1
    }

    /// The mask of a packet's flags, and then the words of its items. Those are opaque, since a compiler would keep
    /// a register for each item.
    fn pack(self, packet: &[(Val<bool>, Value)]) -> Value {
        let (flags, items): (Vec<_>, Vec<_>) = packet.iter().copied().unzip();
        let words = items.chunks(self.word_items as usize).map(|word| Value::pack(word).opaque());
        Value::join([flag_mask(&flags)].into_iter().chain(words).map(Val::value))
    }

    /// This lane's [packed](Self::pack) packet in each row of a full tile.
    fn read_full(self, read: Read) -> Vec<Value> {
        let range = self.range;
        // The mask shows the compiler that the packets are aligned.
        let start = |row| {
            range.tile.start + ((range.start + self.offset(lit(row))) & !(self.packet_items - 1))
        };
        let starts = Vec::from_iter((0..self.count()).map(start));
        let read_batch = |starts: &[Index]| {
            let batch = read(&Packets { starts: starts.to_vec(), items: self.packet_items });
            Vec::from_iter(batch.chunks(self.packet_items as usize).map(|packet| self.pack(packet)))
        };
        starts
            .chunks((NARROW_BATCH_WORDS / self.packet_words()) as usize)
            .flat_map(read_batch)
            .collect()
    }

    /// The same for a partial tile, whose last item stands in for the missing ones. There is only one such tile, so a loop
    /// takes it, item by item.
    fn read_partial(self, read: Read) -> Vec<Value> {
        let range = self.range;
        let nothing = Value::zero(&vec![Kind::U32; 1 + self.packet_words() as usize]);
        let packets = Vec::from_iter((0..self.count()).map(|_| Var::new(nothing)));
        let row_len = plane_width() * self.packet_items;
        for_short_range(lit(0), (range.live + (row_len - 1)) / row_len, 1, |row| {
            let offsets =
                (0..self.packet_items).map(|n| (self.offset(row) + n).min(range.live - 1));
            let starts = offsets.map(|offset| range.tile.start + (range.start + offset)).collect();
            let (mask, words) = self.pack(&read(&Packets { starts, items: 1 })).split(1);
            let live_flags = Val::<u32>::from_value(mask) & self.live_mask(row);
            let packet = Value::join([live_flags.value(), words]);
            for (n, held) in (0u32..).zip(&packets) {
                held.set(select(row.eq(n), packet, held.get()));
            }
        });
        packets.into_iter().map(Var::get).collect()
    }

    /// The flags of all the `packets` in as few words as hold them, and then all their items.
    fn join(self, packets: Vec<Value>) -> Value {
        let (masks, items): (Vec<_>, Vec<_>) = packets.iter().map(|packet| packet.split(1)).unzip();
        let before =
            |later: Val<u32>, &mask: &Value| later << self.packet_items | Val::from_value(mask);
        let flag_word = |masks: &[Value]| masks.iter().rfold(lit(0), before).opaque().value();
        Value::join(masks.chunks((32 / self.packet_items) as usize).map(flag_word).chain(items))
    }
}

impl HeldPackets {
    /// Calls `read` for the flags and the items of the tile, which have the leaves `kinds` and share words. A packet has up
    /// to `most_packet_items`, or else one word.
    pub fn load(
        tile: &Tile,
        kinds: &[Kind],
        retain: Retain,
        most_packet_items: u32,
        read: impl Fn(&Packets) -> Vec<(Val<bool>, Value)>,
    ) -> Self {
        let word_items = Packing::of(kinds).word_items();
        let slot_bytes = SharedItems::dense_bytes(kinds, capabilities().byte_access) as u32;
        let slots_in = |words: u32| 4 * words / slot_bytes;
        let round_items = slots_in(ROUND_WORDS).min(tile.shape.items);
        let packet_items = tile.shape.packet_items(most_packet_items.max(word_items));
        let packet_items = packet_items.min(1 << round_items.ilog2());
        let rows = Rows { range: PlaneRange::of(tile), packet_items, word_items };

        let full = || rows.join(rows.read_full(&read));
        let partial = || rows.join(rows.read_partial(&read));
        let mut flags = choose(tile.live.eq(tile.shape.tile()), full, partial).words();
        let words = flags.split_off(tile.shape.items.div_ceil(32) as usize);

        let own = flags.iter().fold(lit(0u32), |count, word| count + word.count_ones());
        let inclusive = plane_scan(own.value(), lit(true), plane_width(), &add);
        let flagged = Val::from_value(shuffle(inclusive, lit(plane_width() - 1)));

        // A plane reads a little past its items, while the next may be listing.
        let slots = plane_width() * round_items + slots_in(SharedItems::SPARE_WORDS);
        let planes = tile.shape.units / plane_width();
        let list =
            PlaneList::new(if retain == Retain::Nothing { 0 } else { planes * slots }, kinds);
        let first_slot = unit() / plane_width() * slots;
        Self {
            rows,
            flags,
            words,
            flagged,
            round_rows: round_items / packet_items,
            list,
            first_slot,
        }
    }

    /// A bit for each of this lane's items in `row` that is flagged, or unflagged if `flagged` is false.
    fn mask(&self, row: u32, flagged: bool) -> Val<u32> {
        let first = row * self.rows.packet_items;
        let flags = self.flags[first as usize / 32] >> (first % 32);
        match flagged {
            true => flags & ((1 << self.rows.packet_items) - 1),
            false => !flags & self.rows.live_mask(lit(row)),
        }
    }

    /// Lists the items of `row` that are in `mask`, from `slot` on.
    fn list_row(&self, row: u32, mask: Val<u32>, slot: Val<u32>) {
        let words = self.words.chunks(self.rows.packet_words() as usize).nth(row as usize);
        let unpack = |&word| Value::unpack_all(&self.list.kinds, word);
        let slot = Var::new(slot);
        for (n, item) in (0u32..).zip(words.into_iter().flatten().flat_map(unpack)) {
            when((mask & 1u32 << n).ne(0), || {
                self.list.set(slot.get(), item);
                slot.set(slot.get() + 1);
            });
        }
    }
}

impl Compacted for HeldPackets {
    fn start(&self) -> Val<u32> {
        self.rows.range.start
    }

    fn flagged(&self) -> Val<u32> {
        self.flagged
    }

    fn scatter(&self, flagged: bool, sink: &Port, first: Index) {
        expect_branched_shared();
        let rows = Vec::from_iter(0..self.rows.count());
        let mut next = first;
        for round in rows.chunks(self.round_rows as usize) {
            let masks = Vec::from_iter(round.iter().map(|&row| self.mask(row, flagged).opaque()));
            let counts = count_flags(&masks, self.rows.packet_items);
            let mut listed = lit(0u32);
            for ((&row, mask), (before, total)) in round.iter().zip(masks).zip(counts) {
                self.list_row(row, mask, self.first_slot + listed + before);
                listed = listed + total;
            }
            sync_planes(plane_width());
            self.list.store(self.first_slot, listed, sink, next);
            // The next round reuses the list.
            sync_planes(plane_width());
            next = next + listed;
        }
    }
}
