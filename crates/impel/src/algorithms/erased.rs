//! Views as algorithms hold them, with their types erased.

use std::marker::PhantomData;

use impel_core::{Args, Element, Error, Extent, Kind, Result};
use impel_kernels::unit::{Clipped, Recast, Stretched};
use impel_views::{Bind, Counts, OrderPlan, Plan, Sequence, Sink, View, ViewMut, constant};

/// An order with its item type erased.
pub type BindPlan<'a> = &'a dyn Fn(&mut Args) -> Result<OrderPlan>;

/// More than any call can finish, and little enough that sums of lengths cannot overflow.
const MAX_LEN: u64 = 1 << 60;

/// Checks a view, and gives the most items that it can have.
pub fn bound(view: &dyn Bind) -> Result<usize> {
    let extent = view.extent(Counts::Unread)?;
    Error::check_limit("items in one call", extent.known() as u64, MAX_LEN).map(|()| extent.bound())
}

/// A view's length and nothing else, for a kernel's `len`. Where the host knows it, the plan is the
/// same for every view.
#[derive(Clone, Copy)]
pub struct Span<'a>(pub &'a dyn Bind);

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
            _ => Ok(Plan::new(Stretched(self.0.bind(args)?, 1))),
        }
    }
}

/// An erased view that is taken to have items of type `T`, so that adaptors and functors apply.
#[derive(Clone, Copy)]
pub struct Typed<T, B>(B, PhantomData<T>);

impl<T, B> Typed<T, B> {
    pub fn new(view: B) -> Self {
        Self(view, PhantomData)
    }
}

/// A view of any type, for the adaptors that only move items.
pub fn untyped<B: Bind>(view: B) -> Typed<(), B> {
    Typed::new(view)
}

impl<T: Element, B: Bind> Sequence for Typed<T, B> {
    type Item = T;
}

impl<T: Element, B: Bind> View for Typed<T, B> {
    fn fetch(&self, _: usize) -> Result<T> {
        unreachable!("algorithms run their functors only on the device")
    }
}

impl<T: Element, B: Bind> Sink for Typed<T, B> {}

impl<T: Element, B: Bind> ViewMut for Typed<T, B> {}

impl<T, B: Bind> Bind for Typed<T, B> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        self.0.extent(counts)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        self.0.bind(args)
    }
}

/// A view whose first leaf is read and written as a number of this kind.
#[derive(Clone, Copy)]
pub struct Cast<B>(pub B, pub Kind);

impl<B: Bind> Bind for Cast<B> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        self.0.extent(counts)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        Ok(Plan::new(Recast(self.0.bind(args)?, self.1)))
    }
}

/// The first view, cut to the length of the second if that is shorter.
#[derive(Clone, Copy)]
pub struct Clip<A, B>(pub A, pub B);

impl<A: Bind, B: Bind> Bind for Clip<A, B> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        Ok(match (self.0.extent(counts)?, self.1.extent(counts)?) {
            (Extent::Exact(a), Extent::Exact(b)) => Extent::Exact(a.min(b)),
            (a, b) => Extent::Counted(a.bound().min(b.bound())),
        })
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        match self.extent(Counts::Unread)? {
            Extent::Exact(len) => untyped(&self.0).slice(..len).bind(args),
            _ => Ok(Plan::new(Clipped(self.0.bind(args)?, Span(&self.1).bind(args)?))),
        }
    }
}

/// An internal view that is as long as `like`, with the plan that `plan` makes.
pub struct Derived<'a> {
    pub like: &'a dyn Bind,
    pub plan: &'a dyn Fn(&mut Args) -> Result<Plan>,
}

impl Bind for Derived<'_> {
    fn extent(&self, counts: Counts) -> Result<Extent> {
        self.like.extent(counts)
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        (self.plan)(args)
    }
}

/// An internal view of at most `most` items, whose length only the device knows.
pub struct Counted<'a> {
    pub most: usize,
    pub plan: &'a dyn Fn(&mut Args) -> Result<Plan>,
}

impl Bind for Counted<'_> {
    fn extent(&self, _: Counts) -> Result<Extent> {
        Ok(Extent::Counted(self.most))
    }

    fn bind(&self, args: &mut Args) -> Result<Plan> {
        args.reach(self.most);
        (self.plan)(args)
    }
}
