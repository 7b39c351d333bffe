//! A stable sort of one tile in shared memory, in a few accesses for each item however wide its key.
//!
//! The range of the tile's keys is cut evenly into a *bin* for each item. Shared atomics count the bins
//! and stage the items bin by bin, and each item then ranks itself among the few others in its bin.
//!
//! That last step is quadratic in a bin's size. So if the bins are crowded, each is cut evenly into as
//! many new bins as it has items, and the items are staged again. Bins are cut by key, or by position if the
//! large ones hold only ties. Keys that stay crowded are left to the caller.

use std::ops::Range;

use impel_core::trace::{
    SharedAtomics, SharedItems, Update, Val, Value, Var, ballot, for_short_range, lit, repeat,
    select, sync_cube, unit, when, when_else, without_hoisting,
};
use impel_core::{Kind, Shape};
use impel_views::{Comparer, Radix};

use super::bin_entry::{FRACTION_BITS, FRACTION_MASK, POSITION_BITS, POSITION_MASK, Spread, entry};
use super::bins::Bins;
use super::{broadcast, striped};

/// The most times that the items are staged.
const ROUNDS: u32 = 4;

/// The mean size of an item's bin above which the bins are crowded: in the first round, and in later
/// ones. Uniform keys give 2.
const CROWDS: [u32; 2] = [14, 48];

/// How many entries an item is compared with before any loop. Few bins have more.
const UNROLLED_ENTRIES: u32 = 4;

/// The most rows of crowded bins that a unit examines at a time, so that their loads are in flight together. That
/// pays for plain keys of one word, whose ties are the same items and so are all examined. With other items the
/// first row mostly settles it.
const COMPARED_ROWS: u32 = 6;

/// A bin of more items than this is large.
const SMALL_BIN: u32 = 8;

/// What crowded bins hold, from the least mixed to the most: in each bin, items with the same bits; in
/// each large bin, ties; or different keys in some large bin.
const SAME_ITEMS: u32 = 0;
const TIES: u32 = 1;
const MIXED_KEYS: u32 = 2;

/// The sorter's shared memory. One sorter can take many tiles in turn.
pub struct BinSorter<'a> {
    order: &'a Comparer,
    kinds: Vec<Kind>,
    shape: Shape,
    entries: SharedItems,
    items: SharedItems,
    bins: Bins,
    /// Accumulators of what the bins hold and of the keys' range, which are zero between uses.
    contents: SharedAtomics,
    extremes: SharedAtomics,
}

impl<'a> BinSorter<'a> {
    /// The most items in a tile.
    pub const MOST_ITEMS: u32 = 1 << POSITION_BITS;

    /// The words of shared memory that a sorter takes, beside its scans and the memory that it is given.
    pub fn words(shape: Shape, key_words: usize, is_cramped: bool) -> u32 {
        Bins::words(shape, is_cramped) + 2 * key_words as u32 + 7
    }

    /// A sorter of items with the leaves `kinds`, by an order that has radix keys. `shared` must have room
    /// for a tile of the items and a word with each.
    pub fn new(order: &'a Comparer, kinds: &[Kind], shape: Shape, shared: SharedItems) -> Self {
        assert!(shape.tile() <= Self::MOST_ITEMS);
        let sorter = Self {
            order,
            kinds: kinds.to_vec(),
            shape,
            entries: shared,
            items: shared.after(1),
            bins: Bins::new(shape),
            contents: SharedAtomics::new(1),
            extremes: SharedAtomics::new(2 + 2 * order.form_kinds(kinds).len() as u32),
        };
        sorter.clear_extremes();
        sorter
    }

