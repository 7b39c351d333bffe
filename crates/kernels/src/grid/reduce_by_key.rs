//! Folding each run of equal keys.

use impel_core::trace::{Index, Traced, Val, Value, choose, unit, when};
use impel_core::{Kind, Shape};
use impel_views::{Function, Plan};

use super::Carry;
use super::map::write_count;
use crate::cube::{Marks, Staged, cube_scan, striped};
use crate::unit::{Maybe, Operator};

/// For each run that `heads` marks, writes the first of its `keys` to `run_keys` and the fold of its
/// `values` by `op` to `run_values`, as far as they have room, and their number to `count`.
/// Tiles carry an operand of [`Operator::Runs`] that starts with a `counter`.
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
    pub op: Function,
    pub run_keys: Plan,
    pub run_values: Plan,
    pub count: Plan,
}
super::kernel!(ReduceByKey, "reduce_by_key");

impl ReduceByKey {
    fn run(&self) {
        let (keys, values) = (self.keys.open(), self.values.open());
        let (run_keys, run_values) = (self.run_keys.open(), self.run_values.open());
        let op = Operator::Functor(self.op.clone()).open();
        let runs = Operator::Runs(self.op.clone()).open();
        let widen =
            |fold: Value| Value::join([fold.split(1).0.cast(self.counter), fold.split(1).1]);

        self.carry.with_tile(self.len.open().len, self.shape, &[&keys, &values], |tile| {
            let (items, heads) = (Staged::load(tile, &values), self.heads.open());
            let (marks, keys) =
                Marks::load(tile, &keys.kinds, |i| (Val::from_value(heads.read(i)), keys.read(i)));
            let own_heads = marks.run(items.run_start());
            let step = |fold, row: u32, item| {
                choose((own_heads & (1 << row)).ne(0), || item, || op(fold, item))
            };
            let run = Value::join([own_heads.count_ones().value(), items.fold_run(step)]);
            let scanned = cube_scan(run, items.live_units(), self.shape.units, &runs);

            self.carry.with_prefix(tile, widen(scanned.total), &runs, |prefix| {
                // Only the very first item has nothing before it, and it is a head.
                let before = Maybe { value: widen(scanned.before.value), ..scanned.before };
                let (_, seed) = prefix.then(before, &runs).value.split(1);
                items.rewrite_run(seed, |fold, row, item| (step(fold, row, item), fold));

                // Each head now holds the fold of the run that ends just before it.
                let (first, positions) =
                    (Index::from_value(prefix.or_zero().split(1).0), striped(self.shape));
                marks.for_each(|row, is_head, rank| {
                    let (run, fold) = (first + rank, items.get(positions[row]));
                    when(is_head & run.lt(run_keys.len), || run_keys.write(run, keys[row]));
                    // Before the first run, this wraps past the end of any view.
                    when(is_head & (run - 1).lt(run_values.len), || {
                        run_values.write(run - 1, fold)
                    });
                });
                when(tile.is_last, || {
                    let count = first + marks.count;
                    write_count(&self.count, count);
                    when(unit().eq(0) & tile.live.ne(0), || {
                        let all = prefix.then(Maybe::some(widen(scanned.total)), &runs);
                        run_values.write_if_room(count - 1, all.value.split(1).1);
                    });
                });
            });
        });
    }
}
