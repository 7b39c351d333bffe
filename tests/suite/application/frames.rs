//! Calls in an application's own encoder, and on its own buffers.

use impel::prelude::*;
use impel::{Error, Result};

use super::wgpu::BufferUsages;
use super::wgpu::util::{BufferInitDescriptor, DeviceExt};
use super::{borrowed as interop, *};
use crate::common::*;

const LEN: usize = 20_000;

struct Application {
    device: wgpu::Device,
    queue: wgpu::Queue,
    gpu: Device,
}

impl Application {
    fn new() -> Self {
        let (device, queue) = default_wgpu_device();
        let gpu = interop::device(&device, &queue).unwrap();
        Self { device, queue, gpu }
    }

    fn record<R>(
        &self,
        calls: impl FnOnce(&Device) -> Result<R>,
    ) -> (wgpu::CommandBuffer, Result<R>) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let result = interop::encode(&self.gpu, &mut encoder, calls);
        (encoder.finish(), result)
    }

    fn frame<R>(&self, calls: impl FnOnce(&Device) -> Result<R>) -> Result<R> {
        let (commands, result) = self.record(calls);
        self.queue.submit([commands]);
        result
    }

    fn buffer(&self, words: &[u32], usage: BufferUsages) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(words);
        let usage = usage | BufferUsages::STORAGE;
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    }
}

/// The numbers from `first` on, by a sort that needs scratch.
fn sorted_from(gpu: &Device, first: u32) -> Result<DeviceVec<u32>> {
    let mut x = gpu.collect(counter(first, LEN).rev())?;
    gpu.sort(&mut x, Ascending).map(|()| x)
}

#[test]
fn nothing_runs_until_the_application_submits() -> Result<()> {
    let app = Application::new();
    let mut x = app.gpu.upload(&[3u32, 1, 2])?;
    let (commands, sorted) = app.record(|gpu| {
        gpu.sort(&mut x, Ascending)?;
        let sorted = x.try_clone()?;
        gpu.batch(|_| x.write_at(1, &[8]))?;
        Ok(sorted)
    });
    assert_eq!(app.gpu.statistics().submissions, 0);
    assert_eq!(x.to_vec()?, [3, 1, 2]);
    app.queue.submit([commands]);
    assert_eq!((sorted?.to_vec()?, x.to_vec()?), (vec![1, 2, 3], vec![1, 8, 3]));
    Ok(())
}

#[test]
fn recordings_keep_their_scratch_and_values_whatever_runs_meanwhile() -> Result<()> {
    let app = Application::new();
    let recorded = [100, 200, 300].map(|first| app.record(|gpu| sorted_from(gpu, first)));
    app.gpu.trim();
    let bystanders = [(); 8].map(|()| sorted_from(&app.gpu, 7).unwrap());
    for (first, (commands, result)) in [100, 200, 300].into_iter().zip(recorded).rev() {
        app.queue.submit([commands]);
        assert!(result?.to_vec()?.into_iter().eq(first..first + LEN as u32));
    }
    for bystander in bystanders {
        assert!(bystander.to_vec()?.into_iter().eq(7..7 + LEN as u32));
    }
    Ok(())
}

#[test]
fn a_dropped_encoder_gives_its_memory_back_and_raises_nothing() -> Result<()> {
    let app = Application::new();
    let (commands, result) =
        app.record(|gpu| gpu.gather(constant(1u32, 2), counter(0u32, 1 << 18)));
    drop(result?);
    assert_eq!(app.gpu.trim(), 0);
    drop(commands);
    assert!(app.gpu.trim() >= 4 << 18);
    app.gpu.sync()
}

