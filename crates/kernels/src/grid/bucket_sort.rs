//! The end of a hybrid sort: the radix passes have put the items in *buckets*, by the top digits of
//! their keys, and a cube now sorts a few whole buckets at a time.

use impel_core::trace::{
    Index, SharedAtomics, SharedItems, Traced, Update, Val, Value, Var, choose, cube_position,
    for_range, lit, select, sync_cube, sync_memory, unit, when, when_else, without_hoisting,
};
use impel_core::{Kind, Length, Shape};
use impel_views::{Node, OrderPlan, Plan, Port, Radix};

use super::HybridState;
use crate::cube::{
    BinSorter, DigitOwner, RadixScatter, Ranker, Tile, broadcast, prefetch, stride, striped,
};
use crate::unit::{DIGIT_BITS, DIGITS, Interval, PassKey, gallop};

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
    fn are_in_scratch(&self) -> Val<bool> {
        self.state.ends_in_scratch().load().ne(0)
    }

    /// The scratch if `is_scratch`, and else the spare buffer.
    fn buffer(&self, is_scratch: Val<bool>) -> Port {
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
            choose(middle.lt(items.len), search, || items.len).to_usize().value()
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
                prefetch(range.start + range.len, self.shape, items.len, &[&items]);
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
                    let ends = [part_start, part_end].map(|end| end.to_usize().value());
                    self.leftovers.open().write(number.into(), Value::join(ends));
                });
            });
        });
    }
}

/// Sorts each of the `leftovers` of a [`BucketSort`] to `output`. One cube runs a whole radix sort of a
/// range, by the digits that vary in it. Keys have `digits` digits from `first_bit` on. `cubes` cubes share
/// the ranges.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct LeftoverSort {
    pub shape: Shape,
    pub cubes: Length,
    pub buckets: Buckets,
    pub leftovers: Plan,
    pub order: OrderPlan,
    pub first_bit: Length,
    pub digits: Length,
    /// Whether a key may differ each time that it is computed.
    pub key_may_change: bool,
    pub output: Plan,
}
super::kernel!(LeftoverSort, "leftover_sort");

impl LeftoverSort {
    fn run(&self) {
        let count = broadcast(|| self.buckets.state.leftovers().load());
        stride(self.cubes.get().low(), count, |number| {
            let range = Interval::between(self.leftovers.open().read(number.into()));
            let is_scratch = Var::new(self.buckets.are_in_scratch());
            let items = |is_scratch| self.buckets.buffer(is_scratch).slice(range.start, range.len);
            let varying = self.varying_bits(&items(is_scratch.get()));
            for_range(lit(0), self.digits.get().low(), 1, |digit| {
                let first_bit = self.first_bit.get().low() + digit * DIGIT_BITS;
                when((varying.bits_from(first_bit) % DIGITS).ne(0), || {
                    self.pass(&items(is_scratch.get()), first_bit, &items(!is_scratch.get()));
                    is_scratch.set(!is_scratch.get());
                });
            });
            let sorted = items(is_scratch.get());
            let output = self.output.open().slice(range.start, range.len);
            self.for_each_tile(&sorted, |tile| {
                tile.read_then(|i| sorted.read(i), |at, item| output.write(tile.start + at, item))
            });
        });
    }

    fn key(&self, item: Value) -> Radix {
        let order = self.order.open();
        order.radix(order.key(item))
    }

    fn for_each_tile(&self, items: &Port, visit: impl FnOnce(&Tile)) {
        let tiles = items.len.div_ceil(self.shape.tile()).low();
        for_range(lit(0), tiles, 1, |number| visit(&Tile::new(number, items.len, self.shape)));
    }

    /// Runs `visit` with the key of each of `items`, once in the cube. The last item also pads its tile.
    fn for_each_key(&self, items: &Port, visit: impl Fn(Val<bool>, Radix)) {
        self.for_each_tile(items, |tile| {
            let positions = striped(self.shape);
            let read = |at: &Val<u32>| items.read(tile.start + at.min(tile.live - 1));
            let loaded: Vec<Value> = positions.iter().map(read).collect();
            positions
                .iter()
                .zip(loaded)
                .for_each(|(at, item)| visit(at.lt(tile.live), self.key(item)));
        });
    }

    /// The bits in which the keys of `items` differ. It includes a barrier.
    fn varying_bits(&self, items: &Port) -> Radix {
        let Radix(first) = self.key(items.read(0.into()));
        let own: Vec<Var<Val<u32>>> = first.iter().map(|_| Var::new(lit(0))).collect();
        self.for_each_key(items, |_, Radix(words)| {
            for ((own, &first), word) in own.iter().zip(&first).zip(words) {
                own.set(own.get() | word ^ first);
            }
        });
        let words = first.len() as u32;
        let all = SharedAtomics::new(words);
        when(unit().lt(words), || all.at(unit()).store(lit(0)));
        sync_cube();
        (0..words).zip(own).for_each(|(n, own)| _ = all.at(lit(n)).update(Update::Or, own.get()));
        sync_cube();
        Radix((0..words).map(|n| all.at(lit(n)).load()).collect())
    }

    /// Copies `input` to `output`, sorted stably by the digit that starts at `first_bit`.
    fn pass(&self, input: &Port, first_bit: Val<u32>, output: &Port) {
        let owner = DigitOwner::new(self.shape);
        let histogram = SharedAtomics::new(DIGITS);
        owner.for_each(|_, digit| histogram.at(digit).store(lit(0)));
        sync_cube();
        self.for_each_key(input, |is_live, key| {
            when(is_live, || _ = histogram.at(key.bits_from(first_bit) % DIGITS).fetch_add(lit(1)))
        });
        sync_cube();
        let sizes = owner.map(Index::from(0), |_, digit| histogram.at(digit).load().into());
        let next: Vec<Var<Index>> = owner.starts(&sizes).into_iter().map(Var::new).collect();
        let digit = &|item| self.key(item).bits_from(first_bit) % DIGITS;
        let scatter = RadixScatter {
            input,
            output,
            digit,
            key_may_change: self.key_may_change,
            keeps_digits: false,
            spares_hot_digit: false,
        };
        self.for_each_tile(input, |tile| {
            let ranker = Ranker::new(self.shape);
            sync_cube();
            let advance = |counts: &[Val<u32>]| {
                let starts: Vec<Index> = next.iter().map(|next| next.get()).collect();
                (0..counts.len()).for_each(|n| next[n].set(starts[n] + counts[n]));
                starts
            };
            without_hoisting(tile.number + first_bit, || {
                scatter.run(tile, &ranker, |_| {}, advance)
            });
        });
        // The next pass reads what other units have written.
        sync_memory();
        sync_cube();
    }
}
