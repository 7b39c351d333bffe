//! A view with its item type erased, as algorithms take it.

use std::marker::PhantomData;
use std::rc::Rc;

use impel_core::{Args, Element, Error, Extent, Kind, Result};

use crate::{Plan, Sequence, View};

/// What to do about a length that only the device knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counts {
    /// Give a bound, and never wait.
    Unread,
    /// Wait for it, so that the bound is the length.
    Read,
}

/// A typed view, which can give its erased form.
pub trait Erase {
    /// Checks the view, and takes a snapshot of it.
    fn erase(&self, counts: Counts) -> Result<AnyView>;
}

impl<V: Erase + ?Sized> Erase for &V {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        V::erase(self, counts)
    }
}

impl<V: Erase + ?Sized> Erase for &mut V {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        V::erase(self, counts)
    }
}

/// More than any call can finish, and little enough that sums of lengths cannot overflow.
const MAX_LEN: u64 = 1 << 60;

/// The erased form of one of a call's views. A call takes it once, so all its launches agree on it.
pub fn erase(view: &dyn Erase) -> Result<AnyView> {
    let view = view.erase(Counts::Unread)?;
    Error::check_limit("items in one call", view.extent.known() as u64, MAX_LEN).map(|()| view)
}

/// Puts buffers and values in a launch's arguments, and gives a `T` that has their positions.
pub struct Binder<T>(Rc<dyn Fn(&mut Args) -> T>);

impl<T> Binder<T> {
    /// The binder that runs `bind` for each launch.
    pub fn new(bind: impl Fn(&mut Args) -> T + 'static) -> Self {
        Self(Rc::new(bind))
    }

    /// Adds it to a launch.
    pub fn bind(&self, args: &mut Args) -> T {
        (self.0)(args)
    }
}

impl<T> Clone for Binder<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// A view or a sink that has been checked. It owns all that it needs, and runs no code of a user's
/// on the host. Each adaptor is one of its methods, in that adaptor's file.
#[derive(Clone)]
pub struct AnyView {
    extent: Extent,
    kinds: Rc<[Kind]>,
    is_lossy: bool,
    plan: Binder<Plan>,
}

impl AnyView {
    /// The view of items with these leaves whose plan `bind` makes.
    pub fn new(
        extent: Extent,
        kinds: impl Into<Rc<[Kind]>>,
        bind: impl Fn(&mut Args) -> Plan + 'static,
    ) -> Self {
        Self { extent, kinds: kinds.into(), is_lossy: false, plan: Binder::new(bind) }
    }

    /// The view that `wrap` makes of this one's plan, with the same extent and items.
    pub fn adapt(&self, wrap: impl Fn(Plan, &mut Args) -> Plan + 'static) -> Self {
        let inner = self.plan.clone();
        Self { plan: Binder::new(move |args| wrap(inner.bind(args), args)), ..self.clone() }
    }

    /// Declares its extent.
    pub fn with_extent(self, extent: Extent) -> Self {
        Self { extent, ..self }
    }

    /// Declares the leaves of its items.
    pub fn with_kinds(self, kinds: impl Into<Rc<[Kind]>>) -> Self {
        Self { kinds: kinds.into(), ..self }
    }

    /// Declares it [lossy](Self::is_lossy), if `is_lossy`.
    pub(crate) fn or_lossy(self, is_lossy: bool) -> Self {
        Self { is_lossy: self.is_lossy || is_lossy, ..self }
    }

    /// What the host knows of its length.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// The most items that it can have.
    pub fn bound(&self) -> usize {
        self.extent.bound()
    }

    /// The leaves of an item.
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    /// How many words an item takes in a kernel.
    pub fn words(&self) -> usize {
        Kind::total_words(&self.kinds)
    }

    /// Whether it may read back something other than what was written to it.
    pub fn is_lossy(&self) -> bool {
        self.is_lossy
    }

    /// Adds it to a launch.
    pub fn bind(&self, args: &mut Args) -> Plan {
        self.plan.bind(args)
    }

    /// It as a view of `T`, for a functor to capture. Its items must have the leaves of a `T`.
    pub fn typed<T: Element>(&self) -> Typed<T> {
        assert_eq!(self.kinds(), T::LAYOUT.kinds(), "a view is taken as another type");
        Typed(self.clone(), PhantomData)
    }
}

/// What [`AnyView::typed`] gives.
pub struct Typed<T>(AnyView, PhantomData<T>);

impl<T> Erase for Typed<T> {
    fn erase(&self, _: Counts) -> Result<AnyView> {
        Ok(self.0.clone())
    }
}

impl<T: Element> Sequence for Typed<T> {
    type Item = T;
}

impl<T: Element> View for Typed<T> {
    fn fetch(&self, _: usize) -> Result<T> {
        unreachable!("algorithms run their functors only on the device")
    }
}
