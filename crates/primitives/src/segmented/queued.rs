//! Selection by streaming each segment through one cube's queue.

use impel_core::{Args, Kind, Packing, Result, Shape};
use impel_kernels::unit::Summaries;
use impel_kernels::{Selected, TopK};
use impel_views::{AnyOrder, AnyView};

use super::Ranks;
use crate::views::{form_kinds, piece_ranges};
use crate::{InnerViews, Primitives};

/// A selection by [`TopK`].
pub struct Queued<'a> {
    device: &'a Primitives,
    items: &'a AnyView,
    ranges: &'a AnyView,
    /// The most items in a range.
    longest: usize,
    order: &'a AnyOrder,
    k: usize,
}

impl<'a> Queued<'a> {
    /// `None` if a key is too wide for a queue, or a range may be too long for its positions.
    pub fn new(
        device: &'a Primitives,
        items: &'a AnyView,
        ranges: &'a AnyView,
        longest: usize,
        order: &'a AnyOrder,
        k: usize,
    ) -> Option<Self> {
        let queued = Self { device, items, ranges, longest, order, k };
        (longest < 1 << 31 && queued.shapes(1, longest).is_some()).then_some(queued)
    }

    /// The shapes of the kernel and of its queue, for `cubes` ranges of about `len` items.
    fn shapes(&self, cubes: usize, len: usize) -> Option<(Shape, Shape)> {
        self.device.tuning.top_k(Kind::total_words(&form_kinds(self.order)), self.k, cubes, len)
    }

    fn fitted_shapes(&self, cubes: usize, len: usize) -> (Shape, Shape) {
        self.shapes(cubes, len).expect("every row shrinks to the same smallest queue")
    }

    fn cubes_to_fill(&self) -> usize {
        self.device.tuning.cubes_to_fill(self.fitted_shapes(1, self.longest).0)
    }

    /// How often a cube reads its range.
    pub fn passes(&self) -> usize {
        self.k.div_ceil(self.fitted_shapes(1, self.longest).1.tile() as usize / 2)
    }

    /// One cube takes each range. Unless the ranges are even and fill the device, a first launch
    /// summarises blocks of the items, so that no cube has much to read.
    pub fn run(&self, is_even: bool, ranks: &Ranks, output: &AnyView) -> Result<()> {
        let fills_device = is_even && 2 * self.ranges.bound() >= self.cubes_to_fill();
        let entry = [&[Kind::U32], &form_kinds(self.order)[..]].concat();
        let block = self.block(&entry);
        let mut summaries = None;
        let is_long =
            self.longest >= 2 * block && self.longest > self.device.tuning.short_select_len;
        if is_long && !fills_device && self.k > 0 {
            let blocks = piece_ranges(&self.items.item_count(), block);
            let entries = self.device.scratch(&entry, blocks.bound() * self.k)?;
            self.launch(&blocks, block, None, |_| Selected::Summary, &entries)?;
            summaries = Some((entries, block));
        }
        let selected = |args: &mut Args| match ranks {
            Ranks::First { starts, .. } => Selected::Packed(starts.bind(args)),
            Ranks::Only(_) => Selected::Last,
        };
        let typical = self.items.bound() / self.ranges.bound().max(1);
        let output = output.cast(&[&[Kind::U32], self.items.kinds()].concat());
        self.launch(self.ranges, typical, summaries, selected, &output)
    }

    /// The items in a block. The square root balances a range's summaries against its head and tail.
    fn block(&self, entry: &[Kind]) -> usize {
        let item_bytes = Packing::of(self.items.kinds()).bytes.max(1);
        let for_scratch =
            self.device.tuning.summary_ratio * self.k * Packing::of(entry).bytes / item_bytes;
        let balanced = (self.longest * self.k).isqrt();
        let filling = (self.items.bound() / self.cubes_to_fill()).min(self.longest / 4);
        let tile = self.fitted_shapes(1, self.longest).0.tile() as usize;
        for_scratch.max(balanced).max(filling).max(1).next_multiple_of(tile)
    }

    fn launch(
        &self,
        ranges: &AnyView,
        typical_len: usize,
        summaries: Option<(AnyView, usize)>,
        selected: impl FnOnce(&mut Args) -> Selected,
        output: &AnyView,
    ) -> Result<()> {
        let (shape, queue) = self.fitted_shapes(ranges.bound(), typical_len);
        self.device.launch_over(&ranges.item_count(), 1, shape, |args| TopK {
            shape,
            queue_items: queue.items,
            has_passes: 2 * self.k > queue.tile() as usize,
            ranges: ranges.bind(args),
            items: self.items.bind(args),
            summaries: summaries.map(|(entries, block)| Summaries {
                entries: entries.bind(args),
                block: args.length(block),
            }),
            order: self.order.bind(args),
            k: args.length(self.k),
            selected: selected(args),
            output: output.bind(args),
        })
    }
}
