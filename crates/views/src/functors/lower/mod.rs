//! What the macros put in place of Rust's expressions in a functor's device body. Each expression
//! becomes a `Val` of the type that it has on the host, so rustc infers the same types for both.
//!
//! A shared reference is its value. A variable and a mutable reference are each a [`Place`], and a
//! slice is a [`Slice`]. The module `calls` says how methods are found.

mod calls;
mod checked;
mod flow;
#[cfg(feature = "glam")]
mod glam;
mod iterators;
mod numbers;
mod option;
mod slice;

pub use calls::*;
pub use flow::{Arm, Exit, Taken, block, choose_among, first_or, panic, repeat};
#[cfg(feature = "glam")]
pub use glam::constructors::*;
use impel_core::Element;
pub use impel_core::operators::*;
use impel_core::trace::Index;
pub use impel_core::trace::{
    Comparison, Equals, Pack, Place, Traced, Val, choose, equal, fence, inline, lit,
    matches_constant, select, when,
};
pub use impel_core::{Primitive, Widest};
pub use iterators::{Items, Steps};
pub use slice::{Slice, SliceArgument};

pub use super::effect::TracedAtomics;
pub use crate::OrderPlan;

/// The traits whose methods generated code calls. It imports them all, and none by name.
pub mod traits {
    pub use super::calls::ElementMethods as _;
    pub use super::calls::{Constant as _, NameFallback as _, Subscript as _, Witness as _};
    pub use super::checked::CheckedMethods as _;
    #[cfg(feature = "glam")]
    pub use super::glam::traits::*;
    pub use super::numbers::{FloatMethods as _, IntegerMethods as _, NumberMethods as _};
    pub use super::option::{BoolMethods as _, NestedOptionMethods as _, OptionMethods as _};
    pub use super::slice::ArrayMethods as _;
}

/// The value of an expression that never finishes.
pub fn never<T: Element>() -> Val<T> {
    lit(T::zeroed())
}

/// A host value of a `Val`'s type, for a struct literal that only gives the type and the variant.
pub fn stand_in<T: Element>(_: Val<T>) -> T {
    T::zeroed()
}

/// `value`, whose type is the one that `_witness` gives.
pub fn of_type<T>(_witness: fn() -> T, value: Val<T>) -> Val<T> {
    value
}

/// `std::mem::swap`.
pub fn swap<T: Element>(a: Place<T>, b: Place<T>) -> Val<()> {
    let [first, second] = [a.get(), b.get()];
    a.set(second);
    b.set(first);
    lit(())
}

/// `source as T`, for an enum whose variants have no fields, and these `discriminants`.
pub fn discriminant<E: Element, T: Primitive>(source: Val<E>, discriminants: &[i64]) -> Val<T> {
    if discriminants.iter().copied().eq(0..discriminants.len() as i64) {
        return source.variant().cast();
    }
    Place::constant_item(discriminants, Index::from(source.variant())).get().cast()
}

/// Gives a type that has no marked `impl PartialEq` the constant that such an `impl` would define.
pub trait DerivedEquality {
    /// No hand-written `==`.
    const __IMPEL_EQUALS: Option<Equals> = None;
}

impl<T> DerivedEquality for T {}
