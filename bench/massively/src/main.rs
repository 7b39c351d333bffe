//! `massively` on the same data as the benchmark's cases, timed in the same way.
//!
//! Usage: `massively-peer LOG2_ITEMS CASE...`, with the backend in `IMPEL_BACKEND`. It prints
//! "case milliseconds checksum" for each.

use std::error::Error;
use std::time::Instant;

use cubecl::cuda::CudaRuntime;
use cubecl::prelude::*;
use cubecl::wgpu::WgpuRuntime;
use massively::op::{BinaryPredicateOp, ReductionOp};
use massively::{DeviceVec, Executor, MFlag, vector};

type Outcome<T> = Result<T, Box<dyn Error>>;

const WARM_UPS: usize = 2;
const RUNS: usize = 11;

struct Sum;

#[cubecl::cube]
impl ReductionOp<u32> for Sum {
    fn apply(a: u32, b: u32) -> u32 {
        a + b
    }
}

struct Less;

#[cubecl::cube]
impl BinaryPredicateOp<u32> for Less {
    fn apply(a: u32, b: u32) -> MFlag {
        massively::flag::from_bool(a < b)
    }
}

fn mix(x: u64) -> u64 {
    let stir = |x: u64, shift: u32, factor: u64| (x ^ (x >> shift)).wrapping_mul(factor);
    let x = x.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    stir(stir(stir(x, 30, 0xBF58_476D_1CE4_E5B9), 27, 0x94D0_49BB_1331_11EB), 31, 1)
}

/// The median time of `run` and a wait, and its last result.
fn measure<R: Runtime, T>(
    gpu: &Executor<R>,
    run: impl Fn() -> Result<T, massively::Error>,
) -> Outcome<(f64, T)> {
    let mut times = Vec::new();
    loop {
        gpu.sync()?;
        let start = Instant::now();
        let result = run()?;
        gpu.sync()?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
        if times.len() == WARM_UPS + RUNS {
            times[WARM_UPS..].sort_by(f64::total_cmp);
            return Ok((times[WARM_UPS + RUNS / 2], result));
        }
    }
}

fn run<R: Runtime>(len: u64, cases: &[String]) -> Outcome<()> {
    let gpu = Executor::<R>::new(R::Device::default());
    let random = |len: u64, seed: u64| -> DeviceVec<R, u32> {
        gpu.to_device(&(0..len).map(|i| mix(i + (seed << 40)) as u32).collect::<Vec<_>>())
    };
    let checked = |(time, items): (f64, DeviceVec<R, u32>)| -> Outcome<(f64, u64)> {
        let term = |(i, item): (u64, u32)| mix(mix(i).wrapping_add(item.into()));
        Ok((time, (0..).zip(gpu.to_host(&items)?).map(term).fold(0, u64::wrapping_add)))
    };
    let stored = random(len, 1);
    let keys = || stored.slice(..);
    let sort = || vector::radix_sort_by_key(&gpu, keys(), keys());
    for case in cases {
        let (time, checksum) = match case.as_str() {
            "reduce" => measure(&gpu, || vector::reduce(&gpu, keys(), 0, Sum).map(u64::from))?,
            "scan" => checked(measure(&gpu, || vector::inclusive_scan(&gpu, keys(), Sum))?)?,
            "sort" => checked(measure(&gpu, sort)?)?,
            "sort_comparator" => checked(measure(&gpu, || vector::sort(&gpu, keys(), Less))?)?,
            "lower_bound" => {
                let sorted = sort()?;
                let needles = random(len / 4, 2);
                let search =
                    || vector::lower_bound(&gpu, sorted.slice(..), needles.slice(..), Less);
                checked(measure(&gpu, search)?)?
            }
            _ => return Err(format!("this peer has no case `{case}`").into()),
        };
        println!("{case} {time} {checksum}");
    }
    Ok(())
}

fn main() -> Outcome<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (log2, cases) =
        arguments.split_first().ok_or("usage: massively-peer LOG2_ITEMS CASE...")?;
    let len = 1 << log2.parse::<u32>()?;
    match std::env::var("IMPEL_BACKEND").as_deref() {
        Ok("cuda") => run::<CudaRuntime>(len, cases),
        _ => run::<WgpuRuntime>(len, cases),
    }
}
