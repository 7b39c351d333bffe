//! Folds and scans of the columns of narrow items.

use std::fmt::Debug;

use impel::prelude::*;
use impel::{Capabilities, Result, bf16};

use super::{LEN, Narrow, on_both_widths, small_numbers};
use crate::common::*;

on_both_widths! {
    columns_of_any_width_are_folded_and_scanned: columns,
}

fn columns<T: Narrow>(gpu: &Device) -> Result<()> {
    for shape @ [slabs, height, width] in [
        [1, 5_000, 2],
        [3, 700, 3],
        [2, 900, 9],
        [1, 300, 66],
        [4, 9, 1_003],
        [2, 40, 268],
        [1, 40, 1_024],
    ] {
        let host = random(slabs * height * width, 4, T::of);
        let mut scanned = host.clone();
        for i in (0..host.len()).filter(|i| i / width % height > 0) {
            scanned[i] = scanned[i - width].plus(host[i]);
        }
        let last_rows = scanned.chunks(width).skip(height - 1).step_by(height).flatten();
        let mut x = gpu.upload(&host)?;
        let mut totals = zeros(gpu, slabs * width);
        gpu.segmented_reduce_into(&x, along(&shape, 1), T::of(0), Plus, &mut totals)?;
        assert_same(&totals.to_vec()?, &Vec::from_iter(last_rows.copied()));

        let mut table = zeros::<T>(gpu, 7 * width);
        let targets = counter(0u32, slabs * height).transform(functor!(|row: u32| row * row % 7));
        gpu.scatter_reduce_rows(&x, width, targets, Plus, &mut table)?;
        let mut expected = vec![T::of(0); 7 * width];
        for (i, &item) in host.iter().enumerate() {
            let at = (i / width).pow(2) % 7 * width + i % width;
            expected[at] = expected[at].plus(item);
        }
        assert_same(&table.to_vec()?, &expected);

        gpu.segmented_inclusive_scan_in_place(&mut x, along(&shape, 1), Plus)?;
        assert_same(&x.to_vec()?, &scanned);
    }
    Ok(())
}

/// Checks a scan down the columns of matrices of this `shape`, which start at item `cut` of their vector and at
/// twice that in the output's. It is exclusive if there is an `init`.
fn check_column_scan<T: Narrow>(
    gpu: &Device,
    shape @ [slabs, height, width]: [usize; 3],
    cut: usize,
    init: Option<T>,
    op: impl Functor<(T, T), Output = T>,
) -> Result<()> {
    let len = slabs * height * width;
    let host = random(cut + len, 12, T::of);
    let items = &host[cut..];
    let mut expected = random(2 * cut + len + 9, 13, T::of);
    let mut out = gpu.upload(&expected)?;
    let scanned = &mut expected[2 * cut..][..len];
    for i in 0..len {
        scanned[i] = match (i / width % height, init) {
            (0, _) => init.unwrap_or(items[i]),
            (_, None) => op.call((scanned[i - width], items[i])),
            (_, Some(_)) => op.call((scanned[i - width], items[i - width])),
        };
    }
    let x = gpu.upload(&host)?;
    let columns = along(&shape, 1);
    let sink = out.slice_mut(2 * cut..2 * cut + len);
    match init {
        None => gpu.segmented_inclusive_scan_into(x.slice(cut..), columns, op, sink)?,
        Some(init) => gpu.segmented_exclusive_scan_into(x.slice(cut..), columns, init, op, sink)?,
    }
    assert_same(&out.to_vec()?, &expected);
    Ok(())
}

/// A byte stands for the map `x * a + b` modulo 16, with `a` odd, so every byte of a fold matters, and so does their order.
#[impel::functor]
fn compose_bytes(f: u8, g: u8) -> u8 {
    let [f_factor, g_factor] = [f >> 4 | 1, g >> 4 | 1];
    (f_factor * g_factor) << 4 | ((f & 15) * g_factor + (g & 15)) & 15
}

