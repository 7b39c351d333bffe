//! Selection by sampling in each segment, for ranks that are too deep for a queue. It only compares, so
//! it serves any order, and its passes do not depend on the width of a key.
//!
//! An item's *entry* is its position in its segment and then the form of its key, so no two entries tie.
//! A *round* counts the entries before and inside a [`Goal`]'s bracket, and samples those inside.

use impel_core::trace::{
    Index, SharedAtomics, Traced, Val, Value, Var, choose, cube_position, for_range, lit, repeat,
    select, sync_cube, sync_memory, unit, when,
};
use impel_core::{Length, Shape, Slot, UniformValue};
use impel_views::{Comparer, OrderPlan, Plan};

use super::OwnedBlocks;
use super::owned_blocks::Share;
use crate::cube::{Sorter, broadcast};
use crate::unit::{Census, Goal, Interval, Maybe};

/// The words of a round's tally, in shared memory and in [`OwnedBlocks`]. There the positions of the
/// sample follow.
const BEFORE: u32 = 0;
const INSIDE: u32 = 1;
const SAMPLED: u32 = 2;
const COUNTERS: u32 = 3;

/// The work of one launch of [`SegmentSelect`].
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// A cube for each segment claims its blocks.
    Claim,
    /// A cube for each block adds its part of a round to its owner's tally.
    TallyBlocks,
    /// A cube for each segment finishes the round, and narrows the goal. If the value, a `bool`, is set,
    /// the cube then runs whole rounds until it has found the item.
    Narrow(UniformValue),
    /// A cube for each block, and then one for each segment, copies the entries up to the item found.
    Take(Taken),
}

/// Where [`Stage::Take`] writes each item and its position, in any order within a segment. `starts` has
/// each segment's place in `output`, and `cursors`, which starts as zeros, has a word for each segment.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Taken {
    pub starts: Plan,
    pub cursors: Slot,
    pub output: Plan,
}

/// One `stage` of finding the item at `rank` in each of `ranges` of `items`. A range is a start and an
/// end, under 2^32 apart. One that has no such rank keeps its goal, and is taken whole. A sample has up
/// to `sample_items` entries for each unit.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct SegmentSelect {
    pub shape: Shape,
    pub sample_items: u32,
    pub stage: Stage,
    pub ranges: Plan,
    pub items: Plan,
    pub order: OrderPlan,
    pub rank: Length,
    pub goals: Plan,
    pub blocks: OwnedBlocks,
}
super::kernel!(SegmentSelect, "segment_select");

impl SegmentSelect {
    /// The [`OwnedBlocks::tally_words`] for samples of up to `capacity` entries.
    pub fn tally_words(capacity: u32) -> u32 {
        COUNTERS + capacity
    }

    fn capacity(&self) -> u32 {
        self.shape.units * self.sample_items
    }

    fn run(&self) {
        let cube = Index::from(cube_position());
        let ranges = self.ranges.open();
        let has_rank = |segment: Interval| self.rank.get().lt(segment.len);
        match &self.stage {
            Stage::Claim => when(cube.lt(ranges.len), || {
                let segment = Interval::between(ranges.read(cube));
                let len = select(has_rank(segment), segment.len, 0.into());
                self.blocks.claim(cube, Interval { len, ..segment }, self.shape.units);
            }),
            Stage::TallyBlocks => self.blocks.with_share(&ranges, lit(true), cube, |share| {
                // Offsets that change between launches can move the owner off its blocks.
                when(share.owns_blocks & has_rank(share.segment), || self.tally_block(share));
            }),
            Stage::Narrow(is_last) => self.blocks.with_share(&ranges, lit(false), cube, |share| {
                when(has_rank(share.segment), || {
                    self.narrow(share, Val::from_value(is_last.get()))
                });
            }),
            Stage::Take(taken) => {
                let blocks = self.blocks.count.get();
                let is_block = cube.lt(blocks);
                let number = select(is_block, cube, cube - blocks);
                self.blocks.with_share(&ranges, is_block, number, |share| self.take(share, taken));
            }
        }
    }

    fn goal(&self, share: &Share) -> Goal {
        Goal::from_value(self.goals.open().read(share.number))
    }

    /// The entry of the item with this ordinal, which is absent for ordinal 0.
    fn entry(&self, order: &Comparer, share: &Share, ordinal: Val<u32>) -> Maybe {
        let items = self.items.open();
        let position = ordinal.min(share.segment.len.low()) - 1;
        let present = ordinal.ne(0) & !share.segment.len.eq(0);
        let form = || order.form(items.read((share.segment.start + position).opaque()));
        let form = choose(present, form, || Value::zero(&order.form_kinds(&items.kinds)));
        Maybe { present, value: Value::join([position.value(), form]) }
    }

    /// Runs this cube's part of a round, and ends with a barrier. `sample(position)` takes each sampled
    /// item. The result has the counters of a tally, of which `sample` is given the one of samples.
    fn tally(
        &self,
        share: &Share,
        goal: Goal,
        sample: impl Fn(SharedAtomics, Val<u32>),
    ) -> SharedAtomics {
        let order = self.order.open();
        let counters = SharedAtomics::new(COUNTERS);
        when(unit().lt(COUNTERS), || counters.at(unit()).store(lit(0)));
        sync_cube();
        let low = self.entry(&order, share, goal.tried.low);
        let high = self.entry(&order, share, goal.tried.high);
        let is_sampled = goal.sampler(share.segment.len.low(), self.capacity());
        let before = Var::new(lit(0u32));
        let inside = Var::new(lit(0u32));
        share.for_each(&self.items.open(), self.shape, |position, item| {
            let form = order.form(item);
            let is_before = low.present & !follows(&order, low, form, position);
            let is_inside = !is_before & !follows(&order, high, form, position);
            before.set(before.get() + is_before.cast::<u32>());
            inside.set(inside.get() + is_inside.cast::<u32>());
            when(is_inside, || when(is_sampled(position), || sample(counters, position)));
        });
        counters.at(lit(BEFORE)).fetch_add(before.get());
        counters.at(lit(INSIDE)).fetch_add(inside.get());
        sync_cube();
        counters
    }

