//! How `#[cube]` code calls traced code.
//!
//! `#[cube]` keeps a function as it is written, only so that Rust checks its types, and adds an
//! *expansion* that builds the kernel. In the expansion a value of type `T` is a `T::ExpandType`,
//! `f(..)` is `f::expand(scope, ..)`, and `x.f(..)` is `x.__expand_f_method(scope, ..)`. The macros
//! here define both functions from one signature and one body of traced code.

use std::rc::Rc;

use cubecl::prelude::{CubeDebug, IntoMut, Scope};
use impel_core::trace::{Index, Traced, Val};

use super::CubeValue;

/// A type that crosses between `#[cube]` code and traced code.
pub trait Bridge {
    /// What `#[cube]` code holds.
    type Foreign;
    /// What traced code holds.
    type Traced;
    fn enter(foreign: Self::Foreign) -> Self::Traced;
    fn leave(traced: Self::Traced) -> Self::Foreign;
}

impl<T: CubeValue> Bridge for T {
    type Foreign = T::ExpandType;
    type Traced = Val<T>;

    fn enter(foreign: T::ExpandType) -> Val<T> {
        Val::from_value(<T as CubeValue>::enter(foreign))
    }

    fn leave(traced: Val<T>) -> T::ExpandType {
        <T as CubeValue>::leave(traced.value())
    }
}

/// A `usize` that is known when the kernel is built.
pub struct Fixed;

impl Bridge for Fixed {
    type Foreign = usize;
    type Traced = usize;

    fn enter(foreign: usize) -> usize {
        foreign
    }

    fn leave(traced: usize) -> usize {
        traced
    }
}

/// What `#[cube]` code holds for one of Impel's types. The traced form is made lazily at each use,
/// because a `From` conversion has no scope to emit instructions into.
pub struct Handle<B: Bridge>(Rc<dyn Fn() -> B::Traced>);

impl<B: Bridge> Handle<B> {
    pub(super) fn lazy(open: impl Fn() -> B::Traced + 'static) -> Self {
        Self(Rc::new(open))
    }

    pub(super) fn new(traced: B::Traced) -> Self
    where
        B::Traced: Clone + 'static,
    {
        Self::lazy(move || traced.clone())
    }

    pub(super) fn open(&self) -> B::Traced {
        (self.0)()
    }
}

impl<B: Bridge> Clone for Handle<B> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<B: Bridge> IntoMut for Handle<B> {
    fn into_mut(self, _: &mut Scope) -> Self {
        self
    }
}

impl<B: Bridge> CubeDebug for Handle<B> {}

/// An uninhabited field, so that no host code can hold a value of the type that has it.
pub(super) struct OnDevice<T>(std::convert::Infallible, std::marker::PhantomData<T>);

impl<T> OnDevice<T> {
    pub fn never(&self) -> ! {
        match self.0 {}
    }
}

impl<T> Clone for OnDevice<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for OnDevice<T> {}

pub(super) fn only_in_kernels() -> ! {
    panic!("this function can be called only in a `#[cube]` kernel")
}

/// A kernel's `usize` as a position in a view.
pub(super) fn position(index: Val<usize>) -> Index {
    Index::saturating_from(index.value())
}

/// A kernel's `usize`, which has 32 bits.
pub(super) fn narrow(index: Val<usize>) -> Val<u32> {
    index.cast()
}

/// The type that `#[cube]` code holds for `B`.
pub type Foreign<B> = <B as Bridge>::Foreign;

/// Lets kernels hold `$Type` by a [`Handle`], with `$Traced` as its traced form.
macro_rules! handle {
    ([$($generics:tt)*] $Type:ty => $Traced:ty) => {
        impl<$($generics)*> cubecl::prelude::CubeType for $Type {
            type ExpandType = $crate::kernel::bridge::Handle<Self>;
        }

        impl<$($generics)*> $crate::kernel::bridge::Bridge for $Type {
            type Foreign = $crate::kernel::bridge::Handle<Self>;
            type Traced = $Traced;

            fn enter(foreign: Self::Foreign) -> $Traced {
                foreign.open()
            }

            fn leave(traced: $Traced) -> Self::Foreign {
                $crate::kernel::bridge::Handle::new(traced)
            }
        }
    };
}

