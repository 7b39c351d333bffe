//! Launching a user's kernel.

use std::any::TypeId;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use cubecl::prelude::Scope;
use impel_core::trace::run_foreign;
use impel_core::{Args, Element, Error, Extent, Kernel, Result, Shape, Uniform};
use impel_kernels::Haystack;
use impel_views::{Ascending, Bind, Counts, Functor, Order, OrderPlan, Plan, Sink, View, ViewMut};

use super::bridge::Handle;
use super::{Comparator, CubeValue, Function, InOut, Indexed, Input, Output};
use crate::{Device, SearchIndex};

#[impel_macros::spans]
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
        let open: fn(&[Bound]) -> P = A::open;
        let body = Arc::new(move |bound: &[Bound]| {
            let parameters = open(bound);
            run_foreign(|scope| kernel.run(scope, parameters));
        });
        self.launch_erased(cubes, units, Body(TypeId::of::<K>(), body), &|args| {
            arguments.bind(args)
        })
    }

    fn launch_erased(
        &self,
        cubes: usize,
        units: u32,
        body: Body,
        bind: &dyn Fn(&mut Args) -> Result<Vec<Bound>>,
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
        self.context.launch(cubes, |args| Ok(UserKernel { units, body, bound: bind(args)? }))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct UserKernel {
    units: u32,
    body: Body,
    bound: Vec<Bound>,
}

impl Kernel for UserKernel {
    fn name(&self) -> &'static str {
        "user_kernel"
    }

    fn shape(&self) -> Shape {
        Shape { units: self.units, items: 1, residents: 1, ahead: 0 }
    }

    fn emit(&self) {
        (self.body.1)(&self.bound);
    }
}

/// A kernel's code. A function's type has one value, so that type identifies it.
struct Body(TypeId, Arc<Emit>);

type Emit = dyn Fn(&[Bound]) + Send + Sync;

impl PartialEq for Body {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Body {}

impl Hash for Body {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An argument that has been added to a launch.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    View(Plan),
    Value(Uniform),
    Fixed(i128),
    Order(OrderPlan),
    Function(impel_views::Function),
    Index((Haystack, OrderPlan)),
}

/// A `#[cube]` function with the parameters `P` and no result, given as `name::expand`.
#[diagnostic::on_unimplemented(
    message = "this is not a kernel that `launch` can run",
    note = "pass `name::expand`, where `name` is a `#[cube]` function with one to twelve parameters and no result"
)]
pub trait KernelFunction<P>: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    fn run(self, scope: &mut Scope, parameters: P);
}

/// What can be passed for a kernel's parameter `P`. The compiler infers `M`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not suit this parameter of the kernel",
    note = "an `Input` takes a view, an `Output` a sink, and a number needs its type's suffix"
)]
pub trait Argument<P, M> {
    #[doc(hidden)]
    fn bind(&self, args: &mut Args) -> Result<Bound>;
    #[doc(hidden)]
    fn open(bound: &Bound) -> P;
}

/// A tuple with an [`Argument`] for each of a kernel's parameters `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple with one argument for each of the kernel's parameters"
)]
pub trait Arguments<P, M> {
    #[doc(hidden)]
    fn bind(&self, args: &mut Args) -> Result<Vec<Bound>>;
    #[doc(hidden)]
    fn open(bound: &[Bound]) -> P;
}

