//! The algorithms, one family to a file.
//!
//! A public method holds its types, its docs and its checks. Either it calls another public method
//! on an adapted view, or it erases its arguments and hands them to a primitive. `#[calls]` submits
//! all of a method's commands together.

mod assign;
mod cdf;
mod compact;
mod expand;
mod extrema;
mod find;
mod gather_rows;
mod histogram;
mod index;
mod logic;
mod map;
mod merge;
mod partition;
mod reduce;
mod runs;
mod sample;
mod scan;
mod scan_by_key;
mod scatter_reduce;
mod search;
mod segmented;
mod select;
mod sets;
mod sort;

use impel_core::{Error, Integer, Kind, RadixKey, Result};
use impel_primitives::InnerViews;
use impel_views::{AnyView, Condition, Functor, View, erase};

pub use histogram::{BinNumber, Bins, Edges, EvenBins, edges, even_bins};
pub use index::SearchIndex;
pub use segmented::{Along, Offsets, Rows, Segments, Spans, along, offsets, rows, spans};

use crate::kernel::radix_key;
use crate::prelude::functor;

mod sealed {
    pub trait Sealed {}
}

/// A type that can take a position or a count from an algorithm: `u32`, `i32`, `u64`, `i64` or
/// `usize`. A call whose input is too long for the type is an error.
///
/// ```
/// # use impel::prelude::*;
/// # let gpu = Device::open()?;
/// let mut positions = gpu.zeros::<i64>(3)?;
/// gpu.argsort_into(&gpu.upload(&[0.5f32, 2.0, 1.0])?, Descending, &mut positions)?;
/// assert_eq!(positions.to_vec()?, [1, 2, 0]);
/// # Ok::<(), impel::Error>(())
/// ```
pub trait Rank: Integer + sealed::Sealed {}

macro_rules! ranks {
    ($($T:ty),*) => {$(
        impl sealed::Sealed for $T {}
        impl Rank for $T {}
    )*};
}
ranks!(u32, i32, u64, i64, usize);

/// Checks that `R` can number `len` items, from zero.
fn check_positions<R: Rank>(len: usize) -> Result<()> {
    match R::KIND {
        Kind::U32 => Error::check_limit("items to number with `u32`", len as u64, 1 << 32),
        Kind::I32 => Error::check_limit("items to number with `i32`", len as u64, 1 << 31),
        // `erase` keeps every length below 2^63.
        _ => Ok(()),
    }
}

/// Checks that `R` can count `len` items.
fn check_count<R: Rank>(len: usize) -> Result<()> {
    match R::KIND {
        Kind::U32 => Error::check_u32_count(len),
        Kind::I32 => Error::check_limit("items to count with `i32`", len as u64, i32::MAX as u64),
        _ => Ok(()),
    }
}

/// The view of whether `condition` holds for each item. It checks that there is a flag for each
/// item.
fn checked_flags<V: View, M>(items: V, condition: impl Condition<V::Item, M>) -> Result<AnyView> {
    let flags = erase(&condition.flags(&items))?;
    AnyView::zip([erase(&items)?.item_count().view(), &flags])
}

#[impel::functor]
fn not(flag: bool) -> bool {
    !flag
}

/// Whether two items are equal, as they are in a sort.
#[impel::functor]
fn same<T: RadixKey>(a: T, b: T) -> bool {
    radix_key(a) == radix_key(b)
}

/// Whether an item is the [`same`] as `value`.
fn equals<T: RadixKey>(value: T) -> impl Functor<T, Output = bool> {
    functor!([value: T] |item: T| same(item, value))
}
