//! Checking where segments start and end, and turning their offsets into head flags.

use impel_core::{Error, Extent, Kind, Result};
use impel_kernels::unit::require_segments;
use impel_kernels::views::Bitmap;
use impel_macros::functor;
use impel_views::{AnyView, Functor, Maximum, Plan};

use crate::{InnerViews, ItemCount, Primitives};

/// How a caller divides items into segments.
pub enum Division {
    /// At these offsets, which are integers and have not been checked.
    Offsets(AnyView),
    /// Into rows of this width.
    Rows(usize),
}

/// How bad offsets are made safe to use, once they have raised their fault.
#[derive(Clone, Copy)]
pub enum Clamp {
    /// No offset passes the number of items. That is enough for head flags.
    ToItems,
    /// No offset decreases either, so segments never overlap. This takes a scan.
    Ascending,
}

/// Checked segments, whose offsets are [clamped](Clamp).
pub struct SegmentBounds {
    /// The number of items, including any outside the segments.
    items: ItemCount,
    /// The start of each segment, and then the end of the last segment, as `u64`s.
    pub(crate) offsets: AnyView,
    /// Where each segment starts and ends, as `(u64, u64)`.
    pub ranges: AnyView,
    /// The fewest items that a segment can have, as far as the host knows.
    pub(crate) shortest: usize,
    /// The most items that a segment can have, as far as the host knows.
    pub longest: usize,
}

impl Primitives {
    /// Checks the segments of `items`. A mistake that the host can see is an error now. A mistake
    /// that only the device can see raises a fault, and the offsets are clamped.
    pub fn bounds(
        &self,
        division: Division,
        items: &AnyView,
        clamp: Clamp,
    ) -> Result<SegmentBounds> {
        let count = items.item_count();
        let exact_width = match (&division, items.extent()) {
            (&Division::Rows(width), Extent::Exact(_)) => Some(width),
            _ => None,
        };
        let offsets = match division {
            Division::Offsets(given) => self.clamped_offsets(&given, &count, clamp)?,
            Division::Rows(width) => self.row_offsets(width, &count)?,
        };
        let ends = offsets.slice(1..)?;
        Ok(SegmentBounds {
            ranges: AnyView::zip([offsets.clip(&ends), ends])?,
            offsets,
            shortest: exact_width.unwrap_or(0),
            longest: exact_width.unwrap_or(count.bound()),
            items: count,
        })
    }

    fn row_offsets(&self, width: usize, count: &ItemCount) -> Result<AnyView> {
        if width == 0 {
            return Err(Error::InvalidArgument("rows need a width of at least 1".into()));
        }
        if let Extent::Exact(len) = count.view().extent()
            && len % width != 0
        {
            return Err(Error::InvalidArgument(format!(
                "{len} items are not whole rows of {width}"
            )));
        }
        let items = count.view().typed::<()>();
        let start = functor!([items: [()], width: usize] |row: usize| {
            require_segments(items.len().is_multiple_of(width));
            (row * width).min(items.len()) as u64
        });
        let offsets = ItemCount::exact(1).plus(&count.div_ceil(width)?)?;
        Ok(self
            .store(&AnyView::counter(0usize, offsets.bound()).transform(start)?)?
            .clip(offsets.view()))
    }

    /// Stores the offsets, clamped. An offset that decreases or passes the number of items raises a
    /// fault.
    fn clamped_offsets(&self, given: &AnyView, count: &ItemCount, clamp: Clamp) -> Result<AnyView> {
        if given.bound() == 0 {
            return Err(Error::InvalidArgument("segments need at least one offset".into()));
        }
        let given = given.cast(&[Kind::U64]);
        let numbered = AnyView::zip([&AnyView::counter(0usize, given.bound()), &given])?;
        let offsets = given.typed::<u64>();
        let items = count.view().typed::<()>();
        let checked = functor!([offsets: [u64], items: [()]] |i: usize, offset: u64| {
            require_segments(offsets[i.saturating_sub(1)] <= offset && offset <= items.len() as u64);
            offset.min(items.len() as u64)
        });
        let within_items = numbered.transform(checked)?;
        let stored = match clamp {
            Clamp::ToItems => self.store(&within_items)?,
            Clamp::Ascending => {
                let maximum = Functor::<(u64, u64)>::erase_functor(&Maximum)?;
                self.monotone_scan(&within_items, &maximum)?
            }
        };
        Ok(stored.clip(&given))
    }

    /// The head flags of the segments, stored in a bitmap. The heads are item 0 and the item at
    /// each offset, so the items before the first segment form a run, and so do the items after the
    /// last.
    pub(crate) fn segment_heads(&self, bounds: &SegmentBounds) -> Result<AnyView> {
        let len = bounds.items.bound();
        let words = self.zeroed_words(len / 32 + 1)?;
        let bitmap = AnyView::new(Extent::Exact(len), [Kind::Bool], move |args| {
            Plan::new(Bitmap { words: words.slot(args), len: args.length(len) })
        });
        let heads = bitmap.clip(bounds.items.view());

        let starts = AnyView::constant(0u64, 1).chain(&bounds.offsets)?;
        let items = bounds.items.view().typed::<()>();
        let is_inside =
            starts.transform(functor!([items: [()]] |start: u64| start < items.len() as u64))?;
        self.copy(
            &AnyView::constant(true, starts.bound()),
            &heads.permute(&starts).masked(&is_inside)?,
        )?;
        Ok(heads)
    }
}
