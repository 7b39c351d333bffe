//! The device under test.

use impel::__private::Tuning;
use impel::{Capabilities, Device};

/// A new device of the chosen backend. `IMPEL_TEST_AS` makes it take other paths:
///
/// - `webgpu`: a device with WebGPU's default limits and features.
/// - `bounded-waits`: no cube depends on another's progress.
/// - `unbounded-waits`: cubes wait for each other's prefixes.
pub fn open() -> Device {
    let info = Device::open().unwrap().info();
    let opened = match std::env::var("IMPEL_TEST_AS").as_deref() {
        Err(_) => info.open(),
        Ok("webgpu") => info.open_within(&Capabilities::BASELINE),
        Ok("bounded-waits") => info.open_adjusted(|device| device.cubes_may_wait = false),
        Ok("unbounded-waits") => info.open_adjusted(|device| device.cubes_may_wait = true),
        Ok(other) => panic!("IMPEL_TEST_AS is `{other}`"),
    };
    opened.unwrap()
}

/// The same device with tiny tiles, and with a guide for every search.
pub fn with_tiny_tiles(gpu: &Device) -> Device {
    gpu.retuned(|tuning| {
        tuning.use_tiny_tiles();
        tuning.guided_keys = 1;
    })
}

/// The same device, on which short inputs get the tiles of long ones.
pub fn with_full_tiles(gpu: &Device) -> Device {
    gpu.retuned(Tuning::treat_all_inputs_as_long)
}
