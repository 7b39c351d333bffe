//! Single results that stay on the device until they are read.

use std::fmt;
use std::marker::PhantomData;

use impel_core::{Element, Error, Integer, Kind, Result};
use impel_views::{AnyEndpoint, AnyView, Counts, Endpoint, Erase, Seal, Sequence, Sink, View};

use crate::column::column_view;
use crate::{Column, Context};

/// One value on the device, such as the result of a reduction.
///
/// Later calls can use it with no wait: a functor can capture `&Scalar`, which is also a view of
/// one item. `&mut Scalar` is a sink of one item.
///
/// A scalar of any integer type can end a slice, as a [`Count`] can. If it is negative or past the
/// end, the next wait returns [`Error::OutOfBounds`](impel_core::Error::OutOfBounds).
pub struct Scalar<T> {
    column: Column,
    item: PhantomData<T>,
}

impl<T: Element> Scalar<T> {
    #[doc(hidden)]
    pub fn undefined(context: &Context) -> Result<Self> {
        Ok(Self { column: Column::of_layout(context, T::LAYOUT, 1)?, item: PhantomData })
    }

    #[doc(hidden)]
    pub fn upload(context: &Context, value: T) -> Result<Self> {
        let mut scalar = Self::undefined(context)?;
        scalar.column.write(0, &[value]).map(|()| scalar)
    }

    #[doc(hidden)]
    pub fn any_view(&self) -> AnyView {
        self.column.view()
    }

    /// Waits for the device, and returns the value.
    pub fn read(&self) -> Result<T> {
        self.column.take_fault()?;
        self.column.peek_item(0)
    }

    /// [`Self::read`] that does not block, and works with any executor.
    pub fn read_async(&self) -> impl Future<Output = Result<T>> + Send + use<T> {
        let items = self.column.read_later();
        async { Ok(items.await?[0]) }
    }

    pub(crate) fn debug<U: fmt::Debug>(
        &self,
        name: &str,
        show: fn(T) -> U,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        match self.column.peek_item(0) {
            Ok(value) => f.debug_tuple(name).field(&show(value)).finish(),
            Err(error) => write!(f, "{name}(<{error}>)"),
        }
    }
}

column_view!([T] &Scalar<T>, T, |scalar| scalar.column);
column_view!([T] &mut Scalar<T>, T, |scalar| scalar.column);

impl<T: Element> Sink for &mut Scalar<T> {
    // SAFETY: it is borrowed mutably.
    const SEAL: Seal<Self> = unsafe { Seal::vouch() };
}

impl<T: Integer> Endpoint for &Scalar<T> {
    fn erase_endpoint(self, counts: Counts) -> Result<AnyEndpoint> {
        let value = (counts == Counts::Read).then(|| self.column.peek_item::<T>(0)).transpose()?;
        // As in a kernel, a negative position is past every end.
        let known = value.map(|value| value.to_usize().unwrap_or(usize::MAX));
        Ok(AnyEndpoint::Counted { slot: self.column.slot_binder(), kind: T::KIND, known })
    }
}

/// Waits for the device, and shows the value.
impl<T: Element + fmt::Debug> fmt::Debug for Scalar<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.debug("Scalar", |value| value, f)
    }
}

/// A number of items that the device has counted.
///
/// `slice(..&count)` gives it to the next call as a length, with no wait. If it is past the end of
/// the view, the slice stops there and the next wait returns
/// [`Error::OutOfBounds`](impel_core::Error::OutOfBounds). Like a [`Scalar`], it can be captured.
pub struct Count(Scalar<u64>);

impl Count {
    #[doc(hidden)]
    pub fn undefined(context: &Context) -> Result<Self> {
        Scalar::undefined(context).map(Self)
    }

    #[doc(hidden)]
    pub fn any_view(&self) -> AnyView {
        self.0.any_view()
    }

    /// Waits for the device, and returns the number.
    pub fn read(&self) -> Result<usize> {
        self.0.read().and_then(host_count)
    }

    /// [`Self::read`] that does not block, and works with any executor.
    pub fn read_async(&self) -> impl Future<Output = Result<usize>> + Send + use<> {
        let count = self.0.read_async();
        async { host_count(count.await?) }
    }
}

/// Kernels count in 64 bits, whatever the host's `usize` has.
fn host_count(count: u64) -> Result<usize> {
    Error::check_limit("items for this host", count, usize::MAX as u64).map(|()| count as usize)
}

impl Erase for &Count {
    fn erase(&self, _: Counts) -> Result<AnyView> {
        Ok(self.any_view().cast(&[Kind::USIZE]))
    }
}

impl Sequence for &Count {
    type Item = usize;
}

impl View for &Count {
    fn fetch(&self, index: usize) -> Result<usize> {
        self.0.column.peek_item(index).and_then(host_count)
    }
}

impl Endpoint for &Count {
    fn erase_endpoint(self, counts: Counts) -> Result<AnyEndpoint> {
        self.0.erase_endpoint(counts)
    }
}

/// Waits for the device, and shows the number.
impl fmt::Debug for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.debug("Count", |count| count, f)
    }
}
