//! Lists this machine's devices and their limits, tries each, and says what is missing.

use std::process::ExitCode;

use impel::DeviceInfo;
use impel::prelude::*;

fn examine(info: &DeviceInfo) -> impel::Result<()> {
    let gpu = info.open()?;
    let can = gpu.capabilities();
    println!(
        "  vectors of up to {} MiB, and {} in one kernel",
        can.max_buffer_bytes >> 20,
        can.max_bindings
    );
    println!(
        "  cubes of up to {} units, with {} KiB of shared memory",
        can.max_units,
        can.max_shared_bytes >> 10
    );
    let is_like_a_gpu = !can.serial_cubes;
    let lacks = [
        (info.is_software() && is_like_a_gpu, "a GPU: it runs on the CPU, and is slow"),
        (can.plane_width.is_none() && is_like_a_gpu, "planes, so scans and small sorts are slower"),
        (
            !can.cubes_may_wait && is_like_a_gpu,
            "cubes that wait for each other, so scans and sorts take more passes",
        ),
        (!can.int64, "64-bit integers, so they are emulated and slower"),
        (!can.float64, "`f64` arithmetic"),
    ];
    lacks.iter().filter(|lack| lack.0).for_each(|lack| println!("  lacks {}", lack.1));
    assert_eq!(gpu.reduce(counter(1u32, 100), 0, Plus)?.read()?, 5_050);
    Ok(())
}

fn main() -> ExitCode {
    let mut outcome = ExitCode::FAILURE;
    for info in Device::list() {
        println!("{} on {}", info.name(), info.backend());
        match examine(&info).map(|()| outcome = ExitCode::SUCCESS) {
            Ok(()) => println!("  works"),
            Err(error) => println!("  fails: {error}"),
        }
    }
    Device::missing_backends().iter().for_each(|(backend, why)| println!("{backend}: {why}"));
    outcome
}
