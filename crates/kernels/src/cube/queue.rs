//! The best few of a stream of entries, in shared memory. An entry is a position and then the form of
//! a key, and ties go to the lower position.
//!
//! Entries that beat a threshold are appended to a buffer. When the buffer overflows, the cube sorts
//! it, keeps the best, and makes the worst of those the threshold. Unless the stream keeps improving,
//! few entries pass and few sorts are needed.

use impel_core::trace::{
    SharedAtomics, Traced, Val, Value, Var, for_range, lit, repeat, select, sync_cube, unit, when,
};
use impel_core::{Kind, Shape};
use impel_views::Comparer;

use super::broadcast;
use super::sort::Sorter;
use crate::unit::Maybe;

/// The `wanted` best entries so far, and some that may be among them.
pub struct Queue<'a> {
    /// The sorter, whose shared memory is also the buffer.
    sorter: Sorter<'a>,
    /// The cube's units, and the buffer's entries for each.
    shape: Shape,
    /// How many entries have been appended, which after an overflow is more than the buffer holds.
    appended: SharedAtomics,
    wanted: Var<Val<u32>>,
    /// How many entries the last sort left in order, at the start of the buffer.
    kept: Var<Val<u32>>,
    /// The worst entry that is wanted so far.
    threshold: Var<Maybe>,
}

impl<'a> Queue<'a> {
    /// A queue for the keys of items with the leaves `item`. Call [`Self::reset`] before use.
    pub fn new(order: &'a Comparer, item: &[Kind], shape: Shape) -> Self {
        let sorter = Sorter::new(order, item, shape);
        let entry = Value::join([lit(0u32).value(), Value::zero(&sorter.form)]);
        Self {
            sorter,
            shape,
            appended: SharedAtomics::new(1),
            wanted: Var::new(lit(0)),
            kept: Var::new(lit(0)),
            threshold: Var::new(Maybe::none(entry)),
        }
    }

    /// The leaves of an entry.
    pub fn kinds(&self) -> Vec<Kind> {
        [&[Kind::U32], &self.sorter.form[..]].concat()
    }

    /// Empties the queue. `wanted` is from 1 to half of the buffer.
    pub fn reset(&self, wanted: Val<u32>) {
        self.wanted.set(wanted);
        self.kept.set(lit(0));
        self.threshold.set(Maybe::none(self.threshold.get().value));
        when(unit().eq(0), || self.appended.at(lit(0)).store(lit(0)));
        sync_cube();
    }

    /// The worst of the wanted entries, if there were enough of them at the last sort.
    pub fn threshold(&self) -> Maybe {
        self.threshold.get()
    }

    /// Whether entry `a` comes before entry `b`. It is false unless both are `real`.
    pub fn before(&self, real: Val<bool>, a: Value, b: Value) -> Val<bool> {
        self.sorter.before(real, a, b)
    }

    /// Offers at most 32 `entries` from each unit. After the offer that `is_last`, the buffer starts
    /// with the best entries in order.
    pub fn offer(&self, entries: &[Maybe], is_last: Val<bool>) {
        let capacity = self.shape.tile();
        let mask = |flags: &mut dyn Iterator<Item = Val<bool>>| {
            (0..).zip(flags).fold(lit(0u32), |bits, (n, flag)| select(flag, bits | 1u32 << n, bits))
        };
        let pending = Var::new(mask(&mut entries.iter().map(|entry| entry.present)));
        repeat(|exit| {
            let threshold = self.threshold.get();
            when(threshold.present, || {
                let beats =
                    |entry: &Maybe| self.before(entry.present, entry.value, threshold.value);
                pending.set(pending.get() & mask(&mut entries.iter().map(beats)));
            });
            when(pending.get().ne(0), || pending.set(self.append(entries, pending.get())));
            sync_cube();
            let appended = broadcast(|| self.appended.at(lit(0)).load());
            when(appended.gt(capacity) | is_last, || self.keep_best(appended.min(lit(capacity))));
            // Each overflow has taken at least half a buffer of the entries, so the loop ends.
            exit.leave_if(appended.le(capacity));
        });
    }

    /// Appends the entries whose bits are set in `pending`, and returns the bits of those that did not
    /// fit.
    fn append(&self, entries: &[Maybe], pending: Val<u32>) -> Val<u32> {
        let mut slot = self.appended.at(lit(0)).fetch_add(pending.count_ones());
        let mut left = pending;
        for (n, entry) in (0..).zip(entries) {
            let is_placed = (pending & 1u32 << n).ne(0) & slot.lt(self.shape.tile());
            when(is_placed, || self.sorter.shared.set(slot, entry.value));
            slot = slot + is_placed.cast::<u32>();
            left = select(is_placed, left ^ 1u32 << n, left);
        }
        left
    }

    /// Sorts the buffer's `count` entries, and keeps those that are wanted.
    fn keep_best(&self, count: Val<u32>) {
        let height = self.shape.items;
        let slots: Vec<Val<u32>> = (0..height).map(|row| unit() * height + row).collect();
        let entries = slots.iter().map(|&slot| self.entry(slot)).collect();
        let members = (count + (height - 1)) / height;
        let sorted = self.sorter.sort(unit(), members, count, Some(self.kept.get()), entries);
        let wanted = self.wanted.get();
        // The sort has been exchanging entries through the buffer.
        sync_cube();
        for (slot, entry) in slots.into_iter().zip(sorted) {
            when(slot.lt(wanted), || self.sorter.shared.set(slot, entry));
        }
        self.kept.set(count.min(wanted));
        when(unit().eq(0), || self.appended.at(lit(0)).store(self.kept.get()));
        sync_cube();
        self.threshold.set(Maybe { present: count.ge(wanted), value: self.entry(wanted - 1) });
    }

    fn entry(&self, slot: Val<u32>) -> Value {
        self.sorter.shared.get(&self.kinds(), slot)
    }

    /// After the last offer, runs `visit(rank, entry)` once in the cube for each of the best entries.
    /// It ends with a barrier.
    pub fn drain(&self, visit: impl Fn(Val<u32>, Value)) {
        let count = self.appended.at(lit(0)).load();
        for_range(unit(), count, self.shape.units, |rank| visit(rank, self.entry(rank)));
        sync_cube();
    }
}
