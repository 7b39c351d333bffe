//! Times Impel's calls beside Burn's own on one wgpu device, and prints CSV. `just bench-burn` runs it.
//!
//! Each time is the median of five waited calls, after one that compiles and whose result is checked.

use std::error::Error;
use std::time::Instant;

use burn::tensor::{Device, DeviceKind, Distribution, Tensor};
use impel_burn::Ascending;

const RUNS: usize = 5;

type Ours = fn(Tensor<1>) -> impel_burn::Result<Tensor<1>>;
type Burns = fn(Tensor<1>) -> Tensor<1>;

/// Each case's name, the base-2 logarithm of its length, and its two calls.
const CASES: [(&str, u32, Ours, Burns); 3] = [
    ("sort", 24, |x| impel_burn::sort(x, 0, Ascending), |x| x.sort(0)),
    ("median", 24, |x| impel_burn::median(x, 0), |x| x.median(0)),
    ("cumsum", 18, |x| impel_burn::cumsum(x, 0), |x| x.cumsum(0)),
];

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::wgpu(DeviceKind::DefaultDevice);
    eprintln!("On {}", impel_burn::device(&device)?.name());
    println!("case,log2,impel_ms,burn_ms,ratio");
    for (name, log2, ours, burns) in CASES {
        let x = Tensor::<1>::random([1usize << log2], Distribution::Default, &device);
        if !ours(x.clone())?.all_close(burns(x.clone()), Some(1e-3), None) {
            return Err(format!("the two results of {name} differ").into());
        }
        let impel_ms = median_ms(&device, || ours(x.clone()))?;
        let burn_ms = median_ms(&device, || Ok(burns(x.clone())))?;
        println!("{name},{log2},{impel_ms:.3},{burn_ms:.3},{:.1}", burn_ms / impel_ms);
    }
    Ok(())
}

fn median_ms(
    device: &Device,
    call: impl Fn() -> impel_burn::Result<Tensor<1>>,
) -> Result<f64, Box<dyn Error>> {
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        // Fusion may skip an operation whose result is dropped.
        let _result = call()?;
        device.sync()?;
        times.push(1e3 * start.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    Ok(times[RUNS / 2])
}
