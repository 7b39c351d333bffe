//! Sorts, scans and searches generated data, checks each result against `std`, and prints the rates.

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use impel::prelude::*;

const LEN: usize = 1 << 22;

#[impel::functor]
fn scramble(i: u32) -> u32 {
    let x = (i ^ i >> 15) * 0x2c1b_3c6d;
    (x ^ x >> 13) * 0x297a_2d39
}

/// Runs `work` on a copy of `input`, once to compile its kernels and once timed.
fn timed(
    gpu: &Device,
    name: &str,
    input: &DeviceVec<u32>,
    expected: &[u32],
    work: impl Fn(&mut DeviceVec<u32>) -> impel::Result<()>,
) -> Result<DeviceVec<u32>, Box<dyn Error>> {
    work(&mut input.try_clone()?)?;
    let mut items = input.try_clone()?;
    gpu.sync()?;
    let start = Instant::now();
    work(&mut items)?;
    gpu.sync()?;
    let seconds = start.elapsed().as_secs_f64();
    if items.to_vec()? != expected {
        return Err(format!("{name} disagrees with std").into());
    }
    let rate = LEN as f64 / seconds / 1e6;
    println!("{name:<7}{:9.3} ms {rate:10.1} million items/s   matches std", seconds * 1e3);
    Ok(items)
}

fn run() -> Result<(), Box<dyn Error>> {
    let gpu = Device::open()?;
    println!("{} on {}, {LEN} items", gpu.name(), gpu.info().backend());
    let keys = gpu.collect(counter(0u32, LEN).transform(scramble))?;
    let host_keys: Vec<u32> = (0..LEN as u32).map(*scramble).collect();

    let mut host_sorted = host_keys.clone();
    host_sorted.sort_unstable();
    let sorted = timed(&gpu, "sort", &keys, &host_sorted, |items| gpu.sort(items, Ascending))?;

    let mut sums = host_keys.clone();
    (1..LEN).for_each(|i| sums[i] = sums[i].wrapping_add(sums[i - 1]));
    timed(&gpu, "scan", &keys, &sums, |items| gpu.inclusive_scan_in_place(items, Plus))?;

    let rank = |needle: &u32| host_sorted.partition_point(|key| key < needle) as u32;
    let ranks: Vec<u32> = host_keys.iter().map(rank).collect();
    timed(&gpu, "search", &keys, &ranks, |out| {
        gpu.lower_bound_into(&sorted, &keys, Ascending, out)
    })?;
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("demo: {error}");
    ExitCode::FAILURE
}
