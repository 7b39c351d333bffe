//! Fitting the rows of the tuning table to an element type, an input and a device's limits.

use impel_core::trace::SharedItems;
use impel_core::{Kind, Packing, Shape};

use super::{Chunks, Row, Tuning};
use crate::cube::{BANKS, BinSorter, Ranker};
use crate::unit::{CELL_BITS, DIGITS};
use crate::views::IndexLayout;

/// The most bytes of keys for which each layout of a search index is the fastest.
const EYTZINGER_BYTES: usize = 64 << 10;
const TREE4_BYTES: usize = 2 << 20;
const TREE8_BYTES: usize = 640 << 20;

/// A lane of a reduction by key walks up to this many bytes of keys and values as one packet. Longer packets
/// share the cost of a scan across the plane, and have more bank conflicts.
const WALKED_PACKET_BYTES: u32 = 96;

/// With more bytes than this in a key and a value, the shortest packets would not fit every device's shared memory.
const WIDEST_WALKED_BYTES: u32 = 48;

/// `shape` with `word_items` items in the place of each. Its tiles of narrow items are as many bytes as
/// those of wide ones, and so prefetch no further ahead.
fn sharing_words(shape: Shape, word_items: u32) -> Shape {
    Shape { items: shape.items * word_items, ahead: shape.ahead.div_ceil(word_items), ..shape }
}

impl Tuning {
    /// The shape of a kernel that keeps items of `words` words in registers.
    pub fn in_registers(&self, row: Row, words: usize) -> Shape {
        self.fit(row, words, |_| 0, |_| 0)
    }

    /// The shape of a kernel that stages items of `words` words in shared memory. Each unit has an
    /// odd number of items.
    pub fn staged(&self, row: Row, words: usize) -> Shape {
        // Cube-wide scans need shared memory for up to one item per unit, and a few words more.
        let scans = |units: u32| (units + 4) * words as u32 + 5 * units;
        let shape = self.fit(row, words, |shape| shape.tile() * words as u32, scans);
        Shape { items: (shape.items - 1) | 1, ..shape }
    }

    /// The shape of a kernel that keeps items with these leaves in a `PackedTile`. Where items share
    /// words, the row counts the words.
    fn packed(&self, row: Row, kinds: &[Kind]) -> Shape {
        let word_items = Packing::of(kinds).word_items();
        let shape = self.staged(row, if word_items > 1 { 1 } else { Kind::total_words(kinds) });
        sharing_words(shape, word_items)
    }

    /// The shape of a scan of rows of items with these leaves.
    pub fn row_scan(&self, kinds: &[Kind]) -> Shape {
        let is_narrow = Packing::of(kinds).word_items() > 1;
        self.packed(if is_narrow { self.narrow_row_scan } else { self.row_scan }, kinds)
    }

    /// The shape of a fold by offsets of items with these leaves. Each unit also shares a head and a prefix.
    pub fn segment_fold(&self, kinds: &[Kind]) -> Shape {
        let shape = self.packed(self.segment_fold, kinds);
        let words = Kind::total_words(kinds) as u32;
        let tile_words = shape.tile() * words / Packing::of(kinds).word_items();
        self.taking(shape, tile_words + (shape.units + 8) * (1 + words))
    }

    /// The shape of a merge or a set operation, whose `row` this is, of items of `words` words.
    pub fn merging(&self, row: Row, words: usize) -> Shape {
        self.chunks.map_or_else(|| self.staged(row, words), |chunks| chunks.shape())
    }

    /// The shape of a merge sort of items of `words` words. Its guard against an inconsistent comparator
    /// takes a word of shared memory for each unit.
    pub fn merge_sort(&self, words: usize) -> Shape {
        if let Some(chunks) = &self.chunks {
            return chunks.sort(words);
        }
        let shape = self.staged(self.merge_sort, words);
        self.taking(shape, (shape.tile() + 1) * words as u32 + shape.units + 1)
    }

    /// `shape` for a kernel that takes `shared_words` in all, which may leave room for one resident fewer.
    fn taking(&self, shape: Shape, shared_words: u32) -> Shape {
        let is_over = shared_words > self.multiprocessor.share(shape.residents);
        Shape { residents: (shape.residents - u32::from(is_over)).max(1), ..shape }
    }

    /// The shape of a copy of `len` items with these leaves.
    pub fn map(&self, kinds: &[Kind], len: usize) -> Shape {
        if let Some(chunks) = &self.chunks {
            return chunks.shape();
        }
        let is_narrow = len >= self.narrow_map_len && (1..4).contains(&Packing::of(kinds).bytes);
        self.in_registers(
            if is_narrow { self.narrow_map } else { self.map },
            Kind::total_words(kinds),
        )
    }

