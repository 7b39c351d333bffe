//! The result of a search for one item, on the host and in a functor.

use std::fmt;

use impel_core::trace::{Val, lit, raise, select};
use impel_core::{Element, Fault, Result};
use impel_views::lower::Receiver;
use impel_views::{AnyObject, Object, Opened, device_methods};

use crate::Scalar;

/// An item that the device has looked for, with its position.
///
/// A functor can capture `&Found<T>` with no wait, and call `is_some()`, `position()` and `item()`.
/// If nothing was found, the last two are like an index out of range.
pub struct Found<T>(Scalar<(u64, T)>);

impl<T: Element> Found<T> {
    /// Wraps a pair of the item's position plus one and the item. Zero means that nothing was
    /// found.
    #[doc(hidden)]
    pub fn new(result: Scalar<(u64, T)>) -> Self {
        Self(result)
    }

    /// Waits for the device, and returns the position and the item, if there is one.
    pub fn read(&self) -> Result<Option<(usize, T)>> {
        self.0.read().map(located)
    }

    /// [`Self::read`] that does not block, and works with any executor.
    pub fn read_async(&self) -> impl Future<Output = Result<Option<(usize, T)>>> + Send + use<T> {
        let result = self.0.read_async();
        async { result.await.map(located) }
    }
}

fn located<T>((ordinal, item): (u64, T)) -> Option<(usize, T)> {
    Some((ordinal.checked_sub(1)? as usize, item))
}

/// Waits for the device, and shows what it found.
impl<T: Element + fmt::Debug> fmt::Debug for Found<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.debug("Found", located, f)
    }
}

impl<T: Element> Object for &Found<T> {
    type OnHost = HostFound<T>;
    type OnDevice = TracedFound<T>;

    fn erase_object(self) -> Result<AnyObject> {
        (&self.0).erase_object()
    }

    fn on_host(self) -> HostFound<T> {
        HostFound(located((&self.0).on_host()))
    }

    fn on_device(opened: &Opened) -> TracedFound<T> {
        let result = <&Scalar<(u64, T)>>::on_device(opened);
        TracedFound { ordinal: result.field(|pair| &pair.0), item: result.field(|pair| &pair.1) }
    }
}

/// A captured [`Found`] in a functor's host body.
pub struct HostFound<T>(Option<(usize, T)>);

impl<T: Copy> HostFound<T> {
    /// Whether an item was found.
    pub fn is_some(&self) -> bool {
        self.0.is_some()
    }

    /// The item's position.
    #[track_caller]
    pub fn position(&self) -> usize {
        self.0.expect("a functor asked for the position of an item that was not found").0
    }

    /// The item.
    #[track_caller]
    pub fn item(&self) -> T {
        self.0.expect("a functor asked for an item that was not found").1
    }
}

/// A captured [`Found`] in a functor's device body.
#[derive(Clone, Copy)]
pub struct TracedFound<T> {
    /// The position plus one, or zero if nothing was found.
    ordinal: Val<u64>,
    item: Val<T>,
}

impl<T: Element> Receiver for TracedFound<T> {
    type Witness = Self;

    fn witness(&self) -> Self {
        *self
    }
}

impl<T: Element> TracedFound<T> {
    /// `value`. If nothing was found, it gives zero and raises a fault.
    fn or_fault<U: Element>(self, value: Val<U>) -> Val<U> {
        raise(Fault::OutOfBounds, self.ordinal.eq(0));
        select(self.ordinal.ne(0), value, lit(U::zeroed()))
    }
}

#[device_methods]
impl<T: Element> TracedFound<T> {
    fn is_some(found: Self) -> Val<bool> {
        found.ordinal.ne(0)
    }

    fn position(found: Self) -> Val<usize> {
        found.or_fault((found.ordinal - 1).cast())
    }

    fn item(found: Self) -> Val<T> {
        found.or_fault(found.item)
    }
}
