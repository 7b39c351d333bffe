//! Compacting the flagged items of a tile into shared memory.
//!
//! Each plane takes a contiguous range of the tile, one row of items at a time, and compacts it
//! into the same range of shared memory. So no item stays in a register, and no plane waits for
//! another.

use impel_core::Kind;
use impel_core::trace::{
    Index, SharedItems, Traced, Val, Value, ballot, choose, for_range, lane, lit, plane_width,
    select, unit, when,
};

use super::Tile;

/// How many words of items a unit loads as one batch, so that the loads are in flight together.
const BATCH_WORDS: usize = 16;

/// Which of a tile's items a [`CompactedTile`] keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Retain {
    /// No items: the flags are only counted.
    Nothing,
    /// The flagged items.
    Flagged,
    /// The flagged and the unflagged items, as a partition needs.
    All,
}

/// One plane's range of a tile, partitioned by flag.
pub struct CompactedTile {
    kinds: Vec<Kind>,
    /// Flagged items fill each plane's range from the front, and unflagged items from the back.
    items: SharedItems,
    len: u32,
    /// Where this plane's range starts in the tile.
    pub start: Val<u32>,
    /// How many items of the range are flagged.
    pub flagged: Val<u32>,
    /// How many items of the range are not flagged.
    pub unflagged: Val<u32>,
    /// This unit's flags in the blocked arrangement: bit `n` is the flag of position
    /// `unit() * shape.items + n`. It is `None` if a unit has more than 32 items.
    pub unit_flags: Option<Val<u32>>,
}

impl CompactedTile {
    /// Calls `read` for the flag and the item at each position of the tile. Items have the leaves
    /// `kinds`. A barrier must come before [`Self::scatter`].
    pub fn load(
        tile: &Tile,
        kinds: &[Kind],
        retain: Retain,
        read: impl Fn(Index) -> (Val<bool>, Value),
    ) -> Self {
        let width = plane_width();
        let rows = tile.shape.items;
        let start = (unit() - lane()) * rows;
        let len = width * rows;
        let words = Kind::total_words(kinds);
        let room = if retain == Retain::Nothing { 0 } else { tile.shape.tile() };
        let items = SharedItems::new(room, words);
        let below = (lit(1u32) << lane()) - 1;
        let run_start = lane() * rows;
        let offsets: Vec<u32> = (0..rows).map(|row| row * width).collect();

        let summary = tile.specialised(|holds| {
            let load = |&offset: &u32| {
                let at = start + lane() + offset;
                let read_item = || {
                    let (flag, item) = read(tile.start + at);
                    Value::join([flag.value(), item])
                };
                choose(holds(at), read_item, || Value::zero(&[&[Kind::Bool], kinds].concat()))
                    .split(1)
            };
            let mut next = start;
            let mut flag_words = [lit(0u32); 2];
            for batch in offsets.chunks((BATCH_WORDS / words.max(1)).max(1)) {
                let loaded: Vec<_> = batch.iter().map(load).collect();
                for (&offset, (flag, item)) in batch.iter().zip(loaded) {
                    let flag = Val::from_value(flag);
                    let votes = ballot(flag);
                    let slot = next + (votes & below).count_ones();
                    let from_back = || slot + (len - 1 - offset) - lane();
                    match retain {
                        Retain::Nothing => {}
                        Retain::Flagged => when(flag, || items.set(slot, item)),
                        Retain::All => items.set(select(flag, slot, from_back()), item),
                    }
                    next = next + votes.count_ones();
                    for (n, word) in (0..).zip(&mut flag_words) {
                        let is_own_word = ((run_start >> 5) + n).eq(offset / 32);
                        *word = select(is_own_word, *word | votes << (offset % 32), *word);
                    }
                }
            }
            Value::join([next - start, flag_words[0], flag_words[1]].map(Val::value))
        });
        let [flagged, low, high] = [0, 1, 2].map(|n| summary.words()[n]);

        // `high << (32 - run_start)` takes two shifts, because shift counts are modulo 32.
        let unit_flags = (rows <= 32)
            .then(|| (low >> run_start | high << 1 << !run_start) & (u32::MAX >> (32 - rows)));
        let live = tile.live.saturating_sub(start).min(lit(len));
        Self {
            kinds: kinds.to_vec(),
            items,
            len,
            start,
            flagged,
            unflagged: live - flagged,
            unit_flags,
        }
    }

    /// Has the plane run `write(rank, item)` for its flagged items, or for its unflagged items if
    /// `flagged` is false. Only ranks below `room` are written.
    pub fn scatter(&self, flagged: bool, room: Index, write: impl Fn(Val<u32>, Value)) {
        let count = room.min(if flagged { self.flagged } else { self.unflagged }).low();
        for_range(lane(), count, plane_width(), |rank| {
            let at = if flagged { rank } else { lit(self.len - 1) - rank };
            write(rank, self.items.get(&self.kinds, self.start + at));
        });
    }
}
