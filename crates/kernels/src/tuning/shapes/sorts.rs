//! The shapes of sorts.

use impel_core::Shape;

use crate::cube::{BinSorter, Ranker};
use crate::tuning::{Row, Tuning};
use crate::unit::{CELL_BITS, DIGITS};

impl Tuning {
    /// The shape of a merge sort of items of `words` words. Its guard against an inconsistent comparator
    /// takes a word of shared memory for each unit.
    pub fn merge_sort(&self, words: usize) -> Shape {
        if let Some(chunks) = &self.chunks {
            return chunks.sort(words);
        }
        let shape = self.staged(self.merge_sort, words);
        self.taking(shape, (shape.tile() + 1) * words as u32 + shape.units + 1)
    }

    /// The shape of a radix sort of `len` items of `words` words.
    pub fn sort(&self, words: usize, len: usize) -> Shape {
        if let Some(chunks) = &self.chunks {
            return chunks.radix(len);
        }
        self.radix_pass(self.sort_row(words, len), words, 0)
    }

    /// The same, for passes that keep a CDF in shared memory, or `None` if that would leave little room.
    pub fn cdf_sort(&self, words: usize, len: usize) -> Option<Shape> {
        (!self.is_cramped)
            .then(|| self.radix_pass(self.sort_row(words, len), words, 1 << CELL_BITS))
    }

    /// The same, for the buckets that one cube sorts alone.
    pub fn leftover_sort(&self, words: usize) -> Shape {
        self.radix_pass(if self.short_sort_len > 0 { self.short_sort } else { self.sort }, words, 0)
    }

    fn sort_row(&self, words: usize, len: usize) -> Row {
        let is_shortest = words == 1 && len < self.short_word_sort_len;
        let short = if is_shortest { self.short_word_sort } else { self.short_sort };
        if len < self.short_sort_len { short } else { self.sort }
    }

    fn radix_pass(&self, row: Row, words: usize, table_words: u32) -> Shape {
        // Shared memory holds the tile, the ranker's counters, and for each digit an output offset and a
        // count.
        let shared = |shape: Shape| {
            let tile = shape.tile() * words as u32;
            let counters = Ranker::words(shape.units);
            let both = if self.is_cramped { tile.max(counters) } else { tile + counters };
            both + 2 * DIGITS + table_words
        };
        let scans = |units: u32| {
            if self.plane_width > 1 && self.is_cramped { units } else { 4 * units.min(DIGITS) }
        };
        self.fit(row, words, shared, scans)
    }

    /// The shape of a sort in one cube, of `len` items of `words` words with keys of `key_words`.
    pub fn small_sort(&self, words: usize, key_words: usize, len: usize) -> Shape {
        if let Some(chunks) = &self.chunks {
            return chunks.sort(words);
        }
        let full = self.network(self.small_sort, words + key_words + 1);
        let half = Shape { units: full.units / 2, ..full };
        if half.units >= self.small_sort_least_units && half.tiles(len) == 1 { half } else { full }
    }

    /// The shape of a sort of short segments, of items of `words` words with keys of `key_words`.
    pub fn segment_sort(&self, words: usize, key_words: usize) -> Shape {
        self.network(self.segment_sort, words + key_words + 1)
    }

    /// The shape of a sort of rows of `width` such items by a network, or `None` if a row does not fit
    /// one cube.
    pub fn row_sort(&self, words: usize, key_words: usize, width: usize) -> Option<Shape> {
        let smallest = self.segment_sort(words, key_words);
        if smallest.tiles(width) == 1 {
            Some(smallest)
        } else {
            self.one_row(words, key_words, width, false)
        }
    }

    /// The same for a sort by bins, or `None` if that does not fit or does not pay.
    pub fn bin_sort(&self, words: usize, key_words: usize, width: usize) -> Option<Shape> {
        let shape =
            self.one_row(words, key_words, width, true).filter(|_| width >= self.binned_len)?;
        let shape = Shape {
            items: width.div_ceil(shape.units as usize).next_power_of_two() as u32,
            ..shape
        };
        let shared = self.bin_sorter_words(shape, words.max(key_words), key_words);
        let fits = shared <= self.max_shared_words && shape.tile() <= BinSorter::MOST_ITEMS;
        (key_words > 0 && fits).then_some(shape)
    }

    /// The shape of the end of a hybrid sort of such items, or `None` if it does not fit. Buckets that
    /// follow a sampled CDF are less even, and so get larger tiles.
    pub fn bucket_sort(&self, words: usize, key_words: usize, has_cdf: bool) -> Option<Shape> {
        let shared = |shape| self.bin_sorter_words(shape, words, key_words);
        // The tile decides how many items the top two digits suffice for, so residents yield first.
        let of_one_word = if has_cdf { self.float_bucket_sort } else { self.bucket_sort };
        let row = if words > 1 { self.wide_bucket_sort } else { of_one_word };
        let whole = Shape { units: row.units, items: row.items, residents: 1, ahead: row.ahead };
        let row = Row { residents: self.multiprocessor.residents(row, shared(whole)), ..row };
        let shape = self.fit(row, words, shared, |_| 0);
        (shared(shape) <= self.max_shared_words).then_some(shape)
    }

    /// The words of shared memory that a sort by bins takes.
    fn bin_sorter_words(&self, shape: Shape, words: usize, key_words: usize) -> u32 {
        let scans = 2 * shape.units / self.plane_width + 8;
        shape.tile() * (words as u32 + 1)
            + BinSorter::words(shape, key_words, self.is_cramped)
            + scans
    }

    /// The smallest cube that sorts one row of `width` items, if there is one.
    fn one_row(
        &self,
        words: usize,
        key_words: usize,
        width: usize,
        by_bins: bool,
    ) -> Option<Shape> {
        let entry_words = words + key_words + 1;
        let staged_words =
            if by_bins && self.is_cramped { words.max(key_words) + 1 } else { entry_words };
        let largest = self.network_staging(self.row_sort, entry_words, staged_words);
        let least_units = if by_bins { 32 } else { 64 };
        let units = width.div_ceil(largest.items as usize).checked_next_power_of_two()?;
        let units =
            u32::try_from(units).ok().filter(|&units| units <= largest.units)?.max(least_units);
        let shape = Shape { units, ..largest };
        let row =
            Row { units, residents: largest.residents * largest.units / units, ..self.row_sort };
        let shared = shape.tile() * (words + key_words + 2) as u32 + 8 * units;
        Some(Shape { residents: self.multiprocessor.residents(row, shared), ..shape })
    }

    fn network(&self, row: Row, words: usize) -> Shape {
        self.network_staging(row, words, words)
    }

    /// [`Self::network`] where an entry of `words` words takes only `staged_words` of shared memory.
    fn network_staging(&self, row: Row, words: usize, staged_words: usize) -> Shape {
        let shape = self.fit(row, words, |shape| shape.tile() * staged_words as u32, |_| 8);
        Shape { items: 1 << shape.items.ilog2(), ..shape }
    }
}
