//! Which of some equally wide bins a number is in.

mod edge;

use std::ops::{Bound, RangeBounds};

use half::{bf16, f16};
use impel_core::Number;
use impel_kernels::unit::math::{high_product, scale_by_fraction};
use impel_views::View;

use self::edge::{reaches_edge_f32, reaches_edge_f64};
use super::EvenBins;
use crate::prelude::functor;
use crate::random::closed;

/// The bin of an item that is not counted.
const NONE: u32 = u32::MAX;

/// What [`even_bins`](super::even_bins) can divide: any number.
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
    ($($T:ident $reaches_edge:ident),*) => {$(
        impl BinNumber for $T {
            fn assign(EvenBins { range, count }: EvenBins<Self>, items: impl View<Item = Self>) -> Option<impl View<Item = u32>> {
                let (Bound::Included(low) | Bound::Excluded(low), Bound::Included(high) | Bound::Excluded(high)) = range else { return None };
                let first = if range.contains(&low) { low } else { low.next_up() };
                let last = if range.contains(&high) { high } else { high.next_down() };
                let width = high - low;
                let scale = count as $T / width;
                // Two estimates enclose the bin. Their margins cover seven roundings, and subnormals that the
                // device flushes. If the scale overflows, they enclose every bin.
                let (scale_down, scale_up, slack) = match (scale * 2.0).is_finite() {
                    true => (scale * (1.0 - 4.0 * $T::EPSILON), scale * (1.0 + 4.0 * $T::EPSILON), scale * (4.0 * $T::MIN_POSITIVE)),
                    false => (0.0, 0.0, $T::INFINITY),
                };
                let is_valid = width > 0.0 && (width * count as $T).is_finite();
                // The caller refuses a count that does not fit.
                let count = u32::try_from(count).unwrap_or(u32::MAX);
                let bin = functor!([low: $T, high: $T, first: $T, last: $T, scale_down: $T, scale_up: $T, slack: $T, count: u32] |x: $T| {
                    let offset = x - low;
                    let mut most = ((offset * scale_up + slack) as u32).min(count - 1);
                    let mut least = ((offset * scale_down - slack) as u32).min(most);
                    let is_counted = first <= x && x <= last;
                    // The estimates differ only beside an edge, which is then compared exactly.
                    while is_counted && least < most {
                        let edge = most - (most - least) / 2;
                        if $reaches_edge(x, low, high, edge, count) { least = edge } else { most = edge - 1 }
                    }
                    if is_counted { least } else { NONE }
                });
                is_valid.then(|| items.transform(bin))
            }
        }
    )*};
}

floats!(f32 reaches_edge_f32, f64 reaches_edge_f64);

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