    /// Has the cube sort `count` items, at least one. `load` reads the items at some positions, and all
    /// of them are read before `emit(rank, position, item)` runs for any. Unless `keeps_positions`, items
    /// that have the same bits may exchange their positions.
    ///
    /// It returns false, and emits nothing, if the keys are too crowded.
    pub fn sort(
        &self,
        count: Val<u32>,
        keeps_positions: bool,
        load: impl Fn(&[Val<u32>]) -> Vec<Value>,
        emit: impl Fn(Val<u32>, Val<u32>, Value),
    ) -> Val<bool> {
        let positions = striped(self.shape);
        // The last item pads the tile, and changes no extreme.
        let load_padded = |rows: Range<usize>| {
            let padded: Vec<Val<u32>> =
                positions[rows].iter().map(|at| at.min(count - 1)).collect();
            load(&padded)
        };
        let items: Vec<Var<Value>> =
            positions.iter().map(|_| Var::new(Value::zero(&self.kinds))).collect();
        self.for_live_rows(count, |rows| {
            items[rows.clone()].iter().zip(load_padded(rows)).for_each(|(own, item)| own.set(item))
        });
        // The previous tile must be done with shared memory.
        sync_cube();
        let no_key = Value::zero(&self.order.form_kinds(&self.kinds));
        let keys: Vec<Var<Value>> = positions.iter().map(|_| Var::new(no_key)).collect();
        self.for_live_rows(count, |rows| {
            for n in rows {
                let item = items[n].get();
                self.items.set(positions[n], item);
                keys[n].set(self.key(item).tuple());
            }
        });
        self.bins.clear();
        let spread = self.spread(&keys, count);
        let entries: Vec<Var<Val<u32>>> = positions.iter().map(|_| Var::new(lit(0))).collect();
        self.for_live_rows(count, |rows| {
            for n in rows {
                // Each position past the items has a bin of its own, so that no item needs a branch.
                let at = positions[n];
                let mut place = spread.place(&Radix::from_tuple(keys[n].get()), at);
                if self.order.key_may_change() {
                    place = place.min((count << FRACTION_BITS) - 1);
                }
                entries[n].set(entry(select(at.lt(count), place, at << FRACTION_BITS), at));
            }
        });

        let round = Var::new(lit(0u32));
        let is_sorted = Var::new(lit(true));
        let is_in_order = Var::new(lit(false));
        repeat(|exit| {
            let take_slot = |own: &Var<Val<u32>>| self.bins.take(own.get() >> FRACTION_BITS);
            self.for_live_rows(count, |rows| {
                entries[rows].iter().for_each(|own| _ = take_slot(own))
            });
            sync_cube();
            self.clear_extremes();
            when(unit().eq(0), || self.contents.at(lit(0)).store(lit(SAME_ITEMS)));
            let crowd = select(round.get().eq(0), lit(CROWDS[0]), lit(CROWDS[1]));
            let is_crowded = self.bins.scan().gt(crowd * count);
            self.for_live_rows(count, |rows| {
                let slots: Vec<Val<u32>> = entries[rows.clone()].iter().map(take_slot).collect();
                rows.zip(slots).for_each(|(n, slot)| self.entries.set(slot, entries[n].get()));
            });
            sync_cube();
            exit.leave_if(!is_crowded);

            let contents = self.contents(count, keeps_positions);
            is_in_order.set(contents.eq(SAME_ITEMS) & !keeps_positions);
            is_sorted.set(is_in_order.get() | round.get().lt(ROUNDS - 1));
            exit.leave_if(is_in_order.get() | !is_sorted.get());
            let finished = round.get();
            without_hoisting(finished, || {
                self.refine(&entries, count, contents, &spread, finished)
            });
            sync_cube();
            self.bins.clear();
            sync_cube();
            round.set(round.get() + 1);
        });

        let is_exact = spread.is_exact & round.get().eq(0);
        let emitted = select(is_sorted.get(), count, lit(0));
        let emit_all = |rank: &dyn Fn(Val<u32>, Val<u32>, Value) -> Val<u32>| {
            for_short_range(unit(), emitted, self.shape.units, |slot| {
                let own = self.entries.word(slot);
                let item = self.item(own);
                emit(rank(slot, own, item), own & POSITION_MASK, item);
            })
        };
        let by_entries = || emit_all(&|_, own, _| self.rank_by_entry(own));
        let by_keys = || emit_all(&|_, own, item| self.rank_by_key(own, item));
        let ranked = || when_else(is_exact, by_entries, by_keys);
        when_else(is_in_order.get(), || emit_all(&|slot, _, _| slot), ranked);
        is_sorted.get()
    }

    /// Runs `visit` with the rows of the striped tile, a few at a time. It skips those that lie so far past
    /// the `count` items that no item is compared with their padding.
    fn for_live_rows(&self, count: Val<u32>, visit: impl Fn(Range<usize>)) {
        let rows = self.shape.items as usize;
        let half = rows.div_ceil(2);
        visit(0..half);
        let batch = rows.div_ceil(6);
        for first in (half..rows).step_by(batch) {
            let is_live = (count + (UNROLLED_ENTRIES - 1)).gt(first as u32 * self.shape.units);
            when(is_live, || visit(first..rows.min(first + batch)));
        }
    }

    fn key(&self, item: Value) -> Radix {
        self.order.radix(self.order.key(item))
    }

    fn item(&self, entry: Val<u32>) -> Value {
        self.items.get(&self.kinds, entry & POSITION_MASK)
    }

