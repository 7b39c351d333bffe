//! Ranking the flagged items of a tile that is read in packets.
//!
//! Each plane walks a contiguous range of the tile in *rows*, and in each row a lane takes one packet. Its flags
//! become a mask, so one scan across the plane ranks all the items of several rows.

use std::ops::Range;

use impel_core::trace::{
    Packets, Traced, Val, Value, Var, expect_branched_shared, for_short_range, lane, lit,
    plane_width, select, shuffle,
};
use impel_core::{Kind, Packing};

use super::PlaneRange;
use crate::plane::plane_scan;
use crate::unit::add;

/// This lane's packet in one row.
pub struct RankedPacket {
    /// How many lanes have a packet in this row. They are the first, and there is at least one.
    pub live_lanes: Val<u32>,
    /// Whether this lane has one. If not, its items repeat another's.
    pub is_live: Val<bool>,
    /// The position of the first item in the plane's range.
    pub offset: Val<u32>,
    /// Bit `n` is the flag of item `n`. A lane that has no packet has no flags.
    pub flags: Val<u32>,
    /// How many items of the plane's range are flagged before the packet.
    pub rank: Val<u32>,
    /// Where its items are among those that were read with it.
    items: Range<usize>,
}

impl RankedPacket {
    /// The flag of item `n`.
    pub fn has(&self, n: u32) -> Val<bool> {
        (self.flags & (1 << n)).ne(0)
    }
}

/// The items of a batch of packets, between their load and their use.
pub struct Loaded {
    kinds: Vec<Kind>,
    word_items: usize,
    /// The items, or else the words that several of them fill.
    held: Vec<Value>,
}

impl Loaded {
    /// Items that nothing has used yet, and so are still as they were loaded.
    pub fn untouched(items: Vec<Value>) -> Self {
        Self { kinds: items[0].kinds(), word_items: 1, held: items }
    }

    /// Items from which flags were computed. Narrow ones go back into words, which are opaque, since a compiler would
    /// keep a register for each item.
    pub fn repacked(items: Vec<Value>, packets: &Packets) -> Self {
        let kinds = items[0].kinds();
        let word_items = Packing::of(&kinds).word_items();
        if word_items == 1 || packets.items < word_items {
            return Self::untouched(items);
        }
        let words =
            items.chunks(word_items as usize).map(|word| Value::pack(word).opaque().value());
        Self { held: words.collect(), kinds, word_items: word_items as usize }
    }

    /// The items of `packet`.
    pub fn of(&self, packet: &RankedPacket) -> Vec<Value> {
        let held =
            &self.held[packet.items.start / self.word_items..packet.items.end / self.word_items];
        let unpack = |&word: &Value| Value::unpack_all(&self.kinds, Val::from_value(word));
        if self.word_items == 1 { held.to_vec() } else { held.iter().flat_map(unpack).collect() }
    }
}

/// Has the plane `read` the flags and the items of its `range`, in packets of up to `most_packet_items`. A unit reads about
/// `batch_items` at once, so that those loads are in flight together. It runs `visit` with each row in order, and
/// returns how many items are flagged.
pub fn rank_packets<Items>(
    range: &PlaneRange,
    most_packet_items: u32,
    batch_items: u32,
    read: impl Fn(&Packets) -> (Vec<Val<bool>>, Items),
    visit: impl Fn(&RankedPacket, &Items),
) -> Val<u32> {
    let width = plane_width();
    let flagged = Var::new(lit(0));
    expect_branched_shared();

    // Walks the positions from `from` to `to`, in batches of `rows` of packets of `items`. If `is_whole`, every
    // lane has a packet in every row.
    let walk = |[from, to]: [Val<u32>; 2], rows: u32, items: u32, is_whole: bool| {
        for_short_range(from, to, rows * width * items, |first| {
            let live_lanes =
                if is_whole { lit(width) } else { ((to - first) / items).min(lit(width)) };
            let is_live = if is_whole { lit(true) } else { lane().lt(live_lanes) };
            // A lane that has no packet reads the last again, so that no load has a branch.
            let own_lane = if is_whole { lane() } else { lane().min(live_lanes - 1) };
            // The mask shows the compiler that the packets are aligned.
            let own_start =
                range.tile.start + ((range.start + first + own_lane * items) & !(items - 1));
            let starts = (0..rows).map(|row| own_start + row * width * items).collect();
            let (flags, loaded) = read(&Packets { starts, items });

            let live_mask = |flags: &[Val<bool>]| select(is_live, flag_mask(flags), lit(0));
            let masks: Vec<Val<u32>> = flags.chunks(items as usize).map(live_mask).collect();
            for (row, (before, total)) in count_flags(&masks, items).into_iter().enumerate() {
                let packet = RankedPacket {
                    live_lanes,
                    is_live,
                    offset: first + (lane() + row as u32 * width) * items,
                    flags: masks[row],
                    rank: flagged.get() + before,
                    items: row * items as usize..(row + 1) * items as usize,
                };
                visit(&packet, &loaded);
                flagged.set(flagged.get() + total);
            }
        });
    };

    let packet_items = most_packet_items.min(1 << range.len.trailing_zeros());
    let batch_rows = (batch_items.min(range.len / width) / packet_items).max(1);
    let in_batches = range.live - range.live % (batch_rows * width * packet_items);
    let in_packets = range.live & !(packet_items - 1);
    walk([lit(0), in_batches], batch_rows, packet_items, true);
    walk([in_batches, in_packets], 1, packet_items, false);
    walk([in_packets, range.live], 1, 1, false);
    flagged.get()
}

/// A bit for each of `flags`. The word is opaque, since a compiler that knew where its bits came from would keep
/// each flag apart, and spill registers.
pub fn flag_mask(flags: &[Val<bool>]) -> Val<u32> {
    let with_flag = |mask: Val<u32>, (n, &flag): (u32, _)| select(flag, mask + (1 << n), mask);
    (0..).zip(flags).fold(lit(0), with_flag).opaque()
}

/// For each row, in which this lane has one of the `masks` of `packet_items` flags: how many flags are set in the
/// earlier lanes, and how many in all. The counts of several rows share a word, and so a scan.
pub fn count_flags(masks: &[Val<u32>], packet_items: u32) -> Vec<(Val<u32>, Val<u32>)> {
    let width = plane_width();
    let bits: u32 = if packet_items * width < 256 { 8 } else { 16 };
    let count_rows = |rows: &[Val<u32>]| {
        let own = rows.iter().rfold(lit(0u32), |own, mask| (own << bits) + mask.count_ones());
        let inclusive = plane_scan(own.value(), lit(true), width, &add);
        let before = Val::<u32>::from_value(inclusive) - own;
        let total = Val::<u32>::from_value(shuffle(inclusive, lit(width - 1)));
        let field = move |counts: Val<u32>, row: u32| counts >> (bits * row) & ((1 << bits) - 1);
        (0..rows.len() as u32).map(move |row| (field(before, row), field(total, row)))
    };
    masks.chunks(32 / bits as usize).flat_map(count_rows).collect()
}
