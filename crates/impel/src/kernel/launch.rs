//! Launching a user's kernel.

use std::any::TypeId;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use impel_core::trace::{count_cube, note_open_loop, run_foreign};
use impel_core::{Error, Kernel, Result, Shape};
use impel_views::{AnyObject, ObjectPlan, Opened};

use super::{Arguments, KernelFunction};
#[cfg(doc)]
use super::{Comparator, CubeValue, Function, InOut, Indexed, Input, Output};
use crate::Device;

#[impel_macros::calls]
impl Device {
    /// Queues `cubes` cubes of `units` units each that run a `#[cube]` function, given as
    /// `name::expand`, with a tuple of arguments. See [`kernel`](crate::kernel) for an example.
    ///
    /// | Parameter | Argument |
    /// |---|---|
    /// | `&`[`Input<T>`], `&mut `[`Output<T>`], `&mut `[`InOut<T>`] | a view, a sink, a `ViewMut`, of up to `u32::MAX` items |
    /// | `T`, any [`CubeValue`](trait@CubeValue) | a `T`; a new value compiles nothing |
    /// | `#[comptime] n: T`, an integer or a `bool` | a `T`; each value has its own kernel |
    /// | [`Comparator<T>`] | an order |
    /// | [`Function<A, R>`] | a functor |
    /// | `&`[`Indexed<T>`] | a `&SearchIndex` |
    ///
    /// `units` is a multiple of 32. Both it and `cubes` have limits in [`Self::capabilities`], and
    /// on wgpu `cubes` may have to stay below 65,536, so loop over the items in steps of
    /// `CUBE_COUNT`. A subscript past the end of a `SharedMemory` or a local `Array` goes to its
    /// first item, and the next wait returns [`Error::OutOfBounds`].
    ///
    /// An argument that does not suit its parameter does not compile:
    ///
    /// ```compile_fail,E0277
    /// use impel::kernel::prelude::*;
    ///
    /// #[cube]
    /// fn clear(out: &mut Output<u32>) {
    ///     out[ABSOLUTE_POS] = 0;
    /// }
    ///
    /// fn main() -> impel::Result<()> {
    ///     let gpu = impel::Device::open()?;
    ///     let x = gpu.upload(&[1u32; 32])?;
    ///     gpu.launch(1, 32, clear::expand, (&x,))
    /// }
    /// ```
    pub fn launch<P: 'static, M, K: KernelFunction<P>, A: Arguments<P, M>>(
        &self,
        cubes: usize,
        units: u32,
        kernel: K,
        arguments: A,
    ) -> Result<()> {
        const { assert!(size_of::<K>() == 0, "pass the kernel itself, as `name::expand`") };
        let open: fn(&[Opened]) -> P = A::open;
        let body = Arc::new(move |opened: &[Opened]| {
            let parameters = open(opened);
            run_foreign(|scope| kernel.run(scope, parameters));
        });
        self.launch_erased(
            cubes,
            units,
            KernelBody(TypeId::of::<K>(), body),
            &arguments.erase_arguments()?,
        )
    }

    fn launch_erased(
        &self,
        cubes: usize,
        units: u32,
        body: KernelBody,
        arguments: &[AnyObject],
    ) -> Result<()> {
        let limits = self.capabilities();
        if units == 0 || !units.is_multiple_of(32) {
            let why = format!("a cube's units must be a positive multiple of 32, not {units}");
            return Err(Error::InvalidArgument(why));
        }
        Error::check_limit("units in a cube", units.into(), limits.max_units.into())?;
        // `ABSOLUTE_POS` has 32 bits.
        let most = limits.max_cubes_per_axis.min(u32::MAX / units);
        Error::check_limit("cubes in one launch", cubes as u64, most.into())?;
        self.context().launch(cubes, |args| UserKernel {
            units,
            body,
            arguments: arguments.iter().map(|argument| argument.bind(args)).collect(),
        })
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct UserKernel {
    units: u32,
    body: KernelBody,
    arguments: Vec<ObjectPlan>,
}

impl Kernel for UserKernel {
    fn name(&self) -> &'static str {
        "user_kernel"
    }

    fn shape(&self) -> Shape {
        Shape { units: self.units, items: 1, residents: 1, ahead: 0 }
    }

    fn emit(&self) {
        // A user's kernel may return early, or never end.
        count_cube();
        note_open_loop();
        (self.body.1)(&self.arguments.iter().map(ObjectPlan::open).collect::<Vec<_>>());
    }
}

/// A user kernel's code. Each function item has its own type, so the `TypeId` identifies the code.
struct KernelBody(TypeId, Arc<Emit>);

type Emit = dyn Fn(&[Opened]) + Send + Sync;

impl PartialEq for KernelBody {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for KernelBody {}

impl Hash for KernelBody {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl fmt::Debug for KernelBody {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
