//! A stable sort of one tile in shared memory, in a few accesses for each item however wide its key.
//!
//! The range of the tile's keys is cut evenly into a *bin* for each item. Shared atomics count the bins
//! and stage the items bin by bin, and each item then ranks itself among the few others in its bin.
//!
//! That last step is quadratic in a bin's size. So if the bins are crowded, each is cut evenly into as
//! many new bins as it has items, and the items are staged again. A bin of different keys is cut by key,
//! and a bin of ties by position. Keys that stay crowded are left to the caller.
//!
//! An item is staged as an *entry* of one word: its bin, a few more bits of its key, and its position.

use impel_core::trace::{
    Atomic, SharedAtomics, SharedItems, Traced, Update, Val, Value, Var, choose, for_range, lane,
    lit, repeat, select, shuffle_up, sync_cube, unit, when,
};
use impel_core::{Kind, Shape};
use impel_views::{Comparer, Radix};

use super::{broadcast, cube_sum, striped};

/// The bits of an entry's position, and of its bin.
const POSITION_BITS: u32 = 13;
const POSITION_MASK: u32 = (1 << POSITION_BITS) - 1;

/// The bits below an entry's bin.
const FRACTION_BITS: u32 = 32 - POSITION_BITS;
const FRACTION_MASK: u32 = (1 << FRACTION_BITS) - 1;

/// The most times that the items are staged.
const ROUNDS: u32 = 3;

/// The mean size of an item's bin above which the bins are crowded: in the first round, and in later
/// ones. Uniform keys give 2.
const CROWDS: [u32; 2] = [14, 48];

/// The marks of a bin whose items are not all the same, and of one whose keys differ too.
const MIXED_ITEMS: u32 = 1;
const MIXED_KEYS: u32 = 2;

/// The sorter's shared memory. One sorter can take many tiles in turn.
pub struct BinSorter<'a> {
    order: &'a Comparer,
    kinds: Vec<Kind>,
    shape: Shape,
    entries: SharedItems,
    items: SharedItems,
    /// Word `bin + 1` is first the bin's size, then its start, and once it is staged its end.
    bins: SharedAtomics,
    /// Two bits for each bin, and then a word that says whether any is set.
    marks: SharedAtomics,
    /// Accumulators of the keys' range, which are zero between tiles.
    extremes: SharedAtomics,
}

/// The even map from keys to entries.
struct Spread {
    /// The lowest of the 32 bits of a key that are mapped. All keys agree above those.
    first_bit: Val<u32>,
    least: Val<u32>,
    /// The shift that makes the keys' range fill a word.
    shift: Val<u32>,
    scale: Val<u32>,
    /// Whether entries that agree above their positions have equal keys.
    is_exact: Val<bool>,
    are_all_equal: Val<bool>,
}

impl Spread {
    fn offset(&self, key: &Radix) -> Val<u32> {
        (key.bits_from(self.first_bit) - self.least) << self.shift
    }

    /// A key's bin, and below it the key's place in the bin.
    fn place(&self, key: &Radix) -> Val<u32> {
        (self.offset(key) >> POSITION_BITS) * self.scale
    }

    /// The key's place in `bin`, to the full precision of the map.
    fn fraction(&self, key: &Radix, bin: Val<u32>) -> Val<u32> {
        let finer = ((self.offset(key) & POSITION_MASK) * self.scale) >> POSITION_BITS;
        (self.place(key) - (bin << FRACTION_BITS) + finer).min(lit(FRACTION_MASK))
    }
}

fn entry(place: Val<u32>, position: Val<u32>) -> Val<u32> {
    place & !POSITION_MASK | position
}

/// The bins that each unit scans. An odd number avoids bank conflicts.
fn bins_per_unit(shape: Shape) -> u32 {
    shape.items | 1
}

fn mark_words(shape: Shape) -> u32 {
    shape.tile().div_ceil(16)
}

impl<'a> BinSorter<'a> {
    /// The most items in a tile.
    pub const MOST_ITEMS: u32 = 1 << POSITION_BITS;

