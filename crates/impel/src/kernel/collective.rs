//! Reductions and scans of one value from each unit.

use std::rc::Rc;

use impel_core::trace::{self, Traced, Val, Value, cube_units, lit, sync_cube};
use impel_kernels::cube::cube_scan;
use impel_kernels::plane::scan_lanes;
use impel_kernels::unit::{Maybe, Scanned};
use impel_views::Functor;

use super::bridge::{cube_functions, narrow};
use super::{CubeValue, Function};

cube_functions! {
    /// This unit's position in its cube, in the order that Impel's tiles and scans use. Vulkan does
    /// not promise that `UNIT_POS` keeps the units of a plane together, and this does.
    fn unit_position[]() -> usize {
        trace::unit().cast()
    }

    /// This unit's position in its plane: `unit_position() % plane_width()`.
    fn lane_position[]() -> usize {
        trace::lane().cast()
    }

    /// How many consecutive units Impel's plane operations work across: a power of two up to 32,
    /// and 1 on a device with no planes. The hardware's plane may hold several of these.
    fn plane_width[]() -> usize {
        lit(trace::plane_width() as usize)
    }
}

/// One scan across a plane or a cube, from which the reduction and both scans follow.
struct Collective {
    value: Value,
    /// Whether any unit has a value.
    any: Val<bool>,
    scanned: Scanned,
    op: Box<dyn Fn(Value, Value) -> Value>,
}

impl Collective {
    fn new(
        level: CollectiveScope,
        value: Value,
        count: Val<usize>,
        f: Rc<dyn Fn(Value) -> Value>,
    ) -> Self {
        let op = Box::new(move |a, b| f(Value::join([a, b])));
        let units = match level {
            CollectiveScope::Plane => trace::plane_width(),
            CollectiveScope::Cube => cube_units(),
        };
        let live = narrow(count).min(lit(units));
        let scanned = match level {
            CollectiveScope::Plane => scan_lanes(value, live, &op),
            CollectiveScope::Cube => {
                // In a loop, other units may still be reading the previous iteration's totals.
                sync_cube();
                cube_scan(value, live, units, &op)
            }
        };
        Self { value, any: live.ne(0), scanned, op }
    }

    fn combine<T: Copy>(&self, first: Maybe, second: Maybe) -> Val<T> {
        Val::from_value(first.then(second, &self.op).value)
    }

    fn reduce<T: Copy>(&self, init: Val<T>) -> Val<T> {
        self.combine(
            Maybe::some(init.value()),
            Maybe { present: self.any, value: self.scanned.total },
        )
    }

    fn inclusive<T: Copy>(&self) -> Val<T> {
        self.combine(self.scanned.before, Maybe::some(self.value))
    }

    fn exclusive<T: Copy>(&self, init: Val<T>) -> Val<T> {
        self.combine(Maybe::some(init.value()), self.scanned.before)
    }
}

#[derive(Clone, Copy)]
enum CollectiveScope {
    Plane,
    Cube,
}

macro_rules! collectives {
    ($level:ident $group:literal: $reduce:ident, $inclusive:ident, $exclusive:ident) => {
        cube_functions! {
            #[doc = concat!("Folds `init` and then the values of the ", $group, "'s first `count` units, and gives")]
            /// the result to all. `op` must be associative, and never sees the other units' values.
            ///
            #[doc = concat!("Every unit of the ", $group, " must call it, with the same `count`. A `count` above")]
            /// their number means all of them.
            fn $reduce[T: CubeValue](value: T, count: usize, init: T, op: Function<(T, T), T> as impl Functor<(T, T), Output = T>) -> T {
                Collective::new(CollectiveScope::$level, value.value(), count, op).reduce(init)
            }

            #[doc = concat!("The fold of the values of the ", $group, "'s units up to and including this one. Units")]
            #[doc = concat!("from `count` on get their own value. See [`", stringify!($reduce), "`](", stringify!($reduce), "()).")]
            fn $inclusive[T: CubeValue](value: T, count: usize, op: Function<(T, T), T> as impl Functor<(T, T), Output = T>) -> T {
                Collective::new(CollectiveScope::$level, value.value(), count, op).inclusive()
            }

            #[doc = concat!("The fold of `init` and the values of the ", $group, "'s units before this one. Units")]
            #[doc = concat!("from `count` on get `init`. See [`", stringify!($reduce), "`](", stringify!($reduce), "()).")]
            fn $exclusive[T: CubeValue](value: T, count: usize, init: T, op: Function<(T, T), T> as impl Functor<(T, T), Output = T>) -> T {
                Collective::new(CollectiveScope::$level, value.value(), count, op).exclusive(init)
            }
        }
    };
}
collectives!(Plane "plane": plane_reduce, plane_inclusive_scan, plane_exclusive_scan);
collectives!(Cube "cube": cube_reduce, cube_inclusive_scan, cube_exclusive_scan);
