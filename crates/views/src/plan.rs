//! A view's way from the host into a kernel, in three steps:
//!
//! 1. [`Bind::bind`] puts its buffers and values in a launch's arguments, and gives a [`Plan`].
//! 2. The plan holds their positions and nothing else, so it is the key of the kernel cache.
//! 3. When that kernel has to be built, [`Plan::open`] gives the [`Port`] that reads and writes.

use std::rc::Rc;
use std::sync::Arc;

use impel_core::trace::{Index, Val, Value, choose, raise, reject, when};
use impel_core::{Args, Erased, Error, Extent, Fault, Identity, Kind, Length, Result, Slot};

/// What to do about a length that only the device knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counts {
    /// Give a bound, and never wait.
    Unread,
    /// Wait for it.
    Read,
}

/// A view with its item type erased, as algorithms take it.
pub trait Bind {
    /// Checks the view, and says how long it is.
    fn extent(&self, counts: Counts) -> Result<Extent>;
    /// Adds the view to a launch. Its extent has been checked.
    fn bind(&self, args: &mut Args) -> Result<Plan>;
}

macro_rules! by_reference {
    ($($Reference:ty),*) => {$(
        impl<B: Bind + ?Sized> Bind for $Reference {
            fn extent(&self, counts: Counts) -> Result<Extent> {
                B::extent(self, counts)
            }

            fn bind(&self, args: &mut Args) -> Result<Plan> {
                B::bind(self, args)
            }
        }
    )*};
}
by_reference!(&B, &mut B);

/// One kind of view in a plan. Its device code must depend on nothing but its fields.
pub trait Node: Identity {
    /// Emits what all accesses share, such as the length.
    fn open(&self) -> Port;
}

/// A bound view.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Plan(Erased<dyn Node>);

impl Plan {
    /// The plan with `node` at its root.
    pub fn new(node: impl Node) -> Self {
        Self(Erased(Arc::new(node)))
    }

    /// Opens the view in the current kernel.
    pub fn open(&self) -> Port {
        self.0.0.open()
    }
}

/// An item lies in registers, and the time to compile a kernel grows faster than their number.
const MAX_ITEM_WORDS: u64 = 256;

/// A view inside a kernel.
#[derive(Clone)]
pub struct Port {
    /// How many items it has.
    pub len: Index,
    /// Whether `len` was computed on the device, so that the host could not check it.
    pub counted: bool,
    /// The leaves of an item.
    pub kinds: Vec<Kind>,
    /// Where this is false a write is dropped, so its item need not be computed.
    pub mask: Option<Rc<dyn Fn(Index) -> Val<bool>>>,
    read: Rc<dyn Fn(Index) -> Value>,
    write: Rc<dyn Fn(Index, Value)>,
    prefetch: Rc<dyn Fn(Index)>,
}

impl Port {
    /// A port that can neither read nor write yet. The view traits keep both from being tried.
    pub fn new(len: Index, kinds: Vec<Kind>) -> Self {
        let words = Kind::total_words(&kinds) as u64;
        Error::check_limit("words in one item", words, MAX_ITEM_WORDS).unwrap_or_else(reject);
        Self {
            len,
            counted: false,
            kinds,
            mask: None,
            prefetch: Rc::new(|_| {}),
            read: Rc::new(|_| unreachable!("a sink was read")),
            write: Rc::new(|_, _| unreachable!("a read-only view was written")),
        }
    }

    /// Sets how it reads.
    pub fn reading(self, read: impl Fn(Index) -> Value + 'static) -> Self {
        Self { read: Rc::new(read), ..self }
    }

    /// Sets how it writes.
    pub fn writing(self, write: impl Fn(Index, Value) + 'static) -> Self {
        Self { write: Rc::new(write), ..self }
    }

    /// Sets how it prefetches.
    pub fn prefetching(self, prefetch: impl Fn(Index) + 'static) -> Self {
        Self { prefetch: Rc::new(prefetch), ..self }
    }

    /// Notes that each of its items is made of the one at the same position in `source`.
    pub fn following(self, source: &Self) -> Self {
        Self { counted: source.counted, prefetch: source.prefetch.clone(), ..self }
    }

    /// Sets [`Self::counted`].
    pub fn counted(self, counted: bool) -> Self {
        Self { counted, ..self }
    }

    /// The view of `len` items whose item `i` is this one's item `position(i)`.
    pub fn remap(self, len: Index, position: impl Fn(Index) -> Index + Copy + 'static) -> Self {
        let (read, write, prefetch) =
            (self.read.clone(), self.write.clone(), self.prefetch.clone());
        let mask = self.mask.clone().map(|mask| Rc::new(move |i| mask(position(i))) as _);
        Self { len, mask, ..self }
            .prefetching(move |i| prefetch(position(i)))
            .reading(move |i| read(position(i)))
            .writing(move |i, item| write(position(i), item))
    }

    /// The items from `start` to `end`. A range that is not within the view is cut, and a fault.
    pub fn slice_checked(self, start: Index, end: Index) -> Self {
        raise(Fault::OutOfBounds, self.len.lt(end) | end.lt(start));
        let end = end.min(self.len);
        let start = start.min(end);
        self.remap(end - start, move |i| i + start).counted(true)
    }

    /// Item `index`, which is below the length.
    pub fn read(&self, index: Index) -> Value {
        (self.read)(index)
    }

    /// Has the cache fetch what a read of item `index` would. That is below the length.
    pub fn prefetch(&self, index: Index) {
        (self.prefetch)(index);
    }

    /// Writes item `index`, which is below the length.
    pub fn write(&self, index: Index, item: Value) {
        (self.write)(index, item);
    }

    /// Item `index`. Past the end that is zero, and a fault.
    pub fn read_checked(&self, index: Index) -> Value {
        let inside = index.lt(self.len);
        raise(Fault::OutOfBounds, !inside);
        choose(inside, || self.read(index), || Value::zero(&self.kinds))
    }

    /// Writes item `index`. Past the end that is dropped, and a fault.
    pub fn write_checked(&self, index: Index, item: Value) {
        raise(Fault::OutOfBounds, !index.lt(self.len));
        self.write_if_room(index, item);
    }

    /// Writes item `index`, unless that is past the end.
    pub fn write_if_room(&self, index: Index, item: Value) {
        when(index.lt(self.len), || self.write(index, item));
    }
}

/// A position or a length that the host passes, or that a `Count` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    /// The host passes it.
    Fixed(Length),
    /// It is the `u64` in this buffer.
    Counted(Slot),
}

impl Position {
    /// Its value in the current kernel.
    pub fn get(self) -> Index {
        match self {
            Self::Fixed(length) => length.get(),
            Self::Counted(slot) => Index::saturating_from(slot.load(&[Kind::U64], 0.into())),
        }
    }
}
