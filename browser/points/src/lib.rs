//! A turning cloud of a million translucent points, which Impel sorts from far to near in every frame.
//! `just points` serves the page.

mod renderer;

use impel::interop::wgpu::{self as interop, wgpu};
use impel::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;
use web_time::Instant;

use crate::renderer::Renderer;

const POINTS: usize = 1_000_000;

/// A point of a trefoil knot, `along` radians from its start, moved by a random offset. The fourth number is its hue.
#[impel::functor]
fn on_knot(along: f32, x: f32, y: f32, z: f32) -> [f32; 4] {
    let radius = 0.5 + 0.22 * (3.0 * along).cos();
    let turn = 2.0 * along;
    [radius * turn.cos() + x, radius * turn.sin() + y, 0.3 * (3.0 * along).sin() + z, along]
}

/// The points, and all that draws them.
#[wasm_bindgen]
pub struct Cloud {
    gpu: Device,
    renderer: Renderer,
    points: DeviceVec<[f32; 4]>,
    /// The points' numbers, the farthest first.
    order: DeviceVec<u32>,
}

#[wasm_bindgen]
impl Cloud {
    /// Makes the points on the device.
    pub async fn open(canvas: HtmlCanvasElement) -> Result<Cloud, JsError> {
        console_error_panic_hook::set_once();
        let renderer = Renderer::open(canvas).await?;
        let gpu = interop::device(&renderer.device, &renderer.queue)?;
        let along = uniform(0.0..std::f32::consts::TAU, POINTS, 0);
        let offset = |seed: u64| normal(0.0f32, 0.045, POINTS, seed);
        let points = gpu.collect((along, offset(1), offset(2), offset(3)).transform(on_knot))?;
        let order = gpu.zeros(POINTS)?;
        Ok(Self { gpu, renderer, points, order })
    }

    /// Sorts and draws the cloud, turned by `angle`, and gives the milliseconds of the sort.
    ///
    /// It waits for the device before and after the sort, only to time it.
    pub async fn frame(&mut self, angle: f32) -> Result<f64, JsError> {
        let (sine, cosine) = angle.sin_cos();
        let depth = functor!([sine: f32, cosine: f32] |point: [f32; 4]| {
            cosine * point[2] - sine * point[0]
        });
        idle(&self.renderer.queue).await;
        let start = Instant::now();
        self.gpu.argsort_into(self.points.transform(depth), Descending, &mut self.order)?;
        idle(&self.renderer.queue).await;
        let milliseconds = 1e3 * start.elapsed().as_secs_f64();

        let buffers = [interop::buffer(&self.points)?, interop::buffer(&self.order)?];
        self.renderer.draw(buffers, POINTS as u32, [sine, cosine])?;
        Ok(milliseconds)
    }
}

/// Waits for all the work that has been submitted.
async fn idle(queue: &wgpu::Queue) {
    let (notify, done) = futures_channel::oneshot::channel();
    queue.on_submitted_work_done(move || _ = notify.send(()));
    _ = done.await;
}
