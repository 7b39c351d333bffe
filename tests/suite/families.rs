//! Every kernel family on a few tiles of 32-bit items: what the weakest device must run, and what
//! `scripts/sanitize` watches.

use impel::prelude::*;
use impel::{Capabilities, IndexLayout, Result};

use crate::common::*;

#[track_caller]
fn same(found: &DeviceVec<u32>, expected: impl IntoIterator<Item = u32>) -> Result<()> {
    found.to_vec().map(|found| assert_same(&found, &Vec::from_iter(expected)))
}

/// A family's check, given the numbers below `N` in a scrambled order.
type Check = fn(&Device, DeviceVec<u32>) -> Result<()>;

const N: u32 = 40_000;

fn scrambled() -> impl Iterator<Item = u32> {
    (0..N).map(|i| i * 7_919 % N)
}

fn folds(gpu: &Device, mut x: DeviceVec<u32>) -> Result<()> {
    assert_eq!(gpu.reduce(&x, 0, Plus)?.read()?, N * (N - 1) / 2);
    assert_eq!(
        gpu.max_element(&x, Ascending)?.read()?,
        scrambled().enumerate().max_by_key(|item| item.1)
    );
    assert_eq!(gpu.find(&x, 1)?.read()?, scrambled().enumerate().find(|item| item.1 == 1));
    let hundreds = counter(0u32, x.len()).transform(functor!(|i: u32| i / 100));
    same(
        &gpu.inclusive_scan_by_key(hundreds, constant(1u32, x.len()), Plus)?,
        (0..N).map(|i| i % 100 + 1),
    )?;
    gpu.exclusive_scan_in_place(&mut x, 0, Plus)?;
    same(&x, scrambled().scan(0, |sum, item| Some(std::mem::replace(sum, *sum + item))))
}

fn compactions(gpu: &Device, mut x: DeviceVec<u32>) -> Result<()> {
    let (odd, tens) = (
        functor!(|x: u32| x % 2 == 1),
        gpu.collect(counter(0u32, x.len()).transform(functor!(|i: u32| i / 10)))?,
    );
    let with = |parity| scrambled().filter(move |item| item % 2 == parity);
    same(&gpu.copy_if(&x, odd)?, with(1))?;
    same(&gpu.unique(&tens)?, 0..N / 10)?;
    same(&gpu.reduce_by_key(&tens, &tens.clone(), Plus)?.1, (0..N).step_by(10))?;
    let add = functor!(|a: [u32; 9], b: [u32; 9]| [a[0] + b[8]; 9]);
    let (_, wide) = gpu.reduce_by_key(&tens, tens.transform(functor!(|ten: u32| [ten; 9])), add)?;
    same(&gpu.collect(wide.transform(functor!(|sums: [u32; 9]| sums[4])))?, (0..N).step_by(10))?;
    gpu.partition_in_place(&mut x, odd)?;
    same(&x, with(1).chain(with(0)))
}

fn radix_sorts(gpu: &Device, mut x: DeviceVec<u32>) -> Result<()> {
    same(
        &gpu.gather(&x, &gpu.argsort(x.transform(functor!(|x: u32| x as f32)), Descending)?)?,
        (0..N).rev(),
    )?;
    let (mut values, mut bytes) =
        (x.clone(), gpu.collect(x.transform(functor!(|x: u32| x as u8)))?);
    gpu.sort_by_key(&mut x, (&mut values, &mut bytes), Ascending)?;
    same(&values, 0..N)?;
    assert_same(&bytes.to_vec()?, &(0..N).map(|x| x as u8).collect::<Vec<_>>());
    gpu.sort(x.slice_mut(..300), Descending)?;
    same(&x, (0..300).rev().chain(300..N))?;
    // Enough tiles to look for passes that can be left out.
    let mut many = gpu.collect(counter(0u32, 400_000).rev())?;
    gpu.sort(&mut many, Ascending)?;
    same(&many, 0..400_000)
}

