//! The cases that sort a whole vector.

use impel::prelude::*;

use crate::Result;
use crate::data::{
    ALL, Timing, checksum, checksum_u64, measure, measure_full_output, random, sorted,
};

/// A type of key whose vectors have a checksum.
pub trait Key: Number {
    fn checksum(gpu: &Device, keys: &DeviceVec<Self>) -> Result<u64>;
}

impl Key for u32 {
    fn checksum(gpu: &Device, keys: &DeviceVec<Self>) -> Result<u64> {
        checksum(gpu, keys)
    }
}

impl Key for u64 {
    fn checksum(gpu: &Device, keys: &DeviceVec<Self>) -> Result<u64> {
        checksum_u64(gpu, keys)
    }
}

impl Key for f32 {
    fn checksum(gpu: &Device, keys: &DeviceVec<Self>) -> Result<u64> {
        checksum(gpu, keys.transform(functor!(|x: f32| x.to_bits())))
    }
}

fn keys_in_order<K: Key>(gpu: &Device, keys: DeviceVec<K>, order: impl Order<K>) -> Result<Timing> {
    measure(
        gpu,
        keys.try_clone()?,
        |out| gpu.copy(&keys, out),
        |out| gpu.sort(out, order),
        |out, ()| K::checksum(gpu, out),
    )
}

pub fn keys<K: Key>(gpu: &Device, keys: DeviceVec<K>) -> Result<Timing> {
    keys_in_order(gpu, keys, Ascending)
}

/// Sorts keys that are random in the bits of `mask`, and zero in the others.
pub fn masked(gpu: &Device, len: usize, mask: u32) -> Result<Timing> {
    keys(gpu, random(gpu, len, 1, mask)?)
}

pub fn by_comparator(gpu: &Device, len: usize) -> Result<Timing> {
    keys_in_order(gpu, random(gpu, len, 1, ALL)?, By(Less))
}

pub fn already_sorted(gpu: &Device, len: usize) -> Result<Timing> {
    keys(gpu, sorted(gpu, random(gpu, len, 1, ALL)?)?)
}

pub fn reversed(gpu: &Device, len: usize) -> Result<Timing> {
    let ascending = sorted(gpu, random(gpu, len, 1, ALL)?)?;
    keys(gpu, gpu.collect(ascending.rev())?)
}

/// Sorts `keys` with random `u32` values.
pub fn pairs<K: Key>(gpu: &Device, keys: DeviceVec<K>) -> Result<Timing> {
    let values = random(gpu, keys.len(), 2, ALL)?;
    measure(
        gpu,
        (keys.try_clone()?, values.try_clone()?),
        |(out_keys, out_values)| gpu.copy((&keys, &values), (out_keys, out_values)),
        |(keys, values)| gpu.sort_by_key(keys, values, Ascending),
        |(keys, values), ()| Ok(K::checksum(gpu, keys)? ^ checksum(gpu, values)?),
    )
}

pub fn argsort(gpu: &Device, keys: DeviceVec<f32>) -> Result<Timing> {
    let positions = gpu.collect(constant(0u32, keys.len()))?;
    measure_full_output(gpu, &positions, |out| gpu.argsort_into(&keys, Ascending, out))
}
