//! The algorithms, one family to a file.
//!
//! A public method is another with a view or two, or it erases its types and calls a function that
//! is not generic. That one checks the arguments, plans the launches and queues them.

mod assign;
mod carry;
mod cdf;
mod compact;
mod extrema;
mod find;
mod index;
mod logic;
mod map;
mod merge;
mod merge_sort;
mod partition;
mod radix;
mod reduce;
mod runs;
mod scan;
mod scan_by_key;
mod search;
mod sets;
mod sort;

use impel_core::{Args, Extent, Integer, RadixKey, Result};
use impel_views::{Bind, Counts, Functor, OrderPlan, Plan, Sequence, View, constant};

pub use index::SearchIndex;

use crate::kernel::radix_key;
use crate::prelude::functor;

mod sealed {
    pub trait Sealed {}
}

/// A type that can take a position from a search or an argsort: `u32`, `u64` or `usize`.
pub trait Rank: Integer + sealed::Sealed {}

macro_rules! ranks {
    ($($T:ty),*) => {$(
        impl sealed::Sealed for $T {}
        impl Rank for $T {}
    )*};
}
ranks!(u32, u64, usize);

/// An order with its item type erased.
type BindPlan<'a> = &'a dyn Fn(&mut Args) -> Result<OrderPlan>;

/// Checks a view, and gives the most items that it can have.
pub(crate) fn bound(view: &dyn Bind) -> Result<usize> {
    Ok(view.extent(Counts::Unread)?.bound())
}

/// A view's length and nothing else, for a kernel's `len`. Where the host knows it, the plan is the
/// same for every view.
#[derive(Clone, Copy)]
struct Span<'a>(&'a dyn Bind);

impl Sequence for Span<'_> {
    type Item = ();
}

impl View for Span<'_> {
    fn fetch(&self, _: usize) -> Result<()> {
        Ok(())
    }
}

impl Bind for Span<'_> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        self.0.extent(counts)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        match self.extent(Counts::Unread)? {
            Extent::Exact(len) => constant((), len).bind(args),
            _ => self.0.bind(args),
        }
    }
}

/// A view with its type erased, to which the adaptors that only move items can still be applied.
#[derive(Clone, Copy)]
struct Untyped<'a>(&'a dyn Bind);

impl Sequence for Untyped<'_> {
    type Item = ();
}

impl Bind for Untyped<'_> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        self.0.extent(counts)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        self.0.bind(args)
    }
}

/// An internal view that is as long as `like`, with the plan that `plan` makes.
struct Derived<'a> {
    like: &'a dyn Bind,
    plan: &'a dyn Fn(&mut Args) -> Result<Plan>,
}

impl Bind for Derived<'_> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        self.like.extent(counts)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        (self.plan)(args)
    }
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
