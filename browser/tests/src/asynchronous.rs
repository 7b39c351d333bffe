//! What is particular to a browser: nothing blocks, errors come late, and `usize` has 32 bits.

use impel::interop::wgpu::{self as interop, wgpu};
use impel::prelude::*;
use impel::{Error, Result};

#[track_caller]
fn assert_says<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}

async fn application() -> (wgpu::Device, wgpu::Queue) {
    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await.unwrap();
    adapter.request_device(&Default::default()).await.unwrap()
}

#[test]
async fn a_device_opens_only_by_a_future() -> Result<()> {
    assert_says(Device::open(), "open_async");
    assert!(Device::list().is_empty());
    let gpu = Device::open_async().await?;
    assert_eq!((gpu.info().backend(), Device::list().len()), ("wgpu", 1));
    assert!(!gpu.name().is_empty());
    Ok(())
}

#[test]
async fn reads_arrive_in_any_order() -> Result<()> {
    let gpu = Device::open_async().await?;
    let mut x = gpu.collect(counter(0u32, 100_000).rev())?;
    let before = x.to_vec_async();
    gpu.sort(&mut x, Ascending)?;
    let mut kept = gpu.zeros::<u32>(x.len())?;
    let count = gpu.copy_if_into(&x, functor!(|x: u32| x % 3 == 0), &mut kept)?;
    let largest = gpu.max_element(kept.slice(..&count), Ascending)?;
    let sum = gpu.reduce(x.cast::<u64>(), 0, Plus)?;

    assert_eq!(sum.read_async().await?, 4_999_950_000);
    assert_eq!(largest.read_async().await?, Some((33_333, 99_999)));
    assert_eq!(count.read_async().await?, 33_334);
    assert!(x.to_vec_async().await?.into_iter().eq(0..100_000));
    assert!(before.await?.into_iter().eq((0..100_000).rev()));
    assert_eq!(gpu.zeros::<u8>(0)?.to_vec_async().await?, []);
    Ok(())
}

#[test]
async fn a_call_that_would_block_is_an_error_and_changes_nothing() -> Result<()> {
    let gpu = Device::open_async().await?;
    let mut x = gpu.upload(&[2u32, 2, 1])?;
    let sum = gpu.reduce(&x, 0, Plus)?;
    let launches = gpu.statistics().launches;
    let refusals = [
        x.to_vec().map(drop),
        x.get(0).map(drop),
        sum.read().map(drop),
        gpu.sync(),
        gpu.unique(&x).map(drop),
        gpu.copy_if(&x, functor!(|x: u32| x > 1)).map(drop),
        gpu.profile(|gpu| gpu.sort(&mut x, Ascending)).map(drop),
    ];
    refusals.into_iter().for_each(|refusal| assert_says(refusal, "read with `to_vec_async`"));
    assert!(format!("{x:?}").contains("read with `to_vec_async`"));
    assert_eq!(gpu.statistics().launches, launches);
    assert_eq!((x.to_vec_async().await?, sum.read_async().await?), (vec![2, 2, 1], 5));
    Ok(())
}

#[test]
async fn a_fault_reaches_the_read_that_depends_on_it() -> Result<()> {
    let gpu = Device::open_async().await?;
    let x = gpu.upload(&[5u32, 6])?;
    assert_eq!(gpu.gather(&x, counter(0u32, 3))?.to_vec_async().await, Err(Error::OutOfBounds));
    // More calls that can raise a fault than one page of records holds.
    let mut last = x.clone();
    for _ in 0..1500 {
        last = gpu.gather(&last, counter(0u32, 2).rev())?;
    }
    assert_eq!(last.to_vec_async().await?, [5, 6]);
    Ok(())
}

