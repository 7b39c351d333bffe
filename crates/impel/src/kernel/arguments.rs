//! What can be passed to a user's kernel.

use cubecl::prelude::Scope;
use impel_core::{Element, Error, RadixKey, Result};
use impel_views::{
    AnyObject, Ascending, Counts, Erase, Functor, Object, Opened, Order, Sink, View, ViewMut,
};

use super::bridge::Handle;
use super::{Comparator, CubeValue, Function, InOut, Indexed, Input, Output};
use crate::SearchIndex;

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
    fn erase_argument(&self) -> Result<AnyObject>;
    #[doc(hidden)]
    fn open(opened: &Opened) -> P;
}

/// A tuple with an [`Argument`] for each of a kernel's parameters `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple with one argument for each of the kernel's parameters"
)]
pub trait Arguments<P, M> {
    #[doc(hidden)]
    fn erase_arguments(&self) -> Result<Vec<AnyObject>>;
    #[doc(hidden)]
    fn open(opened: &[Opened]) -> P;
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
            fn erase_arguments(&self) -> Result<Vec<AnyObject>> {
                Ok(vec![$(self.$n.erase_argument()?),*])
            }

            fn open(opened: &[Opened]) -> ($($P,)*) {
                ($($A::open(&opened[$n]),)*)
            }
        }
    };
}
tuples!([] A0 P0 M0 0 A1 P1 M1 1 A2 P2 M2 2 A3 P3 M3 3 A4 P4 M4 4 A5 P5 M5 5 A6 P6 M6 6
    A7 P7 M7 7 A8 P8 M8 8 A9 P9 M9 9 A10 P10 M10 10 A11 P11 M11 11);

fn erase_view(view: &dyn Erase) -> Result<AnyObject> {
    let view = view.erase(Counts::Unread)?;
    check_len(view.extent().known())?;
    Ok(AnyObject::object(move |args| view.bind(args)))
}

fn erase_index<T: Element, O: Order<T>>(index: &SearchIndex<T, O>) -> Result<AnyObject> {
    check_len(index.len()).and_then(|()| index.erase_object())
}

/// A number that is built into the kernel.
fn erase_comptime(number: i128) -> Result<AnyObject> {
    Ok(AnyObject::object(move |_| number))
}

fn check_len(len: usize) -> Result<()> {
    Error::check_limit("items for a kernel's 32-bit `usize`", len as u64, u32::MAX.into())
}

/// Each entry is a sort of argument: its parameter, how it is erased, and how the opened object
/// becomes that parameter. Each has its own [`Marker`], which keeps the implementations apart.
macro_rules! arguments {
    ($(
        $marker:literal: [$($generics:tt)*] $Type:ty => $Parameter:ty,
        |$this:ident| $erase:expr,
        |$opened:ident| $open:expr;
    )*) => {$(
        impl<$($generics)*> Argument<$Parameter, Marker<$marker>> for $Type {
            fn erase_argument(&self) -> Result<AnyObject> {
                let $this = self;
                $erase
            }

            fn open($opened: &Opened) -> $Parameter {
                $open
            }
        }
    )*};
}

pub struct Marker<const N: u8>;

arguments! {
    0: [V: View] V => Handle<Input<V::Item>>, |view| erase_view(view), |port| Handle::new(port.get());
    1: [V: Sink] V => Handle<Output<V::Item>>, |view| erase_view(view), |port| Handle::new(port.get());
    2: [V: ViewMut] V => Handle<InOut<V::Item>>, |view| erase_view(view), |port| Handle::new(port.get());
    3: [T: CubeValue] T => T::ExpandType,
        |value| Ok(*value).map(|value| AnyObject::object(move |args| args.uniform(value))),
        |value| T::leave(value.get());
    4: [T, O: Order<T>] O => Handle<Comparator<T>>,
        |order| order.erase_order().map(|order| AnyObject::object(move |args| order.bind(args))),
        |comparer| Handle::new(comparer.get());
    5: [A, F: Functor<A>] F => Handle<Function<A, F::Output>>,
        |f| f.erase_functor().map(|f| AnyObject::object(move |args| f.bind(args))),
        |f| Handle::<Function<A, F::Output>>::new(f.get());
    6: [T: Element, O: Order<T>] &SearchIndex<T, O> => Handle<Indexed<T>>,
        |index| erase_index(index),
        |keys| Handle::new(keys.get());
    7: [T: RadixKey] &SearchIndex<T> => Handle<Indexed<T, Ascending>>,
        |index| erase_index(index),
        |keys| Handle::new(keys.get());
    8: [] bool => bool, |flag| erase_comptime((*flag).into()), |number| number.get::<i128>() != 0;
}

macro_rules! comptime_integers {
    ($($T:ty),*) => { arguments! {$(
        8: [] $T => $T, |number| erase_comptime(*number as i128), |number| number.get::<i128>() as $T;
    )*} };
}
comptime_integers!(u32, i32, u64, i64, usize);
