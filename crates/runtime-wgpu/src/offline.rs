//! Stand-ins for GPUs that the tests cannot run on. Each reports what wgpu does for a real one, gives the
//! WGSL of its kernels to a profile, and runs nothing. Those of Vulkan also make its SPIR-V. Every read from it gives zeros.

use std::sync::Arc;

use impel_core::trace::Trace;
use impel_core::{Capabilities, Result, Shape};
use impel_runtime::{Adapter, Backend, Class, Command, Memory, Place, Program, Readback, Retrace};

use crate::spirv;
use crate::v29::wgpu::Backend::{Dx12, Metal, Vulkan};
use crate::v29::wgpu::Features;
use crate::v29::{ALL_FEATURES, FEATURES, capabilities, takes_spirv, wgpu};
use crate::wgsl::{self, Passing};

/// What a driver reports. For Metal and DirectX the numbers are constants of wgpu's backends, but for
/// DirectX's plane widths and buffers. Those, and Vulkan's, are the drivers'.
struct Card {
    name: &'static str,
    backend: wgpu::Backend,
    features: Features,
    plane_widths: [u32; 2],
    shared_kib: u32,
    buffers: u32,
    immediate_bytes: u32,
}

const RADEON_ON_DIRECTX: Card = Card {
    name: "AMD Radeon on DirectX",
    backend: Dx12,
    features: FEATURES.union(Features::IMMEDIATES).difference(Features::SHADER_F64),
    plane_widths: [32, 64],
    shared_kib: 32,
    buffers: 64,
    immediate_bytes: 128,
};

const CARDS: [Card; 5] = [
    Card {
        name: "Apple M2",
        backend: Metal,
        features: ALL_FEATURES.difference(Features::SHADER_F64),
        plane_widths: [4, 64],
        shared_kib: 32,
        buffers: 31,
        immediate_bytes: 4096,
    },
    Card {
        name: "AMD Radeon on Vulkan",
        backend: Vulkan,
        features: ALL_FEATURES,
        plane_widths: [32, 64],
        shared_kib: 64,
        buffers: 1 << 20,
        immediate_bytes: 256,
    },
    Card {
        name: "Intel UHD on Vulkan",
        backend: Vulkan,
        features: ALL_FEATURES.difference(Features::SHADER_FLOAT32_ATOMIC),
        plane_widths: [8, 32],
        shared_kib: 64,
        buffers: 65_535,
        immediate_bytes: 128,
    },
    RADEON_ON_DIRECTX,
    Card { name: "Intel Xe on DirectX", plane_widths: [8, 32], ..RADEON_ON_DIRECTX },
];

/// The stand-ins.
pub fn offline_adapters() -> Vec<Adapter> {
    let describe = |(index, card): (usize, &Card)| Adapter {
        backend: "wgsl",
        index,
        name: card.name.into(),
        class: Class::Software,
        open: |index, _| Ok(Box::new(Offline(&CARDS[index]))),
    };
    CARDS.iter().enumerate().map(describe).collect()
}

struct Offline(&'static Card);

struct Zeros;

impl Readback for Zeros {
    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn sleep(&self) -> Result<()> {
        Ok(())
    }

    fn copy_to(&self, bytes: &mut [u8]) -> Result<()> {
        bytes.fill(0);
        Ok(())
    }
}

impl Backend for Offline {
    fn capabilities(&self) -> Capabilities {
        let Card { name, backend, features, plane_widths, shared_kib, buffers, .. } = *self.0;
        let info = wgpu::AdapterInfo {
            name: name.into(),
            vendor: 0,
            device: 0,
            device_type: wgpu::DeviceType::IntegratedGpu,
            device_pci_bus_id: String::new(),
            driver: String::new(),
            driver_info: String::new(),
            backend,
            subgroup_min_size: plane_widths[0],
            subgroup_max_size: plane_widths[1],
            transient_saves_memory: false,
        };
        let limits = wgpu::Limits {
            max_compute_workgroup_storage_size: shared_kib << 10,
            max_compute_invocations_per_workgroup: 1024,
            max_compute_workgroup_size_x: 1024,
            max_storage_buffers_per_shader_stage: buffers,
            max_storage_buffer_binding_size: 2 << 30,
            max_buffer_size: 2 << 30,
            ..Default::default()
        };
        capabilities(&info, features, &limits)
    }

    fn is_lost(&self) -> bool {
        false
    }

    fn allocate(&self, _: u64) -> Result<Memory> {
        Ok(Box::new(()))
    }

    fn source(&self, trace: Trace, _: Shape) -> Result<String> {
        let passing = Passing::within(self.0.immediate_bytes, trace.words);
        wgsl::generate(trace, passing)
    }

    fn compile(&self, trace: Trace, shape: Shape, _: Retrace) -> Result<Program> {
        if takes_spirv(self.0.backend, self.0.features) {
            spirv::from_wgsl(&self.source(trace, shape)?, false)?;
        }
        Ok(Box::new(()))
    }

    fn upload(&self, _: Place, _: &[u8]) -> Result<()> {
        Ok(())
    }

    unsafe fn submit(&self, _: &[Command]) -> Result<()> {
        Ok(())
    }

    fn read(&self, _: Place, _: u64) -> Result<Arc<dyn Readback>> {
        self.fence()
    }

    fn fence(&self) -> Result<Arc<dyn Readback>> {
        Ok(Arc::new(Zeros))
    }
}
