//! Orders that are made of a comparator, or of another order.

use impel_core::{Args, Element, Layout, Result};

use super::{BindOrder, KeyBits, OrderPlan};
use crate::Functor;

/// The order in which `a` comes before `b` when `comparator.call((a, b))` is true.
///
/// The comparator must be a strict weak order, as `<` is. If it is not, results are unspecified, but
/// a sort still keeps every item. A sort by it is a stable merge sort, which takes about twice as
/// long as the radix sort that `Ascending.on(key)` gives.
#[derive(Clone, Copy, Debug)]
pub struct By<F>(pub F);

impl<T: Element, F: Functor<(T, T), Output = bool>> BindOrder<T> for By<F> {
    fn key_bits(&self) -> Result<Option<KeyBits>> {
        Ok(None)
    }

    fn key_layout(&self) -> Layout {
        T::LAYOUT
    }

    fn plan(&self, args: &mut Args) -> Result<OrderPlan> {
        self.0.function(args).map(OrderPlan::compared)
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

impl<K: Element, V, O: BindOrder<K>> BindOrder<(K, V)> for ByKey<O> {
    fn key_bits(&self) -> Result<Option<KeyBits>> {
        self.0.key_bits()
    }

    fn key_layout(&self) -> Layout {
        self.0.key_layout()
    }

    fn plan(&self, args: &mut Args) -> Result<OrderPlan> {
        Ok(self.0.plan(args)?.on_first(K::LAYOUT.kinds().len()))
    }

    fn is_before(&self, a: (K, V), b: (K, V)) -> bool {
        self.0.is_before(a.0, b.0)
    }
}