    /// The shape of a kernel whose groups fold operands of `words` words in registers. Each unit has
    /// a power of two of items.
    pub fn grouped(&self, row: Row, words: usize) -> Shape {
        // A scan of columns has two scans across its groups.
        let shape = self.fit(row, words, |_| 0, |units| 2 * units * (words as u32 + 1));
        Shape { items: 1 << shape.items.ilog2(), ..shape }
    }

    /// How many units of a reduction of this shape fold `len` items together. If the groups may have
    /// different lengths, as `is_uneven` says, no two share a plane.
    pub fn fold_members(&self, shape: Shape, len: usize, is_uneven: bool) -> usize {
        let width = self.plane_width as usize;
        let per_lane = shape.items as usize;
        let lanes = if is_uneven { width } else { len.div_ceil(per_lane).clamp(1, width) };
        let planes = len.div_ceil(width * per_lane * self.piece_tiles).max(1);
        (lanes * planes).min(shape.units as usize).next_power_of_two()
    }

    /// The shape of a scan of `len` items with these leaves. Floats keep one shape, so that their
    /// rounding does not depend on how many items follow.
    pub fn scan(&self, kinds: &[Kind], len: usize) -> Shape {
        if let Some(chunks) = &self.chunks {
            return chunks.shape();
        }
        self.packed(if self.is_short_scan(kinds, len) { self.short_scan } else { self.scan }, kinds)
    }

    fn is_short_scan(&self, kinds: &[Kind], len: usize) -> bool {
        len < self.short_len && !kinds.iter().any(|kind| kind.is_float())
    }

    /// How many tiles of [`Self::scan`] a cube takes together, with a look-back. It holds them in registers.
    pub fn scan_parts(&self, kinds: &[Kind], len: usize) -> u32 {
        let is_small = Kind::total_words(kinds) <= 4;
        if is_small && !self.is_short_scan(kinds, len) { self.held_parts } else { 1 }
    }

    /// The shape of a compaction of `len` items of `words` words that keeps them in registers, if that
    /// is better than [`Self::compact`].
    pub fn held_compact(&self, words: usize, len: usize) -> Option<Shape> {
        let row = if len < self.short_len { self.short_compact } else { self.compact };
        let holds = self.is_cramped && self.plane_width > 1;
        holds.then(|| self.in_registers(Row { items: row.items.min(32), ..row }, words))
    }

    /// The shape of a reduction by key that stages `keys` and `values` with these leaves.
    pub fn reduce_by_key(&self, keys: &[Kind], values: &[Kind]) -> Shape {
        let words = Kind::total_words(keys) + Kind::total_words(values);
        self.chunks.map_or_else(|| self.staged(self.reduce_by_key, words), |chunks| chunks.shape())
    }

    /// The shape of one that walks them in packets, and the items in a packet, or `None` if they are empty or too wide.
    /// The row counts packets, and words of shared memory.
    pub fn narrow_reduce_by_key(&self, keys: &[Kind], values: &[Kind]) -> Option<(Shape, u32)> {
        let bytes = self.listed_bytes(keys) + self.listed_bytes(values);
        if self.chunks.is_some() || !(1..=WIDEST_WALKED_BYTES).contains(&bytes) {
            return None;
        }
        let packet_items = 1 << (WALKED_PACKET_BYTES / bytes).clamp(4, 16).ilog2();
        let packet_words = packet_items * bytes / 4;
        let row = self.narrow_reduce_by_key;
        let packets = (row.words / packet_words).clamp(1, row.items);
        let value_words = Kind::total_words(values);
        let lists = |shape: Shape| {
            let words = shape.tile() * packet_words;
            words + words / BANKS + 2 * SharedItems::SPARE_WORDS
        };
        let scans = |units: u32| (units + 4) * (value_words as u32 + 2);
        let words = Kind::total_words(keys) + value_words;
        let shape = self.fit(Row { items: packets, words: u32::MAX, ..row }, words, lists, scans);
        Some((Shape { items: shape.items * packet_items, ..shape }, packet_items))
    }

    /// The bytes of shared memory that an item with these leaves takes in a `PlaneList`.
    fn listed_bytes(&self, kinds: &[Kind]) -> u32 {
        match Packing::of(kinds).word_items() {
            word_items @ 2.. if self.byte_access => 4 / word_items,
            _ => 4 * Kind::total_words(kinds) as u32,
        }
    }

