//! A vector on the device.

use std::fmt;
use std::marker::PhantomData;

use impel_core::{Element, Error, Result, Slot};
use impel_views::{Binder, Seal, Sequence, Sink, Slice, SliceRange, Storage, ViewMut};

use crate::column::column_view;
use crate::fill::fill_from;
use crate::{Column, Context};

/// A vector in a device's memory.
///
/// `&DeviceVec` is a [`View`](impel_views::View) and `&mut DeviceVec` a [`ViewMut`], so a vector has
/// the adaptors of [`Sequence`]. It can be dropped while work on it is queued.
pub struct DeviceVec<T> {
    column: Column,
    item: PhantomData<T>,
}

impl<T: Element> DeviceVec<T> {
    #[doc(hidden)]
    pub fn column(&self) -> &Column {
        &self.column
    }

    #[doc(hidden)]
    pub fn into_column(self) -> Column {
        self.column
    }

    #[doc(hidden)]
    pub fn from_column(column: Column) -> Self {
        Self { column, item: PhantomData }
    }

    #[doc(hidden)]
    pub fn undefined(context: &Context, len: usize) -> Result<Self> {
        Column::of_layout(context, T::LAYOUT, len).map(Self::from_column)
    }

    /// How many items it has.
    pub fn len(&self) -> usize {
        self.column.len()
    }

    /// Whether it has no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Waits for the device, and copies the items to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut items = vec![T::zeroed(); self.len()];
        self.read_into(&mut items).map(|()| items)
    }

    /// [`Self::to_vec`] that does not block, and works with any executor.
    ///
    /// It reads the items as they are now, so later calls may change or drop the vector.
    pub fn to_vec_async(&self) -> impl Future<Output = Result<Vec<T>>> + Send + use<T> {
        self.column.read_later()
    }

    /// Waits for the device, and copies the items to `items`, which must be as long.
    pub fn read_into(&self, items: &mut [T]) -> Result<()> {
        self.check_len(items.len())?;
        self.column.take_fault()?;
        self.column.peek(0, items)
    }

    /// Replaces the items with `items`, which must be as many.
    pub fn write_from(&mut self, items: &[T]) -> Result<()> {
        self.check_len(items.len())?;
        self.column.write(0, items)
    }

    /// Waits for the device, and returns item `index`. An index past the end is
    /// [`Error::BadRange`].
    ///
    /// Each call is a round trip, so use [`Self::to_vec`] for many items.
    pub fn get(&self, index: usize) -> Result<T> {
        self.check_range(index, 1)?;
        self.column.take_fault()?;
        self.column.peek_item(index)
    }

    /// Replaces the items from `start` on with `items`, and keeps all others. If they would pass the
    /// end, it is [`Error::BadRange`] and nothing is written.
    pub fn write_at(&mut self, start: usize, items: &[T]) -> Result<()> {
        self.check_range(start, items.len())?;
        self.column.write(start, items)
    }

    fn check_range(&self, start: usize, len: usize) -> Result<()> {
        match start.checked_add(len) {
            Some(end) if end <= self.len() => Ok(()),
            _ => Err(Error::bad_range(start, start.saturating_add(len), self.len())),
        }
    }

    fn check_len(&self, len: usize) -> Result<()> {
        if len == self.len() { Ok(()) } else { Err(Error::length_mismatch(self.len(), len)) }
    }

    /// Copies it on the device. This is [`Clone::clone`] with an error in place of a panic.
    pub fn try_clone(&self) -> Result<Self> {
        self.column.duplicate(self.len()).map(Self::from_column)
    }

    /// Makes the vector `len` items long, with `value` for any new items. Shrinking keeps the
    /// memory. After an error the vector is unchanged.
    pub fn resize(&mut self, len: usize, value: T) -> Result<()> {
        let old_len = self.len();
        if !self.column.can_hold(len) {
            if self.column.is_lent {
                let why = "a vector in an application's memory cannot grow past that memory";
                return Err(Error::InvalidArgument(why.into()));
            }
            self.column.context().check_movable(&self.column.block)?;
            self.column = self.column.duplicate(len)?;
        }
        self.column.set_len(len);
        if len > old_len {
            fill_from(&self.column, old_len, value)
                .inspect_err(|_| self.column.set_len(old_len))?;
        }
        Ok(())
    }

    /// Shortens the vector to at most `len` items. It keeps all of its memory.
    pub fn truncate(&mut self, len: usize) {
        self.column.set_len(len.min(self.len()));
    }

    /// The items in `range`, for writing. See [`Sequence::slice`].
    pub fn slice_mut<R: SliceRange>(&mut self, range: R) -> Slice<&mut Self, R::Endpoint> {
        Sequence::slice(self, range)
    }
}

column_view!([T] &DeviceVec<T>, T, |vec| vec.column);
column_view!([T] &mut DeviceVec<T>, T, |vec| vec.column);
impl<T: Element> Storage for &mut DeviceVec<T> {
    fn storage(&self) -> (Binder<Slot>, usize) {
        (self.column.slot_binder(), self.len())
    }
}

impl<T: Element> Sink for &mut DeviceVec<T> {
    // SAFETY: it is borrowed mutably.
    const SEAL: Seal<Self> = unsafe { Seal::vouch() };
}

impl<T: Element> ViewMut for &mut DeviceVec<T> {}

impl<T: Element> Clone for DeviceVec<T> {
    /// # Panics
    ///
    /// If the device has no room. [`Self::try_clone`] returns that as an error.
    fn clone(&self) -> Self {
        self.try_clone().expect("a `DeviceVec` could not be cloned")
    }
}

/// Waits for the device, and shows the length and the first 16 items.
impl<T: Element + fmt::Debug> fmt::Debug for DeviceVec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut head = vec![T::zeroed(); self.len().min(16)];
        write!(f, "DeviceVec(len {}) ", self.len())?;
        match self.column.peek(0, &mut head) {
            Err(error) => write!(f, "<{error}>"),
            Ok(()) if head.len() < self.len() => {
                f.debug_list().entries(head).finish_non_exhaustive()
            }
            Ok(()) => head.fmt(f),
        }
    }
}
