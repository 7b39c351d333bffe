//! Top-k of each segment, by streaming the segment through one cube's queue.

use impel_core::trace::{
    Index, Traced, Val, Value, Var, choose, cube_position, for_range, lit, repeat, select, unit,
    when,
};
use impel_core::{Length, Shape};
use impel_views::{Comparer, OrderPlan, Plan, Port};

use crate::cube::{Queue, Tile, striped};
use crate::unit::{Cover, Interval, Maybe, Summaries};

/// What [`TopK`] writes for each segment. An item's *ordinal* is its position in its segment plus
/// one, as a `u32`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Selected {
    /// The `k` best entries: the summary of a block.
    Summary,
    /// The ordinals and the items of the first `k` ranks, from the position that this view has for the
    /// segment.
    Packed(Plan),
    /// The ordinal and the item of rank `k - 1`, or zeros if the segment is too short.
    Last,
}

/// Finds the first `k` items in `order` of each of `ranges` of `items`, and writes what is `selected`
/// to `output`, as far as it has room. A range is a start and an end, under 2^32 apart, and takes one
/// cube. With `summaries`, a range is read as its [`Cover`].
///
/// The queue has `queue_items` entries for each unit, and finds up to half that many ranks in one
/// pass over the range. `has_passes` says that `k` may be more.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct TopK {
    pub shape: Shape,
    pub queue_items: u32,
    pub has_passes: bool,
    pub ranges: Plan,
    pub items: Plan,
    pub summaries: Option<Summaries>,
    pub order: OrderPlan,
    pub k: Length,
    pub selected: Selected,
    pub output: Plan,
}
super::kernel!(TopK, "top_k", or serially);

impl TopK {
    fn run(&self) {
        self.with_segment(|number, segment| self.select(number, segment));
    }

    /// Runs `work` with the number and the positions of this cube's range, if it has one.
    pub(crate) fn with_segment(&self, work: impl FnOnce(Index, Interval)) {
        let ranges = self.ranges.open();
        let number = Index::from(cube_position());
        when(number.lt(ranges.len), || work(number, Interval::between(ranges.read(number))));
    }

    pub(crate) fn results<'a>(
        &'a self,
        number: Index,
        segment: Interval,
        items: &'a Port,
    ) -> Results<'a> {
        let output = self.output.open();
        Results { selected: &self.selected, k: self.k.get(), number, segment, items, output }
    }

    fn select(&self, number: Index, segment: Interval) {
        let items = self.items.open();
        let order = self.order.open();
        let results = self.results(number, segment, &items);
        let queue_shape = Shape { items: self.queue_items, ..self.shape };
        let queue = Queue::new(&order, &items.kinds, queue_shape);
        let stream = Stream::new(self, segment, &items, &order);
        let ranks = results.count();
        let per_pass = queue_shape.tile() / 2;
        for_range(lit(0), ranks, per_pass, |first_rank| {
            let last_taken = queue.threshold();
            queue.reset((ranks - first_rank).min(lit(per_pass)));
            stream.for_each_tile(|mut entries, is_last| {
                for entry in entries.iter_mut().filter(|_| self.has_passes) {
                    let real = entry.present & last_taken.present;
                    let is_later = queue.before(real, last_taken.value, entry.value);
                    entry.present = entry.present & (is_later | !last_taken.present);
                }
                queue.offer(&entries, is_last);
            });
            queue.drain(|rank, entry| results.write(first_rank + rank, entry));
        });
    }
}

/// Where the results of one segment go.
pub(crate) struct Results<'a> {
    selected: &'a Selected,
    k: Index,
    number: Index,
    segment: Interval,
    items: &'a Port,
    output: Port,
}

impl Results<'_> {
    /// How many ranks must be found. A segment that is too short for [`Selected::Last`] gets its zeros here.
    pub fn count(&self) -> Val<u32> {
        let ranks = self.k.min(self.segment.len).low();
        if *self.selected != Selected::Last {
            return ranks;
        }
        let is_short = self.segment.len.lt(self.k);
        when(is_short & unit().eq(0), || {
            self.output.write_checked(self.number, Value::zero(&self.output.kinds))
        });
        select(is_short, lit(0), ranks)
    }

    /// Writes the entry of a rank, if that is selected.
    pub fn write(&self, rank: Val<u32>, entry: Value) {
        let Self { k, number, ref output, .. } = *self;
        match self.selected {
            Selected::Summary => output.write(number * k + rank, entry),
            Selected::Packed(starts) => {
                let start = Index::saturating_from(starts.open().read(number));
                output.write_if_room(start.saturating_add(rank.into()), self.numbered(entry));
            }
            Selected::Last => {
                when((k - 1).eq(rank), || output.write_checked(number, self.numbered(entry)))
            }
        }
    }

    /// The ordinal and the item of an entry.
    fn numbered(&self, entry: Value) -> Value {
        // Only a comparator that is no order can leave a summary's entry undefined.
        let position = Val::<u32>::from_value(entry.split(1).0).min(self.segment.len.low() - 1);
        Value::join([(position + 1).value(), self.items.read(self.segment.start + position)])
    }
}

