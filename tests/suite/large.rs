//! Indices past 32 bits, and more cubes than one axis of a launch holds.

use impel::prelude::*;

use crate::common::*;

const HUGE: usize = (1 << 32) + 5;

#[test]
fn a_view_past_32_bits_is_sliced_reversed_and_searched() {
    let gpu = gpu();
    let all = counter(0u64, HUGE);
    let end = HUGE as u64;
    assert_eq!(items(&gpu, all.rev().step_by(1 << 31), 3), [end - 1, end - 1 - (1 << 31), 4]);
    assert_eq!(items(&gpu, all.chain(all).slice(HUGE - 1..HUGE + 1), 2), [end - 1, 0]);
    assert_eq!(items(&gpu, all.permute(counter(end - 2, 2)), 2), [end - 2, end - 1]);
    let mut ranks = gpu.upload(&[0u64; 3]).unwrap();
    gpu.lower_bound_into(all, counter(end - 1, 3), Ascending, &mut ranks).unwrap();
    assert_eq!(ranks.to_vec().unwrap(), [end - 1, end, end]);
}

/// Checks each algorithm on the numbers from `n - 1` down to zero.
fn check_countdown(
    gpu: &Device,
    n: u32,
    countdown: impl View<Item = u32> + Copy,
    sink: impl Fn(&mut DeviceVec<u32>),
) {
    let sums: Vec<u32> = (0..n)
        .rev()
        .scan(0, |sum: &mut u32, x| {
            *sum = sum.wrapping_add(x);
            Some(*sum)
        })
        .collect();
    assert_eq!(gpu.reduce(countdown, 0, Plus).unwrap().read().unwrap(), sums[sums.len() - 1]);
    assert_same(&gpu.inclusive_scan(countdown, Plus).unwrap().to_vec().unwrap(), &sums);
    let kept = gpu.copy_if(countdown, countdown.transform(functor!(|x: u32| x % 3 == 0))).unwrap();
    assert_same(&kept.to_vec().unwrap(), &(0..n).step_by(3).rev().collect::<Vec<_>>());
    let (_, sizes) = gpu
        .reduce_by_key(
            countdown.transform(functor!(|x: u32| x / 10)),
            constant(1u32, n as usize),
            Plus,
        )
        .unwrap();
    assert_same(&sizes.to_vec().unwrap(), &vec![10; n as usize / 10]);
    let mut x = gpu.collect(countdown).unwrap();
    sink(&mut x);
    assert_same(&x.to_vec().unwrap(), &(0..n).collect::<Vec<_>>());
}

#[test]
fn every_kernel_works_with_64_bit_indices() {
    let (gpu, n) = (gpu(), 300_000);
    // A view that has a huge one inside makes its whole kernel wide.
    let huge = counter(0u32, HUGE);
    let key = functor!([huge: [u32]] |x: u32| huge[x]);
    check_countdown(&gpu, n, huge.slice(..n as usize).rev(), |x| {
        gpu.sort(x, Ascending.on(key)).unwrap()
    });
}

#[test]
fn every_kernel_works_on_two_axes_of_cubes() {
    let waits = gpu().capabilities().cubes_may_wait;
    let narrow = |device: &mut impel::Capabilities| {
        (device.max_cubes_per_axis, device.cubes_may_wait) = (37, waits)
    };
    let (gpu, n) = (gpu().info().open_adjusted(narrow).unwrap(), 700_010);
    check_countdown(&gpu, n, counter(0u32, n as usize).rev(), |x| gpu.sort(x, Ascending).unwrap());
}

#[test]
fn more_than_65_535_cubes_write_every_item() {
    let (gpu, len) = (gpu_with_tiny_tiles(), 64 * 65_536 + 1);
    let x = gpu.collect(counter(0u32, len)).unwrap();
    assert_same(&x.to_vec().unwrap(), &(0..len as u32).collect::<Vec<_>>());
}

#[test]
fn a_thousand_long_rows_are_sorted() -> impel::Result<()> {
    let gpu = gpu();
    let mut x = gpu.collect(uniform(0..u32::MAX, 1_024 * 4_096, 1))?;
    let mut expected = x.to_vec()?;
    expected.chunks_mut(4_096).for_each(<[u32]>::sort_unstable);
    gpu.segmented_sort(&mut x, rows(4_096), Ascending)?;
    assert_same(&x.to_vec()?, &expected);
    Ok(())
}

#[test]
fn long_sums_of_halves_do_not_stall() -> impel::Result<()> {
    use impel::bf16;

    // Tiles of 64 make this input as many tiles as 2^28 items are in the largest.
    let gpu = gpu_with_tiny_tiles();
    let len = 1 << 20;
    let ones = constant(bf16::ONE, len);
    let total = bf16::from_f32(len as f32);
    assert_eq!(gpu.inclusive_scan(ones, Plus)?.to_vec()?[len - 1], total);
    assert_eq!(gpu.reduce(ones, bf16::ZERO, Plus)?.read()?, total);
    assert_eq!(gpu.reduce_by_key(constant(0u32, len), ones, Plus)?.1.to_vec()?, [total]);
    assert_eq!(gpu.segmented_reduce(ones, rows(len), bf16::ZERO, Plus)?.to_vec()?, [total]);
    Ok(())
}
