//! A flag for each position of a tile, and each flag's rank among those that are set.

use impel_core::trace::{
    Index, SharedAtomics, SharedItems, Traced, Val, Value, ballot, choose, lane, lit, plane_width,
    sync_cube, unit, when,
};
use impel_core::{Kind, Shape};

use super::{Tile, cube_sum, striped};

/// A bitmap in shared memory. A unit has at most 32 items, so there is a unit for each word.
pub struct Marks {
    shape: Shape,
    /// Each word of the bitmap, and how many bits are set before it.
    words: SharedItems,
    /// How many are set in all.
    pub count: Val<u32>,
}

fn word_of(row: u32, shape: Shape) -> Val<u32> {
    (unit() >> 5) + row * (shape.units / 32)
}

fn own_bit() -> Val<u32> {
    lit(1) << (unit() & 31)
}

impl Marks {
    /// Reads a flag and an item with these leaves for each of this unit's striped positions. It
    /// gathers the flags, and returns the items.
    pub fn load(
        tile: &Tile,
        kinds: &[Kind],
        read: impl Fn(Index) -> (Val<bool>, Value),
    ) -> (Self, Vec<Value>) {
        let (shape, len) = (tile.shape, tile.shape.tile() / 32);
        assert!(shape.items <= 32);
        let bitmap = SharedAtomics::new(len);
        if plane_width() < 32 {
            when(unit().lt(len), || bitmap.at(unit()).store(lit(0)));
            sync_cube();
        }
        // Flags go to the bitmap at once, since a register for each would leave too few for the items.
        let items = tile.specialised(|holds| {
            let row = |at: Val<u32>| {
                let flagged = || {
                    let (flag, item) = read(tile.start + at);
                    Value::join([flag.value(), item])
                };
                choose(holds(at), flagged, || Value::zero(&[&[Kind::Bool], kinds].concat()))
                    .split(1)
            };
            let (flags, items): (Vec<Value>, Vec<Value>) =
                striped(shape).into_iter().map(row).unzip();
            for (row, flag) in (0..).zip(flags.into_iter().map(Val::from_value)) {
                let word = bitmap.at(word_of(row, shape));
                if plane_width() == 32 {
                    let votes = ballot(flag);
                    when(lane().eq(0), || word.store(votes));
                } else {
                    when(flag, || _ = word.fetch_add(own_bit()));
                }
            }
            Value::join(items)
        });
        sync_cube();
        // The spare word lets `run` read past the last.
        let (words, bits) =
            (SharedItems::new(len + 1, 2), bitmap.at(unit().min(lit(len - 1))).load());
        let (earlier, count) = cube_sum(bits.count_ones(), len);
        when(unit().lt(len), || words.set(unit(), Value::join([bits.value(), earlier.value()])));
        sync_cube();
        (Self { shape, words, count }, items.parts(shape.items as usize))
    }

    /// Runs `visit` with the row of each of this unit's striped items, whether it is marked, and how
    /// many marks come before it in the tile.
    pub fn for_each(&self, visit: impl Fn(usize, Val<bool>, Val<u32>)) {
        let bit = own_bit();
        for row in 0..self.shape.items {
            let word = self.words.get(&[Kind::U32; 2], word_of(row, self.shape)).words();
            visit(
                row as usize,
                (word[0] & bit).ne(0),
                word[1] + (word[0] & (bit - 1)).count_ones(),
            );
        }
    }

    /// The marks of the `shape.items` positions from `start` on, as the low bits of a word.
    pub fn run(&self, start: Val<u32>) -> Val<u32> {
        let [low, high] = [0, 1].map(|next| self.words.word((start >> 5) + next));
        // Two shifts, since one by 32 would wrap to none.
        (low >> start | high << 1 << !start) & (u32::MAX >> (32 - self.shape.items))
    }
}
