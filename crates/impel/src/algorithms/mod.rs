//! The algorithms, one family to a file.
//!
//! Each public method only erases its types, and calls a function that is not generic. That one
//! checks the arguments, plans the launches and queues them.

mod carry;
mod cdf;
mod compact;
mod index;
mod map;
mod radix;
mod reduce;
mod scan;
mod search;
mod sort;

use impel_core::{Args, Extent, Integer, Result};
use impel_views::{Bind, Counts, OrderPlan, Plan, Sequence, constant};

pub use index::SearchIndex;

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
