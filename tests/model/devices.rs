//! The device under test.

use impel::__private::Tuning;
use impel::{Capabilities, Device};

/// A new device of the chosen backend. `IMPEL_TEST_AS` makes it take other paths:
///
/// - `webgpu`: a device with WebGPU's default limits and features.
/// - `multi-pass`: no cube waits for another.
/// - `single-pass`: cubes wait for each other's prefixes.
pub fn open() -> Device {
    let info = Device::open().unwrap().info();
    let opened = match std::env::var("IMPEL_TEST_AS").as_deref() {
        Err(_) => info.open(),
        Ok("webgpu") => info.open_within(&Capabilities::BASELINE),
        Ok("multi-pass") => info.open_adjusted(|device| device.cubes_may_wait = false),
        Ok("single-pass") => info.open_adjusted(|device| device.cubes_may_wait = true),
        Ok(other) => panic!("IMPEL_TEST_AS is `{other}`"),
    };
    opened.unwrap()
}

/// The same device with tiles of 64 items, so that a small input has hundreds of them, with an
/// index for every search, radix selection for all but the first ranks, and a hybrid sort even of keys that
/// do not suit it.
pub fn with_tiny_tiles(gpu: &Device) -> Device {
    gpu.retuned(|tuning| {
        for (_, row) in tuning.rows() {
            row.units = 64;
            row.items = 1;
            row.words = 1;
            row.residents = 1;
            row.ahead = 3;
        }
        tuning.cubes_to_fill_device = 100;
        tuning.indexed_needles = 1;
        tuning.guided_keys = 1;
        tuning.pruned_len = 0;
        tuning.always_queued_depth = 0;
        tuning.most_queue_passes = 1;
        tuning.summary_ratio = 1;
        tuning.few_launches_len = 0;
        tuning.hybrid_work = 0;
        tuning.bucket_fill = 100.0;
        tuning.crowding_tolerance = 100.0;
    })
}

/// The same device, on which short inputs get the tiles of long ones.
pub fn with_full_tiles(gpu: &Device) -> Device {
    gpu.retuned(Tuning::treat_all_inputs_as_long)
}