    /// How many cubes of this `shape` fill the device, where each takes many tiles.
    pub fn cubes_to_fill(&self, shape: Shape) -> usize {
        let serial = self.chunks.filter(|_| shape.units == 1);
        serial.map_or(self.cubes_to_fill_device, |chunks| chunks.cubes)
    }

    /// The shape of a kernel that folds items of `words` words into a cube's private counters.
    pub fn into_counters(&self, row: Row, words: usize) -> Shape {
        self.chunks.map_or_else(|| self.in_registers(row, words), |chunks| chunks.shape())
    }

    /// The shape of a walk down bands of columns, where an operand has `words` words, and the most bands that
    /// a cube takes.
    pub fn column_walk(&self, words: usize, band: u32) -> (Shape, usize) {
        let words = words * band as usize;
        match &self.chunks {
            Some(chunks) => {
                let shape = chunks.columns(words);
                (shape, shape.items as usize)
            }
            None => {
                // Only bytes have bands of over four columns. A run of them has as many in flight as one of halves.
                let row_words = self.column_walk.words.saturating_mul(band.div_ceil(4));
                let shape = self.grouped(Row { words: row_words, ..self.column_walk }, words);
                (shape, shape.units as usize)
            }
        }
    }

    /// With fewer cubes than this, the units of a walk down bands of `band` columns share their bands. That costs
    /// the wide bands of bytes the most.
    pub fn least_column_cubes(&self, shape: Shape, band: u32) -> usize {
        let filling = self.cubes_to_fill(shape);
        if band as usize > self.band_columns { filling / 4 } else { filling }
    }

    /// How many adjacent columns of `width` a unit takes as one band, where an operand has `words`
    /// words and `word_items` items fill a word of memory.
    pub fn band(&self, width: usize, words: usize, word_items: u32) -> u32 {
        // In a narrow matrix many units share a band, and a wider one would only add to the scans across them.
        let is_wide = word_items == 4 && width >= 2 * self.band_columns * self.coalesced_columns;
        let band_columns = if is_wide { 2 * self.band_columns } else { self.band_columns };
        let most = width.min(self.band_words / words.max(1)).min(band_columns);
        if word_items > 1 && self.chunks.is_none() { 1 << most.max(1).ilog2() } else { 1 }
    }