macro_rules! tuples {
    ([$($A:ident $P:ident $M:ident $n:tt)*]) => {};
    ([$($done:tt)*] $A:ident $P:ident $M:ident $n:tt $($rest:tt)*) => {
        tuples!(@one $($done)* $A $P $M $n);
        tuples!([$($done)* $A $P $M $n] $($rest)*);
    };
    (@one $($A:ident $P:ident $M:ident $n:tt)*) => {
        impl<K: Fn(&mut Scope, $($P),*) + Copy + Send + Sync + 'static, $($P),*> KernelFunction<($($P,)*)> for K {
            fn run(self, scope: &mut Scope, parameters: ($($P,)*)) {
                self(scope, $(parameters.$n),*);
            }
        }

        impl<$($A: Argument<$P, $M>, $P, $M),*> Arguments<($($P,)*), ($($M,)*)> for ($($A,)*) {
            fn bind(&self, args: &mut Args) -> Result<Vec<Bound>> {
                Ok(vec![$(self.$n.bind(args)?),*])
            }

            fn open(bound: &[Bound]) -> ($($P,)*) {
                ($($A::open(&bound[$n]),)*)
            }
        }
    };
}
tuples!([] A0 P0 M0 0 A1 P1 M1 1 A2 P2 M2 2 A3 P3 M3 3 A4 P4 M4 4 A5 P5 M5 5 A6 P6 M6 6
    A7 P7 M7 7 A8 P8 M8 8 A9 P9 M9 9 A10 P10 M10 10 A11 P11 M11 11);

fn bind_view(view: &dyn Bind, args: &mut Args) -> Result<Plan> {
    check_len(view.extent(Counts::Unread).map(Extent::known)?)?;
    view.bind(args)
}

fn check_len(len: usize) -> Result<()> {
    Error::check_limit("items for a kernel's 32-bit `usize`", len as u64, u32::MAX.into())
}

/// Each line is a sort of argument: its parameter, how it is bound, and how it is opened. `Sort`
/// keeps the implementations from overlapping.
macro_rules! arguments {
    ($(
        [$($generics:tt)*] $Type:ty => $Parameter:ty, $Variant:ident $sort:literal,
        |$this:ident, $args:pat_param| $bind:expr, |$bound:ident| $open:expr;
    )*) => {$(
        impl<$($generics)*> Argument<$Parameter, Sort<$sort>> for $Type {
            fn bind(&self, $args: &mut Args) -> Result<Bound> {
                let $this = self;
                Ok(Bound::$Variant($bind))
            }

            fn open(bound: &Bound) -> $Parameter {
                let Bound::$Variant($bound) = bound else { unreachable!("it was bound as this") };
                $open
            }
        }
    )*};
}

pub struct Sort<const N: u8>;

arguments! {
    [V: View] V => Handle<Input<V::Item>>, View 0, |view, args| bind_view(view, args)?, |plan| Handle::new(plan.open());
    [V: Sink] V => Handle<Output<V::Item>>, View 1, |view, args| bind_view(view, args)?, |plan| Handle::new(plan.open());
    [V: ViewMut] V => Handle<InOut<V::Item>>, View 2, |view, args| bind_view(view, args)?, |plan| Handle::new(plan.open());
    [T: CubeValue] T => T::ExpandType, Value 3, |value, args| args.uniform(*value), |value| T::leave(value.get());
    [T, O: Order<T>] O => Handle<Comparator<T>>, Order 4, |order, args| order.plan(args)?, |plan| Handle::new(plan.open());
    [A, F: Functor<A>] F => Handle<Function<A, F::Output>>, Function 5,
        |f, args| f.function(args)?, |f| Handle::<Function<A, F::Output>>::new(Rc::new(f.open()));
    [T: Element, O: Order<T>] &SearchIndex<T, O> => Handle<Indexed<T>>, Index 6,
        |index, args| check_len(index.len()).and(index.plan(args))?, |plan| Handle::new(plan.0.open(&plan.1));
    [T: impel_core::RadixKey] &SearchIndex<T> => Handle<Indexed<T, Ascending>>, Index 7,
        |index, args| check_len(index.len()).and(index.plan(args))?, |plan| Handle::new(plan.0.open(&plan.1));
    [] bool => bool, Fixed 8, |flag, _| (*flag).into(), |number| *number != 0;
}

macro_rules! fixed {
    ($($T:ty),*) => { arguments! {$([] $T => $T, Fixed 8, |number, _| *number as i128, |number| *number as $T;)*} };
}
fixed!(u32, i32, u64, i64, usize);
