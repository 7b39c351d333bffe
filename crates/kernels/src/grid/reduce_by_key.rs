//! Folding each run of equal keys, like CUB's `DeviceReduce::ReduceByKey`.

use impel_core::trace::{
    Index, Packets, SharedAtomics, Traced, Update, Val, Value, Var, choose, lit, select, shuffle,
    sync_cube, unit, when,
};
use impel_core::{Kind, Shape};
use impel_views::{Plan, Port};

use super::Carry;
use super::map::write_count;
use crate::cube::{Compacted, CompactedTile, Retain, STAGED_PACKET_ITEMS, Staged, Tile, cube_scan};
use crate::unit::{Maybe, Operator};

/// For each run that `heads` marks, writes its first key to `run_keys` and the fold of its `values`
/// by `op` to `run_values`, as far as they have room. Writes the number of runs to `count`. The
/// prefix that tiles carry is an operand of [`Operator::Runs`], whose run count has the kind
/// `counter`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct ReduceByKey {
    pub shape: Shape,
    pub carry: Carry,
    pub counter: Kind,
    pub len: Plan,
    pub heads: Plan,
    pub keys: Plan,
    pub values: Plan,
    pub op: Operator,
    pub run_keys: Plan,
    pub run_values: Plan,
    pub count: Plan,
}
super::kernel!(ReduceByKey, "reduce_by_key", or serially);

impl ReduceByKey {
    fn run(&self) {
        let keys = self.keys.open();
        let values = self.values.open();
        let run_keys = self.run_keys.open();
        let run_values = self.run_values.open();
        let op = self.op.open();
        let runs = Operator::Runs(self.op.clone().into()).open();
        // An operand of `runs` is a count of heads, and then the fold of the values since the last.
        let head_count = |operand: Value| operand.split(1).0;
        let run_value = |operand: Value| operand.split(1).1;
        let widen = |operand: Value| {
            Value::join([head_count(operand).cast(self.counter), run_value(operand)])
        };

        let retain = self.carry.retain(Retain::Flagged);

        self.carry.with_tile(self.len.open().len, self.shape, &[&keys, &values], |tile, link| {
            let (compacted, head_bits) = self.compact_keys(tile, &keys, retain);
            let items = Staged::load(tile, &values);
            let own_values: Vec<Value> =
                (0..self.shape.items).map(|row| items.get(items.run_start() + row)).collect();
            let own_heads = match head_bits {
                Some(bits) => bits.of_run(self.shape),
                None => compacted.unit_flags.expect("a unit has at most 32 items"),
            };
            let is_head = |row: u32| (own_heads & (1 << row)).ne(0);
            let step = |fold, row: u32| {
                let item = own_values[row as usize];
                choose(is_head(row), || item, || op(fold, item))
            };
            let fold = tile.walk_run(own_values[0], 1, |fold, row, _| step(fold, row));
            let run = Value::join([own_heads.count_ones().value(), fold]);
            // The scan's barrier also keeps the writes below after every unit's reads of its
            // values.
            let scanned = cube_scan(run, tile.live_units(), self.shape.units, &runs);
            let [earlier_heads, all_heads] = [scanned.before.or_zero(), scanned.total]
                .map(|operand| Val::<u32>::from_value(head_count(operand)));
            let in_earlier_planes = Val::<u32>::from_value(shuffle(earlier_heads.value(), lit(0)));

            link.with_prefix(widen(scanned.total), &runs, |prefix| {
                let first = Index::from_value(head_count(prefix.or_zero()));
                compacted.scatter(true, &run_keys, first + in_earlier_planes);

                // Each head stores, at its rank among the tile's heads, the fold of the run that it
                // ends. Only the input's first item has no prefix, and that item is a head.
                let before = Maybe { value: widen(scanned.before.value), ..scanned.before };
                let seed = run_value(prefix.then(before, &runs).value);
                let rank = Var::new(earlier_heads);
                tile.walk_run(seed, 0, |fold, row, _| {
                    when(is_head(row), || {
                        items.set(rank.get(), fold);
                        rank.set(rank.get() + 1);
                    });
                    step(fold, row)
                });
                sync_cube();
                let count = select(tile.live.ne(0), all_heads, lit(0));
                // The input's first head ends no run.
                let skipped = (first.eq(0) & count.ne(0)).cast::<u32>();
                let start = (first + skipped - 1).opaque();
                let live = run_values.len.saturating_sub(start).min(count - skipped).low();
                Tile { start, live, ..*tile }.store(&run_values, |rank| items.get(rank + skipped));
                when(tile.is_last, || {
                    write_count(&self.count, first + count);
                    when(unit().eq(0) & tile.live.ne(0), || {
                        let all = prefix.then(Maybe::some(widen(scanned.total)), &runs);
                        run_values.write_if_room(first + count - 1, run_value(all.value));
                    });
                });
            });
        });
    }

    /// Compacts the first key of each run. Narrow keys are read in packets, and then no ballot has the
    /// head flags in their order, so those go to shared memory.
    fn compact_keys(
        &self,
        tile: &Tile,
        keys: &Port,
        retain: Retain,
    ) -> (CompactedTile, Option<HeadBits>) {
        let heads = self.heads.open();
        let widest = keys.footprint.packet_items().min(STAGED_PACKET_ITEMS);
        let packet_items = self.shape.packet_items(widest);
        let head_bits = (packet_items > 1).then(|| HeadBits::new(self.shape));
        let read = |packets: &Packets| {
            let flags: Vec<Val<bool>> =
                heads.read_packets(packets).into_iter().map(Val::from_value).collect();
            let keys = keys.read_packets(packets);
            if let Some(bits) = &head_bits {
                let of_packets = flags.chunks(packets.items as usize);
                for (&start, flags) in packets.starts.iter().zip(of_packets) {
                    bits.set((start - tile.start).low(), flags);
                }
            }
            flags.into_iter().zip(keys).collect()
        };
        (CompactedTile::load(tile, &keys.kinds, retain, packet_items, read), head_bits)
    }
}

/// A bit for each position of a tile, in shared memory.
struct HeadBits(SharedAtomics);

impl HeadBits {
    /// Clears the bits, and ends with a barrier.
    fn new(shape: Shape) -> Self {
        let words = SharedAtomics::new(shape.units);
        words.at(unit()).store(lit(0));
        sync_cube();
        Self(words)
    }

    /// Sets the bits of the `flags` from position `first` on, which lie in one word.
    fn set(&self, first: Val<u32>, flags: &[Val<bool>]) {
        let bits =
            (0u32..).zip(flags).fold(lit(0), |bits, (n, flag)| flag.cast::<u32>() << n | bits);
        when(bits.ne(0), || _ = self.0.at(first >> 5).update(Update::Or, bits << first));
    }

    /// The bits of this unit's run. A barrier must come after the last [`Self::set`].
    fn of_run(&self, shape: Shape) -> Val<u32> {
        let first = unit() * shape.items;
        let [low, high] = [first, first + (shape.items - 1)].map(|at| self.0.at(at >> 5).load());
        // `high << (32 - first % 32)` takes two shifts, because shift counts are modulo 32.
        (low >> first | high << 1 << !first) & (u32::MAX >> (32 - shape.items))
    }
}