    /// The shape of a compaction of `len` items with these leaves.
    pub fn compact(&self, kinds: &[Kind], len: usize) -> Shape {
        if let Some(chunks) = &self.chunks {
            return chunks.compact();
        }
        let is_short = len < self.short_len;
        let word_items =
            if self.byte_access && !is_short { Packing::of(kinds).word_items() } else { 1 };
        let long = if word_items > 1 { self.narrow_compact } else { self.compact };
        let row = if is_short { self.short_compact } else { long };
        let words = if word_items > 1 { 1 } else { Kind::total_words(kinds) };
        let scans = |units: u32| if word_items > 1 { units + 16 } else { 5 * units };
        let shape = self.fit(row, words, |shape| shape.tile() * words as u32, scans);
        sharing_words(shape, word_items)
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

    /// On a CPU, the entries of the heap that finds the first `k` ranks, if there is room for one. Their keys have
    /// forms of `words` words.
    pub fn heap(&self, words: usize, k: usize) -> Option<u32> {
        self.chunks.map(|chunks| chunks.heap(words)).filter(|&entries| k <= entries as usize)
    }

    /// The shape of a top-`k` of `cubes` segments of about `len` items, whose keys have forms of `words`
    /// words, and that of its queue. It is `None` if no queue fits the device.
    pub fn top_k(
        &self,
        words: usize,
        k: usize,
        cubes: usize,
        len: usize,
    ) -> Option<(Shape, Shape)> {
        if let Some(entries) = self.heap(words, k) {
            return Some((Chunks::ONE_UNIT, Shape { items: 2 * entries, ..Chunks::ONE_UNIT }));
        }
        let most_items =
            1 << (4 * self.queue_items / (words as u32 + 1)).clamp(1, self.queue_items).ilog2();
        let is_short = len <= self.short_segment_len
            && 2 * k <= (self.short_top_k.units * most_items) as usize;
        // Small cubes sort a small queue with less waste, but a few of them read slowly.
        let is_shallow =
            k <= self.shallow_top_k.units as usize / 2 && 2 * cubes >= self.cubes_to_fill_device;
        let row = if is_short {
            self.short_top_k
        } else if is_shallow {
            self.shallow_top_k
        } else {
            self.top_k
        };
        let shared = |shape: Shape| shape.tile() * (words as u32 + 1) + 8;
        let shape = self.fit(row, words, |shape| shared(Shape { items: 1, ..shape }), |_| 0);
        // A queue holds twice the ranks that one pass finds.
        let wanted = (2 * k).div_ceil(shape.units as usize).max(2).min(most_items as usize);
        let heights = (0..=wanted.next_power_of_two().ilog2()).rev();
        let mut queues = heights.map(|log| Shape { items: 1 << log, ..shape });
        let queue = queues.find(|&queue| shared(queue) <= self.max_shared_words)?;
        Some((Shape { items: 1 << shape.items.ilog2(), ..shape }, queue))
    }

    /// The shape of a selection by sampling among items of `words` words, whose keys have forms of
    /// `form_words`, and that of its sample. It is `None` if no sample fits the device.
    pub fn segment_select(&self, words: usize, form_words: usize) -> Option<(Shape, Shape)> {
        let shared = |shape: Shape| shape.tile() * (form_words as u32 + 1) + 8;
        let of_one_each = |shape: Shape| shared(Shape { items: 1, ..shape });
        let shape = self.fit(self.segment_select, words.max(form_words), of_one_each, |_| 0);
        let most_items =
            (2 * self.sample_items / (form_words as u32 + 1)).clamp(1, self.sample_items);
        let mut samples =
            (0..=most_items.ilog2()).rev().map(|log| Shape { items: 1 << log, ..shape });
        samples
            .find(|&sample| shared(sample) <= self.max_shared_words)
            .map(|sample| (shape, sample))
    }

    fn network(&self, row: Row, words: usize) -> Shape {
        self.network_staging(row, words, words)
    }

    /// [`Self::network`] where an entry of `words` words takes only `staged_words` of shared memory.
    fn network_staging(&self, row: Row, words: usize, staged_words: usize) -> Shape {
        let shape = self.fit(row, words, |shape| shape.tile() * staged_words as u32, |_| 8);
        Shape { items: 1 << shape.items.ilog2(), ..shape }
    }

    /// How many cubes of this shape share work whose amount only the device knows: several times as many
    /// as fill it, so that they end at about the same time.
    pub fn looping_cubes(&self, shape: Shape) -> usize {
        self.cubes_to_fill_device * 2048 / shape.units as usize
    }

    /// How many cubes of this shape the device runs at a time, as far as is known.
    pub fn resident_cubes(&self, shape: Shape) -> usize {
        let known = self.multiprocessor.count.filter(|_| shape.residents > 1);
        known.map_or(self.cubes_to_fill_device, |count| (count * shape.residents) as usize)
    }

    /// The layout in which `len` keys of `words` words are searched fastest.
    pub fn index_layout(&self, len: usize, words: usize) -> IndexLayout {
        // Wider nodes take fewer steps, and pay as the keys outgrow each cache.
        match (len.saturating_mul(4 * words), words) {
            (..=EYTZINGER_BYTES, _) | (_, 3..) => IndexLayout::Eytzinger,
            (..=TREE4_BYTES, _) | (_, 2) => IndexLayout::Tree4,
            (..=TREE8_BYTES, _) => IndexLayout::Tree8,
            _ => IndexLayout::Tree16,
        }
    }

    /// Shrinks `row` until it fits the device. `shared(shape)` is the kernel's own words of shared
    /// memory, and `scans(units)` is the most that its cube-wide scans add. If even the smallest
    /// shape is too large, building the kernel reports the error.
    fn fit(
        &self,
        row: Row,
        words: usize,
        shared: impl Fn(Shape) -> u32,
        scans: impl Fn(u32) -> u32,
    ) -> Shape {
        let items = (row.words / words.max(1) as u32).clamp(1, row.items);
        let mut shape = Shape { units: row.units, items, residents: 1, ahead: row.ahead };
        // A device that reports its shared memory per multiprocessor has planes of 32, so its scans
        // keep only one total for every 32 units.
        let own_words = |shape: Shape| shared(shape) + scans(shape.units / 32);
        // For wide elements, registers matter more than occupancy. Where shared memory is short, tiles
        // shrink by up to a half before there are fewer residents.
        if words <= 4 {
            let smallest = Shape { items: items.div_ceil(2), ..shape };
            shape.residents = self.multiprocessor.residents(row, own_words(smallest));
        }
        while shape.items > 1 && own_words(shape) > self.multiprocessor.share(shape.residents) {
            shape.items -= 1;
        }
        while shape.units > self.max_units
            || shared(shape) + scans(shape.units) > self.max_shared_words
        {
            if shape.items > 1 && shape.units <= self.max_units.min(128) {
                shape.items -= 1;
            } else if shape.units > 64 {
                shape.units = shape.units.next_power_of_two() / 2;
            } else {
                break;
            }
        }
        shape
    }
}
