//! The browser's device, which only a future can open.

use std::sync::Mutex;

use impel_core::{Capabilities, Error, Result};
use impel_runtime::{Adapter, Backend, lock};

use super::adapter::{ALL_FEATURES, capabilities, class, name};
use super::device::Wgpu;
use super::health::Guarded;
use super::{NAME, wgpu};
use crate::failed;

/// The device that [`request_device`] got last.
static GRANTED: Mutex<Option<(Guarded, wgpu::Queue)>> = Mutex::new(None);

/// Asks the browser for a device, unless it has given one that still works. [`adapters`] then has it.
pub async fn request_device() -> Result<()> {
    if granted().is_ok() {
        return Ok(());
    }
    let missing = || Error::NoDevice("this browser has no WebGPU, or has it turned off".into());
    if !wgpu::util::is_browser_webgpu_supported().await {
        return Err(missing());
    }
    let power_preference = wgpu::PowerPreference::HighPerformance;
    let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    let adapter =
        wgpu::Instance::default().request_adapter(&options).await.map_err(|_| missing())?;
    let descriptor = wgpu::DeviceDescriptor {
        required_features: adapter.features() & ALL_FEATURES,
        required_limits: adapter.limits(),
        ..Default::default()
    };
    let (device, queue) = adapter.request_device(&descriptor).await.map_err(failed)?;
    // Another task may have got one meanwhile.
    if granted().is_err() {
        let gpu = Guarded::new(device);
        gpu.watch_for_loss();
        *lock(&GRANTED) = Some((gpu, queue));
    }
    Ok(())
}

fn granted() -> Result<(Guarded, wgpu::Queue)> {
    let working = lock(&GRANTED).clone().filter(|(gpu, _)| gpu.check_known_loss().is_ok());
    working.ok_or_else(|| Error::NoDevice("in a browser, use `Device::open_async`".into()))
}

/// The device that the browser has granted, or why there is none.
pub fn adapters() -> Result<Vec<Adapter>> {
    let info = granted()?.0.device.adapter_info();
    Ok(vec![Adapter { backend: NAME, index: 0, class: class(&info), name: name(info), open }])
}

/// The browser cannot be asked for another device here, so only Impel keeps to any limits.
fn open(_: usize, _: Option<&Capabilities>) -> Result<Box<dyn Backend>> {
    let (gpu, queue) = granted()?;
    let device = &gpu.device;
    let capabilities = capabilities(&device.adapter_info(), device.features(), &device.limits());
    Ok(Box::new(Wgpu::new(gpu, queue, capabilities)))
}
