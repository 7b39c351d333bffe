//! Stream compaction and partition, like CUB's `DeviceSelect` and `DevicePartition`.

use impel_core::trace::{
    Index, Packets, SharedItems, Traced, Val, Value, choose, lane, lit, plane_width, select, when,
};
use impel_core::{Kind, Shape};
use impel_views::{Plan, Port};

use super::Carry;
use super::map::write_count;
use crate::cube::{
    Compacted, CompactedTile, HeldPackets, HeldTile, Retain, STAGED_PACKET_ITEMS, scan_planes,
};
use crate::unit::add;

/// Which items a compaction reads, if it has no use for the unflagged ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ItemReads {
    /// The flagged items alone.
    Flagged,
    /// The packets that have a flagged item, and the input's first packet.
    FlaggedPackets,
    /// All of them.
    All,
}

impl ItemReads {
    /// The items of `packets`, which have these `flags`. Those that are not read are undefined.
    fn read(self, input: &Port, packets: &Packets, flags: &[Val<bool>]) -> Vec<Value> {
        match self {
            Self::All => input.read_packets(packets),
            Self::FlaggedPackets if packets.items > 1 => {
                // The first packet stands in for the others, so that no load has a branch.
                let start_of = |(&start, flags): (&Index, &[Val<bool>])| {
                    let is_wanted = flags.iter().fold(lit(false), |any, &flag| any | flag);
                    select(is_wanted, start, 0.into())
                };
                let pairs = packets.starts.iter().zip(flags.chunks(packets.items as usize));
                input.read_packets(&Packets { starts: pairs.map(start_of).collect(), ..*packets })
            }
            Self::Flagged | Self::FlaggedPackets => {
                let read =
                    |(&flag, i)| choose(flag, || input.read(i), || Value::zero(&input.kinds));
                flags.iter().zip(packets.positions()).map(read).collect()
            }
        }
    }
}

/// Where the items of a tile wait for its prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Staging {
    /// In shared memory.
    Shared,
    /// In registers.
    Registers,
    /// In registers, each of which holds several narrow items.
    PackedRegisters,
}

/// Copies the items of `input` whose `flags` are set to `output`, as far as it has room, and writes
/// the number of set flags to `count`. Unflagged items go to `rejected`. The prefix that tiles carry is
/// an integer of kind `counter`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Compact {
    pub shape: Shape,
    pub staging: Staging,
    pub carry: Carry,
    pub counter: Kind,
    pub len: Plan,
    pub input: Plan,
    pub flags: Plan,
    pub reads: ItemReads,
    pub output: Plan,
    pub rejected: Option<Plan>,
    pub count: Plan,
}
super::kernel!(Compact, "compact", or serially);

impl Compact {
    fn run(&self) {
        let input = self.input.open();
        let flags = self.flags.open();
        let reads = if self.rejected.is_some() { ItemReads::All } else { self.reads };
        let reads_all = reads == ItemReads::All;
        let read = |packets: &Packets| {
            let keep: Vec<Val<bool>> =
                flags.read_packets(packets).into_iter().map(Val::from_value).collect();
            let items = reads.read(&input, packets, &keep);
            keep.into_iter().zip(items).collect()
        };
        let footprint =
            if reads_all { flags.footprint.beside(input.footprint) } else { flags.footprint };
        // Long packets of items that each take a word of shared memory would cause bank conflicts.
        let packet_items = match reads_all && SharedItems::shares_words(&input.kinds) {
            true => footprint.packet_items(),
            false => footprint.packet_items().min(STAGED_PACKET_ITEMS),
        };
        let retain =
            self.carry.retain(if self.rejected.is_some() { Retain::All } else { Retain::Flagged });
        self.carry.with_tile(self.len.open().len, self.shape, &[&flags], |tile, link| {
            let kinds = &input.kinds;
            let compacted: Box<dyn Compacted> = match self.staging {
                Staging::Registers => Box::new(HeldTile::load(tile, kinds, read)),
                Staging::PackedRegisters => {
                    Box::new(HeldPackets::load(tile, kinds, retain, packet_items, read))
                }
                Staging::Shared if packet_items > 1 => {
                    Box::new(CompactedTile::load_packets(tile, kinds, retain, packet_items, read))
                }
                Staging::Shared => Box::new(CompactedTile::load(tile, kinds, retain, read).0),
            };
            let units = self.shape.units;
            let planes = lit(units / plane_width());
            let counts =
                scan_planes(compacted.flagged().value(), lane().eq(0), planes, units, &add);
            let before = Val::<u32>::from_value(counts.before.or_zero());
            let kept = Val::<u32>::from_value(counts.total);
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
