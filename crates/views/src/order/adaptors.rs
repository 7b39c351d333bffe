//! Orders that are made of a comparator, or of another order.

use impel_core::{Element, Result};

use super::{AnyOrder, Order};
use crate::Functor;

/// The order in which `a` comes before `b` when `comparator.call((a, b))` is true.
///
/// The comparator must be a strict weak order, as `<` is. If it is not, results are unspecified, but
/// a sort still keeps every item. A sort by it is a stable merge sort, which takes about twice as
/// long as the radix sort that `Ascending.on(key)` gives.
#[derive(Clone, Copy, Debug)]
pub struct By<F>(pub F);

impl<T: Element, F: Functor<(T, T), Output = bool>> Order<T> for By<F> {
    fn erase_order(&self) -> Result<AnyOrder> {
        Ok(AnyOrder::compared(self.0.erase_functor()?, T::LAYOUT.kinds()))
    }

    fn is_before(&self, a: T, b: T) -> bool {
        self.0.call((a, b))
    }
}

/// Orders `(key, value)` pairs by their keys alone, so that a merge or a set operation of zipped
/// views moves each value with its key.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "merge_by_key", alias = "set_union_by_key", alias = "set_intersection_by_key")]
#[doc(alias = "set_difference_by_key", alias = "set_symmetric_difference_by_key")]
pub struct ByKey<O>(pub O);

impl<K: Element, V, O: Order<K>> Order<(K, V)> for ByKey<O> {
    fn erase_order(&self) -> Result<AnyOrder> {
        Ok(self.0.erase_order()?.on_first(K::LAYOUT.kinds().len()))
    }

    fn is_before(&self, a: (K, V), b: (K, V)) -> bool {
        self.0.is_before(a.0, b.0)
    }
}
