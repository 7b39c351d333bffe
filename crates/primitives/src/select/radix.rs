//! Radix selection: the key of a given rank, found by one histogram for each digit from the top.

use std::ops::Range;

use impel_core::{Args, Extent, Kind, Result};
use impel_kernels::views::{Against, Candidates, Narrowed, SELECT_BITS, SelectDigit};
use impel_runtime::{Column, Count};
use impel_views::{AnyView, Plan};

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
struct Digit {
    /// Two masks for each word of the key: the bits that earlier passes decided, and the bits of
    /// this digit.
    masks: Vec<(u32, u32)>,
    shift: u32,
    width: u32,
}

impl Digit {
    fn bind(&self, args: &mut Args) -> SelectDigit {
        SelectDigit {
            masks: self.masks.iter().map(|&pair| args.uniform(pair)).collect(),
            shift: args.uniform(self.shift),
        }
    }
}

/// The digits of the `live` bits of a key of `words` words, most significant first. No digit spans
/// two words.
fn digits(words: usize, live: Range<u32>) -> Vec<Digit> {
    let mut digits = Vec::new();
    let mut masks = vec![(0, 0); words];
    for word in 0..words {
        let first_bit = 32 * (words - 1 - word) as u32;
        let [low, mut high] =
            [live.start, live.end].map(|bit| bit.saturating_sub(first_bit).min(32));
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
        let count = Count::undefined(&device.context)?;
        let key = Column::zeroed(&device.context, keys.kinds(), 1)?;
        device.copy(&AnyView::constant(rank, 1), &count.any_view())?;
        let threshold = Self { goal: AnyView::zip([count.any_view(), key.view()])?, rank: count };
        for digit in digits(keys.kinds().len(), live) {
            threshold.narrow(device, keys, digit)?;
        }
        Ok(threshold)
    }

    /// Decides one more digit of the goal's key. It makes a histogram of `digit` over the keys that
    /// match the digits decided so far, and picks the bin that holds the goal's rank.
    fn narrow(&self, device: &Primitives, keys: &AnyView, digit: Digit) -> Result<()> {
        let goal = self.goal.clone();
        let counted = digit.clone();
        let candidates = keys.adapt(move |keys, args| {
            Plan::new(Candidates { keys, goal: goal.bind(args), digit: counted.bind(args) })
        });
        let totals = device.count_bins(&candidates.with_kinds([Kind::U32]), 1 << digit.width)?;
        device.scan(&totals.item_count(), &totals, None, &Fold::sum(totals.kinds()[0]), &totals)?;

        let goal = self.goal.clone();
        let narrowed = AnyView::new(Extent::Exact(1), self.goal.kinds(), move |args| {
            Plan::new(Narrowed {
                totals: totals.bind(args),
                goal: goal.bind(args),
                digit: digit.bind(args),
            })
        });
        device.copy(&narrowed, &self.goal)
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
