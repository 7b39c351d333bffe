//! What a procedure writes through: captured sinks and atomics.

use std::convert::Infallible;
use std::marker::PhantomData;
use std::ops;

use impel_core::trace::{Atomic, Index, Traced, Update, Val, choose, lit, raise};
use impel_core::{Fault, Integer, Kind, Length, Number, Result, Slot};

use super::Capture;
use crate::{AnyObject, Binder, Counts, OpenObject, Opened, Sink, View};

/// Borrows a vector or a sink mutably, and reborrows a reference to one.
pub trait AsSink {
    /// Returns `self`.
    fn as_sink(&mut self) -> &mut Self {
        self
    }
}

impl<S> AsSink for S {}

/// A captured sink of `T`. It is not `Copy`, so a closure that captures one is a procedure and not
/// a functor.
pub struct BySink<T, S>(S, PhantomData<T>);

impl<T, S: Sink<Item = T>> BySink<T, S> {
    /// Captures a sink that the body only writes.
    pub fn written(sink: S) -> Self {
        Self(sink, PhantomData)
    }

    /// Captures a sink that the body reads too.
    pub fn read(sink: S) -> Self
    where
        S: View,
    {
        Self(sink, PhantomData)
    }
}

impl<T, S: Sink> Capture for BySink<T, S> {
    fn erase_capture(&self) -> Result<AnyObject> {
        let sink = self.0.erase(Counts::Unread)?;
        Ok(AnyObject::object(move |args| sink.bind(args)))
    }
}

/// A number that has atomic operations.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic operations; the numbers of 32 and 64 bits have"
)]
pub trait AtomicNumber: Number {}

impl AtomicNumber for u32 {}
impl AtomicNumber for i32 {}
impl AtomicNumber for f32 {}
impl AtomicNumber for u64 {}
impl AtomicNumber for i64 {}
impl AtomicNumber for f64 {}
impl AtomicNumber for usize {}

/// A whole vector, borrowed mutably.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `DeviceVec`, which atomics must lie in"
)]
pub trait Storage: Sink {
    /// The vector's buffer and its length.
    fn storage(&self) -> (Binder<Slot>, usize);
}

/// A captured vector of atomic `T`.
pub struct ByAtomics<T, S>(S, PhantomData<T>);

impl<T: AtomicNumber, S: Storage<Item = T>> ByAtomics<T, S> {
    /// Captures `vector`.
    pub fn new(vector: S) -> Self {
        Self(vector, PhantomData)
    }
}

impl<T, S: Storage> Capture for ByAtomics<T, S> {
    fn erase_capture(&self) -> Result<AnyObject> {
        let (slot, len) = self.0.storage();
        Ok(AnyObject::object(move |args| AtomicsPlan(slot.bind(args), args.length(len))))
    }
}

/// A bound vector of atomics, which opens as its slot and its length.
#[derive(Debug, PartialEq, Eq, Hash)]
struct AtomicsPlan(Slot, Length);

impl OpenObject for AtomicsPlan {
    fn open_object(&self) -> Opened {
        Opened::new((self.0, self.1.get()))
    }
}

/// A captured vector of atomic `T` on the device.
#[derive(Clone, Copy)]
pub struct TracedAtomics<T>(pub(super) Slot, pub(super) Index, pub(super) PhantomData<T>);

/// One item of a [`TracedAtomics`].
pub struct TracedAtomic<T>(TracedAtomics<T>, Index);

impl<T: AtomicNumber> TracedAtomics<T> {
    /// `atomics[index]`.
    pub fn at(self, index: Val<impl Integer>) -> TracedAtomic<T> {
        TracedAtomic(self, Index::saturating_from(index.value()))
    }

    /// `atomics.len()`.
    pub fn length(self) -> Val<usize> {
        self.1.to_usize()
    }
}

impl<T: AtomicNumber> TracedAtomic<T> {
    /// Runs `operation` on the item. An index past the end gives zero, and raises a fault.
    fn run(self, operation: impl FnOnce(Atomic) -> Val<T>) -> Val<T> {
        let Self(TracedAtomics(slot, len, _), index) = self;
        raise(Fault::OutOfBounds, !index.lt(len));
        choose(index.lt(len), || operation(slot.atomic_of(T::KIND, index)), || lit(T::zero()))
    }
}

/// The stand-in for a captured sink or captured atomics in a procedure's host body. That body
/// exists only for Rust to type-check, and never runs.
pub struct Unreachable<T>(Infallible, PhantomData<T>);

/// An item of captured atomics in a host body.
pub struct HostAtomic<T>(Unreachable<T>);

impl<T> Unreachable<T> {
    /// Makes the stand-in for a capture. It panics if it is ever called.
    pub fn capture<C>(_: &C) -> Self {
        unreachable!("a procedure ran on the host")
    }

    /// `&mut sink[..]`.
    pub fn whole<'a>(&self) -> &'a mut [T] {
        match self.0 {}
    }

    /// `sink.len()`.
    #[expect(clippy::len_without_is_empty, reason = "functors have only `len`")]
    pub fn len(&self) -> usize {
        match self.0 {}
    }
}

impl<T, I: Integer> ops::Index<I> for Unreachable<T> {
    type Output = T;

    fn index(&self, _: I) -> &T {
        match self.0 {}
    }
}

impl<T, I: Integer> ops::IndexMut<I> for Unreachable<T> {
    fn index_mut(&mut self, _: I) -> &mut T {
        match self.0 {}
    }
}

macro_rules! operations {
    ($($Bound:ident: fn $name:ident($($arg:ident),*) -> $Out:ty = |$atomic:ident| $body:expr $(, then $finish:expr)?;)*) => {$(
        impl<T: AtomicNumber + $Bound> HostAtomic<T> {
            #[doc = concat!("The relaxed `", stringify!($name), "` of `std`'s atomics.")]
            pub fn $name(&self $(, $arg: T)*) -> $Out {
                let _ = ($($arg,)*);
                match self.0.0 {}
            }
        }

        impl<T: AtomicNumber + $Bound> TracedAtomic<T> {
            #[doc = concat!("The relaxed `", stringify!($name), "` of `std`'s atomics.")]
            pub fn $name(self $(, $arg: Val<T>)*) -> Val<$Out> {
                // A device's own atomic floats can only be added to.
                if T::KIND == Kind::F32 && !matches!(stringify!($name), "fetch_add" | "fetch_sub") {
                    self.0.0.update_by_bits();
                }
                self.run(|$atomic| $body) $(; $finish)?
            }
        }
    )*};
}

operations! {
    Number: fn load() -> T = |atomic| Val::from_value(atomic.get(T::KIND));
    Number: fn store(value) -> () = |atomic| atomic.update(Update::Swap, value), then lit(());
    Number: fn swap(value) -> T = |atomic| atomic.update(Update::Swap, value);
    Integer: fn compare_and_swap(current, new) -> T = |atomic| atomic.compare_and_swap(current, new);
    Number: fn fetch_add(value) -> T = |atomic| atomic.update(Update::Add, value);
    Number: fn fetch_sub(value) -> T = |atomic| atomic.update(Update::Add, -value);
    Number: fn fetch_min(value) -> T = |atomic| atomic.update(Update::Min, value);
    Number: fn fetch_max(value) -> T = |atomic| atomic.update(Update::Max, value);
    Integer: fn fetch_and(value) -> T = |atomic| atomic.update(Update::And, value);
    Integer: fn fetch_or(value) -> T = |atomic| atomic.update(Update::Or, value);
    Integer: fn fetch_xor(value) -> T = |atomic| atomic.update(Update::Xor, value);
}
