//! Impel's lazy views, functors and orders. They describe work and launch nothing. Depend on
//! `impel`, not on this crate.

mod any_view;
mod condition;
mod footprint;
mod functors;
mod keys;
mod object;
mod order;
mod plan;
mod sequence;
mod views;

pub use any_view::{AnyView, Binder, Counts, Erase, PlainWords, Typed, erase};
pub use condition::Condition;
pub use footprint::Footprint;
pub use functors::*;
pub use impel_macros::device_methods;
pub use keys::{EqualBy, Keys};
pub use object::{AnyObject, ObjectPlan, OpenObject, Opened};
pub use order::{
    AnyOrder, Ascending, By, ByKey, Comparer, Descending, KeyOrder, Order, OrderPlan, Radix,
};
pub use plan::{Node, Plan, Port};
pub use sequence::{Seal, Sequence, Sink, View, ViewMut};
pub use views::*;
