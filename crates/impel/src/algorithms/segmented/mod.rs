//! Algorithms that treat each segment of the items alone.

mod fold;
mod sample;
mod search;
mod select;
mod sort;

use impel_core::{Error, Integer, Result};
use impel_primitives::{Division, Segmentation};
use impel_views::{AnyView, View, erase};

use super::{Rank, check_count};

/// How items are divided into segments: [`rows`], [`along`] an axis, [`offsets`] or [`spans`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not give segments",
    note = "pass `rows(width)`, `along(&shape, axis)`, `offsets(view)` or `spans(starts, ends)`"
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
/// `width` is above zero and divides the number of items. If only the device knows that number, the error comes at the
/// next wait, and the whole rows have been done.
pub fn rows(width: usize) -> Rows {
    Rows(width)
}

impl Segments for Rows {
    fn division(&self) -> Result<Division> {
        Ok(Division::Rows(self.0))
    }
}

/// The [`Segments`] that [`along`] makes.
#[derive(Clone, Copy, Debug)]
pub struct Along {
    axis: usize,
    rank: usize,
    /// The sizes before the axis, of the axis and after it, or `None` if a product overflows.
    sizes: Option<[usize; 3]>,
}

/// The lines along one `axis` of a row-major tensor of this `shape`. Results are in the tensor's own
/// order: they form a tensor whose axis has as many items as a segment has results.
///
/// It is an error unless `axis` is below the number of axes, and the shape has as many items as the
/// view. If only the device knows the view's length, that error comes at the next wait.
/// An axis of size zero gives empty segments, which are then treated as [`offsets`] are.
///
/// ```
/// # use impel::prelude::*;
/// # let gpu = Device::open()?;
/// let column_sums = gpu.segmented_reduce(counter(0u32, 6), along(&[2, 3], 0), 0, Plus)?;
/// assert_eq!(column_sums.to_vec()?, [3, 5, 7]);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias = "axis", alias = "dim")]
pub fn along(shape: &[usize], axis: usize) -> Along {
    let product =
        |sizes: &[usize]| sizes.iter().try_fold(1usize, |all, &size| all.checked_mul(size));
    let sizes = || {
        let sizes = [product(shape.get(..axis)?)?, *shape.get(axis)?, product(&shape[axis + 1..])?];
        product(&sizes.map(|size| size.max(1))).map(|_| sizes)
    };
    Along { axis, rank: shape.len(), sizes: sizes() }
}

impl Segments for Along {
    fn division(&self) -> Result<Division> {
        let Self { axis, rank, sizes } = *self;
        if axis >= rank {
            return Err(Error::InvalidArgument(format!(
                "a shape of {rank} axes has no axis {axis}"
            )));
        }
        let too_large =
            || Error::InvalidArgument("a shape has more items than `usize` can count".into());
        sizes.map(Division::Along).ok_or_else(too_large)
    }
}

/// The [`Segments`] that [`spans`] makes.
#[derive(Clone, Copy, Debug)]
pub struct Spans<S, E>(S, E);

/// Segment `i` has the items from `starts[i]` up to `ends[i]`. Spans may come in any order, and may
/// leave gaps. They may overlap, except in a scan, a sort or an argsort, which write a result at each
/// item's own position, and as the segments of needles.
///
/// A span that ends before it starts or past the items, and an overlap where none may be, is cut to
/// fit, and the next wait returns [`Error::BadSegments`].
///
/// ```
/// # use impel::prelude::*;
/// # let gpu = Device::open()?;
/// let windows = spans(counter(0u32, 3), counter(3u32, 3));
/// let sums = gpu.segmented_reduce(&gpu.upload(&[1u32, 2, 3, 4, 5])?, windows, 0, Plus)?;
/// assert_eq!(sums.to_vec()?, [6, 9, 12]);
/// # Ok::<(), impel::Error>(())
/// ```
pub fn spans<S: View<Item: Integer>, E: View<Item: Integer>>(starts: S, ends: E) -> Spans<S, E> {
    Spans(starts, ends)
}

impl<S: View, E: View> Segments for Spans<S, E> {
    fn division(&self) -> Result<Division> {
        erase(&(&self.0, &self.1)).map(Division::Spans)
    }
}

/// Checks the `division` of `items`, and that `R` can count the items of each segment.
fn ranked<R: Rank>(division: Division, items: &AnyView) -> Result<Segmentation> {
    let segments = Segmentation::new(division, items)?;
    check_count::<R>(segments.longest(items)).map(|()| segments)
}
