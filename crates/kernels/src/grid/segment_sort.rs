//! Sorting the segments that fit one cube.

use impel_core::trace::{Index, Traced, Val, choose, lit, select, unit};
use impel_core::{Length, Shape};
use impel_views::{OrderPlan, Plan};

use crate::cube::{OwnSegment, Sorters, sort_segments, stride};
use crate::unit::Interval;

/// Sorts in place each segment of `items` that is short enough for one cube.
///
/// A segment of size class `c` needs `1 << c` units, and those of the first `classes` are sorted. `list` has the segments' indices grouped by
/// class, `class_starts` has the start of each class in `list`, and `ranges` has the start and the end of
/// each segment in `items`. `cubes` cubes share the work, each taking segments of one class at a time.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct SegmentSort {
    pub shape: Shape,
    pub cubes: Length,
    pub classes: u32,
    pub list: Plan,
    pub class_starts: Plan,
    pub ranges: Plan,
    pub items: Plan,
    pub order: OrderPlan,
}

super::kernel!(SegmentSort, "segment_sort");

impl SegmentSort {
    /// How many classes a cube of this shape can sort.
    pub fn most_classes(shape: Shape) -> u32 {
        shape.units.ilog2() + 1
    }

    fn run(&self) {
        let list = self.list.open();
        let class_starts = self.class_starts.open();
        let ranges = self.ranges.open();
        let items = self.items.open();
        let order = self.order.open();
        let classes = self.classes;
        let starts: Vec<Val<u32>> =
            (0..=classes).map(|class| Val::from_value(class_starts.read(class.into()))).collect();
        // A batch is the segments of one class that a cube sorts at the same time.
        let mut first_batches = vec![lit(0u32)];
        for (class, pair) in (0..).zip(starts.windows(2)) {
            let per_batch = self.shape.units >> class;
            first_batches.push(
                (pair[1] - pair[0] + (per_batch - 1)) / per_batch + first_batches[class as usize],
            );
        }
        stride(self.cubes.get().low(), first_batches[classes as usize], |batch| {
            let [mut class, mut first, mut end] = [lit(0u32); 3];
            for n in 0..classes as usize {
                let reached = first_batches[n].le(batch);
                class = select(reached, lit(n as u32), class);
                first = select(
                    reached,
                    (batch - first_batches[n]) * (self.shape.units >> n) + starts[n],
                    first,
                );
                end = select(reached, starts[n + 1], end);
            }
            let entry = first + (unit() >> class);
            let segment =
                choose(entry.lt(end), || Index::from_value(list.read(entry.into())), || 0.into());
            let range = Interval::between(ranges.read(segment));
            let range = Interval { len: select(entry.lt(end), range.len, 0.into()), ..range };
            let own = OwnSegment { range, target: range.start };
            let sorters = Sorters::Group(lit(1) << class);
            let all_ranks = lit(0)..lit(u32::MAX);
            sort_segments(
                &items,
                own,
                sorters,
                &order,
                self.shape,
                all_ranks,
                |target, _, item| items.write(target, item),
            );
        });
    }
}

/// Sorts in place each segment of one size `class`, by bins, with a whole cube for each. The other fields
/// are those of [`SegmentSort`].
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct SegmentBinSort {
    pub shape: Shape,
    pub cubes: Length,
    pub class: Length,
    pub list: Plan,
    pub class_starts: Plan,
    pub ranges: Plan,
    pub items: Plan,
    pub order: OrderPlan,
}

super::kernel!(SegmentBinSort, "segment_bin_sort");

impl SegmentBinSort {
    fn run(&self) {
        let items = self.items.open();
        let class_start = |class| Val::<u32>::from_value(self.class_starts.open().read(class));
        let first = class_start(self.class.get());
        let count = class_start(self.class.get() + 1) - first;
        stride(self.cubes.get().low(), count, |number| {
            let segment = Index::from_value(self.list.open().read((first + number).into()));
            let range = Interval::between(self.ranges.open().read(segment));
            // Offsets that change between launches can lengthen a segment.
            let range = Interval { len: range.len.min(self.shape.tile()), ..range };
            let own = OwnSegment { range, target: range.start };
            let all_ranks = lit(0)..lit(u32::MAX);
            let write = |target, _, item| items.write(target, item);
            sort_segments(
                &items,
                own,
                Sorters::Bins,
                &self.order.open(),
                self.shape,
                all_ranks,
                write,
            );
        });
    }
}
