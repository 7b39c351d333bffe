//! Selection of deep ranks, by a radix selection in each segment. See [`SegmentSelect`].

use impel_core::{Args, Kind, Packing, Result, Shape};
use impel_kernels::{OwnedBlocks, SegmentSelect, Stage, Taken};
use impel_macros::functor;
use impel_runtime::{Column, Count};
use impel_views::{AnyOrder, AnyView};

use super::{Axis, Division, Ranks, Segmentation};
use crate::select::radix::{digits, live_in_words};
use crate::views::zero;
use crate::{InnerViews, ItemCount, Primitives};

/// The entry of each segment at one rank.
pub struct Goals<'a> {
    device: &'a Primitives,
    segments: &'a Segmentation,
    /// The items, arranged so that each segment is one of `ranges`.
    items: AnyView,
    ranges: AnyView,
    order: &'a AnyOrder,
    rank: usize,
    shape: Shape,
    goals: AnyView,
    /// The last word of each goal.
    positions: AnyView,
    /// The items in a block.
    block: usize,
    blocks: usize,
    block_state: Column,
}

impl<'a> Goals<'a> {
    /// Whether `order` has radix keys, and a word can count the segments and the items of each.
    pub fn can_find(items: &AnyView, segments: &Segmentation, order: &AnyOrder) -> bool {
        let most = segments.longest(items).max(segments.count().bound());
        order.live_bits().is_some() && most < u32::MAX as usize
    }

    /// Finds the last of `ranks` in each segment.
    pub fn find(
        device: &'a Primitives,
        items: &AnyView,
        segments: &'a Segmentation,
        order: &'a AnyOrder,
        ranks: &Ranks,
    ) -> Result<Self> {
        let tuning = &device.tuning;
        let longest = segments.longest(items);
        let rank = (ranks.depth().max(1) - 1).min(longest);
        let ranges = segments.ranges();
        let key_words = order.radix_kinds().len();
        let shape = tuning.in_registers(tuning.segment_select, key_words.max(items.words()));
        let item_bytes = Packing::of(items.kinds()).bytes.max(1);
        let block = (tuning.summary_ratio * 4 * OwnedBlocks::WORDS / item_bytes)
            .next_multiple_of(shape.tile() as usize);
        let fills_device = matches!(segments, Segmentation::Equal(_))
            && 2 * ranges.bound() >= tuning.cubes_to_fill_device;
        let blocks = if fills_device || longest < block { 0 } else { items.bound() / block };

        let no_prefix = zero(&vec![Kind::U32; key_words + 1]).cycle(ranges.bound())?;
        let first_goals =
            AnyView::zip([AnyView::constant(rank as u32, ranges.bound()), no_prefix])?;
        let ranks_and_keys = device.scratch(&vec![Kind::U32; key_words + 1], ranges.bound())?;
        let positions = device.scratch(&[Kind::U32], ranges.bound())?;
        let stored = AnyView::zip([&ranks_and_keys, &positions])?;
        device.copy(&first_goals, &stored)?;
        let goals = Self {
            device,
            segments,
            items: segments.as_ranges(items),
            ranges,
            order,
            rank,
            shape,
            goals: stored,
            positions,
            block,
            blocks,
            block_state: device.zeroed_words((blocks * OwnedBlocks::WORDS).max(1))?,
        };
        let mut live = live_in_words(key_words, order.live_bits().expect("it can be found"));
        live.push(0..usize::BITS - longest.saturating_sub(1).leading_zeros());
        if blocks > 0 {
            goals.launch(goals.ranges.bound(), |_| Stage::Claim)?;
        }
        for digit in digits(&live) {
            if blocks > 0 {
                goals.launch(blocks, |args| Stage::CountBlocks(digit.bind(args)))?;
            }
            goals.launch(goals.ranges.bound(), |args| Stage::Narrow(digit.bind(args)))?;
        }
        Ok(goals)
    }

