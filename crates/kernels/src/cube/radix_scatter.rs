//! Ranking a tile by one digit, and scattering it through shared memory.

use impel_core::Kind;
use impel_core::trace::{
    Index, SharedAtomics, SharedItems, Traced, Val, Value, capabilities, choose, lit, select,
    sync_cube, unit, when,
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

/// A tile's items in the order of their ranks.
#[derive(Clone, Copy)]
enum Ranked {
    /// In memory of their own, where each goes as soon as it has its rank.
    Apart(SharedItems),
    /// In the memory of the ranker's counters, in rows of this many words. That about doubles the tile
    /// that fits, but ranks must wait in registers until the last is known.
    OverCounters(SharedAtomics, u32),
}

impl Ranked {
    fn set(self, rank: Val<u32>, item: Value) {
        match self {
            Self::Apart(items) => items.set(rank, item),
            Self::OverCounters(words, len) => (0..)
                .zip(item.words())
                .for_each(|(row, word)| words.at(rank + row * len).store(word)),
        }
    }

    fn get(self, kinds: &[Kind], rank: Val<u32>) -> Value {
        match self {
            Self::Apart(items) => items.get(kinds, rank),
            Self::OverCounters(words, len) => {
                Value::from_words(kinds, (0..).map(|row| words.at(rank + row * len).load()))
            }
        }
    }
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
        let reuses_counters = capabilities().is_cramped();
        let ranked = match reuses_counters {
            true => Ranked::OverCounters(ranker.counters(), shape.tile()),
            false => Ranked::Apart(SharedItems::new(shape.tile(), Kind::total_words(&input.kinds))),
        };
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
            // Ranks each row. The result has the ranks whose items are not staged yet.
            let rank_all = |rank_next: &mut dyn FnMut(Val<u32>) -> Val<u32>| {
                let mut waiting = Vec::new();
                for (row, &item) in (1..).zip(&items) {
                    let own_digit = match packed.get((row as usize - 1) / 4) {
                        Some(&word) => (word >> ((row - 1) % 4 * 8)) % DIGITS,
                        None => digit(item),
                    };
                    let rank = rank_next(own_digit);
                    let slot =
                        if self.key_may_change { rank.min(lit(shape.tile() - 1)) } else { rank };
                    if reuses_counters {
                        waiting.push(slot.value())
                    } else {
                        ranked.set(slot, item)
                    }
                    when(lit(row == shape.items) & unit().eq(shape.units - 1), || {
                        last_rank.set(lit(0), rank)
                    });
                }
                Value::join(waiting)
            };
            let plainly = || rank_all(&mut |digit| ranker.rank(digit));
            let waiting = if self.spares_hot_digit && Ranker::planes_may_differ() {
                let (hot, is_hot) = Ranker::hot_digit(digits[0]);
                choose(is_hot, || rank_all(&mut ranker.sparing(hot)), plainly)
            } else {
                plainly()
            };
            if reuses_counters {
                sync_cube();
                waiting
                    .words()
                    .into_iter()
                    .zip(&items)
                    .for_each(|(rank, &item)| ranked.set(rank, item));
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
            if reuses_counters {
                // The next tile's ranker clears this memory.
                sync_cube();
            }
        });
    }
}