    /// The first slot of a staged entry's bin, and the slot after its last.
    fn bin_of(&self, entry: Val<u32>) -> (Val<u32>, Val<u32>) {
        self.bins.range(entry >> FRACTION_BITS)
    }

    fn clear_extremes(&self) {
        let words = 2 + 2 * self.order.form_kinds(&self.kinds).len() as u32;
        for_short_range(unit(), lit(words), self.shape.units, |n| {
            self.extremes.at(n).store(lit(0))
        });
    }

    /// Folds into `initial` each of this unit's radix `keys`.
    fn fold_keys(
        &self,
        keys: &[Var<Value>],
        count: Val<u32>,
        initial: Vec<Val<u32>>,
        step: impl Fn(&[Val<u32>], Radix) -> Vec<Val<u32>>,
    ) -> Vec<Val<u32>> {
        let folds: Vec<Var<Val<u32>>> = initial.into_iter().map(Var::new).collect();
        self.for_live_rows(count, |rows| {
            let so_far = folds.iter().map(|fold| fold.get()).collect();
            let next = rows
                .fold(so_far, |so_far: Vec<_>, n| step(&so_far, Radix::from_tuple(keys[n].get())));
            folds.iter().zip(next).for_each(|(fold, next)| fold.set(next));
        });
        folds.into_iter().map(Var::get).collect()
    }

    /// Finds the range of the cube's radix `keys`. It includes a barrier.
    fn spread(&self, keys: &[Var<Value>], count: Val<u32>) -> Spread {
        let (first_bit, is_whole) = match self.order.form_kinds(&self.kinds).len() {
            1 => (lit(0), lit(true)),
            words => self.varying_bits(keys, count, words as u32),
        };
        let own = self.fold_keys(keys, count, vec![lit(u32::MAX), lit(0)], |so_far, key| {
            let window = key.bits_from(first_bit);
            vec![so_far[0].min(window), so_far[1].max(window)]
        });
        // The least is kept complemented, so that both are maxima that start at zero.
        self.extremes.at(lit(0)).update(Update::Max, !own[0]);
        self.extremes.at(lit(1)).update(Update::Max, own[1]);
        sync_cube();
        let least = !self.extremes.at(lit(0)).load();
        let range = self.extremes.at(lit(1)).load() - least;
        Spread::new(first_bit, is_whole, least, range, count)
    }

    /// The lowest of the 32 bits that end with the highest in which the cube's keys differ, and
    /// whether they differ in no lower bit. It includes a barrier.
    fn varying_bits(
        &self,
        keys: &[Var<Value>],
        count: Val<u32>,
        words: u32,
    ) -> (Val<u32>, Val<bool>) {
        // For each word of a key, the bits that have been seen clear and those that have been seen set.
        let seen = |word: u32, bit: u32| self.extremes.at(lit(2 + 2 * word + bit));
        let own = self.fold_keys(keys, count, vec![lit(0); 2 * words as usize], |so_far, key| {
            let bits = key.0.into_iter().flat_map(|word| [!word, word]);
            bits.zip(so_far).map(|(bits, &so_far)| bits | so_far).collect()
        });
        (0..).zip(own).for_each(|(n, bits)| _ = seen(n / 2, n % 2).update(Update::Or, bits));
        sync_cube();
        let mut end = lit(0u32);
        let mut lowest = lit(u32::MAX);
        for word in 0..words {
            let varying = seen(word, 0).load() & seen(word, 1).load();
            end = select(varying.ne(0), lit(32 * word + 32) - varying.leading_zeros(), end);
            lowest =
                select(varying.ne(0), lowest.min(varying.trailing_zeros() + 32 * word), lowest);
        }
        let first_bit = end.saturating_sub(lit(32));
        (first_bit, lowest.ge(first_bit))
    }

