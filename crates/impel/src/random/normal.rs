//! Normally distributed numbers, by the Box-Muller transform.

use std::f64::consts::{LN_2, PI, SQRT_2};

use super::{fraction, more_bits, random_bits};
use crate::kernel::DefineView;
use crate::prelude::{Sequence, functor};
use crate::{Error, Float, Result, View, counter};

/// The view that [`normal`] makes.
#[derive(Clone, Copy, Debug, View)]
#[must_use = "views are lazy"]
pub struct Normal<T: NormalFloat> {
    mean: T,
    deviation: T,
    len: usize,
    seed: u64,
}

/// `len` random numbers from the normal distribution with this mean and standard deviation, which
/// take no memory.
///
/// Item `i` depends on nothing but those, `seed` and `i`, to within each device's rounding. A
/// deviation that is negative or not finite is an error.
///
/// ```
/// # use impel::prelude::*;
/// # let gpu = Device::open()?;
/// let sum = gpu.reduce(normal(5.0f32, 2.0, 10_000, 42), 0.0, Plus)?.read()?;
/// assert!((sum / 10_000.0 - 5.0).abs() < 0.1);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias = "gaussian", alias = "randn")]
pub fn normal<T: NormalFloat>(mean: T, deviation: T, len: usize, seed: u64) -> Normal<T> {
    Normal { mean, deviation, len, seed }
}

impl<T: NormalFloat> Normal<T> {
    /// Computes item `index` on the host.
    pub fn get(&self, index: usize) -> Result<T> {
        super::item(self, index)
    }
}

impl<T: NormalFloat> DefineView for Normal<T> {
    type Item = T;

    fn define(&self) -> Result<impl View<Item = T>> {
        let Self { mean, deviation, len, seed } = *self;
        if !(deviation.is_finite() && deviation >= T::zero()) {
            return Err(Error::InvalidArgument(
                "a standard deviation must be finite and not negative".into(),
            ));
        }
        Ok(T::standard(len, seed)
            .transform(functor!([mean: T, deviation: T] |z: T| mean + deviation * z)))
    }
}

/// What [`normal`] can draw: `f32` or `f64`.
pub trait NormalFloat: Float {
    #[doc(hidden)]
    fn standard(len: usize, seed: u64) -> impl View<Item = Self>;
}

impl NormalFloat for f32 {
    fn standard(len: usize, seed: u64) -> impl View<Item = Self> {
        counter(0, len).transform(functor!([seed: u64] |i: u64| {
            const STEP: f32 = 1.0 / (1u64 << 32) as f32;
            let bits = random_bits(seed, i);
            let radius = (-2.0 * (((bits >> 32) as u32 as f32 + 0.5) * STEP).ln()).max(0.0).sqrt();
            radius * (PI as f32 * (bits as i32 as f32 * STEP)).sin()
        }))
    }
}

impl NormalFloat for f64 {
    fn standard(len: usize, seed: u64) -> impl View<Item = Self> {
        counter(0, len).transform(functor!([seed: u64] |i: u64| {
            let radius = (-2.0 * logarithm(1.0 - fraction(random_bits(seed, i)))).sqrt();
            radius * sine(PI * (fraction(more_bits(seed, i)) - 0.5))
        }))
    }
}

// Vulkan has no logarithm or sine of `f64`, so both are computed here by series.

/// The natural logarithm of a normal, positive number, by the series of `atanh`.
#[impel::functor]
fn logarithm(x: f64) -> f64 {
    let exponent = ((x * SQRT_2).to_bits() >> 52) as i64 - 1023;
    let near_one = f64::from_bits(x.to_bits() - (exponent << 52) as u64);
    let t = (near_one - 1.0) / (near_one + 1.0);
    let mut sum = 0.0;
    for n in (0..11).rev() {
        sum = sum * t * t + 1.0 / f64::from(2 * n + 1);
    }
    2.0 * t * sum + exponent as f64 * LN_2
}

/// The sine of an angle within a right angle of zero, by its series.
#[impel::functor]
fn sine(x: f64) -> f64 {
    let mut sum = 1.0;
    for n in (1..11).rev() {
        sum = 1.0 - sum * x * x * (1.0 / f64::from(2 * n * (2 * n + 1)));
    }
    x * sum
}
