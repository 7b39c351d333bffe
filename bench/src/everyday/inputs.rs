//! Inputs, with the bits that `everyday.py` gives them.

use impel::prelude::*;
use impel::{bf16, f16};

use crate::Result;
use crate::data::{mix, random_u64};

/// A float that cases run on.
pub trait Real: Float {
    /// What its cases have in their names.
    const SUFFIX: &str;
    /// How far its sums may be from the peer's, relative to their size.
    const TOLERANCE: f64;
}

macro_rules! reals {
    ($($T:ty, $suffix:literal, $tolerance:literal;)*) => {$(
        impl Real for $T {
            const SUFFIX: &str = $suffix;
            const TOLERANCE: f64 = $tolerance;
        }
    )*};
}

// The peer adds up to millions of `f32`s one after another, and digests are computed in `f32`.
reals! {
    f32, "", 1e-3;
    f64, "_f64", 1e-5;
    f16, "_f16", 2e-3;
    bf16, "_bf16", 1e-2;
}

/// The sum of twelve uniform numbers, less six, is near enough to normal, tails included. It is
/// made of integers, so both sides get the same bits, and fills the whole of an `f32`'s fraction.
#[impel::functor]
fn near_normal(position: u64) -> f32 {
    let mut total = -6i32 << 27;
    for seed in 2u32..8 {
        let bits = mix(((seed as u64) << 40) + position);
        total += ((bits >> 37) + (bits & 0x7ff_ffff)) as i32;
    }
    total as f32 * 7.450_581e-9 // 2^-27
}

pub fn floats<T: Real>(gpu: &Device, len: usize) -> Result<DeviceVec<T>> {
    let items = counter(0u64, len).transform(near_normal).cast::<T>();
    Ok(gpu.collect(items)?)
}

/// Uniform numbers below `end`.
pub fn below(end: usize, len: usize) -> impl View<Item = u32> {
    let end = end as u64;
    random_u64(len, 1)
        .transform(functor!([end: u64] |bits: u64| (((bits >> 32) * end) >> 32) as u32))
}

pub fn bytes(gpu: &Device, len: usize) -> Result<DeviceVec<u8>> {
    Ok(gpu.collect(below(255, len).transform(functor!(|x: u32| x as u8)))?)
}
