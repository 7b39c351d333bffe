//! How numbers are divided among the bins of a histogram.

use std::ops::{Bound, RangeBounds};

use half::{bf16, f16};
use impel_core::{Error, Number, RadixKey, Result};
use impel_kernels::unit::math::{high_product, scale_by_fraction};
use impel_kernels::unit::require;
use impel_views::{Ascending, Sequence, View, constant, discard};

use crate::Device;
use crate::algorithms::{Clip, Span, Typed, bound};
use crate::kernel::{radix_key, upper_bound};
use crate::prelude::functor;
use crate::random::closed;

/// The bin of an item that is not counted.
const NONE: u32 = u32::MAX;

/// The bins of a histogram of `T`: [`even_bins`] or [`edges`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not give bins for `{T}`",
    note = "pass `even_bins(low..high, count)` or `edges(view)`, with the type of the items"
)]
pub trait Bins<T> {
    /// Checks the bins, and gives a view that has an item for each.
    #[doc(hidden)]
    fn checked(&self, device: &Device) -> Result<impl View>;

    /// The bin of each item, or a number past the last.
    #[doc(hidden)]
    fn assign(&self, items: impl View<Item = T>) -> Result<impl View<Item = u32>>;
}

/// The [`Bins`] that [`even_bins`] makes.
#[derive(Clone, Copy, Debug)]
pub struct EvenBins<T> {
    range: (Bound<T>, Bound<T>),
    count: usize,
}

/// `count` bins that share `range` evenly.
///
/// Item `x` is in bin `(x - low) * count / width`, rounded down. That is exact for integers, whose
/// `width` is how many the range has. Floats round at each step, and `low..=high` puts `high` in the
/// last bin. An empty range or no bins is an error, and so is a range of floats with no finite
/// `width * count`.
pub fn even_bins<T: BinNumber>(range: impl RangeBounds<T>, count: usize) -> EvenBins<T> {
    EvenBins { range: (range.start_bound().cloned(), range.end_bound().cloned()), count }
}

impl<T: BinNumber> Bins<T> for EvenBins<T> {
    fn checked(&self, _: &Device) -> Result<impl View> {
        Ok(constant((), self.count))
    }

    fn assign(&self, items: impl View<Item = T>) -> Result<impl View<Item = u32>> {
        let why = "even bins need a count above zero, and a range that is not empty and has a finite width";
        let bins = (self.count > 0).then(|| T::assign(*self, items)).flatten();
        bins.ok_or_else(|| Error::InvalidArgument(why.into()))
    }
}

/// What [`even_bins`] can divide: any number.
pub trait BinNumber: Number {
    #[doc(hidden)]
    fn assign(bins: EvenBins<Self>, items: impl View<Item = Self>)
    -> Option<impl View<Item = u32>>;
}

/// `count / width` as a whole part and 128 bits of a fraction, rounded up. Rounding down its product
/// with a number below `width` is then exact, as it is with half the bits if `width` fits 32.
fn ratio(count: u128, width: u128) -> (u64, u64, u64) {
    let rest = (count % width) << 64;
    let low = ((rest % width) << 64).div_ceil(width);
    ((count / width) as u64, (rest / width) as u64, low as u64)
}

macro_rules! integers {
    ($($T:ident),*) => {$(
        impl BinNumber for $T {
            fn assign(EvenBins { range, count }: EvenBins<Self>, items: impl View<Item = Self>) -> Option<impl View<Item = u32>> {
                let (first, last) = closed(range)?;
                let (whole, high, low) = ratio(count as u128, last.abs_diff(first) as u128 + 1);
                Some(items.transform(functor!([first: $T, last: $T, whole: u64, high: u64, low: u64] |x: $T| {
                    let offset = x.abs_diff(first) as u64;
                    let part = match const { size_of::<$T>() <= 4 } {
                        true => high_product(offset, high + u64::from(low != 0)),
                        false => scale_by_fraction(offset, high, low),
                    };
                    if first <= x && x <= last { (offset * whole + part) as u32 } else { NONE }
                })))
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64, usize);

macro_rules! floats {
    ($($T:ident),*) => {$(
        impl BinNumber for $T {
            fn assign(EvenBins { range, count }: EvenBins<Self>, items: impl View<Item = Self>) -> Option<impl View<Item = u32>> {
                let (Bound::Included(low) | Bound::Excluded(low), Bound::Included(high) | Bound::Excluded(high)) = range else { return None };
                let first = if range.contains(&low) { low } else { low.next_up() };
                let last = if range.contains(&high) { high } else { high.next_down() };
                let (width, scale, top) = (high - low, count as $T, count as u32 - 1);
                let bin = functor!([low: $T, first: $T, last: $T, width: $T, scale: $T, top: u32] |x: $T| {
                    if first <= x && x <= last { (((x - low) * scale / width) as u32).min(top) } else { NONE }
                });
                (width > 0.0 && (width * scale).is_finite()).then(|| items.transform(bin))
            }
        }
    )*};
}

floats!(f32, f64);

macro_rules! halves {
    ($($T:ident),*) => {$(
        impl BinNumber for $T {
            fn assign(EvenBins { range, count }: EvenBins<Self>, items: impl View<Item = Self>) -> Option<impl View<Item = u32>> {
                let range = (range.0.map(Self::to_f32), range.1.map(Self::to_f32));
                f32::assign(EvenBins { range, count }, items.transform(functor!(|x: $T| x.to_f32())))
            }
        }
    )*};
}

halves!(f16, bf16);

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
    fn checked(&self, device: &Device) -> Result<impl View> {
        if bound(&self.0)? == 0 {
            return Err(Error::InvalidArgument("a histogram needs at least one edge".into()));
        }
        let highs = (&self.0).slice(1..);
        let lows = Typed::<T, _>::new(Clip(&self.0, Span(&highs)));
        let check = functor!(|low: T, high: T| require(radix_key(low) <= radix_key(high)));
        device.copy((lows, highs).transform(check), discard())?;
        Ok(highs)
    }

    fn assign(&self, items: impl View<Item = T>) -> Result<impl View<Item = u32>> {
        let edges = &self.0;
        Ok(items
            .transform(functor!([edges: [T]] |x: T| upper_bound(edges, x, Ascending) as u32 - 1)))
    }
}
