//! What is particular to the CPU device. These tests open it whichever backend is asked for.

use std::sync::mpsc::channel;

use impel::__private::Tuning;
use impel::prelude::*;
use impel::{Capabilities, Error};
use rayon::prelude::*;

use crate::common::*;

fn cpu() -> Device {
    Device::list().into_iter().find(|info| info.backend() == "cpu").unwrap().open().unwrap()
}

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

#[test]
fn it_is_listed_after_every_gpu_and_before_software_drivers() {
    let devices = Device::list();
    let position = devices.iter().position(|info| info.backend() == "cpu").unwrap();
    assert!(devices[..position].iter().all(|info| !info.is_software()));
    assert!(devices[position..].iter().all(|info| info.is_software()));
}

#[test]
fn float_results_have_the_same_bits_with_any_number_of_threads() {
    let results = || -> impel::Result<Vec<Vec<u32>>> {
        let gpu = cpu();
        let x = gpu.collect(normal(0.0f32, 1.0, 1_000_000, 1))?;
        let bins = gpu.collect(uniform(0..100u32, x.len(), 2))?;
        let mut sums = gpu.zeros::<f32>(100)?;
        gpu.scatter_add(&x, &bins, &mut sums)?;
        let runs = counter(0u32, x.len()).transform(functor!(|i: u32| i / 30_000));
        let results = [
            vec![gpu.reduce(&x, 0.0, Plus)?.read()?],
            gpu.inclusive_scan(&x, Plus)?.to_vec()?,
            gpu.segmented_reduce(&x, rows(100_000), 0.0, Plus)?.to_vec()?,
            gpu.segmented_reduce(&x, along(&[100_000, 10], 0), 0.0, Plus)?.to_vec()?,
            gpu.segmented_inclusive_scan(&x, rows(250_000), Plus)?.to_vec()?,
            gpu.segmented_inclusive_scan(&x, along(&[100_000, 10], 0), Plus)?.to_vec()?,
            gpu.reduce_by_key(runs, &x, Plus)?.1.to_vec()?,
            sums.to_vec()?,
        ];
        Ok(results.iter().map(|floats| bits(floats)).collect())
    };
    let alone = pool(1).install(results).unwrap();
    for threads in [2, 3, 16] {
        assert!(pool(threads).install(results).unwrap() == alone, "with {threads} threads");
    }
}

#[test]
fn float_sums_and_scans_round_far_less_than_a_plain_loop() {
    let gpu = cpu();
    let tenths = constant(0.1f32, 1 << 24);
    let error =
        |sum: f32, len: usize| (f64::from(sum) / (f64::from(0.1f32) * len as f64) - 1.0).abs();
    assert!(error(gpu.reduce(tenths, 0.0, Plus).unwrap().read().unwrap(), 1 << 24) < 3e-6);
    let sums = gpu.inclusive_scan(tenths, Plus).unwrap().to_vec().unwrap();
    assert!((1..).zip(sums).all(|(len, sum)| error(sum, len) < 3e-6));
}

#[test]
fn sums_and_scans_of_tall_columns_round_far_less_than_a_plain_loop() -> impel::Result<()> {
    let gpu = cpu();
    let shape = [1 << 22, 2];
    let tenths = constant(0.1f32, 1 << 23);
    let is_close = |sum: f32, len: usize| {
        (f64::from(sum) / (f64::from(0.1f32) * len as f64) - 1.0).abs() < 1e-5
    };
    let sums = gpu.segmented_reduce(tenths, along(&shape, 0), 0.0, Plus)?.to_vec()?;
    assert!(sums.len() == 2 && sums.iter().all(|&sum| is_close(sum, shape[0])), "{sums:?}");
    let scans = gpu.segmented_inclusive_scan(tenths, along(&shape, 0), Plus)?.to_vec()?;
    assert!(scans.iter().enumerate().all(|(i, &sum)| is_close(sum, i / 2 + 1)));
    Ok(())
}

/// The lengths lie on both sides of a heap's size, of a sort in the cache and of a draw's blocks.
#[test]
fn the_serial_kernels_give_what_a_gpus_kernels_give() -> impel::Result<()> {
    let lengths = [0u32, 1, 17, 255, 256, 1500, 4097, 0, 16_384, 16_385, 70_000, 3];
    let ends = lengths.iter().scan(0, |end, len| {
        *end += len;
        Some(*end)
    });
    let starts: Vec<u32> = [0].into_iter().chain(ends).collect();
    let len = *starts.last().unwrap() as usize;
    let results = |gpu: &Device| -> impel::Result<Vec<Vec<u32>>> {
        let keys = gpu.collect(uniform(1..5000u32, len, 1))?;
        let starts = gpu.upload(&starts)?;
        let mut results = vec![
            gpu.segmented_argsort(&keys, offsets(&starts), Descending)?.to_vec()?,
            gpu.segmented_argsort(keys.slice(..100_000), rows(50_000), Ascending)?.to_vec()?,
            gpu.histogram(&keys, even_bins(0..5000, 5000))?.to_vec()?,
        ];
        for k in [1, 50, 2048, 2049, 4096, 4097] {
            results.push(gpu.segmented_top_k(&keys, offsets(&starts), k, Ascending)?.1.to_vec()?);
            results.push(
                gpu.segmented_nth_element(&keys, offsets(&starts), k - 1, Descending)?
                    .1
                    .to_vec()?,
            );
        }
        for (width, draws) in [(1, 2), (15, 3), (20_000, 4097)] {
            let weights = keys.slice(..3 * width);
            results.push(gpu.segmented_sample_weighted(weights, rows(width), draws, 7)?.to_vec()?);
        }
        for shape in [[1, 5000, 3], [7, 9, 1025], [2000, 3, 5]] {
            let items = keys.slice(..shape.iter().product::<usize>());
            results.push(gpu.segmented_reduce(items, along(&shape, 1), 9, Plus)?.to_vec()?);
            results.push(gpu.segmented_exclusive_scan(items, along(&shape, 1), 9, Plus)?.to_vec()?);
        }
        Ok(results)
    };
    let expected = results(&with_gpu_kernels(cpu()))?;
    let weak = cpu().info().open_within(&Capabilities::BASELINE)?;
    for gpu in [cpu(), weak, cpu().retuned(Tuning::use_tiny_tiles)] {
        for (found, expected) in results(&gpu)?.iter().zip(&expected) {
            assert_same(found, expected);
        }
    }
    Ok(())
}

