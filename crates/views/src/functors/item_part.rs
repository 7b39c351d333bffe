//! Assignment to a field or an array entry of a sink's item.

use std::marker::PhantomData;

use impel_core::trace::{Index, Traced, Val, Value, lit, raise};
use impel_core::{Element, Fault, Integer};

use super::TracedView;
use crate::Port;

/// A `T` inside one item of a sink. Writing it leaves the rest of the item to other units.
pub struct ItemPart<T> {
    sink: Port,
    index: Index,
    /// Each leaf of the item at which the part may start, with a flag that says whether it starts
    /// there. An array subscript is known only on the device, so each entry of the array is a
    /// candidate.
    starts: Vec<(usize, Val<bool>)>,
    part: PhantomData<T>,
}

impl<T: Element> TracedView<T> {
    /// `sink[index]`, as the start of an assignment's target.
    pub fn item(&self, index: Val<impl Integer>) -> ItemPart<T> {
        let index = Index::saturating_from(index.value());
        ItemPart { sink: self.0.clone(), index, starts: vec![(0, lit(true))], part: PhantomData }
    }
}

impl<T: Element> ItemPart<T> {
    fn inner<U>(self, starts: Vec<(usize, Val<bool>)>) -> ItemPart<U> {
        ItemPart { sink: self.sink, index: self.index, starts, part: PhantomData }
    }

    /// The field that `pick` borrows.
    pub fn field<U: Element>(self, pick: fn(&T) -> &U) -> ItemPart<U> {
        let offset = Val::locate(pick).start;
        let starts = self.starts.iter().map(|&(start, chosen)| (start + offset, chosen)).collect();
        self.inner(starts)
    }

    /// `part = value`.
    pub fn set(self, value: Val<T>) {
        let kinds = &self.sink.kinds;
        let part_leaves = value.value().kinds().len();
        if part_leaves == 0 {
            return;
        }
        let mut leaves = Value::zero(kinds).parts(kinds.len());
        let mut wanted = vec![lit(false); kinds.len()];
        for &(start, chosen) in &self.starts {
            leaves[start..][..part_leaves].copy_from_slice(&value.value().parts(part_leaves));
            wanted[start..][..part_leaves].fill(chosen);
        }
        self.sink.write_leaves_checked(self.index, Value::join(leaves), &wanted);
    }
}

impl<T: Element, const N: usize> ItemPart<[T; N]> {
    /// The entry at `position`. A position past the array's end writes nothing, and raises a fault.
    pub fn at(self, position: Val<usize>) -> ItemPart<T> {
        let position = Index::saturating_from(position.value());
        raise(Fault::OutOfBounds, !position.lt(N as u32));
        let entry_leaves = T::LAYOUT.kinds().len();
        let mut starts = Vec::new();
        for &(start, chosen) in &self.starts {
            for entry in 0..N {
                starts.push((start + entry * entry_leaves, chosen & position.eq(entry as u32)));
            }
        }
        self.inner(starts)
    }
}
