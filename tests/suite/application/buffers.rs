//! Buffers that the application writes and reads between Impel's calls.

use impel::interop::cuda;
use impel::prelude::*;

use super::*;
use crate::common::*;

const LEN: usize = 100_003;

#[test]
fn an_application_and_impel_take_turns() -> impel::Result<()> {
    let (device, queue) = default_wgpu_device();
    let create = |usage| {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 4 * LEN as u64,
            usage,
            mapped_at_creation: false,
        })
    };
    let (gpu, own, readable) = (
        borrowed::device(&device, &queue)?,
        create(wgpu::BufferUsages::STORAGE),
        create(wgpu::BufferUsages::MAP_READ),
    );
    assert!(is_invalid(borrowed::import::<u32>(&gpu, &readable)) && !gpu.capabilities().int64);
    let input = borrowed::import::<u32>(&gpu, &own)?;
    for seed in [1, 2] {
        let mut data = random(LEN, seed, |x| x as u32);
        queue.write_buffer(&own, 0, bytemuck::cast_slice(&data));
        let mut sorted = gpu.collect(&input)?;
        gpu.sort(&mut sorted, Ascending)?;
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(borrowed::buffer(&sorted)?, 0, &readable, 0, readable.size());
        queue.submit([encoder.finish()]);
        readable.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        data.sort_unstable();
        assert_same(bytemuck::cast_slice(&readable.get_mapped_range(..).unwrap()), &data);
        readable.unmap();
    }
    assert!(is_invalid(cuda::stream(&gpu)) && is_invalid(cuda::pointer(&input)));
    Ok(())
}
