//! Assertions for functors. Given `false`, the host panics and the device raises a fault.

use impel_core::trace::{Val, lit, raise};
use impel_core::{Error, Fault, Result};
use impel_views::{AnyFunctor, Functor, Inline};

macro_rules! checks {
    ($($(#[$doc:meta])* $name:ident $fault:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[expect(non_camel_case_types, reason = "functors call it as a function")]
        pub struct $name;

        impl Functor<bool> for $name {
            type Output = ();

            fn call(&self, holds: bool) {
                assert!(holds, "{}", Error::from(Fault::$fault).to_string().trim_end_matches(" on the device"));
            }

            fn erase_functor(&self) -> Result<AnyFunctor> {
                Ok(AnyFunctor::of::<Self, bool>())
            }
        }

        impl Inline<bool> for $name {
            fn lower(holds: Val<bool>) -> Val<()> {
                raise(Fault::$fault, !holds);
                lit(())
            }
        }
    )*};
}

checks! {
    /// Asserts that the arguments are within a function's domain.
    require OutOfDomain,
    /// Asserts that an item exists.
    require_in_bounds OutOfBounds,
    /// Asserts that segments are in order, and within the bounds of their items.
    require_segments BadSegments,
}
