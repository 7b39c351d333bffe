//! Sorts of short ranges in shared memory, which here is a part of the cache.

use impel_core::trace::{
    Index, SharedItems, Val, Value, Var, choose, for_range, lit, repeat, select, when_else,
};
use impel_core::{Kind, Length, Shape};
use impel_views::{Comparer, OrderPlan, Plan, Port, Radix};

use super::Ranges;
use super::chunk::{walk_runs, walk_unrolled};
use super::merge::merge;
use super::radix::DigitCounters;
use crate::unit::{DIGIT_BITS, DIGITS, Interval};

/// A merge sort starts from runs of this many items, which it sorts in registers.
const FIRST_RUN_ITEMS: u32 = 4;

/// The bits of a radix key to sort by, from `start` to `end`, in a range of `least_len` items or more.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Digits {
    pub start: Length,
    pub end: Length,
    pub least_len: Length,
}

/// Sorts each of `ranges` of `input`, which has at most a chunk of items, stably to the same range of `output`.
/// The two may be the same memory. It is a radix sort by the `digits` where they apply, and else a merge sort. The first
/// `dropped` leaves of an item are not written.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Sort {
    pub shape: Shape,
    pub ranges: Ranges,
    pub input: Plan,
    pub order: OrderPlan,
    pub digits: Option<Digits>,
    pub dropped: usize,
    pub output: Plan,
}
super::kernel!(Sort, "sort_ranges");

impl Sort {
    fn run(&self) {
        let input = self.input.open();
        let order = self.order.open();
        let output = self.output.open();
        let capacity = self.shape.items;
        let memory = SharedItems::new(2 * capacity, Kind::total_words(&input.kinds));
        self.ranges.for_each(|_, range| {
            let all = Interval { start: 0.into(), len: range.len };
            let buffers = DoubleBuffer {
                memory,
                kinds: input.kinds.clone(),
                capacity,
                all,
                current: Var::new(lit(0)),
            };
            walk_unrolled(all, |i| memory.set(i.low(), input.read(range.start + i)));
            match &self.digits {
                Some(digits) => when_else(
                    range.len.lt(digits.least_len.get()),
                    || buffers.merge_sort(&order),
                    || buffers.radix_sort(&order, digits),
                ),
                None => buffers.merge_sort(&order),
            }
            let sorted = buffers.source();
            walk_unrolled(all, |i| {
                output.write(range.start + i, sorted.read(i).split(self.dropped).1)
            });
        });
    }
}

/// Items in one half of `memory`, which each pass moves to the other.
struct DoubleBuffer {
    memory: SharedItems,
    kinds: Vec<Kind>,
    /// The items that a half has room for.
    capacity: u32,
    /// The positions of the items.
    all: Interval,
    /// The start of the half that has them.
    current: Var<Val<u32>>,
}

impl DoubleBuffer {
    fn source(&self) -> Port {
        let Self { memory, all, .. } = *self;
        let start = self.current.get();
        let kinds = self.kinds.clone();
        Port::new(all.len, kinds.clone()).reading(move |i| memory.get(&kinds, start + i.low()))
    }

    /// Runs `pass` with the items and a function that writes to the other half, which then has them.
    fn pass(&self, pass: impl FnOnce(&Port, &dyn Fn(Index, Value))) {
        let other = lit(self.capacity) - self.current.get();
        pass(&self.source(), &|position, item| self.memory.set(other + position.low(), item));
        self.current.set(other);
    }

    fn radix_sort(&self, order: &Comparer, digits: &Digits) {
        let [start, end] = [digits.start, digits.end].map(|bit| bit.get().low());
        let [counts, offsets] = [(); 2].map(|()| DigitCounters::new(Kind::U32));
        let digit = |radix: &Radix, first_bit: Val<u32>| radix.bits_from(first_bit) & (DIGITS - 1);
        let radix = |item: Value| order.radix(order.key(item));
        counts.clear();
        let items = self.source();
        walk_unrolled(self.all, |i| _ = counts.step(digit(&radix(items.read(i)), start)));
        for_range(start, end, DIGIT_BITS, |first_bit| {
            let before = Var::new(Index::from(0));
            walk_unrolled(Interval { start: 0.into(), len: DIGITS.into() }, |digit| {
                let digit = digit.low();
                offsets.set(digit, before.get());
                before.set(before.get() + counts.get(digit));
                counts.set(digit, 0.into());
            });
            // A pass also counts the next one's digits.
            self.pass(|items, write| {
                walk_unrolled(self.all, |i| {
                    let item = items.read(i);
                    let radix = radix(item);
                    let place = offsets.step(digit(&radix, first_bit));
                    // A key that has changed since it was counted could pass the end.
                    write(place.min(self.all.len - 1), item);
                    counts.step(digit(&radix, first_bit + DIGIT_BITS));
                });
            });
        });
    }

    fn merge_sort(&self, order: &Comparer) {
        self.pass(|items, write| {
            walk_runs(self.all, FIRST_RUN_ITEMS, |run| sort_in_registers(items, run, order, write));
        });
        let width = Var::new(Index::from(FIRST_RUN_ITEMS));
        repeat(|exit| {
            let run_len = width.get();
            exit.leave_if(!run_len.lt(self.all.len));
            self.pass(|items, write| {
                walk_runs(self.all, run_len * 2, |pair| {
                    let a = Interval { start: pair.start, len: pair.len.min(run_len) };
                    let b = Interval { start: a.end(), len: pair.len - a.len };
                    merge([(items, a), (items, b)], order, pair.start, write);
                });
            });
            width.set(run_len * 2);
        });
    }
}

/// Sorts a `run` of up to [`FIRST_RUN_ITEMS`] by odd-even transposition, and writes it to the same positions.
fn sort_in_registers(items: &Port, run: Interval, order: &Comparer, write: &dyn Fn(Index, Value)) {
    let position = |n: u32| run.start + Index::from(n).min(run.len - 1);
    let slots: Vec<Var<Value>> =
        (0..FIRST_RUN_ITEMS).map(|n| Var::new(items.read(position(n)))).collect();
    for_range(lit(0), lit(FIRST_RUN_ITEMS), 2, |_| {
        for high in (1..FIRST_RUN_ITEMS).step_by(2).chain((2..FIRST_RUN_ITEMS).step_by(2)) {
            let [low_slot, high_slot] = [slots[high as usize - 1], slots[high as usize]];
            let [a, b] = [low_slot.get(), high_slot.get()];
            let descends = || order.before(order.form(b), order.form(a));
            let swaps = choose(Index::from(high).lt(run.len), descends, || lit(false));
            low_slot.set(select(swaps, b, a));
            high_slot.set(select(swaps, a, b));
        }
    });
    // Slots past the run's end share its last position, so they are written first.
    (0..FIRST_RUN_ITEMS).rev().for_each(|n| write(position(n), slots[n as usize].get()));
}
