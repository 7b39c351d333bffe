//! Finding devices, and choosing one.

use impel_core::{Error, Result};
use impel_runtime::{Adapter, Class};

use crate::Device;

type FindAdapters = fn() -> Result<Vec<Adapter>>;

/// The backends of this build, the most wanted first. A GPU's driver that runs on the CPU comes after them all.
const BACKENDS: &[(&str, FindAdapters)] = &[
    #[cfg(all(feature = "cuda", not(target_family = "wasm")))]
    (impel_runtime_cuda::NAME, impel_runtime_cuda::adapters),
    #[cfg(feature = "wgpu")]
    (impel_runtime_wgpu::v29::NAME, impel_runtime_wgpu::v29::adapters),
    #[cfg(feature = "wgpu-30")]
    (impel_runtime_wgpu::v30::NAME, impel_runtime_wgpu::v30::adapters),
    #[cfg(feature = "wgpu-31")]
    (impel_runtime_wgpu::v31::NAME, impel_runtime_wgpu::v31::adapters),
    #[cfg(all(feature = "cpu", not(target_family = "wasm")))]
    (impel_runtime_cpu::NAME, impel_runtime_cpu::adapters),
];

/// A device that can be opened. One GPU may show once for each backend.
#[derive(Clone, Debug)]
pub struct DeviceInfo(pub(crate) Adapter);

impl DeviceInfo {
    /// What its driver calls it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its backend: `"cuda"`, `"wgpu"` or `"cpu"`; `"wgpu30"` or `"wgpu31"` for those versions of wgpu; or `"cubecl"` or `"burn"` for an
    /// application's own client.
    pub fn backend(&self) -> &'static str {
        self.0.backend
    }

    /// Whether it runs on the CPU, as Impel's own `cpu` backend and Mesa's lavapipe do.
    pub fn is_software(&self) -> bool {
        self.0.class >= Class::Cpu
    }

    /// Opens it.
    pub fn open(&self) -> Result<Device> {
        self.open_adjusted(|_| {})
    }

    /// The stand-in that compiles CUDA kernels and runs nothing.
    #[cfg(all(feature = "cuda", not(target_family = "wasm")))]
    #[doc(hidden)]
    pub fn offline_cuda(architecture: u32) -> Result<Self> {
        impel_runtime_cuda::offline_adapter(architecture).map(Self)
    }

    /// The stand-ins for other vendors' GPUs, which generate WGSL and run nothing.
    #[cfg(feature = "wgpu")]
    #[doc(hidden)]
    pub fn offline_wgpu() -> Vec<Self> {
        impel_runtime_wgpu::offline_adapters().into_iter().map(Self).collect()
    }
}

fn best_first(find: FindAdapters) -> Result<Vec<DeviceInfo>> {
    let mut adapters = find()?;
    adapters.sort_by_key(|adapter| adapter.class);
    Ok(adapters.into_iter().map(DeviceInfo).collect())
}

/// Opens the first of `devices` that works. If none does, it adds the error of the best to `reasons`.
fn open_first(devices: &[DeviceInfo], reasons: &mut Vec<Error>) -> Option<Device> {
    let (best, others) = devices.split_first()?;
    let device = best.open().map_err(|error| reasons.push(error)).ok();
    device.or_else(|| others.iter().find_map(|info| info.open().ok()))
}

impl Device {
    /// Opens the best device: a CUDA GPU if one can compile and load a kernel, else wgpu's best GPU, else the
    /// CPU, and last a software driver such as lavapipe. After a device is lost, this opens a new one.
    ///
    /// The environment variable `IMPEL_BACKEND`, set to a [backend's name](DeviceInfo::backend), allows only that backend.
    /// Each call gives a separate `Device`, whose vectors the others reject; clone one to share it.
    pub fn open() -> Result<Self> {
        let wanted = std::env::var_os("IMPEL_BACKEND").filter(|name| !name.is_empty());
        let allowed =
            BACKENDS.iter().filter(|(name, _)| wanted.as_ref().is_none_or(|wanted| wanted == name));
        let mut errors = Vec::new();
        let mut last_resorts = Vec::new();
        for (_, find) in allowed {
            let mut devices =
                best_first(*find).map_err(|error| errors.push(error)).unwrap_or_default();
            last_resorts.extend(devices.extract_if(.., |info| info.0.class == Class::Software));
            if let Some(device) = open_first(&devices, &mut errors) {
                return Ok(device);
            }
        }
        if let Some(device) = open_first(&last_resorts, &mut errors) {
            return Ok(device);
        }
        let reason = |error| match error {
            Error::NoDevice(reason) => reason,
            other => other.to_string(),
        };
        let mut reasons: Vec<String> = errors.into_iter().map(reason).collect();
        if reasons.is_empty() {
            let built: Vec<&str> = BACKENDS.iter().map(|backend| backend.0).collect();
            let asked = wanted.map(|name| format!("IMPEL_BACKEND is {name:?}, but "));
            reasons.push(format!(
                "{}this build has the backends {built:?}",
                asked.unwrap_or_default()
            ));
        }
        Err(Error::NoDevice(reasons.join("; ")))
    }

    /// [`Self::open`] that also works in a browser, where it opens WebGPU's device. Elsewhere it blocks as that does.
    ///
    /// ```
    /// # use impel::kernel::cubecl::future::block_on;
    /// # use impel::prelude::*;
    /// # block_on(async {
    /// let gpu = Device::open_async().await?;
    /// let mut x = gpu.upload(&[3u32, 1, 2])?;
    /// gpu.sort(&mut x, Ascending)?;
    /// assert_eq!(x.to_vec_async().await?, [1, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// # })?;
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub async fn open_async() -> Result<Self> {
        // Only the first of `BACKENDS` is asked.
        #[cfg(target_family = "wasm")]
        cfg_select! {
            feature = "wgpu" => { impel_runtime_wgpu::v29::request_device().await?; }
            feature = "wgpu-30" => { impel_runtime_wgpu::v30::request_device().await?; }
            feature = "wgpu-31" => { impel_runtime_wgpu::v31::request_device().await?; }
            _ => {}
        }
        Self::open()
    }

    /// Why each backend of this build that has no device has none, and what to install.
    pub fn missing_backends() -> Vec<(&'static str, Error)> {
        BACKENDS.iter().filter_map(|&(name, find)| Some((name, find().err()?))).collect()
    }

    /// Every device of every backend, the best first.
    ///
    /// ```
    /// for info in impel::Device::list() {
    ///     println!("{} on {}", info.name(), info.backend());
    /// }
    /// let gpu = impel::Device::list()[0].open()?;
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn list() -> Vec<DeviceInfo> {
        let mut devices: Vec<DeviceInfo> =
            BACKENDS.iter().flat_map(|(_, find)| best_first(*find).unwrap_or_default()).collect();
        devices.sort_by_key(|info| info.0.class == Class::Software);
        devices
    }
}
