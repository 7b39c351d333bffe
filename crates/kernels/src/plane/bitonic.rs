//! A bitonic sorting network over units that each hold some consecutive entries.
//!
//! Every comparison puts the earlier entry at the lower position: a merge starts by comparing one
//! run with the mirror image of the next. Missing entries at the end therefore never move, so any
//! count sorts, and a comparator needs no sentinel. Ties go by the entries' original positions, so the sort is stable.

use impel_core::trace::{Traced, Val, Value, Var, lane, lit, repeat, select, shuffle};
use impel_views::Comparer;

use super::doublings;

/// A butterfly exchange: `exchange(rows, mask)` gives each unit the rows of unit `self ^ mask`.
pub type Exchange<'a> = &'a dyn Fn(&[Value], Val<u32>) -> Vec<Value>;

/// An `Exchange` within a plane, by shuffles.
pub fn exchange_in_plane(rows: &[Value], mask: Val<u32>) -> Vec<Value> {
    rows.iter().map(|&entry| shuffle(entry, lane() ^ mask)).collect()
}

/// One sort. An entry is an item's original position, the form of its key, and then any payload.
pub struct BitonicNetwork<'a> {
    /// This unit's index among the *members*: the units that take part in the sort.
    pub member: Val<u32>,
    /// An upper bound on the members that hold entries. All units that exchange must agree on it.
    pub members: Val<u32>,
    /// How many entries there are.
    pub count: Val<u32>,
    /// How forms compare.
    pub order: &'a Comparer,
    /// How many leaves a form has.
    pub form_leaves: usize,
    /// How members exchange entries.
    pub exchange: Exchange<'a>,
}

impl BitonicNetwork<'_> {
    /// Sorts the entries, of which `rows` are this member's. Every member must pass the same number
    /// of rows, a power of two.
    pub fn sort(&self, mut rows: Vec<Value>) -> Vec<Value> {
        let height = rows.len();
        if self.order.is_total() {
            self.pad(&mut rows);
        }
        for run in doublings(height as u32) {
            self.step_within(&mut rows, 2 * run - 1);
            self.finish_within(&mut rows, run);
        }
        self.merge_runs(rows, 1)
    }

    /// Finishes a sort in which every `first_run` members, a power of two, hold sorted entries that
    /// [`Self::sort`] has padded.
    pub fn merge_runs(&self, rows: Vec<Value>, first_run: u32) -> Vec<Value> {
        let height = rows.len();
        let state = Var::new(Value::join(rows));
        let run = Var::new(lit(first_run));
        let change = |step: &dyn Fn(&mut Vec<Value>)| {
            let mut rows = state.get().parts(height);
            step(&mut rows);
            state.set(Value::join(rows));
        };
        repeat(|exit| {
            exit.leave_if(run.get().ge(self.members));
            change(&|rows| self.step_across(rows, run.get() * 2 - 1, true));
            let distance = Var::new(run.get() >> 1);
            repeat(|exit| {
                exit.leave_if(distance.get().eq(0));
                change(&|rows| self.step_across(rows, distance.get(), false));
                distance.set(distance.get() >> 1);
            });
            change(&|rows| self.finish_within(rows, height as u32));
            run.set(run.get() * 2);
        });
        state.get().parts(height)
    }

    /// Gives each missing entry the last radix key, and a position after every real one. Comparisons
    /// then need not ask whether their entries are missing.
    fn pad(&self, rows: &mut [Value]) {
        let first = self.member * rows.len() as u32;
        for (row, entry) in (0u32..).zip(rows) {
            let slot = first + row;
            let (key, payload) = entry.split(1 + self.form_leaves);
            let last_form = (0..self.form_leaves).map(|_| lit(u32::MAX).value());
            let padding = Value::join([(slot | 1 << 31).value()].into_iter().chain(last_form));
            *entry = Value::join([select(slot.lt(self.count), key, padding), payload]);
        }
    }

    fn before(&self, real: Val<bool>, a: Value, b: Value) -> Val<bool> {
        let open = |entry: Value| {
            let (position, rest) = entry.split(1);
            (rest.split(self.form_leaves).0, Val::from_value(position))
        };
        self.order.stably_before(real, open(a), open(b))
    }

    /// The steps of a merge whose distances are below `limit`, which stay within a member.
    fn finish_within(&self, rows: &mut [Value], limit: u32) {
        let distances: Vec<u32> = doublings(limit).collect();
        distances.into_iter().rev().for_each(|distance| self.step_within(rows, distance));
    }

    fn step_within(&self, rows: &mut [Value], mask: u32) {
        let first = self.member * rows.len() as u32;
        let pairs = (0..rows.len()).map(|low| (low, low ^ mask as usize));
        for (low, high) in pairs.filter(|(low, high)| low < high) {
            let a = rows[low];
            let b = rows[high];
            let swap =
                self.before((first + high as u32).lt(self.count) | self.order.is_total(), b, a);
            (rows[low], rows[high]) = (select(swap, b, a), select(swap, a, b));
        }
    }

    /// A compare-exchange step between members. Both members of a pair make the same decision, so
    /// no entry is lost even if the comparator is inconsistent.
    fn step_across(&self, rows: &mut [Value], mask: Val<u32>, mirrored: bool) {
        let height = rows.len() as u32;
        let partner = self.member ^ mask;
        let partner_rows = (self.exchange)(rows, mask);
        let is_low = self.member.lt(partner);
        let both_have_entries = (self.member.max(partner) * height).lt(self.count);
        for (row, own) in (0..).zip(rows) {
            let partner_row = if mirrored { height - 1 - row } else { row };
            let other = partner_rows[partner_row as usize];
            let swap = match self.order.is_total() {
                true => both_have_entries & self.before(lit(true), other, *own).eq(is_low),
                false => {
                    let high =
                        select(is_low, partner * height + partner_row, self.member * height + row);
                    let real = high.lt(self.count);
                    self.before(real, select(is_low, other, *own), select(is_low, *own, other))
                }
            };
            *own = select(swap, other, *own);
        }
    }
}
