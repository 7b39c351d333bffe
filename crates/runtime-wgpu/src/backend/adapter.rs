//! What a wgpu device can do, and running on an application's.

use impel_core::{Capabilities, Error, Result};
use impel_runtime::{Adapter, Adoptions, Class, Context, IN_BROWSER};

use super::device::Wgpu;
use super::health::Guarded;
use super::wgpu::Features;
use super::{NAME, wgpu};

/// The device's name. A browser may keep that to itself.
pub fn name(info: wgpu::AdapterInfo) -> String {
    if info.name.is_empty() { "WebGPU".into() } else { info.name }
}

pub fn class(info: &wgpu::AdapterInfo) -> Class {
    match info.device_type {
        // In a browser, wgpu 29 gives no type.
        _ if info.name.starts_with("SwiftShader") => Class::Software,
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
    Ok(Context::adopt(Adapter::adopted(NAME, name(info), class), backend, kernels))
}

/// Metal's 31 buffers for a kernel, less one that wgpu takes for itself and one for the launch's values.
const METAL_BUFFERS: u32 = 29;

/// The shared memory that kernels leave free in a browser, which rounds each variable up to 16 bytes. One
/// more variable is added [for the browser](crate::wgsl::for_browser).
const BROWSER_SHARED_BYTES: u32 = 256;

/// NVIDIA's PCI vendor id.
const NVIDIA: u32 = 0x10de;

/// The fewest and the most units in a plane, if plane operations can be trusted.
///
/// For every Metal device wgpu reports widths from 4 to 64. Apple's GPUs have 32. Other GPUs may
/// have 64, and Metal's ballot then covers only the first 32 units.
fn plane_widths(backend: wgpu::Backend, name: &str, reported: (u32, u32)) -> Option<(u32, u32)> {
    match backend {
        wgpu::Backend::Metal => name.starts_with("Apple").then_some((32, 32)),
        // A browser refuses plane operations wherever it cannot prove that all of a cube takes part.
        wgpu::Backend::BrowserWebGpu => None,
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
    let reserved = if IN_BROWSER { BROWSER_SHARED_BYTES } else { 0 };
    capabilities.max_shared_bytes =
        limits.max_compute_workgroup_storage_size.saturating_sub(reserved);
    capabilities.max_loop_turns = info.name.starts_with("llvmpipe").then_some(65_535);
    let buffers = limits.max_storage_buffers_per_shader_stage;
    capabilities.max_bindings = if is_metal { buffers.min(METAL_BUFFERS) } else { buffers };
    let buffer_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
    capabilities.max_buffer_bytes = buffer_bytes.min(isize::MAX as u64) & !3;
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
