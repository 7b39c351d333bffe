//! A compute pipeline from a traced kernel.

use cubecl::ir::{ElemType, UIntKind};
use cubecl::{Compiler, ExecutionMode};
use cubecl_wgpu::WgslCompiler;
use impel_core::Result;
use impel_core::trace::Trace;

use crate::failed;

pub struct Pipeline {
    pub pipeline: wgpu::ComputePipeline,
    /// The kernel's buffers, and then its values.
    pub layout: wgpu::BindGroupLayout,
}

/// CubeCL declares every buffer writable, which keeps drivers from caching and reordering reads.
pub fn generate(trace: Trace) -> Result<String> {
    let address = ElemType::UInt(UIntKind::U32).into();
    let shader = WgslCompiler::default().compile(
        trace.definition,
        &Default::default(),
        ExecutionMode::Unchecked,
        address,
    );
    let mut text = shader.map_err(failed)?.to_string();
    for (n, _) in trace.bindings.iter().enumerate().filter(|(_, binding)| !binding.written) {
        text = text.replacen(
            &format!("read_write> buffer_{n}_global"),
            &format!("read> buffer_{n}_global"),
            1,
        );
    }
    Ok(text)
}

/// Errors come through the device's error scopes.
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

    let source = wgpu::ShaderSource::Wgsl(generate(trace)?.into());
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(&name), source };
    // SAFETY: kernels check their own positions and divisors, and end their own loops.
    let module = unsafe {
        device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked())
    };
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