#[test]
async fn usize_has_32_bits_on_the_device_too() -> Result<()> {
    let gpu = Device::open_async().await?;
    let host = [(1u8, 7usize), (2, usize::MAX), (3, 1 << 31)];
    let x = gpu.upload(&host)?;
    let hash = functor!(|tag: u8, x: usize| {
        (x.wrapping_mul(0x9e37_79b9) >> 7) + x.leading_zeros() as usize + !(tag as usize) / 3
    });
    let hashes = gpu.collect(x.transform(hash))?;
    assert_eq!(hashes.to_vec_async().await?, host.map(|item| hash.call(item)));

    let mut order = gpu.zeros::<usize>(3)?;
    gpu.argsort_into(x.transform(functor!(|_tag: u8, x: usize| x)), Descending, &mut order)?;
    assert_eq!(order.to_vec_async().await?, [1, 2, 0]);

    let count = gpu.count(&order, 2)?;
    let found = gpu.find(&order, 0)?;
    let mut sums = gpu.zeros::<usize>(3)?;
    let add = functor!([sums: &mut [usize], order: [usize], count: &Count, found: &Found<usize>]
        |i: usize, item: usize| sums[i] = item + order.len() + count + found.position());
    gpu.copy(&order, sink_with(3, add))?;
    assert_eq!(sums.to_vec_async().await?, [7, 8, 6]);
    assert_eq!(gpu.collect(&count)?.to_vec_async().await?, [1]);

    assert_eq!(gpu.reduce(constant(1u8, 1 << 20), 0, Maximum)?.read_async().await?, 1);
    assert_says(gpu.reduce(constant(1u8, usize::MAX), 0, Maximum), "too many items");
    Ok(())
}

#[test]
async fn calls_are_recorded_into_an_applications_encoder() -> Result<()> {
    let (device, queue) = application().await;
    let gpu = interop::device(&device, &queue)?;
    let mut x = gpu.zeros::<u32>(50_000)?;
    for frame in 0..3 {
        let mut encoder = device.create_command_encoder(&Default::default());
        interop::encode(&gpu, &mut encoder, |gpu| {
            gpu.copy(counter(frame, 50_000).rev(), &mut x)?;
            gpu.sort(&mut x, Ascending)
        })?;
        queue.submit([encoder.finish()]);
        assert!(x.to_vec_async().await?.into_iter().eq(frame..frame + 50_000));
    }
    Ok(())
}

#[test]
async fn what_the_browser_refuses_fails_every_later_read() -> Result<()> {
    let (device, queue) = application().await;
    let gpu = interop::device(&device, &queue)?;
    let usage = wgpu::BufferUsages::STORAGE;
    let mapped = wgpu::BufferDescriptor { label: None, size: 16, usage, mapped_at_creation: true };
    let items = interop::import::<u32>(&gpu, &device.create_buffer(&mapped))?;
    let copy = gpu.collect(items.rev())?;
    for _ in 0..2 {
        assert_says(copy.to_vec_async().await, "the browser refused a call");
    }
    let again = interop::device(&device, &queue)?;
    assert_eq!(again.collect(counter(1u32, 2))?.to_vec_async().await?, [1, 2]);
    Ok(())
}

#[test]
async fn a_lost_device_is_an_error_and_another_opens() -> Result<()> {
    let gpu = Device::open_async().await?;
    let x = gpu.upload(&[1u32])?;
    interop::raw_device(&gpu).unwrap().destroy();
    assert!(matches!(x.to_vec_async().await, Err(Error::DeviceLost(_))));
    assert_eq!(Device::open_async().await?.upload(&[2u32])?.to_vec_async().await?, [2]);
    Ok(())
}

mod kernels {
    use impel::kernel::prelude::*;
    use impel::prelude::*;

    /// The barriers of this sort are under a condition that comes from written memory.
    #[cube]
    pub fn sort_positive_rows(rows: &mut InOut<f32>, width: usize) {
        let mut row = rows.slice(width * CUBE_POS, width * CUBE_POS + width);
        let is_positive = row[0] > 0.0;
        sync_cube();
        if is_positive {
            let mut tile = CubeTile::<f32>::load(&row, 100usize);
            tile.sort(Descending);
            tile.store(&mut row);
        }
    }
}

#[test]
async fn a_kernel_of_ones_own_runs() -> Result<()> {
    let gpu = Device::open_async().await?;
    let mut x = gpu.collect(counter(-3.0f32, 9))?;
    gpu.launch(3, 64, kernels::sort_positive_rows::expand, (&mut x, 3usize))?;
    assert_eq!(x.to_vec_async().await?, [-3., -2., -1., 0., 1., 2., 5., 4., 3.]);
    Ok(())
}
