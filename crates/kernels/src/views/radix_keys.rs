//! The radix keys of items.

use impel_core::Kind;
use impel_views::{Node, OrderPlan, Plan, Port};

/// The view of each item's radix key, as a tuple of `u32`s whose natural order is `order`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct RadixKeys {
    /// The items.
    pub items: Plan,
    /// Their order.
    pub order: OrderPlan,
    /// How many words a key has.
    pub words: usize,
}

impl Node for RadixKeys {
    fn open(&self) -> Port {
        let items = self.items.open();
        let order = self.order.open();
        Port::new(items.len, vec![Kind::U32; self.words])
            .reading_from(&items, move |_, item| order.form(item))
    }
}
