//! Folding each run of equal keys, like CUB's `DeviceReduce::ReduceByKey`.

use impel_core::trace::{Index, Packets, Traced, Val, Value, lit, select, shuffle, unit, when};
use impel_core::{Kind, Shape};
use impel_views::{Plan, Port};

use super::Carry;
use super::map::write_count;
use crate::cube::{
    ByteFolds, ByteTile, Compacted, CompactedTile, HeadBits, Retain, RunFolds, RunHeads,
    STAGED_PACKET_ITEMS, StagedFolds, Tile, cube_scan, is_byte,
};
use crate::unit::{Maybe, Operator};

/// For each run that `heads` marks, writes its first key to `run_keys` and the fold of its `values`
/// by `op` to `run_values`, as far as they have room. Writes the number of runs to `count`. The
/// prefix that tiles carry is an operand of [`Operator::Runs`], whose run count has the kind
/// `counter`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct ReduceByKey {
    pub shape: Shape,
    /// Whether the values are bytes that stay packed in words. A unit's items are then whole words.
    pub packs_values: bool,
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
            let (compacted, heads) = self.compact_keys(tile, &keys, retain);
            let folds: Box<dyn RunFolds> = match self.packs_values {
                true => Box::new(ByteFolds::load(tile, &values, heads)),
                false => Box::new(StagedFolds::load(tile, &values, heads)),
            };
            let open_fold = folds.open_fold(&op);
            let run = Value::join([folds.heads().count().value(), open_fold]);
            let scanned = cube_scan(run, tile.live_units(), self.shape.units, &runs);
            let [earlier_heads, all_heads] = [scanned.before.or_zero(), scanned.total]
                .map(|operand| Val::<u32>::from_value(head_count(operand)));
            let in_earlier_planes = Val::<u32>::from_value(shuffle(earlier_heads.value(), lit(0)));

            link.with_prefix(widen(scanned.total), &runs, |prefix| {
                let first = Index::from_value(head_count(prefix.or_zero()));
                compacted.scatter(true, &run_keys, first + in_earlier_planes);

                // Only the input's first item has no prefix, and that item is a head. An undefined seed could have bits
                // above its byte, which would reach the folds beside it.
                let before = Maybe { value: widen(scanned.before.value), ..scanned.before };
                let seed = run_value(prefix.then(before, &runs).or_zero());
                folds.close_folds(seed, earlier_heads, &op);
                let count = select(tile.live.ne(0), all_heads, lit(0));
                // The input's first head ends no run.
                let skipped = (first.eq(0) & count.ne(0)).cast::<u32>();
                let start = (first + skipped - 1).opaque();
                folds.store(skipped, count - skipped, &run_values, start);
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

    /// Compacts the first key of each run, and returns a function that gives this unit's head flags, after a barrier.
    /// Where keys are read one by one, ballots have those flags in their order. Otherwise they go through shared memory.
    fn compact_keys(
        &self,
        tile: &Tile,
        keys: &Port,
        retain: Retain,
    ) -> (Box<dyn Compacted>, Box<dyn FnOnce() -> RunHeads>) {
        let heads = self.heads.open();
        let read = |packets: &Packets| -> Vec<(Val<bool>, Value)> {
            let flags = heads.read_packets(packets).into_iter().map(Val::from_value);
            flags.zip(keys.read_packets(packets)).collect()
        };
        let widest = keys.footprint.packet_items();
        if widest == 1 && self.shape.items <= 32 {
            let compacted = CompactedTile::load(tile, &keys.kinds, retain, 1, read);
            let flags = compacted.unit_flags.expect("ballots serve a run of 32 items");
            return (Box::new(compacted), Box::new(move || RunHeads(vec![flags])));
        }

        let bits = HeadBits::new(self.shape);
        let read_and_mark = |packets: &Packets| {
            let loaded = read(packets);
            for (&start, packet) in packets.starts.iter().zip(loaded.chunks(packets.items as usize))
            {
                let flags: Vec<Val<bool>> = packet.iter().map(|&(flag, _)| flag).collect();
                bits.set((start - tile.start).low(), &flags);
            }
            loaded
        };
        let compacted: Box<dyn Compacted> = if is_byte(&keys.kinds) {
            Box::new(ByteTile::load(tile, &keys.kinds, widest, read_and_mark))
        } else {
            let packet_items = self.shape.packet_items(widest.min(STAGED_PACKET_ITEMS));
            Box::new(CompactedTile::load(tile, &keys.kinds, retain, packet_items, read_and_mark))
        };
        (compacted, Box::new(move || bits.of_run()))
    }
}
