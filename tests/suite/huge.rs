//! Tests that take too long or too much memory for every run. `just test-huge` runs them. Those in
//! `gpu` need a CUDA device with 64 GiB.

use impel::prelude::*;
use impel::{Error, Result};

use crate::common::*;

/// A permutation of the `u32`s.
#[impel::functor]
fn scramble(i: u64) -> u32 {
    let x = i as u32 * 0x2c1b_3c6d;
    (x ^ x >> 15) * 0x297a_2d39
}

/// Whether item `i` is `expected(i)` throughout, as the device finds it.
fn holds<T: RadixKey>(
    gpu: &Device,
    x: &DeviceVec<T>,
    expected: impl Functor<u64, Output = T>,
) -> Result<bool> {
    gpu.equal(x, counter(0u64, x.len()).transform(expected))?.read()
}

/// The sum of the numbers below `n`.
fn triangle(n: usize) -> u64 {
    (n as u128 * (n as u128 - 1) / 2) as u64
}

fn check_sort_and_scan(gpu: &Device, len: usize) -> Result<()> {
    let mut x = gpu.collect(counter(0, len).transform(scramble))?;
    let fingerprint = |x: &DeviceVec<u32>| {
        gpu.reduce(x.transform(functor!(|x: u32| impel::random_bits(1, x as u64))), 0, Plus)?.read()
    };
    let before = fingerprint(&x)?;
    assert!(!gpu.is_sorted(&x, Ascending)?.read()?);
    gpu.sort(&mut x, Ascending)?;
    assert!(gpu.is_sorted(&x, Ascending)?.read()? && fingerprint(&x)? == before);

    let (needles, mut ranks) = (
        counter(0, 1_000).transform(scramble).chain(constant(u32::MAX, 1)),
        zeros::<usize>(gpu, 1_001),
    );
    gpu.upper_bound_into(&x, needles, Ascending, &mut ranks)?;
    let is_bound = functor!([x: [u32]] |needle: u32, rank: usize| x[rank - 1] <= needle && (rank == x.len() || x[rank] > needle));
    assert!(gpu.all_of((needles, &ranks), is_bound)?.read()? && ranks.to_vec()?[1_000] == len);

    gpu.fill(3, &mut x)?;
    gpu.inclusive_scan_in_place(&mut x, Plus)?;
    assert!(holds(gpu, &x, functor!(|i: u64| (i as u32 + 1) * 3))?);
    Ok(())
}

mod gpu {
    use super::*;

    fn check(len: usize) -> Result<()> {
        let gpu = gpu();
        check_sort_and_scan(&gpu, len)?;
        let x = gpu.collect(counter(0u32, len))?;
        let wrapped = len.saturating_sub(1 << 32);
        let sum = gpu.reduce(x.transform(functor!(|x: u32| x as u64)), 0, Plus)?.read()?;
        assert_eq!(sum, triangle(len - wrapped) + if wrapped > 0 { triangle(wrapped) } else { 0 });
        let kept = gpu.copy_if(&x, counter(0, len).transform(functor!(|i: u64| i != 5)))?;
        assert!(
            kept.len() == len - 1
                && holds(&gpu, &kept, functor!(|i: u64| i as u32 + u32::from(i >= 5)))?
        );
        drop(kept);

        let (mut counts, end) = (zeros::<u64>(&gpu, 1), len as u64 - 1);
        gpu.histogram_into(&x, even_bins(.., 1), &mut counts)?;
        assert_eq!((counts.to_vec()?, gpu.unique_count(&x)?.read()?), (vec![len as u64], len));
        assert_eq!(gpu.find(counter(0, len), end)?.read()?, Some((len - 1, end)));
        let all = gpu.set_union_into(
            counter(0u64, len).step_by(2),
            counter(1, len - 1).step_by(2),
            Ascending,
            discard(),
        )?;
        assert_eq!(all.read()?, len);
        Ok(())
    }

    #[test]
    #[ignore = "needs a large GPU"]
    fn past_2_to_the_31() -> Result<()> {
        check((1 << 31) + 3)
    }

    #[test]
    #[ignore = "needs a large GPU"]
    fn past_2_to_the_32() -> Result<()> {
        check((1 << 32) + 3)
    }

