//! The Impel device that stands for one of Burn's.

use std::sync::{Arc, Mutex, Weak};

use burn::backend::DispatchDevice;
use burn_cubecl::CubeDevice;
use burn_cubecl::cubecl::features::Plane;
use burn_cubecl::cubecl::ir::{DeviceProperties, ElemType, FloatKind, UIntKind};
use burn_fusion::stream::StreamId;
use impel::{Capabilities, Device, Error, Result};
use impel_runtime::{Adapter, Adoptions, Class, Context, lock};
use impel_runtime_cubecl::OnClient;

use crate::client::Pinned;

/// The backend name that such a device reports.
const NAME: &str = "burn";

/// CubeCL's name for the one runtime that takes Impel's text.
const WGSL_RUNTIME: &str = "wgpu<wgsl>";

/// The Impel device that runs on Burn's `device`, in order with this thread's work in Burn.
///
/// A thread gets the same one each time, and all threads share their compiled kernels. It is
/// [`Error::NoDevice`] unless Burn runs `device` on wgpu with WGSL.
pub fn device(device: &burn::tensor::Device) -> Result<Device> {
    match device.clone().without_autodiff().as_dispatch() {
        DispatchDevice::Cube(device) => on_this_stream(device),
        #[allow(unreachable_patterns, reason = "Burn's features decide which backends there are")]
        other => Err(unsupported(&format!("{other:?}"))),
    }
}

pub fn unsupported(device: &str) -> Error {
    Error::NoDevice(format!(
        "impel-burn needs a tensor on Burn's wgpu backend with WGSL, and this one is on {device}"
    ))
}

/// An open device, and the stream and the thread that it is for.
struct Opened {
    of: (CubeDevice, StreamId),
    thread: Weak<()>,
    gpu: Device,
}

/// Burn gives each thread a stream, and orders work only within one. So each stream has its own device.
pub fn on_this_stream(device: &CubeDevice) -> Result<Device> {
    // The devices are not thread-local, because dropping one uses CubeCL's own thread-local values.
    static OPEN: Mutex<Vec<Opened>> = Mutex::new(Vec::new());
    thread_local!(static ALIVE: Arc<()> = Arc::default());

    // A replay would use scratch that Impel has since freed.
    if device.client().is_capturing() {
        return Err(Error::InvalidArgument("Burn cannot capture Impel's calls in a graph".into()));
    }
    let of = (device.clone(), StreamId::current());
    if let Some(opened) = lock(&OPEN).iter().find(|opened| opened.of == of) {
        return Ok(opened.gpu.clone());
    }
    let gpu = adopt(device, of.1)?;
    let mut open = lock(&OPEN);
    open.push(Opened { of, thread: ALIVE.with(Arc::downgrade), gpu: gpu.clone() });
    let ended: Vec<Opened> = open.extract_if(.., |it| it.thread.strong_count() == 0).collect();
    // Dropping a device waits for it, which must not hold up other threads.
    drop(open);
    drop(ended);
    Ok(gpu)
}

fn adopt(device: &CubeDevice, stream: StreamId) -> Result<Device> {
    static ADOPTED: Adoptions<CubeDevice> = Adoptions::new();

    let client = device.client();
    if client.name() != WGSL_RUNTIME {
        return Err(unsupported(client.name()));
    }
    let capabilities = capabilities(client.properties());
    let class = if capabilities.runs_on_cpu { Class::Software } else { Class::Discrete };
    let adapter = Adapter::adopted(NAME, client.properties().identity.name.clone(), class);
    let backend = OnClient::new(Pinned::new(device, stream), capabilities);
    let kernels = ADOPTED.kernels(device.clone(), PartialEq::eq);
    Ok(Device::on(Context::adopt(adapter, backend, kernels)))
}

/// What WGSL can do on a device with these `properties`.
fn capabilities(properties: &DeviceProperties) -> Capabilities {
    let hardware = &properties.hardware;
    let is_lavapipe = properties.identity.name.starts_with("llvmpipe");
    let is_metal = cfg!(target_vendor = "apple");
    // Through Metal, a ballot has only its first 32 lanes.
    let cuts_ballots = is_metal && hardware.plane_size_max > 32;
    // CubeCL offers no planes on a software driver, but it does turn on every feature that lavapipe has.
    let has_planes = is_lavapipe || properties.features.plane.contains(Plane::Ops);

    let mut capabilities = Capabilities::BASELINE;
    if has_planes && !cuts_ballots && hardware.plane_size_min >= 4 {
        capabilities.plane_width = Some(hardware.plane_size_min);
        capabilities.widest_plane = Some(hardware.plane_size_max);
    }
    capabilities.indirect_launches = false;
    capabilities.reports_dropped_work = !is_metal;
    capabilities.runs_on_cpu = is_lavapipe;
    capabilities.int64 = properties.supports_type(ElemType::UInt(UIntKind::U64));
    capabilities.float64 =
        capabilities.int64 && properties.supports_type(ElemType::Float(FloatKind::F64));
    capabilities.max_units = hardware.max_units_per_cube.min(hardware.max_cube_dim.0);
    capabilities.max_cubes_per_axis = hardware.max_cube_count.0;
    capabilities.max_shared_bytes = hardware.max_shared_memory_size as u32;
    capabilities.max_loop_turns = is_lavapipe.then_some(65_535);
    // On Metal, wgpu takes one binding for itself.
    capabilities.max_bindings = hardware.max_bindings.saturating_sub(is_metal.into()).min(128);
    capabilities.max_buffer_bytes = properties.memory.max_page_size.min(1 << 32) & !0xff;
    capabilities
}
