//! Algorithms that treat each segment of the items alone.

mod fold;
mod sort;
mod sort_classes;

use impel_core::{Args, Error, Extent, Integer, Kind, Result};
use impel_kernels::unit::{Bitmap, require_segments};
use impel_runtime::{Column, DeviceVec};
use impel_views::{Bind, Counts, Maximum, Plan, Sequence, View, constant, counter};

use super::{Cast, Clip, Derived, Span, Typed, bound};
use crate::Device;
use crate::prelude::functor;

/// How items are divided into consecutive segments: [`offsets`] or [`rows`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not give segments",
    note = "pass `offsets(view)` or `rows(width)`"
)]
pub trait Segments {
    #[doc(hidden)]
    fn division(&self) -> Division<'_>;
}

pub enum Division<'a> {
    Offsets(&'a dyn Bind),
    Rows(usize),
}

/// The [`Segments`] that [`offsets`] makes.
#[derive(Clone, Copy, Debug)]
pub struct Offsets<V>(V);

/// One segment fewer than there are `offsets`: segment `i` has the items from `offsets[i]` up to
/// `offsets[i + 1]`, as in a CSR matrix. Segments may be empty, and need not cover all the items.
///
/// No offsets is an error. Offsets that decrease or pass the end are cut to fit, so that no item is
/// lost, and the next wait returns [`Error::BadSegments`].
pub fn offsets<V: View<Item: Integer>>(offsets: V) -> Offsets<V> {
    Offsets(offsets)
}

impl<V: View> Segments for Offsets<V> {
    fn division(&self) -> Division<'_> {
        Division::Offsets(&self.0)
    }
}

/// The [`Segments`] that [`rows`] makes.
#[derive(Clone, Copy, Debug)]
pub struct Rows(usize);

/// Segments of `width` items each, as in a matrix that is stored row by row. It is an error unless
/// `width` is above zero and divides the number of items.
pub fn rows(width: usize) -> Rows {
    Rows(width)
}

impl Segments for Rows {
    fn division(&self) -> Division<'_> {
        Division::Rows(self.0)
    }
}

/// Segments that are known to lie in order within their items.
pub struct Bounds<'a> {
    items: Span<'a>,
    division: Division<'a>,
    /// Where each segment starts, and where the last ends. It may have room for more.
    stored: DeviceVec<u64>,
}

/// Has one item more than there are segments.
impl Bind for Bounds<'_> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        self.with_view(|view| view.extent(counts))
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        self.with_view(|view| view.bind(args))
    }
}

impl Bounds<'_> {
    fn with_view<R>(&self, f: impl FnOnce(&dyn Bind) -> R) -> R {
        match self.division {
            Division::Offsets(given) => f(&Clip(&self.stored, given)),
            Division::Rows(width) => {
                f(&Clip(&self.stored, constant((), 1).chain(self.items.step_by(width))))
            }
        }
    }

    /// Where each segment starts and ends.
    fn ranges(&self) -> impl View<Item = (u64, u64)> + Copy {
        let ends = Typed::<u64, _>::new(self).slice(1..);
        (Typed::new(Clip(self, ends)), ends)
    }

    /// The least and the most items that a segment can have, as far as the host knows.
    fn lengths(&self) -> Result<(usize, usize)> {
        Ok(match (&self.division, self.items.extent(Counts::Unread)?) {
            (&Division::Rows(width), Extent::Exact(_)) => (width, width),
            (_, extent) => (0, extent.bound()),
        })
    }
}

/// The view of whether a segment starts or ends before each item.
struct Heads<'a> {
    items: Span<'a>,
    words: Column,
}

impl Bind for Heads<'_> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        self.items.extent(counts)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        let bitmap = |args: &mut Args| {
            Ok(Plan::new(Bitmap {
                words: self.words.slot(args)?,
                len: args.length(bound(&self.items)?),
            }))
        };
        Clip(Derived { like: &self.items, plan: &bitmap }, self.items).bind(args)
    }
}

impl Device {
    fn bounds<'a>(&self, segments: &'a dyn Segments, items: &'a dyn Bind) -> Result<Bounds<'a>> {
        let (division, items) = (segments.division(), Span(items));
        let stored = match (&division, items.extent(Counts::Unread)?) {
            (&Division::Offsets(given), _) => self.mended_offsets(given, items)?,
            (Division::Rows(0), _) => {
                return Err(Error::InvalidArgument("rows need a width of at least 1".into()));
            }
            (&Division::Rows(width), Extent::Exact(len)) if len % width != 0 => {
                return Err(Error::InvalidArgument(format!(
                    "{len} items are not whole rows of {width}"
                )));
            }
            (&Division::Rows(width), _) => {
                let start = functor!([items: [()], width: usize] |row: usize| {
                    require_segments(items.len().is_multiple_of(width));
                    (row * width).min(items.len()) as u64
                });
                self.collect(counter(0, bound(&items)?.div_ceil(width) + 1).transform(start))?
            }
        };
        Ok(Bounds { items, division, stored })
    }

    fn mended_offsets(&self, given: &dyn Bind, items: Span) -> Result<DeviceVec<u64>> {
        if bound(given)? == 0 {
            return Err(Error::InvalidArgument("segments need at least one offset".into()));
        }
        let (given, mut stored) =
            (Typed::<u64, _>::new(Cast(given, Kind::U64)), self.scratch(bound(given)?)?);
        let checked = functor!([given: [u64], items: [()]] |i: usize, offset: u64| {
            require_segments(given[i.saturating_sub(1)] <= offset && offset <= items.len() as u64);
            offset.min(items.len() as u64)
        });
        self.inclusive_scan_into(
            (counter(0, stored.len()), given).transform(checked),
            Maximum,
            &mut stored,
        )?;
        Ok(stored)
    }

    fn heads<'a>(&self, bounds: &Bounds<'a>) -> Result<Heads<'a>> {
        let len = bound(&bounds.items)?;
        let heads = Heads {
            items: bounds.items,
            words: Column::zeroed_words(&self.context, len / 32 + 1)?,
        };
        let starts = constant(0, 1).chain(Typed::<u64, _>::new(bounds));
        let items = bounds.items;
        let inside =
            starts.transform(functor!([items: [()]] |start: u64| start < items.len() as u64));
        self.fill(true, Typed::new(&heads).permute(starts).masked(inside))?;
        Ok(heads)
    }
}
