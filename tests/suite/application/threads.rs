//! Waits on a device that the application uses from another thread.

use std::thread;
use std::time::Duration;

use impel::Result;
use impel::prelude::*;

use super::*;

/// Submits work that keeps a slow device busy for long enough that a wait for it sleeps.
fn submit_long_work(device: &wgpu::Device, queue: &wgpu::Queue) {
    let usage = wgpu::BufferUsages::COPY_DST;
    let descriptor =
        wgpu::BufferDescriptor { label: None, size: 64 << 20, usage, mapped_at_creation: false };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.clear_buffer(&device.create_buffer(&descriptor), 0, None);
    queue.submit([encoder.finish()]);
}

/// Before version 31, wgpu's wait with a timeout panics if another thread is first to find the queue empty.
#[test]
fn waits_that_another_thread_overtakes_do_not_lose_the_device() -> Result<()> {
    let (device, queue) = default_wgpu_device();
    let gpu = borrowed::device(&device, &queue)?;
    let mut count = gpu.upload(&[0u32])?;
    for round in 1..=30 {
        submit_long_work(&device, &queue);
        thread::scope(|scope| {
            let waiters = [(); 16].map(|()| scope.spawn(|| gpu.sync()));
            thread::sleep(Duration::from_millis(8));
            if round % 2 == 0 {
                queue.submit([]);
            }
            while !waiters.iter().all(|waiter| waiter.is_finished()) {
                device.poll(wgpu::PollType::Poll).unwrap();
            }
            waiters.into_iter().try_for_each(|waiter| waiter.join().unwrap())
        })?;
        gpu.update(constant(1, 1), &mut count, Plus)?;
        assert_eq!(count.to_vec()?, [round]);
    }
    Ok(())
}