fn sorts_by_bins(gpu: &Device, x: DeviceVec<u32>) -> Result<()> {
    let gpu = gpu.clone().retuned(|tuning| {
        tuning.treat_all_inputs_as_long();
        tuning.crowding_tolerance = 1e6;
        tuning.least_giant_samples = N as usize;
    });
    // The survey must choose the hybrid sort: the low digits vary, and no bucket has much of the sample.
    let floats = x.transform(functor!(|x: u32| x as f32 / 3.0));
    same(&gpu.gather(&x, &gpu.argsort(floats, Ascending)?)?, 0..N)?;
    // The first keys are one bucket too large for a tile, and the others crowd their bins.
    let spread = functor!(|x: u32| if x < 7_000 { x } else { ((x / 50) << 18) | (x % 50) });
    let mut keys = gpu.collect(counter(0u32, 10 * x.len()).rev().transform(spread))?;
    gpu.sort(&mut keys, Ascending)?;
    same(&keys, (0..10 * N).map(|x| spread.call(x)))?;

    let starts = [0, 130, 700, 3_000, N];
    let mut expected = Vec::from_iter(scrambled().map(|x| spread.call(x)));
    let mut keys = gpu.upload(&expected)?;
    starts.windows(2).for_each(|ends| expected[ends[0] as usize..ends[1] as usize].sort_unstable());
    gpu.segmented_sort(&mut keys, offsets(&gpu.upload(&starts)?), Ascending)?;
    same(&keys, expected)
}

fn searches(gpu: &Device, x: DeviceVec<u32>) -> Result<()> {
    let evens = gpu.collect(counter(0u32, 2 * x.len()).step_by(2))?;
    let expected = || scrambled().map(|needle| needle.div_ceil(2));
    same(&gpu.lower_bound(&evens, &x, Ascending)?, expected())?;
    let aided = aiding_every_search(gpu);
    same(&aided.lower_bound(&evens, &x, Ascending)?, expected())?;
    same(
        &aided.lower_bound(&evens, counter(0, x.len()), Ascending)?,
        (0..N).map(|i| i.div_ceil(2)),
    )?;
    let layouts = [IndexLayout::Eytzinger, IndexLayout::Tree8];
    layouts.into_iter().try_for_each(|layout| {
        same(
            &gpu.collect(gpu.search_index_as(&evens, Ascending, layout)?.lower_bound(&x))?,
            expected(),
        )
    })
}

fn merges(gpu: &Device, mut x: DeviceVec<u32>) -> Result<()> {
    gpu.sort(&mut x, By(Less))?;
    same(&x, 0..N)?;
    same(&gpu.merge(x.step_by(2), x.slice(1..).step_by(2), Ascending)?, 0..N)?;
    let [a, a_values, b, b_values] = [2, 2, 3, 3].map(|step| gpu.collect(x.step_by(step)).unwrap());
    let (keys, values) = gpu.set_difference((&a, &a_values), (&b, &b_values), ByKey(Ascending))?;
    same(&keys, (0..N).step_by(2).filter(|i| i % 3 != 0))?;
    same(&values, keys.to_vec()?)?;
    same(&gpu.set_intersection(x.step_by(2), x.step_by(3), Ascending)?, (0..N).step_by(6))
}

fn segments(gpu: &Device, mut x: DeviceVec<u32>) -> Result<()> {
    let starts = [0, 3, 3, 70, 400, 1_500, 20_000, N];
    let (on_device, mut expected) = (gpu.upload(&starts)?, Vec::from_iter(scrambled()));
    let ranges = || starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize);
    same(
        &gpu.segmented_reduce(&x, offsets(&on_device), 0, Plus)?,
        ranges().map(|range| expected[range].iter().sum()),
    )?;
    ranges().for_each(|range| expected[range].sort_unstable());
    gpu.segmented_sort(&mut x, offsets(&on_device), Ascending)?;
    same(&x, expected)
}

