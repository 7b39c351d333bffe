//! A scatter-reduce of whole rows, whose numbers have been sorted by their targets. It also reduces wide
//! items by key.
//!
//! The sorted entries are cut into chunks, and a unit folds one [`Band`] of one chunk, so neighbouring
//! units read neighbouring items. A run of equal targets that lies strictly inside a chunk is
//! complete, and goes into its target. A chunk's first and last runs may go on in other chunks, so
//! their folds become two entries of the next level. The last level is one chunk, in which every run
//! is complete.

use impel_core::trace::{
    Index, Traced, Val, Value, Var, choose, cube_position, for_range, lit, raise, select, unit,
    when, when_else,
};
use impel_core::{Fault, Length, Shape};
use impel_views::{Plan, Port};

use crate::unit::{Band, Maybe, OpenOperator, Operator};

/// Folds level number `level`, where level 0 has `len` entries.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ScatterRows {
    /// Its `items` are the entries that a unit loads at once.
    pub shape: Shape,
    /// The entries in a chunk, at least 3.
    pub chunk: u32,
    /// The number of entries of level 0.
    pub len: Plan,
    /// The number of levels before this one.
    pub level: Length,
    /// The number of levels after this one.
    pub levels_left: Length,
    /// Pairs of a target and a row of `items`, in the order of the targets.
    pub entries: Plan,
    /// The rows to fold.
    pub items: Plan,
    /// The items in a row.
    pub width: Length,
    /// The columns in a band, at most `width`.
    pub band: u32,
    /// The operator.
    pub op: Operator,
    /// Whether a run's fold replaces its target's row, and is dropped if there is no such row. If not, the fold
    /// starts from that row, which must exist.
    pub overwrites: bool,
    /// The rows that are folded into.
    pub inout: Plan,
    /// Its length is the number of rows of `inout`.
    pub inout_rows: Plan,
    /// The sink of the next level's targets.
    pub next_targets: Plan,
    /// The sink of the next level's rows.
    pub next_items: Plan,
}

super::kernel!(ScatterRows, "scatter_rows");

impl ScatterRows {
    /// The number of entries in the level after one of `len`.
    pub fn next_len(len: usize, chunk: usize) -> usize {
        len / chunk * 2 + (len % chunk).min(2)
    }

    fn run(&self) {
        let len = self.level_len();
        let width = self.width.get();
        let position = Index::from(cube_position()) * self.shape.units + unit();
        let (number, band) = position.div_rem(width.div_ceil(self.band));
        let chunk = Chunk {
            number,
            start: number * self.chunk,
            band: Band::new(band, self.band, width),
            is_first_band: band.eq(0),
            width,
            is_only: self.levels_left.get().eq(0),
            entries: self.entries.open(),
            items: self.items.open(),
            op: self.op.open(),
            overwrites: self.overwrites,
            inout: self.inout.open(),
            inout_rows: self.inout_rows.open().len,
            next_targets: self.next_targets.open(),
            next_items: self.next_items.open(),
        };
        when(number.lt(len.div_ceil(self.chunk)), || {
            chunk.fold((len - chunk.start).min(self.chunk).low(), self.shape.items);
        });
    }

    /// Applies [`Self::next_len`] once for each earlier level. Doing that here lets all the later
    /// levels share a kernel, even if only the device knows the length.
    fn level_len(&self) -> Index {
        let len = Var::new(self.len.open().len);
        for_range(lit(0), self.level.get().low(), 1, |_| {
            let (whole, rest) = len.get().div_rem(self.chunk.into());
            len.set(whole * 2 + rest.min(2));
        });
        len.get()
    }
}

/// One unit's band of one chunk.
struct Chunk {
    number: Index,
    start: Index,
    band: Band,
    is_first_band: Val<bool>,
    width: Index,
    /// Whether this is the last level.
    is_only: Val<bool>,
    entries: Port,
    items: Port,
    op: OpenOperator,
    overwrites: bool,
    inout: Port,
    inout_rows: Index,
    next_targets: Port,
    next_items: Port,
}

