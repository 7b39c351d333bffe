//! Compacting a tile of items of one byte, a word at a time.

use impel_core::Kind;
use impel_core::trace::{
    Index, Packets, Traced, Val, Value, Var, for_short_range, lane, lit, plane_width, select,
    shuffle, unit,
};
use impel_views::Port;

use super::{ByteList, Compacted, ListStore, Squeezed, Tile};
use crate::plane::plane_scan;
use crate::unit::add;

/// The most items that a unit loads as one batch, so that the loads are in flight together.
const BATCH_ITEMS: u32 = 32;

/// The flagged items of one plane's range of a tile, at the start of the same range of a [`ByteList`].
pub struct ByteTile {
    list: ByteList,
    start: Val<u32>,
    flagged: Val<u32>,
}

/// This lane's packet in one row.
struct Packet {
    is_live: Val<bool>,
    words: Vec<Squeezed>,
}

impl ByteTile {
    /// Calls `read` for the flags and the items of the tile, which have the leaves `kinds`. In each row a lane
    /// takes a packet of up to `most_packet_items`. A barrier must come before [`Self::scatter`].
    pub fn load(
        tile: &Tile,
        kinds: &[Kind],
        most_packet_items: u32,
        read: impl Fn(&Packets) -> Vec<(Val<bool>, Value)>,
    ) -> Self {
        let width = plane_width();
        let list = ByteList::new(tile.shape, kinds);
        let start = (unit() - lane()) * tile.shape.items;
        let len = width * tile.shape.items;
        let live = tile.live.saturating_sub(start).min(lit(len));
        let next = Var::new(start);

        // Compacts the positions from `from` to `to` of the plane's range, in batches of `rows` of packets of `items`.
        let compact = |from: Val<u32>, to: Val<u32>, rows: u32, items: u32| {
            for_short_range(from, to, rows * width * items, |first| {
                let offsets: Vec<Val<u32>> =
                    (0..rows).map(|row| first + (lane() + row * width) * items).collect();
                // A lane that has no packet in a row reads the last again, so that no load has a branch.
                // The mask shows the compiler that the packets are aligned.
                let clamped = |at: &Val<u32>| (start + at.min(to - items)) & !(items - 1);
                let starts = offsets.iter().map(|at| tile.start + clamped(at)).collect();
                let loaded = read(&Packets { starts, items });
                let squeeze = |(packet, offset): (&[(Val<bool>, Value)], &Val<u32>)| Packet {
                    is_live: offset.lt(to),
                    words: packet.chunks(4).map(Squeezed::new).collect(),
                };
                let packets: Vec<Packet> =
                    loaded.chunks(items as usize).zip(&offsets).map(squeeze).collect();
                packets.chunks(2).for_each(|rows| append_rows(&list, next, rows));
            });
        };
        let packet_items = most_packet_items.min(1 << len.trailing_zeros());
        let batch_rows = BATCH_ITEMS.min(tile.shape.items).div_ceil(packet_items);
        let in_packets = live & !(packet_items - 1);
        compact(lit(0), in_packets, batch_rows, packet_items);
        compact(in_packets, live, 1, 1);
        Self { list, start, flagged: next.get() - start }
    }
}

/// Has the plane append one or two rows to `list`, from position `next` on. The bits of a row are counted in half a
/// word, so one scan serves both.
fn append_rows(list: &ByteList, next: Var<Val<u32>>, rows: &[Packet]) {
    let bits_of = |packet: &Packet| {
        let bits = packet.words.iter().fold(lit(0), |sum, word| word.bits + sum);
        select(packet.is_live, bits, lit(0))
    };
    let own = rows.iter().rfold(lit(0u32), |own, packet| (own << 16) + bits_of(packet));
    let inclusive = plane_scan(own.value(), lit(true), plane_width(), &add);
    let before = Val::<u32>::from_value(inclusive) - own;
    let total = Val::<u32>::from_value(shuffle(inclusive, lit(plane_width() - 1)));
    for (row, packet) in (0u32..).zip(rows) {
        let items_in = |bits: Val<u32>| (bits >> (16 * row) & 0xffff) / 8;
        // Lanes with nothing to write would crowd one word.
        list.write_if(items_in(own).ne(0), next.get() + items_in(before), &packet.words);
        next.set(next.get() + items_in(total));
    }
}

impl Compacted for ByteTile {
    fn start(&self) -> Val<u32> {
        self.start
    }

    fn flagged(&self) -> Val<u32> {
        self.flagged
    }

    fn scatter(&self, flagged: bool, sink: &Port, first: Index) {
        assert!(flagged, "only the flagged items are kept");
        let read = |rank: Val<u32>, count: u32| self.list.read(self.start + rank, count);
        ListStore::by_plane(sink.footprint.packet_items()).store(self.flagged, read, sink, first);
    }
}
