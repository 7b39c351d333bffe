//! Orders as sorts and selections hold them.

use std::marker::PhantomData;

use impel_core::{Args, Element, Kind, Result};
use impel_views::{BindOrder, KeyBits, Order, OrderPlan};

/// An order with its types erased, for items that start with what it compares.
pub trait SortOrder {
    /// The words of what it compares.
    fn key_words(&self) -> usize;
    fn bits(&self) -> Result<Option<KeyBits>>;
    fn plan(&self, args: &mut Args) -> Result<OrderPlan>;
}

impl<T: Element, O: BindOrder<T>> SortOrder for (O, PhantomData<T>) {
    fn key_words(&self) -> usize {
        self.0.key_layout().words()
    }

    fn bits(&self) -> Result<Option<KeyBits>> {
        self.0.key_bits()
    }

    fn plan(&self, args: &mut Args) -> Result<OrderPlan> {
        Ok(self.0.plan(args)?.on_first(T::LAYOUT.kinds().len()))
    }
}

pub fn erased<T: Element>(order: impl Order<T>) -> impl SortOrder {
    (order, PhantomData::<T>)
}

/// The order of items that start with a stored radix key.
pub struct StoredKeys(pub KeyBits);

impl StoredKeys {
    /// The leaves of a key and then of `rest`.
    pub fn before(&self, rest: &[Kind]) -> Vec<Kind> {
        [&vec![Kind::U32; self.key_words()], rest].concat()
    }
}

impl SortOrder for StoredKeys {
    fn key_words(&self) -> usize {
        self.0.words as usize
    }

    fn bits(&self) -> Result<Option<KeyBits>> {
        Ok(Some(self.0.clone()))
    }

    fn plan(&self, _: &mut Args) -> Result<OrderPlan> {
        Ok(OrderPlan::default().on_first(self.key_words()))
    }
}
