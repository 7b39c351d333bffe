//! One pass of a radix sort.

use impel_core::trace::{
    Index, Label, SharedItems, Traced, Val, Value, Var, capabilities, choose, for_range, lit,
    repeat, select, sync_cube, unit, when, without_hoisting,
};
use impel_core::{Kind, Length, Shape};
use impel_views::{Plan, Port, Radix};

use super::digit_fallback::DigitFallback;
use super::digit_look_back::Walk;
use super::schedule::{COPY, IDLE};
use super::segment_tile::SegmentTile;
use super::{DigitLookBack, DigitTable, Waiting};
use crate::cube::{DigitOwner, RadixScatter, Ranker, Tile};
use crate::unit::{CELL_BITS, DIGIT_BITS, DIGITS, PassKey};

/// Where a tile gets the output position of its first item with each digit.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum DigitOffsets {
    /// From a look-back over earlier tiles of the same launch: onesweep.
    LookBack(DigitLookBack),
    /// From a table that earlier launches made.
    Table(DigitTable),
}

/// Copies `input` to `output`, sorted stably by the key digit that starts at `first_bit`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct RadixPass {
    pub shape: Shape,
    pub offsets: DigitOffsets,
    pub len: Plan,
    pub input: Plan,
    pub key: PassKey,
    pub first_bit: Length,
    /// The number of cubes of a onesweep, if each claims tiles until none is left. A few cubes then
    /// suffice, so a pass that has no work costs little.
    pub persistent_cubes: Option<Length>,
    /// Whether a digit costs more to compute again than to keep.
    pub keeps_digits: bool,
    pub output: Plan,
}
super::kernel!(RadixPass, "radix_pass");

/// The function from an item to the number that its digit is taken from.
type RadixOf<'a> = &'a dyn Fn(Value) -> Radix;

impl RadixPass {
    fn run(&self) {
        let len = self.len.open().len;
        let owner = DigitOwner::new(self.shape);
        let radix = &self.key.open_with(self.key.cdf.as_ref().map(|cdf| self.staged_cdf(cdf)));
        match &self.offsets {
            DigitOffsets::LookBack(look_back) => match &look_back.segment_tiles {
                Some(segment_tiles) => self.run_segments(radix, look_back, &segment_tiles.open()),
                None => self.run_whole(radix, look_back, len),
            },
            DigitOffsets::Table(table) => table.for_each_tile(len, self.shape, |tile, entries| {
                let ranker = self.ranker();
                sync_cube();
                let starts = |_: &[Val<u32>]| owner.map(0.into(), |_, digit| entries.start(digit));
                self.scatter(radix, tile, self.first_bit.get().low(), &ranker, |_| {}, starts);
            }),
        }
    }

    fn ranker(&self) -> Ranker {
        Ranker::new(self.shape, Kind::total_words(&self.input.open().kinds))
    }

    /// A copy of `cdf` in shared memory, from which the stream of items cannot evict it. The barrier of the
    /// first claim comes before its use.
    fn staged_cdf(&self, cdf: &Plan) -> Port {
        let cdf = cdf.open();
        let cells = SharedItems::new(1 << CELL_BITS, 1);
        for_range(unit(), lit(1 << CELL_BITS), self.shape.units, |n| {
            cells.set(n, cdf.read(n.into()))
        });
        cdf.reading(move |n| cells.word(n.low()).value())
    }

    fn run_whole(&self, radix: RadixOf, look_back: &DigitLookBack, len: Index) {
        let own_pass = look_back.pass.get().low();
        let assignment = look_back.assignment(own_pass).load();
        let tiles = len.div_ceil(self.shape.tile()).low();
        let claim = || (self.ranker(), SegmentTile::whole(look_back.claim(tiles), len, self.shape));
        let run_tile = |ranker: &Ranker, segment_tile: &SegmentTile| {
            let input = self.input.open();
            let tile = segment_tile.tile;
            when(assignment.eq(COPY), || {
                let output = self.output.open();
                tile.read_then(|i| input.read(i), |at, item| output.write(tile.start + at, item));
            });
            when(assignment.lt(COPY), || {
                tile.prefetch_ahead(len, &[&input]);
                let pass = select(assignment.eq(0), own_pass, assignment - 1);
                self.scatter_in_chain(radix, look_back, pass, segment_tile, ranker);
            });
        };
        if self.persistent_cubes.is_none() {
            let (ranker, segment_tile) = claim();
            return run_tile(&ranker, &segment_tile);
        }
        self.repeat_claims(tiles, |exit| {
            exit.leave_if(assignment.eq(IDLE));
            let (ranker, segment_tile) = claim();
            exit.leave_if(segment_tile.tile.live.eq(0));
            // The next claim's barrier keeps the next tile out of the memory that this one still reads.
            without_hoisting(segment_tile.tile.number, || run_tile(&ranker, &segment_tile));
            when(assignment.eq(COPY), sync_cube);
        });
    }

    /// Repeats `claim_one` until it leaves. Where a unit's loop turns are limited, a cube takes no more
    /// than its share of the `tiles`, since one that ran alone would take them all.
    fn repeat_claims(&self, tiles: Val<u32>, claim_one: impl FnOnce(Label)) {
        if capabilities().max_loop_turns.is_none() {
            return repeat(claim_one);
        }
        let cubes = self.persistent_cubes.expect("the cubes are persistent").get();
        let left = Var::new(Index::from(tiles).div_ceil(cubes).low());
        repeat(|exit| {
            exit.leave_if(left.get().eq(0));
            left.set(left.get() - 1);
            claim_one(exit);
        });
    }

