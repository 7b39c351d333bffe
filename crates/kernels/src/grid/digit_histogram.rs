//! The digit histograms of a radix sort.

use impel_core::trace::{SharedAtomics, Val, cube_position, for_range, lit, sync_cube, unit, when};
use impel_core::{Length, Shape};
use impel_views::Plan;

use super::segment_tile::SegmentTile;
use super::{DigitLookBack, DigitTable};
use crate::cube::{DigitOwner, Tile, stride};
use crate::unit::{DIGIT_BITS, DIGITS, PassKey};

const WORD_DIGITS: u32 = u32::BITS / DIGIT_BITS;

/// Where the digit counts go.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum HistogramTarget {
    /// Onesweep: the counts are added to the histograms of the look-back's pass and of later passes.
    /// The length is the number of tiles that each cube takes.
    Whole(DigitLookBack, Length),
    /// Segmented onesweep: the counts are added to each segment's histograms. The length is the
    /// number of cubes that share the tiles.
    BySegment(DigitLookBack, Length),
    /// Each tile writes its counts for one pass to its own entries of the table.
    ByTile(DigitTable),
}

/// Counts the digits of `input`'s keys for `passes` passes, the first of which starts at
/// `first_bit`. A cube keeps `copies` of each counter, to reduce bank conflicts.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct DigitHistogram {
    pub shape: Shape,
    pub copies: u32,
    pub passes: u32,
    pub len: Plan,
    pub input: Plan,
    pub key: PassKey,
    pub first_bit: Length,
    pub target: HistogramTarget,
}

super::kernel!(DigitHistogram, "histogram");

impl DigitHistogram {
    fn run(&self) {
        let len = self.len.open().len;
        match &self.target {
            HistogramTarget::Whole(look_back, rounds) => {
                let rounds = rounds.get().low();
                let cube = cube_position();
                let first_tile = Tile::new(cube * rounds, len, self.shape);
                when(first_tile.live.ne(0), || {
                    self.count(
                        |add| {
                            for_range(cube * rounds, (cube + 1) * rounds, 1, |number| {
                                add(&Tile::new(number, len, self.shape))
                            })
                        },
                        |pass, digit, count| {
                            when(count.ne(0), || {
                                look_back.add_to_histogram(lit(0), pass, digit, count)
                            })
                        },
                    )
                });
            }
            HistogramTarget::BySegment(look_back, cubes) => {
                let segment_tiles = look_back
                    .segment_tiles
                    .as_ref()
                    .expect("the look_back has segment_tiles")
                    .open();
                stride(cubes.get().low(), segment_tiles.len.low(), |number| {
                    let segment_tile = SegmentTile::read(&segment_tiles, number, self.shape);
                    self.count(
                        |add| add(&segment_tile.tile),
                        |pass, digit, count| {
                            when(count.ne(0), || {
                                look_back.add_to_histogram(segment_tile.first, pass, digit, count)
                            })
                        },
                    );
                });
            }
            HistogramTarget::ByTile(table) => {
                table.for_each_tile(len, self.shape, |tile, entries| {
                    self.count(|add| add(tile), |_, digit, count| entries.set_count(digit, count));
                })
            }
        }
    }

    /// Builds one set of histograms in shared memory. `tiles` calls its argument with each tile to
    /// count, and `report(pass, digit, count)` receives the result.
    fn count(&self, tiles: impl FnOnce(&dyn Fn(&Tile)), report: impl Fn(u32, Val<u32>, Val<u32>)) {
        let input = self.input.open();
        let radix = self.key.open();
        let first_bit = self.first_bit.get().low();
        let size = self.passes * DIGITS * self.copies;
        let counters = SharedAtomics::new(size);
        let counter = |pass: u32, digit: Val<u32>, copy: Val<u32>| {
            counters.at((digit + pass * DIGITS) * self.copies + copy % self.copies)
        };
        for_range(unit(), lit(size), self.shape.units, |n| counters.at(n).store(lit(0)));
        sync_cube();
        tiles(&|tile| {
            tile.for_each(&input, |_, item| {
                let key = radix(item);
                for first in (0..self.passes).step_by(WORD_DIGITS as usize) {
                    let bits = key.bits_from(first_bit + first * DIGIT_BITS);
                    for n in 0..WORD_DIGITS.min(self.passes - first) {
                        let digit = (bits >> (n * DIGIT_BITS)) % DIGITS;
                        counter(first + n, digit, unit()).fetch_add(lit(1));
                    }
                }
            });
        });
        sync_cube();
        DigitOwner::new(self.shape).for_each(|_, digit| {
            for pass in 0..self.passes {
                // Adjacent units start at different copies, to avoid bank conflicts.
                let copies =
                    (0..self.copies).map(|copy| counter(pass, digit, unit() + copy).load());
                report(pass, digit, copies.fold(lit(0), |sum, count| count + sum));
            }
        });
    }
}