/// A segment's entries, in tiles: first those of its head, then those of its blocks' summaries, and
/// last those of its tail.
struct Stream<'a> {
    kernel: &'a TopK,
    items: &'a Port,
    order: &'a Comparer,
    start: Index,
    cover: Cover,
}

impl<'a> Stream<'a> {
    fn new(kernel: &'a TopK, segment: Interval, items: &'a Port, order: &'a Comparer) -> Self {
        let cover = Cover::new(segment, kernel.summaries.as_ref());
        Self { kernel, items, order, start: segment.start, cover }
    }

    /// Runs `visit(entries, is_last)` with this unit's entries of each tile.
    ///
    /// If the items improved from tile to tile, as sorted ones can, every entry would enter the
    /// queue. So tiles come in a scattered order: by steps of the golden ratio around a power of two.
    fn for_each_tile(&self, visit: impl FnOnce(Vec<Maybe>, Val<bool>)) {
        let tile_len = self.kernel.shape.tile();
        let Cover { head, blocks, tail } = self.cover;
        let head_tiles = head.len.div_ceil(tile_len).low();
        let summary_tiles = (blocks.len * self.kernel.k.get()).div_ceil(tile_len).low();
        let tiles = head_tiles + summary_tiles + tail.len.div_ceil(tile_len).low();
        let unused_bits = tiles.leading_zeros();
        let step = lit(0x9e37_79b9u32) >> unused_bits | 1;
        let next = Var::new(lit(0u32));
        for_range(lit(0), tiles, 1, |visited| {
            let number = next.get();
            let in_head = number.lt(head_tiles);
            let after_head = number - head_tiles;
            let of_items = || {
                let start = select(in_head, head.start, tail.start);
                let len = select(in_head, head.len, tail.len);
                self.item_entries(
                    Interval { start, len },
                    select(in_head, number, after_head - summary_tiles),
                )
            };
            let entries = match &self.kernel.summaries {
                Some(summaries) => choose(
                    !in_head & after_head.lt(summary_tiles),
                    || self.summary_entries(summaries, after_head),
                    of_items,
                ),
                None => of_items(),
            };
            let entries = entries.parts(self.kernel.shape.items as usize);
            visit(entries.into_iter().map(Maybe::from_value).collect(), (visited + 1).eq(tiles));
            repeat(|exit| {
                next.set((next.get() + step) & lit(u32::MAX) >> unused_bits);
                exit.leave_if(next.get().lt(tiles));
            });
        });
    }

    /// This unit's entries of tile `number` of the items in `part`.
    fn item_entries(&self, part: Interval, number: Val<u32>) -> Value {
        let shape = self.kernel.shape;
        let items = self.items.clone().slice(part.start, part.len);
        let tile = Tile::new(number, part.len, shape);
        let packet_items = shape.packet_items(items.footprint.packet_items());
        let (packets, positions) = tile.packets(packet_items);
        let clamped = || {
            Value::join(positions.iter().map(|at| items.read(tile.start + at.min(tile.live - 1))))
        };
        let loaded = match packet_items {
            1 => clamped(),
            _ => choose(
                tile.live.eq(shape.tile()),
                || Value::join(items.read_packets(&packets)),
                clamped,
            ),
        };
        let first = (part.start - self.start + tile.start).low();
        Value::join(positions.iter().zip(loaded.parts(positions.len())).map(|(&at, item)| {
            let entry = Value::join([(first + at).value(), self.order.form(item)]);
            Maybe { present: at.lt(tile.live), value: entry }.value()
        }))
    }

    /// This unit's entries of tile `number` of the blocks' summaries.
    fn summary_entries(&self, summaries: &Summaries, number: Val<u32>) -> Value {
        let k = self.kernel.k.get();
        let blocks = self.cover.blocks;
        let entries = summaries.entries.open().slice(blocks.start * k, blocks.len * k);
        let tile = Tile::new(number, entries.len, self.kernel.shape);
        Value::join(striped(tile.shape).into_iter().map(|at| {
            let index = tile.start + at.min(tile.live - 1);
            let (in_block, form) = entries.read(index).split(1);
            let block_start = (blocks.start + index.div_rem(k).0) * summaries.block.get();
            let position = (block_start - self.start).low() + Val::from_value(in_block);
            Maybe { present: at.lt(tile.live), value: Value::join([position.value(), form]) }
                .value()
        }))
    }
}
