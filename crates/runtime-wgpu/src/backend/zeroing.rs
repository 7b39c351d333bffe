//! Zeroing memory from inside a compute pass.
//!
//! wgpu's own clear ends the pass, and each pass takes several of the driver's command buffers. That costs the
//! host more than a launch does.

use std::num::NonZero;

use impel_runtime::Command;

use super::memory::Bound;
use super::pipeline::buffers_layout;
use super::wgpu;

const UNITS: u32 = 64;

/// The most bytes that the kernel zeroes, at a word for each unit. Beside a longer clear, a pass costs little.
const MOST_BYTES: u64 = 1 << 20;

/// The kernel that zeroes all the words of its one binding.
pub struct Zeroing {
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
}

impl Zeroing {
    /// Compiles the kernel. The caller must catch wgpu's errors.
    pub fn new(device: &wgpu::Device) -> Self {
        let text = format!(
            "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
             @compute @workgroup_size({UNITS})
             fn zero(@builtin(global_invocation_id) position: vec3<u32>) {{
                 if position.x < arrayLength(&words) {{ words[position.x] = 0u; }}
             }}"
        );
        let label = Some("zero");
        let source = wgpu::ShaderSource::Wgsl(text.into());
        let layout = buffers_layout(device, &[true]);
        let descriptor = wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&descriptor)),
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        Self { pipeline, layout }
    }

    /// The binding and the cubes with which the kernel does `command`, if that suits it.
    pub fn launch_for<'a>(command: &Command<'a>) -> Option<(Bound<'a>, u32)> {
        let Command::Zero { to, bytes: bytes @ 1..=MOST_BYTES } = *command else { return None };
        let bound = Bound { memory: to.memory, is_written: true, bytes: NonZero::new(bytes) };
        (to.offset == 0).then(|| (bound, (bytes as u32 / 4).div_ceil(UNITS)))
    }
}
