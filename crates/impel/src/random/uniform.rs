//! Numbers that are equally likely throughout a range.

use std::ops::{Bound, RangeBounds};

use impel_kernels::unit::math::{high_product, scale_by_fraction};

use super::{fraction, more_bits, random_bits};
use crate::kernel::DefineView;
use crate::prelude::{Sequence, functor};
use crate::{Error, Integer, Number, Result, View, counter};

/// The view that [`uniform`] makes.
#[derive(Clone, Copy, Debug, View)]
#[must_use = "views are lazy"]
pub struct Uniform<T: UniformNumber> {
    range: (Bound<T>, Bound<T>),
    len: usize,
    seed: u64,
}

/// `len` random numbers, spread evenly over `range`, which take no memory.
///
/// Item `i` depends on nothing but `range`, `seed` and `i`. Integers are the same on the host and on
/// every device, and floats may differ in the last place. A range that is empty, or one of floats
/// that has no finite width, is an error.
///
/// ```
/// # use impel::prelude::*;
/// # let gpu = Device::open()?;
/// let dice = uniform(1u8..=6, 1000, 42);
/// let rolls = gpu.collect(dice)?.to_vec()?;
/// assert!(rolls.iter().all(|roll| (1..=6).contains(roll)));
/// assert_eq!(rolls[17], dice.get(17)?);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias = "random", alias = "rand")]
pub fn uniform<T: UniformNumber>(range: impl RangeBounds<T>, len: usize, seed: u64) -> Uniform<T> {
    Uniform { range: (range.start_bound().cloned(), range.end_bound().cloned()), len, seed }
}

impl<T: UniformNumber> Uniform<T> {
    /// Computes item `index` on the host.
    pub fn get(&self, index: usize) -> Result<T> {
        super::item(self, index)
    }
}

impl<T: UniformNumber> DefineView for Uniform<T> {
    type Item = T;

    fn define(&self) -> Result<impl View<Item = T>> {
        let why = "a random number's range must have numbers in it, and a finite width";
        T::draws(self).ok_or_else(|| Error::InvalidArgument(why.into()))
    }
}

/// What [`uniform`] can draw: any integer, `f32` or `f64`.
pub trait UniformNumber: Number {
    #[doc(hidden)]
    fn draws(view: &Uniform<Self>) -> Option<impl View<Item = Self>>;
}

/// A random integer in `0..=last`. No two differ in probability by more than one part in 2^32.
#[impel::functor]
pub(crate) fn up_to(last: u64, seed: u64, index: u64) -> u64 {
    let bits = random_bits(seed, index);
    let count = last + 1;
    match last {
        u64::MAX => bits,
        0..=0xffff_ffff => high_product(bits, count),
        _ => scale_by_fraction(count, bits, more_bits(seed, index)),
    }
}

/// The first and the last integer in a range, if it has any.
pub(crate) fn closed<T: Integer>(range: (Bound<T>, Bound<T>)) -> Option<(T, T)> {
    let end = |bound, open, step: fn(&T, &T) -> Option<T>| match bound {
        Bound::Included(end) => Some(end),
        Bound::Excluded(end) => step(&end, &T::one()),
        Bound::Unbounded => Some(open),
    };
    let first = end(range.0, T::min_value(), T::checked_add)?;
    let last = end(range.1, T::max_value(), T::checked_sub)?;
    (first <= last).then_some((first, last))
}

macro_rules! integers {
    ($($T:ident),*) => {$(
        impl UniformNumber for $T {
            fn draws(&Uniform { range, len, seed }: &Uniform<Self>) -> Option<impl View<Item = Self>> {
                let (low, high) = closed(range)?;
                let last = high.abs_diff(low) as u64;
                let draw = functor!([low: $T, last: u64, seed: u64] |i: u64| low + up_to(last, seed, i) as $T);
                Some(counter(0, len).transform(draw))
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64, usize);

#[impel::functor]
fn short_fraction(bits: u64) -> f32 {
    (bits >> 40) as f32 * (f32::EPSILON / 2.0)
}

macro_rules! floats {
    ($($T:ident $fraction:ident),*) => {$(
        impl UniformNumber for $T {
            fn draws(&Uniform { range, len, seed }: &Uniform<Self>) -> Option<impl View<Item = Self>> {
                let end = |bound, inwards: fn(Self) -> Self| match bound {
                    Bound::Included(end) => Some((end, end)),
                    Bound::Excluded(end) => Some((end, inwards(end))),
                    Bound::Unbounded => None,
                };
                let (start, low) = end(range.0, Self::next_up)?;
                let (end, high) = end(range.1, Self::next_down)?;
                let width = end - start;
                let draw = functor!([start: $T, width: $T, low: $T, high: $T, seed: u64] |i: u64| {
                    (start + width * $fraction(random_bits(seed, i))).clamp(low, high)
                });
                (low <= high && width.is_finite()).then(|| counter(0, len).transform(draw))
            }
        }
    )*};
}

floats!(f32 short_fraction, f64 fraction);