/// The rows of a thin matrix straddle words in a different way at each width. A unit's run holds several of the
/// lowest matrices, a tile several of the middling ones, and the tallest are cut into pieces.
#[test]
fn thin_matrices_are_scanned_in_order_at_any_alignment() -> Result<()> {
    let gpu = gpu();
    let shapes = [
        [1_500, 3, 3],
        [37, 301, 3],
        [37, 301, 4],
        [2, 20_011, 5],
        [900, 2, 6],
        [5, 47, 7],
        [2, 20_011, 8],
    ];
    for (shape, is_exclusive) in shapes.into_iter().zip([false, true].into_iter().cycle()) {
        for cut in [0, 1, 7] {
            check_column_scan(&gpu, shape, cut, is_exclusive.then_some(0x35), compose_bytes)?;
            check_column_scan::<u16>(&gpu, shape, cut, (!is_exclusive).then_some(7), Plus)?;
        }
    }
    Ok(())
}

/// Tiles hold several short slabs or part of a tall one, whole rows or a block of columns, and the tallest slabs are cut into
/// pieces. The second device has no access to bytes.
#[test]
fn columns_whose_rows_are_not_whole_words_are_staged_and_scanned_in_order() -> Result<()> {
    let webgpu = gpu().info().open_within(&Capabilities::BASELINE)?;
    let shapes = [
        [700, 3, 13],
        [37, 70, 17],
        [2, 2_011, 33],
        [9, 1, 127],
        [5, 37, 259],
        [1, 601, 1_001],
        [29, 203, 11],
        [3, 131, 201],
        [7, 16, 2_054],
    ];
    for gpu in [gpu(), webgpu].map(with_gpu_kernels) {
        for (shape, cut) in shapes.into_iter().zip([0, 1, 7, 2].into_iter().cycle()) {
            let ((), profile) = gpu.profile(|gpu| {
                check_column_scan(gpu, shape, cut, None, compose_bytes)?;
                check_column_scan(gpu, shape, cut + 1, Some(0x35), compose_bytes)
            })?;
            assert!(profile.kernels.iter().any(|kernel| kernel.name == "column_scan"));
        }
        check_column_scan::<u16>(&gpu, shapes[2], 3, None, Plus)?;
        check_column_scan::<u16>(&gpu, shapes[4], 3, Some(7), Plus)?;
        check_column_scan::<u16>(&gpu, shapes[5], 1, None, Plus)?;
        check_column_scan::<u16>(&gpu, shapes[6], 1, Some(7), Plus)?;
    }
    Ok(())
}

/// Each item is its row's number twice, and a fold is the first and the last of those.
#[test]
fn a_staged_scan_of_columns_folds_only_adjacent_rows_of_one_slab() -> Result<()> {
    let gpu = with_gpu_kernels(gpu());
    let join = functor!(|a: [u8; 2], b: [u8; 2]| {
        assert!(a[1].wrapping_add(1) == b[0]);
        [a[0], b[1]]
    });
    for shape @ [slabs, height, width] in
        [[41, 5, 19], [2, 999, 19], [11, 203, 19], [3, 45, 301], [1, 600, 301]]
    {
        let row_numbers = || (0..slabs * height * width).map(|i| (i / width % height) as u8);
        let mut x = gpu.upload(&Vec::from_iter(row_numbers().map(|row| [row; 2])))?;
        gpu.segmented_inclusive_scan_in_place(&mut x, along(&shape, 1), join)?;
        assert_same(&x.to_vec()?, &Vec::from_iter(row_numbers().map(|row| [0, row])));
    }
    Ok(())
}

