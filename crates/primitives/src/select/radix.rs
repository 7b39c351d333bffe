//! Radix selection: the key of a given rank, found by one histogram for each digit from the top.

use std::ops::Range;

use impel_core::{Args, Kind, Result};
use impel_kernels::views::{Against, Candidates, Narrowing, SELECT_BITS, SelectDigit};
use impel_runtime::Count;
use impel_views::{AnyView, Plan};

use crate::views::zero;
use crate::{Compaction, Fold, InnerViews, Primitives};

/// The radix key of the item at some rank.
pub struct Threshold {
    /// The item's rank among the items that have the same key.
    pub rank: Count,
    /// A view of one item, `(rank, key)`. The kernels call this pair the goal.
    goal: AnyView,
}

/// The bits of a key that one pass decides.
#[derive(Clone)]
pub(crate) struct Digit {
    /// Two masks for each word of the key: the bits that earlier passes decided, and the bits of
    /// this digit.
    masks: Vec<(u32, u32)>,
    shift: u32,
    width: u32,
}

impl Digit {
    pub fn bind(&self, args: &mut Args) -> SelectDigit {
        SelectDigit {
            masks: self.masks.iter().map(|&pair| args.uniform(pair)).collect(),
            shift: args.uniform(self.shift),
        }
    }
}

/// The bits of each word of a key of `words` words that are among its `live` bits, most significant
/// word first.
fn live_in_words(words: usize, live: Range<u32>) -> Vec<Range<u32>> {
    let in_word = |bit: u32, word: u32| bit.saturating_sub(32 * word).min(32);
    (0..words as u32).rev().map(|word| in_word(live.start, word)..in_word(live.end, word)).collect()
}

/// The digits of a key whose words have these `live` bits, most significant first. No digit spans two
/// words.
fn digits(live: &[Range<u32>]) -> Vec<Digit> {
    let mut digits = Vec::new();
    let mut masks = vec![(0, 0); live.len()];
    for (word, bits) in live.iter().enumerate() {
        let low = bits.start;
        let mut high = bits.end;
        while high > low {
            let shift = high.saturating_sub(SELECT_BITS).max(low);
            let width = high - shift;
            masks[word].1 = ((1 << width) - 1) << shift;
            digits.push(Digit { masks: masks.clone(), shift, width });
            masks[word] = (masks[word].0 | masks[word].1, 0);
            high = shift;
        }
    }
    digits
}

impl Threshold {
    /// Finds the key at `rank` among radix `keys`, in which only the `live` bits may be set.
    pub fn find(
        device: &Primitives,
        keys: &AnyView,
        live: Range<u32>,
        rank: usize,
    ) -> Result<Self> {
        let first_goal = AnyView::zip([AnyView::constant(rank, 1), zero(keys.kinds())])?;
        let mut digits = digits(&live_in_words(keys.kinds().len(), live)).into_iter();
        let Some(first_digit) = digits.next() else {
            let threshold = Self::undefined(device, keys)?;
            return device.copy(&first_goal, &threshold.goal).map(|()| threshold);
        };
        let first = Self::narrow(device, keys, &first_goal, first_digit)?;
        digits.try_fold(first, |last, digit| Self::narrow(device, keys, &last.goal, digit))
    }

    fn undefined(device: &Primitives, keys: &AnyView) -> Result<Self> {
        let rank = Count::undefined(&device.context)?;
        let key = device.scratch(keys.kinds(), 1)?;
        Ok(Self { goal: AnyView::zip([rank.any_view(), key])?, rank })
    }

    /// Decides one more digit of the goal's key. It makes a histogram of `digit` over the keys that
    /// match the digits decided so far, and picks the bin that holds the goal's rank.
    fn narrow(
        device: &Primitives,
        keys: &AnyView,
        last_goal: &AnyView,
        digit: Digit,
    ) -> Result<Self> {
        let goal = last_goal.clone();
        let counted = digit.clone();
        let candidates = keys.adapt(move |keys, args| {
            Plan::new(Candidates { keys, goal: goal.bind(args), digit: counted.bind(args) })
        });
        let counts = device.count_bins(&candidates.with_kinds([Kind::U32]), 1 << digit.width)?;

        let next = Self::undefined(device, keys)?;
        let goal = last_goal.clone();
        let next_goal = next.goal.clone();
        let narrowing = counts.adapt(move |counts, args| {
            Plan::new(Narrowing {
                counts,
                goal: goal.bind(args),
                digit: digit.bind(args),
                next_goal: next_goal.bind(args),
            })
        });
        let sum = Fold::sum(counts.kinds()[0]);
        device.scan(&counts.item_count(), &counts, None, &sum, &narrowing)?;
        Ok(next)
    }

    /// Writes the positions of the keys that are below the threshold, and counts them.
    pub fn positions_below(
        &self,
        device: &Primitives,
        keys: &AnyView,
        output: &AnyView,
    ) -> Result<Count> {
        self.positions(device, keys, false, output)
    }

    /// Writes the positions of the keys that equal the threshold, as far as `output` has room.
    pub fn positions_at(
        &self,
        device: &Primitives,
        keys: &AnyView,
        output: &AnyView,
    ) -> Result<()> {
        self.positions(device, keys, true, output).map(drop)
    }

    fn positions(
        &self,
        device: &Primitives,
        keys: &AnyView,
        equal: bool,
        output: &AnyView,
    ) -> Result<Count> {
        let goal = self.goal.clone();
        let flags = keys.adapt(move |keys, args| {
            Plan::new(Against { keys, goal: goal.bind(args), equal: args.uniform(equal) })
        });
        let positions = AnyView::counter(0u64, keys.bound());
        device.compact(
            &Compaction::new(positions, flags.with_kinds([Kind::Bool]), true)?,
            output,
            None,
        )
    }
}
