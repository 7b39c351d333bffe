//! The fallback of a hybrid sort, for the few ranges that its bins could not take.

use impel_core::trace::{
    Index, SharedAtomics, Update, Val, Value, Var, for_range, lit, sync_cube, sync_memory, unit,
    when, without_hoisting,
};
use impel_core::{Kind, Length, Shape};
use impel_views::{OrderPlan, Plan, Port, Radix};

use super::Buckets;
use crate::cube::{DigitOwner, RadixScatter, Ranker, Tile, broadcast, stride, striped};
use crate::unit::{DIGIT_BITS, DIGITS, Interval};

/// Sorts each of the `leftovers` of a [`BucketSort`](super::BucketSort) to `output`. One cube runs a whole radix sort of a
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

    /// Runs `visit(is_live, key)` for each position of each tile. The last item pads its tile.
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
            key_may_change: self.order.open().key_may_change(),
            keeps_digits: false,
            spares_hot_digit: false,
        };
        self.for_each_tile(input, |tile| {
            let ranker = Ranker::new(self.shape, Kind::total_words(&input.kinds));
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
