//! An order with its types erased, as algorithms take it.

use std::ops::Range;

use impel_core::{Args, Kind};

use super::{OrderPlan, mask};
use crate::AnyFunctor;

/// An order that has been checked.
#[derive(Clone)]
pub struct AnyOrder {
    /// How many of an item's leading leaves the order reads, or `None` for all.
    leaves: Option<usize>,
    /// The functor that extracts an item's key, or `None` if the item is its own key.
    key: Option<AnyFunctor>,
    key_kinds: Vec<Kind>,
    descending: bool,
    live_bits: Range<u32>,
    /// Whether a kernel must clear the bits that are not live.
    is_masked: bool,
    comparator: Option<AnyFunctor>,
}

impl AnyOrder {
    /// The ascending order of items with these leaves.
    pub fn natural(kinds: &[Kind]) -> Self {
        Self {
            leaves: None,
            key: None,
            key_kinds: kinds.to_vec(),
            descending: false,
            live_bits: 0..Kind::total_bits(kinds),
            is_masked: false,
            comparator: None,
        }
    }

    pub(super) fn keyed(
        key: AnyFunctor,
        descending: bool,
        live_bits: Range<u32>,
        is_masked: bool,
    ) -> Self {
        let natural = Self::natural(key.output());
        Self { key: Some(key), descending, live_bits, is_masked, ..natural }
    }

    pub(super) fn compared(comparator: AnyFunctor, kinds: Vec<Kind>) -> Self {
        Self { comparator: Some(comparator), ..Self::natural(&kinds) }
    }

    /// The ascending order of items that start with an unsigned integer of `kind`, up to `max`.
    pub fn up_to(kind: Kind, max: usize) -> Self {
        let bits = (usize::BITS - max.leading_zeros()).min(kind.bits());
        Self { live_bits: 0..bits, ..Self::natural(&[kind]) }.on_first(1)
    }

    /// The same order, for wider items of which only the first `leaves` leaves are compared.
    pub fn on_first(self, leaves: usize) -> Self {
        Self { leaves: self.leaves.or(Some(leaves)), ..self }
    }

    /// The same order, for items that start with their stored radix key.
    pub fn on_stored_keys(&self) -> Self {
        let natural = Self::natural(&self.radix_kinds());
        Self { live_bits: self.live_bits.clone(), ..natural }.on_first(self.radix_kinds().len())
    }

    /// The leaves of a key.
    pub fn key_kinds(&self) -> &[Kind] {
        &self.key_kinds
    }

    /// The leaves of a radix key.
    pub fn radix_kinds(&self) -> Vec<Kind> {
        vec![Kind::U32; Kind::total_bits(&self.key_kinds).div_ceil(32) as usize]
    }

    /// The *live* bits of the radix key: the range that is compared. All other bits are zero. An
    /// order by a comparator has no radix key, and gives `None`.
    pub fn live_bits(&self) -> Option<Range<u32>> {
        self.comparator.is_none().then(|| self.live_bits.clone())
    }

    /// Whether an item's key may change during a sort, because the key functor reads device memory.
    pub fn key_may_change(&self) -> bool {
        self.key.as_ref().is_some_and(|key| key.reads_memory)
    }

    /// Adds the order's buffers and values to a launch.
    pub fn bind(&self, args: &mut Args) -> OrderPlan {
        let words = if self.is_masked { self.radix_kinds().len() as u32 } else { 0 };
        OrderPlan {
            leaves: self.leaves,
            masks: (0..words).map(|word| args.uniform(mask(&self.live_bits, 32 * word))).collect(),
            key: self.key.as_ref().map(|key| key.bind(args)),
            descending: self.descending,
            comparator: self.comparator.as_ref().map(|comparator| comparator.bind(args)),
        }
    }
}
