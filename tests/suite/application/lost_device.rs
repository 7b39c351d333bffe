//! What a lost device does.

use impel::prelude::*;
use impel::{Capabilities, Error, Result};

use super::*;

#[track_caller]
fn assert_lost<T>(result: Result<T>) {
    assert!(matches!(result, Err(Error::DeviceLost(_))), "{:?}", result.err());
}

/// Destroys `device`, on which `gpu` runs, and tries every sort of call.
fn lose(gpu: Device, device: &wgpu::Device) -> Result<()> {
    let mut x = gpu.upload(&[2u32, 1])?;
    let sum = gpu.reduce(&x, 0, Plus)?;
    let pending = x.to_vec_async();
    gpu.sync()?;
    device.destroy();
    assert_lost(block_on(pending));
    for _ in 0..3 {
        assert_lost(x.to_vec());
        assert_lost(sum.read());
        assert_lost(block_on(x.to_vec_async()));
        assert_lost(gpu.sync());
        assert_lost(gpu.upload(&[1u32; 1_000]));
        assert_lost(gpu.sort(&mut x, Ascending));
        assert_lost(gpu.reduce(&x, 0, Plus));
    }
    Ok(())
}

#[test]
fn an_applications_lost_device_gives_errors() -> Result<()> {
    let (device, queue) = default_wgpu_device();
    lose(borrowed::device(&device, &queue)?, &device)
}

#[test]
fn a_lost_device_is_not_opened_again() -> Result<()> {
    let info = Device::list().into_iter().find(|info| info.backend() == WGPU_BACKEND).unwrap();
    // No other test has these limits, so none shares the device.
    let mut limits = Capabilities::BASELINE;
    limits.max_cubes_per_axis = 60_001;
    let gpu = info.open_within(&limits)?;
    let device = borrowed::raw_device(&gpu).unwrap().clone();
    lose(gpu, &device)?;
    assert_eq!(info.open_within(&limits)?.reduce(counter(1u32, 4), 0, Plus)?.read(), Ok(10));
    Ok(())
}
