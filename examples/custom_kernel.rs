//! A kernel of your own, from Impel's building blocks: the median reading of each sensor.
//!
//! Readings arrive grouped by sensor. Each cube finds its sensor's readings by a search, sorts them
//! in shared memory, and takes the middle one.

use impel::kernel::prelude::*;
use impel::prelude::*;

const SENSORS: usize = 500;
/// The most readings that a sensor may have. More would be an error at the next wait.
const CAPACITY: usize = 256;

#[cube]
fn medians(sensors: &Input<u32>, readings: &Input<f32>, out: &mut Output<f32>) {
    let (start, end) = equal_range::<u32>(sensors, CUBE_POS as u32, Ascending);
    let mut tile = CubeTile::<f32>::load(&readings.slice(start, end), CAPACITY);
    tile.sort(Ascending);
    if UNIT_POS == 0 {
        out[CUBE_POS] = tile[tile.len() / 2];
    }
}

fn main() -> impel::Result<()> {
    let sensors: Vec<u32> =
        (0..SENSORS).flat_map(|id| vec![id as u32; 1 + id * 37 % CAPACITY]).collect();
    let celsius: Vec<f32> = (0..sensors.len()).map(|i| (i * i % 997) as f32 / 8.0).collect();

    let gpu = Device::open()?;
    let (ids, readings) = (gpu.upload(&sensors)?, gpu.upload(&celsius)?);
    let mut out = gpu.collect(constant(0.0f32, SENSORS))?;
    // Any view can be an argument, and fuses into the kernel.
    let to_kelvin = functor!(|celsius: f32| celsius + 273.15);
    gpu.launch(SENSORS, 64, medians::expand, (&ids, readings.transform(to_kelvin), &mut out))?;

    let mut rest = &celsius[..];
    for (found, run) in out.to_vec()?.into_iter().zip(sensors.chunk_by(u32::eq)) {
        let mut own = rest.split_off(..run.len()).expect("a reading for each id").to_vec();
        own.sort_by(f32::total_cmp);
        assert_eq!(found, to_kelvin.call(own[own.len() / 2]));
    }
    println!("the medians of {SENSORS} sensors match the host");
    Ok(())
}
