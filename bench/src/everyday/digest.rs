//! What is compared of a result, as `everyday.py` has it.

use impel::prelude::*;

use super::inputs::{Real, below};
use crate::Result;
use crate::data::{checksum, random_u64};

/// The most float sums of one result that are compared one by one.
const SAMPLES: usize = 4096;

/// A checksum that must be the peer's, and numbers that must be near the peer's.
pub struct Digest {
    pub checksum: u64,
    pub numbers: Vec<f64>,
    /// The most that a number may differ, relative to its size plus the numbers' root mean square.
    /// A sum's error follows the size of its partial sums, even where the sum is near zero.
    pub tolerance: f64,
}

impl Digest {
    pub fn of_checksum(checksum: u64) -> Self {
        Self { checksum, numbers: Vec::new(), tolerance: 0.0 }
    }

    pub fn check(&self, checksum: u64, numbers: &[f64]) -> Result<()> {
        if self.checksum != checksum || self.numbers.len() != numbers.len() {
            return Err("the result differs from the peer's".into());
        }
        let scale = (numbers.iter().map(|x| x * x).sum::<f64>() / numbers.len() as f64).sqrt();
        for (position, (ours, theirs)) in self.numbers.iter().zip(numbers).enumerate() {
            let error = (ours - theirs).abs();
            if !error.is_finite() || error > self.tolerance * (theirs.abs() + scale) {
                return Err(format!("number {position} is {ours}, and the peer's {theirs}").into());
            }
        }
        Ok(())
    }
}

/// Integers, which must all be the peer's.
pub fn exact(gpu: &Device, items: impl View<Item = u32>) -> Result<Digest> {
    checksum(gpu, items).map(Digest::of_checksum)
}

/// Floats, which must all have the peer's bits.
pub fn exact_floats<T: Real>(gpu: &Device, items: impl View<Item = T>) -> Result<Digest> {
    exact(gpu, items.cast::<f32>().transform(functor!(|x: f32| x.to_bits())))
}

/// Float sums, whose rounding depends on the order of their terms: their number, a sample of them,
/// the last, and a projection of them all onto random signs. That is scaled to the size of one sum.
pub fn rounded<T: Real>(gpu: &Device, sums: &DeviceVec<T>) -> Result<Digest> {
    let len = sums.len();
    let samples = match len {
        ..=SAMPLES => gpu.collect(sums.cast::<f32>())?,
        _ => gpu.gather(sums.cast::<f32>(), below(len, SAMPLES))?,
    };
    let last = gpu.collect(sums.slice(len.saturating_sub(1)..).cast::<f32>())?;
    let signed = functor!(|bits: u64, x: f32| if bits >> 63 == 1 { -x } else { x });
    let terms = (random_u64(len, 8), sums.cast::<f32>()).transform(signed);
    let projection = gpu.reduce(terms, 0.0, Plus)?.read()? / (len as f32).sqrt();
    let numbers = [samples.to_vec()?, last.to_vec()?, vec![projection]].concat();
    let numbers = numbers.into_iter().map(f64::from).collect();
    Ok(Digest { checksum: len as u64, numbers, tolerance: T::TOLERANCE })
}

/// Random numbers: how many they are, and the means of `x`, `x²`, `x⁴` and of neighbours' products.
pub fn moments(gpu: &Device, items: &DeviceVec<f32>) -> Result<Digest> {
    let len = items.len();
    let powers = functor!(|x: f32| (x, x * x, x * x * x * x));
    let (first, second, fourth) =
        gpu.reduce(items.transform(powers), (0.0, 0.0, 0.0), Plus)?.read()?;
    let products = gpu.inner_product(items.slice(1..), items.slice(..len - 1), 0.0)?.read()?;
    let numbers = [first, second, fourth, products].map(|sum| f64::from(sum) / len as f64).to_vec();
    // That is over six standard deviations of each difference.
    let tolerance = 20.0 / (len as f64).sqrt();
    Ok(Digest { checksum: len as u64, numbers, tolerance })
}

/// The `k` largest items of each row of `items`. The peer takes any of equal items, so only the
/// values are compared with its own. The positions must hold those values, the lower one first.
pub fn top_k<T: Real>(
    gpu: &Device,
    items: &DeviceVec<T>,
    [width, k]: [usize; 2],
    values: &DeviceVec<T>,
    positions: &DeviceVec<u32>,
) -> Result<Digest> {
    let place =
        functor!([width: usize, k: usize] |i: u32, at: u32| i as usize / k * width + at as usize);
    let found =
        gpu.gather(items.cast::<f32>(), positions.enumerate().transform(place))?.to_vec()?;
    if found != gpu.collect(values.cast::<f32>())?.to_vec()? {
        return Err("a position does not hold its value".into());
    }
    let pairs: Vec<(f32, u32)> = found.into_iter().zip(positions.to_vec()?).collect();
    if !pairs.chunks(k).all(|row| row.is_sorted_by(|a, b| a.0 > b.0 || a.1 < b.1)) {
        return Err("the positions of equal values do not ascend".into());
    }
    exact_floats(gpu, values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_allows_rounding_and_nothing_else() {
        let ours = Digest { checksum: 7, numbers: vec![100.0, 0.0], tolerance: 1e-3 };
        assert!(ours.check(7, &[100.1, 0.05]).is_ok());
        assert!(ours.check(8, &[100.0, 0.0]).is_err());
        for numbers in [&[100.0, 0.1][..], &[100.0], &[f64::NAN, 0.0], &[f64::INFINITY, 0.0]] {
            assert!(ours.check(7, numbers).is_err(), "{numbers:?}");
        }
    }
}
