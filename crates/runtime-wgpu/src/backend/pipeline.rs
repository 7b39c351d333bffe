//! A compute pipeline from a traced kernel.

use impel_core::trace::Trace;
use impel_core::{Error, Result};
use impel_runtime::{IN_BROWSER, Program};

use super::adapter::takes_spirv;
use super::{api, values, wgpu};
use crate::spirv;
use crate::wgsl::{self, Passing, declared_bytes};

pub struct Pipeline {
    pub pipeline: wgpu::ComputePipeline,
    /// The layout of the kernel's buffers.
    pub layout: wgpu::BindGroupLayout,
    /// Whether the kernel writes to each of them.
    pub written: Vec<bool>,
    pub passing: Passing,
}

impl Pipeline {
    pub fn of(program: &Program) -> &Self {
        program.downcast_ref().expect("a kernel of another backend")
    }

    /// Compiles a kernel. The caller must catch wgpu's errors with the device's error scopes.
    pub fn new(device: &wgpu::Device, trace: Trace) -> Result<Self> {
        let name = trace.definition.options.kernel_name.clone();
        let written: Vec<bool> = trace.bindings.iter().map(|binding| binding.written).collect();
        let layout = buffers_layout(device, &written);
        let passing = values::passing(device, trace.words);
        let values_layout = values::layout(device);
        let layouts = [Some(&layout), Some(&values_layout)];
        let (bind_group_layouts, immediate_size) = match passing {
            Passing::Immediates => (&layouts[..1], declared_bytes(trace.words)),
            Passing::Uniform => (&layouts[..], 0),
        };
        let descriptor =
            wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts, immediate_size };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(&name),
            layout: Some(&device.create_pipeline_layout(&descriptor)),
            module: &module(device, trace, passing)?,
            entry_point: Some(&name),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        Ok(Self { pipeline, layout, written, passing })
    }
}

/// The layout of a bind group of storage buffers, of which the kernel writes those that are `written`.
pub fn buffers_layout(device: &wgpu::Device, written: &[bool]) -> wgpu::BindGroupLayout {
    let entry = |(binding, &written): (u32, &bool)| wgpu::BindGroupLayoutEntry {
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
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

/// The WGSL of a kernel.
pub fn source(trace: Trace, passing: Passing) -> Result<String> {
    let text = wgsl::generate(trace, passing)?;
    Ok(if IN_BROWSER { wgsl::for_browser(&text) } else { text })
}

fn module(device: &wgpu::Device, trace: Trace, passing: Passing) -> Result<wgpu::ShaderModule> {
    let name = trace.definition.options.kernel_name.clone();
    let units = trace.definition.cube_dim.num_elems();
    // A driver may assume that every loop ends, and drop the checks around one that does not.
    let bounds_loops = trace.has_open_loops;
    let text = source(trace, passing)?;
    if takes_spirv(device.adapter_info().backend, device.features()) {
        // wgpu checks nothing of a module that it passes through.
        if units > device.limits().max_compute_invocations_per_workgroup {
            return Err(Error::Backend(format!("a cube cannot have {units} units")));
        }
        let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
            spirv: Some(spirv::from_wgsl(&text, bounds_loops)?.into()),
            ..api::passthrough(&name, units)
        };
        // SAFETY: as below, and the module needs only what the device's capabilities promise.
        return Ok(unsafe { device.create_shader_module_passthrough(descriptor) });
    }
    let checks = wgpu::ShaderRuntimeChecks {
        force_loop_bounding: bounds_loops,
        ..wgpu::ShaderRuntimeChecks::unchecked()
    };
    let source = wgpu::ShaderSource::Wgsl(text.into());
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(&name), source };
    // SAFETY: kernels check their own positions and divisors, and each loop ends or is bounded.
    Ok(unsafe { device.create_shader_module_trusted(descriptor, checks) })
}
