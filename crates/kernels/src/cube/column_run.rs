//! A *run* is the consecutive rows of a [`MatrixTile`] that one unit scans, in a band of adjacent columns. The
//! band's items in one row are a tuple. The unit holds a *lap* of those tuples in registers at a time.

use impel_core::Kind;
use impel_core::trace::{Traced, Val, Value, Var, choose, for_short_range, lit, repeat, select};

use super::MatrixTile;
use crate::unit::Combine;

/// A lap is *plain* if no row but its first is a head. Where a plane's units take different rows, slabs must have this many
/// laps for plain ones to pay. With fewer, a plane would mostly run the code of both kinds.
const LEAST_PLAIN_LAPS: u32 = 8;

/// Which rows of a tile are *heads*, at which a scan starts again: `first`, and every `spacing`th from there.
#[derive(Clone, Copy)]
pub struct Heads {
    first: Val<u32>,
    spacing: Val<u32>,
}

impl Heads {
    /// A row that is past any tile.
    const FAR: u32 = 1 << 30;

    /// The first rows of slabs of `height` rows, from `row` of a tile on. The tile starts `tile_start` rows after one.
    pub fn of_slabs(height: Val<u32>, tile_start: Val<u32>, row: Val<u32>) -> Self {
        let past_head = (tile_start + row) % height;
        Self { first: row + select(past_head.eq(0), lit(0), height - past_head), spacing: height }
    }

    /// `row` if `is_head`, and no other.
    pub fn only(row: Val<u32>, is_head: Val<bool>) -> Self {
        Self { first: select(is_head, row, lit(Self::FAR)), spacing: lit(Self::FAR) }
    }
}

/// One unit's run.
pub struct ColumnRun<'a> {
    pub tile: &'a MatrixTile,
    /// Its first row in the tile, and the number of its band.
    pub row: Val<u32>,
    pub band_number: Val<u32>,
    pub laps: u32,
    /// At most 32, since a `u32` flags a lap's heads.
    pub lap_rows: u32,
    /// How many rows of the tile have items.
    pub live_rows: Val<u32>,
    /// The heads from its first row on.
    pub heads: Heads,
    /// The leaves of one operand, and the operator of tuples of those.
    pub operand: &'a [Kind],
    pub op: Combine<'a>,
}

/// The rows that a unit holds.
struct Lap {
    first_row: Val<u32>,
    tuples: Vec<Value>,
    starts_with_head: Val<bool>,
    /// A bit for each of the other rows that is a head, if any may be.
    later_heads: Option<Val<u32>>,
}

impl Lap {
    fn is_head(&self, row: u32) -> Val<bool> {
        match row {
            0 => self.starts_with_head,
            _ => self.later_heads.map_or(lit(false), |heads| (heads & 1u32 << row).ne(0)),
        }
    }

    fn has_head(&self) -> Val<bool> {
        self.starts_with_head | self.later_heads.map_or(lit(false), |heads| heads.ne(0))
    }

    /// The fold through `row`, given the `fold` through the row before.
    fn step(&self, fold: Value, row: u32, op: Combine) -> Value {
        let tuple = self.tuples[row as usize];
        choose(self.is_head(row), || tuple, || op(fold, tuple))
    }
}

impl ColumnRun<'_> {
    /// The run as an operand of [`Operator::Runs`](crate::Operator::Runs): whether it has a head, and its fold from the last.
    pub fn tail(&self) -> Value {
        let nothing = Value::zero(&self.operand.repeat(self.tile.band() as usize));
        self.walk(Value::join([lit(false).value(), nothing]), |tail, lap| {
            let (has_head, fold) = tail.split(1);
            let has_head = Val::<bool>::from_value(has_head) | lap.has_head();
            let starts_run = lit(self.laps == 1) | lap.first_row.eq(self.row);
            let first = choose(starts_run, || lap.tuples[0], || lap.step(fold, 0, self.op));
            let fold = (1..self.lap_rows).fold(first, |fold, row| lap.step(fold, row, self.op));
            Value::join([has_head.value(), fold])
        })
    }

    /// Replaces the run by its scan, which is exclusive if there is an `init`. `prefix` is the fold from the last head up to the run, and
    /// the result is the fold through its last row. Neither includes `init`.
    pub fn scan(&self, prefix: Value, init: Option<Value>) -> Value {
        self.walk(prefix, |prefix, lap| {
            (0..self.lap_rows).fold(prefix, |before, row| {
                let through = lap.step(before, row, self.op);
                let exclusive =
                    |init| choose(lap.is_head(row), || init, || (self.op)(init, before));
                let result = init.map_or(through, exclusive);
                self.tile.set(lap.first_row + row, self.band_number, result);
                through
            })
        })
    }

    /// Passes `state` through `work` of each lap, in order. A row that has no item counts as a head, so that the operator
    /// never gets what lies there.
    fn walk(&self, state: Value, work: impl Fn(Value, &Lap) -> Value) -> Value {
        let next_head = Var::new(self.heads.first);
        let take_lap = |state: Value, first_row: Val<u32>| {
            let starts_slab = next_head.get().eq(first_row);
            next_head.set(next_head.get() + select(starts_slab, self.heads.spacing, lit(0)));
            let lap = |starts_with_head, later_heads| {
                let read = |row| self.tile.get(first_row + row, self.band_number, self.operand);
                let tuples = (0..self.lap_rows).map(read).collect();
                work(state, &Lap { first_row, tuples, starts_with_head, later_heads })
            };
            let flagged = || {
                let starts_with_head = starts_slab | first_row.ge(self.live_rows);
                lap(starts_with_head, Some(self.later_heads(first_row, next_head)))
            };
            let is_plain = next_head.get().min(self.live_rows).ge(first_row + self.lap_rows);
            choose(self.has_plain_laps() & is_plain, || lap(starts_slab, None), flagged)
        };
        if self.laps == 1 {
            return take_lap(state, self.row);
        }
        let state = Var::new(state);
        for_short_range(
            self.row,
            self.row + self.laps * self.lap_rows,
            self.lap_rows,
            |first_row| {
                state.set(take_lap(state.get(), first_row));
            },
        );
        state.get()
    }

    /// Whether laps with no later heads have code of their own. Only items that share words lack the time for flags.
    fn has_plain_laps(&self) -> Val<bool> {
        let is_tall = self.heads.spacing.ge(LEAST_PLAIN_LAPS * self.lap_rows);
        lit(self.tile.shares_words()) & (lit(!self.tile.has_whole_rows()) | is_tall)
    }

    /// A bit for each head of the lap that starts at `first_row`, from `next_head` on, which it moves past the lap.
    fn later_heads(&self, first_row: Val<u32>, next_head: Var<Val<u32>>) -> Val<u32> {
        let all_rows = lit(u32::MAX >> (32 - self.lap_rows));
        let live = self.live_rows.saturating_sub(first_row);
        let heads = Var::new(select(live.lt(self.lap_rows), all_rows << live & all_rows, lit(0)));
        repeat(|exit| {
            let in_lap = next_head.get() - first_row;
            exit.leave_if(in_lap.ge(self.lap_rows));
            heads.set(heads.get() | lit(1u32) << in_lap);
            next_head.set(next_head.get() + self.heads.spacing);
        });
        heads.get()
    }
}
