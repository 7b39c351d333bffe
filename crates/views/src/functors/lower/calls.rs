//! How a device body calls methods and functions, whose types a macro cannot see.
//!
//! A method `m` has a twin `__impel_m` that emits its device code. The call `x.m(y)` becomes
//! `w.__impel_m((x, y))`, where the *witness* `w` is a host value of `x`'s type, so that rustc finds the twin
//! as it finds the method. A `#[functor]` function is a unit struct, and its own witness. Where there is no
//! twin, a fallback by reference gives a type that fails one of the checks here, which words the error.

use impel_core::Element;
use impel_core::trace::{Pack, Place, Val, lit};
use impel_core::{for_each_tuple, operators::IndexInFunctors};
use impel_macros::device_methods;

use super::Slice;

/// What a method can be called on.
pub trait Receiver {
    /// The type that has the methods' twins.
    type Witness;
    /// Any value of that type.
    fn witness(&self) -> Self::Witness;
}

/// Gives the witness for a call such as `Point::new(..)`.
pub trait Witness: Element {
    /// Any value of the type.
    fn __impel_witness() -> Self {
        Self::zeroed()
    }
}

impl<T: Element> Witness for T {}

/// A receiver or an argument, which the callee may take by value or by either sort of reference.
pub trait Argument<T: Element>: Sized {
    /// For a parameter of type `T`.
    fn value(self) -> Val<T>;
    /// For one of type `&T`.
    fn shared(self) -> Place<T>;
    /// For one of type `&mut T`.
    fn exclusive(self) -> Place<T> {
        self.shared().exclusive()
    }
}

impl<T: Element> Argument<T> for Val<T> {
    fn value(self) -> Val<T> {
        self
    }

    fn shared(self) -> Place<T> {
        Place::fixed(self)
    }
}

impl<T: Element> Argument<T> for Place<T> {
    fn value(self) -> Val<T> {
        self.get()
    }

    fn shared(self) -> Place<T> {
        Place::shared(&self)
    }

    fn exclusive(self) -> Place<T> {
        Place::exclusive(&self)
    }
}

/// A receiver that the arguments may assign to, with the value that it had before they ran.
pub struct Snapshot<T>(Place<T>, Val<T>);

impl<T: Element> Snapshot<T> {
    /// Reads `place`.
    pub fn of(place: Place<T>) -> Self {
        let value = place.get();
        Self(place, value)
    }
}

impl<T: Element> Argument<T> for Snapshot<T> {
    fn value(self) -> Val<T> {
        self.1
    }

    fn shared(self) -> Place<T> {
        Place::fixed(self.1)
    }

    fn exclusive(self) -> Place<T> {
        self.0.exclusive()
    }
}

macro_rules! receivers {
    ($($Form:ident),*) => {$(
        impl<T: Element> Receiver for $Form<T> {
            type Witness = T;

            fn witness(&self) -> T {
                T::zeroed()
            }
        }
    )*};
}
receivers!(Val, Place, Snapshot);

#[device_methods(ElementMethods)]
impl<T: Element> T {
    fn clone(this: Val<T>) -> Val<T> {
        this
    }
}

/// The arguments of a functor whose one argument is `A`: that, or its parts if it is a tuple.
pub trait Bundle<A> {
    /// The one argument.
    fn bundle(self) -> Val<A>;
}

impl<A> Bundle<A> for Val<A> {
    fn bundle(self) -> Val<A> {
        self
    }
}

impl Bundle<()> for () {
    fn bundle(self) -> Val<()> {
        lit(())
    }
}

macro_rules! bundle {
    ($($T:ident $n:tt),*) => {
        impl<$($T: Element),*> Bundle<($($T,)*)> for ($(Val<$T>,)*) {
            fn bundle(self) -> Val<($($T,)*)> {
                self.pack()
            }
        }
    };
}
for_each_tuple!(bundle);

/// A `const` or a `static`. Called as methods, these tell an element from a slice.
pub trait Constant {
    /// The form in which its parts are read.
    type Place;
    /// The form in which it is passed.
    type Argument;

