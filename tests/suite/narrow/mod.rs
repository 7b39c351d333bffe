//! Items of 8 and 16 bits, which move in packets: every alignment, through every view that has packets.

mod columns;
mod compactions;

use std::fmt::Debug;

use impel::prelude::*;
use impel::{RadixKey, Result, bf16};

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
use on_both_widths;

on_both_widths! {
    views_read_packets_at_every_alignment: reads,
    views_write_packets_and_nothing_beside_them: writes,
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

/// Whole numbers below 256, whose sums are exact as `f32`s, and seldom as `bf16`s.
fn small_numbers(gpu: &Device) -> Result<(Vec<f32>, DeviceVec<bf16>)> {
    let host = random(LEN, 14, |bits| f32::from(bits as u8));
    let halves = gpu.upload(&Vec::from_iter(host.iter().copied().map(bf16::from_f32)))?;
    Ok((host, halves))
}

#[test]
fn a_long_sum_of_bytes_takes_longer_pieces() -> Result<()> {
    let gpu = gpu().retuned(impel::__private::Tuning::use_tiny_tiles);
    let host = random(5 * LEN + 3, 10, |bits| bits as u8);
    let sum = gpu.reduce(gpu.upload(&host)?.cast::<u32>(), 0, Plus)?;
    assert_eq!(sum.read()?, host.iter().map(|&byte| u32::from(byte)).sum::<u32>());
    Ok(())
}

/// The lengths leave each number of rounds after a piece's last whole batch. The second operator is not known to commute.
#[test]
fn a_fold_of_floats_rounds_alike_from_narrow_and_wide_vectors() -> Result<()> {
    fn check<T: Number>(gpu: &Device, narrow: &DeviceVec<T>) -> Result<()> {
        let in_order = functor!(|a: f32, b: f32| a + b);
        let thirds = || narrow.cast::<f32>().transform(functor!(|x: f32| x / 3.0));
        let wide = gpu.collect(thirds())?;
        for len in (1..=12).map(|n| n * narrow.len() / 12) {
            let expected = gpu.reduce(wide.slice(..len), 0.0, Plus)?.read()?;
            assert_eq!(gpu.reduce(thirds().slice(..len), 0.0, Plus)?.read()?, expected);
            let expected = gpu.reduce(wide.slice(..len), 0.0, in_order)?.read()?;
            assert_eq!(gpu.reduce(thirds().slice(..len), 0.0, in_order)?.read()?, expected);
        }
        Ok(())
    }
    let gpu = with_gpu_kernels(gpu());
    let bytes = gpu.upload(&random(100_003, 15, |bits| bits as u8))?;
    check(&gpu, &bytes)?;
    check(&gpu, &gpu.collect(bytes.cast::<bf16>())?)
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
