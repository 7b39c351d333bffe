//! `scatter_add`, `scatter_reduce` by atomics, and `scatter_reduce_rows`.

use std::fmt::Debug;

use impel::prelude::*;
use impel::{Error, Result, bf16, f16};

use crate::common::*;

/// Numbers of items, of bins, and of bins that are used. The bins lie on both sides of the sizes
/// that shared memory holds.
const SPREADS: [(usize, usize, u64); 9] = [
    (0, 0, 1),
    (0, 3, 1),
    (9, 1, 1),
    (70_001, 3, 3),
    (70_001, 1024, 1024),
    (70_001, 2049, 2049),
    (70_001, 8193, 8193),
    (70_001, 100_000, 1),
    (70_001, 100_000, 100_000),
];

fn indices(len: usize, bins: usize, used: u64) -> Vec<u32> {
    random(len, 5, |x| (bins as u64 - 1 - x % used) as u32)
}

fn folded<T: Copy>(
    items: &[T],
    width: usize,
    indices: &[u32],
    op: impl Fn(T, T) -> T,
    mut totals: Vec<T>,
) -> Vec<T> {
    for (row, &index) in items.chunks(width).zip(indices) {
        for (total, &item) in totals[index as usize * width..].iter_mut().zip(row) {
            *total = op(*total, item);
        }
    }
    totals
}

/// Runs `call`, and checks that it does not wait. It gives the number of launches.
fn launches(gpu: &Device, call: impl FnOnce() -> Result<()>) -> Result<u64> {
    let before = gpu.statistics();
    call()?;
    assert_eq!(gpu.statistics().waits, before.waits);
    Ok(gpu.statistics().launches - before.launches)
}

fn count_of(gpu: &Device, len: usize) -> Result<Count> {
    gpu.count(constant(1u32, len), 1)
}

/// Floats whose sums are exact in any order.
fn small_float(bits: u64) -> f32 {
    (bits % 33) as f32 / 4.0 - 4.0
}

fn folds_in_one_launch<T: Number + Debug>(
    gpu: &Device,
    make: fn(u64) -> T,
    op: impl Functor<(T, T), Output = T>,
    host: fn(T, T) -> T,
) -> Result<()> {
    for (len, bins, used) in SPREADS {
        let items = random(len, 1, make);
        let indices = indices(len, bins, used);
        let start = random(bins, 2, make);
        let on_device = (gpu.upload(&items)?, gpu.upload(&indices)?);
        let mut totals = gpu.upload(&start)?;
        let call = || gpu.scatter_reduce(&on_device.0, &on_device.1, op, &mut totals);
        assert_eq!(launches(gpu, call)?, 1);
        assert_same(&totals.to_vec()?, &folded(&items, 1, &indices, host, start));
    }
    Ok(())
}

#[test]
fn built_in_operators_of_words_take_one_launch() -> Result<()> {
    let gpu = gpu();
    folds_in_one_launch(&gpu, |x| x as u32, Plus, u32::wrapping_add)?;
    folds_in_one_launch(&gpu, |x| x as u32, Minimum, Ord::min)?;
    folds_in_one_launch(&gpu, |x| x as u32, Maximum, Ord::max)?;
    folds_in_one_launch(&gpu, |x| x as i32, Plus, i32::wrapping_add)?;
    folds_in_one_launch(&gpu, |x| x as i32, Minimum, Ord::min)?;
    folds_in_one_launch(&gpu, |x| x as i32, Maximum, Ord::max)
}

#[test]
fn a_gpu_adds_floats_in_one_launch() -> Result<()> {
    for gpu in [gpu(), gpu_with_tiny_tiles()] {
        for (len, bins, used) in SPREADS {
            let items = random(len, 1, small_float);
            let indices = indices(len, bins, used);
            let start = random(bins, 2, small_float);
            let on_device = (gpu.upload(&items)?, gpu.upload(&indices)?);
            let mut sums = gpu.upload(&start)?;
            let call = || gpu.scatter_add(&on_device.0, &on_device.1, &mut sums);
            // The CPU sorts them, so that the sums do not depend on its threads.
            assert_eq!(launches(&gpu, call)? == 1, !gpu.capabilities().serial_cubes);
            assert_same(&sums.to_vec()?, &folded(&items, 1, &indices, |a, b| a + b, start));
        }
    }
    Ok(())
}

