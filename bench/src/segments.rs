//! The cases with segments, which are given as offsets.

use impel::prelude::*;

use crate::Result;
use crate::data::{Timing, checksum, measure, measure_full_output, random};

pub fn even(gpu: &Device, segments: usize, width: u32) -> Result<DeviceVec<u32>> {
    Ok(gpu.collect(counter(0, segments + 1).transform(functor!([width: u32] |i: u32| i * width)))?)
}

/// The offsets of segments that average 20 items: four in each, and the rest in the middle segment.
pub fn skewed(gpu: &Device, segments: usize) -> Result<DeviceVec<u32>> {
    let start = functor!([segments: usize] |i: usize| (4 * i + if i > segments / 2 { 16 * segments } else { 0 }) as u32);
    Ok(gpu.collect(counter(0, segments + 1).transform(start))?)
}

fn items(gpu: &Device, starts: &DeviceVec<u32>, seed: u64) -> Result<DeviceVec<u32>> {
    random(gpu, gpu.reduce(starts, 0, Maximum)?.read()? as usize, seed, u32::MAX)
}

pub fn sort_pairs(gpu: &Device, starts: DeviceVec<u32>) -> Result<Timing> {
    let pairs = (items(gpu, &starts, 1)?, items(gpu, &starts, 2)?);
    measure(
        gpu,
        pairs.clone(),
        |(keys, values)| gpu.copy((&pairs.0, &pairs.1), (keys, values)),
        |(keys, values)| gpu.segmented_sort_by_key(keys, values, offsets(&starts), Ascending),
        |(keys, values), ()| Ok(checksum(gpu, keys)? ^ checksum(gpu, values)?),
    )
}

/// Sorts `len` pairs in segments of `width`.
pub fn sort_rows(gpu: &Device, len: usize, width: u32) -> Result<Timing> {
    sort_pairs(gpu, even(gpu, len / width as usize, width)?)
}

pub fn reduce(gpu: &Device, starts: DeviceVec<u32>) -> Result<Timing> {
    let keys = items(gpu, &starts, 1)?;
    measure_full_output(gpu, &gpu.collect(starts.slice(1..))?, |out| {
        gpu.segmented_reduce_into(&keys, offsets(&starts), 0, Plus, out)
    })
}
