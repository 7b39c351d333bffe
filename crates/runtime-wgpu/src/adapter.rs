//! Finding and opening wgpu's devices.

use std::sync::LazyLock;

use cubecl::future::block_on;
use impel_core::{Capabilities, Error, Result};
use impel_runtime::{Adapter, Backend, Class, Context};
use wgpu::Features;

use crate::device::Wgpu;
use crate::{NAME, failed};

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

/// The optional features that kernels use where a device has them.
pub const FEATURES: Features =
    Features::SUBGROUP.union(Features::SHADER_INT64).union(Features::SHADER_F64);

/// Runs on an application's device and queue.
pub fn adopt(device: wgpu::Device, queue: wgpu::Queue) -> Result<Context> {
    let info = device.adapter_info();
    let (capabilities, class) = (capabilities(&info, &device), class(&info));
    if capabilities.max_units == 0 {
        return Err(Error::Unsupported("compute shaders".into()));
    }
    Ok(Context::adopt(
        Adapter::adopted(NAME, info.name, class),
        Wgpu::new(device, queue, capabilities),
    ))
}

fn open(index: usize) -> Result<Box<dyn Backend>> {
    let adapter = &ADAPTERS[index];

    let descriptor = wgpu::DeviceDescriptor {
        required_features: adapter.features() & FEATURES,
        required_limits: adapter.limits(),
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    };
    let (device, queue) = block_on(adapter.request_device(&descriptor)).map_err(failed)?;
    let capabilities = capabilities(&adapter.get_info(), &device);
    let backend = Wgpu::new(device, queue, capabilities);
    backend.watch_for_loss();
    Ok(Box::new(backend))
}

fn capabilities(info: &wgpu::AdapterInfo, device: &wgpu::Device) -> Capabilities {
    let (limits, has) = (device.limits(), |feature| device.features().contains(feature));
    let mut capabilities = Capabilities::BASELINE;
    capabilities.plane_width =
        Some(info.subgroup_min_size).filter(|&width| has(Features::SUBGROUP) && width >= 4);
    capabilities.int64 = has(Features::SHADER_INT64);
    // An `f64` is put together from its words as a `u64`.
    capabilities.float64 = has(Features::SHADER_F64) && capabilities.int64;
    capabilities.max_units =
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    capabilities.max_cubes_per_axis = limits.max_compute_workgroups_per_dimension;
    capabilities.max_shared_bytes = limits.max_compute_workgroup_storage_size;
    capabilities.max_loop_turns = info.name.starts_with("llvmpipe").then_some(65_535);
    // One binding carries the launch's values. On Metal wgpu takes one more for itself, and so does
    // the check of a limit on loops.
    let reserved = 1 + u32::from(
        info.backend == wgpu::Backend::Metal || capabilities.max_loop_turns.is_some(),
    );
    capabilities.max_bindings =
        limits.max_storage_buffers_per_shader_stage.saturating_sub(reserved);
    capabilities.max_buffer_bytes =
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) & !0xff;
    capabilities
}