#[test]
fn millions_of_floats_reach_a_few_hot_indices() -> Result<()> {
    let gpu = gpu();
    let len = 6 << 20;
    let mut sums = zeros::<f32>(&gpu, 100_000);
    let indices = counter(0u32, len).transform(functor!(|i: u32| i % 3));
    gpu.scatter_add(constant(1.0, len), indices, &mut sums)?;
    let third = (len / 3) as f32;
    assert_eq!(sums.to_vec()?[..4], [third, third, third, 0.0]);
    Ok(())
}

#[test]
fn items_that_no_index_names_keep_their_bits() -> Result<()> {
    let gpu = gpu();
    for bins in [100, 100_000] {
        let mut expected = random(bins, 3, awkward_f32);
        expected[..4].copy_from_slice(&[-0.0, -0.0, -0.0, 1.0]);
        let mut sums = gpu.upload(&expected)?;
        gpu.scatter_add(&gpu.upload(&[-0.0, 0.0, 2.0])?, counter(1u8, 3), &mut sums)?;
        expected[..4].copy_from_slice(&[-0.0, -0.0, 0.0, 3.0]);
        assert_same(&bits(&sums.to_vec()?), &bits(&expected));
    }
    Ok(())
}

#[test]
fn slices_take_their_own_indices_and_report_the_rest() -> Result<()> {
    let gpu = gpu();
    let indices = gpu.upload(&[1i64, -1, 2, 1 << 32, 1, 0])?;
    let two = count_of(&gpu, 2)?;
    let four = count_of(&gpu, 4)?;
    let check = |add: &dyn Fn(&mut DeviceVec<i32>) -> Result<()>| {
        let mut sums = gpu.upload(&[10, 20, 30, 40, 50])?;
        add(&mut sums)?;
        assert_eq!(sums.to_vec(), Err(Error::OutOfBounds));
        assert_eq!(sums.to_vec()?, [10, 20, 36, 46, 50]);
        Ok(())
    };
    let items = counter(1, 6);
    check(&|sums| gpu.scatter_add(items, &indices, sums.slice_mut(2..4)))?;
    check(&|sums| gpu.scatter_add(items, &indices, sums.slice_mut(1..).slice(1..3)))?;
    check(&|sums| gpu.scatter_add(items, &indices, sums.slice_mut(2..).slice(..&two)))?;
    check(&|sums| gpu.scatter_add(items, &indices, sums.slice_mut(&two..&four)))?;
    check(&|sums| gpu.scatter_add(items, &indices, sums.slice_mut(&two..).slice(..2)))
}

#[test]
fn other_elements_and_views_are_added_too() -> Result<()> {
    let gpu = gpu();
    let indices = gpu.upload(&[2u32, 0, 2, 2])?;
    let mut reversed = gpu.upload(&[100u32, 200, 300])?;
    gpu.scatter_add(counter(1, 4), &indices, (&mut reversed).rev())?;
    assert_eq!(reversed.to_vec()?, [108, 200, 302]);
    let mut pairs = gpu.upload(&[[1u16, 65_535]; 3])?;
    gpu.scatter_add(constant([1, 1], 4), &indices, &mut pairs)?;
    assert_eq!(pairs.to_vec()?, [[2, 0], [1, 65_535], [4, 2]]);
    let mut half = gpu.upload(&[f16::ZERO])?;
    gpu.scatter_add(constant(f16::ONE, 6000), constant(0u32, 6000), &mut half)?;
    assert_eq!(half.to_vec()?, [f16::from_f32(6000.0)]);
    Ok(())
}

#[test]
fn a_device_with_no_float_atomics_of_any_sort_still_adds() -> Result<()> {
    let gpu = gpu().info().open_adjusted(|device| {
        device.float_atomics = false;
        device.compare_and_swap = false;
    })?;
    let mut sums = zeros::<f32>(&gpu, 100_000);
    let mut counts = zeros::<u32>(&gpu, 100_000);
    gpu.scatter_add(constant(0.5, 9), constant(7u32, 9), &mut sums)?;
    gpu.scatter_add(constant(1, 9), constant(7u32, 9), &mut counts)?;
    assert_eq!((sums.to_vec()?[7], counts.to_vec()?[7]), (4.5, 9));
    Ok(())
}

