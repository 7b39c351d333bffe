//! The digit histograms and tile statuses of a onesweep sort, and the look-back over them.
//!
//! This is not a [`LookBack`](super::LookBack), because a tile has 256 integer sums and not one
//! fold. Each unit looks back alone along its own digit, and may add the counts in any order.

use impel_core::trace::{Atomic, Index, Val, Var, lit, select, when};
use impel_core::{Length, Slot};
use impel_views::Plan;

use super::Waiting;
use crate::cube::broadcast;
use crate::unit::DIGITS;

/// The low bits of a status word hold a count. The top two hold its state, where zero is empty.
const COUNT_BITS: u32 = 30;
const COUNT_MASK: u32 = (1 << COUNT_BITS) - 1;

/// The status holds the number of this tile's items with the digit.
const PARTIAL: u32 = 1;
/// The status holds the output position after this tile's last item with the digit.
const COMPLETE: u32 = 2;

/// How many tile statuses a unit reads in one step of the look-back.
const WINDOW: u32 = 4;

/// The words in the header of each pass: a digit histogram of two-word counts, and then the ticket
/// counter and the pass's assignment, each on its own cache line.
const PASS_WORDS: u32 = 2 * DIGITS + 64;
const TICKET: u32 = 2 * DIGITS;
const ASSIGNMENT: u32 = TICKET + 32;

/// Scratch that starts as zeros: a header for each pass, and then a status for each tile and digit.
///
/// All passes share the statuses, which are never cleared. A pass leaves every status `COMPLETE`,
/// and odd passes invert that bit of the state, so the previous pass's statuses read as empty.
///
/// With `segment_tiles`, each tile's statuses are followed by room for a digit histogram of each
/// pass. A segment keeps its histograms in its first tile.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DigitLookBack {
    /// The scratch.
    pub state: Slot,
    /// The current pass.
    pub pass: Length,
    /// How many passes there are.
    pub passes: Length,
    /// Words in a status: see [`Self::status_words`].
    pub status_words: u32,
    /// See [`DigitTable::segment_tiles`](super::DigitTable::segment_tiles). A segmented sort has
    /// statuses of one word.
    pub segment_tiles: Option<Plan>,
    /// How long a tile waits for others.
    pub waiting: Waiting,
}

/// The progress of the look-back along one digit.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    /// The nearest tile that `sum` does not include.
    pub next: Var<Val<u32>>,
    pub sum: Var<Index>,
    /// Whether `sum` includes every earlier tile.
    pub is_done: Var<Val<bool>>,
}

impl Walk {
    /// The start of the look-back of `tile`.
    pub fn new(tile: Val<u32>, is_done: Val<bool>) -> Self {
        Self { next: Var::new(tile - 1), sum: Var::new(0.into()), is_done: Var::new(is_done) }
    }
}

impl DigitLookBack {
    /// The most items for which a status is one word.
    pub const ONE_WORD_LEN: usize = 1 << COUNT_BITS;

    /// How many words a status needs, to sort `len` items. Two words need 64-bit indices.
    ///
    /// A position that equals `len` may overflow one word, but no item with that digit is left to
    /// use it.
    pub fn status_words(len: usize) -> u32 {
        if len > Self::ONE_WORD_LEN { 2 } else { 1 }
    }

    /// The words of scratch to sort `len` items: the total of all pass headers, and the words per
    /// tile.
    pub fn words(len: usize, passes: usize, is_segmented: bool) -> (usize, usize) {
        let rows = if is_segmented { 1 + passes } else { Self::status_words(len) as usize };
        (passes * PASS_WORDS as usize, rows * DIGITS as usize)
    }

    /// Word `digit` of a tile's `row`. The status words come first, and then any histograms.
    fn tile_word(&self, tile: Val<u32>, row: Val<u32>, digit: Val<u32>) -> Atomic {
        let rows = if self.segment_tiles.is_some() {
            self.passes.get() + 1
        } else {
            self.status_words.into()
        };
        self.state.atomic(self.passes.get() * PASS_WORDS + (rows * tile + row) * DIGITS + digit)
    }

    /// The low word of a digit's count for `pass`, in the segment whose first tile is `first`.
    fn count(&self, first: Val<u32>, pass: Val<u32>, digit: Val<u32>) -> Atomic {
        if self.segment_tiles.is_some() {
            self.tile_word(first, pass + 1, digit)
        } else {
            self.word(pass, digit)
        }
    }

    /// Word `word` of the header of `pass`.
    fn word(&self, pass: Val<u32>, word: Val<u32>) -> Atomic {
        self.state.atomic(Index::from(pass) * PASS_WORDS + word)
    }

