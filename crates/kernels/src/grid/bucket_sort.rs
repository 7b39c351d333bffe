//! The end of a hybrid sort: the radix passes have put the items in *buckets*, by the top digits of
//! their keys, and a cube now sorts a few whole buckets at a time.

use impel_core::trace::{
    Index, SharedItems, Traced, Val, Value, choose, cube_position, for_range, lit, select, unit,
    when, when_else, without_hoisting,
};
use impel_core::{Kind, Length, Shape};
use impel_views::{Node, OrderPlan, Plan, Port};

use super::HybridState;
use crate::cube::{BinSorter, prefetch};
use crate::unit::{DIGIT_BITS, Interval, PassKey, gallop};

/// The two buffers that the passes alternate between.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Buckets {
    /// A plan whose length is the number of items, or zero if the sort is plain.
    pub len: Plan,
    /// The buffer that holds the items after an odd number of passes.
    pub scratch: Plan,
    /// The buffer that holds them after an even number.
    pub spare: Plan,
    /// The state, which says how many passes ran.
    pub state: HybridState,
}

impl Buckets {
    pub(super) fn are_in_scratch(&self) -> Val<bool> {
        self.state.ends_in_scratch().load().ne(0)
    }

    /// The scratch if `is_scratch`, and else the spare buffer.
    pub(super) fn buffer(&self, is_scratch: Val<bool>) -> Port {
        let both = [self.scratch.open(), self.spare.open()];
        let [read, written, fetched] = [(); 3].map(|()| both.clone());
        Port::new(self.len.open().len, both[0].kinds.clone())
            .reading(move |i| choose(is_scratch, || read[0].read(i), || read[1].read(i)))
            .writing(move |i, item| {
                when_else(is_scratch, || written[0].write(i, item), || written[1].write(i, item))
            })
            .prefetching(move |i| {
                when_else(is_scratch, || fetched[0].prefetch(i), || fetched[1].prefetch(i))
            })
    }
}

/// The view of the start and then the end, as `u64`s, of the bucket that holds every `window`th item. Past
/// the last item, both are the number of items. The digits of `key` start at `first_bit`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct BucketCuts {
    pub buckets: Buckets,
    pub key: PassKey,
    pub first_bit: Length,
    pub window: u32,
}

impl Node for BucketCuts {
    fn open(&self) -> Port {
        let items = self.buckets.buffer(self.buckets.are_in_scratch());
        let radix = self.key.open();
        let skipped = self.buckets.state.skipped_digits().load();
        let bucket_bit = self.first_bit.get().low() + skipped * DIGIT_BITS;
        let window = self.window;
        Port::new(Index::endless(), vec![Kind::U64]).reading(move |i| {
            let middle = (i >> 1) * window;
            let is_end = (i.low() & 1).eq(1);
            let search = || {
                let own = radix(items.read(middle));
                let away = |distance: Index| select(is_end, middle + distance, middle - distance);
                let limit = select(is_end, items.len - middle, middle + 1);
                let is_inside = |n: Index| radix(items.read(away(n))).agrees_from(&own, bucket_bit);
                let inside = gallop(limit, is_inside).max(1);
                select(is_end, middle + inside, middle + 1 - inside)
            };
            choose(middle.lt(items.len), search, || items.len).to_u64().value()
        })
    }
}

/// Sorts `buckets` to `output`, which may be the same memory. A *window* is the buckets from one start of
/// the [`BucketCuts`] up to the next, and each cube takes `windows` consecutive ones. A window that does
/// not fit a tile is taken as its first bucket and then the rest.
///
/// A range that is too long or too crowded is added to `leftovers`, as its start and its end.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct BucketSort {
    pub shape: Shape,
    pub windows: Length,
    pub buckets: Buckets,
    pub cuts: Plan,
    pub order: OrderPlan,
    pub output: Plan,
    pub leftovers: Plan,
}
super::kernel!(BucketSort, "bucket_sort");

impl BucketSort {
    /// The items between two cuts. The rest of a tile is for the part of a bucket before the first cut.
    pub fn window(shape: Shape) -> u32 {
        shape.tile() - shape.tile() / 8
    }

    fn run(&self) {
        let is_scratch = self.buckets.are_in_scratch();
        let items = self.buckets.buffer(is_scratch);
        let cuts = self.cuts.open();
        let order = self.order.open();
        let output = self.output.open();
        let shared = SharedItems::new(self.shape.tile(), 1 + Kind::total_words(&items.kinds));
        let sorter = BinSorter::new(&order, &items.kinds, self.shape, shared);
        let sort = |range: Interval| {
            let load = |positions: &[Val<u32>]| {
                let from = |buffer: &Plan| {
                    let buffer = buffer.open();
                    Value::join(positions.iter().map(|&at| buffer.read(range.start + at)))
                };
                let Buckets { scratch, spare, .. } = &self.buckets;
                choose(is_scratch, || from(scratch), || from(spare)).parts(positions.len())
            };
            if self.shape.ahead > 0 {
                prefetch(range.end(), self.shape, items.len, &[&items]);
            }
            let emit = |rank, _, item| output.write(range.start + rank, item);
            sorter.sort(range.len.low(), false, load, emit)
        };

        let windows = self.windows.get().low();
        let all_windows = items.len.div_ceil(Self::window(self.shape)).low();
        let first = cube_position() * windows;
        for_range(first, (first + windows).min(all_windows), 1, |window| {
            let cut = |n: u32| Index::from_value(cuts.read(Index::from(window) * 2 + n));
            let start = cut(0);
            let end = cut(2).max(start);
            let is_split = Index::from(self.shape.tile()).lt(end - start);
            let middle = select(is_split, cut(1).max(start).min(end), end);
            for_range(lit(0), is_split.cast::<u32>() + 1, 1, |part| {
                let part_start = select(part.eq(0), start, middle);
                let part_end = select(part.eq(0), middle, end);
                let range = Interval { start: part_start, len: part_end - part_start };
                let fits = (range.len - 1).lt(self.shape.tile());
                let is_done = choose(
                    fits,
                    || without_hoisting(window + part, || sort(range)),
                    || range.len.eq(0),
                );
                when(!is_done & unit().eq(0), || {
                    let number = self.buckets.state.leftovers().fetch_add(lit(1));
                    let ends = [part_start, part_end].map(|end| end.to_u64().value());
                    self.leftovers.open().write(number.into(), Value::join(ends));
                });
            });
        });
    }
}
