//! Stable ranking of a tile's items by one digit, like CUB's `BlockRadixRank`.
//!
//! Units work in groups of [`GROUP`]. A group takes a contiguous range of the tile, one row of
//! items at a time, and has a counter for each digit. A counter's high half is the next rank to
//! give out. Its low half is a match mask with a bit for each unit of the group. So one atomic
//! addition both takes a rank and shows which units hold the same digit, with no plane operations.

use impel_core::Shape;
use impel_core::trace::{
    Atomic, SharedAtomics, Traced, Val, Value, ballot, capabilities, choose, has_plane_barrier,
    lane, lit, planes_are_whole, select, shuffle, sync_cube, sync_planes, unit, when,
};

use super::cube_sum;
use crate::unit::DIGITS;

/// Units in a group, and so the bits in half a counter.
const GROUP: u32 = 16;

/// A count of one in a counter's high half.
const RANK_ONE: u32 = 1 << GROUP;

/// A digit is hot if this many lanes of a row have it.
const HOT_LANES: u32 = 10;

/// Assigns each digit value to one of the first units of a cube, its owner.
#[derive(Clone, Copy)]
pub struct DigitOwner {
    owners: u32,
}

impl DigitOwner {
    pub fn new(shape: Shape) -> Self {
        assert!(shape.units >= DIGITS || shape.units.is_power_of_two());
        Self { owners: shape.units.min(DIGITS) }
    }

    /// How many digits each owner has.
    pub fn digits(self) -> u32 {
        DIGITS / self.owners
    }

    /// Runs `f(n, digit)` for the `n`th digit that this unit owns, for each `n`, and returns the
    /// results. A unit that owns no digits gets `zero` for each result.
    pub fn map<V: Traced>(self, zero: V, f: impl Fn(usize, Val<u32>) -> V) -> Vec<V> {
        let each = self.digits();
        let owned =
            |n| choose(unit().lt(self.owners), || f(n as usize, unit() * each + n), || zero);
        (0..each).map(owned).collect()
    }

    pub fn for_each(self, f: impl Fn(usize, Val<u32>)) {
        self.map((), f);
    }

    /// The exclusive sum of the digit histogram `counts`, at each digit that this unit owns.
    pub fn starts<V: Traced>(self, counts: &[V]) -> Vec<V> {
        let sum = |a: V, b: &V| V::from_value(crate::unit::add(a.value(), b.value()));
        let zero = V::from_value(Value::zero(&counts[0].value().kinds()));
        let (first, _) = cube_sum(counts.iter().fold(zero, sum), self.owners);
        (0..counts.len()).map(|n| counts[..n].iter().fold(first, sum)).collect()
    }
}

/// Ranks a full tile. Call `new`, `count` and `place` in that order, and then `rank` for each row.
pub struct Ranker {
    shape: Shape,
    counters: SharedAtomics,
}

impl Ranker {
    /// The words of shared memory that the counters of a cube of this many `units` take. Each unit also
    /// has an idle counter, for [`Self::sparing`].
    pub fn words(units: u32) -> u32 {
        units / GROUP * DIGITS + units
    }

    /// Clears the counters. A barrier must come before [`Self::count`]. On a cramped device their memory
    /// is large enough to then hold the tile's items, which have `item_words` words.
    pub fn new(shape: Shape, item_words: usize) -> Self {
        assert!(shape.tile() < RANK_ONE);
        let tile_words =
            if capabilities().is_cramped() { shape.tile() * item_words as u32 } else { 0 };
        let counters = SharedAtomics::new(Self::words(shape.units).max(tile_words));
        (0..DIGITS / GROUP).for_each(|row| counters.at(unit() + row * shape.units).store(lit(0)));
        Self { shape, counters }
    }

    /// The memory of the counters. It is free after the barrier
    /// that follows the last rank.
    pub fn counters(&self) -> SharedAtomics {
        self.counters
    }

    /// The positions in the tile of this unit's items, one for each row.
    pub fn positions(&self) -> Vec<Val<u32>> {
        let first = unit() / GROUP * (GROUP * self.shape.items) + unit() % GROUP;
        (0..self.shape.items).map(|row| first + row * GROUP).collect()
    }

