//! Compiles the CUDA source of every kernel family with NVRTC, and translates its WGSL for Metal and
//! DirectX, on a machine that needs no GPU.

mod language;
mod shaders;
mod widths;

use impel::prelude::*;
use impel::{DeviceInfo, IndexLayout, Result};

#[derive(Clone, Copy, Element)]
struct Sample {
    weight: f64,
    id: i32,
    live: bool,
}

/// Runs `calls` as an H100, with unbounded and bounded waits and with 32- and 64-bit indices,
/// and then as each other card and each stand-in for wgpu. It is an error if too few of a kernel's cubes fit, or if it spills there.
fn compiles(calls: impl Fn(&Device, usize) -> Result<()>) {
    let hopper = [(90, true, 1 << 28), (90, false, 1 << 28), (90, true, (1 << 32) + 3)];
    let others = [75, 86, 89, 120].map(|architecture| (architecture, true, 1 << 28));
    for (architecture, cubes_may_wait, len) in hopper.into_iter().chain(others) {
        let offline = DeviceInfo::offline_cuda(architecture).unwrap();
        let gpu = offline.open_adjusted(|device| device.cubes_may_wait = cubes_may_wait).unwrap();
        calls(&gpu, len).unwrap();
        assert!(gpu.statistics().launches > 0);
    }
    shaders::translate(calls);
}

#[test]
fn views_and_map() {
    compiles(|gpu, len| {
        let (x, mut y) = (gpu.collect(counter(0u32, len))?, gpu.collect(constant(0u32, len))?);
        let count = gpu.copy_if_into(&x, constant(true, len), discard())?;
        gpu.copy(&x, &mut y)?;
        // This kernel has no buffer.
        gpu.copy(counter(0u32, len), discard())?;
        gpu.update(x.rev().permute(&x), &mut y, Plus)?;
        gpu.copy(x.slice(..&count).step_by(2).chain(constant(1, 3)), (&mut y).permute(&x))?;
        y.resize(len + 1, 7)
    });
}

#[test]
fn reduce_and_scan() {
    let heavier =
        functor!(|a: Sample, b: Sample| if b.live && b.weight > a.weight { b } else { a });
    compiles(|gpu, len| {
        let (x, mut y) = (gpu.collect(counter(0u32, len))?, gpu.collect(constant(0u32, len))?);
        let sample = Sample { weight: 1.0, id: 0, live: true };
        gpu.reduce(&x, 0, Plus)?;
        gpu.reduce(counter(0.0f32, len), 0.0, Maximum)?;
        gpu.inclusive_scan_into(&x, Plus, &mut y)?;
        gpu.exclusive_scan_into(constant(sample, len), sample, heavier, discard())
    });
}

#[test]
fn compaction() {
    compiles(|gpu, len| {
        let (x, mut y) = (gpu.collect(counter(0u32, len))?, gpu.collect(constant(0u32, len))?);
        let (values, mut sums) = (x.try_clone()?, x.try_clone()?);
        gpu.copy_if_into(&x, x.transform(functor!(|x: u32| x & 1 == 1)), &mut y)?;
        gpu.reduce_by_key_into(&x, &values, Plus, &mut y, &mut sums).map(drop)
    });
}

#[test]
fn sort() {
    compiles(|gpu, len| {
        let (mut keys, mut values) =
            (gpu.collect(counter(0u32, len))?, gpu.collect(counter(0u32, len))?);
        gpu.sort(&mut keys, Ascending)?;
        gpu.sort_by_key(&mut keys, &mut values, Ascending)?;
        gpu.sort(&mut gpu.collect(counter(0.0f32, len))?, Descending)?;
        gpu.sort(&mut gpu.collect(counter(0u64, len))?, Ascending)?;
        gpu.argsort_into(counter(0.0f64, len / 2), Descending.bits(8..), discard::<u64>())
    });
}

#[test]
fn search() {
    compiles(|gpu, len| {
        let (sorted, mut ranks) =
            (gpu.collect(counter(0u32, len))?, gpu.collect(constant(0u64, 9))?);
        gpu.lower_bound_into(&sorted, counter(0, 9), Ascending, &mut ranks)?;
        gpu.upper_bound_into(&sorted, counter(0, len), Ascending, discard::<u64>())?;
        gpu.binary_search(counter(0.0f32, len), constant(1.0, 9), Descending.on(Negate)).map(drop)
    });
}

#[test]
fn merges_and_finds() {
    compiles(|gpu, len| {
        let (x, mut y) = (gpu.collect(counter(0u32, len))?, gpu.collect(counter(0u32, len))?);
        gpu.merge_into(x.slice(..9), x.slice(9..), Ascending, &mut y)?;
        gpu.set_union_into(&x, &x, Ascending, &mut y)?;
        gpu.sort(&mut y, By(Less))?;
        gpu.partition_in_place(&mut y, functor!(|x: u32| x & 1 == 1))?;
        gpu.exclusive_scan_by_key_in_place(&x, &mut y, 0, Plus)?;
        gpu.min_element(&x, Ascending)?;
        gpu.find(&x, 7).map(drop)
    });
}

