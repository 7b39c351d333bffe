//! Ranking a tile by one digit, and scattering it through shared memory.

use impel_core::Kind;
use impel_core::trace::{
    Index, SharedItems, Traced, Val, Value, capabilities, lit, select, sync_cube, unit, when,
    when_else,
};
use impel_views::Port;

use super::{DigitOwner, Ranker, Tile, striped};
use crate::unit::DIGITS;

/// A stable scatter from `input` to `output`, by the `digit` of each item.
pub struct RadixScatter<'a> {
    pub input: &'a Port,
    pub output: &'a Port,
    pub digit: &'a dyn Fn(Value) -> Val<u32>,
    /// Whether a key may differ each time that it is computed. Digits can then disagree with the
    /// digit histogram, so ranks are clamped and writes are bounds-checked.
    pub key_may_change: bool,
    /// Whether a digit costs more to compute again than to keep, packed in a byte.
    pub keeps_digits: bool,
    /// Whether to add a second way of ranking, for planes in which one digit is common, as it is in
    /// skewed or nearly sorted keys.
    pub spares_hot_digit: bool,
}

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

/// The word whose bytes are `digits`. The compiler cannot see that, and so does not keep them apart.
fn pack(digits: &[Val<u32>]) -> Val<u32> {
    let word = (0u32..).zip(digits).fold(lit(0), |word, (n, &digit)| digit << (8 * n) | word);
    word.opaque()
}

impl RadixScatter<'_> {
    /// Ranks a tile and scatters it to the output. Both callbacks take the tile's counts of the
    /// digits that this unit owns. `publish` runs before the ranking. `locate` runs after it, and
    /// returns the output position of the tile's first item with each of those digits.
    pub fn run(
        &self,
        tile: &Tile,
        ranker: &Ranker,
        publish: impl FnOnce(&[Val<u32>]),
        locate: impl FnOnce(&[Val<u32>]) -> Vec<Index>,
    ) {
        let Self { input, output, digit, .. } = *self;
        let shape = tile.shape;
        let ranked = SharedItems::new(shape.tile(), Kind::total_words(&input.kinds));
        // For each digit, the offset from an item's rank in the tile to its position in the output.
        let digit_offsets = SharedItems::new(DIGITS, Index::kind().words());
        // The rank of the tile's last position. The padding has the ranks that end here.
        let last_rank = SharedItems::new(1, 1);
        when(tile.live.ne(0), || {
            let items = load_padded(tile, &ranker.positions(), input);
            let digits: Vec<Val<u32>> = items.iter().map(|&item| digit(item)).collect();
            let counts = ranker.count(digits.iter().copied());
            let packed: Vec<Val<u32>> =
                digits.chunks(4).filter(|_| self.keeps_digits).map(pack).collect();
            publish(&counts);
            let first_ranks = ranker.place(&counts);
            let stage = |rank_next: &mut dyn FnMut(Val<u32>) -> Val<u32>| {
                for (row, &item) in (1..).zip(&items) {
                    let own_digit = match packed.get((row as usize - 1) / 4) {
                        Some(&word) => (word >> ((row - 1) % 4 * 8)) % DIGITS,
                        None => digit(item),
                    };
                    let rank = rank_next(own_digit);
                    ranked.set(
                        if self.key_may_change { rank.min(lit(shape.tile() - 1)) } else { rank },
                        item,
                    );
                    when(lit(row == shape.items) & unit().eq(shape.units - 1), || {
                        last_rank.set(lit(0), rank)
                    });
                }
            };
            let plainly = || stage(&mut |digit| ranker.rank(digit));
            if self.spares_hot_digit && capabilities().plane_barrier {
                let (hot, is_hot) = Ranker::hot_digit(digits[0]);
                when_else(is_hot, || stage(&mut ranker.sparing(hot)), plainly);
            } else {
                plainly();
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