fn equal_segments(gpu: &Device, mut x: DeviceVec<u32>) -> Result<()> {
    let host = Vec::from_iter(scrambled());
    let running = |row: &[u32]| {
        let mut sums = row.to_vec();
        (1..sums.len()).for_each(|i| sums[i] += sums[i - 1]);
        sums
    };
    for width in [5, 400, 20_000] {
        let sums = host.chunks(width).map(|row| row.iter().sum());
        same(&gpu.segmented_reduce(&x, rows(width), 0, Plus)?, sums)?;
        same(
            &gpu.segmented_inclusive_scan(&x, rows(width), Plus)?,
            host.chunks(width).flat_map(running),
        )?;
    }
    // The first matrix is thin, and so its rows are tuples.
    for width in [4, 10] {
        let columns = along(&[x.len() / width, width], 0);
        let column = |n: usize| Vec::from_iter(scrambled().skip(n).step_by(width));
        let sums = (0..width).map(|n| column(n).iter().sum());
        same(&gpu.segmented_reduce(&x, columns, 0, Plus)?, sums)?;
        let scanned = gpu.segmented_inclusive_scan(&x, columns, Plus)?;
        same(&gpu.collect(scanned.slice(1..).step_by(width))?, running(&column(1)))?;
    }

    let mut sorted = host.clone();
    sorted.chunks_mut(400).for_each(<[u32]>::sort_unstable);
    gpu.segmented_sort(&mut x, rows(400), Ascending)?;
    same(&x, sorted)
}

fn selections(gpu: &Device, x: DeviceVec<u32>) -> Result<()> {
    // The queue's two sizes, and selection by sampling.
    for k in [2, 500, 3_000] {
        same(&gpu.top_k(&x, k as usize, Descending)?.0, (N - k..N).rev())?;
    }
    let by_radix = gpu.clone().retuned(|tuning| tuning.summary_ratio = 1);
    same(&by_radix.segmented_top_k(&x, rows(N as usize), 9_000, Ascending)?.0, 0..9_000)?;
    let one_each = x.transform(functor!(|x: u32| u32::from(x % 20_000 == 0)));
    same(&gpu.segmented_sample_weighted(one_each, rows(20_000), 2, 7)?, [0; 4])
}

fn narrow_items(gpu: &Device, x: DeviceVec<u32>) -> Result<()> {
    let mut bytes = gpu.collect(x.cast::<u8>())?;
    let mut host = Vec::from_iter(scrambled().map(|item| item as u8));
    let sum: u32 = host[1..].iter().map(|&byte| u32::from(byte)).sum();
    assert_eq!(gpu.reduce(bytes.slice(1..).cast::<u32>(), 0, Plus)?.read()?, sum);
    for width in [5, 625] {
        let columns = along(&[host.len() / width, width], 0);
        let sum = |n: usize| host[n..].iter().step_by(width).map(|&byte| u32::from(byte)).sum();
        same(&gpu.segmented_reduce(bytes.cast::<u32>(), columns, 0, Plus)?, (0..width).map(sum))?;
    }
    let halves =
        gpu.collect(counter(0u32, x.len()).transform(functor!(|i: u32| (i / 8) as u16)))?;
    same(&gpu.run_length_encode(&halves)?.1, [8; N as usize / 8])?;
    same(&gpu.collect(gpu.unique(&halves)?.cast::<u32>())?, 0..N / 8)?;
    let keys = gpu.upload(&Vec::from_iter((0..N).map(|i| (i / 3) as u8)))?;
    let (firsts, totals) = gpu.reduce_by_key(&keys, &bytes, Plus)?;
    let total = |run: &[u8]| run.iter().fold(0, |sum: u8, &byte| sum.wrapping_add(byte));
    assert_same(&firsts.to_vec()?, &Vec::from_iter((0..N.div_ceil(3)).map(|run| run as u8)));
    assert_same(&totals.to_vec()?, &Vec::from_iter(host.chunks(3).map(total)));
    let sums = gpu.reduce_by_key(&keys, bytes.cast::<impel::bf16>(), Plus)?.1;
    let rounded = |run: &[u8]| impel::bf16::from_f32(run.iter().copied().map(f32::from).sum());
    assert_same(&sums.to_vec()?, &Vec::from_iter(host.chunks(3).map(rounded)));
    gpu.update(constant(3, host.len() - 5), bytes.slice_mut(5..), Plus)?;
    host[5..].iter_mut().for_each(|byte| *byte = byte.wrapping_add(3));
    // A tile has rows that are tuples, whole rows, or parts of rows.
    for [height, width] in [[125, 5], [1_600, 25], [32, 625]] {
        let columns = along(&[host.len() / (height * width), height, width], 1);
        gpu.segmented_inclusive_scan_in_place(&mut bytes, columns, Plus)?;
        (0..host.len())
            .filter(|i| i / width % height > 0)
            .for_each(|i| host[i] = host[i].wrapping_add(host[i - width]));
    }
    gpu.inclusive_scan_in_place(&mut bytes, Plus)?;
    (1..host.len()).for_each(|i| host[i] = host[i].wrapping_add(host[i - 1]));
    bytes.to_vec().map(|found| assert_same(&found, &host))
}

