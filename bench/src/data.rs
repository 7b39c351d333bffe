//! Inputs, checksums and timing, each as `peer.cu` has them.

use std::time::Instant;

use impel::prelude::*;

use crate::Result;

const WARM_UPS: usize = 2;
const RUNS: usize = 11;

#[derive(Clone, Copy)]
pub struct Timing {
    pub milliseconds: f64,
    pub checksum: u64,
}

impl Timing {
    /// Prints a row of the CSV, if the peer's result is the same.
    pub fn report(&self, case: &str, peer: &Self) -> Result<()> {
        if self.checksum != peer.checksum {
            return Err(format!("the result of `{case}` differs from the peer's").into());
        }
        print_row(case, self.milliseconds, peer.milliseconds);
        Ok(())
    }
}

/// The first row of the CSV.
pub const HEADER: &str = "case,impel_ms,peer_ms,ratio";

pub fn print_row(case: &str, ours: f64, theirs: f64) {
    println!("{case},{ours:.4},{theirs:.4},{:.3}", theirs / ours);
}

/// SplitMix64's output function.
#[impel::functor]
pub fn mix(mut x: u64) -> u64 {
    x = (x + 1) * 0x9E37_79B9_7F4A_7C15;
    x = (x ^ (x >> 30)) * 0xBF58_476D_1CE4_E5B9;
    x = (x ^ (x >> 27)) * 0x94D0_49BB_1331_11EB;
    x ^ (x >> 31)
}

pub fn random_u64(len: usize, seed: u64) -> impl View<Item = u64> {
    counter(seed << 40, len).transform(mix)
}

/// The mask that keeps all the bits of [`random`] items.
pub const ALL: u32 = u32::MAX;

pub fn random(gpu: &Device, len: usize, seed: u64, mask: u32) -> Result<DeviceVec<u32>> {
    Ok(gpu
        .collect(random_u64(len, seed).transform(functor!([mask: u32] |x: u64| x as u32 & mask)))?)
}

pub fn sorted(gpu: &Device, mut keys: DeviceVec<u32>) -> Result<DeviceVec<u32>> {
    gpu.sort(&mut keys, Ascending)?;
    Ok(keys)
}

/// A hash of the items that depends on their order.
pub fn checksum_u64(gpu: &Device, items: impl View<Item = u64>) -> Result<u64> {
    let term = functor!(|i: u32, item: u64| mix(mix(i as u64) + item));
    Ok(gpu.reduce(items.enumerate().transform(term), 0, Plus)?.read()?)
}

pub fn checksum(gpu: &Device, items: impl View<Item = u32>) -> Result<u64> {
    checksum_u64(gpu, items.transform(functor!(|item: u32| u64::from(item))))
}

pub fn clear<T: Number>(gpu: &Device, items: &mut DeviceVec<T>) -> impel::Result<()> {
    gpu.copy(constant(T::zero(), items.len()), items)
}

/// The median time of `run` and a wait for the device. `reset` restores or clears `state` before
/// each run, and `check` must give the same checksum after each run.
pub fn measure<S, R>(
    gpu: &Device,
    mut state: S,
    reset: impl Fn(&mut S) -> impel::Result<()>,
    run: impl Fn(&mut S) -> impel::Result<R>,
    check: impl Fn(&S, R) -> Result<u64>,
) -> Result<Timing> {
    let mut times = Vec::new();
    let mut sums = Vec::new();
    for _ in 0..WARM_UPS + RUNS {
        reset(&mut state)?;
        gpu.sync()?;
        let start = Instant::now();
        let result = run(&mut state)?;
        gpu.sync()?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
        sums.push(check(&state, result)?);
    }
    if sums.iter().any(|&sum| sum != sums[0]) {
        return Err("two runs gave different results".into());
    }
    times[WARM_UPS..].sort_by(f64::total_cmp);
    Ok(Timing { milliseconds: times[WARM_UPS + RUNS / 2], checksum: sums[0] })
}

/// Times a call that writes all of an output vector as long as `like`.
pub fn measure_full_output(
    gpu: &Device,
    like: &DeviceVec<u32>,
    run: impl Fn(&mut DeviceVec<u32>) -> impel::Result<()>,
) -> Result<Timing> {
    measure(gpu, like.try_clone()?, |out| clear(gpu, out), run, |out, ()| checksum(gpu, out))
}