    /// The constant as a [`Place`] or a [`Slice`].
    fn __impel_place(&self) -> Self::Place;
    /// The constant as a [`Val`] or a [`Slice`].
    fn __impel_argument(&self) -> Self::Argument;
}

impl<T: Element> Constant for T {
    type Place = Place<T>;
    type Argument = Val<T>;

    fn __impel_place(&self) -> Place<T> {
        Place::constant(self)
    }

    fn __impel_argument(&self) -> Val<T> {
        lit(*self)
    }
}

impl<T: Element> Constant for [T] {
    type Place = Slice<T>;
    type Argument = Slice<T>;

    fn __impel_place(&self) -> Slice<T> {
        Slice::constant(self)
    }

    fn __impel_argument(&self) -> Slice<T> {
        Slice::constant(self)
    }
}

/// Gives a [`Place`] the `at` that a [`Slice`] has, for a constant that may be either.
pub trait Subscript<T: Element> {
    /// `self[index]`.
    fn at<I>(self, index: Val<I>) -> Place<T::Output>
    where
        T: IndexInFunctors<I>;
}

impl<T: Element> Subscript<T> for Place<T> {
    fn at<I>(self, index: Val<I>) -> Place<T::Output>
    where
        T: IndexInFunctors<I>,
    {
        T::on_device(self, index)
    }
}

/// What a call gives if its callee has no device code.
pub struct Unmarked;

/// The fallbacks for a name that is no `#[functor]`'s.
pub trait NameFallback {
    /// For a name that is called.
    fn __impel_device<A>(&self, _: A) -> Unmarked {
        Unmarked
    }

    /// For a name that is passed.
    fn __impel_device_function(&self) -> Unmarked {
        Unmarked
    }
}

impl<T> NameFallback for T {}

/// A `#[functor]` that is passed to a helper.
pub struct Named<F>(pub F);

/// Declares traits that only one type has, so that any other gets their message.
macro_rules! checks {
    ($($(#[$attribute:meta])* $Trait:ident: impl<$T:ident> $Passing:ty => $Output:ty = $unwrap:expr;)*) => {$(
        $(#[$attribute])*
        pub trait $Trait {
            /// What the check gives.
            type Output;
            /// Passes the check.
            fn checked(subject: Self) -> Self::Output;
        }

        #[diagnostic::do_not_recommend]
        impl<$T> $Trait for $Passing {
            type Output = $Output;

            fn checked(subject: Self) -> $Output {
                let unwrap: fn(Self) -> $Output = $unwrap;
                unwrap(subject)
            }
        }
    )*};
}

checks! {
    /// The result of a method that has a twin.
    #[diagnostic::on_unimplemented(
        message = "a functor cannot call this method",
        label = "if it is your own, put `#[impel::functor]` on its `impl` block; for a type parameter, pass a closure",
        note = "the manual's page on functors lists the methods of numbers, `Option` and glam that work"
    )]
    MethodInFunctors: impl<T> Val<T> => Val<T> = |result| result;

    /// The result of a `#[functor]`.
    #[diagnostic::on_unimplemented(
        message = "a functor cannot call this function",
        label = "if it is your own, put `#[impel::functor]` on it"
    )]
    FunctionInFunctors: impl<T> Val<T> => Val<T> = |result| result;

    /// What a name gives that is passed, and is no local.
    #[diagnostic::on_unimplemented(
        message = "a functor cannot use this name, which it has not captured",
        label = "list a variable first, as in `functor!([a: f32] |..| ..)`, or put `#[impel::functor]` on a function"
    )]
    NameInFunctors: impl<F> Named<F> => F = |named| named.0;

    /// A pair of what a name means on a type, and of a trait's method of that name, if the two are one function.
    #[diagnostic::on_unimplemented(
        message = "a functor cannot tell this method from the type's own method of that name",
        label = "rename one of them"
    )]
    UnshadowedInFunctors: impl<M> (M, M) => M = |pair| pair.1;
}
