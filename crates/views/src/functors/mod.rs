//! Functions that run on both the host and the device.

mod any_functor;
mod builtin;
mod capture;
mod closure;
mod effect;
pub mod host;
pub mod lower;
mod opened;
mod table;

pub use any_functor::{AnyFunctor, FunctorPlan, OpenFunctor};
pub use builtin::*;
pub use capture::{ByFunctor, ByObject, ByOrder, ByValue, Capture, Object};
pub use closure::Closure;
pub use effect::{AsSink, ByAtomics, BySink, HostAtomic, Storage, Unreachable};
use impel_core::trace::Val;
use impel_core::{Element, Result};
pub use table::{ByView, Table, TracedView};

/// A function of `A` that runs on the host and on a device, with the same meaning on both.
///
/// Make one with `functor!` or `#[functor]`, or use a built-in such as [`Plus`]. A function of
/// several arguments takes them as one tuple.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a functor that takes `{A}`",
    note = "a device cannot run a plain closure: wrap it in `functor!`, with these argument types"
)]
pub trait Functor<A>: Copy {
    /// What it returns.
    type Output: Element;

    /// Runs the functor on the host.
    ///
    /// # Panics
    ///
    /// Where the device would report an error: on an index that is out of range, or an integer
    /// division by zero. Captured device memory is read item by item, and each read waits. A
    /// slice that a helper is given is read whole.
    fn call(&self, argument: A) -> Self::Output;

    /// Checks the captures, and takes a snapshot of the functor.
    #[doc(hidden)]
    fn erase_functor(&self) -> Result<AnyFunctor>;
}

/// A `functor!` closure of `A` that is run for what it writes through its `&mut` captures, and
/// returns nothing. It runs only on a device.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a procedure that takes `{A}`",
    note = "pass a `functor!` closure with these argument types, that returns nothing"
)]
pub trait Procedure<A> {
    /// Checks the captures, and takes a snapshot of the procedure.
    #[doc(hidden)]
    fn erase_procedure(&self) -> Result<AnyFunctor>;
}

/// A functor with no captures.
pub trait Inline<A>: Functor<A> {
    /// Emits the functor's device code.
    fn lower(argument: Val<A>) -> Val<Self::Output>;
}
