//! The methods of glam's types. A method that glam gives only some of them is here for all, since the
//! host body has rustc check that.

pub mod constructors;
mod matrices;
mod quaternions;
mod vectors;

use impel_core::glam::{Components, Mask, bitmask, dot, join, map, scalars, zip};
use impel_core::trace::{Traced, Val, lit};
use impel_core::{Float, Number, Widest};
use impel_macros::device_methods;

use super::{Argument, Bundle};

/// The traits of those methods.
pub mod traits {
    pub use super::constructors::OtherNamesake as _;
    pub use super::matrices::MatrixMethods as _;
    pub use super::quaternions::QuaternionMethods as _;
    pub use super::vectors::{
        FloatVectorMethods as _, IntegerVectorMethods as _, VectorMethods as _,
    };
    pub use super::{ComponentMethods as _, FloatComponentMethods as _, MaskMethods as _};
}

type Scalar<T> = Val<<T as Components>::Scalar>;

/// A constant of any type.
fn number<S: Number>(value: f64) -> Val<S> {
    lit(S::from_widest(Widest::Float(value)))
}

fn scaled<T: Components>(whole: Val<T>, factor: Scalar<T>) -> Val<T> {
    map(whole, |scalar| scalar * factor)
}

fn sum<T: Components>(a: Val<T>, b: Val<T>) -> Val<T> {
    zip(a, b, |a, b| a + b)
}

fn difference<T: Components>(a: Val<T>, b: Val<T>) -> Val<T> {
    zip(a, b, |a, b| a - b)
}

fn inner<T: Components>(a: Val<T>, b: Val<T>) -> Scalar<T> {
    dot(&scalars(a), &scalars(b))
}

fn length<T: Components<Scalar: Float>>(whole: Val<T>) -> Scalar<T> {
    inner(whole, whole).sqrt()
}

fn normalized<T: Components<Scalar: Float>>(whole: Val<T>) -> Val<T> {
    scaled(whole, length(whole).recip())
}

fn mix<T: Components>(a: Val<T>, b: Val<T>, share: Scalar<T>) -> Val<T> {
    sum(scaled(a, number(1.0) - share), scaled(b, share))
}

fn all(flags: impl IntoIterator<Item = Val<bool>>) -> Val<bool> {
    flags.into_iter().fold(lit(true), |all, flag| flag & all)
}

fn any(flags: impl IntoIterator<Item = Val<bool>>) -> Val<bool> {
    flags.into_iter().fold(lit(false), |any, flag| flag | any)
}

#[device_methods(ComponentMethods)]
impl<T: Components> T {
    fn from_array(array: Val<T::Array>) -> Val<T> {
        join([array])
    }

    fn to_array(this: Val<T>) -> Val<T::Array> {
        join([this])
    }

    fn abs(this: Val<T>) -> Val<T> {
        map(this, Val::abs)
    }

    fn dot(this: Val<T>, other: Val<T>) -> Scalar<T> {
        inner(this, other)
    }

    fn length_squared(this: Val<T>) -> Scalar<T> {
        inner(this, this)
    }
}

#[device_methods(FloatComponentMethods)]
impl<T: Components<Scalar: Float>> T {
    fn length(this: Val<T>) -> Scalar<T> {
        length(this)
    }

    fn length_recip(this: Val<T>) -> Scalar<T> {
        length(this).recip()
    }

    fn normalize(this: Val<T>) -> Val<T> {
        normalized(this)
    }

    fn is_normalized(this: Val<T>) -> Val<bool> {
        (inner(this, this) - number(1.0)).abs().le(number(2e-4))
    }

    fn is_finite(this: Val<T>) -> Val<bool> {
        all(scalars(this).into_iter().map(Val::is_finite))
    }

    fn is_nan(this: Val<T>) -> Val<bool> {
        any(scalars(this).into_iter().map(Val::is_nan))
    }

    fn recip(this: Val<T>) -> Val<T> {
        map(this, Val::recip)
    }

    fn abs_diff_eq(this: Val<T>, other: Val<T>, most: Scalar<T>) -> Val<bool> {
        all(scalars(difference(this, other)).into_iter().map(|gap| gap.abs().le(most)))
    }
}

#[device_methods(MaskMethods)]
impl<M: Mask> M {
    fn new(flags: impl Bundle<M::Tuple>) -> Val<M> {
        let flags = Traced::value(flags.bundle()).parts(M::LEN);
        M::from_flags(&flags.into_iter().map(Val::from_value).collect::<Vec<_>>())
    }

    fn splat(flag: Val<bool>) -> Val<M> {
        M::from_flags(&vec![flag; M::LEN])
    }

    fn all(this: Val<M>) -> Val<bool> {
        all(M::flags(this))
    }

    fn any(this: Val<M>) -> Val<bool> {
        any(M::flags(this))
    }

    fn bitmask(this: Val<M>) -> Val<u32> {
        bitmask(&M::flags(this))
    }
}