#[test]
fn a_fault_comes_once_after_the_submission_and_spoils_what_depends_on_it() -> Result<()> {
    let app = Application::new();
    let (commands, bad) = app.record(|gpu| gpu.gather(constant(1u32, 2), counter(0u32, 3)));
    app.gpu.sync()?;
    app.queue.submit([commands]);
    let derived = app.gpu.collect(&bad?)?;
    let good = app.gpu.upload(&[1u32])?;
    let read_both = || (good.to_vec(), derived.to_vec());
    let read = std::thread::scope(|scope| scope.spawn(read_both).join().unwrap());
    assert_eq!(read, (Ok(vec![1]), Err(Error::OutOfBounds)));
    app.gpu.sync()?;

    // No wait comes between these frames.
    for len in [2, 3, 2, 2] {
        app.frame(|gpu| gpu.gather(constant(1u32, 2), counter(0u32, len)))?;
    }
    assert_eq!((app.gpu.sync(), app.gpu.sync()), (Err(Error::OutOfBounds), Ok(())));
    Ok(())
}

#[test]
fn a_wait_among_recorded_calls_is_an_error_that_loses_nothing() -> Result<()> {
    let app = Application::new();
    let mut x = app.gpu.upload(&[1u32, 2, 3])?;
    let result = app.frame(|gpu| {
        gpu.reverse(&mut x)?;
        assert!(is_invalid(gpu.sync()) && is_invalid(x.to_vec()) && is_invalid(x.get(0)));
        assert!(is_invalid(gpu.profile(|gpu| gpu.collect(&x))));
        gpu.copy_if(&x, functor!(|x: u32| x > 1))
    });
    assert!(is_invalid(result));
    assert_eq!(x.to_vec()?, [3, 2, 1]);
    Ok(())
}

#[test]
fn a_steady_frame_allocates_and_compiles_nothing() -> Result<()> {
    let app = Application::new();
    let depths = app.gpu.collect(uniform(0.0..1.0f32, 3_000, 1))?;
    let mut visible = app.gpu.zeros::<u32>(3_000)?;
    let mut frame = |number: u32| {
        let near = number as f32 / 400.0;
        app.frame(|gpu| {
            let in_front = depths.transform(functor!([near: f32] |z: f32| z > near));
            let count = gpu.copy_if_into(counter(0u32, 3_000), in_front, &mut visible)?;
            let far_first = Descending.on(functor!([depths: [f32]] |i: u32| depths[i]));
            gpu.sort(visible.slice_mut(..&count), far_first)
        })?;
        app.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let costs = app.gpu.statistics();
        Ok::<_, Error>((costs.allocations, costs.compiles, costs.submissions, costs.waits))
    };
    let first = frame(0)?;
    for number in 1..300 {
        assert_eq!(frame(number)?, first, "frame {number}");
    }
    app.gpu.sync()
}

#[test]
fn an_imported_buffer_is_changed_in_place_with_no_usage_but_storage() -> Result<()> {
    let app = Application::new();
    let host = random(LEN, 1, |bits| bits as u32);
    let buffer = app.buffer(&host, BufferUsages::empty());
    let mut x = interop::import_mut::<u32>(&app.gpu, &buffer)?;
    // So many vectors do not fit the bindings, and this one cannot be copied to an arena.
    let [mut a, mut b, mut c, mut d, mut e, mut f] = [(); 6].map(|()| zeros::<u32>(&app.gpu, LEN));
    let others = (&mut a, &mut b, &mut c, &mut d, &mut e, &mut f);
    app.frame(|gpu| gpu.sort_by_key(&mut x, others, Ascending))?;
    let mut expected = host;
    expected.sort_unstable();
    assert_same(&app.gpu.collect(&x)?.to_vec()?, &expected);

    assert!(is_invalid(x.to_vec()) && is_invalid(x.try_clone()) && is_invalid(x.write_at(0, &[1])));
    assert!(is_invalid(x.resize(LEN + 1, 0)) && x.len() == LEN);
    let alias = interop::import::<u32>(&app.gpu, &buffer)?;
    assert!(is_invalid(app.frame(|gpu| gpu.copy(alias.rev(), &mut x))));
    assert_same(&app.gpu.collect(&alias)?.to_vec()?, &expected);
    Ok(())
}

