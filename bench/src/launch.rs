//! The host's time for each launch, when calls are too short for the device's time to matter.

use std::time::Instant;

use impel::prelude::*;

use crate::Result;

const WARM_UPS: usize = 5;
const RUNS: usize = 501;
const CALLS: usize = 20;

/// Prints the median time that `calls` take to return, for each of their launches.
fn report(name: &str, gpu: &Device, mut calls: impl FnMut() -> impel::Result<()>) -> Result<()> {
    let mut times = Vec::new();
    let earlier_launches = gpu.statistics().launches;
    for _ in 0..WARM_UPS + RUNS {
        let start = Instant::now();
        calls()?;
        times.push(start.elapsed());
        gpu.sync()?;
    }
    let launches = (gpu.statistics().launches - earlier_launches) as usize / times.len();
    times[WARM_UPS..].sort();
    let microseconds = times[WARM_UPS + RUNS / 2].as_secs_f64() * 1e6;
    println!("{name},{launches},{:.1}", microseconds / launches as f64);
    Ok(())
}

pub fn run() -> Result<()> {
    let gpu = &crate::open()?;
    let depths = gpu.collect(uniform(-1.0..1.0f32, 50_000, 1))?;
    let mut x = depths.try_clone()?;
    let mut visible = gpu.zeros::<u32>(depths.len())?;
    let mut maps = |gpu: &Device| {
        (0..CALLS).try_for_each(|_| gpu.transform_in_place(&mut x, functor!(|x: f32| x * 0.5)))
    };
    let mut frame = |gpu: &Device| {
        let in_front = depths.transform(functor!(|z: f32| z > 0.0));
        let count = gpu.copy_if_into(counter(0u32, depths.len()), in_front, &mut visible)?;
        let far_first = Descending.on(functor!([depths: [f32]] |i: u32| depths[i]));
        gpu.sort(visible.slice_mut(..&count), far_first)
    };
    println!("case,launches,host_us_per_launch");
    report("maps", gpu, || maps(gpu))?;
    report("maps_in_a_batch", gpu, || gpu.batch(&mut maps))?;
    report("cull_and_sort_in_a_batch", gpu, || gpu.batch(&mut frame))
}
