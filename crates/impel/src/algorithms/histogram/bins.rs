//! How numbers are divided among the bins of a histogram.

use std::ops::{Bound, RangeBounds};

use impel_core::{Error, RadixKey, Result};
use impel_kernels::unit::require;
use impel_primitives::InnerViews;
use impel_views::{AnyView, Ascending, View, erase};

use super::BinNumber;
use crate::Device;
use crate::kernel::{radix_key, upper_bound};
use crate::prelude::functor;

/// The bins of a histogram of `T`: [`even_bins`] or [`edges`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not give bins for `{T}`",
    note = "pass `even_bins(low..high, count)` or `edges(view)`, with the type of the items"
)]
pub trait Bins<T> {
    /// Checks the bins, and gives a view that has an item for each.
    #[doc(hidden)]
    fn checked(&self, device: &Device) -> Result<AnyView>;

    /// The bin of each item, or a number past the last.
    #[doc(hidden)]
    fn assign(&self, items: impl View<Item = T>) -> Result<impl View<Item = u32>>;
}

/// The [`Bins`] that [`even_bins`] makes.
#[derive(Clone, Copy, Debug)]
pub struct EvenBins<T> {
    pub(super) range: (Bound<T>, Bound<T>),
    pub(super) count: usize,
}

/// `count` bins that share `range` evenly.
///
/// Item `x` is in bin `(x - low) * count / width`, rounded down. No step of that is rounded, so an
/// item on an edge is in the bin above. For integers, `width` is how many the range has. For floats,
/// `low..=high` puts `high` in the last bin. An empty range or no bins is an error, and so is a range
/// of floats with no finite `width * count`.
pub fn even_bins<T: BinNumber>(range: impl RangeBounds<T>, count: usize) -> EvenBins<T> {
    EvenBins { range: (range.start_bound().cloned(), range.end_bound().cloned()), count }
}

impl<T: BinNumber> Bins<T> for EvenBins<T> {
    fn checked(&self, _: &Device) -> Result<AnyView> {
        Error::check_limit("bins", self.count as u64, u32::MAX.into())?;
        Ok(AnyView::constant((), self.count))
    }

    fn assign(&self, items: impl View<Item = T>) -> Result<impl View<Item = u32>> {
        let why = "even bins need a count above zero, and a range that is not empty and has a finite width";
        let bins = (self.count > 0).then(|| T::assign(*self, items)).flatten();
        bins.ok_or_else(|| Error::InvalidArgument(why.into()))
    }
}

/// The [`Bins`] that [`edges`] makes.
#[derive(Clone, Copy, Debug)]
pub struct Edges<V>(V);

/// One bin fewer than there are `edges`: bin `i` has the items from `edges[i]` up to but not
/// including `edges[i + 1]`, in the order of a sort.
///
/// No edges is an error. Edges that decrease are [`Error::OutOfDomain`] at the next wait.
pub fn edges<V: View<Item: RadixKey>>(edges: V) -> Edges<V> {
    Edges(edges)
}

impl<T: RadixKey, V: View<Item = T>> Bins<T> for Edges<V> {
    fn checked(&self, device: &Device) -> Result<AnyView> {
        let edges = erase(&self.0)?;
        if edges.bound() == 0 {
            return Err(Error::InvalidArgument("a histogram needs at least one edge".into()));
        }
        let highs = edges.slice(1..)?;
        let pairs = AnyView::zip([&edges.clip(&highs), &highs])?;
        let check = functor!(|low: T, high: T| require(radix_key(low) <= radix_key(high)));
        device.primitives.copy(&pairs.transform(check)?, &AnyView::discard(&[]))?;
        Ok(highs)
    }

    fn assign(&self, items: impl View<Item = T>) -> Result<impl View<Item = u32>> {
        let edges = &self.0;
        Ok(items
            .transform(functor!([edges: [T]] |x: T| upper_bound(edges, x, Ascending) as u32 - 1)))
    }
}