#[test]
fn a_write_to_a_shortened_import_keeps_the_bytes_after_it() -> Result<()> {
    let app = Application::new();
    let buffer = app.buffer(&[0x0909_0909; 2], BufferUsages::COPY_SRC | BufferUsages::COPY_DST);
    let mut bytes = interop::import_mut::<u8>(&app.gpu, &buffer)?;
    bytes.truncate(5);
    bytes.write_from(&[1, 2, 3, 4, 5])?;
    assert_eq!(interop::import::<u8>(&app.gpu, &buffer)?.to_vec()?, [1, 2, 3, 4, 5, 9, 9, 9]);
    let usage = interop::buffer(&app.gpu.zeros::<u32>(4)?)?.usage();
    assert!(usage.contains(BufferUsages::INDIRECT | BufferUsages::UNIFORM));
    Ok(())
}

#[test]
fn a_device_that_is_adopted_again_has_its_kernels_and_no_other_does() -> Result<()> {
    let compiles = |gpu: Device| {
        assert_eq!(gpu.reduce(counter(1u32, 4), 0, Plus).unwrap().read(), Ok(10));
        gpu.statistics().compiles
    };
    let Application { device, queue, gpu } = Application::new();
    assert_eq!(compiles(gpu), 1);
    // wgpu gives the first device of each instance the same number.
    let other = Application::new().gpu;
    // Tests on other threads may push this device out of the few that are remembered.
    let again = (0..3).map(|_| compiles(interop::device(&device, &queue).unwrap())).min();
    assert_eq!((again, compiles(other)), (Some(0), 1));
    Ok(())
}

#[test]
fn each_recorded_call_has_its_own_fault_in_any_order_of_submission() -> Result<()> {
    let app = Application::new();
    let [mut x, mut y, mut z, mut copy] = [(); 4].map(|()| zeros::<u32>(&app.gpu, 2));
    let (second, copied) = app.record(|gpu| gpu.copy(&x, &mut copy));
    app.frame(|gpu| {
        gpu.copy(constant(1u32, 2).permute(counter(1u32, 2)), &mut x)?;
        gpu.copy(constant(1u32, 2).permute(counter(0u32, 2)), &mut y)?;
        gpu.copy(constant(1u32, 2).permute(counter(1u32, 2)), &mut z)
    })?;
    app.queue.submit([second]);
    let read_all = || [&y, &z, &copy].map(DeviceVec::to_vec);
    let read = std::thread::scope(|scope| scope.spawn(read_all).join().unwrap());
    assert_eq!(read, [Ok(vec![1, 1]), Err(Error::OutOfBounds), Err(Error::OutOfBounds)]);
    copied.and(app.gpu.sync())
}

#[test]
fn a_vector_moves_only_where_no_recorded_call_would_miss_it() -> Result<()> {
    let app = Application::new();
    let mut x = app.gpu.upload(&[1u32, 2])?;
    assert!(is_invalid(app.frame(|_| x.resize(LEN, 7))));
    let (commands, filled) = app.record(|gpu| gpu.fill(5, &mut x));
    assert!(is_invalid(x.resize(LEN, 7)));
    app.queue.submit([commands]);
    x.resize(LEN, 7)?;
    assert_eq!(x.to_vec()?[..3], [5, 5, 7]);
    filled
}

#[test]
fn a_batch_that_another_thread_fails_to_submit_fails_too() -> Result<()> {
    let app = Application::new();
    let buffer = app.buffer(&[1, 2], BufferUsages::empty());
    let mut imported = interop::import_mut::<u32>(&app.gpu, &buffer)?;
    let mut x = app.gpu.upload(&[1u32, 2])?;
    let result = app.gpu.batch(|gpu| {
        gpu.fill(5, &mut x)?;
        gpu.fill(5, &mut imported)?;
        buffer.destroy();
        assert!(std::thread::scope(|scope| scope.spawn(|| x.to_vec()).join().unwrap()).is_err());
        Ok(())
    });
    assert!(matches!(result, Err(Error::Backend(_))));
    Ok(())
}

#[test]
fn a_device_that_impel_opened_has_no_encoder_of_the_application() {
    let app = Application::new();
    let mut encoder = app.device.create_command_encoder(&Default::default());
    let opened = gpu();
    let result = interop::encode(&opened, &mut encoder, |_| Ok(()));
    match opened.info().backend() {
        WGPU_BACKEND => assert_eq!(result, Err(Error::WrongDevice)),
        _ => assert!(is_invalid(result)),
    }
}
