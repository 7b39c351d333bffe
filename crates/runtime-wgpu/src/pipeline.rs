//! A compute pipeline from a traced kernel.

use impel_core::Result;
use impel_core::trace::Trace;

use crate::wgsl::generate;

pub struct Pipeline {
    pub pipeline: wgpu::ComputePipeline,
    /// The kernel's buffers, and then its values.
    pub layout: wgpu::BindGroupLayout,
}

/// Compiles a kernel. The caller must catch wgpu's errors with the device's error scopes.
pub fn create(device: &wgpu::Device, trace: Trace) -> Result<Pipeline> {
    let name = trace.definition.options.kernel_name.clone();
    let written = trace.bindings.iter().map(|binding| binding.written).chain([false]);
    let entry = |(binding, written): (u32, bool)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage { read_only: !written },
            has_dynamic_offset: false,
            min_binding_size: None,
        },
        count: None,
    };
    let entries: Vec<_> = (0..).zip(written).map(entry).collect();
    let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    });

    // A driver may assume that every loop ends, and drop the checks around one that does not.
    let checks = wgpu::ShaderRuntimeChecks {
        force_loop_bounding: trace.has_open_loops,
        ..wgpu::ShaderRuntimeChecks::unchecked()
    };
    let source = wgpu::ShaderSource::Wgsl(generate(trace)?.into());
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(&name), source };
    // SAFETY: kernels check their own positions and divisors, and each loop ends or is bounded.
    let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(&name),
        layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        })),
        module: &module,
        entry_point: Some(&name),
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    });
    Ok(Pipeline { pipeline, layout })
}
