//! Top-k of each segment, by a binary heap in shared memory.

use impel_core::Kind;
use impel_core::trace::{
    Index, SharedItems, Traced, Val, Value, Var, for_range, lit, repeat, select, when,
};
use impel_views::Comparer;

use super::chunk::walk;
use crate::unit::{Cover, Interval};
use crate::{Selected, TopK};

impl TopK {
    pub(crate) fn run_serially(&self) {
        self.with_segment(|number, segment| {
            let items = self.items.open();
            let order = self.order.open();
            let results = self.results(number, segment, &items);
            let ranks = results.count();
            when(ranks.ne(0), || {
                let heap = Heap::new(&order, &items.kinds, self.queue_items / 2, ranks);
                let offer = |position: Index, form: Value| {
                    heap.offer(Value::join([(position - segment.start).low().value(), form]));
                };
                let form = |position: Index| order.form(items.read(position));
                let cover = Cover::new(segment, self.summaries.as_ref());
                for_range(lit(0), lit(2), 1, |part| {
                    let is_head = part.eq(0);
                    let next = Var::new(select(is_head, cover.head.start, cover.tail.start));
                    let end = select(is_head, cover.head.end(), cover.tail.end());
                    repeat(|exit| {
                        let position = heap.first_wanted(next.get(), end, form);
                        exit.leave_if(!position.lt(end));
                        offer(position, form(position));
                        next.set(position + 1);
                    });
                    when(is_head, || self.for_each_summary_entry(cover.blocks, offer));
                });
                match self.selected {
                    Selected::Summary => {
                        for_range(lit(0), ranks, 1, |slot| results.write(slot, heap.get(slot)));
                    }
                    Selected::Packed(_) => heap.drain(|rank, entry| results.write(rank, entry)),
                    Selected::Last => results.write(ranks - 1, heap.worst()),
                }
            });
        });
    }

    /// Runs `visit` with the position and the form of each entry of the summaries of `blocks`.
    fn for_each_summary_entry(&self, blocks: Interval, visit: impl FnOnce(Index, Value)) {
        let Some(summaries) = &self.summaries else { return };
        let entries = summaries.entries.open();
        let k = self.k.get();
        walk(blocks, |block| {
            walk(Interval { start: block * k, len: k }, |i| {
                let (in_block, form) = entries.read(i).split(1);
                visit(block * summaries.block.get() + Index::from_value(in_block), form);
            });
        });
    }
}

/// The best entries so far, with the worst of them at the root. An entry is a position and then the form of a
/// key, and ties go to the lower position.
struct Heap<'a> {
    order: &'a Comparer,
    /// The leaves of an entry.
    kinds: Vec<Kind>,
    memory: SharedItems,
    /// The entries in a full heap.
    len: Val<u32>,
    /// The slots that are still empty. It fills from its last slot, as in Floyd's construction.
    empty: Var<Val<u32>>,
}

impl<'a> Heap<'a> {
    /// A heap of `len` entries, from 1 to `capacity`, for the keys of items with the leaves `item`.
    fn new(order: &'a Comparer, item: &[Kind], capacity: u32, len: Val<u32>) -> Self {
        let kinds = [&[Kind::U32], &order.form_kinds(item)[..]].concat();
        let memory = SharedItems::new(capacity, Kind::total_words(&kinds));
        Self { order, kinds, memory, len, empty: Var::new(len) }
    }

    fn get(&self, slot: Val<u32>) -> Value {
        self.memory.get(&self.kinds, slot)
    }

    /// The root, which is undefined until the heap is full.
    fn worst(&self) -> Value {
        self.get(lit(0))
    }

    /// Whether entry `a` comes before entry `b`. It is false unless both are `real`.
    fn before(&self, real: Val<bool>, a: Value, b: Value) -> Val<bool> {
        let open = |entry: Value| (entry.split(1).1, Val::from_value(entry.split(1).0));
        self.order.stably_before(real, open(a), open(b))
    }

    /// The first position from `start` on whose `form` would enter the heap, or else `end`. These positions follow all
    /// that the heap has, so they lose ties.
    fn first_wanted(&self, start: Index, end: Index, form: impl FnOnce(Index) -> Value) -> Index {
        let next = Var::new(start);
        when(self.empty.get().eq(0) & start.lt(end), || {
            let threshold = self.worst().split(1).1;
            repeat(|exit| {
                exit.leave_if(self.order.before(form(next.get()), threshold));
                next.set(next.get() + 1);
                exit.leave_if(!next.get().lt(end));
            });
        });
        next.get()
    }

    fn offer(&self, entry: Value) {
        let empty = self.empty.get();
        let is_full = empty.eq(0);
        when(!is_full | self.before(is_full, entry, self.worst()), || {
            let slot = empty.max(lit(1)) - 1;
            self.sift_down(slot, entry, self.len);
            self.empty.set(slot);
        });
    }

    /// Puts `entry` at `slot`, or as far below as it belongs among the first `len` slots.
    fn sift_down(&self, slot: Val<u32>, entry: Value, len: Val<u32>) {
        let hole = Var::new(slot);
        repeat(|exit| {
            let left = hole.get() * 2 + 1;
            exit.leave_if(left.ge(len));
            let right = (left + 1).min(len - 1);
            let [of_left, of_right] = [left, right].map(|child| self.get(child));
            let is_right_worse = self.before(lit(true), of_left, of_right);
            let worse = select(is_right_worse, of_right, of_left);
            exit.leave_if(!self.before(lit(true), entry, worse));
            self.memory.set(hole.get(), worse);
            hole.set(select(is_right_worse, right, left));
        });
        self.memory.set(hole.get(), entry);
    }

    /// Runs `visit(rank, entry)` for each entry of a full heap, from the worst to the best.
    fn drain(&self, visit: impl FnOnce(Val<u32>, Value)) {
        for_range(lit(0), self.len, 1, |taken| {
            let last = self.len - 1 - taken;
            visit(last, self.worst());
            self.sift_down(lit(0), self.get(last), last);
        });
    }
}
