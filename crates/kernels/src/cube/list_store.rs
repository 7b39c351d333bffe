//! Storing a list from shared memory, at any position of a sink.

use impel_core::trace::{Index, Packets, Val, Value, for_range, lane, lit, plane_width, unit};
use impel_views::Port;

/// The units that store a list together, and the items in each of their packets.
pub struct ListStore {
    member: Val<u32>,
    members: u32,
    packet_items: u32,
}

impl ListStore {
    /// Each plane stores a list of its own.
    pub fn by_plane(packet_items: u32) -> Self {
        Self { member: lane(), members: plane_width(), packet_items }
    }

    /// A cube of this many `units` stores one list.
    pub fn by_cube(units: u32, packet_items: u32) -> Self {
        Self { member: unit(), members: units, packet_items }
    }

    /// Each group of this many consecutive `units`, a power of two, stores a list of its own.
    pub fn by_group(units: u32, packet_items: u32) -> Self {
        Self { member: unit() % units, members: units, packet_items }
    }

    /// Writes `len` items to `sink` from position `first` on, as far as it has room. They go in aligned packets, with
    /// the few before the first and after the last alone. `read(rank, count)` gives consecutive items of the list.
    pub fn store(
        &self,
        len: Val<u32>,
        read: impl Fn(Val<u32>, u32) -> Vec<Value>,
        sink: &Port,
        first: Index,
    ) {
        let Self { member, members, packet_items: items } = *self;
        let count = sink.len.saturating_sub(first).min(len).low();
        let one_by_one = |from: Val<u32>, to: Val<u32>| {
            for_range(from + member, to, members, |rank| sink.write(first + rank, read(rank, 1)[0]))
        };
        if items == 1 {
            return one_by_one(lit(0), count);
        }
        let head = sink.footprint.items_before_packet(first, items).min(count);
        let tail = count - (count - head) % items;
        one_by_one(lit(0), head);
        for_range(head + member * items, tail, members * items, |rank| {
            sink.write_packets(&Packets { starts: vec![first + rank], items }, &read(rank, items));
        });
        one_by_one(tail, count);
    }
}
