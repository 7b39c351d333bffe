//! A view with its item type erased, as algorithms take it.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use impel_core::{Args, Element, Error, Extent, Kind, Result, Slot};

use crate::{Plan, Sequence, View};

/// What to do about a length that only the device knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counts {
    /// Give a bound, and never wait.
    Unread,
    /// Wait for the device, so that the bound is the exact length.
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

/// A limit on lengths that keeps their sums from overflowing. On a 64-bit host no call could reach it and finish.
const MAX_LEN: u64 = if usize::BITS == 32 { 1 << 30 } else { 1 << 60 };

/// Erases one of a call's views. A call does this once for each view, so that all its launches see
/// the same snapshot.
pub fn erase(view: &dyn Erase) -> Result<AnyView> {
    let view = view.erase(Counts::Unread)?;
    Error::check_limit("items in one call", view.extent.known() as u64, MAX_LEN).map(|()| view)
}

/// A deferred binding: it adds buffers and values to a launch's arguments, and returns a `T` that
/// holds their positions.
pub struct Binder<T>(Rc<BinderState<T, Bind<T>>>);

type Bind<T> = dyn Fn(&mut Args) -> T;

struct BinderState<T, F: ?Sized> {
    /// The last launch that was bound to, and the positions in it.
    last: RefCell<Option<(u64, T)>>,
    bind: F,
}

impl<T: Clone> Binder<T> {
    /// The binder that runs `bind` for each launch.
    pub fn new(bind: impl Fn(&mut Args) -> T + 'static) -> Self {
        Self(Rc::new(BinderState { last: RefCell::new(None), bind }))
    }

    /// Adds the buffers and values to a launch, unless they are there already. Primitives use one
    /// view in many adaptors, and a launch would otherwise carry its values once for each use.
    pub fn bind(&self, args: &mut Args) -> T {
        let BinderState { last, bind } = &*self.0;
        if let Some((_, positions)) = last.borrow().as_ref().filter(|last| last.0 == args.launch) {
            return positions.clone();
        }
        let positions = bind(args);
        last.replace(Some((args.launch, positions.clone())));
        positions
    }
}

impl<T> Clone for Binder<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// Where the items of a view lie, if they are consecutive words of one buffer. Atomics need that.
#[derive(Clone)]
pub struct PlainWords {
    /// The buffer.
    pub slot: Binder<Slot>,
    /// The word that holds the first item.
    pub start: usize,
}

/// A checked view or sink, with its item type erased. It borrows nothing, and runs no user code on
/// the host. Each adaptor is a method, defined in that adaptor's file.
#[derive(Clone)]
pub struct AnyView {
    extent: Extent,
    kinds: Rc<[Kind]>,
    is_lossy: bool,
    is_stored: bool,
    word_items: u32,
    plain_words: Option<PlainWords>,
    plan: Binder<Plan>,
}

impl AnyView {
    /// A view with this extent and these leaves, for which `bind` makes the plan of each launch.
    pub fn new(
        extent: Extent,
        kinds: impl Into<Rc<[Kind]>>,
        bind: impl Fn(&mut Args) -> Plan + 'static,
    ) -> Self {
        Self {
            extent,
            kinds: kinds.into(),
            is_lossy: false,
            is_stored: false,
            word_items: 1,
            plain_words: None,
            plan: Binder::new(bind),
        }
    }

    /// An adaptor of this view, whose plan `wrap` makes from this view's. The extent and leaves
    /// stay.
    pub fn adapt(&self, wrap: impl Fn(Plan, &mut Args) -> Plan + 'static) -> Self {
        let inner = self.plan.clone();
        let plan = Binder::new(move |args| wrap(inner.bind(args), args));
        Self { plan, is_stored: false, plain_words: None, ..self.clone() }
    }

    /// Sets the extent.
    pub fn with_extent(self, extent: Extent) -> Self {
        Self { extent, ..self }
    }

    /// Sets the leaves of an item.
    pub fn with_kinds(self, kinds: impl Into<Rc<[Kind]>>) -> Self {
        Self { kinds: kinds.into(), ..self }
    }

    /// Marks the view [lossy](Self::is_lossy) if `is_lossy`, and else leaves it unchanged.
    pub(crate) fn or_lossy(self, is_lossy: bool) -> Self {
        Self { is_lossy: self.is_lossy || is_lossy, ..self }
    }

    /// Sets [`Self::is_stored`].
    pub fn stored(self, is_stored: bool) -> Self {
        Self { is_stored, ..self }
    }

    /// Whether the view is made of vectors, slices and zips alone. Reading an item then raises no fault and runs no
    /// functor, so a kernel may read items that it does not need.
    pub fn is_stored(&self) -> bool {
        self.is_stored
    }

    /// Sets [`Self::word_items`].
    pub fn with_word_items(self, word_items: u32) -> Self {
        Self { word_items, ..self }
    }

    /// How many items fill a word, in the narrowest vector under the view. It chooses shapes, and no
    /// result depends on its being right.
    pub fn word_items(&self) -> u32 {
        self.word_items
    }

    /// Sets [`Self::plain_words`].
    pub fn with_plain_words(self, plain_words: Option<PlainWords>) -> Self {
        Self { plain_words, ..self }
    }

    /// Where the items lie, if the view is a vector of one-word items, or a slice of one whose start
    /// the host knows.
    pub fn plain_words(&self) -> Option<&PlainWords> {
        self.plain_words.as_ref()
    }

    /// What the host knows of the length.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// An upper bound on the length.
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

    /// Whether an item may read back as something other than what was written.
    pub fn is_lossy(&self) -> bool {
        self.is_lossy
    }

    /// Adds the view's buffers and values to a launch.
    pub fn bind(&self, args: &mut Args) -> Plan {
        self.plan.bind(args)
    }

    /// Whether any buffer is under both views, their captures included.
    pub fn shares_memory(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|view| {
            let mut args = Args::new(0);
            view.bind(&mut args);
            args.buffers
        });
        own.iter().any(|buffer| others.iter().any(|other| Arc::ptr_eq(buffer, other)))
    }

    /// The view with item type `T`, for a functor to capture. Its items must have the leaves of a
    /// `T`.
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
