//! One pass of a radix sort.

use impel_core::trace::{
    Index, SharedItems, Traced, Val, Value, choose, lit, repeat, select, sync_cube, unit, when,
};
use impel_core::{Kind, Length, Shape};
use impel_views::{OrderPlan, Plan, Port};

use super::schedule::COPY;
use super::segment_tile::SegmentTile;
use super::{DigitLookBack, DigitTable};
use crate::cube::{DigitOwner, Ranker, Tile, striped};
use crate::unit::{DIGIT_BITS, DIGITS};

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
    pub order: OrderPlan,
    pub first_bit: Length,
    /// Whether a key may differ each time that it is computed. Digits can then disagree with the
    /// digit histogram, so ranks are clamped and writes are bounds-checked.
    pub key_may_change: bool,
    pub output: Plan,
}
super::kernel!(RadixPass, "radix_pass");

/// Reads the items at `positions`. A short tile is padded with copies of its last item, so a key
/// functor sees only real items, and the copies rank right after that item.
fn load_padded(tile: &Tile, positions: &[Val<u32>], input: &Port) -> Vec<Value> {
    let all = tile.specialised(|holds| {
        Value::join(
            positions
                .iter()
                .map(|&at| input.read(tile.start + select(holds(at), at, tile.live - 1))),
        )
    });
    all.parts(positions.len())
}

impl RadixPass {
    fn run(&self) {
        let len = self.len.open().len;
        let owner = DigitOwner::new(self.shape);
        match &self.offsets {
            DigitOffsets::LookBack(look_back) => match &look_back.segment_tiles {
                Some(segment_tiles) => self.run_segments(look_back, &segment_tiles.open()),
                None => self.run_whole(look_back, len),
            },
            DigitOffsets::Table(table) => table.for_each_tile(len, self.shape, |tile, entries| {
                let ranker = Ranker::new(self.shape);
                sync_cube();
                let starts = |_: &[Val<u32>]| owner.map(0.into(), |_, digit| entries.start(digit));
                self.scatter(tile, self.first_bit.get().low(), &ranker, |_| {}, starts);
            }),
        }
    }

    fn run_whole(&self, look_back: &DigitLookBack, len: Index) {
        let own_pass = look_back.pass.get().low();
        let assignment = look_back.assignment(own_pass).load();
        let ranker = Ranker::new(self.shape);
        let segment_tile = SegmentTile::whole(look_back.claim(), len, self.shape);
        let input = self.input.open();
        when(assignment.eq(COPY), || {
            let tile = segment_tile.tile;
            let output = self.output.open();
            tile.read_then(|i| input.read(i), |at, item| output.write(tile.start + at, item));
        });
        when(assignment.lt(COPY), || {
            segment_tile.tile.prefetch_ahead(len, &[&input]);
            self.scatter_in_chain(
                look_back,
                select(assignment.eq(0), own_pass, assignment - 1),
                &segment_tile,
                &ranker,
            );
        });
    }

    /// Only the device knows how many tiles the segments have, so a fixed number of cubes claim
    /// tiles until none is left.
    fn run_segments(&self, look_back: &DigitLookBack, segment_tiles: &Port) {
        repeat(|exit| {
            let ranker = Ranker::new(self.shape);
            let number = look_back.claim();
            exit.leave_if(number.ge(segment_tiles.len.low()));
            self.scatter_in_chain(
                look_back,
                look_back.pass.get().low(),
                &SegmentTile::read(segment_tiles, number, self.shape),
                &ranker,
            );
            // The next iteration reuses shared memory.
            sync_cube();
        });
    }

    /// Scatters a tile by the digit of `pass`, with a look-back for its digit offsets.
    fn scatter_in_chain(
        &self,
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
        self.scatter(&segment_tile.tile, first_bit, ranker, publish, |counts| {
            locate(look_back, pass, segment_tile, counts)
        });
    }

    /// Ranks a tile and scatters it to the output. Both callbacks take the tile's counts of the
    /// digits that this unit owns. `publish` runs before the ranking. `locate` runs after it, and
    /// returns the output position of the tile's first item with each of those digits.
    fn scatter(
        &self,
        tile: &Tile,
        first_bit: Val<u32>,
        ranker: &Ranker,
        publish: impl FnOnce(&[Val<u32>]),
        locate: impl FnOnce(&[Val<u32>]) -> Vec<Index>,
    ) {
        let input = self.input.open();
        let output = self.output.open();
        let order = self.order.open();
        let shape = self.shape;
        let digit = |item: Value| order.radix(order.key(item)).bits_from(first_bit) % DIGITS;

        let ranked = SharedItems::new(shape.tile(), Kind::total_words(&input.kinds));
        // For each digit, the offset from an item's rank in the tile to its position in the output.
        let digit_offsets = SharedItems::new(DIGITS, Index::kind().words());
        // The rank of the tile's last position. The padding has the ranks that end here.
        let last_rank = SharedItems::new(1, 1);
        when(tile.live.ne(0), || {
            let items = load_padded(tile, &ranker.positions(), &input);
            let counts = ranker.count(items.iter().map(|&item| digit(item)));
            publish(&counts);
            let first_ranks = ranker.place(&counts);
            for (row, &item) in (1..).zip(&items) {
                let rank = ranker.rank(digit(item));
                ranked.set(
                    if self.key_may_change { rank.min(lit(shape.tile() - 1)) } else { rank },
                    item,
                );
                when(lit(row == shape.items) & unit().eq(shape.units - 1), || {
                    last_rank.set(lit(0), rank)
                });
            }
            let starts = locate(&counts);
            DigitOwner::new(shape)
                .for_each(|n, digit| digit_offsets.set(digit, starts[n] - first_ranks[n]));
            sync_cube();

            let padding = lit(shape.tile()) - tile.live;
            let last_rank = last_rank.word(lit(0));
            // The `when` below skips the padding. Full tiles keep it too, because unconditional
            // stores go out in one burst, which is slower.
            for rank in striped(shape) {
                let item = ranked.get(&input.kinds, rank);
                let position =
                    Index::from_value(digit_offsets.get(&[Index::kind()], digit(item))) + rank;
                when((last_rank - rank).ge(padding), || match self.key_may_change {
                    true => output.write_if_room(position, item),
                    false => output.write(position, item),
                });
            }
        });
    }
}

/// The output position of the tile's first item with each digit that this unit owns. A segment's
/// first tile scans the digit histogram, and any other tile looks back. It then publishes where its
/// items end.
fn locate(
    look_back: &DigitLookBack,
    pass: Val<u32>,
    segment_tile: &SegmentTile,
    counts: &[Val<u32>],
) -> Vec<Index> {
    let owner = DigitOwner::new(segment_tile.tile.shape);
    let zero = Index::from(0);
    let join = |starts: Vec<Index>, origin: Index| {
        Value::join(starts.into_iter().map(|start| (start + origin).value()))
    };
    let starts = choose(
        segment_tile.tile.number.eq(0),
        || {
            join(
                owner
                    .starts(&owner.map(zero, |_, digit| {
                        look_back.histogram(segment_tile.first, pass, digit)
                    })),
                segment_tile.origin,
            )
        },
        || join(owner.map(zero, |_, digit| look_back.prefix(segment_tile.number(), digit)), zero),
    );
    let starts: Vec<Index> =
        starts.parts(counts.len()).into_iter().map(Index::from_value).collect();
    owner.for_each(|n, digit| {
        look_back.publish_end(segment_tile.number(), digit, starts[n] + counts[n])
    });
    starts
}
