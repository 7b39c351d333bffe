//! The calls of wgpu 29 that later versions have changed.

use impel_core::Result;

use super::wgpu;

/// The descriptor, less its code, of a module whose kernel has this `name` and this many `units`.
pub fn passthrough(name: &str, _units: u32) -> wgpu::ShaderModuleDescriptorPassthrough<'_> {
    wgpu::ShaderModuleDescriptorPassthrough { label: Some(name), ..Default::default() }
}

/// The first `bytes` of a mapped `buffer`.
pub fn mapped(buffer: &wgpu::Buffer, bytes: u64) -> Result<wgpu::BufferView> {
    Ok(buffer.get_mapped_range(..bytes))
}
