//! Algorithms that treat each segment of the items alone.

mod fold;
mod sort;

use impel_core::{Integer, Result};
use impel_primitives::{Clamp, Division, SegmentBounds};
use impel_views::{AnyView, View, erase};

use crate::Device;

/// How items are divided into consecutive segments: [`offsets`] or [`rows`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not give segments",
    note = "pass `offsets(view)` or `rows(width)`"
)]
pub trait Segments {
    #[doc(hidden)]
    fn division(&self) -> Result<Division>;
}

/// The [`Segments`] that [`offsets`] makes.
#[derive(Clone, Copy, Debug)]
pub struct Offsets<V>(V);

/// One segment fewer than there are `offsets`: segment `i` has the items from `offsets[i]` up to
/// `offsets[i + 1]`, as in a CSR matrix. Segments may be empty, and need not cover all the items.
///
/// No offsets is an error. Offsets that decrease or pass the end are cut to fit, so that no item is
/// lost, and the next wait returns [`Error::BadSegments`](crate::Error::BadSegments).
pub fn offsets<V: View<Item: Integer>>(offsets: V) -> Offsets<V> {
    Offsets(offsets)
}

impl<V: View> Segments for Offsets<V> {
    fn division(&self) -> Result<Division> {
        erase(&self.0).map(Division::Offsets)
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
    fn division(&self) -> Result<Division> {
        Ok(Division::Rows(self.0))
    }
}

impl Device {
    fn bounds(
        &self,
        segments: &dyn Segments,
        items: &AnyView,
        clamp: Clamp,
    ) -> Result<SegmentBounds> {
        self.primitives.bounds(segments.division()?, items, clamp)
    }
}