    fn current(&self) -> Val<u32> {
        self.pass.get().low()
    }

    /// The work that [`Schedule`](super::Schedule) assigns to `pass`.
    pub(crate) fn assignment(&self, pass: Val<u32>) -> Atomic {
        self.word(pass, lit(ASSIGNMENT))
    }

    /// Adds to a digit's count in the histogram of the current pass plus `pass_offset`. `first` is
    /// the segment's first tile.
    pub(crate) fn add_to_histogram(
        &self,
        first: Val<u32>,
        pass_offset: u32,
        digit: Val<u32>,
        count: Val<u32>,
    ) {
        let low = self.count(first, self.current() + pass_offset, digit).fetch_add(count);
        if self.status_words > 1 {
            when((low + count).lt(low), || {
                _ = self.word(self.current() + pass_offset, digit + DIGITS).fetch_add(lit(1))
            });
        }
    }

    /// A digit's count in the histogram of `pass`, for the segment whose first tile is `first`.
    pub(crate) fn histogram(&self, first: Val<u32>, pass: Val<u32>, digit: Val<u32>) -> Index {
        let low = Index::from(self.count(first, pass, digit).load());
        if self.status_words == 1 {
            low
        } else {
            low + Index::from(self.word(pass, digit + DIGITS).load()) * (1 << 16) * (1 << 16)
        }
    }

    /// Takes this cube's one of `tiles` from the ticket counter. Tiles go out in the order that cubes
    /// start, so a look-back waits only for running cubes.
    pub(crate) fn claim(&self, tiles: Val<u32>) -> Val<u32> {
        let ticket = broadcast(|| self.word(self.current(), lit(TICKET)).fetch_add(lit(1)));
        self.waiting.tile(ticket, || tiles)
    }

    /// The bits of a status's state that the current pass inverts.
    fn flip(&self) -> Val<u32> {
        (self.current() & 1) * COMPLETE
    }

    fn publish(&self, tile: Val<u32>, digit: Val<u32>, state: u32, count: Index) {
        for word in 0..self.status_words {
            let bits = (count >> (word * COUNT_BITS)).low() & COUNT_MASK;
            self.tile_word(tile, lit(word), digit)
                .store((self.flip() ^ state) << COUNT_BITS | bits);
        }
    }

    /// A status's state and count. A torn status, whose words have different states, reads as
    /// empty.
    fn load_status(&self, tile: Val<u32>, digit: Val<u32>) -> (Val<u32>, Index) {
        let words = (0..self.status_words).rev().map(|word| {
            let status = self.tile_word(tile, lit(word), digit).load();
            (status >> COUNT_BITS ^ self.flip(), Index::from(status & COUNT_MASK))
        });
        let join = |high: (Val<u32>, Index), low: (Val<u32>, Index)| {
            (select(high.0.eq(low.0), low.0, lit(0)), high.1 * (1 << COUNT_BITS) + low.1)
        };
        words.reduce(join).expect("a status has a word")
    }

    /// Publishes the tile's count of `digit`, so that later tiles can look back past it. A
    /// segment's first tile publishes only its end, so no look-back crosses into the previous
    /// segment.
    pub(crate) fn publish_count(&self, tile: Val<u32>, digit: Val<u32>, count: Val<u32>) {
        self.publish(tile, digit, PARTIAL, count.into());
    }

    /// Publishes the output position after this tile's items with `digit`.
    pub(crate) fn publish_end(&self, tile: Val<u32>, digit: Val<u32>, end: Index) {
        self.publish(tile, digit, COMPLETE, end);
    }

    /// The look-back: walks along `digit` until the sum is the output position of the first item with that
    /// digit, or until it stops waiting. The walk must not be done.
    pub(super) fn walk(&self, Walk { next, sum, is_done }: Walk, digit: Val<u32>) {
        self.waiting.spin(|exit| {
            let nearest = next.get();
            let window: Vec<_> = (0..WINDOW)
                .map(|back| self.load_status(nearest.saturating_sub(lit(back)), digit))
                .collect();
            let mut all_partial = lit(true);
            let mut done = lit(false);
            for (state, count) in window {
                sum.set(sum.get() + select(all_partial & state.ne(0), count, 0.into()));
                done = done | all_partial & state.eq(COMPLETE);
                all_partial = all_partial & state.eq(PARTIAL);
                next.set(next.get() - all_partial.cast::<u32>());
            }
            is_done.set(done);
            exit.leave_if(done);
            next.get().eq(nearest)
        });
    }
}
