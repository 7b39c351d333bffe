//! A *strip* is some consecutive rows of a [`Band`], which units take a *run* of rows at a time.

use impel_core::trace::{Index, Traced, Val, Value, choose, lit, when};
use impel_views::Port;

use super::Band;

/// The most narrow items that a unit holds between two uses. Each takes a register.
const MOST_HELD_ITEMS: u32 = 32;

/// Some consecutive rows of a band of `matrix`.
pub struct Strip {
    pub band: Band,
    pub matrix: Port,
    /// Where the first row starts.
    pub start: Index,
    pub stride: Index,
    pub height: Index,
}

impl Strip {
    fn read(&self, rows: impl Iterator<Item = Index>) -> Vec<Value> {
        let starts: Vec<Index> = rows.map(|row| self.start + row * self.stride).collect();
        self.band.read(&self.matrix, &starts)
    }

    /// Writes a row, unless it is past the strip's end.
    pub fn write(&self, row: Index, tuple: Value) {
        let row_start = self.start + row * self.stride;
        when(row.lt(self.height), || self.band.write(&self.matrix, row_start, tuple));
    }

    /// The run of `rows` rows from `first` on, of which the first `live` count. `is_reused` says that it is used twice.
    pub fn run(&self, first: Index, rows: u32, live: Val<u32>, is_reused: bool) -> StripRun<'_> {
        let run = StripRun { strip: self, first, rows, live, held: None };
        let columns = self.band.columns();
        let is_held = columns == 1 || is_reused && rows * columns <= MOST_HELD_ITEMS;
        StripRun { held: is_held.then(|| run.read_clamped()), ..run }
    }
}

/// The consecutive rows of a strip that a unit takes at once.
pub struct StripRun<'a> {
    strip: &'a Strip,
    first: Index,
    rows: u32,
    live: Val<u32>,
    /// The rows' tuples, if they stay in registers. Otherwise they are read for each use.
    held: Option<Vec<Value>>,
}

impl StripRun<'_> {
    /// The strip's last row stands in for those past it.
    fn read_clamped(&self) -> Vec<Value> {
        self.strip.read((0..self.rows).map(|row| (self.first + row).min(self.strip.height - 1)))
    }

    /// Runs `work` with each row's tuple, and a test of whether a row is live. If none is, it may give `idle` instead.
    ///
    /// Narrow items leave no time for that test, so with them a whole run has its own copy of the code.
    pub fn with_rows<V: Traced>(
        &self,
        idle: V,
        work: impl Fn(&[Value], &dyn Fn(u32) -> Val<bool>) -> V,
    ) -> V {
        let is_live = |row: u32| self.live.gt(row);
        let any_run = || work(&self.held.clone().unwrap_or_else(|| self.read_clamped()), &is_live);
        if self.strip.band.columns() == 1 {
            return any_run();
        }
        let read_whole = || self.strip.read((0..self.rows).map(|row| self.first + row));
        let whole_run = || work(&self.held.clone().unwrap_or_else(read_whole), &|_| lit(true));
        choose(self.live.eq(self.rows), whole_run, || choose(is_live(0), any_run, || idle))
    }
}
