//! Items of 8 and 16 bits, which move in packets: every alignment, through every view that has packets.

use std::fmt::Debug;

use impel::prelude::*;
use impel::{RadixKey, Result};

use crate::common::*;

trait Narrow: Number + RadixKey + Debug + PartialEq {
    fn of(bits: u64) -> Self;
    fn plus(self, other: Self) -> Self;
}

macro_rules! narrow {
    ($($T:ident),*) => {$(
        impl Narrow for $T {
            fn of(bits: u64) -> Self {
                bits as $T
            }

            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        }
    )*};
}
narrow!(u8, u16);

/// Runs a generic check on both widths, with the tiles of long inputs.
macro_rules! on_both_widths {
    ($($test:ident: $check:ident,)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            let gpu = gpu().retuned(impel::__private::Tuning::treat_all_inputs_as_long);
            $check::<u8>(&gpu)?;
            $check::<u16>(&gpu)
        }
    )*};
}

on_both_widths! {
    views_read_packets_at_every_alignment: reads,
    views_write_packets_and_nothing_beside_them: writes,
    columns_of_any_width_are_folded_and_scanned_in_bands: columns,
    compactions_keep_any_share_at_any_alignment: compactions,
    runs_of_narrow_keys_are_folded_and_scanned: runs,
}

const LEN: usize = 40_000;

fn sums<T: Narrow>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let step = |sum: &mut T, item| {
        *sum = sum.plus(item);
        Some(*sum)
    };
    items.into_iter().scan(T::of(0), step).collect()
}

/// Checks a copy and a scan of `view`, whose items are those of `host` at `positions`.
#[track_caller]
fn check_read<T: Narrow>(
    gpu: &Device,
    view: impl View<Item = T>,
    host: &[T],
    positions: impl Iterator<Item = usize>,
) -> Result<()> {
    let expected: Vec<T> = positions.map(|at| host[at]).collect();
    assert_same(&items(gpu, &view, expected.len()), &expected);
    let mut scanned = zeros(gpu, expected.len());
    gpu.inclusive_scan_into(&view, Plus, &mut scanned)?;
    assert_same(&scanned.to_vec()?, &sums(expected));
    Ok(())
}

fn grid(height: usize, width: usize, pitch: usize) -> impl Iterator<Item = usize> {
    (0..height * width).map(move |i| i / width * pitch + i % width)
}

fn reads<T: Narrow>(gpu: &Device) -> Result<()> {
    let host = random(LEN, 1, T::of);
    let x = gpu.upload(&host)?;
    for (cut, width) in [(0, 64), (1, 3), (2, 100), (3, 1_001), (7, 4_096), (16, 17)] {
        let pitch = width + cut;
        let height = LEN / pitch;
        check_read(gpu, x.slice(cut..LEN - 2 * cut).rev(), &host, (cut..LEN - 2 * cut).rev())?;
        let rotated = x.slice(width..).chain(x.slice(cut..width));
        check_read(gpu, rotated, &host, (width..LEN).chain(cut..width))?;
        let pitched = x.slice(..height * pitch).pitched(width, pitch);
        check_read(gpu, pitched, &host, grid(height, width, pitch))?;
        let strided = x.strided(&[height, width], &[pitch, 1]);
        check_read(gpu, strided, &host, grid(height, width, pitch))?;
        check_read(gpu, x.slice(cut..pitch).cycle(LEN), &host, (0..LEN).map(|i| cut + i % width))?;

        let mut gathered = zeros(gpu, height * width);
        let matrix = x.slice(..height * width);
        gpu.gather_rows_into(matrix, width, counter(0u32, height).rev(), &mut gathered)?;
        let expected = host[..height * width].chunks(width).rev().flatten();
        assert_same(&gathered.to_vec()?, &Vec::from_iter(expected.copied()));
    }
    Ok(())
}

