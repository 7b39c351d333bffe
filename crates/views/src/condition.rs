//! Ways to say which items a call is about.

use crate::{Functor, View};

/// Says `true` or `false` of each item: a functor from the item to `bool`, or a view of as many
/// `bool`s, which Thrust calls a stencil. The compiler infers `M`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a condition on items of type `{T}`",
    note = "pass a functor from `{T}` to `bool`, or a view of `bool`"
)]
pub trait Condition<T, M> {
    #[doc(hidden)]
    const READS_ITEMS: bool;

    #[doc(hidden)]
    fn flags(self, items: impl View<Item = T>) -> impl View<Item = bool>;
}

pub struct Predicate;
pub struct Stencil;

impl<T, F: Functor<T, Output = bool>> Condition<T, Predicate> for F {
    const READS_ITEMS: bool = true;

    fn flags(self, items: impl View<Item = T>) -> impl View<Item = bool> {
        items.transform(self)
    }
}

impl<T, V: View<Item = bool>> Condition<T, Stencil> for V {
    const READS_ITEMS: bool = false;

    fn flags(self, _: impl View<Item = T>) -> impl View<Item = bool> {
        self
    }
}
