//! Compactions and reductions by key of narrow items.

use impel::__private::{Kind, Staging};
use impel::prelude::*;
use impel::{Capabilities, Result, bf16};

use super::{LEN, Narrow, on_both_widths, small_numbers, sums};
use crate::common::*;

on_both_widths! {
    compactions_keep_any_share_at_any_alignment: compactions,
    runs_of_narrow_keys_are_folded_and_scanned: runs,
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

/// Each unit holds several rounds, the last of them short, and has several words of flags.
#[test]
fn narrow_items_wait_in_registers_where_shared_memory_is_short() -> Result<()> {
    let best = gpu();
    let mut limits = best.capabilities().clone();
    limits.max_shared_bytes = limits.max_shared_bytes.min(32 << 10);
    let open = |limits: &Capabilities| -> Result<Device> {
        let gpu = with_gpu_kernels(best.info().open_within(limits)?).retuned(|tuning| {
            tuning.treat_all_inputs_as_long();
            (tuning.narrow_compact.items, tuning.narrow_compact.words) = (20, 20);
        });
        let staging = gpu.tuning().compact(&[Kind::U8], LEN, true).1;
        assert_eq!(staging == Staging::PackedRegisters, limits.plane_width.is_some());
        Ok(gpu)
    };
    compactions::<u8>(&open(&limits)?)?;
    pairs_of_bytes(&open(&limits)?)?;
    limits.byte_access = false;
    compactions::<u16>(&open(&limits)?)?;
    pairs_of_bytes(&open(&limits)?)
}

fn pairs_of_bytes(gpu: &Device) -> Result<()> {
    let host = random(3 * LEN + 1, 14, |bits| [bits as u8, (bits >> 8) as u8]);
    let mut x = gpu.upload(&host)?;
    let ascends = functor!(|pair: [u8; 2]| pair[0] < pair[1]);
    let (front, back): (Vec<_>, Vec<_>) = host.iter().copied().partition(|pair| pair[0] < pair[1]);
    assert_same(&gpu.copy_if(&x, ascends)?.to_vec()?, &front);
    gpu.partition_in_place(&mut x, ascends)?;
    assert_same(&x.to_vec()?, &[front, back].concat());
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

#[test]
fn runs_may_have_neither_keys_nor_values() -> Result<()> {
    let nothing = functor!(|_a: (), _b: ()| ());
    let keys = constant([0u8; 0], LEN);
    let runs = gpu().reduce_by_key_into(keys, constant((), LEN), nothing, discard(), discard())?;
    assert_eq!(runs.read()?, 1);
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

#[test]
fn sums_of_runs_of_halves_are_rounded_once() -> Result<()> {
    let gpu = with_gpu_kernels(gpu());
    let (host, x) = small_numbers(&gpu)?;
    for spread in [2, 9, 300, 20_000] {
        let host_keys = sums(random(LEN, 15, |bits| u16::from(bits % spread == 0)));
        let pairs = Vec::from_iter(host_keys.iter().zip(&host));
        let runs = pairs.chunk_by(|a, b| a.0 == b.0);
        let rounded = runs.map(|run| bf16::from_f32(run.iter().map(|pair| pair.1).sum()));
        let found = gpu.reduce_by_key(&gpu.upload(&host_keys)?, &x, Plus)?.1;
        assert_same(&found.to_vec()?, &Vec::from_iter(rounded));
    }
    Ok(())
}
