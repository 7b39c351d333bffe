//! A scan of a staged tile that restarts at each head.

use impel_core::trace::{Traced, Val, Value, choose, lit, select};

use super::{Staged, cube_scan};
use crate::unit::{Combine, Maybe, Operator, Scanned};

/// A scan that has found its tile's total, and waits for the tile's prefix. Both are operands of
/// [`Operator::Runs`] with a head flag.
pub struct SegmentedScan<'a> {
    items: &'a Staged,
    /// Whether each item of this unit's run is a head.
    heads: Vec<Val<bool>>,
    op: Box<dyn Fn(Value, Value) -> Value>,
    runs: Box<dyn Fn(Value, Value) -> Value>,
    /// What each segment starts from, in an exclusive scan.
    init: Option<Value>,
    scanned: Scanned,
}

impl<'a> SegmentedScan<'a> {
    /// Scans across the cube. The scan is exclusive if there is an `init`.
    pub fn new(
        items: &'a Staged,
        heads: Vec<Val<bool>>,
        op: &Operator,
        init: Option<Value>,
    ) -> Self {
        let runs = Operator::Runs(op.clone().into()).open();
        let op = op.open();
        let start = items.run_start();
        let is_live = |row: u32| (start + row).lt(items.tile.live);
        let first = items.get(start);
        let seed =
            init.map_or(first, |init| choose(heads[0] & is_live(0), || op(init, first), || first));
        let fold = items.walk(seed, 1, |fold, row, position| {
            step(&op, init, heads[row as usize], fold, items.get(position))
        });
        let has_head =
            (0..).zip(&heads).fold(lit(false), |any, (row, &head)| any | head & is_live(row));
        let run = Value::join([has_head.value(), fold]);
        let scanned = cube_scan(run, items.live_units(), items.tile.shape.units, &runs);
        Self { items, heads, op, runs, init, scanned }
    }

    /// The tile's total, which is absent if it has no items.
    pub fn total(&self) -> Maybe {
        Maybe { present: self.items.tile.live.ne(0), value: self.scanned.total }
    }

    /// The prefix of the tile after this one, given this one's.
    pub fn next_prefix(&self, prefix: Maybe) -> Maybe {
        prefix.then(self.total(), &self.runs)
    }

    /// Replaces the staged items by their scan, and ends with a barrier. If `prefix` is absent, the
    /// tile's first item must be a head.
    pub fn finish(&self, prefix: Maybe) {
        let before = prefix.then(self.scanned.before, &self.runs).value.split(1).1;
        self.items.rewrite_run(before, |fold, row, item| {
            let is_head = self.heads[row as usize];
            let through = step(&self.op, self.init, is_head, fold, item);
            (through, self.init.map_or(through, |init| select(is_head, init, fold)))
        });
    }
}

/// The fold of a segment through `item`, given the `fold` before it.
fn step(op: Combine, init: Option<Value>, is_head: Val<bool>, fold: Value, item: Value) -> Value {
    match init {
        Some(init) => op(select(is_head, init, fold), item),
        None => choose(is_head, || item, || op(fold, item)),
    }
}
