//! Folding each run of equal keys, like CUB's `DeviceReduce::ReduceByKey`.

use impel_core::trace::{
    Index, Packets, Traced, Val, Value, Var, choose, lane, lit, select, shuffle, sync_cube, unit,
    when,
};
use impel_core::{Kind, Shape};
use impel_views::Plan;

use super::map::write_count;
use super::{Carry, Link};
use crate::cube::{
    Compacted, CompactedTile, Retain, RunFolds, Staged, Tile, cube_scan, scan_planes,
};
use crate::unit::{Maybe, OpenOperator, Operator};

/// For each run that `heads` marks, writes its first key to `run_keys` and the fold of its `values`
/// by `op` to `run_values`, as far as they have room. Writes the number of runs to `count`. The
/// prefix that tiles carry is an operand of [`Operator::Runs`], whose run count has the kind
/// `counter`. The operands of `op` have the leaves `operand`. So have `values` and `run_values`, except that in a walk of
/// packets they may be narrower.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct ReduceByKey {
    pub shape: Shape,
    /// The items in each packet, if the tile is walked in packets and not staged.
    pub packet_items: Option<u32>,
    pub carry: Carry,
    pub counter: Kind,
    pub len: Plan,
    pub heads: Plan,
    pub keys: Plan,
    pub values: Plan,
    pub operand: Vec<Kind>,
    pub op: Operator,
    pub run_keys: Plan,
    pub run_values: Plan,
    pub count: Plan,
}
super::kernel!(ReduceByKey, "reduce_by_key", or serially);

/// An operand of [`Operator::Runs`] is a count of heads, and then the fold of the values since the last.
fn head_count(operand: Value) -> Value {
    operand.split(1).0
}

fn open_fold(operand: Value) -> Value {
    operand.split(1).1
}

impl ReduceByKey {
    fn run(&self) {
        let inputs = [&self.keys.open(), &self.values.open()];
        self.carry.with_tile(self.len.open().len, self.shape, &inputs, |tile, link| {
            match self.packet_items {
                Some(packet_items) => self.fold_packets(tile, link, packet_items),
                None => self.fold_staged(tile, link),
            }
        });
    }

    /// The operator of the scan.
    fn runs(&self) -> OpenOperator {
        Operator::Runs(self.op.clone().into()).open()
    }

    /// A tile's `operand`, with a count as wide as a prefix has.
    fn widen(&self, operand: Value) -> Value {
        Value::join([head_count(operand).cast(self.counter), open_fold(operand)])
    }

    /// The fold of a tile's `prefix`, and then of an operand `in_tile`.
    fn after(&self, prefix: Maybe, in_tile: Maybe) -> Maybe {
        prefix.then(Maybe { value: self.widen(in_tile.value), ..in_tile }, &self.runs())
    }

    /// Each plane folds its range in one walk, and the cube scans one operand for each plane.
    fn fold_packets(&self, tile: &Tile, link: &Link, packet_items: u32) {
        let op = self.op.open();
        let runs = self.runs();
        let inputs = [&self.heads.open(), &self.keys.open(), &self.values.open()];
        let retain = self.carry.retain(Retain::Flagged);
        let folds = RunFolds::load(tile, inputs, retain, packet_items, &self.operand, &op);
        let operand = Value::join([folds.heads.value(), folds.open_fold()]);
        let live_planes = (tile.live + (folds.range.len - 1)) / folds.range.len;
        let scanned = scan_planes(operand, lane().eq(0), live_planes, self.shape.units, &runs);

        link.with_prefix(self.widen(scanned.total), &runs, |prefix| {
            let before = self.after(prefix, scanned.before);
            let first = Index::from_value(head_count(before.or_zero()));
            let sinks = [&self.run_keys.open(), &self.run_values.open()];
            folds.store(sinks, first, Maybe { value: open_fold(before.value), ..before }, &op);
            self.end_input(tile, prefix, scanned.total);
        });
    }

    /// Each unit walks a run of consecutive values twice: for its part of the cube's scan, and then from its prefix on.
    fn fold_staged(&self, tile: &Tile, link: &Link) {
        let heads = self.heads.open();
        let keys = self.keys.open();
        let run_values = self.run_values.open();
        let op = self.op.open();
        let runs = self.runs();
        let read = |packets: &Packets| {
            let flags = heads.read_packets(packets).into_iter().map(Val::from_value);
            flags.zip(keys.read_packets(packets)).collect()
        };
        let retain = self.carry.retain(Retain::Flagged);
        let (compacted, own_heads) = CompactedTile::load(tile, &keys.kinds, retain, read);
        let own_heads = own_heads.expect("a unit has at most 32 items");
        let items = Staged::load(tile, &self.values.open());
        let own_values: Vec<Value> =
            (0..self.shape.items).map(|row| items.get(items.run_start() + row)).collect();
        let is_head = |row: u32| (own_heads & (1 << row)).ne(0);
        let step = |fold, row: u32| {
            let item = own_values[row as usize];
            choose(is_head(row), || item, || op(fold, item))
        };
        let fold = tile.walk_run(own_values[0], 1, |fold, row, _| step(fold, row));
        let operand = Value::join([own_heads.count_ones().value(), fold]);
        // The scan's barrier also keeps the writes below after every unit's reads of its values.
        let scanned = cube_scan(operand, tile.live_units(), self.shape.units, &runs);
        let [earlier_heads, all_heads] = [scanned.before.or_zero(), scanned.total]
            .map(|operand| Val::<u32>::from_value(head_count(operand)));
        let in_earlier_planes = Val::<u32>::from_value(shuffle(earlier_heads.value(), lit(0)));

        link.with_prefix(self.widen(scanned.total), &runs, |prefix| {
            let first = Index::from_value(head_count(prefix.or_zero()));
            compacted.scatter(true, &self.run_keys.open(), first + in_earlier_planes);

            // Each head stores, at its rank among the tile's heads, the fold of the run that it ends. Only the
            // input's first item has no prefix, and that item is a head.
            let seed = open_fold(self.after(prefix, scanned.before).or_zero());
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
            self.end_input(tile, prefix, scanned.total);
        });
    }

    /// Has the last tile, whose operands fold to `total`, write the count and the last run's fold.
    fn end_input(&self, tile: &Tile, prefix: Maybe, total: Value) {
        when(tile.is_last, || {
            let own = Maybe { present: tile.live.ne(0), value: total };
            let all = self.after(prefix, own);
            let count = Index::from_value(head_count(all.or_zero()));
            write_count(&self.count, count);
            when(unit().eq(0) & own.present, || {
                let run_values = self.run_values.open();
                let last_fold = open_fold(all.value).cast_leaves(&run_values.kinds);
                run_values.write_if_room(count - 1, last_fold);
            });
        });
    }
}