/// The first of one or two types.
macro_rules! first {
    ($First:ty $(, $Second:ty)?) => {
        $First
    };
}

/// Defines a function's expansion: the variant that `#[cube]` code calls to build the kernel.
macro_rules! expansion {
    ($name:ident [$($generics:tt)*] [$($receiver:tt)*] ($($arg:ident: $Arg:ty),*) -> $Out:ty $body:block) => {
        #[doc(hidden)]
        pub fn $name<$($generics)*>(
            $($receiver)*
            scope: &mut cubecl::prelude::Scope,
            $($arg: $crate::kernel::bridge::Foreign<$Arg>),*
        ) -> $crate::kernel::bridge::Foreign<$Out> {
            impel_core::trace::in_foreign_scope(scope, || {
                $(let $arg = <$Arg as $crate::kernel::bridge::Bridge>::enter($arg);)*
                <$Out as $crate::kernel::bridge::Bridge>::leave($body)
            })
        }
    };
}

/// Defines functions that only kernels can call. A parameter `x: A as B` is a `B` to the caller.
macro_rules! cube_functions {
    ($(
        $(#[$doc:meta])*
        fn $name:ident[$($generics:tt)*]($($arg:ident: $Arg:ty $(as $Seen:ty)?),*) -> $Out:ty $body:block
    )*) => {$(
        $(#[$doc])*
        pub fn $name<$($generics)*>($($arg: $crate::kernel::bridge::first!($($Seen,)? $Arg)),*) -> $Out {
            let _ = ($($arg,)*);
            $crate::kernel::bridge::only_in_kernels()
        }

        #[doc(hidden)]
        pub mod $name {
            use super::*;
            $crate::kernel::bridge::expansion!(expand [$($generics)*] [] ($($arg: $Arg),*) -> $Out $body);
        }
    )*};
}

/// Defines methods of a [`handle!`] type, as [`cube_functions!`] does. `this` is its traced form.
macro_rules! cube_methods {
    (impl[$($outer:tt)*] $Type:ty {$(
        $(#[$doc:meta])*
        fn $name:ident[$($generics:tt)*]($this:ident: $Receiver:ty $(, $arg:ident: $Arg:ty $(as $Seen:ty)?)*) -> $Out:ty $body:block
    )*}) => { paste::paste! {
        #[allow(clippy::unused_unit, clippy::len_without_is_empty, clippy::needless_arbitrary_self_type)]
        impl<$($outer)*> $Type {$(
            $(#[$doc])*
            pub fn $name<$($generics)*>(self: $Receiver $(, $arg: $crate::kernel::bridge::first!($($Seen,)? $Arg))*) -> $Out {
                let _ = ($($arg,)*);
                self.0.never()
            }
        )*}

        impl<$($outer)*> $crate::kernel::bridge::Handle<$Type> {$(
            $crate::kernel::bridge::expansion! {
                [<__expand_ $name _method>] [$($generics)*] [&self,] ($($arg: $Arg),*) -> $Out {
                    let $this = self.open();
                    $body
                }
            }
        )*}
    }};
}

/// Defines functions of elements for the host, for functors and for kernels, from a `#[functor]`
/// of the same name in `$source`.
macro_rules! everywhere {
    ($source:path: $(
        $(#[$doc:meta])*
        fn $name:ident<T: $Bound:path>($($arg:ident: $Arg:ty),*) -> $Out:ty;
    )*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name<T: $Bound>($($arg: $Arg),*) -> $Out {
            use $source as source;
            source::$name::on_host($($arg),*)
        }

        #[doc(hidden)]
        pub mod $name {
            use impel_core::trace::Val;
            use $source as source;

            pub use super::$name as on_host;
            use super::*;

            pub fn on_device<T: $Bound>($($arg: Val<$Arg>),*) -> Val<$Out> {
                source::$name::on_device($($arg),*)
            }

            $crate::kernel::bridge::expansion! {
                expand [T: $Bound + $crate::kernel::CubeValue] [] ($($arg: $Arg),*) -> $Out {
                    on_device::<T>($($arg),*)
                }
            }
        }
    )*};
}

pub(super) use {cube_functions, cube_methods, everywhere, expansion, first, handle};