fn bins(gpu: &Device, x: DeviceVec<u32>) -> Result<()> {
    same(&gpu.histogram(&x, even_bins(0..N, 4))?, [N / 4; 4])?;
    same(&gpu.histogram(&x, even_bins(0..N, N as usize / 2))?, [2; N as usize / 2])?;
    same(&gpu.expand(constant(2, x.len()))?.0, (0..2 * N).map(|i| i / 2))
}

fn scatters(gpu: &Device, x: DeviceVec<u32>) -> Result<()> {
    // Few bins have a counter each in shared memory, and many share a cache.
    for bins in [4, N / 2] {
        let mut sums = zeros::<f32>(gpu, bins as usize);
        let indices = x.transform(functor!([bins: u32] |x: u32| x % bins));
        gpu.scatter_add(constant(1.0, x.len()), indices, &mut sums)?;
        assert_same(&sums.to_vec()?, &vec![(N / bins) as f32; bins as usize]);
    }
    let mut table = zeros(gpu, 20);
    let indices = counter(0u32, x.len() / 5).transform(functor!(|row: u32| row % 4));
    gpu.scatter_reduce_rows(&x, 5, indices, Plus, &mut table)?;
    same(&table, (0..20).map(|first| scrambled().skip(first).step_by(20).sum()))
}

fn run(gpu: &Device, check: Check) -> Result<()> {
    check(gpu, gpu.upload(&Vec::from_iter(scrambled()))?)
}

fn webgpu() -> Device {
    gpu().info().open_within(&Capabilities::BASELINE).unwrap()
}

macro_rules! families {
    ($($check:ident),*) => {
        mod as_opened {
            $(#[test] fn $check() { super::run(&super::gpu(), super::$check).unwrap(); })*
        }

        mod within_webgpu_defaults {
            $(#[test] fn $check() { super::run(&super::webgpu(), super::$check).unwrap(); })*
        }
    };
}

families!(
    folds,
    compactions,
    radix_sorts,
    sorts_by_bins,
    searches,
    merges,
    segments,
    equal_segments,
    selections,
    narrow_items,
    bins,
    scatters
);

#[test]
fn limits_only_ever_lower_what_a_device_can_do() {
    let (own, mut limits) = (Device::open().unwrap(), Capabilities::BASELINE);
    (limits.plane_width, limits.max_units, limits.max_bindings, limits.max_buffer_bytes) =
        (Some(5), 64, u32::MAX, u64::MAX);
    let gpu = own.info().open_within(&limits).unwrap();
    let (lowered, own) = (gpu.capabilities(), own.capabilities());
    assert_eq!((lowered.plane_width, lowered.max_units), (own.plane_width.map(|_| 4), 64));
    assert_eq!(
        (lowered.max_bindings, lowered.max_buffer_bytes),
        (own.max_bindings, own.max_buffer_bytes)
    );
    run(&gpu, radix_sorts).unwrap();
}
