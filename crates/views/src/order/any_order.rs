//! An order with its types erased, as algorithms take it.

use std::ops::Range;

use impel_core::{Args, Kind};

use super::plan::CriterionPlan;
use super::{OrderPlan, mask};
use crate::AnyFunctor;

/// An order that has been checked.
#[derive(Clone)]
pub struct AnyOrder {
    /// Each criterion breaks the ties of those before it. Only a tuple of orders has several.
    criteria: Vec<Criterion>,
    /// The leaves of the criteria's keys, joined.
    key_kinds: Vec<Kind>,
}

/// One key of an item, and the way to compare it.
#[derive(Clone, Default)]
struct Criterion {
    /// The first of an item's leaves that the criterion reads.
    first_leaf: usize,
    /// How many leaves it reads, or `None` for all.
    leaves: Option<usize>,
    /// The functor that extracts the key, or `None` if those leaves are the key.
    key: Option<AnyFunctor>,
    key_bits: u32,
    descending: bool,
    live_bits: Range<u32>,
    /// Whether a kernel must clear the bits that are not live.
    is_masked: bool,
    comparator: Option<AnyFunctor>,
}

impl Criterion {
    fn natural(key: &[Kind]) -> Self {
        let key_bits = Kind::total_bits(key);
        Self { key_bits, live_bits: 0..key_bits, ..Self::default() }
    }

    fn bind(&self, args: &mut Args) -> CriterionPlan {
        let words = if self.is_masked { self.key_bits.div_ceil(32) } else { 0 };
        CriterionPlan {
            first_leaf: self.first_leaf,
            leaves: self.leaves,
            masks: (0..words).map(|word| args.uniform(mask(&self.live_bits, 32 * word))).collect(),
            key: self.key.as_ref().map(|key| key.bind(args)),
            key_may_change: self.key.as_ref().is_some_and(|key| key.reads_memory),
            descending: self.descending,
            comparator: self.comparator.as_ref().map(|comparator| comparator.bind(args)),
        }
    }
}

impl AnyOrder {
    fn single(criterion: Criterion, key_kinds: Vec<Kind>) -> Self {
        Self { criteria: vec![criterion], key_kinds }
    }

    /// The ascending order of items with these leaves.
    pub fn natural(kinds: &[Kind]) -> Self {
        Self::single(Criterion::natural(kinds), kinds.to_vec())
    }

    pub(super) fn keyed(
        key: AnyFunctor,
        descending: bool,
        live_bits: Range<u32>,
        is_masked: bool,
    ) -> Self {
        let kinds = key.output().to_vec();
        let natural = Criterion::natural(&kinds);
        Self::single(
            Criterion { key: Some(key), descending, live_bits, is_masked, ..natural },
            kinds,
        )
    }

    pub(super) fn compared(comparator: AnyFunctor, kinds: Vec<Kind>) -> Self {
        Self::single(
            Criterion { comparator: Some(comparator), ..Criterion::natural(&kinds) },
            kinds,
        )
    }

    /// The order of tuples, given the order and the number of leaves of each field.
    pub(super) fn lexicographic(fields: impl IntoIterator<Item = (Self, usize)>) -> Self {
        let mut whole = Self { criteria: Vec::new(), key_kinds: Vec::new() };
        let mut first_leaf = 0;
        for (order, leaves) in fields {
            let Self { mut criteria, key_kinds } = order.on_first(leaves);
            criteria.iter_mut().for_each(|criterion| criterion.first_leaf += first_leaf);
            whole.criteria.extend(criteria);
            whole.key_kinds.extend(key_kinds);
            first_leaf += leaves;
        }
        whole
    }

    /// The ascending order of items that start with unsigned integers of these kinds, in which only
    /// the `live_bits` can be set.
    fn unsigned(kinds: Vec<Kind>, live_bits: Range<u32>) -> Self {
        let leaves = Some(kinds.len());
        Self::single(Criterion { leaves, live_bits, ..Criterion::natural(&kinds) }, kinds)
    }

    /// The ascending order of items that start with an unsigned integer of `kind`, up to `max`.
    pub fn up_to(kind: Kind, max: usize) -> Self {
        let bits = (usize::BITS - max.leading_zeros()).min(kind.bits());
        Self::unsigned(vec![kind], 0..bits)
    }

    /// The order of items of `leaves` leaves that are each followed by a `u32` position, up to `max`,
    /// which breaks their ties.
    pub fn then_by_position(&self, leaves: usize, max: usize) -> Self {
        Self::lexicographic([(self.clone(), leaves), (Self::up_to(Kind::U32, max), 1)])
    }

    /// The same order, for wider items of which only the first `leaves` leaves are compared.
    pub fn on_first(mut self, leaves: usize) -> Self {
        for criterion in &mut self.criteria {
            criterion.leaves.get_or_insert(leaves);
        }
        self
    }

    /// The same order, for items that start with their stored radix key.
    pub fn on_stored_keys(&self) -> Self {
        Self::unsigned(self.radix_kinds(), self.live_span())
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
    /// order with a comparator has no radix key, and gives `None`.
    pub fn live_bits(&self) -> Option<Range<u32>> {
        self.criteria.iter().all(|it| it.comparator.is_none()).then(|| self.live_span())
    }

    /// The range from the lowest live bit of any criterion to the highest. The last criterion has
    /// the lowest bits of the radix key.
    fn live_span(&self) -> Range<u32> {
        let mut span = 0..0;
        let mut lowest = 0;
        for Criterion { live_bits, key_bits, .. } in self.criteria.iter().rev() {
            if !live_bits.is_empty() {
                let start = if span.is_empty() { lowest + live_bits.start } else { span.start };
                span = start..lowest + live_bits.end;
            }
            lowest += key_bits;
        }
        span
    }

    /// Adds the order's buffers and values to a launch.
    pub fn bind(&self, args: &mut Args) -> OrderPlan {
        OrderPlan(self.criteria.iter().map(|criterion| criterion.bind(args)).collect())
    }
}