fn writes<T: Narrow>(gpu: &Device) -> Result<()> {
    let host = random(LEN, 2, T::of);
    let x = gpu.upload(&host)?;
    let scanned = sums(host.iter().copied());
    // Copies and then scans to the sink, which is the `$positions` of a vector of other items.
    macro_rules! check {
        (|$out:ident| $sink:expr, $positions:expr) => {
            let positions = Vec::from_iter($positions);
            let mut expected = random(LEN, 3, T::of);
            let mut $out = gpu.upload(&expected)?;
            gpu.copy(x.slice(..positions.len()), $sink)?;
            positions.iter().zip(&host).for_each(|(&at, &item)| expected[at] = item);
            assert_same(&$out.to_vec()?, &expected);
            gpu.inclusive_scan_into(x.slice(..positions.len()), Plus, $sink)?;
            positions.iter().zip(&scanned).for_each(|(&at, &item)| expected[at] = item);
            assert_same(&$out.to_vec()?, &expected);
        };
    }
    for (cut, width) in [(0, 64), (1, 3), (2, 100), (3, 1_001), (7, 4_096), (16, 17)] {
        let pitch = width + cut;
        let height = LEN / pitch;
        check!(|out| out.slice_mut(cut..LEN - 2 * cut), cut..LEN - 2 * cut);
        check!(|out| out.slice_mut(cut..LEN - 2 * cut).rev(), (cut..LEN - 2 * cut).rev());
        check!(
            |out| out.slice_mut(..height * pitch).pitched(width, pitch),
            grid(height, width, pitch)
        );

        let mut front = zeros::<T>(gpu, width);
        let mut back = zeros::<T>(gpu, LEN - width);
        gpu.copy(&x, (&mut front).chain(&mut back))?;
        assert_same(&[front.to_vec()?, back.to_vec()?].concat(), &host);

        let mut reversed = x.try_clone()?;
        gpu.reverse(reversed.slice_mut(cut..LEN - width))?;
        let mut expected = host.clone();
        expected[cut..LEN - width].reverse();
        assert_same(&reversed.to_vec()?, &expected);
    }
    Ok(())
}

