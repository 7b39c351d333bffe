//! A renderer's frames on its own wgpu device. Each culls the particles, sorts them from far to near and
//! draws them, all in one encoder and with no wait. Its pixels are then checked against the host's.

mod renderer;

use std::error::Error;

use impel::interop::wgpu::{self as interop, wgpu};
use impel::kernel::cubecl::future::block_on;
use impel::prelude::*;
use renderer::{PARTICLE_PIXELS, Renderer, SCREEN_PIXELS};

const PARTICLES: usize = 50_000;

/// Whether a camera sees a particle. Each is an `x` and a `y` in pixels, and a depth.
#[impel::functor]
fn is_visible(particle: [f32; 4], camera: [f32; 4]) -> bool {
    let x = particle[0] - camera[0];
    let y = particle[1] - camera[1];
    let least = -(PARTICLE_PIXELS as f32);
    let most = SCREEN_PIXELS as f32;
    particle[2] > camera[2] && x > least && x < most && y > least && y < most
}

fn main() -> Result<(), Box<dyn Error>> {
    // What the application has already: a device, its particles and its render pass.
    let adapter = block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: interop::features(&adapter),
        required_limits: adapter.limits(),
        ..Default::default()
    }))?;
    let scattered = |i: u32| [7_919, 104_729, 1_299_709, 0].map(|n| (i.wrapping_mul(n) >> 7) % 509);
    let host: Vec<[f32; 4]> =
        (0..PARTICLES as u32).map(|i| scattered(i).map(|n| n as f32)).collect();
    let renderer = Renderer::new(&device, &host);

    let gpu = interop::device(&device, &queue)?;
    let particles = interop::import::<[f32; 4]>(&gpu, &renderer.particles)?;
    let mut visible = gpu.zeros::<u32>(PARTICLES)?;
    // The arguments of `draw_indirect`: four vertices for each instance, and no instances yet.
    let mut draw = gpu.upload(&[4u32, 0, 0, 0])?;

    for frame in 0..3 {
        let camera = [100.0 * frame as f32, 40.0, 150.0 * frame as f32, 0.0];
        let mut encoder = device.create_command_encoder(&Default::default());
        interop::encode(&gpu, &mut encoder, |gpu| {
            let in_view = functor!([camera: [f32; 4]] |it: [f32; 4]| is_visible(it, camera));
            let numbers = counter(0u32, PARTICLES);
            let count = gpu.copy_if_into(numbers, particles.transform(in_view), &mut visible)?;
            let depth = functor!([particles: [[f32; 4]]] |i: u32| particles[i][2]);
            gpu.sort(visible.slice_mut(..&count), Descending.on(depth))?;
            gpu.copy(count.cast::<u32>(), draw.slice_mut(1..2))
        })?;
        renderer.draw(
            &queue,
            &mut encoder,
            camera,
            interop::buffer(&visible)?,
            interop::buffer(&draw)?,
        );
        queue.submit([encoder.finish()]);

        if renderer.pixels(&device)? != paint(&host, camera) {
            return Err(format!("the pixels of frame {frame} differ from the host's").into());
        }
        println!("frame {frame} draws {} particles, and its pixels match the host", draw.get(1)?);
    }
    Ok(())
}

/// The painter's algorithm on the host. A pixel has the number of its particle plus one, or zero.
fn paint(particles: &[[f32; 4]], camera: [f32; 4]) -> Vec<u32> {
    let mut visible: Vec<usize> =
        (0..particles.len()).filter(|&i| is_visible(particles[i], camera)).collect();
    visible.sort_by(|&a, &b| particles[b][2].total_cmp(&particles[a][2]));
    let screen = SCREEN_PIXELS as i32;
    let mut pixels = vec![0; (screen * screen) as usize];
    for i in visible {
        let [columns, rows] = [0, 1].map(|axis| {
            let first = (particles[i][axis] - camera[axis]) as i32;
            first.max(0)..screen.min(first + PARTICLE_PIXELS as i32)
        });
        for row in rows {
            columns
                .clone()
                .for_each(|column| pixels[(row * screen + column) as usize] = i as u32 + 1);
        }
    }
    pixels
}
