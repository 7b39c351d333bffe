//! The algorithms, one family to a file.
//!
//! A public method is another with a view or two, or it erases its types and calls a function that
//! is not generic. That one checks the arguments, plans the launches and queues them.

mod assign;
mod carry;
mod cdf;
mod compact;
mod erased;
mod expand;
mod extrema;
mod find;
mod histogram;
mod index;
mod logic;
mod map;
mod merge;
mod merge_sort;
mod partition;
mod radix;
mod reduce;
mod runs;
mod sample;
mod scan;
mod scan_by_key;
mod scatter_reduce;
mod search;
mod search_aids;
mod segmented;
mod select;
mod sets;
mod sort;
mod sort_order;

pub(crate) use erased::bound;
use erased::{BindPlan, Cast, Clip, Counted, Derived, Span, Typed, untyped};
use impel_core::{Error, Integer, Kind, RadixKey, Result};
use impel_views::Functor;

pub use histogram::{BinNumber, Bins, Edges, EvenBins, edges, even_bins};
pub use index::SearchIndex;
pub use segmented::{Offsets, Rows, Segments, offsets, rows};

use crate::kernel::radix_key;
use crate::prelude::functor;

mod sealed {
    pub trait Sealed {}
}

/// A type that can take a position or a count from an algorithm: `u32`, `u64` or `usize`.
pub trait Rank: Integer + sealed::Sealed {}

macro_rules! ranks {
    ($($T:ty),*) => {$(
        impl sealed::Sealed for $T {}
        impl Rank for $T {}
    )*};
}
ranks!(u32, u64, usize);

/// Checks that `R` can number `len` items, from zero.
fn check_positions<R: Rank>(len: usize) -> Result<()> {
    let limit = if R::KIND == Kind::U32 { 1 << 32 } else { u64::MAX };
    Error::check_limit("items to number with `u32`", len as u64, limit)
}

/// Checks that `R` can count `len` items.
fn check_count<R: Rank>(len: usize) -> Result<()> {
    let limit = if R::KIND == Kind::U32 { u32::MAX.into() } else { u64::MAX };
    Error::check_limit("items to count with `u32`", len as u64, limit)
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
