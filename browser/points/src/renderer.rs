//! The page's side: plain wgpu, which blends the points in the order that it is given, with no depth buffer.

use impel::interop::wgpu::wgpu;
use wasm_bindgen::JsError;
use web_sys::HtmlCanvasElement;
use wgpu::{BufferUsages, CurrentSurfaceTexture};

pub struct Renderer {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    surface: wgpu::Surface<'static>,
    pipeline: wgpu::RenderPipeline,
    turn: wgpu::Buffer,
}

impl Renderer {
    pub async fn open(canvas: HtmlCanvasElement) -> Result<Self, JsError> {
        let (width, height) = (canvas.width(), canvas.height());
        let instance = wgpu::Instance::default();
        let surface = instance.create_surface(wgpu::SurfaceTarget::Canvas(canvas))?;
        let adapter = instance.request_adapter(&Default::default()).await?;
        let wanted =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = adapter.request_device(&wanted).await?;
        let configuration = surface
            .get_default_config(&adapter, width, height)
            .ok_or_else(|| JsError::new("WebGPU cannot draw on this canvas"))?;
        surface.configure(&device, &configuration);
        let turn = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 8,
            usage: BufferUsages::UNIFORM | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        Ok(Self { pipeline: pipeline(&device, configuration.format), device, queue, surface, turn })
    }

    /// Draws `count` of the `points` in this `order`, turned by the angle that has this sine and cosine.
    pub fn draw(
        &self,
        [points, order]: [&wgpu::Buffer; 2],
        count: u32,
        turn: [f32; 2],
    ) -> Result<(), JsError> {
        let CurrentSurfaceTexture::Success(screen) = self.surface.get_current_texture() else {
            return Err(JsError::new("the canvas is lost"));
        };
        self.queue.write_buffer(&self.turn, 0, bytemuck::cast_slice(&turn));
        let entries = [(0, points), (1, order), (2, &self.turn)].map(|(binding, buffer)| {
            wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() }
        });
        let bindings = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        let attachment = wgpu::RenderPassColorAttachment {
            view: &screen.texture.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations {
                load: wgpu::LoadOp::Clear(wgpu::Color::BLACK),
                store: wgpu::StoreOp::Store,
            },
        };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.draw(0..count, 0..1);
        drop(pass);
        self.queue.submit([encoder.finish()]);
        screen.present();
        Ok(())
    }
}

fn pipeline(device: &wgpu::Device, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("points.wgsl"));
    let blend = Some(wgpu::BlendState::ALPHA_BLENDING);
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::PointList,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(wgpu::ColorTargetState { blend, ..format.into() })],
        }),
        multiview_mask: None,
        cache: None,
    })
}
