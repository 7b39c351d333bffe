//! The clients of CubeCL 0.10, which take a kernel as IR, on any runtime.

mod client;
mod kernel;

use cubecl::ir::features::Plane;
use cubecl::ir::{ElemType, FloatKind, UIntKind};
use cubecl::prelude::{ComputeClient, Runtime};
use cubecl::server::Handle;
use impel_core::Capabilities;
use impel_runtime::{Adapter, Adoptions, Class, Context, KernelCache, Memory};

use self::client::Pinned;
use crate::OnClient;

/// The backend name that a device on such a client reports.
pub const NAME: &str = "cubecl";

/// The CubeCL handle inside `memory`.
pub fn handle(memory: &Memory) -> &Handle {
    memory.downcast_ref().expect("memory of another backend")
}

/// Runs on `client`, in the stream of the calling thread.
pub fn adopt<R: Runtime>(client: &ComputeClient<R>) -> Context {
    let class = if client.properties().hardware.num_cpu_cores.is_some() {
        Class::Software
    } else {
        Class::Discrete
    };
    Context::adopt(
        Adapter::adopted(NAME, R::name(client).into(), class),
        OnClient::new(Pinned::new(client.clone()), capabilities(client)),
        kernels(client),
    )
}

/// The kernels that earlier adoptions of `client`, or of its clones, have made. All clones share their
/// properties, whose address therefore tells clients apart for as long as one clone is kept.
fn kernels<R: Runtime>(client: &ComputeClient<R>) -> KernelCache {
    static ADOPTED: Adoptions<(usize, Box<dyn Send>)> = Adoptions::new();
    let address = std::ptr::from_ref(client.properties()).addr();
    ADOPTED.kernels((address, Box::new(client.clone())), |a, b| a.0 == b.0)
}

/// The client's capabilities. Only what holds on every CubeCL runtime is assumed.
fn capabilities<R: Runtime>(client: &ComputeClient<R>) -> Capabilities {
    let properties = client.properties();
    let mut capabilities = Capabilities::BASELINE;
    let hardware = &properties.hardware;
    let has = |ty: ElemType| properties.supports_type(cubecl::ir::Type::scalar(ty));
    // On CUDA, CubeCL waits for such a grid.
    capabilities.indirect_launches = false;
    // The client compiles the IR itself, so no text can be edited.
    capabilities.functions = false;
    let is_metal = cfg!(target_vendor = "apple");
    // Through Metal and HIP, a ballot has only its first 32 lanes.
    let cuts_ballots = hardware.plane_size_max > 32 && (is_metal || R::name(client) == "hip");
    let has_planes = properties.features.plane.contains(Plane::Ops) && !cuts_ballots;
    capabilities.plane_width =
        Some(hardware.plane_size_min).filter(|&width| width >= 4 && has_planes);
    // Metal's compare-and-swap may fail spuriously, and neither of CubeCL's compilers for Metal
    // reports that correctly.
    capabilities.compare_and_swap = !is_metal;
    capabilities.reports_dropped_work = !is_metal;
    capabilities.runs_on_cpu = hardware.num_cpu_cores.is_some() || hardware.plane_size_max < 32;
    capabilities.int64 = has(ElemType::UInt(UIntKind::U64));
    capabilities.float64 = capabilities.int64 && has(ElemType::Float(FloatKind::F64));
    capabilities.max_units = hardware.max_units_per_cube.min(hardware.max_cube_dim.0);
    capabilities.max_cubes_per_axis = hardware.max_cube_count.0.min(hardware.max_cube_count.1);
    capabilities.max_shared_bytes = hardware.max_shared_memory_size as u32;
    // A client does not say whether it runs on lavapipe, so every loop gets lavapipe's limit.
    capabilities.max_loop_turns = Some(65_535);
    // One binding carries the launch's values, and on Metal wgpu takes one for itself.
    capabilities.max_bindings =
        hardware.max_bindings.saturating_sub(1 + u32::from(is_metal)).min(128);
    capabilities.max_buffer_bytes = properties.memory.max_page_size.min(1 << 32) & !0xff;
    capabilities
}
