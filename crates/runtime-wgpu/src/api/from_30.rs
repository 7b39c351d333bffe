//! The calls of `until_29.rs`, as wgpu has them from version 30 on.

use impel_core::Result;

use super::wgpu;
use crate::failed;

pub fn passthrough(name: &str, units: u32) -> wgpu::ShaderModuleDescriptorPassthrough<'_> {
    let kernel =
        wgpu::PassthroughShaderEntryPoint { name: name.into(), workgroup_size: (units, 1, 1) };
    wgpu::ShaderModuleDescriptorPassthrough {
        label: Some(name),
        entry_points: vec![kernel].into(),
        ..Default::default()
    }
}

pub fn mapped(buffer: &wgpu::Buffer, bytes: u64) -> Result<wgpu::BufferView> {
    buffer.get_mapped_range(..bytes).map_err(failed)
}
