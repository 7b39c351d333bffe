//! How items are divided into segments, and the checks of that.

use impel_core::{Error, Extent, Kind, Result};
use impel_kernels::unit::require_segments;
use impel_kernels::views::IfSized;
use impel_macros::functor;
use impel_views::{AnyView, Plan};

use super::Axis;
use crate::{InnerViews, ItemCount};

/// How a caller divides items into segments. Nothing here has been checked.
pub enum Division {
    /// At these offsets, which are integers.
    Offsets(AnyView),
    /// Into these spans, which are pairs of integers: a start and an end.
    Spans(AnyView),
    /// Into rows of this width.
    Rows(usize),
    /// Along the middle axis of a tensor of this shape, whose products do not overflow.
    Along([usize; 3]),
}

impl Division {
    /// `output`, as a sink that takes no write if the device finds that `items` do not have this shape.
    pub fn guard(&self, items: &AnyView, output: &AnyView) -> AnyView {
        let (Self::Along(shape), Extent::Counted(_)) = (self, items.extent()) else {
            return output.clone();
        };
        let size = shape.iter().product();
        let items = items.item_count();
        output.adapt(move |sink, args| {
            Plan::new(IfSized { sink, items: items.bind(args), size: args.length(size) })
        })
    }
}

/// Segments that have passed the host's checks. Their views check the rest whenever they are read: a
/// mistake raises a fault, and gives a segment that is cut to lie within the items.
#[derive(Clone)]
pub enum Segmentation {
    /// Equal segments.
    Equal(Axis),
    /// Consecutive segments.
    Offsets {
        /// The start of each segment, and then the end of the last, as `u64`s.
        offsets: AnyView,
        /// The start and the end of each segment, as `(u64, u64)`.
        ranges: AnyView,
    },
    /// Segments in any order, which may overlap: the start and the end of each, as `(u64, u64)`.
    Spans(AnyView),
}

impl Segmentation {
    /// Checks the segments of `items`.
    pub fn new(division: Division, items: &AnyView) -> Result<Self> {
        let count = items.item_count();
        match division {
            Division::Offsets(given) => Self::at_offsets(&given, &count),
            Division::Spans(given) => {
                checked_ranges(&given.cast(&[Kind::U64; 2]), &count).map(Self::Spans)
            }
            Division::Rows(width) => Axis::rows(&count, width).map(Self::Equal),
            Division::Along(shape) => Self::along(shape, &count),
        }
    }

    fn at_offsets(given: &AnyView, items: &ItemCount) -> Result<Self> {
        if given.bound() == 0 {
            return Err(Error::InvalidArgument("segments need at least one offset".into()));
        }
        let offsets = checked_offsets(&given.cast(&[Kind::U64]), items)?;
        let ends = offsets.slice(1..)?;
        let ordered = functor!(|start: u64, end: u64| (start, end.max(start)));
        let ranges = AnyView::zip([offsets.clip(&ends), ends])?.transform(ordered)?;
        Ok(Self::Offsets { offsets, ranges })
    }

    fn along([outer, len, stride]: [usize; 3], items: &ItemCount) -> Result<Self> {
        let size = outer * len * stride;
        let fits = match items.view().extent() {
            Extent::Exact(len) => len == size,
            extent => extent.bound() >= size,
        };
        if !fits {
            let len = items.bound();
            return Err(Error::InvalidArgument(format!(
                "a shape of {size} items does not match {len} items"
            )));
        }
        match (outer * stride, len) {
            (0, _) => Ok(Self::Equal(Axis::of(items, len.clamp(1, items.bound() + 1), 1, Some(0)))),
            (segments, 0) => {
                Error::check_limit("segments in one call", segments as u64, 1 << 60)?;
                let given = items.view().typed::<()>();
                let start = functor!([given: [()]] |(): ()| {
                    require_segments(given.len() == 0);
                    0u64
                });
                Self::at_offsets(&AnyView::constant((), segments + 1).transform(start)?, items)
            }
            _ => Ok(Self::Equal(Axis::of(items, len, stride, Some(outer)))),
        }
    }

    /// How many segments there are.
    pub fn count(&self) -> ItemCount {
        match self {
            Self::Equal(axis) => axis.count(),
            Self::Offsets { ranges, .. } | Self::Spans(ranges) => ranges.item_count(),
        }
    }

    /// The most items that a segment of `items` can have, as far as the host knows.
    pub fn longest(&self, items: &AnyView) -> usize {
        match self {
            Self::Equal(axis) => axis.len.min(items.bound()),
            _ => items.bound(),
        }
    }

    /// The distance between a segment's items.
    pub(crate) fn stride(&self) -> usize {
        if let Self::Equal(axis) = self { axis.stride } else { 1 }
    }

    /// The position of each segment's first item, as a `u64`.
    pub(crate) fn starts(&self) -> Result<AnyView> {
        match self {
            Self::Equal(axis) => axis.starts(),
            _ => self.ranges().transform(functor!(|start: u64, _: u64| start)),
        }
    }

    /// `items`, arranged so that each segment is a range.
    pub(crate) fn as_ranges(&self, items: &AnyView) -> AnyView {
        if let Self::Equal(axis) = self { axis.as_rows(items) } else { items.clone() }
    }

    /// The start and the end of each segment in [`Self::as_ranges`], as `(u64, u64)`.
    pub(crate) fn ranges(&self) -> AnyView {
        match self {
            Self::Equal(axis) => axis.ranges(),
            Self::Offsets { ranges, .. } | Self::Spans(ranges) => ranges.clone(),
        }
    }

    /// `output` as a sink of `each` results for one segment after another. Results along an axis
    /// form a tensor that has `each` items along that axis.
    pub(crate) fn as_results(&self, each: usize, output: &AnyView) -> AnyView {
        match self {
            Self::Equal(axis) if each > 1 => axis.with_len(each).as_rows(output),
            _ => output.clone(),
        }
    }
}

/// The `u64` offsets in `given`, cut to the number of `items`. An offset that decreases or passes that
/// number raises a fault.
pub(super) fn checked_offsets(given: &AnyView, items: &ItemCount) -> Result<AnyView> {
    let numbered = AnyView::zip([&AnyView::counter(0u64, given.bound()), given])?;
    let offsets = given.typed::<u64>();
    let items = items.view().typed::<()>();
    numbered.transform(functor!([offsets: [u64], items: [()]] |i: u64, offset: u64| {
        require_segments(offsets[i.saturating_sub(1)] <= offset && offset <= items.len() as u64);
        offset.min(items.len() as u64)
    }))
}

/// The pairs of `u64`s in `given`, cut to ranges of `items`. A pair that needs cutting raises a fault.
fn checked_ranges(given: &AnyView, items: &ItemCount) -> Result<AnyView> {
    let items = items.view().typed::<()>();
    given.transform(functor!([items: [()]] |start: u64, end: u64| {
        require_segments(start <= end && end <= items.len() as u64);
        let end = end.min(items.len() as u64);
        (start.min(end), end)
    }))
}
