//! A pass of a radix sort: each chunk's digits are counted, the counts are scanned, and each chunk is scattered.

use impel_core::trace::{Index, SharedItems, Traced, Val, Value, cube_position, lit, when};
use impel_core::{Kind, Length, Shape};
use impel_views::{OrderPlan, Plan};

use super::chunk::walk;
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
///
/// With `segment_tiles`, each segment is sorted alone, and has its own part of the table. An entry describes a
/// chunk: its segment's start and length, and its index within the segment.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Pass {
    pub len: Plan,
    pub chunk_items: Length,
    pub segment_tiles: Option<Plan>,
    pub input: Plan,
    pub order: OrderPlan,
    pub word: usize,
    pub shift: Length,
    pub table: Plan,
}

/// A cube's chunk of a segment. Without segments, all the items are one.
struct Chunk {
    items: Interval,
    segment: Interval,
    /// The chunk's index within its segment, and how many chunks the segment has.
    rank: Index,
    chunks: Index,
    /// Where the segment's part of the table starts.
    first_entry: Index,
}

impl Chunk {
    /// The position in the table of this chunk's number for `digit`.
    fn entry(&self, digit: Val<u32>) -> Index {
        self.first_entry + self.chunks * digit + self.rank
    }
}

impl Pass {
    /// Runs `work` with this cube's chunk, if it has one.
    fn with_chunk(&self, work: impl FnOnce(&Chunk)) {
        let size = self.chunk_items.get();
        let number = Index::from(cube_position());
        let chunk = |segment: Interval, rank: Index| {
            let start = segment.start + rank * size;
            Chunk {
                items: Interval { start, len: (segment.end() - start).min(size) },
                segment,
                rank,
                chunks: segment.len.div_ceil(size),
                first_entry: (number - rank) * DIGITS,
            }
        };
        let Some(tiles) = self.segment_tiles.as_ref().map(Plan::open) else {
            let all = Interval { start: 0.into(), len: self.len.open().len };
            return when(number.lt(all.len.div_ceil(size)), || work(&chunk(all, number)));
        };
        when(number.lt(tiles.len), || {
            let entry = tiles.read(number).parts(3);
            let [start, len, rank] = [0, 1, 2].map(|n| Index::from_value(entry[n]));
            let own = chunk(Interval { start, len }, rank);
            // Bad offsets make segments overlap, and then the last may not have all its chunks in the table.
            when(!tiles.len.lt(number - rank + own.chunks), || work(&own));
        });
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
        self.pass.with_chunk(|chunk| {
            counts.clear();
            self.pass.walk(chunk.items, |_, digit| _ = counts.step(digit));
            DigitCounters::for_each_digit(|digit| {
                table.write(chunk.entry(digit), counts.get(digit).value().cast(table.kinds[0]));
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
        let offsets = DigitCounters::new(Index::kind());
        self.pass.with_chunk(|chunk| {
            // A key that has changed since it was counted could pass the end.
            let last = chunk.segment.end() - 1;
            let write = |position: Index, item: Value| output.write(position.min(last), item);
            let scanned = |entry: Index| Index::from_value(table.read(entry));
            let in_earlier_segments = scanned(chunk.first_entry);
            DigitCounters::for_each_digit(|digit| {
                let in_segment = scanned(chunk.entry(digit)) - in_earlier_segments;
                offsets.set(digit, chunk.segment.start + in_segment);
            });
            let Some(capacity) = self.buffer_items else {
                return self.pass.walk(chunk.items, |item, digit| write(offsets.step(digit), item));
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
            self.pass.walk(chunk.items, |item, digit| {
                let slot = fills.step(digit).low();
                buffers.set(digit * capacity + slot, item);
                when(slot.eq(capacity - 1), || flush(digit, capacity.into()));
            });
            DigitCounters::for_each_digit(|digit| flush(digit, fills.get(digit)));
        });
    }
}
