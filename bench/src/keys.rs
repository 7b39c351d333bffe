//! Distributions of sort keys. Each makes a key of 64 random bits, by steps that are exact or
//! exactly rounded, so that its twin in `peer.cu` gives the same key.

use impel::prelude::*;

use crate::Result;
use crate::data::{mix, random_u64};

/// `len` keys of one of the distributions below.
pub fn draw<K: Number>(
    gpu: &Device,
    len: usize,
    distribution: impl Functor<u64, Output = K>,
) -> Result<DeviceVec<K>> {
    Ok(gpu.collect(random_u64(len, 1).transform(distribution))?)
}

/// The sum of the four 16-bit parts of `x`, which is near enough to normal. Its mean is 131,070 and
/// its standard deviation 37,837.
#[impel::functor]
fn bell(x: u64) -> u64 {
    (x & 0xFFFF) + (x >> 16 & 0xFFFF) + (x >> 32 & 0xFFFF) + (x >> 48)
}

/// Each power-of-two range holds equally many keys, so a key's frequency is inverse to its value.
#[impel::functor]
pub fn zipf(x: u64) -> u32 {
    (x as u32 | 1 << 31) >> (x >> 59)
}

/// Nearly normal floats, of fewer than 2^18 distinct values.
#[impel::functor]
pub fn coarse_normal(x: u64) -> f32 {
    bell(x) as f32 / 37_837.0 - 3.464
}

/// Nearly normal floats between -4 and 4, in which every bit of the mantissa is random.
#[impel::functor]
pub fn fine_normal(x: u64) -> f32 {
    let sum = (mix(x) >> 2) + (mix(x + 1) >> 2) + (mix(x + 2) >> 2) + (mix(x + 3) >> 2);
    let centred = (sum - (1u64 << 63)) as i64;
    centred as f32 / (1u64 << 61) as f32
}

/// Moves each of the low 21 bits of `x` to three times its position.
#[impel::functor]
fn spread(mut x: u64) -> u64 {
    x &= 0x1F_FFFF;
    x = (x | x << 32) & 0x001F_0000_0000_FFFF;
    x = (x | x << 16) & 0x001F_0000_FF00_00FF;
    x = (x | x << 8) & 0x100F_00F0_0F00_F00F;
    x = (x | x << 4) & 0x10C3_0C30_C30C_30C3;
    (x | x << 2) & 0x1249_2492_4924_9249
}

/// One coordinate of a clustered point, in the low 21 bits.
#[impel::functor]
fn coordinate(x: u64, axis: u64) -> u64 {
    let cluster = x & 1023;
    let corner = mix(cluster) >> (21 * axis);
    let offset = bell(mix(x + axis)) >> (cluster & 3);
    corner + offset
}

/// The 63-bit Morton codes of points in 1,024 nearly normal clusters, in a periodic box. A
/// cluster's standard deviation is from 0.2% to 1.8% of the box's side.
#[impel::functor]
pub fn morton(x: u64) -> u64 {
    spread(coordinate(x, 0)) | spread(coordinate(x, 1)) << 1 | spread(coordinate(x, 2)) << 2
}

/// Nanoseconds since 1970, on the first day of 2026. A quarter are spread over the day, and the
/// rest fall in 4,096 bursts that last from 17 milliseconds to 9 minutes.
#[impel::functor]
pub fn timestamp(x: u64) -> u64 {
    const MIDNIGHT: u64 = 1_767_225_600_000_000_000;
    const DAY: u64 = 86_400_000_000_000;
    if x >> 62 == 0 {
        return MIDNIGHT + mix(x) % DAY;
    }
    let burst = x & 4095;
    let start = mix(burst) % DAY;
    let delay = mix(x) >> (25 + (burst & 15));
    MIDNIGHT + start + delay
}

/// A number below `count`, most often near the middle, from the low 32 bits of `x`.
#[impel::functor]
fn triangular(x: u64, count: u64) -> u64 {
    (((x & 0xFFFF) + (x >> 16 & 0xFFFF)) * count) >> 17
}

/// The keys of a tiled rasteriser. The high word is one of a screen's 120 by 68 tiles, most often
/// near the centre. The low word is the bits of a depth from 0.25 to 128.25, most often small.
#[impel::functor]
pub fn tile_depth(x: u64) -> u64 {
    let tile = triangular(x, 68) * 120 + triangular(x >> 32, 120);
    let root = mix(x) >> 33;
    let depth = (root * root + (1u64 << 53)) as f32 / (1u64 << 55) as f32;
    tile << 32 | u64::from(depth.to_bits())
}

/// Uniform keys, except that one in 100 has the same top 16 bits.
#[impel::functor]
pub fn crowded_bucket(x: u64) -> u32 {
    let uniform = x as u32;
    if (x >> 32).is_multiple_of(100) { 0x9E37_0000 | (uniform & 0xFFFF) } else { uniform }
}

/// The top 16 bits are uniform, and their hash picks 8 neighbouring values for the low 16 bits. One
/// key in 64 has uniform low bits instead, so the keys that share their top bits span a wide range.
#[impel::functor]
pub fn crowded_bins(x: u64) -> u32 {
    let uniform = x as u32;
    let crowd = mix(u64::from(uniform >> 16)) as u32 & 0xFFF8;
    if x >> 58 == 0 { uniform } else { (uniform & 0xFFFF_0007) | crowd }
}

/// Each byte alone is uniform, but the second is a hash of the top byte plus four random bits. So
/// the top 16 bits take only one in 16 of their values.
#[impel::functor]
pub fn correlated(x: u64) -> u32 {
    let uniform = x as u32;
    let second_byte = ((uniform >> 24) * 157 + (uniform >> 16 & 15)) & 0xFF;
    (uniform & 0xFF00_FFFF) | second_byte << 16
}
