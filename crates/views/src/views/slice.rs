use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use impel_core::trace::Index;
use impel_core::{Args, Error, Extent, Kind, Length, Result, Slot};

use crate::{
    AnyView, Binder, Counts, Erase, Node, PlainWords, Plan, Port, Sequence, Sink, View, ViewMut,
};

/// One end of a slice: a `usize`, a `&Count`, or a `&Scalar` of an integer.
pub trait Endpoint: Copy {
    /// Its erased form.
    fn erase_endpoint(self, counts: Counts) -> Result<AnyEndpoint>;
}

impl Endpoint for usize {
    fn erase_endpoint(self, _: Counts) -> Result<AnyEndpoint> {
        Ok(AnyEndpoint::Fixed(self))
    }
}

/// An [`Endpoint`] of either sort.
pub enum AnyEndpoint {
    /// A position that the host passes as a value.
    Fixed(usize),
    /// A position that the device reads from a buffer.
    Counted {
        /// The buffer that holds the position.
        slot: Binder<Slot>,
        /// The integer type of the position.
        kind: Kind,
        /// The position, if the host has waited for it.
        known: Option<usize>,
    },
}

impl AnyEndpoint {
    fn known(&self) -> Option<usize> {
        match *self {
            Self::Fixed(position) => Some(position),
            Self::Counted { known, .. } => known,
        }
    }

    fn bind(&self, args: &mut Args) -> EndpointPlan {
        match self {
            Self::Fixed(position) => EndpointPlan::Fixed(args.length(*position)),
            Self::Counted { slot, kind, .. } => EndpointPlan::Counted(slot.bind(args), *kind),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum EndpointPlan {
    Fixed(Length),
    Counted(Slot, Kind),
}

impl EndpointPlan {
    fn get(self) -> Index {
        match self {
            Self::Fixed(length) => length.get(),
            Self::Counted(slot, kind) => Index::saturating_from(slot.load(&[kind], 0.into())),
        }
    }
}

/// A range that a view can be sliced by: any range of `usize`, or a half-open one of `&Count` or
/// of `&Scalar`.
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
}

impl<V: Sequence, E: Endpoint> Sequence for Slice<V, E> {
    type Item = V::Item;
}

impl<V: View, E: Endpoint> View for Slice<V, E> {
    fn fetch(&self, index: usize) -> Result<V::Item> {
        let start = self.ends[0].map(|start| start.erase_endpoint(Counts::Read)).transpose()?;
        self.view.fetch(start.and_then(|start| start.known()).unwrap_or(0) + index)
    }
}

impl<V: Sink, E: Endpoint> Sink for Slice<V, E> {
    const SEAL: crate::Seal<Self> = crate::Seal::ADAPTOR;
}

impl<V: ViewMut, E: Endpoint> ViewMut for Slice<V, E> {}

impl<V: Erase, E: Endpoint> Erase for Slice<V, E> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        self.view.erase(counts)?.between(self.ends, counts)
    }
}

impl AnyView {
    /// See [`Sequence::slice`].
    pub fn slice(&self, range: impl SliceRange) -> Result<Self> {
        self.between(range.ends(), Counts::Unread)
    }

    fn between(&self, ends: [Option<impl Endpoint>; 2], counts: Counts) -> Result<Self> {
        let [start, end] = ends.map(|end| end.map(|end| end.erase_endpoint(counts)).transpose());
        self.between_erased(start?, end?)
    }

    fn between_erased(&self, start: Option<AnyEndpoint>, end: Option<AnyEndpoint>) -> Result<Self> {
        let len = self.bound();
        let has_count =
            [&start, &end].iter().any(|it| matches!(it, Some(AnyEndpoint::Counted { .. })));
        let first = start.as_ref().map_or(Some(0), AnyEndpoint::known);
        let stop = end.as_ref().map_or(Some(len), AnyEndpoint::known);
        let extent = match first.zip(stop) {
            None => Extent::Counted(len),
            Some((first, stop)) if first > stop || stop > len => {
                return Err(Error::bad_range(first, stop, len));
            }
            Some((first, stop)) => match self.extent() {
                _ if has_count => Extent::Counted(stop - first),
                Extent::Endless(stored) if end.is_none() => {
                    Extent::Endless(stored.saturating_sub(first))
                }
                Extent::Endless(_) => Extent::Exact(stop - first),
                whole => whole.map(|_| stop - first),
            },
        };
        let counted = matches!(extent, Extent::Counted(_));
        let plain_words = self.plain_words().zip(first).map(|(whole, first)| PlainWords {
            slot: whole.slot.clone(),
            start: whole.start + first,
        });
        let slice = self.adapt(move |view, args| {
            let [start, end] = [&start, &end].map(|end| end.as_ref().map(|end| end.bind(args)));
            Plan::new(SliceNode { view, start, end, counted })
        });
        Ok(slice.with_extent(extent).stored(self.is_stored()).with_plain_words(plain_words))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct SliceNode {
    view: Plan,
    start: Option<EndpointPlan>,
    end: Option<EndpointPlan>,
    counted: bool,
}

impl Node for SliceNode {
    fn open(&self) -> Port {
        let view = self.view.open();
        let start = self.start.map_or(0.into(), EndpointPlan::get);
        let end = self.end.map_or(view.len, EndpointPlan::get);
        match self.counted {
            true => view.slice_checked(start, end),
            false => view.slice(start, end - start),
        }
    }
}
