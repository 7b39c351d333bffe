//! A functor or a kernel means on the device what it means on the host.

#[expect(
    clippy::blocks_in_conditions,
    clippy::match_overlapping_arm,
    clippy::needless_range_loop,
    reason = "the forms under test"
)]
mod arrays;
mod enums;
mod floats;
mod functors;
mod glam;
mod helpers;
mod kernels;
mod methods;

/// Has the items twice: as plain Rust in the module `plain`, and here with `#[impel::functor]` on each that
/// follows `marked`.
macro_rules! twice {
    ({ $($shared:item)* } marked { $($marked:item)* }) => {
        #[allow(dead_code, reason = "a test may use only the marked form of an item")]
        mod plain {
            use impel::prelude::*;
            $($shared)*
            $($marked)*
        }

        $($shared)*
        $(#[impel::functor] $marked)*
    };
}

/// Runs the body on 0..24 as plain Rust with the `plain` items, and as a functor on the host and on the
/// device with the marked ones.
macro_rules! as_in_rust {
    ($(fn $name:ident($x:ident) $body:block)*) => {
        mod expected {
            use super::plain::*;
            $(pub fn $name() -> String {
                format!("{:?}", (0..24).map(|$x: u32| $body).collect::<Vec<_>>())
            })*
        }

        $(#[test]
        fn $name() {
            let f = functor!(|$x: u32| $body);
            let on_host: Vec<_> = (0..24).map(|x| f.call(x)).collect();
            assert_eq!(format!("{on_host:?}"), expected::$name(), "on the host");
            let on_device = items(&gpu(), counter(0, 24).transform(f), 24);
            assert_eq!(format!("{on_device:?}"), expected::$name(), "on the device");
        })*
    };
}

use as_in_rust;
pub(crate) use twice;
