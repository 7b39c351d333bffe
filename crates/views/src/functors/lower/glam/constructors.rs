//! glam's functions such as `vec3`, which a macro knows only by their names.

pub use glam as glam_functions;
use impel_core::Element;
use impel_core::glam::{Vector, join};
use impel_core::trace::Val;

use crate::host::PlainFunction;
use crate::lower::Bundle;

/// One of glam's functions, and what a functor calls by its name.
pub struct Namesake<G, F>(pub G, pub F);

impl<G> Namesake<G, G> {
    /// The device code of glam's own function.
    pub fn callee(self) -> Constructor<G> {
        Constructor(self.0)
    }
}

/// The fallback for a function that only has the name.
pub trait OtherNamesake<F> {
    /// That function.
    fn callee(self) -> F;
}

impl<G, F> OtherNamesake<F> for Namesake<G, F> {
    fn callee(self) -> F {
        self.1
    }
}

/// One of glam's functions, called as a `#[functor]` is.
pub struct Constructor<G>(G);

impl<G> Constructor<G> {
    /// The vector of these `scalars`.
    pub fn __impel_device<V: Vector, A: Element, Arity>(self, scalars: impl Bundle<A>) -> Val<V>
    where
        G: PlainFunction<A, Arity, Output = V>,
    {
        join([scalars.bundle()])
    }
}
