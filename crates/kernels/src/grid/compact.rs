//! Stream compaction and partition, like CUB's `DeviceSelect` and `DevicePartition`.

use impel_core::trace::{
    Index, Packets, Traced, Val, Value, choose, lane, lit, plane_width, select, when,
};
use impel_core::{Kind, Shape};
use impel_views::Plan;

use super::Carry;
use super::map::write_count;
use crate::cube::{
    ByteTile, Compacted, CompactedTile, HeldTile, Retain, STAGED_PACKET_ITEMS, cube_sum, is_byte,
};
use crate::unit::add;

/// Copies the items of `input` whose `flags` are set to `output`, as far as it has room, and writes
/// the number of set flags to `count`. Unflagged items go to `rejected`, and without it need not be
/// read. The prefix that tiles carry is an integer of kind `counter`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Compact {
    pub shape: Shape,
    /// Whether items wait for their prefix in registers, and not in shared memory.
    pub holds_items: bool,
    pub carry: Carry,
    pub counter: Kind,
    pub len: Plan,
    pub input: Plan,
    pub flags: Plan,
    /// Whether a flag is computed from its item, so that skipping unflagged items saves no reads.
    pub flags_read_items: bool,
    pub output: Plan,
    pub rejected: Option<Plan>,
    pub count: Plan,
}
super::kernel!(Compact, "compact", or serially);

impl Compact {
    fn run(&self) {
        let input = self.input.open();
        let flags = self.flags.open();
        let reads_all = self.flags_read_items || self.rejected.is_some();
        let read = |packets: &Packets| {
            let keep = flags.read_packets(packets).into_iter().map(Val::from_value);
            if reads_all {
                return keep.zip(input.read_packets(packets)).collect();
            }
            let if_kept =
                |(keep, i)| (keep, choose(keep, || input.read(i), || Value::zero(&input.kinds)));
            keep.zip(packets.positions()).map(if_kept).collect()
        };
        let footprint =
            if reads_all { flags.footprint.beside(input.footprint) } else { flags.footprint };
        let packet_items = footprint.packet_items();
        let retain =
            self.carry.retain(if self.rejected.is_some() { Retain::All } else { Retain::Flagged });
        let squeezes = is_byte(&input.kinds) && packet_items > 1 && retain == Retain::Flagged;
        self.carry.with_tile(self.len.open().len, self.shape, &[&flags], |tile, link| {
            let compacted: Box<dyn Compacted> = if self.holds_items {
                Box::new(HeldTile::load(tile, &input.kinds, read))
            } else if squeezes {
                Box::new(ByteTile::load(tile, &input.kinds, packet_items, read))
            } else {
                let packet_items = self.shape.packet_items(packet_items.min(STAGED_PACKET_ITEMS));
                Box::new(CompactedTile::load(tile, &input.kinds, retain, packet_items, read))
            };
            // Only a plane's last lane contributes the plane's count, so the exclusive sum gives
            // every lane the count of the earlier planes.
            let plane_count = select(lane().eq(plane_width() - 1), compacted.flagged(), lit(0));
            let (before, kept) = cube_sum(plane_count, self.shape.units);
            link.with_prefix(kept.value().cast(self.counter), &add, |prefix| {
                let first = Index::from_value(prefix.or_zero());
                compacted.scatter(true, &self.output.open(), first + before);
                if let Some(rejected) = &self.rejected {
                    let first_rejected = tile.start - first + (compacted.start() - before);
                    compacted.scatter(false, &rejected.open(), first_rejected);
                }
                when(tile.is_last, || write_count(&self.count, first + kept));
            });
        });
    }
}
