//! The radix keys of items.

use impel_core::Kind;
use impel_core::trace::Value;
use impel_views::{Node, OrderPlan, Plan, Port, Radix};

/// The bits that one pass of a radix sort orders by.
pub const DIGIT_BITS: u32 = 8;

/// How many values a digit has.
pub const DIGITS: u32 = 1 << DIGIT_BITS;

/// Which part of an item a sort orders by, and how.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SortKey {
    /// The key is this many of the item's first leaves.
    pub leaves: usize,
    /// The order of keys, or `None` for their natural one.
    pub order: Option<OrderPlan>,
}

impl SortKey {
    /// Opens it in the current kernel, and returns what gives an item's radix key.
    pub fn open(&self) -> impl Fn(Value) -> Radix + use<> {
        let (leaves, order) = (self.leaves, self.order.as_ref().map(OrderPlan::open));
        move |item| {
            let (key, _) = item.split(leaves);
            order.as_ref().map_or_else(|| Radix::of(key), |order| order(key))
        }
    }
}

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
        let (items, order) = (self.items.open(), self.order.open());
        Port::new(items.len, vec![Kind::U32; self.words])
            .counted(items.counted)
            .reading(move |i| order(items.read(i)).tuple())
    }
}
