//! The scratch of a onesweep sort, and how a tile learns from it where each digit's items go.
//!
//! This differs from [`LookBack`](super::LookBack) in shape: there are 256 small sums and not one
//! fold, so each unit walks back alone along its digit, and their order does not matter.

use impel_core::trace::{Atomic, Index, Val, Var, lit, repeat, select, when};
use impel_core::{Length, Slot};
use impel_views::Plan;

use crate::cube::broadcast;
use crate::unit::DIGITS;

/// The bits of a status word that hold a count. The two above hold its state.
const COUNT_BITS: u32 = 30;
const COUNT_MASK: u32 = (1 << COUNT_BITS) - 1;

/// The count is of this tile's items with the digit.
const PARTIAL: u32 = 1;
/// The count is the output position after this tile's last item with the digit.
const COMPLETE: u32 = 2;

/// How many tiles a unit reads at once.
const WINDOW: u32 = 4;

/// The words for each pass: a histogram of two-word counts, and a ticket counter and an assignment, each
/// on its own line.
const PASS_WORDS: u32 = 2 * DIGITS + 64;
const TICKET: u32 = 2 * DIGITS;
const ASSIGNMENT: u32 = TICKET + 32;

/// Scratch that starts as zeros: a part for each pass, and then a status for each tile and digit.
///
/// All passes share the statuses. A pass leaves each `COMPLETE`, so odd passes flip that bit of the
/// state, and what the last pass left reads as empty.
///
/// With `segment_tiles`, each tile's statuses are followed by room for a histogram of each pass, which the
/// first tile of a segment uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DigitChain {
    /// The scratch.
    pub state: Slot,
    /// The current pass.
    pub pass: Length,
    /// How many passes there are.
    pub passes: Length,
    /// Words in a status: see [`Self::status_words`].
    pub status_words: u32,
    /// As for [`DigitTable`](super::DigitTable). A status then has one word.
    pub segment_tiles: Option<Plan>,
}

impl DigitChain {
    /// How many words a status needs, to sort `len` items. With two, indices must be wide.
    ///
    /// A position can equal `len`, and so wrap in one word, only when its digit has no items left.
    pub fn status_words(len: usize) -> u32 {
        if len > 1 << COUNT_BITS { 2 } else { 1 }
    }

    /// The words of scratch to sort `len` items: those before the first tile's, and each tile's.
    pub fn words(len: usize, passes: usize, is_segmented: bool) -> (usize, usize) {
        let rows = if is_segmented { 1 + passes } else { Self::status_words(len) as usize };
        (passes * PASS_WORDS as usize, rows * DIGITS as usize)
    }

    /// Word `digit` of one of a tile's rows.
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

    /// Word `word` of the part for `pass`.
    fn word(&self, pass: Val<u32>, word: Val<u32>) -> Atomic {
        self.state.atomic(Index::from(pass) * PASS_WORDS + word)
    }

    fn current(&self) -> Val<u32> {
        self.pass.get().low()
    }

    /// What [`Schedule`](super::Schedule) has `pass` do.
    pub(crate) fn assignment(&self, pass: Val<u32>) -> Atomic {
        self.word(pass, lit(ASSIGNMENT))
    }

    /// Adds to a digit's count in the histogram of the pass that comes `later` than the current one.
    pub(crate) fn tally(&self, first: Val<u32>, later: u32, digit: Val<u32>, count: Val<u32>) {
        let low = self.count(first, self.current() + later, digit).fetch_add(count);
        if self.status_words > 1 {
            when((low + count).lt(low), || {
                _ = self.word(self.current() + later, digit + DIGITS).fetch_add(lit(1))
            });
        }
    }

    /// A digit's count in the histogram of `pass`.
    pub(crate) fn histogram(&self, first: Val<u32>, pass: Val<u32>, digit: Val<u32>) -> Index {
        let low = Index::from(self.count(first, pass, digit).load());
        if self.status_words == 1 {
            low
        } else {
            low + Index::from(self.word(pass, digit + DIGITS).load()) * (1 << 16) * (1 << 16)
        }
    }

    /// This cube's tile. Tiles go out in the order that cubes start.
    pub(crate) fn claim(&self) -> Val<u32> {
        broadcast(|| self.word(self.current(), lit(TICKET)).fetch_add(lit(1)))
    }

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

    /// A status's state and count. One whose words are from different writes is empty.
    fn peek(&self, tile: Val<u32>, digit: Val<u32>) -> (Val<u32>, Index) {
        let words = (0..self.status_words).rev().map(|word| {
            let status = self.tile_word(tile, lit(word), digit).load();
            (status >> COUNT_BITS ^ self.flip(), Index::from(status & COUNT_MASK))
        });
        let join = |high: (Val<u32>, Index), low: (Val<u32>, Index)| {
            (select(high.0.eq(low.0), low.0, lit(0)), high.1 * (1 << COUNT_BITS) + low.1)
        };
        words.reduce(join).expect("a status has a word")
    }

    /// Lets later tiles go on, before this one knows its place. A segment's first tile never does
    /// this, so no look-back passes it.
    pub(crate) fn publish_count(&self, tile: Val<u32>, digit: Val<u32>, count: Val<u32>) {
        self.publish(tile, digit, PARTIAL, count.into());
    }

    /// Publishes the output position after this tile's items with `digit`.
    pub(crate) fn publish_end(&self, tile: Val<u32>, digit: Val<u32>, end: Index) {
        self.publish(tile, digit, COMPLETE, end);
    }

    /// Waits for the output position of the first item with `digit` in `tile`, which is not the
    /// first of its segment.
    pub(crate) fn wait_for_start(&self, tile: Val<u32>, digit: Val<u32>) -> Index {
        let (sum, next) = (Var::new(Index::from(0)), Var::new(tile - 1));
        repeat(|exit| {
            let nearest = next.get();
            let window: Vec<_> = (0..WINDOW)
                .map(|back| self.peek(nearest.saturating_sub(lit(back)), digit))
                .collect();
            let (mut unbroken, mut done) = (lit(true), lit(false));
            for (state, count) in window {
                sum.set(sum.get() + select(unbroken & state.ne(0), count, 0.into()));
                done = done | unbroken & state.eq(COMPLETE);
                unbroken = unbroken & state.eq(PARTIAL);
                next.set(next.get() - unbroken.cast::<u32>());
            }
            exit.leave_if(done);
        });
        sum.get()
    }
}
