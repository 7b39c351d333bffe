//! Views that a functor indexes, on the host and on the device.

use std::marker::PhantomData;

use impel_core::trace::{Index, Traced, Val};
use impel_core::{Element, Integer};

use crate::sequence::read_len;
use crate::{Port, View};

/// A captured view or host slice of `T`.
#[derive(Clone, Copy)]
pub struct ByView<T, V>(pub V, pub PhantomData<T>);

impl<T, V: Table<Item = T>> ByView<T, V> {
    /// `table[index]` on the host.
    #[track_caller]
    pub fn at(&self, index: impl Integer) -> T {
        let position = index.to_position(self.0.table_len());
        self.0.table_item(position.expect("a functor's index is out of range"))
    }

    /// `table[start..end]` on the host.
    #[track_caller]
    pub fn part(self, start: impl Integer, end: impl Integer) -> ByView<T, Part<V>> {
        let end = end.to_position(self.length().saturating_add(1));
        let range = end.and_then(|end| Some((start.to_position(end + 1)?, end)));
        let (start, end) = range.expect("a functor's range is not within its view");
        ByView(Part { whole: self.0, start, len: end - start }, PhantomData)
    }

    /// `table.len()` on the host.
    pub fn length(&self) -> usize {
        self.0.table_len()
    }
}

/// What a functor can capture as `[T]`. Only views also work on the device.
pub trait Table: Copy {
    /// The type of an item.
    type Item;
    /// The number of items.
    fn table_len(&self) -> usize;
    /// Item `index`, which is below the length.
    fn table_item(&self, index: usize) -> Self::Item;

    /// Returns `self`. Called as a method, it borrows a vector and copies a view.
    fn as_table(self) -> Self {
        self
    }
}

impl<V: View + Copy> Table for V {
    type Item = V::Item;

    fn table_len(&self) -> usize {
        read_len(self).expect("a captured view has no length")
    }

    fn table_item(&self, index: usize) -> V::Item {
        self.fetch(index).expect("a captured view could not be read")
    }
}

impl<T: Element> Table for &[T] {
    type Item = T;

    fn table_len(&self) -> usize {
        self.len()
    }

    fn table_item(&self, index: usize) -> T {
        self[index]
    }
}

/// Some consecutive items of a table.
#[derive(Clone, Copy)]
pub struct Part<V> {
    whole: V,
    start: usize,
    len: usize,
}

impl<V: Table> Table for Part<V> {
    type Item = V::Item;

    fn table_len(&self) -> usize {
        self.len
    }

    fn table_item(&self, index: usize) -> V::Item {
        self.whole.table_item(self.start + index)
    }
}

/// A captured view of `T` on the device.
pub struct TracedView<T>(pub Port, pub(super) PhantomData<T>);

impl<T: Element> TracedView<T> {
    /// `table[index]`.
    pub fn at(&self, index: Val<impl Integer>) -> Val<T> {
        Val::from_value(self.0.read_checked(Index::saturating_from(index.value())))
    }

    /// `table[start..end]`.
    pub fn part(&self, start: Val<impl Integer>, end: Val<impl Integer>) -> Self {
        let [start, end] = [start.value(), end.value()].map(Index::saturating_from);
        Self(self.0.clone().slice_checked(start, end), PhantomData)
    }

    /// `table.len()`.
    pub fn length(&self) -> Val<usize> {
        self.0.len.to_usize()
    }
}
