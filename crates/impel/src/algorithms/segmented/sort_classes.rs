//! Sorting each segment by the method that suits its length, which only the device knows.

use std::ops::Range;

use impel_core::{Args, Kind, Result};
use impel_kernels::SegmentSort;
use impel_runtime::{Column, Count};
use impel_views::{Ascending, Bind, Sequence, View, counter};

use super::Bounds;
use crate::Device;
use crate::algorithms::radix::{Route, Sort};
use crate::algorithms::sort_order::{SortOrder, erased};
use crate::algorithms::{Cast, Clip, Span, Typed, bound, check_count, untyped};
use crate::kernel::{div_ceil, floor_log2};
use crate::prelude::functor;

/// Items with these leaves, and the order to sort them in.
#[derive(Clone, Copy)]
struct Job<'a> {
    len: Span<'a>,
    items: &'a dyn Bind,
    kinds: &'a [Kind],
    order: &'a dyn SortOrder,
}

impl Device {
    pub(in crate::algorithms) fn sort_segments(
        &self,
        len: Span,
        items: &dyn Bind,
        kinds: &[Kind],
        order: &dyn SortOrder,
        bounds: &Bounds,
    ) -> Result<()> {
        let (ranges, (shortest, longest)) = (bounds.ranges(), bounds.lengths()?);
        let (segments, shape) = (
            bound(&ranges)?,
            self.tuning.segment_sort(Kind::total_words(kinds), order.key_words()),
        );
        check_count::<u32>(segments)?;
        // After the classes of `SegmentSort` come the segments with nothing to sort, and the long ones.
        let (classes, height) = (SegmentSort::classes(shape), u64::from(shape.items));
        let class = ranges.transform(functor!([classes: u32, height: u64] |start: u64, end: u64| {
            let class = floor_log2(((end - start).max(1) - 1) / height * 2 + 1);
            if end - start < 2 { classes } else if class < classes { class } else { classes + 1 }
        }));
        let (mut list, mut class_starts) =
            (self.scratch::<u32>(segments)?, self.scratch::<u32>(classes as usize + 2)?);
        self.argsort_into(class, Ascending.bits(..=(classes + 1).ilog2()), &mut list)?;
        let list = Typed::<u32, _>::new(Clip(&list, ranges));
        self.lower_bound_into(
            class.permute(list),
            counter(0, class_starts.len()),
            Ascending,
            &mut class_starts,
        )?;

        let tile = shape.tile() as usize;
        // The long segments go first, since only they can fail for want of memory.
        if longest > tile {
            let first_long = Count::undefined(&self.context)?;
            self.copy_erased(
                &Cast(class_starts.slice(classes as usize + 1..), Kind::U64),
                &&first_long,
                2,
            )?;
            let long = Clip(list.slice(&first_long..), counter(0u32, bound(&len)? / tile));
            let (job, long) =
                (Job { len, items, kinds, order }, ranges.permute(Typed::<u32, _>::new(long)));
            match order.bits()? {
                Some(bits) => self.radix_sort_segments(job, long, bits.live)?,
                None => self.merge_sort_segments(job, long)?,
            }
        }
        let cubes = if shortest <= tile { shape.tiles(bound(&len)?) + classes as usize } else { 0 };
        self.context.launch(cubes, |args| {
            Ok(SegmentSort {
                shape,
                cubes: args.length(cubes),
                list: list.bind(args)?,
                class_starts: (&class_starts).bind(args)?,
                bounds: bounds.bind(args)?,
                items: items.bind(args)?,
                order: order.plan(args)?,
            })
        })
    }

    /// Cuts the segments with these `ranges` into tiles, and sorts them all in the same passes.
    fn radix_sort_segments(
        &self,
        job: Job,
        ranges: impl View<Item = (u64, u64)> + Copy,
        bits: Range<u32>,
    ) -> Result<()> {
        let Job { len, items, kinds, order } = job;
        let tile = u64::from(self.tuning.sort(Kind::total_words(kinds)).tile());
        let tiles = ranges
            .transform(functor!([tile: u64] |start: u64, end: u64| div_ceil(end - start, tile)));
        let (ends, most) = (self.ends(&tiles)?, bound(&len)? / tile as usize + bound(&ranges)?);
        let piece = functor!([ranges: [(u64, u64)]] |segment: u64, rank: u64| {
            let (start, end) = ranges[segment];
            (start, end - start, rank)
        });
        let (expansion, pieces) =
            (self.expansion(&ends, most)?, Column::new(&self.context, vec![Kind::U64; 3], most)?);
        self.copy_erased(&Typed::new(&expansion).transform(piece), &pieces, 6)?;
        let (count, plan) = (self.total(&ends)?, |args: &mut Args| order.plan(args));
        let pieces = untyped(&pieces).slice(..&count);
        self.radix_sort(
            &Sort { len, kinds: kinds.to_vec(), order: &plan, bits, pieces: Some(&pieces) },
            Route::in_place(items),
        )
    }

    /// Sorts a copy of all those segments' items together, and then by the segment that each is from.
    fn merge_sort_segments(
        &self,
        job: Job,
        ranges: impl View<Item = (u64, u64)> + Copy,
    ) -> Result<()> {
        let Job { len, items, kinds, order } = job;
        let (lengths, most) =
            (ranges.transform(functor!(|start: u64, end: u64| end - start)), bound(&len)?);
        let ends = self.ends(&lengths)?;
        let expansion = self.expansion(&ends, most)?;
        let origins = Typed::<(u64, u64), _>::new(&expansion);
        let place =
            functor!([ranges: [(u64, u64)]] |segment: u64, rank: u64| ranges[segment].0 + rank);
        let originals = untyped(items).permute(origins.transform(place));

        let (copy, sources) =
            (Column::new(&self.context, kinds.to_vec(), most)?, self.scratch::<u32>(most)?);
        let (copy, words) = (Clip(&copy, &expansion), Kind::total_words(kinds));
        let source = origins.transform(functor!(|segment: u64, _: u64| segment as u32));
        self.copy_erased(&(originals, source), &(copy, &sources), words + 1)?;
        self.sort_in_place(&(copy, &sources), &[kinds, &[Kind::U32]].concat(), order, None)?;
        let by_source =
            erased::<u32>(Ascending.bits(..usize::BITS - bound(&ranges)?.leading_zeros()));
        self.sort_in_place(&(&sources, copy), &[&[Kind::U32], kinds].concat(), &by_source, None)?;
        self.copy_erased(&copy, &originals, words)
    }
}