    fn launch(&self, cubes: usize, stage: impl FnOnce(&mut Args) -> Stage) -> Result<()> {
        self.device.context.launch(cubes.max(1), |args| SegmentSelect {
            shape: self.shape,
            stage: stage(args),
            ranges: self.ranges.bind(args),
            items: self.items.bind(args),
            order: self.order.bind(args),
            rank: args.length(self.rank),
            goals: self.goals.bind(args),
            blocks: OwnedBlocks {
                state: self.block_state.slot(args),
                block: args.length(self.block),
                count: args.length(self.blocks),
            },
        })
    }

    /// Writes the ordinals and the items of `ranks`, as far as `output` has room.
    pub fn write(&self, ranks: &Ranks, output: &AnyView) -> Result<()> {
        match ranks {
            Ranks::First { k, starts } => self.write_first(*k, starts, output),
            Ranks::Only(_) => self.write_only(output),
        }
    }

    fn write_only(&self, output: &AnyView) -> Result<()> {
        let rank = self.rank as u64;
        let positions = self.positions.clip(&self.ranges);
        let found = AnyView::zip([&self.ranges, &positions])?;
        let ordinals =
            found.transform(functor!([rank: u64] |(start, end): (u64, u64), position: u32| {
                let ordinal = (position as u64 + 1).min(end - start);
                if rank < end - start { (ordinal, start + ordinal) } else { (0u64, 0u64) }
            }))?;
        let in_segment = ordinals.transform(functor!(|ordinal: u64, _: u64| ordinal))?;
        let in_all = ordinals.transform(functor!(|_: u64, ordinal: u64| ordinal))?;
        // Ordinal 0 picks the zeros that stand for no item.
        let items = zero(self.items.kinds()).chain(&self.items)?.permute(&in_all);
        self.device.map(&self.ranges.item_count(), &AnyView::zip([in_segment, items])?, output)
    }

    /// Takes each segment's `k` best items in any order, and sorts only those.
    fn write_first(&self, k: usize, starts: &AnyView, output: &AnyView) -> Result<()> {
        let device = self.device;
        let (len, results) = self.results(k, output)?;
        let items = device.scratch(self.items.kinds(), len.bound())?.clip(len.view());
        let positions = device.scratch(&[Kind::U32], len.bound())?.clip(len.view());
        let taken = AnyView::zip([&items, &positions])?;
        let cursors = device.zeroed_words(self.ranges.bound().max(1))?;
        self.launch(self.blocks + self.ranges.bound(), |args| {
            let cursors = cursors.slot(args);
            Stage::Take(Taken { starts: starts.bind(args), cursors, output: taken.bind(args) })
        })?;
        let stable = self.order.then_by_position(items.kinds().len(), self.items.bound());
        device.segmented_sort(&taken, &results, &stable)?;
        let ordinals = positions.transform(functor!(|position: u32| position as u64 + 1))?;
        let numbered = AnyView::zip([ordinals, items])?.clip(output);
        device.map(&numbered.item_count(), &numbered, output)
    }

    /// How many results there are, and their segments. Spans that overlap can have far more results
    /// than `output` has room for, so only those that it may need are counted.
    fn results(&self, k: usize, output: &AnyView) -> Result<(ItemCount, Segmentation)> {
        if let Segmentation::Equal(axis) = self.segments {
            let rows = Axis { slabs: axis.count(), len: k, stride: 1 };
            return Ok((rows.items(), Segmentation::Equal(rows)));
        }
        let mut room = self.ranges.bound().saturating_mul(k).min(output.bound().saturating_add(k));
        if let Segmentation::Offsets { .. } = self.segments {
            room = room.min(self.items.bound());
        }
        let size = functor!([k: usize] |start: u64, end: u64| (end - start).min(k as u64));
        let ends = self.device.ends(&self.ranges.transform(size)?)?;
        let cut = functor!([room: usize] |offset: u64| offset.min(room as u64));
        let offsets = AnyView::constant(0u64, 1).chain(ends.view())?.transform(cut)?;
        let total = Count::undefined(&self.device.context)?;
        self.device.copy(&offsets.rev()?.clip(&AnyView::constant((), 1)), &total.any_view())?;
        let all = AnyView::constant((), room).slice(..&total)?;
        Ok((all.item_count(), Segmentation::new(Division::Offsets(offsets), &all)?))
    }
}
