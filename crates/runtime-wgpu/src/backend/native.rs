//! Finding and opening the devices of this machine's drivers.

use std::sync::LazyLock;

use cubecl::future::block_on;
use impel_core::{Capabilities, Error, Result};
use impel_runtime::{Adapter, Backend};

use super::adapter::{ALL_FEATURES, capabilities, class};
#[cfg(any(windows, target_os = "linux", target_os = "android"))]
use super::byte_storage::open_with_bytes;
use super::device::Wgpu;
use super::health::Guarded;
use super::wgpu::Features;
use super::{NAME, wgpu};
use crate::failed;

static ADAPTERS: LazyLock<Vec<wgpu::Adapter>> = LazyLock::new(|| {
    let backends = wgpu::Backends::PRIMARY;
    let defaults = wgpu::InstanceDescriptor::new_without_display_handle();
    let descriptor =
        wgpu::InstanceDescriptor { backends, flags: wgpu::InstanceFlags::empty(), ..defaults };
    block_on(wgpu::Instance::new(descriptor.with_env()).enumerate_adapters(backends))
});

/// The wgpu devices of this machine, or why there are none.
pub fn adapters() -> Result<Vec<Adapter>> {
    if ADAPTERS.is_empty() {
        return Err(Error::NoDevice(
            "wgpu needs a Vulkan, Metal or DirectX 12 driver (on Debian and Ubuntu, \
             `mesa-vulkan-drivers` has one that needs no GPU)"
                .into(),
        ));
    }
    let describe = |(index, adapter): (usize, &wgpu::Adapter)| {
        let info = adapter.get_info();
        Adapter { backend: NAME, index, class: class(&info), name: info.name, open }
    };
    Ok(ADAPTERS.iter().enumerate().map(describe).collect())
}

fn open(index: usize, limits: Option<&Capabilities>) -> Result<Box<dyn Backend>> {
    let adapter = &ADAPTERS[index];
    let descriptor = wgpu::DeviceDescriptor {
        required_features: adapter.features() & limits.map_or(ALL_FEATURES, features_within),
        required_limits: match limits {
            Some(limits) => limits_within(limits).or_worse_values_from(&adapter.limits()),
            None => adapter.limits(),
        },
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    };
    let with_bytes = open_with_bytes(adapter, &descriptor);
    let has_bytes = with_bytes.is_some();
    let request = || block_on(adapter.request_device(&descriptor)).map_err(failed);
    let (device, queue) = with_bytes.unwrap_or_else(request)?;
    let mut capabilities = capabilities(&adapter.get_info(), device.features(), &device.limits());
    capabilities.byte_access = has_bytes;
    let gpu = Guarded::new(device);
    gpu.watch_for_loss();
    Ok(Box::new(Wgpu::new(gpu, queue, capabilities)))
}

fn features_within(limits: &Capabilities) -> Features {
    let mut features = Features::empty();
    features.set(Features::SUBGROUP, limits.plane_width.is_some());
    features.set(Features::SUBGROUP_BARRIER, limits.plane_width.is_some() && limits.plane_barrier);
    features.set(
        Features::PASSTHROUGH_SHADERS,
        limits.plane_barrier || limits.vector_access || limits.fences,
    );
    features.set(Features::SHADER_F16, limits.half_word_access);
    features.set(Features::SHADER_I16, limits.byte_access);
    features.set(Features::SHADER_FLOAT32_ATOMIC, limits.float_atomics);
    features.set(Features::SHADER_INT64, limits.int64);
    features.set(Features::SHADER_INT64_ATOMIC_ALL_OPS, limits.int64_atomics && limits.int64);
    features.set(Features::SHADER_F64, limits.float64 && limits.int64);
    features
}

/// WebGPU's default limits, except that the limits which affect kernels come from `limits`.
fn limits_within(limits: &Capabilities) -> wgpu::Limits {
    let defaults = wgpu::Limits::default();
    wgpu::Limits {
        max_storage_buffers_per_shader_stage: limits.max_bindings,
        max_storage_buffer_binding_size: limits.max_buffer_bytes,
        max_buffer_size: limits.max_buffer_bytes.max(defaults.max_buffer_size),
        max_compute_workgroup_storage_size: limits.max_shared_bytes,
        max_compute_invocations_per_workgroup: limits.max_units,
        max_compute_workgroup_size_x: limits.max_units,
        max_compute_workgroups_per_dimension: limits.max_cubes_per_axis,
        ..defaults
    }
}

/// wgpu has no Vulkan backend on this system.
#[cfg(not(any(windows, target_os = "linux", target_os = "android")))]
fn open_with_bytes(
    _: &wgpu::Adapter,
    _: &wgpu::DeviceDescriptor,
) -> Option<Result<(wgpu::Device, wgpu::Queue)>> {
    None
}
