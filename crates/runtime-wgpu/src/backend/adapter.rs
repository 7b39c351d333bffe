//! Finding and opening wgpu's devices.

use std::sync::LazyLock;

use cubecl::future::block_on;
use impel_core::{Capabilities, Error, Result};
use impel_runtime::{Adapter, Adoptions, Backend, Class, Context};

use super::device::Wgpu;
use super::health::Guarded;
use super::wgpu;
use super::wgpu::Features;
use super::{NAME, open_with_bytes};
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

fn class(info: &wgpu::AdapterInfo) -> Class {
    match info.device_type {
        wgpu::DeviceType::DiscreteGpu => Class::Discrete,
        wgpu::DeviceType::Cpu => Class::Software,
        _ => Class::Integrated,
    }
}

/// The optional features that give planes and 64-bit types.
pub const FEATURES: Features =
    Features::SUBGROUP.union(Features::SHADER_INT64).union(Features::SHADER_F64);

/// The optional features that kernels use where a device has them.
pub const ALL_FEATURES: Features = FEATURES
    .union(Features::SUBGROUP_BARRIER)
    .union(Features::SHADER_FLOAT32_ATOMIC)
    .union(Features::SHADER_INT64_ATOMIC_ALL_OPS)
    .union(Features::IMMEDIATES)
    .union(Features::PASSTHROUGH_SHADERS)
    .union(Features::SHADER_F16)
    .union(Features::SHADER_I16);

/// Runs on an application's device and queue.
pub fn adopt(device: wgpu::Device, queue: wgpu::Queue) -> Result<Context> {
    static ADOPTED: Adoptions<Guarded> = Adoptions::new();

    let info = device.adapter_info();
    let capabilities = capabilities(&info, device.features(), &device.limits());
    if capabilities.max_units == 0 {
        return Err(Error::Unsupported("compute shaders".into()));
    }
    let class = class(&info);
    let gpu = Guarded::new(device);
    let kernels = ADOPTED.kernels(gpu.clone(), Guarded::is_same);
    let mut backend = Wgpu::new(gpu, queue, capabilities);
    backend.is_adopted = true;
    Ok(Context::adopt(Adapter::adopted(NAME, info.name, class), backend, kernels))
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

/// Metal's 31 buffers for a kernel, less one that wgpu takes for itself and one for the launch's values.
const METAL_BUFFERS: u32 = 29;

/// NVIDIA's PCI vendor id.
const NVIDIA: u32 = 0x10de;

/// The fewest and the most units in a plane, if plane operations can be trusted.
///
/// For every Metal device wgpu reports widths from 4 to 64. Apple's GPUs have 32. Other GPUs may
/// have 64, and Metal's ballot then covers only the first 32 units.
fn plane_widths(backend: wgpu::Backend, name: &str, reported: (u32, u32)) -> Option<(u32, u32)> {
    match backend {
        wgpu::Backend::Metal => name.starts_with("Apple").then_some((32, 32)),
        _ => (reported.0 >= 4).then_some(reported),
    }
}

/// Whether a device's kernels are SPIR-V. One with planes has Vulkan 1.1, and so SPIR-V 1.3.
pub fn takes_spirv(backend: wgpu::Backend, features: Features) -> bool {
    backend == wgpu::Backend::Vulkan
        && features.contains(Features::PASSTHROUGH_SHADERS | Features::SUBGROUP)
}

/// What a device with these `features` and `limits` can do.
pub fn capabilities(
    info: &wgpu::AdapterInfo,
    features: Features,
    limits: &wgpu::Limits,
) -> Capabilities {
    let has = |feature| features.contains(feature);
    let is_metal = info.backend == wgpu::Backend::Metal;
    let mut capabilities = Capabilities::BASELINE;
    let widths =
        plane_widths(info.backend, &info.name, (info.subgroup_min_size, info.subgroup_max_size))
            .filter(|_| has(Features::SUBGROUP));
    (capabilities.plane_width, capabilities.widest_plane) = widths.unzip();
    let takes_spirv = takes_spirv(info.backend, features);
    // Metal's plane barrier orders shared memory, and SPIR-V's is amended to. naga's HLSL has none.
    capabilities.plane_barrier =
        widths.is_some() && has(Features::SUBGROUP_BARRIER) && (takes_spirv || is_metal);
    capabilities.vector_access = takes_spirv;
    // With `f16`, wgpu enables 16-bit items of any type in buffers.
    capabilities.half_word_access = takes_spirv && has(Features::SHADER_F16);
    // Vulkan leaves their rounding and their subnormals to the driver. NVIDIA's are IEEE 754's.
    capabilities.half_conversions = takes_spirv && info.vendor == NVIDIA;
    capabilities.float_atomics = has(Features::SHADER_FLOAT32_ATOMIC);
    capabilities.int64 = has(Features::SHADER_INT64);
    capabilities.int64_atomics = capabilities.int64 && has(Features::SHADER_INT64_ATOMIC_ALL_OPS);
    capabilities.fences = takes_spirv;
    // An `f64` is put together from its words as a `u64`.
    capabilities.float64 = has(Features::SHADER_F64) && capabilities.int64;
    // On Metal, wgpu 29 reports neither a command buffer that the watchdog stopped, nor a dispatch
    // that was dropped for having more units than its pipeline allows.
    capabilities.reports_dropped_work = !is_metal;
    capabilities.runs_on_cpu = class(info) == Class::Software;
    capabilities.max_units =
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    capabilities.max_cubes_per_axis = limits.max_compute_workgroups_per_dimension;
    capabilities.max_shared_bytes = limits.max_compute_workgroup_storage_size;
    capabilities.max_loop_turns = info.name.starts_with("llvmpipe").then_some(65_535);
    let buffers = limits.max_storage_buffers_per_shader_stage;
    capabilities.max_bindings = if is_metal { buffers.min(METAL_BUFFERS) } else { buffers };
    capabilities.max_buffer_bytes =
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) & !3;
    capabilities
}

#[cfg(test)]
mod tests {
    use super::wgpu::Backend::{Metal, Vulkan};

    #[test]
    fn planes_on_metal_are_apples_or_none() {
        let width = |backend, name, least| {
            super::plane_widths(backend, name, (least, 64)).map(|widths| widths.0)
        };
        assert_eq!(width(Metal, "Apple M2", 4), Some(32));
        assert_eq!(width(Metal, "AMD Radeon Pro 5500M", 4), None);
        assert_eq!(width(Vulkan, "Intel(R) Arc(tm) A770", 8), Some(8));
    }
}
