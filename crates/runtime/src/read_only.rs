//! Memory that belongs to someone else.

use std::ops::Deref;

use impel_core::Element;

use crate::DeviceVec;
use crate::column::column_view;

/// A vector in memory that is not Impel's, and that Impel only reads.
///
/// `&ReadOnly` is a view, and it has the methods of a [`DeviceVec`] that do not write.
#[derive(Debug)]
pub struct ReadOnly<T: Element>(DeviceVec<T>);

impl<T: Element> ReadOnly<T> {
    #[doc(hidden)]
    pub fn new(vector: DeviceVec<T>) -> Self {
        Self(vector)
    }
}

impl<T: Element> Deref for ReadOnly<T> {
    type Target = DeviceVec<T>;

    fn deref(&self) -> &DeviceVec<T> {
        &self.0
    }
}

column_view!([T] &ReadOnly<T>, T, |vector| vector.0.column());