    /// Only the device knows how many tiles the segments have, so a fixed number of cubes claim
    /// tiles until none is left.
    fn run_segments(&self, radix: RadixOf, look_back: &DigitLookBack, segment_tiles: &Port) {
        self.repeat_claims(segment_tiles.len.low(), |exit| {
            let ranker = self.ranker();
            let number = look_back.claim(segment_tiles.len.low());
            exit.leave_if(number.ge(segment_tiles.len.low()));
            let segment_tile = SegmentTile::read(segment_tiles, number, self.shape);
            let pass = look_back.pass.get().low();
            without_hoisting(number, || {
                self.scatter_in_chain(radix, look_back, pass, &segment_tile, &ranker)
            });
            // The next iteration reuses shared memory.
            sync_cube();
        });
    }

    /// Scatters a tile by the digit of `pass`, with a look-back for its digit offsets.
    fn scatter_in_chain(
        &self,
        radix: RadixOf,
        look_back: &DigitLookBack,
        pass: Val<u32>,
        segment_tile: &SegmentTile,
        ranker: &Ranker,
    ) {
        // A tile publishes its digit counts before it ranks, so that later tiles seldom wait. The
        // counts of a segment's last tile include its padding, but no tile looks back at them.
        let publish = |counts: &[Val<u32>]| {
            let publish_digit =
                |n: usize, digit| look_back.publish_count(segment_tile.number(), digit, counts[n]);
            when(segment_tile.tile.number.ne(0), || {
                DigitOwner::new(self.shape).for_each(publish_digit)
            });
        };
        let first_bit =
            self.first_bit.get().low() + (pass - look_back.pass.get().low()) * DIGIT_BITS;
        let input = self.input.open();
        let digit = &digit_from(radix, first_bit);
        let fallback =
            (look_back.waiting != Waiting::Unbounded).then(|| DigitFallback::new(&input, digit));
        self.scatter(radix, &segment_tile.tile, first_bit, ranker, publish, |counts| {
            let starts = match &fallback {
                Some(fallback) => locate_or_count(look_back, pass, segment_tile, fallback),
                None => locate(look_back, pass, segment_tile),
            };
            DigitOwner::new(self.shape).for_each(|n, digit| {
                look_back.publish_end(segment_tile.number(), digit, starts[n] + counts[n])
            });
            starts
        });
    }

    /// [`RadixScatter::run`] by the digit that starts at `first_bit`.
    fn scatter(
        &self,
        radix: RadixOf,
        tile: &Tile,
        first_bit: Val<u32>,
        ranker: &Ranker,
        publish: impl FnOnce(&[Val<u32>]),
        locate: impl FnOnce(&[Val<u32>]) -> Vec<Index>,
    ) {
        let scatter = RadixScatter {
            input: &self.input.open(),
            output: &self.output.open(),
            digit: &digit_from(radix, first_bit),
            key_may_change: self.key.order.open().key_may_change(),
            keeps_digits: self.keeps_digits,
            spares_hot_digit: self.persistent_cubes.is_some() && self.key.cdf.is_none(),
        };
        scatter.run(tile, ranker, publish, locate);
    }
}

/// The function from an item to its digit that starts at `first_bit`.
fn digit_from(radix: RadixOf, first_bit: Val<u32>) -> impl Fn(Value) -> Val<u32> {
    move |item| radix(item).bits_from(first_bit) % DIGITS
}

/// The output position of the segment's first item with each digit that this unit owns, from a scan of the
/// digit histogram. It includes a barrier.
fn digit_starts(look_back: &DigitLookBack, pass: Val<u32>, own: &SegmentTile) -> Value {
    let owner = DigitOwner::new(own.tile.shape);
    let counts = owner.map(Index::from(0), |_, digit| look_back.histogram(own.first, pass, digit));
    Value::join(owner.starts(&counts).into_iter().map(|start| (start + own.origin).value()))
}

fn indices(all: Value) -> Vec<Index> {
    all.parts(all.kinds().len()).into_iter().map(Index::from_value).collect()
}

/// The output position of the tile's first item with each digit that this unit owns. A segment's first
/// tile has those of the segment, and any other tile looks back.
fn locate(look_back: &DigitLookBack, pass: Val<u32>, own: &SegmentTile) -> Vec<Index> {
    let prefix = |_, digit| {
        let walk = Walk::new(own.number(), lit(false));
        look_back.walk(walk, digit);
        walk.sum.get().value()
    };
    let prefixes =
        || Value::join(DigitOwner::new(own.tile.shape).map(Index::from(0).value(), prefix));
    indices(choose(own.tile.number.eq(0), || digit_starts(look_back, pass, own), prefixes))
}

/// [`locate`] where waits are bounded.
fn locate_or_count(
    look_back: &DigitLookBack,
    pass: Val<u32>,
    own: &SegmentTile,
    fallback: &DigitFallback,
) -> Vec<Index> {
    let is_first = own.tile.number.eq(0);
    let digits = DigitOwner::new(own.tile.shape).digits();
    let walks: Vec<Walk> = (0..digits).map(|_| Walk::new(own.number(), is_first)).collect();
    let has_counted_first = fallback.walk(look_back, own, &walks);
    let zeros = || Value::zero(&vec![Index::kind(); walks.len()]);
    let starts = choose(is_first | has_counted_first, || digit_starts(look_back, pass, own), zeros);
    let position = |(walk, start): (&Walk, Index)| {
        // A walk that met a complete status has its digit's start already.
        let lacks_start = (walk.next.get() + 1).eq(own.first);
        walk.sum.get() + select(lacks_start, start, 0.into())
    };
    walks.iter().zip(indices(starts)).map(position).collect()
}
