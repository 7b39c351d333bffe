//! A search index inside a functor or a user's kernel.

use std::marker::PhantomData;

use impel_core::trace::{Pack, Traced, Val};
use impel_core::{Element, Kind, Result};
use impel_kernels::unit::SortedKeys;
use impel_kernels::{Haystack, SearchKind};
use impel_macros::device_methods;
use impel_primitives::check_haystack;
use impel_views::lower::Receiver;
use impel_views::{AnyObject, Object, OpenObject, Opened, Order, OrderPlan, View, constant};

use super::SearchIndex;

/// A bound index, which opens as `SortedKeys`.
#[derive(Debug, PartialEq, Eq, Hash)]
struct IndexPlan(Haystack, OrderPlan);

impl OpenObject for IndexPlan {
    fn open_object(&self) -> Opened {
        Opened::new(self.0.open(&self.1))
    }
}

impl<'a, T: Element, O: Order<T>> Object for &'a SearchIndex<T, O> {
    type OnHost = HostIndex<'a, T, O>;
    type OnDevice = TracedIndex<T>;

    fn erase_object(self) -> Result<AnyObject> {
        check_haystack(self.len(), SearchKind::LowerBound(Kind::U32))?;
        let haystack = self.stored.haystack();
        let order = self.order.erase_order()?;
        Ok(AnyObject::object(move |args| IndexPlan(haystack.bind(args), order.bind(args))))
    }

    fn on_host(self) -> HostIndex<'a, T, O> {
        HostIndex(self)
    }

    fn on_device(opened: &Opened) -> TracedIndex<T> {
        TracedIndex(opened.get(), PhantomData)
    }
}

/// A captured index in a functor's host body. Each search waits for the device.
pub struct HostIndex<'a, T, O>(&'a SearchIndex<T, O>);

fn only_item<V: View>(view: V) -> V::Item {
    view.fetch(0).expect("a captured index could not be searched")
}

impl<T: Element, O: Order<T>> HostIndex<'_, T, O> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn lower_bound(&self, needle: T) -> u32 {
        only_item(self.0.lower_bound(constant(needle, 1)))
    }

    pub fn upper_bound(&self, needle: T) -> u32 {
        only_item(self.0.upper_bound(constant(needle, 1)))
    }

    pub fn equal_range(&self, needle: T) -> (u32, u32) {
        only_item(self.0.equal_range(constant(needle, 1)))
    }

    pub fn binary_search(&self, needle: T) -> bool {
        only_item(self.0.binary_search(constant(needle, 1)))
    }
}

/// A captured index in a functor's device body.
#[derive(Clone)]
pub struct TracedIndex<T>(SortedKeys, PhantomData<T>);

impl<T: Element> Receiver for TracedIndex<T> {
    type Witness = Self;

    fn witness(&self) -> Self {
        self.clone()
    }
}

#[device_methods]
impl<T: Element> TracedIndex<T> {
    fn len(index: Self) -> Val<usize> {
        index.0.count().to_usize()
    }

    fn lower_bound(index: Self, needle: Val<T>) -> Val<u32> {
        index.0.lower_bound(needle.value()).low()
    }

    fn upper_bound(index: Self, needle: Val<T>) -> Val<u32> {
        index.0.upper_bound(needle.value()).low()
    }

    fn equal_range(index: Self, needle: Val<T>) -> Val<(u32, u32)> {
        (index.0.lower_bound(needle.value()).low(), index.0.upper_bound(needle.value()).low())
            .pack()
    }

    fn binary_search(index: Self, needle: Val<T>) -> Val<bool> {
        index.0.contains(needle.value())
    }
}
