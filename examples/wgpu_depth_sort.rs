//! Sorts an application's particles from far to near on its own wgpu device, for an index buffer.

use std::error::Error;

use impel::interop::wgpu::{self as interop, wgpu};
use impel::kernel::cubecl::future::block_on;
use impel::prelude::*;
use wgpu::BufferUsages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

fn main() -> Result<(), Box<dyn Error>> {
    // What the application has already: a device with default limits, and its particles.
    let adapter = block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = block_on(adapter.request_device(&Default::default()))?;
    let particles: Vec<[f32; 4]> =
        (0..50_000u32).map(|i| [3, 5, 7, 1].map(|n| (i * n * n % 997) as f32)).collect();
    let contents = bytemuck::cast_slice(&particles);
    let vertices = device.create_buffer_init(&BufferInitDescriptor {
        label: None,
        contents,
        usage: BufferUsages::VERTEX | BufferUsages::STORAGE,
    });

    let gpu = interop::device(&device, &queue)?;
    let forward = [0.6f32, 0.0, 0.8];
    let depth = functor!([forward: [f32; 3]] |p: [f32; 4]| p[0] * forward[0] + p[1] * forward[1] + p[2] * forward[2]);
    let order = gpu.argsort(&interop::import(&gpu, &vertices)?, Descending.on(depth))?;

    // A render pass would call `set_index_buffer` with this.
    let indices = interop::buffer(&order)?;
    assert!(indices.usage().contains(BufferUsages::INDEX));

    let mut expected: Vec<u32> = (0..particles.len() as u32).collect();
    expected.sort_by(|&a, &b| {
        depth.call(particles[b as usize]).total_cmp(&depth.call(particles[a as usize]))
    });
    assert_eq!(block_on(order.to_vec_async())?, expected);
    println!("particle {} is drawn first", expected[0]);
    Ok(())
}