    fn tally_block(&self, share: &Share) {
        let goal = self.goal(share);
        let of_owner = |word: Val<u32>| self.blocks.tally(share, word);
        when(broadcast(|| goal.found).eq(0), || {
            let counters = self.tally(share, goal, |_, position| {
                let slot = of_owner(lit(SAMPLED)).fetch_add(lit(1));
                when(slot.lt(self.capacity()), || of_owner(slot + COUNTERS).store(position));
            });
            when(unit().lt(SAMPLED), || _ = of_owner(unit()).fetch_add(counters.at(unit()).load()));
        });
    }

    fn narrow(&self, share: &Share, is_last: Val<bool>) {
        let order = self.order.open();
        let sample_shape = Shape { items: self.sample_items, ..self.shape };
        let sorter = Sorter::new(&order, &self.items.open().kinds, sample_shape);
        let goal = Var::new(self.goal(share));
        let is_first = Var::new(lit(true));
        repeat(|exit| {
            // The barrier also keeps each round out of the memory that the last one still reads.
            exit.leave_if(broadcast(|| goal.get().found).ne(0) | !is_first.get() & !is_last);
            goal.set(self.round(&share.or_whole(is_first.get()), goal.get(), &sorter));
            is_first.set(lit(false));
        });
        // Every unit must have read the goal before one replaces it.
        sync_memory();
        when(unit().eq(0), || self.goals.open().write(share.number, goal.get().value()));
    }

    /// Runs the rest of a round, whose sample `sorter` holds, and returns the next goal.
    fn round(&self, share: &Share, goal: Goal, sorter: &Sorter) -> Goal {
        let append = |counters: SharedAtomics, position: Val<u32>| {
            let slot = counters.at(lit(SAMPLED)).fetch_add(lit(1));
            when(slot.lt(self.capacity()), || sorter.shared.set(slot, position));
        };
        let counters = self.tally(share, goal, append);
        let of_blocks = |word: Val<u32>| self.blocks.tally(share, word);
        when(share.owns_blocks, || {
            let sampled = of_blocks(lit(SAMPLED)).load().min(lit(self.capacity()));
            for_range(unit(), sampled, self.shape.units, |slot| {
                append(counters, of_blocks(slot + COUNTERS).load())
            });
        });
        // Every unit must have read the blocks' tally before it is cleared.
        sync_memory();
        when(share.owns_blocks & unit().lt(COUNTERS), || {
            let count = of_blocks(unit()).load();
            when(unit().lt(SAMPLED), || _ = counters.at(unit()).fetch_add(count));
            of_blocks(unit()).store(lit(0));
        });
        sync_cube();

        let count = |word: u32| counters.at(lit(word)).load();
        let census = Census { before: count(BEFORE), inside: count(INSIDE) };
        let samples = broadcast(|| count(SAMPLED).min(lit(self.capacity())));
        self.sort_sample(share, sorter, samples);
        let ordinal = |n: Val<u32>| sorter.shared.word(n) + 1;
        goal.narrowed(self.rank.get().low(), share.segment.len.low(), census, samples, ordinal)
    }

    /// Puts the first `samples` positions in the sorter's memory in the order of their entries. It ends
    /// with a barrier.
    fn sort_sample(&self, share: &Share, sorter: &Sorter, samples: Val<u32>) {
        let order = self.order.open();
        let height = self.sample_items;
        let slots: Vec<Val<u32>> = (0..height).map(|row| unit() * height + row).collect();
        let entry = |&slot: &Val<u32>| {
            let ordinal = select(slot.lt(samples), sorter.shared.word(slot) + 1, lit(0));
            self.entry(&order, share, ordinal).value
        };
        let entries = slots.iter().map(entry).collect();
        let sorted = sorter.sort(unit(), (samples + (height - 1)) / height, samples, None, entries);
        // The sort has been exchanging entries through the same memory.
        sync_cube();
        for (slot, entry) in slots.into_iter().zip(sorted) {
            sorter.shared.set(slot, entry.split(1).0);
        }
        sync_cube();
    }

    fn take(&self, share: &Share, taken: &Taken) {
        let order = self.order.open();
        let last = self.entry(&order, share, self.goal(share).found);
        let rank = self.rank.get();
        let start = Index::saturating_from(taken.starts.open().read(share.number));
        let output = taken.output.open();
        share.for_each(&self.items.open(), self.shape, |position, item| {
            when(!follows(&order, last, order.form(item), position), || {
                let slot = Index::from(taken.cursors.atomic(share.number).fetch_add(lit(1)));
                let numbered = Value::join([item, position.value()]);
                // Keys that change between launches can give too many entries.
                when(!rank.lt(slot), || output.write_if_room(start.saturating_add(slot), numbered));
            });
        });
    }
}

/// Whether the item at `position`, whose key has this `form`, comes after the entry `pivot`. It is false if
/// there is no pivot.
fn follows(order: &Comparer, pivot: Maybe, form: Value, position: Val<u32>) -> Val<bool> {
    let (pivot_position, pivot_form) = pivot.value.split(1);
    order.stably_before(
        pivot.present,
        (pivot_form, Val::from_value(pivot_position)),
        (form, position),
    )
}