    #[test]
    #[ignore = "needs a large GPU"]
    fn rows_and_columns_of_bytes_past_2_to_the_32() -> Result<()> {
        const HEIGHT: usize = 86_000;
        const WIDTH: usize = 50_257;
        let gpu = gpu();
        // Each row has one item that is not zero, in the column of its number times 7.
        let width = WIDTH as u64;
        let mark = functor!([width: u64] |i: u64| u8::from(i / width * 7 % width == i % width));
        let mut x = gpu.collect(counter(0u64, HEIGHT * WIDTH).transform(mark))?;
        let marked = functor!([width: u64] |row: u64| (row * 7 % width) as u32);
        assert!(holds(&gpu, &gpu.segmented_max_element(&x, rows(WIDTH), Ascending)?.1, marked)?);
        assert!(holds(&gpu, &gpu.segmented_top_k(&x, rows(WIDTH), 1, Descending)?.1, marked)?);
        assert!(holds(&gpu, &gpu.segmented_sample_weighted(&x, rows(WIDTH), 1, 3)?, marked)?);
        let columns = gpu.segmented_reduce(x.cast::<u32>(), along(&[HEIGHT, WIDTH], 0), 0, Plus)?;
        assert_eq!(gpu.reduce(&columns, 0, Plus)?.read()?, HEIGHT as u32);
        let starts =
            counter(0u64, HEIGHT + 1).transform(functor!([width: u64] |row: u64| row * width));
        assert!(holds(
            &gpu,
            &gpu.segmented_reduce(&x, offsets(starts), 0, Plus)?,
            functor!(|_: u64| 1u8)
        )?);

        gpu.segmented_inclusive_scan_in_place(&mut x, rows(WIDTH), Plus)?;
        assert!(holds(
            &gpu,
            &x,
            functor!([width: u64] |i: u64| u8::from(i / width * 7 % width <= i % width))
        )?);
        Ok(())
    }

    #[test]
    #[ignore = "needs a large GPU"]
    fn a_thousand_sorts_and_scans_give_the_same_bits() -> Result<()> {
        let gpu = gpu();
        let data = gpu.collect(
            normal(0.0f32, 1.0, (1 << 25) + 1, 1)
                .transform(functor!(|x: f32| (x * 1e3).round() / 7.0)),
        )?;
        let run = || {
            let (mut keys, mut order) =
                (data.try_clone()?, gpu.collect(counter(0u32, data.len()))?);
            gpu.sort_by_key(&mut keys, &mut order, Ascending)?;
            Result::<_>::Ok((
                order,
                gpu.collect(
                    gpu.inclusive_scan(&data, Plus)?.transform(functor!(|x: f32| x.to_bits())),
                )?,
            ))
        };
        let first = run()?;
        for _ in 0..1_000 {
            let again = run()?;
            assert!(gpu.equal((&first.0, &first.1), (&again.0, &again.1))?.read()?);
        }
        Ok(())
    }

    #[test]
    #[ignore = "needs a large GPU"]
    fn running_out_of_memory_is_an_error_and_passes() -> Result<()> {
        let gpu = gpu();
        let len = gpu.capabilities().max_buffer_bytes as usize / 7;
        let mut x = gpu.collect(counter(0u32, len))?;
        assert!(
            matches!(gpu.sort(&mut x, Descending), Err(Error::OutOfMemory { bytes, .. }) if bytes >= 4 * len as u64)
        );
        assert!(holds(&gpu, &x, functor!(|i: u64| i as u32))?);
        Ok(())
    }
}

mod anywhere {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_vector_that_fills_a_binding_sorts_and_scans() -> Result<()> {
        let gpu = gpu();
        check_sort_and_scan(&gpu, (gpu.capabilities().max_buffer_bytes as usize / 4).min(1 << 30))
    }

    #[test]
    #[ignore = "slow"]
    fn a_lazy_view_past_2_to_the_32_reduces() -> Result<()> {
        let len = (1 << 32) + 5;
        assert_eq!(gpu().reduce(counter(0u64, len), 0, Plus)?.read()?, triangle(len));
        Ok(())
    }

    #[test]
    #[ignore = "needs the process to itself"]
    fn ten_thousand_mixed_calls_do_not_grow_memory() -> Result<()> {
        let gpu = gpu();
        let round = |n: usize| {
            let len = 1 + n * 37 % 3_000;
            let mut x = gpu.upload(&random(len, 1, |x| x as u32))?;
            gpu.sort(&mut x, Ascending)?;
            let kept = gpu.unique(&gpu.inclusive_scan(&x, Maximum)?)?;
            gpu.find(&kept, 0).map(drop)
        };
        let resident_pages = || {
            std::fs::read_to_string("/proc/self/statm")
                .unwrap()
                .split(' ')
                .nth(1)
                .unwrap()
                .parse::<usize>()
                .unwrap()
        };
        (0..300).try_for_each(round)?;
        let (allocations, pages) = (gpu.statistics().allocations, resident_pages());
        (0..2_000).try_for_each(round)?;
        assert_eq!(gpu.statistics().allocations, allocations);
        assert!(resident_pages() < pages + 1_024, "{} pages, from {pages}", resident_pages());
        Ok(())
    }
}
