//! One pass of a radix sort.

use impel_core::trace::{
    Index, SharedItems, Traced, Val, Value, choose, lit, select, sync_cube, unit, when,
};
use impel_core::{Kind, Length, Shape};
use impel_views::{OrderPlan, Plan, Port};

use super::{DigitChain, DigitTable};
use crate::cube::{DigitOwner, Ranker, Tile, striped};
use crate::unit::{DIGIT_BITS, DIGITS};

/// How a tile learns where its first item with each digit goes.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Offsets {
    /// From the tiles before it, in the same launch: onesweep.
    Chained(DigitChain),
    /// From a table that earlier launches made.
    Table(DigitTable),
}

/// Copies `input` to `output` in the stable order of the digit of their keys that starts at `first_bit`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct RadixPass {
    pub shape: Shape,
    pub offsets: Offsets,
    pub len: Plan,
    pub input: Plan,
    pub order: OrderPlan,
    pub first_bit: Length,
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
        let (len, owner) = (self.len.open().len, DigitOwner::new(self.shape));
        match &self.offsets {
            Offsets::Chained(chain) => {
                let ranker = Ranker::new(self.shape);
                let tile = Tile::new(chain.claim(), len, self.shape);
                // Later tiles get this one's counts before it ranks, so that they seldom have to
                // wait. The counts of the last tile include its padding, and no tile reads those.
                let announce = |counts: &[Val<u32>]| {
                    when(tile.number.ne(0), || {
                        owner
                            .for_each(|n, digit| chain.publish_count(tile.number, digit, counts[n]))
                    });
                };
                self.scatter(&tile, &ranker, announce, |counts| locate(chain, &tile, counts));
            }
            Offsets::Table(table) => table.for_each_tile(len, self.shape, |tile, entries| {
                let ranker = Ranker::new(self.shape);
                sync_cube();
                self.scatter(
                    tile,
                    &ranker,
                    |_| {},
                    |_| owner.map(0.into(), |_, digit| entries.start(digit)),
                );
            }),
        }
    }

    /// Ranks a tile and writes it out. Both functions take the tile's count of each digit that this
    /// unit owns, and `locate` gives the output position of its first item with each.
    fn scatter(
        &self,
        tile: &Tile,
        ranker: &Ranker,
        announce: impl FnOnce(&[Val<u32>]),
        locate: impl FnOnce(&[Val<u32>]) -> Vec<Index>,
    ) {
        let (input, output) = (self.input.open(), self.output.open());
        let (order, first_bit, shape) = (self.order.open(), self.first_bit.get().low(), self.shape);
        let digit = |item: Value| order.radix(order.key(item)).digit(first_bit, DIGIT_BITS);

        let ranked = SharedItems::new(shape.tile(), Kind::total_words(&input.kinds));
        // For each digit, what turns a rank in the tile into a position in the output.
        let shifts = SharedItems::new(DIGITS, Index::kind().words());
        let last_rank = SharedItems::new(1, 1);
        when(tile.live.ne(0), || {
            let items = load_padded(tile, &ranker.positions(), &input);
            let counts = ranker.count(items.iter().map(|&item| digit(item)));
            announce(&counts);
            let first_ranks = ranker.place(&counts);
            for (row, &item) in (1..).zip(&items) {
                let rank = ranker.rank(digit(item));
                ranked.set(rank, item);
                when(lit(row == shape.items) & unit().eq(shape.units - 1), || {
                    last_rank.set(lit(0), rank)
                });
            }
            let starts = locate(&counts);
            DigitOwner::new(shape)
                .for_each(|n, digit| shifts.set(digit, starts[n] - first_ranks[n]));
            sync_cube();

            let (padding, last_rank) = (lit(shape.tile()) - tile.live, last_rank.word(lit(0)));
            for rank in striped(shape) {
                let item = ranked.get(&input.kinds, rank);
                let position = Index::from_value(shifts.get(&[Index::kind()], digit(item))) + rank;
                when((last_rank - rank).ge(padding), || output.write(position, item));
            }
        });
    }
}

/// Waits for the output position of the tile's first item with each digit that this unit owns, and
/// tells later tiles where those end.
fn locate(chain: &DigitChain, tile: &Tile, counts: &[Val<u32>]) -> Vec<Index> {
    let (owner, zero) = (DigitOwner::new(tile.shape), Index::from(0));
    let join = |starts: Vec<Index>| Value::join(starts.into_iter().map(Index::value));
    let starts = choose(
        tile.number.eq(0),
        || join(owner.starts(&owner.map(zero, |_, digit| chain.histogram(digit)))),
        || join(owner.map(zero, |_, digit| chain.wait_for_start(tile.number, digit))),
    );
    let starts: Vec<Index> =
        starts.parts(counts.len()).into_iter().map(Index::from_value).collect();
    owner.for_each(|n, digit| chain.publish_end(tile.number, digit, starts[n] + counts[n]));
    starts
}