/// Rows of 19 `u32`s are not whole sectors, so a device with room stages them too.
#[test]
fn a_staged_scan_of_columns_takes_a_length_from_the_device() -> Result<()> {
    fn check<T: Number + Debug + PartialEq>(gpu: &Device, shape: [usize; 3]) -> Result<()> {
        let [slabs, height, width] = shape;
        let len = slabs * height * width;
        let mut x = gpu.collect(constant(1u8, 2 * len).cast::<T>())?;
        let count = gpu.scalar(len as u32)?;
        gpu.segmented_inclusive_scan_in_place(x.slice_mut(..&count), along(&shape, 1), Plus)?;
        let sum = |i: usize| if i < len { (i / width % height + 1) as u32 } else { 1 };
        let sums = gpu.upload(&Vec::from_iter((0..2 * len).map(sum)))?;
        assert_same(&x.to_vec()?, &gpu.collect(sums.cast::<T>())?.to_vec()?);
        Ok(())
    }
    let gpu = with_gpu_kernels(gpu());
    for shape in [[41, 5, 19], [2, 999, 19], [3, 45, 301]] {
        check::<u8>(&gpu, shape)?;
        check::<u32>(&gpu, shape)?;
    }
    Ok(())
}

#[test]
fn staged_sums_of_halves_are_rounded_once() -> Result<()> {
    let gpu = with_gpu_kernels(gpu());
    let (host, x) = small_numbers(&gpu)?;
    for width in [25, 301] {
        let len = LEN / width * width;
        let mut scanned = host[..len].to_vec();
        (width..len).for_each(|i| scanned[i] += scanned[i - width]);
        let columns = along(&[len / width, width], 0);
        let found = gpu.segmented_inclusive_scan(x.slice(..len), columns, Plus)?;
        assert_same(&found.to_vec()?, &Vec::from_iter(scanned.into_iter().map(bf16::from_f32)));
    }
    Ok(())
}

/// Neither view has packets, though a tile holds its bytes as words.
#[test]
fn a_staged_scan_of_columns_takes_permuted_views() -> Result<()> {
    let gpu = with_gpu_kernels(gpu());
    let [height, width] = [37, 523];
    let len = height * width;
    let host = random(len, 16, |bits| bits as u8);
    let positions = || counter(0u32, len).rev();
    let x = gpu.upload(&host)?;
    let mut out = zeros::<u8>(&gpu, len);
    let sink = (&mut out).permute(positions());
    let columns = along(&[height, width], 0);
    gpu.segmented_inclusive_scan_into(x.permute(positions()), columns, Plus, sink)?;
    let mut expected = host;
    for i in (0..len - width).rev() {
        expected[i] = expected[i].wrapping_add(expected[i + width]);
    }
    assert_same(&out.to_vec()?, &expected);
    Ok(())
}

/// The last band of narrow columns starts within the one before it, and spare units stand on the last band. Those
/// columns may have been scanned already.
#[test]
fn a_scan_of_columns_in_place_never_folds_its_own_results() -> Result<()> {
    let gpu = gpu();
    macro_rules! check {
        ($T:ty, $width:literal) => {
            let mut ones = gpu.collect(constant(1 as $T, 9 * $width))?;
            let up_to_nine = functor!(|a: $T, b: $T| {
                assert!(a + b <= 9);
                a + b
            });
            gpu.segmented_inclusive_scan_in_place(&mut ones, along(&[9, $width], 0), up_to_nine)?;
            assert_same(&ones.to_vec()?, &Vec::from_iter((1..=9).flat_map(|row| [row; $width])));
        };
    }
    check!(u8, 2_051);
    check!(u8, 2_052);
    check!(u32, 2_051);
    Ok(())
}

/// The last two bands of each row of the table overlap, and in some rows they fall in different cubes.
#[test]
fn a_scatter_of_narrow_rows_never_folds_its_own_results() -> Result<()> {
    let gpu = gpu();
    let mut table = zeros::<u8>(&gpu, 9 * 1_000);
    let ones = gpu.collect(constant(1u8, table.len()))?;
    let once = functor!(|a: u8, b: u8| {
        assert!(a + b <= 1);
        a + b
    });
    gpu.scatter_reduce_rows(&ones, 9, counter(0u32, 1_000), once, &mut table)?;
    assert_same(&table.to_vec()?, &[1; 9 * 1_000]);
    Ok(())
}