    /// The words of shared memory that a sorter takes, beside its scans and the memory that it is given.
    pub fn words(shape: Shape, key_words: usize) -> u32 {
        shape.units * bins_per_unit(shape) + mark_words(shape) + 2 * key_words as u32 + 8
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
            bins: SharedAtomics::new(shape.units * bins_per_unit(shape) + 1),
            marks: SharedAtomics::new(mark_words(shape) + 1),
            extremes: SharedAtomics::new(2 + 2 * order.form_kinds(kinds).len() as u32),
        };
        sorter.clear_extremes();
        when(unit().eq(0), || sorter.bins.at(lit(0)).store(lit(0)));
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
        load: impl FnOnce(&[Val<u32>]) -> Vec<Value>,
        emit: impl FnOnce(Val<u32>, Val<u32>, Value),
    ) -> Val<bool> {
        let positions = striped(self.shape);
        // The last item pads the tile, and changes no extreme.
        let padded: Vec<Val<u32>> = positions.iter().map(|at| at.min(count - 1)).collect();
        let loaded = load(&padded);
        // The previous tile must be done with shared memory.
        sync_cube();
        positions.iter().zip(&loaded).for_each(|(&at, &item)| self.items.set(at, item));
        self.clear_bins();
        let keys: Vec<Radix> = loaded.iter().map(|&item| self.key(item)).collect();
        let spread = self.spread(&keys, count);
        let first_entry = |(key, &at)| Var::new(entry(spread.place(key), at));
        let entries: Vec<Var<Val<u32>>> = keys.iter().zip(&positions).map(first_entry).collect();
        when(spread.are_all_equal, || {
            entries
                .iter()
                .zip(&positions)
                .for_each(|(it, &at)| it.set(entry(at << FRACTION_BITS, at)))
        });
        let for_own = |visit: &dyn Fn(Val<u32>, Var<Val<u32>>)| {
            for (&at, &own) in positions.iter().zip(&entries) {
                when(at.lt(count), || visit(at, own));
            }
        };

        let round = Var::new(lit(0u32));
        let is_sorted = Var::new(lit(true));
        let is_in_order = Var::new(lit(false));
        repeat(|exit| {
            for_own(&|_, own| _ = self.end_of(own.get() >> FRACTION_BITS).fetch_add(lit(1)));
            sync_cube();
            self.clear_extremes();
            let crowd = select(round.get().eq(0), lit(CROWDS[0]), lit(CROWDS[1]));
            let is_crowded = self.scan_bins().gt(crowd * count);
            for_own(&|_, own| {
                let slot = self.end_of(own.get() >> FRACTION_BITS).fetch_add(lit(1));
                self.entries.set(slot, own.get());
            });
            sync_cube();
            exit.leave_if(!is_crowded);

            is_in_order.set(!self.mark_mixed_bins(count, keeps_positions));
            is_sorted.set(is_in_order.get() | round.get().lt(ROUNDS - 1));
            exit.leave_if(is_in_order.get() | !is_sorted.get());
            for_own(&|slot, own| own.set(self.refined(slot, count, &spread, round.get())));
            sync_cube();
            self.clear_bins();
            sync_cube();
            round.set(round.get() + 1);
        });

        let is_exact = spread.is_exact & round.get().eq(0);
        let is_in_order = is_in_order.get();
        for_range(unit(), select(is_sorted.get(), count, lit(0)), self.shape.units, |slot| {
            let own = self.entries.word(slot);
            let item = self.item(own);
            let rank = choose(is_in_order, || slot, || self.rank(own, item, is_exact));
            emit(rank, own & POSITION_MASK, item);
        });
        is_sorted.get()
    }

    fn key(&self, item: Value) -> Radix {
        self.order.radix(self.order.key(item))
    }

    fn item(&self, entry: Val<u32>) -> Value {
        self.items.get(&self.kinds, entry & POSITION_MASK)
    }

    fn end_of(&self, bin: Val<u32>) -> Atomic {
        self.bins.at(bin + 1)
    }

    /// The first slot of a staged entry's bin, and the slot after its last.
    fn bin_of(&self, entry: Val<u32>) -> (Val<u32>, Val<u32>) {
        let bin = entry >> FRACTION_BITS;
        (self.bins.at(bin).load(), self.end_of(bin).load())
    }

    fn clear_bins(&self) {
        for row in 0..bins_per_unit(self.shape) {
            self.end_of(unit() + row * self.shape.units).store(lit(0));
        }
    }

    fn clear_extremes(&self) {
        let words = 2 + 2 * self.order.form_kinds(&self.kinds).len() as u32;
        when(unit().lt(words), || self.extremes.at(unit()).store(lit(0)));
    }

    /// Finds the range of the cube's `keys`. It includes a barrier.
    fn spread(&self, keys: &[Radix], count: Val<u32>) -> Spread {
        let (first_bit, is_whole) = match keys[0].0.len() {
            1 => (lit(0), lit(true)),
            _ => self.varying_bits(keys),
        };
        let windows: Vec<Val<u32>> = keys.iter().map(|key| key.bits_from(first_bit)).collect();
        // The least is kept complemented, so that both are maxima that start at zero.
        let own_least = windows.iter().copied().fold(windows[0], Val::min);
        let own_greatest = windows.iter().copied().fold(windows[0], Val::max);
        self.extremes.at(lit(0)).update(Update::Max, !own_least);
        self.extremes.at(lit(1)).update(Update::Max, own_greatest);
        sync_cube();
        let least = !self.extremes.at(lit(0)).load();
        let range = self.extremes.at(lit(1)).load() - least;
        let shift = (range | 1).leading_zeros();
        let steps = ((range | 1) << shift >> POSITION_BITS) + 1;
        let scale = ((count << FRACTION_BITS) - 1) / steps;
        // Adjacent keys are `scale << (shift - POSITION_BITS)` apart.
        let spacing_bits = shift + (31 - POSITION_BITS) - (scale | 1).leading_zeros();
        let is_spaced = shift.ge(POSITION_BITS) & spacing_bits.ge(POSITION_BITS);
        let are_all_equal = is_whole & range.eq(0);
        Spread { first_bit, least, shift, scale, is_exact: is_whole & is_spaced, are_all_equal }
    }

    /// The lowest of the 32 bits that end with the highest in which the cube's `keys` differ, and
    /// whether they differ in no lower bit. It includes a barrier.
    fn varying_bits(&self, keys: &[Radix]) -> (Val<u32>, Val<bool>) {
        let words = keys[0].0.len() as u32;
        let seen = |word: u32, bit: u32| self.extremes.at(lit(2 + 2 * word + bit));
        for word in 0..words {
            let own = || keys.iter().map(|key| key.0[word as usize]);
            seen(word, 0).update(Update::Or, !own().fold(lit(u32::MAX), |all, it| it & all));
            seen(word, 1).update(Update::Or, own().fold(lit(0), |any, it| it | any));
        }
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

    /// Replaces each bin's size by its start, and returns the sum of the squares of the sizes. It ends
    /// with a barrier.
    fn scan_bins(&self) -> Val<u32> {
        let each = bins_per_unit(self.shape);
        let own: Vec<_> = (0..each).map(|n| self.end_of(unit() * each + n)).collect();
        let sizes: Vec<Val<u32>> = own.iter().map(|bin| bin.load()).collect();
        let sum = sizes.iter().fold(lit(0), |sum, &size| size + sum);
        let squares = sizes.iter().fold(lit(0), |sum, &size| size * size + sum);
        // One scan adds both: the squares in units of 2^9, which fit the 18 bits above the sizes.
        let coarse_squares = (squares + 255) >> 9;
        let (before, total) = cube_sum(coarse_squares << 14 | sum, self.shape.units);
        own.into_iter().zip(sizes).fold(before & 0x3fff, |start, (bin, size)| {
            bin.store(start);
            start + size
        });
        broadcast(|| total >> 14 << 9)
    }

    /// Marks the bins whose items are mixed, and says whether there is any. With `keeps_positions`, no two
    /// items count as the same. It ends with a barrier.
    fn mark_mixed_bins(&self, count: Val<u32>, keeps_positions: bool) -> Val<bool> {
        let words = mark_words(self.shape);
        for_range(unit(), lit(words + 1), self.shape.units, |n| self.marks.at(n).store(lit(0)));
        sync_cube();
        let any = Var::new(lit(0u32));
        for_range(lit(0), count, self.shape.units, |row| {
            let own = self.entries.word((row + unit()).min(count - 1));
            let bin = own >> FRACTION_BITS;
            let first = self.entries.word(self.bins.at(bin).load());
            let item = self.item(own);
            let first_item = self.item(first);
            let is_same = if keeps_positions { own.eq(first) } else { item.same_bits(first_item) };
            let is_tie = self.key(item).tuple().same_bits(self.key(first_item).tuple());
            let mixed = select(is_tie, lit(MIXED_ITEMS), lit(MIXED_ITEMS | MIXED_KEYS));
            let marks = select(is_same, lit(0), mixed);
            // A lane leaves it to the one before to set the same marks, which saves conflicts.
            let marked_bin = bin << 2 | marks;
            let earlier = Val::<u32>::from_value(shuffle_up(marked_bin.value(), 1));
            when(marks.ne(0) & (lane().eq(0) | earlier.ne(marked_bin)), || {
                self.marks.at(bin >> 4).update(Update::Or, marks << (bin * 2));
            });
            any.set(any.get() | marks);
        });
        when(any.get().ne(0), || _ = self.marks.at(lit(words)).update(Update::Or, lit(1u32)));
        sync_cube();
        broadcast(|| self.marks.at(lit(words)).load()).ne(0)
    }

    /// The entry for the next round of the one that is staged at `slot`.
    fn refined(
        &self,
        slot: Val<u32>,
        count: Val<u32>,
        spread: &Spread,
        round: Val<u32>,
    ) -> Val<u32> {
        let own = self.entries.word(slot);
        let position = own & POSITION_MASK;
        let bin = own >> FRACTION_BITS;
        let (start, end) = self.bin_of(own);
        let marks = self.marks.at(bin >> 4).load() >> (bin * 2);
        let by_key = choose(
            round.eq(0),
            || spread.fraction(&self.key(self.item(own)), bin),
            || own & FRACTION_MASK & !POSITION_MASK,
        );
        let by_position = position * (lit(FRACTION_MASK) / count);
        let fraction = select((marks & MIXED_KEYS).ne(0), by_key, by_position);
        let place = (start << FRACTION_BITS) + fraction * (end - start);
        entry(select((marks & MIXED_ITEMS).ne(0), place, slot << FRACTION_BITS), position)
    }

    /// The rank in the tile of the staged entry `own`, whose item is `item`.
    fn rank(&self, own: Val<u32>, item: Value, is_exact: Val<bool>) -> Val<u32> {
        let (start, end) = self.bin_of(own);
        let count_in_bin = |is_counted: &dyn Fn(Val<u32>) -> Val<u32>| {
            let sum = Var::new(lit(0u32));
            for_range(start, end, 1, |slot| {
                sum.set(sum.get() + is_counted(self.entries.word(slot)))
            });
            sum.get()
        };
        let by_entries = || count_in_bin(&|other| other.lt(own).cast());
        let by_keys = || {
            let form = self.order.form(item);
            count_in_bin(&|other| {
                let other_form = self.order.form(self.item(other));
                let positioned = |form, entry: Val<u32>| (form, entry & POSITION_MASK);
                let is_before = self.order.stably_before(
                    lit(true),
                    positioned(other_form, other),
                    positioned(form, own),
                );
                (is_before & other.ne(own)).cast()
            })
        };
        // Only entries that agree above their positions need their keys compared. The high half counts
        // those, `own` among them.
        let by_either = || {
            let counts = count_in_bin(&|other| {
                select((other ^ own).le(POSITION_MASK), lit(1 << 16), other.lt(own).cast())
            });
            choose(counts.lt(2 << 16), || counts & 0xffff, by_keys)
        };
        start + choose(is_exact, by_entries, by_either)
    }
}
