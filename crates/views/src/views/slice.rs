use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use impel_core::{Args, Error, Extent, Result};

use crate::{Bind, Counts, Node, Plan, Port, Position, Sequence, Sink, View, ViewMut};

/// One end of a slice: a `usize` or a `&Count`.
pub trait Endpoint: Copy {
    /// Its value, unless only the device knows that and `counts` forbids waiting.
    fn known(self, counts: Counts) -> Result<Option<usize>>;
    /// Adds it to a launch.
    fn position(self, args: &mut Args) -> Result<Position>;
}

impl Endpoint for usize {
    fn known(self, _: Counts) -> Result<Option<usize>> {
        Ok(Some(self))
    }

    fn position(self, args: &mut Args) -> Result<Position> {
        Ok(Position::Fixed(args.length(self)))
    }
}

/// A range that a view can be sliced by: any range of `usize`, or a half-open one of `&Count`.
pub trait SliceRange {
    #[doc(hidden)]
    type Endpoint: Endpoint;
    /// The first position, and the one after the last.
    #[doc(hidden)]
    fn ends(self) -> [Option<Self::Endpoint>; 2];
}

macro_rules! ranges {
    ($([$($E:ident)?] $Range:ty => $Endpoint:ty, |$range:pat_param| $ends:expr;)*) => {$(
        impl<$($E: Endpoint)?> SliceRange for $Range {
            type Endpoint = $Endpoint;

            fn ends(self) -> [Option<$Endpoint>; 2] {
                let $range = self;
                $ends
            }
        }
    )*};
}

ranges! {
    [E] Range<E> => E, |range| [Some(range.start), Some(range.end)];
    [E] RangeFrom<E> => E, |range| [Some(range.start), None];
    [E] RangeTo<E> => E, |range| [None, Some(range.end)];
    [] RangeFull => usize, |_| [None, None];
    [] RangeInclusive<usize> => usize, |range| [Some(*range.start()), Some(range.end().saturating_add(1))];
    [] RangeToInclusive<usize> => usize, |range| [None, Some(range.end.saturating_add(1))];
}

/// The view that [`Sequence::slice`] and [`Sequence::slice_mut`] make.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Slice<V, E = usize> {
    view: V,
    ends: [Option<E>; 2],
}

impl<V, E: Endpoint> Slice<V, E> {
    pub(crate) fn new(view: V, range: impl SliceRange<Endpoint = E>) -> Self {
        Self { view, ends: range.ends() }
    }

    /// An end's value: `default` if it is open, and `None` if the host cannot know it.
    fn end(&self, which: usize, default: usize, counts: Counts) -> Result<Option<usize>> {
        self.ends[which].map_or(Ok(Some(default)), |end| end.known(counts))
    }
}

impl<V: Sequence, E: Endpoint> Sequence for Slice<V, E> {
    type Item = V::Item;
}

impl<V: View, E: Endpoint> View for Slice<V, E> {
    fn fetch(&self, index: usize) -> Result<V::Item> {
        self.view.fetch(self.end(0, 0, Counts::Read)?.unwrap_or(0) + index)
    }
}

impl<V: Sink, E: Endpoint> Sink for Slice<V, E> {}
impl<V: ViewMut, E: Endpoint> ViewMut for Slice<V, E> {}

impl<V: Bind, E: Endpoint> Bind for Slice<V, E> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        let whole = self.view.extent(counts)?;
        let len = whole.bound();
        let (Some(start), Some(end)) = (self.end(0, 0, counts)?, self.end(1, len, counts)?) else {
            return Ok(Extent::Counted(len));
        };
        if start > end || end > len {
            return Err(Error::bad_range(start, end, len));
        }
        Ok(match (whole, self.ends[1]) {
            (Extent::Endless(stored), None) => Extent::Endless(stored.saturating_sub(start)),
            (Extent::Endless(_), Some(_)) => Extent::Exact(end - start),
            _ => whole.map(|_| end - start),
        })
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        let view = self.view.bind(args)?;
        let [start, end] = self.ends.map(|end| end.map(|end| end.position(args)).transpose());
        let counted = matches!(self.extent(Counts::Unread)?, Extent::Counted(_));
        Ok(Plan::new(SliceNode { view, start: start?, end: end?, counted }))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct SliceNode {
    view: Plan,
    start: Option<Position>,
    end: Option<Position>,
    counted: bool,
}

impl Node for SliceNode {
    fn open(&self) -> Port {
        let view = self.view.open();
        let start = self.start.map_or(0.into(), Position::get);
        let end = self.end.map_or(view.len, Position::get);
        match self.counted {
            true => view.slice_checked(start, end),
            false => view.remap(end - start, move |i| i + start),
        }
    }
}
