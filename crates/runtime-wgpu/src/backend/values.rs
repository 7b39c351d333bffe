//! How a launch's values reach its kernel: as immediates where the device has room for them, and otherwise
//! at an offset in a uniform buffer.

use std::num::NonZero;
use std::sync::{Arc, Mutex};

use impel_core::Result;
use impel_runtime::lock;

use super::health::Guarded;
use super::wgpu;
use super::wgpu::BufferUsages;
use crate::wgsl::Passing;

/// The bytes of the uniform buffer that a kernel sees, which is enough for the values of any launch.
const WINDOW_BYTES: u64 = 4 << 10;

/// The size of the smallest buffer, which has room for the launches of most frames.
const LEAST_BYTES: u64 = 32 << 10;

/// The most buffers that are kept for reuse.
const MOST_KEPT: usize = 16;

/// The best way to pass this many `words` on `device`.
pub fn passing(device: &wgpu::Device, words: usize) -> Passing {
    let has_immediates = device.features().contains(wgpu::Features::IMMEDIATES);
    Passing::within(if has_immediates { device.limits().max_immediate_size } else { 0 }, words)
}

/// The layout of the bind group of the uniform buffer.
pub fn layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let entry = wgpu::BindGroupLayoutEntry {
        binding: 0,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: true,
            min_binding_size: NonZero::new(WINDOW_BYTES),
        },
        count: None,
    };
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &[entry],
    })
}

/// A uniform buffer, and its bind group.
#[derive(Clone)]
struct Uniforms {
    buffer: wgpu::Buffer,
    group: wgpu::BindGroup,
}

/// The uniform buffers that no unsubmitted commands use.
#[derive(Clone, Default)]
pub struct FreeUniforms(Arc<Mutex<Vec<Uniforms>>>);

/// The values of one submission or recording. Dropping this frees its buffer for others, whose writes the
/// queue puts before their submission. So keep it until the commands are submitted.
pub struct Values {
    uniforms: Uniforms,
    free: FreeUniforms,
}

impl FreeUniforms {
    /// Queues a write of `words` to a free buffer. The caller must catch wgpu's errors.
    pub fn write(&self, gpu: &Guarded, queue: &wgpu::Queue, words: &[u32]) -> Result<Values> {
        let wanted = 4 * words.len() as u64 + WINDOW_BYTES;
        let mut free = lock(&self.0);
        let kept = free.iter().rposition(|it| it.buffer.size() >= wanted).map(|at| free.remove(at));
        drop(free);
        let size = wanted.next_power_of_two().max(LEAST_BYTES);
        let uniforms = kept.map_or_else(|| gpu.checked(size, || Ok(create(gpu, size))), Ok)?;
        queue.write_buffer(&uniforms.buffer, 0, bytemuck::cast_slice(words));
        Ok(Values { uniforms, free: self.clone() })
    }
}

fn create(gpu: &Guarded, size: u64) -> Uniforms {
    let buffer = gpu.create_buffer(size, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
    let window =
        wgpu::BufferBinding { buffer: &buffer, offset: 0, size: NonZero::new(WINDOW_BYTES) };
    let entry =
        wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::Buffer(window) };
    let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &layout(&gpu.device),
        entries: &[entry],
    });
    Uniforms { buffer, group }
}

impl Values {
    pub fn group(&self) -> &wgpu::BindGroup {
        &self.uniforms.group
    }
}

impl Drop for Values {
    fn drop(&mut self) {
        let mut free = lock(&self.free.0);
        if free.len() == MOST_KEPT {
            free.remove(0);
        }
        free.push(self.uniforms.clone());
    }
}