    fn own_counter(&self, digit: Val<u32>) -> Atomic {
        self.counters.at(unit() / GROUP * DIGITS + digit)
    }

    fn counters_of(&self, digit: Val<u32>) -> impl Iterator<Item = Atomic> {
        (0..self.shape.units / GROUP).map(move |group| self.counters.at(digit + group * DIGITS))
    }

    /// Builds the tile's digit histogram from the digit of each of this unit's items. Returns the
    /// counts of the digits that this unit owns.
    pub fn count(&self, digits: impl Iterator<Item = Val<u32>>) -> Vec<Val<u32>> {
        digits.for_each(|digit| _ = self.own_counter(digit).fetch_add(lit(1)));
        sync_cube();
        let total =
            |_, digit| self.counters_of(digit).fold(lit(0), |sum, counter| counter.load() + sum);
        DigitOwner::new(self.shape).map(lit(0), total)
    }

    /// Takes the `counts` from [`Self::count`], and sets each group's counters to their first
    /// ranks. Returns the first rank of each digit that this unit owns.
    pub fn place(&self, counts: &[Val<u32>]) -> Vec<Val<u32>> {
        let owner = DigitOwner::new(self.shape);
        let starts = owner.starts(counts);
        owner.for_each(|n, digit| {
            let counts: Vec<_> =
                self.counters_of(digit).map(|counter| (counter, counter.load())).collect();
            counts.into_iter().fold(starts[n], |next, (counter, count)| {
                counter.store(next * RANK_ONE);
                next + count
            });
        });
        sync_cube();
        starts
    }

    /// The rank in the tile of this unit's item in the next row, whose digit is `digit`.
    pub fn rank(&self, digit: Val<u32>) -> Val<u32> {
        Self::take_rank(self.own_counter(digit))
    }

    /// Whether each plane can choose for itself between [`Self::rank`] and [`Self::sparing`].
    pub fn planes_may_differ() -> bool {
        has_plane_barrier(GROUP) && planes_are_whole()
    }

    /// The digit of this plane's first item, and whether so many in its first `row` have it that
    /// their atomics would take turns for long.
    pub fn hot_digit(row: Val<u32>) -> (Val<u32>, Val<bool>) {
        let digit = Val::from_value(shuffle(row.value(), lit(0)));
        (digit, ballot(row.eq(digit)).count_ones().ge(HOT_LANES))
    }

    /// A function like [`Self::rank`], which ranks the items with the `hot` digit by ballot.
    pub fn sparing(&self, hot: Val<u32>) -> impl FnMut(Val<u32>) -> Val<u32> {
        let group_lanes = lit(RANK_ONE - 1) << (lane() & !(GROUP - 1));
        let earlier_lanes = group_lanes & ((lit(1u32) << lane()) - 1);
        let mut next_hot = self.own_counter(hot).load() >> GROUP;
        // In place of a branch, hot items use a counter of their own that means nothing.
        let idle_counter = unit() + self.shape.units / GROUP * DIGITS;
        move |digit| {
            let is_hot = digit.eq(hot);
            let votes = ballot(is_hot);
            let hot_rank = next_hot + (votes & earlier_lanes).count_ones();
            next_hot = next_hot + (votes & group_lanes).count_ones();
            let counter = select(is_hot, idle_counter, unit() / GROUP * DIGITS + digit);
            select(is_hot, hot_rank, Self::take_rank(self.counters.at(counter)))
        }
    }

    fn take_rank(counter: Atomic) -> Val<u32> {
        let member = unit() % GROUP;
        counter.fetch_add(lit(1) << member | RANK_ONE);
        sync_planes(GROUP);
        let state = counter.load();
        // The whole group must have read its counters before a match mask is cleared.
        sync_planes(GROUP);
        let matches_from_here = (state & (RANK_ONE - 1)) >> member;
        when(matches_from_here.eq(1), || counter.store(state & !(RANK_ONE - 1)));
        // The match masks must be clear before the next row sets bits in them.
        sync_planes(GROUP);
        (state >> GROUP) - matches_from_here.count_ones()
    }
}
