//! The application's side: plain wgpu, which draws each particle as a square, with no depth buffer.

use std::error::Error;

use impel::interop::wgpu::wgpu;
use wgpu::BufferUsages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

pub const SCREEN_PIXELS: u32 = 256;
pub const PARTICLE_PIXELS: u32 = 4;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Uint;

pub struct Renderer {
    pub particles: wgpu::Buffer,
    camera: wgpu::Buffer,
    pipeline: wgpu::RenderPipeline,
    bindings: wgpu::BindGroup,
    screen: wgpu::Texture,
    screenshot: wgpu::Buffer,
}

impl Renderer {
    pub fn new(device: &wgpu::Device, particles: &[[f32; 4]]) -> Self {
        let buffer = |contents: &[u8], usage| {
            device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
        };
        let particles = buffer(bytemuck::cast_slice(particles), BufferUsages::STORAGE);
        let camera = buffer(&[0; 16], BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let blank = vec![0; (4 * SCREEN_PIXELS * SCREEN_PIXELS) as usize];
        let screenshot = buffer(&blank, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let screen = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width: SCREEN_PIXELS,
                height: SCREEN_PIXELS,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        let pipeline = pipeline(device);
        let entries = [(0, &particles), (1, &camera)].map(|(binding, buffer)| {
            wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() }
        });
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        Self { particles, camera, pipeline, bindings, screen, screenshot }
    }

    /// Draws the particles whose numbers `instances` has, as many as the indirect `arguments` say, and
    /// takes a screenshot.
    pub fn draw(
        &self,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        camera: [f32; 4],
        instances: &wgpu::Buffer,
        arguments: &wgpu::Buffer,
    ) {
        queue.write_buffer(&self.camera, 0, bytemuck::cast_slice(&camera));
        let attachment = wgpu::RenderPassColorAttachment {
            view: &self.screen.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load: wgpu::LoadOp::Clear(wgpu::Color::BLACK),
                store: wgpu::StoreOp::Store,
            },
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.set_vertex_buffer(0, instances.slice(..));
        pass.draw_indirect(arguments, 0);
        drop(pass);

        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(4 * SCREEN_PIXELS),
            ..Default::default()
        };
        let target = wgpu::TexelCopyBufferInfo { buffer: &self.screenshot, layout };
        encoder.copy_texture_to_buffer(self.screen.as_image_copy(), target, self.screen.size());
    }

    /// Waits for the last screenshot, and returns its pixels, row by row.
    pub fn pixels(&self, device: &wgpu::Device) -> Result<Vec<u32>, Box<dyn Error>> {
        self.screenshot.map_async(wgpu::MapMode::Read, .., |_| {});
        device.poll(wgpu::PollType::wait_indefinitely())?;
        let pixels = bytemuck::cast_slice(&self.screenshot.get_mapped_range(..)).to_vec();
        self.screenshot.unmap();
        Ok(pixels)
    }
}

fn pipeline(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("particles.wgsl"));
    let constants =
        [("screen_pixels", SCREEN_PIXELS.into()), ("particle_pixels", PARTICLE_PIXELS.into())];
    let options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
    let instances = wgpu::VertexBufferLayout {
        array_stride: 4,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Uint32],
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: options.clone(),
            buffers: &[instances],
        },
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: options,
            targets: &[Some(FORMAT.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
