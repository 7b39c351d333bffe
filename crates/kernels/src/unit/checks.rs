//! Assertions for functors. Given `false`, the host panics and the device raises a fault.

use impel_core::trace::{Val, lit, raise};
use impel_core::{Error, Fault};

macro_rules! checks {
    ($($(#[$doc:meta])* $name:ident $fault:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[expect(non_camel_case_types, reason = "functors call it as a function")]
        pub struct $name;

        #[doc(hidden)]
        impl $name {
            pub fn __impel_host(self, holds: bool) {
                assert!(holds, "{}", Error::from(Fault::$fault).to_string().trim_end_matches(" on the device"));
            }

            pub fn __impel_device(self, holds: Val<bool>) -> Val<()> {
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
