//! A pass of a radix sort: each chunk's digits are counted, the counts are scanned, and each chunk is scattered.

use impel_core::trace::{Index, SharedItems, Traced, Val, Value, cube_position, lit, when};
use impel_core::{Kind, Length, Shape};
use impel_views::{OrderPlan, Plan};

use super::chunk::{own_chunk, walk};
use crate::unit::{DIGITS, Interval};

/// A number for each digit, in shared memory.
#[derive(Clone, Copy)]
pub struct DigitCounters(SharedItems, Kind);

impl DigitCounters {
    /// Counters of this `kind`, which start undefined.
    pub fn new(kind: Kind) -> Self {
        Self(SharedItems::new(DIGITS, kind.words()), kind)
    }

    pub fn for_each_digit(body: impl FnOnce(Val<u32>)) {
        walk(Interval { start: 0.into(), len: DIGITS.into() }, |digit| body(digit.low()));
    }

    pub fn clear(self) {
        Self::for_each_digit(|digit| self.set(digit, 0.into()));
    }

    pub fn get(self, digit: Val<u32>) -> Index {
        Index::from_value(self.0.get(&[self.1], digit))
    }

    pub fn set(self, digit: Val<u32>, count: Index) {
        self.0.set(digit, count.value().cast(self.1));
    }

    /// Adds one to a counter, and returns its old value.
    pub fn step(self, digit: Val<u32>) -> Index {
        let old = self.get(digit);
        self.set(digit, old + 1);
        old
    }
}

/// What both kernels of a pass know. The digit starts at bit `shift` of this `word` of the radix key.
/// `table` has a number for each digit and each chunk of `chunk_items`, digit after digit.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Pass {
    pub len: Plan,
    pub chunk_items: Length,
    pub input: Plan,
    pub order: OrderPlan,
    pub word: usize,
    pub shift: Length,
    pub table: Plan,
}

impl Pass {
    /// Runs `work` with this cube's chunk, unless that is empty, and with the position in the table of a digit.
    fn with_chunk(&self, work: impl FnOnce(Interval, &dyn Fn(Val<u32>) -> Index)) {
        let len = self.len.open().len;
        let chunk = own_chunk(len, self.chunk_items.get());
        let chunks = len.div_ceil(self.chunk_items.get());
        when(!chunk.len.eq(0), || work(chunk, &|digit| chunks * digit + cube_position()));
    }

    /// Runs `body` with each item of `chunk` and its digit.
    fn walk(&self, chunk: Interval, body: impl FnOnce(Value, Val<u32>)) {
        let input = self.input.open();
        let order = self.order.open();
        let shift = self.shift.get().low();
        walk(chunk, |i| {
            let item = input.read(i);
            let word = order.radix(order.key(item)).0.get(self.word).copied().unwrap_or(lit(0));
            body(item, (word >> shift) & (DIGITS - 1));
        });
    }
}

/// Writes how often each digit occurs in each chunk to the pass's table.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct CountDigits {
    pub shape: Shape,
    pub pass: Pass,
}
super::kernel!(CountDigits, "count_digits");

impl CountDigits {
    fn run(&self) {
        let table = self.pass.table.open();
        let counts = DigitCounters::new(Index::kind());
        self.pass.with_chunk(|chunk, place| {
            counts.clear();
            self.pass.walk(chunk, |_, digit| _ = counts.step(digit));
            DigitCounters::for_each_digit(|digit| {
                table.write(place(digit), counts.get(digit).value().cast(table.kinds[0]));
            });
        });
    }
}

/// Moves each item to its place in `output`, by the exclusive scan of the counts in the pass's table.
/// With `buffer_items`, each digit's items wait in a write-combining buffer, and are stored together.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Scatter {
    pub shape: Shape,
    pub buffer_items: Option<u32>,
    pub pass: Pass,
    pub output: Plan,
}
super::kernel!(Scatter, "radix_pass");

impl Scatter {
    fn run(&self) {
        let table = self.pass.table.open();
        let output = self.output.open();
        // A key that has changed since it was counted could pass the end.
        let last = self.pass.len.open().len - 1;
        let write = |position: Index, item: Value| output.write(position.min(last), item);
        let offsets = DigitCounters::new(Index::kind());
        self.pass.with_chunk(|chunk, place| {
            DigitCounters::for_each_digit(|digit| {
                offsets.set(digit, Index::from_value(table.read(place(digit))));
            });
            let Some(capacity) = self.buffer_items else {
                return self.pass.walk(chunk, |item, digit| write(offsets.step(digit), item));
            };
            let buffers = SharedItems::new(DIGITS * capacity, Kind::total_words(&output.kinds));
            let fills = DigitCounters::new(Kind::U32);
            let flush = |digit: Val<u32>, len: Index| {
                let start = offsets.get(digit);
                walk(Interval { start: 0.into(), len }, |slot| {
                    write(start + slot, buffers.get(&output.kinds, digit * capacity + slot.low()));
                });
                offsets.set(digit, start + len);
                fills.set(digit, 0.into());
            };
            fills.clear();
            self.pass.walk(chunk, |item, digit| {
                let slot = fills.step(digit).low();
                buffers.set(digit * capacity + slot, item);
                when(slot.eq(capacity - 1), || flush(digit, capacity.into()));
            });
            DigitCounters::for_each_digit(|digit| flush(digit, fills.get(digit)));
        });
    }
}
