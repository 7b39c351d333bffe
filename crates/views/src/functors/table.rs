//! Views that a functor indexes, on the host and on the device.

use std::marker::PhantomData;
use std::ops::{Deref, Range};

use impel_core::trace::{Index, Location, Place, Traced, Val, Value, lit};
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

    /// `&table[..]` on the host.
    pub fn items(self) -> V::Items {
        self.0.table_items(0..self.length())
    }
}

/// What a functor can capture as `[T]`. Only views also work on the device.
pub trait Table: Copy {
    /// The type of an item.
    type Item;
    /// Some items in the host's memory.
    type Items: Deref<Target = [Self::Item]>;
    /// The number of items.
    fn table_len(&self) -> usize;
    /// Item `index`, which is below the length.
    fn table_item(&self, index: usize) -> Self::Item;
    /// The items in `range`, which is within the length.
    fn table_items(self, range: Range<usize>) -> Self::Items;

    /// Returns `self`. Called as a method, it borrows a vector and copies a view.
    fn as_table(self) -> Self {
        self
    }
}

impl<V: View + Copy> Table for V {
    type Item = V::Item;
    type Items = Vec<V::Item>;

    fn table_len(&self) -> usize {
        read_len(self).expect("a captured view has no length")
    }

    fn table_item(&self, index: usize) -> V::Item {
        self.fetch(index).expect("a captured view could not be read")
    }

    fn table_items(self, range: Range<usize>) -> Vec<V::Item> {
        self.fetch_range(range).expect("a captured view could not be read")
    }
}

impl<T: Element> Table for &[T] {
    type Item = T;
    type Items = Self;

    fn table_len(&self) -> usize {
        self.len()
    }

    fn table_item(&self, index: usize) -> T {
        self[index]
    }

    fn table_items(self, range: Range<usize>) -> Self {
        &self[range]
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
    type Items = V::Items;

    fn table_len(&self) -> usize {
        self.len
    }

    fn table_item(&self, index: usize) -> V::Item {
        self.whole.table_item(self.start + index)
    }

    fn table_items(self, range: Range<usize>) -> V::Items {
        self.whole.table_items(self.start + range.start..self.start + range.end)
    }
}

/// A captured view or sink of `T` on the device.
#[derive(Clone)]
pub struct TracedView<T>(pub Port, pub(crate) PhantomData<T>);

impl<T: Element> TracedView<T> {
    /// `table[index]`.
    pub fn at(&self, index: Val<impl Integer>) -> Place<T> {
        Place::outside(Item(self.0.clone(), Index::saturating_from(index.value())))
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

/// The item of a view at an index, which is checked at each access.
struct Item(Port, Index);

impl Location for Item {
    fn get(&self) -> Value {
        self.0.read_checked(self.1)
    }

    /// Writing a part leaves the rest of the item to other units.
    fn set(&self, first: usize, part: Value) {
        let Self(sink, index) = self;
        let written = first..first + part.leaf_count();
        if written.len() == sink.kinds.len() {
            return sink.write_checked(*index, part);
        }
        let wanted: Vec<_> =
            (0..sink.kinds.len()).map(|leaf| lit(written.contains(&leaf))).collect();
        sink.write_leaves_checked(
            *index,
            Value::zero(&sink.kinds).with_leaves(first, part),
            &wanted,
        );
    }
}
