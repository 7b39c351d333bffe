//! A bucket sort of one tile, in a few accesses to shared memory for each item however wide its key.
//!
//! A coarse histogram of the keys' first words gives their distribution, and interpolating in it maps
//! the keys, in order, to about one for each *bin*. Each entry then ranks itself among the few others
//! in its bin. Keys that crowd a bin, as many ties do, are left to the sorting network.

use impel_core::Shape;
use impel_core::trace::{
    Atomic, SharedAtomics, Traced, Update, Val, Value, Var, choose, for_range, lit, select,
    sync_cube, unit, when,
};

use super::sort::Sorter;
use super::{broadcast, cube_sum, striped};
use crate::unit::Maybe;

/// The coarse bins for each unit.
const COARSE_BINS: u32 = 4;

/// A bin of more entries than this is crowded. Ranking takes time quadratic in a bin's size.
const CROWD: u32 = 32;

/// The bits of a key below its coarse bin that the interpolation uses.
const FRACTION_BITS: u32 = 16;

/// The words of shared memory that [`bin_sort`] takes beside its sorter's and its scans'.
pub fn bin_sort_words(shape: Shape) -> u32 {
    Histogram::words(shape.tile()) + Histogram::words(shape.units * COARSE_BINS) + 8
}

/// Bins in shared memory. A bin's word is first its size, and after [`Self::scan`] also its start.
struct Histogram {
    bins: SharedAtomics,
    units: u32,
    per_unit: u32,
}

impl Histogram {
    /// A word of padding after every 32 bins lets each unit scan consecutive bins with no bank
    /// conflicts.
    fn words(bins: u32) -> u32 {
        bins + bins / 32
    }

    /// Clears the bins. A barrier must come before [`Self::add`].
    fn new(units: u32, per_unit: u32) -> Self {
        let histogram =
            Self { bins: SharedAtomics::new(Self::words(units * per_unit)), units, per_unit };
        (0..per_unit).for_each(|row| histogram.at(unit() + row * units).store(lit(0)));
        histogram
    }

    fn at(&self, bin: Val<u32>) -> Atomic {
        self.bins.at(bin + (bin >> 5))
    }

    /// Counts an entry if it is `present`, and returns how many its bin had before.
    fn add(&self, bin: Val<u32>, present: Val<bool>) -> Val<u32> {
        choose(present, || self.at(bin).fetch_add(lit(1)), || lit(0))
    }

    /// Gives each bin its start, and says whether any is crowded. It starts with a barrier, and one
    /// must follow.
    fn scan(&self) -> Val<bool> {
        sync_cube();
        let own: Vec<_> = (0..self.per_unit).map(|n| self.at(unit() * self.per_unit + n)).collect();
        let sizes: Vec<Val<u32>> = own.iter().map(|bin| bin.load()).collect();
        let sum = sizes.iter().fold(lit(0), |sum, &size| sum + size);
        let largest = sizes.iter().fold(lit(0), |largest, &size| size.max(largest));
        // The high half counts the units that have a crowded bin.
        let (before, total) = cube_sum(sum + (largest.gt(CROWD).cast::<u32>() << 16), self.units);
        own.into_iter().zip(sizes).fold(before << 16, |start, (bin, size)| {
            bin.store(start | size);
            start + (size << 16)
        });
        (total >> 16).ne(0)
    }

    /// A bin's start and its size.
    fn range(&self, bin: Val<u32>) -> (Val<u32>, Val<u32>) {
        let word = self.at(bin).load();
        (word >> 16, word & 0xffff)
    }
}

/// Has the whole cube sort `count` items, whose forms are radix keys. If no bin is crowded, it runs
/// `place(rank, position)` for each item, when `sorter.shared` is free, and returns true.
pub fn bin_sort(
    sorter: &Sorter,
    shape: Shape,
    count: Val<u32>,
    form: impl Fn(Val<u32>) -> Value,
    place: impl Fn(Val<u32>, Val<u32>),
) -> Val<bool> {
    let entry = |position: Val<u32>| {
        let present = position.lt(count);
        let form = choose(present, || form(position), || Value::zero(&sorter.form));
        Maybe { present, value: Value::join([position.value(), form]) }
    };
    let entries: Vec<Maybe> = striped(shape).into_iter().map(entry).collect();
    let coarse = Histogram::new(shape.units, COARSE_BINS);
    let fine = Histogram::new(shape.units, shape.items);
    let keys = stretched_keys(&entries);

    let coarse_bits = (shape.units * COARSE_BINS).ilog2();
    let coarse_bin = |key: Val<u32>| key >> (32 - coarse_bits);
    for (entry, &key) in entries.iter().zip(&keys) {
        coarse.add(coarse_bin(key), entry.present);
    }
    coarse.scan();
    sync_cube();
    let bin = |(entry, &key): (&Maybe, &Val<u32>)| {
        let (start, size) = coarse.range(coarse_bin(key));
        let fraction = key << coarse_bits >> (32 - FRACTION_BITS);
        let bin = select(entry.present, start + ((fraction * size) >> FRACTION_BITS), lit(0));
        // One register holds the bin and the entry's place in it.
        bin << 16 | fine.add(bin, entry.present)
    };
    let places: Vec<Val<u32>> = entries.iter().zip(&keys).map(bin).collect();
    let is_crowded = fine.scan();
    let is_even = broadcast(|| is_crowded.cast()).eq(0);

    when(is_even, || {
        for (entry, &place) in entries.iter().zip(&places) {
            when(entry.present, || {
                sorter.shared.set(fine.range(place >> 16).0 + (place & 0xffff), entry.value)
            });
        }
        sync_cube();
        let rank = |(entry, &place): (&Maybe, &Val<u32>)| {
            let (start, size) = fine.range(place >> 16);
            let rank = Var::new(start);
            for_range(start, start + select(entry.present & size.gt(1), size, lit(0)), 1, |slot| {
                let other = sorter.shared.get(&entry.value.kinds(), slot);
                rank.set(rank.get() + sorter.before(lit(true), other, entry.value).cast::<u32>());
            });
            rank.get()
        };
        let ranks: Vec<Val<u32>> = entries.iter().zip(&places).map(rank).collect();
        sync_cube();
        for (entry, rank) in entries.iter().zip(ranks) {
            when(entry.present, || place(rank, Val::from_value(entry.value.split(1).0)));
        }
    });
    is_even
}

/// The first word of each entry's key, shifted and scaled so that those of the cube span most of a
/// word. It includes a barrier.
fn stretched_keys(entries: &[Maybe]) -> Vec<Val<u32>> {
    let first_word = |entry: &Maybe| entry.value.words()[1];
    // The least key is kept complemented, so that both ends are maxima that start at zero.
    let ends = SharedAtomics::new(2);
    when(unit().lt(2), || ends.at(unit()).store(lit(0)));
    sync_cube();
    for (end, flip) in [(0, u32::MAX), (1, 0)] {
        let words =
            entries.iter().map(|entry| select(entry.present, first_word(entry) ^ flip, lit(0)));
        ends.at(lit(end)).update(Update::Max, words.fold(lit(0u32), Val::max));
    }
    sync_cube();
    let least = !ends.at(lit(0)).load();
    let shift = ((ends.at(lit(1)).load() - least) | 1).leading_zeros();
    entries.iter().map(|entry| (first_word(entry) - least) << shift).collect()
}