    /// What the staged bins hold, from a comparison of each of `count` items, at least two, with the next.
    /// It ends with a barrier.
    fn contents(&self, count: Val<u32>, keeps_positions: bool) -> Val<u32> {
        let found = Var::new(lit(SAME_ITEMS));
        let row = Var::new(lit(0u32));
        let has_plain_keys = !keeps_positions && Kind::total_words(&self.kinds) == 1;
        let batch_rows = if has_plain_keys { COMPARED_ROWS.min(self.shape.items) } else { 1 };
        repeat(|exit| {
            exit.leave_if(row.get().ge(count) | ballot(found.get().eq(MIXED_KEYS)).ne(0));
            let compare = |n: u32| {
                let slot = (row.get() + unit() + n * self.shape.units).min(count - 2);
                let own = self.entries.word(slot);
                let next = self.entries.word(slot + 1);
                let differs = !self.item(own).same_bits(self.item(next));
                (own, next, (own ^ next).le(FRACTION_MASK) & differs)
            };
            let neighbours: Vec<_> = (0..batch_rows).map(compare).collect();
            for (own, next, differ_in_one_bin) in neighbours {
                when(differ_in_one_bin, || {
                    let (start, end) = self.bin_of(own);
                    let [key, next_key] =
                        [own, next].map(|entry| self.key(self.item(entry)).tuple());
                    let is_mixed = !key.same_bits(next_key) & (end - start).gt(SMALL_BIN);
                    found.set(found.get().max(select(is_mixed, lit(MIXED_KEYS), lit(TIES))));
                });
            }
            row.set(row.get() + batch_rows * self.shape.units);
        });
        let of_cube = self.contents.at(lit(0));
        when(found.get().ne(SAME_ITEMS), || _ = of_cube.update(Update::Max, found.get()));
        sync_cube();
        broadcast(|| of_cube.load())
    }

    /// Replaces this unit's `entries`, which have been staged in `round`, by those of the next round.
    fn refine(
        &self,
        entries: &[Var<Val<u32>>],
        count: Val<u32>,
        contents: Val<u32>,
        spread: &Spread,
        round: Val<u32>,
    ) {
        let least_of_ties = select(contents.eq(MIXED_KEYS), lit(u32::MAX), lit(SMALL_BIN + 1));
        let position_step = lit(FRACTION_MASK) / count;
        let positions = striped(self.shape);
        self.for_live_rows(count, |rows| {
            for n in rows {
                let own = entries[n].get();
                let at = positions[n];
                let (start, end) = self.bin_of(own);
                // The key is computed again, so that no register holds it through the rounds. After the
                // first round, all that is known of it is in the entry.
                let of_key = spread.fraction(&self.key(self.items.get(&self.kinds, at)), at);
                let by_key = select(round.eq(0), of_key, own & FRACTION_MASK & !POSITION_MASK);
                let fraction = select((end - start).ge(least_of_ties), at * position_step, by_key);
                let place = (start << FRACTION_BITS) + fraction * (end - start);
                entries[n].set(entry(select(at.lt(count), place, own), at));
            }
        });
    }

    /// The sum of `weigh` over the entries of `own`'s bin and a few of its neighbours, and the first slot
    /// of those. Entries of earlier bins are less than `own`, and those of later bins greater.
    fn weigh_bin(
        &self,
        own: Val<u32>,
        weigh: impl Fn(Val<u32>) -> Val<u32>,
    ) -> (Val<u32>, Val<u32>) {
        let (start, end) = self.bin_of(own);
        let first = start.min(lit(self.shape.tile() - UNROLLED_ENTRIES));
        let weights = (0..UNROLLED_ENTRIES).map(|n| weigh(self.entries.word(first + n)));
        let sum = Var::new(weights.fold(lit(0), |sum, weight| weight + sum));
        // Without the opaque start, NVRTC moves the last of those entries into the loop.
        for_short_range((first + UNROLLED_ENTRIES).opaque(), end, 1, |slot| {
            sum.set(sum.get() + weigh(self.entries.word(slot)))
        });
        (sum.get(), first)
    }

    /// The rank in the tile of the staged entry `own`, where entries compare as their items do.
    fn rank_by_entry(&self, own: Val<u32>) -> Val<u32> {
        let (less, first) = self.weigh_bin(own, |other| other.lt(own).cast());
        first + less
    }

    /// The same for any entries. Keys are compared only if another entry agrees with `own` above its
    /// position.
    fn rank_by_key(&self, own: Val<u32>, item: Value) -> Val<u32> {
        // The high half counts the entries that agree, `own` among them.
        let (counts, first) = self.weigh_bin(own, |other| {
            select((other ^ own).le(POSITION_MASK), lit(1 << 16), other.lt(own).cast())
        });
        let rank = Var::new(first + (counts & 0xffff));
        when(counts.ge(2 << 16), || {
            let positioned = |item, entry: Val<u32>| (self.order.form(item), entry & POSITION_MASK);
            let (start, end) = self.bin_of(own);
            for_short_range(start, end, 1, |slot| {
                let other = self.entries.word(slot);
                when((other ^ own).le(POSITION_MASK) & other.ne(own), || {
                    let other = positioned(self.item(other), other);
                    let is_before =
                        self.order.stably_before(lit(true), other, positioned(item, own));
                    rank.set(rank.get() + is_before.cast::<u32>());
                });
            });
        });
        rank.get()
    }
}
