//! Selection of deep ranks, by sampling in each segment. See [`SegmentSelect`].

use impel_core::{Args, Kind, Packing, Result, Shape};
use impel_kernels::unit::Goal;
use impel_kernels::{OwnedBlocks, SegmentSelect, Stage, Taken};
use impel_macros::functor;
use impel_runtime::{Column, Count};
use impel_views::{AnyOrder, AnyView};

use super::{Axis, Division, Ranks, Segmentation};
use crate::views::{form_kinds, zero};
use crate::{InnerViews, ItemCount, Primitives};

/// The item of each segment at one rank.
pub struct Goals<'a> {
    device: &'a Primitives,
    segments: &'a Segmentation,
    /// The items, arranged so that each segment is one of `ranges`.
    items: AnyView,
    ranges: AnyView,
    order: &'a AnyOrder,
    rank: usize,
    shape: Shape,
    /// The shape of a sample.
    sample: Shape,
    goals: AnyView,
    /// The first word of each goal: the ordinal of its item.
    found: AnyView,
    /// The items in a block.
    block: usize,
    blocks: usize,
    block_state: Column,
}

fn shapes(device: &Primitives, items: &AnyView, order: &AnyOrder) -> Option<(Shape, Shape)> {
    device.tuning.segment_select(items.words(), Kind::total_words(&form_kinds(order)))
}

impl<'a> Goals<'a> {
    /// Whether a sample of the keys fits the device, and a word can count the segments and the items of
    /// each.
    pub fn can_find(
        device: &Primitives,
        items: &AnyView,
        segments: &Segmentation,
        order: &AnyOrder,
    ) -> bool {
        let most = segments.longest(items).max(segments.count().bound());
        shapes(device, items, order).is_some() && most < u32::MAX as usize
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
        let (shape, sample) = shapes(device, items, order).expect("it can be found");
        let block_words =
            (OwnedBlocks::HEADER_WORDS + SegmentSelect::tally_words(sample.tile())) as usize;
        let item_bytes = Packing::of(items.kinds()).bytes.max(1);
        let block = (tuning.summary_ratio * 4 * block_words / item_bytes)
            .next_multiple_of(shape.tile() as usize);
        let fills_device = matches!(segments, Segmentation::Equal(_))
            && 2 * ranges.bound() >= tuning.cubes_to_fill_device;
        let blocks = if fills_device || longest < block { 0 } else { items.bound() / block };

        let found = device.scratch(&[Kind::U32], ranges.bound())?;
        let progress = device.scratch(&[Kind::U32; Goal::WORDS - 1], ranges.bound())?;
        let stored = AnyView::zip([&found, &progress])?;
        device.copy(&zero(stored.kinds()).cycle(ranges.bound())?, &stored)?;
        let goals = Self {
            device,
            segments,
            items: segments.as_ranges(items),
            ranges,
            order,
            rank,
            shape,
            sample,
            goals: stored,
            found,
            block,
            blocks,
            block_state: device.zeroed_words((blocks * block_words).max(1))?,
        };
        let segment_cubes = goals.ranges.bound();
        // One more round makes up for a bracket that misses its rank.
        let rounds = if blocks > 0 { Goal::rounds(longest, sample.tile()) + 1 } else { 1 };
        if blocks > 0 {
            goals.launch(segment_cubes, |_| Stage::Claim)?;
        }
        for round in 1..=rounds {
            if blocks > 0 {
                goals.launch(blocks, |_| Stage::TallyBlocks)?;
            }
            goals.launch(segment_cubes, |args| Stage::Narrow(args.uniform(round == rounds)))?;
        }
        Ok(goals)
    }

    fn launch(&self, cubes: usize, stage: impl FnOnce(&mut Args) -> Stage) -> Result<()> {
        self.device.context.launch(cubes.max(1), |args| SegmentSelect {
            shape: self.shape,
            sample_items: self.sample.items,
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
                tally_words: SegmentSelect::tally_words(self.sample.tile()),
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
        let found = AnyView::zip([&self.ranges, &self.found.clip(&self.ranges)])?;
        let ordinals =
            found.transform(functor!([rank: u64] |(start, end): (u64, u64), found: u32| {
                let ordinal = (found as u64).min(end - start);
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