/// What a unit has loaded for one entry.
struct Entry {
    /// Its position in the chunk.
    at: Val<u32>,
    target: Index,
    item: Value,
    starts_run: Val<bool>,
    /// The target's item, if this entry starts a complete run, whose fold starts from that item. It is `None` if
    /// folds overwrite.
    old: Option<Maybe>,
}

impl Chunk {
    /// Folds the chunk's `live` entries, `batch` at a time. A batch is loaded before any of it is
    /// stored, so that its loads overlap.
    fn fold(&self, live: Val<u32>, batch: u32) {
        let last = live - 1;
        let first_target = self.entry(lit(0)).0;
        let last_target = self.entry(last).0;
        let is_complete =
            |target: Index| self.is_only | !(target.eq(first_target) | target.eq(last_target));
        let run_target = Var::new(first_target);
        let zero = self.band.repeated(Value::zero(&self.items.kinds));
        let run_total = Var::new(zero);
        let end_run = |slot: Val<u32>| {
            let target = run_target.get();
            when_else(
                is_complete(target),
                || self.store(target, run_total.get()),
                || self.pass_on(slot, target, run_total.get()),
            );
        };

        for_range(lit(0), live, batch, |base| {
            let pairs: Vec<_> = (0..batch).map(|n| self.entry((base + n).min(last))).collect();
            let row_starts: Vec<Index> = pairs.iter().map(|pair| pair.1 * self.width).collect();
            let items = self.band.read(&self.items, &row_starts);
            let mut previous = run_target.get();
            let mut entries = Vec::new();
            for (n, ((target, _), item)) in (0u32..).zip(pairs.into_iter().zip(items)) {
                let at = base + n;
                let item = if self.overwrites { item } else { self.band.own_columns(item) };
                // The next level takes two entries from a chunk, so a chunk of one run splits it.
                let splits = at.eq(last) & target.eq(first_target) & !self.is_only;
                let starts_run = at.eq(0) | !target.eq(previous) | splits;
                let old = (!self.overwrites).then(|| {
                    let present = starts_run & is_complete(target) & target.lt(self.inout_rows);
                    let row_start = target * self.width;
                    let read =
                        || self.band.own_columns(self.band.read(&self.inout, &[row_start])[0]);
                    Maybe { present, value: choose(present, read, || zero) }
                });
                entries.push(Entry { at, target, item, starts_run, old });
                previous = target;
            }
            for Entry { at, target, item, starts_run, old } in entries {
                when(at.lt(live), || {
                    when(starts_run & at.ne(0), || end_run(lit(0)));
                    let (has_earlier, earlier) = match old {
                        Some(old) => (
                            old.present | !starts_run,
                            select(old.present, old.value, run_total.get()),
                        ),
                        None => (!starts_run, run_total.get()),
                    };
                    let folded = || self.band.combine(&self.op, earlier, item);
                    run_total.set(choose(has_earlier, folded, || item));
                    run_target.set(target);
                });
            }
        });
        end_run(last.min(lit(1)));
    }

    /// The target and the row of entry `at` of the chunk.
    fn entry(&self, at: Val<u32>) -> (Index, Index) {
        let (target, row) = self.entries.read(self.start + at).split(1);
        (Index::from_value(target), Index::from_value(row))
    }

    fn store(&self, target: Index, total: Value) {
        let is_inside = target.lt(self.inout_rows);
        if !self.overwrites {
            raise(Fault::OutOfBounds, !is_inside);
        }
        when(is_inside, || self.band.write(&self.inout, target * self.width, total));
    }

    /// Writes the chunk's entry number `slot`, 0 or 1, of the next level.
    fn pass_on(&self, slot: Val<u32>, target: Index, total: Value) {
        let entry = self.number * 2 + slot;
        let target = target.value().cast(self.next_targets.kinds[0]);
        when(self.is_first_band, || self.next_targets.write(entry, target));
        self.band.write(&self.next_items, entry * self.width, total);
    }
}
