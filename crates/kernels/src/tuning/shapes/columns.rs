//! The shapes of kernels that walk down columns. In most, each unit takes a *band* of adjacent columns.

use impel_core::trace::SharedItems;
use impel_core::{Kind, Packing, Shape};

use crate::tuning::{Row, Tuning};

/// The bytes in a sector of a cache line. A store of part of one is slow.
const SECTOR_BYTES: usize = 32;

/// The fewest units in a cube: a plane of any device.
const LEAST_UNITS: u32 = 64;

/// How a walk down the columns of a matrix is shared among units and cubes.
pub struct ColumnTiling {
    /// The units in a cube, and the rows that each loads together.
    pub shape: Shape,
    /// The adjacent columns that one unit takes.
    pub band: u32,
    /// The most bands that one cube takes.
    pub most_bands: usize,
    /// With fewer cubes than this, units share their bands.
    pub least_cubes: usize,
}

/// How the units of a [`ColumnScan`](crate::ColumnScan) share a tile. Each takes a run of `laps` times `lap_rows` rows of a band.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StagedTiling {
    /// Whether a tile has whole rows, and not a block of columns.
    pub has_whole_rows: bool,
    /// The adjacent columns that one unit takes.
    pub band: u32,
    /// The laps in a run.
    pub laps: u32,
    /// The rows that a unit holds in registers at once.
    pub lap_rows: u32,
}

impl Tuning {
    /// How many adjacent columns of `width` a unit takes as one band, where an operand has `words`
    /// words and `word_items` items fill a word of memory. The unit holds each item in a register of its own, so bytes
    /// take the bands of halves.
    pub fn band(&self, width: usize, words: usize, word_items: u32) -> u32 {
        self.band_up_to(self.band_columns, width, words, word_items)
    }

    fn band_up_to(&self, columns: usize, width: usize, words: usize, word_items: u32) -> u32 {
        let most = width.min(self.band_words / words.max(1)).min(columns);
        if word_items > 1 && self.chunks.is_none() { 1 << most.max(1).ilog2() } else { 1 }
    }

    /// The tiling of a walk down `width` columns. The other arguments are those of [`Self::band`].
    pub fn column_walk(&self, width: usize, words: usize, word_items: u32) -> ColumnTiling {
        if let Some(chunks) = &self.chunks {
            let shape = chunks.columns(words);
            let least_cubes = self.cubes_to_fill(shape);
            return ColumnTiling { shape, band: 1, most_bands: shape.items as usize, least_cubes };
        }
        // Bytes take double bands, unless the matrix is so narrow that many units share a band. A wider one would
        // then only add to the scans across them.
        let is_wide = word_items == 4 && width >= 2 * self.band_columns * self.coalesced_columns;
        let columns = if is_wide { 2 * self.band_columns } else { self.band_columns };
        let band = self.band_up_to(columns, width, words, word_items);
        let is_double = band as usize > self.band_columns;

        // A run of double bands has as many bytes in flight as one of halves.
        let row_words = self.column_walk.words.saturating_mul(if is_double { 2 } else { 1 });
        let shape =
            self.grouped(Row { words: row_words, ..self.column_walk }, words * band as usize);
        // Sharing a band costs the double ones the most.
        let least_cubes = self.cubes_to_fill(shape) / if is_double { 4 } else { 1 };
        ColumnTiling { shape, band, most_bands: shape.units as usize, least_cubes }
    }

    /// Whether a scan of `width` columns of items with these leaves goes through shared memory. A direct walk stores partial
    /// words if a row is not whole bands, and partial sectors if it is not whole sectors. Where shared memory is short, partial
    /// sectors cost less than staging does.
    pub fn stages_columns(&self, kinds: &[Kind], width: usize) -> bool {
        let packing = Packing::of(kinds);
        let is_narrow = packing.word_items() > 1;
        let splits_bands = is_narrow && !width.is_multiple_of(self.band_columns);
        let is_small = is_narrow || Kind::total_words(kinds) == 1;
        let splits_sectors =
            is_small && !(width % SECTOR_BYTES * packing.bytes).is_multiple_of(SECTOR_BYTES);
        self.chunks.is_none() && (splits_bands || splits_sectors && !self.is_cramped)
    }

    /// The tiles of such a scan, whose operands have `words` words. They have whole rows, if each column can then have a unit.
    pub fn column_scan(&self, kinds: &[Kind], words: usize, width: usize) -> (Shape, StagedTiling) {
        let row = self.column_scan.for_units(width);
        let largest = self.largest_staged_tile(row, self.dense_bytes(kinds), words);
        if width > largest.units as usize {
            return self.column_block_scan(kinds, words, width);
        }
        let lap_rows = 1 << largest.items.min(self.column_lap_rows).ilog2();
        let laps = largest.items / lap_rows;
        let shape = Shape { items: laps * lap_rows, ..largest };
        (shape, StagedTiling { has_whole_rows: true, band: 1, laps, lap_rows })
    }

    /// Tiles that have a block of columns. A band is one item, or the narrow ones that fill a word.
    fn column_block_scan(
        &self,
        kinds: &[Kind],
        words: usize,
        width: usize,
    ) -> (Shape, StagedTiling) {
        let band = Packing::of(kinds).word_items();
        let band_bytes = if band > 1 { 4 } else { self.dense_bytes(kinds) };
        let row = self.column_block_scan.for_units(width.div_ceil(band as usize));
        let largest = self.largest_staged_tile(row, band_bytes, words);
        let lap_rows = 1 << largest.items.min(self.column_lap_rows).ilog2();
        let shape = Shape { items: band * lap_rows, ..largest };
        (shape, StagedTiling { has_whole_rows: false, band, laps: 1, lap_rows })
    }

    /// The largest tile of elements of `bytes` bytes that fits. `row` counts words of shared memory.
    fn largest_staged_tile(&self, row: Row, bytes: u32, words: usize) -> Shape {
        let row = Row { words: row.words.saturating_mul(4), ..row }.counting(bytes);
        // The scans across a group are of the tile's flagged operands, and of earlier pieces' folds.
        let scans = |units: u32| units * (2 * words as u32 + 3);
        let shared =
            |shape: Shape| shape.tile() * bytes / 4 + SharedItems::SPARE_WORDS + scans(shape.units);
        let shape = self.fit(row, words, shared, |_| 0);
        Shape { units: 1 << shape.units.ilog2(), ..shape }
    }
}

impl Row {
    /// Twice as many cubes of half the size, if one of those has `needed` units.
    fn for_units(self, needed: usize) -> Self {
        let half = self.units / 2;
        let is_enough = half >= LEAST_UNITS && half as usize >= needed;
        if is_enough { Self { units: half, residents: 2 * self.residents, ..self } } else { self }
    }
}