fn columns<T: Narrow>(gpu: &Device) -> Result<()> {
    for shape @ [slabs, height, width] in
        [[1, 5_000, 2], [3, 700, 3], [2, 900, 9], [1, 300, 66], [4, 9, 1_003], [1, 40, 1_024]]
    {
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

fn compactions<T: Narrow>(gpu: &Device) -> Result<()> {
    let zero = T::of(0);
    for (cut, kept_of_64) in [(0, 32), (1, 0), (2, 1), (3, 63), (7, 64), (16, 8)] {
        let item = |bits: u64| if bits % 64 < kept_of_64 { T::of(bits >> 6 | 1) } else { zero };
        let host = random(3 * LEN + cut, 7, item);
        let x = gpu.upload(&host)?;
        let kept = Vec::from_iter(host[cut..].iter().copied().filter(|&item| item != zero));
        let mut expected = random(host.len() + cut, 8, T::of);
        let mut out = gpu.upload(&expected)?;
        let is_kept = functor!([zero: T] |item: T| item != zero);
        let count = gpu.copy_if_into(x.slice(cut..), is_kept, out.slice_mut(2 * cut..))?;
        assert_eq!(count.read()?, kept.len());
        expected[2 * cut..][..kept.len()].copy_from_slice(&kept);
        assert_same(&out.to_vec()?, &expected);

        let mask = gpu.collect(x.slice(cut..).transform(is_kept))?;
        assert_same(&gpu.copy_if(x.slice(cut..), &mask)?.to_vec()?, &kept);
        let count = gpu.partition_in_place(out.slice_mut(cut..), is_kept)?;
        let (front, back): (Vec<T>, Vec<T>) = expected[cut..].iter().partition(|&&it| it != zero);
        assert_eq!(count.read()?, front.len());
        assert_same(&out.to_vec()?, &[&expected[..cut], &front, &back].concat());
    }
    Ok(())
}

#[test]
fn a_mask_keeps_a_functor_from_the_other_bytes() -> Result<()> {
    let gpu = gpu();
    let host = random(LEN, 9, |bits| (bits % 3) as u8);
    let x = gpu.upload(&host)?;
    let mask = gpu.collect(x.transform(functor!(|byte: u8| byte != 0)))?;
    let quotients = gpu.copy_if(x.transform(functor!(|byte: u8| 6 / byte)), &mask)?;
    let expected = host.iter().filter(|&&byte| byte != 0).map(|byte| 6 / byte);
    assert_same(&quotients.to_vec()?, &Vec::from_iter(expected));
    Ok(())
}

/// The last band of narrow columns starts within the one before it, and spare units stand on the last band. Those
/// columns may have been scanned already.
#[test]
fn a_scan_of_columns_in_place_never_folds_its_own_results() -> Result<()> {
    let gpu = gpu();
    macro_rules! check {
        ($T:ty) => {
            let mut ones = gpu.collect(constant(1 as $T, 9 * 2_051))?;
            let up_to_nine = functor!(|a: $T, b: $T| {
                assert!(a + b <= 9);
                a + b
            });
            gpu.segmented_inclusive_scan_in_place(&mut ones, along(&[9, 2_051], 0), up_to_nine)?;
            assert_same(&ones.to_vec()?, &Vec::from_iter((1..=9).flat_map(|row| [row; 2_051])));
        };
    }
    check!(u8);
    check!(u32);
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

#[test]
fn runs_may_have_neither_keys_nor_values() -> Result<()> {
    let nothing = functor!(|_a: (), _b: ()| ());
    let keys = constant([0u8; 0], LEN);
    let runs = gpu().reduce_by_key_into(keys, constant((), LEN), nothing, discard(), discard())?;
    assert_eq!(runs.read()?, 1);
    Ok(())
}

#[test]
fn a_long_sum_of_bytes_takes_longer_pieces() -> Result<()> {
    let gpu = gpu().retuned(impel::__private::Tuning::use_tiny_tiles);
    let host = random(5 * LEN + 3, 10, |bits| bits as u8);
    let sum = gpu.reduce(gpu.upload(&host)?.cast::<u32>(), 0, Plus)?;
    assert_eq!(sum.read()?, host.iter().map(|&byte| u32::from(byte)).sum::<u32>());
    Ok(())
}

/// Each value is its position modulo 256, and a fold is the first and the last of its values.
#[test]
fn runs_of_any_widths_are_folded_in_order() -> Result<()> {
    let gpu = gpu().retuned(impel::__private::Tuning::treat_all_inputs_as_long);
    let join = functor!(|a: [u8; 2], b: [u8; 2]| {
        assert!(a[1].wrapping_add(1) == b[0]);
        [a[0], b[1]]
    });
    let len = 3 * LEN + 5;
    let values = gpu.upload(&Vec::from_iter((0..len).map(|i| [i as u8; 2])))?;
    for spread in [1, 3, 700, 50_000] {
        let heads = random(len, 11, |bits| bits % spread == 0);
        let starts = Vec::from_iter((0..len).filter(|&i| i == 0 || heads[i]).chain([len]));
        let ends = Vec::from_iter(starts.windows(2).map(|run| [run[0] as u8, (run[1] - 1) as u8]));
        let run_of = |i| starts.partition_point(|&start| start <= i) as u32;
        let words = gpu.upload(&Vec::from_iter((0..len).map(run_of)))?;

        let (keys, folds) = gpu.reduce_by_key(&words, &values, join)?;
        assert_same(&keys.to_vec()?, &Vec::from_iter(1..=ends.len() as u32));
        assert_same(&folds.to_vec()?, &ends);
        let too_wide_for_packets = words.transform(functor!(|key: u32| [key; 13]));
        assert_same(&gpu.reduce_by_key(too_wide_for_packets, &values, join)?.1.to_vec()?, &ends);
    }
    Ok(())
}

fn runs<T: Narrow>(gpu: &Device) -> Result<()> {
    let host_values = random(LEN, 5, T::of);
    let values = gpu.upload(&host_values)?;
    for (cut, spread) in [(0, 2), (2, 1), (1, 40), (3, 3_000)] {
        let host_keys = sums(random(LEN, 6, |bits| T::of(u64::from(bits % spread == 0))));
        let keys = gpu.upload(&host_keys)?;
        let pairs: Vec<(T, T)> = host_keys.into_iter().zip(host_values.clone()).skip(cut).collect();
        let runs = || pairs.chunk_by(|a, b| a.0 == b.0);
        let run_sums = |run: &[(T, T)]| sums(run.iter().map(|pair| pair.1));

        let mut firsts = zeros(gpu, runs().count());
        let mut totals = zeros(gpu, runs().count());
        let keys = keys.slice(cut..);
        gpu.reduce_by_key_into(keys, values.slice(cut..), Plus, &mut firsts, &mut totals)?;
        assert_same(&firsts.to_vec()?, &Vec::from_iter(runs().map(|run| run[0].0)));
        assert_same(
            &totals.to_vec()?,
            &Vec::from_iter(runs().map(|run| run_sums(run)[run.len() - 1])),
        );

        let mut scanned = zeros(gpu, pairs.len());
        gpu.exclusive_scan_by_key_into(keys, values.slice(cut..), T::of(0), Plus, &mut scanned)?;
        let exclusive = |run| [&[T::of(0)], &run_sums(run)[..run.len() - 1]].concat();
        assert_same(&scanned.to_vec()?, &Vec::from_iter(runs().flat_map(exclusive)));
    }
    Ok(())
}

/// Writes every item to a scattered place, and checks that this takes atomics only if the device cannot `address` one.
fn scatter<T: Narrow>(gpu: &Device, address: bool) -> Result<()> {
    let host = random(LEN, 7, T::of);
    let x = gpu.upload(&host)?;
    let mut out = zeros::<T>(gpu, LEN);
    let place = functor!(|i: usize| i * 7_919 % LEN);
    let places = counter(0usize, LEN).transform(place);
    let ((), profile) = gpu.profile(|gpu| gpu.copy(&x, (&mut out).permute(places)))?;
    let scattered = out.to_vec()?;
    assert_same(&Vec::from_iter((0..LEN).map(|i| scattered[place.call(i)])), &host);
    let source = &profile.kernels[0].source;
    assert_eq!(source.contains("atomicOr") || source.contains("atomic_rmw"), !address);

    gpu.copy(x.slice(3..).rev(), out.slice_mut(1..LEN - 2))?;
    let reversed = Vec::from_iter(host[3..].iter().rev().copied());
    assert_same(&out.to_vec()?, &[&scattered[..1], &reversed, &scattered[LEN - 2..]].concat());
    Ok(())
}

/// An application's wgpu device never has bytes, and has the other widths only if it asks for them.
#[test]
fn stores_take_atomics_only_where_the_device_lacks_their_width() -> Result<()> {
    let best = gpu();
    for narrowest in [1, 2, 4, usize::MAX] {
        let mut limits = best.capabilities().clone();
        limits.byte_access &= narrowest <= 1;
        limits.half_word_access &= narrowest <= 2;
        limits.vector_access &= narrowest <= 4;
        limits.plane_barrier &= narrowest <= 4;
        let gpu = best.info().open_within(&limits)?;
        scatter::<u8>(&gpu, limits.byte_access)?;
        scatter::<u16>(&gpu, limits.half_word_access)?;
    }
    let own = Device::open()?;
    let has_bytes =
        ["llvmpipe", "NVIDIA"].iter().any(|driver| own.info().name().starts_with(driver));
    assert!(own.capabilities().byte_access || !has_bytes);
    Ok(())
}