#[test]
fn offsets_that_make_long_segments_overlap_are_an_error_that_stays_within_the_items() {
    let gpu = cpu().retuned(Tuning::use_tiny_tiles);
    let keys = random(3000, 1, |x| x as u32);
    let starts = gpu.upload(&[0u32, 1000, 100, 990].repeat(20)).unwrap();
    let mut sorted = gpu.upload(&keys).unwrap();
    gpu.segmented_sort(sorted.slice_mut(1000..2000), offsets(&starts), Ascending).unwrap();
    assert_eq!(gpu.sync(), Err(Error::BadSegments));
    let sorted = sorted.to_vec().unwrap();
    assert_same(&sorted[..1000], &keys[..1000]);
    assert_same(&sorted[2000..], &keys[2000..]);
}

/// Each of two cubes waits until the other has started, or gives up.
#[test]
fn the_threads_of_the_current_pool_run_cubes_at_the_same_time() {
    let met = |turns: u32| {
        let gpu = cpu().retuned(|tuning| tuning.chunks.as_mut().unwrap().items = 1);
        let mut arrivals = gpu.zeros::<u32>(1).unwrap();
        let mut seen = gpu.zeros::<u32>(2).unwrap();
        let meet = functor!([arrivals: &mut [Atomic<u32>], seen: &mut [u32], turns: u32] |cube: usize| {
            arrivals[0].fetch_add(1);
            let mut turn = 0;
            while turn < turns && arrivals[0].load() < 2 {
                turn += 1;
            }
            seen[cube] = arrivals[0].load();
        });
        gpu.for_each(counter(0usize, 2), meet).unwrap();
        seen.to_vec().unwrap()
    };
    assert_eq!(pool(2).install(|| met(u32::MAX)), [2, 2]);
    assert_eq!(pool(1).install(|| met(100_000_000)), [1, 2]);
}

#[test]
fn a_call_ends_while_every_other_thread_of_the_pool_is_busy() {
    let pool = pool(2);
    let (release, released) = channel::<()>();
    let (start, started) = channel();
    pool.spawn(move || {
        start.send(()).unwrap();
        _ = released.recv();
    });
    started.recv().unwrap();
    let sum = pool.install(|| cpu().reduce(counter(0u64, 1 << 20), 0, Plus)?.read());
    assert_eq!(sum, Ok((1 << 19) * ((1 << 20) - 1)));
    drop(release);
}

#[test]
fn rayons_own_jobs_can_share_one_device() {
    let gpu = cpu();
    let sort = |seed: u64| {
        let mut keys = random(100_000, seed, |x| x as u32);
        let sorted = gpu.sorted(&gpu.upload(&keys).unwrap(), Ascending).unwrap();
        keys.sort_unstable();
        assert_same(&sorted.to_vec().unwrap(), &keys);
    };
    pool(4).install(|| (0..32).into_par_iter().for_each(sort));
}

#[test]
fn a_vector_may_be_larger_than_any_binding_and_running_out_is_an_error() {
    let gpu = cpu();
    let all_memory = gpu.capabilities().max_buffer_bytes as usize;
    assert!(matches!(gpu.zeros::<u8>(all_memory), Err(Error::OutOfMemory { .. })));
    assert!(matches!(gpu.zeros::<u8>(all_memory + 4), Err(Error::TooLarge { .. })));
    let large = gpu.collect(counter(0u32, 40 << 20)).unwrap();
    assert_eq!(large.get((40 << 20) - 1), Ok((40 << 20) - 1));
}

#[test]
fn a_functors_loop_has_no_limit() {
    let steps = functor!(|turns: u32| {
        let mut x = 1u32;
        for _ in 0..turns {
            x = x * 3 + 1;
        }
        x
    });
    assert_eq!(
        items(&cpu(), constant(1_000_000, 2).transform(steps), 2),
        [steps.call(1_000_000); 2]
    );
}

#[test]
fn one_draw_from_a_short_segment_reaches_every_narrow_weight() {
    let gpu = cpu();
    // Segment `n` has seven weights, of which only number `n` is not zero.
    let weights = gpu.upload(&(0..49).map(|i| u8::from(i % 8 == 0)).collect::<Vec<_>>()).unwrap();
    let drawn = gpu.segmented_sample_weighted(&weights, rows(7), 1, 0).unwrap();
    assert_eq!(drawn.to_vec().unwrap(), [0, 1, 2, 3, 4, 5, 6]);
}
