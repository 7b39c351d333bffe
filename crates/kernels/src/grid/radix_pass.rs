//! One pass of a radix sort.

use impel_core::trace::{
    Index, SharedItems, Traced, Val, Value, choose, cube_position, lit, select, sync_cube, unit,
    when,
};
use impel_core::{Kind, Length, Shape};
use impel_views::{OrderPlan, Plan, Port};

use super::DigitChain;
use crate::cube::{DigitOwner, Ranker, Tile, striped};
use crate::unit::{DIGIT_BITS, DIGITS};

/// How a tile learns where its first item with each digit goes.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Offsets {
    /// From the tiles before it, in the same launch: onesweep.
    Chained(DigitChain),
    /// From item `digit * tiles + tile` of a table that earlier launches made.
    Table {
        /// The table.
        table: Plan,
        /// Its columns.
        tiles: Length,
    },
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
        let (input, output, len) = (self.input.open(), self.output.open(), self.len.open().len);
        let (order, first_bit) = (self.order.open(), self.first_bit.get().low());
        let digit = |item: Value| order.radix(order.key(item)).digit(first_bit, DIGIT_BITS);
        let (shape, owner) = (self.shape, DigitOwner::new(self.shape));
        let ranked = SharedItems::new(shape.tile(), Kind::total_words(&input.kinds));
        // For each digit, what turns a rank in the tile into a position in the output.
        let shifts = SharedItems::new(DIGITS, Index::kind().words());
        let last_rank = SharedItems::new(1, 1);

        let ranker = Ranker::new(shape);
        let tile = Tile::new(self.claim(), len, shape);
        when(tile.live.ne(0), || {
            let items = load_padded(&tile, &ranker.positions(), &input);
            let counts = ranker.count(items.iter().map(|&item| digit(item)));
            self.announce(&tile, &counts);
            let first_ranks = ranker.place(&counts);
            for (row, &item) in (1..).zip(&items) {
                let rank = ranker.rank(digit(item));
                ranked.set(rank, item);
                when(lit(row == shape.items) & unit().eq(shape.units - 1), || {
                    last_rank.set(lit(0), rank)
                });
            }
            let starts = self.locate(&tile, &counts);
            owner.for_each(|n, digit| shifts.set(digit, starts[n] - first_ranks[n]));
            sync_cube();

            let (padding, last_rank) = (lit(shape.tile()) - tile.live, last_rank.word(lit(0)));
            for rank in striped(shape) {
                let item = ranked.get(&input.kinds, rank);
                let position = Index::from_value(shifts.get(&[Index::kind()], digit(item))) + rank;
                when((last_rank - rank).ge(padding), || output.write(position, item));
            }
        });
    }

    /// This cube's tile, after a barrier.
    fn claim(&self) -> Val<u32> {
        match &self.offsets {
            Offsets::Chained(chain) => chain.claim(),
            Offsets::Table { .. } => {
                sync_cube();
                cube_position()
            }
        }
    }

    /// Tells later tiles this one's counts before it ranks, so that they seldom have to wait. The
    /// counts of the last tile include its padding, and no tile reads those.
    fn announce(&self, tile: &Tile, counts: &[Val<u32>]) {
        let Offsets::Chained(chain) = &self.offsets else { return };
        let owner = DigitOwner::new(self.shape);
        when(tile.number.ne(0), || {
            owner.for_each(|n, digit| chain.publish_count(tile.number, digit, counts[n]))
        });
    }

    /// The output position of this tile's first item with each digit that this unit owns.
    fn locate(&self, tile: &Tile, counts: &[Val<u32>]) -> Vec<Index> {
        let (owner, zero) = (DigitOwner::new(self.shape), Index::from(0));
        let chain = match &self.offsets {
            Offsets::Chained(chain) => chain,
            Offsets::Table { table, tiles } => {
                let (table, tiles) = (table.open(), tiles.get());
                return owner.map(zero, |_, digit| {
                    Index::from_value(table.read(tiles * digit + tile.number))
                });
            }
        };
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
}
