//! Impel's lazy views, functors and orders. They describe work and launch nothing. Depend on
//! `impel`, not on this crate.

mod condition;
mod functors;
mod keys;
mod order;
mod plan;
mod sequence;
mod views;

pub use condition::Condition;
pub use functors::*;
pub use keys::{EqualBy, Keys};
pub use order::{
    Ascending, BindOrder, By, ByKey, Comparer, Descending, KeyBits, KeyOrder, Order, OrderPlan,
    Radix,
};
pub use plan::{Bind, Counts, Node, Plan, Port, Position};
pub use sequence::{Sequence, Sink, View, ViewMut};
pub use views::*;