#[test]
fn small_elements_and_atomics() {
    compiles(|gpu, len| {
        let (mut bytes, mut counts, mut sums) =
            (gpu.collect(uniform(0u8.., len, 1))?, gpu.upload(&[0i32])?, gpu.upload(&[0.0f32])?);
        gpu.shuffle(&mut bytes, 2)?;
        gpu.unique_into(&bytes, &mut bytes.try_clone()?)?;
        gpu.reduce_by_key_into(&bytes, &bytes, Plus, discard(), &mut bytes.try_clone()?)?;
        let halves = gpu.collect(
            normal(0.0, 1.0, len, 3).transform(functor!(|x: f32| [impel::f16::from_f32(x); 3])),
        )?;
        let tally = functor!([counts: &mut [Atomic<i32>], sums: &mut [Atomic<f32>]] |byte: u8, x: [impel::f16; 3]| {
            counts[byte].store(counts[0].compare_and_swap(counts[1].load(), counts[2].fetch_min(-1)));
            sums[byte].fetch_add(x[1].to_f32());
        });
        gpu.for_each((&bytes, &halves), tally)
    });
}

#[test]
fn segments_selection_and_bins() {
    compiles(|gpu, len| {
        let mut x = gpu.collect(counter(0u32, len))?;
        gpu.segmented_sort(&mut x, offsets(counter(0u64, 999)), Ascending)?;
        gpu.segmented_reduce_into(&x, offsets(counter(0u64, 999)), 0, Plus, discard())?;
        gpu.top_k_into(&x, 100, Descending, discard(), discard::<u64>())?;
        gpu.histogram_into(&x, even_bins(.., 1 << 20), discard::<u64>())?;
        gpu.run_length_decode_into(counter(0, 9), counter(0, 9), &mut x).map(drop)
    });
}

#[test]
fn rows_of_narrow_items() {
    compiles(|gpu, len| {
        let len = len / 4_000 * 4_000;
        let mut x = gpu.collect(constant(impel::bf16::ONE, len))?;
        x.write_at(1, &[impel::bf16::ZERO])?;
        gpu.segmented_reduce(x.slice(..), rows(4_000), impel::bf16::ZERO, Plus)?;
        gpu.segmented_max_element(&x, along(&[len / 4, 4], 0), Ascending)?;
        gpu.segmented_inclusive_scan_in_place(&mut x, along(&[len / 4_000, 4_000], 0), Plus)?;
        gpu.segmented_inclusive_scan_in_place(&mut x, rows(len / 4), Plus)?;
        gpu.segmented_inclusive_scan_in_place(&mut x, along(&[len / 4_000, 1_000, 4], 1), Plus)?;
        for width in [25, 500] {
            gpu.segmented_inclusive_scan_in_place(&mut x, along(&[len / width, width], 0), Plus)?;
        }
        gpu.segmented_sort(&mut x, rows(4_000), Descending)?;
        gpu.segmented_top_k(&x, rows(len / 4), 50, Descending)?;
        gpu.segmented_top_k(x.rev(), rows(len / 4), 9_000, Descending)?;
        gpu.run_length_encode_into(&x, discard(), discard::<u64>())?;
        gpu.segmented_sample_weighted(&x, rows(4_000), 1, 7).map(drop)
    });
}

#[test]
fn columns_of_bytes() {
    compiles(|gpu, len| {
        for width in [21, 1_001] {
            let height = len / width;
            let mut x = gpu.zeros::<u8>(height * width)?;
            gpu.segmented_inclusive_scan_in_place(&mut x, along(&[height, width], 0), Plus)?;
        }
        Ok(())
    });
}

#[test]
fn scatters() {
    compiles(|gpu, len| {
        let indices = gpu.collect(counter(0u32, len))?;
        for bins in [1 << 10, 1 << 22] {
            let mut sums = gpu.collect(constant(0.0f32, bins))?;
            let mut least = gpu.collect(constant(0i32, bins))?;
            gpu.scatter_add(constant(1.0, len), &indices, &mut sums)?;
            gpu.scatter_reduce(counter(0, len), &indices, Minimum, least.slice_mut(1..))?;
        }
        let mut table = gpu.collect(constant(impel::bf16::ZERO, 1 << 20))?;
        let rows = constant(impel::bf16::ONE, len / 64 * 64);
        gpu.scatter_reduce_rows(rows, 64, indices.slice(..len / 64), Plus, &mut table)
    });
}

#[test]
fn small_sort_and_search_index() {
    compiles(|gpu, len| {
        gpu.sort(&mut gpu.collect(counter(0.0f32, 100))?, Descending)?;
        for layout in [IndexLayout::Eytzinger, IndexLayout::Tree8] {
            let index = gpu.search_index_as(counter(0u32, len), Ascending, layout)?;
            gpu.collect((index.cdf::<f32>(counter(0, 9)), index.quantile(constant(0.5f64, 9))))?;
        }
        Ok(())
    });
}

mod own_kernel {
    use impel::kernel::prelude::*;

    use super::*;

    #[cube]
    fn blocks(items: &mut InOut<u64>) {
        let mut plane = PlaneTile::<u64>::load(&items.slice(0usize, 64usize), 64usize);
        plane.sort(Ascending);
        let mut shared = SharedMemory::<u64>::new(64usize);
        shared[unit_position()] = cube_inclusive_scan::<u64>(plane.get(0usize), 64usize, Plus);
        sync_cube();
        let rank = lower_bound::<u64>(&shared, nth_root_floor::<u64>(items[0], 3u32), Ascending);
        items[rank] = plane_reduce::<u64>(shared[0], 32usize, 0u64, Maximum);
    }

    #[test]
    fn building_blocks() {
        compiles(|gpu, _| {
            gpu.launch(1, 64, blocks::expand, (&mut gpu.collect(counter(0u64, 64))?,))
        });
    }
}