#[test]
fn rows_fold_in_the_order_of_the_items() -> Result<()> {
    let shortest_chunks = gpu_with_tiny_tiles().retuned(|tuning| tuning.scatter_chunk = 3);
    let heights = [0, 1, 2, 3, 31, 32, 33, 34, 64, 65, 513, 9001].map(|height| (height, 3));
    for gpu in [gpu(), shortest_chunks] {
        for (height, width) in heights.into_iter().chain([(5000, 1), (100, 257), (2, 20_000)]) {
            for used in [1, 2, height / 20 + 1, height + 1] {
                let items = random(height * width, 1, affine);
                let indices = indices(height, used + 1, used as u64);
                let start = random((used + 1) * width, 2, affine);
                let on_device = (gpu.upload(&items)?, gpu.upload(&indices)?);
                let mut table = gpu.upload(&start)?;
                launches(&gpu, || {
                    gpu.scatter_reduce_rows(&on_device.0, width, &on_device.1, compose, &mut table)
                })?;
                assert_same(&table.to_vec()?, &folded(&items, width, &indices, *compose, start));
            }
        }
    }
    Ok(())
}

#[test]
fn sums_of_rows_repeat_and_carry_halves_in_f32() -> Result<()> {
    let gpu = gpu();
    let items = gpu.collect(normal(0.0f32, 1.0, 35_000, 1))?;
    let indices = gpu.upload(&indices(5000, 9, 9))?;
    let sums = || -> Result<Vec<u32>> {
        let mut table = zeros::<f32>(&gpu, 63);
        gpu.scatter_reduce_rows(&items, 7, &indices, Plus, &mut table)?;
        Ok(bits(&table.to_vec()?))
    };
    assert_eq!(sums()?, sums()?);

    // A sum in `bf16` would stop at 256.
    let mut table = zeros::<bf16>(&gpu, 6);
    let ones = constant(bf16::from_f32(1.0 + 1.0 / 128.0), 3 * 5001);
    gpu.scatter_reduce_rows(ones, 3, constant(1u8, 5001), Plus, &mut table)?;
    let sum = bf16::from_f32(5001.0 * (1.0 + 1.0 / 128.0));
    assert_eq!(table.to_vec()?, [[bf16::ZERO; 3], [sum; 3]].concat());
    Ok(())
}

#[test]
fn counted_rows_need_no_wait() -> Result<()> {
    let gpu = gpu();
    let items = random(3 * 2000, 1, |x| x as u32);
    let indices = indices(2000, 50, 40);
    let on_device = (gpu.upload(&items)?, gpu.upload(&indices)?);
    let table_len = count_of(&gpu, 150)?;
    for height in [0, 1, 32, 33, 700, 2000] {
        let rows = count_of(&gpu, height)?;
        let len = count_of(&gpu, 3 * height)?;
        let mut table = zeros::<u32>(&gpu, 200);
        launches(&gpu, || {
            let inout = table.slice_mut(..&table_len);
            gpu.scatter_reduce_rows(
                on_device.0.slice(..&len),
                3,
                on_device.1.slice(..&rows),
                Plus,
                inout,
            )
        })?;
        let expected = folded(&items, 3, &indices[..height], u32::wrapping_add, vec![0; 200]);
        assert_same(&table.to_vec()?, &expected);
    }
    Ok(())
}

#[test]
fn bad_rows_are_errors_with_nothing_written() -> Result<()> {
    let gpu = gpu();
    let mut table = gpu.upload(&[7u32; 6])?;
    let mut error = |len, width, indices| {
        let result = gpu.scatter_reduce_rows(
            constant(1, len),
            width,
            constant(0u32, indices),
            Plus,
            &mut table,
        );
        result.unwrap_err().to_string()
    };
    assert_eq!(error(6, 0, 2), "rows need a width of at least 1");
    assert_eq!(error(7, 3, 2), "7 items are not whole rows of 3");
    assert_eq!(error(8, 4, 2), "6 items are not whole rows of 4");
    assert_eq!(error(6, 3, 5), "lengths differ: expected 5 items, found 2");
    assert_eq!(table.to_vec()?, [7; 6]);
    Ok(())
}

#[test]
fn rows_that_only_the_device_sees_to_be_bad_are_dropped_and_reported() -> Result<()> {
    let gpu = gpu();
    let mut table = gpu.upload(&[0u32; 6])?;
    let indices = gpu.upload(&[1i64, -1, 2, 1 << 32, 1].repeat(100))?;
    gpu.scatter_reduce_rows(constant(1, 1000), 2, &indices, Plus, table.slice_mut(..4))?;
    assert_eq!(table.to_vec(), Err(Error::OutOfBounds));
    assert_eq!(table.to_vec()?, [0, 0, 200, 200, 0, 0]);

    let three = count_of(&gpu, 3)?;
    gpu.scatter_reduce_rows(counter(1, 4).slice(..&three), 2, constant(2u32, 2), Plus, &mut table)?;
    assert_eq!(table.to_vec(), Err(Error::BadSegments));
    assert_eq!(table.to_vec()?, [0, 0, 200, 200, 1, 2]);
    Ok(())
}
