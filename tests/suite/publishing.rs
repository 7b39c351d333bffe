//! Atomics on floats and on 64 bits, and fences.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use impel::Error;
use impel::prelude::*;

use crate::common::*;

#[test]
fn atomic_floats_have_extremes_that_ignore_nans() {
    let gpu = gpu();
    let numbers =
        random(5000, 1, |bits| if bits % 9 == 0 { f32::NAN } else { (bits >> 40) as f32 - 9e6 });
    let mut found = gpu.upload(&[f32::NAN, f32::NEG_INFINITY, 0.0, 0.0, 0.0]).unwrap();
    let note = functor!([found: &mut [Atomic<f32>]] |x: f32| {
        found[2].fetch_add(0.5);
        found[0].fetch_min(x);
        found[1].fetch_max(x);
        found[3].store(found[4].swap(0.0) + found[4].load() + 1.5);
    });
    gpu.for_each(&gpu.upload(&numbers).unwrap(), note).unwrap();
    let [least, greatest] =
        [f32::min, f32::max].map(|f| numbers.iter().copied().reduce(f).unwrap());
    assert_eq!(found.to_vec().unwrap(), [least, greatest, 2500.0, 1.5, 0.0]);
}

/// Checks that `result` was refused just if the device lacks the feature, and returns whether it has it.
fn ran<T>(result: impel::Result<T>, has_feature: bool) -> bool {
    match result {
        Ok(_) => assert!(has_feature),
        Err(error) => assert!(!has_feature && matches!(error, Error::Unsupported(_)), "{error}"),
    }
    has_feature
}

#[test]
fn atomics_have_64_bits_or_are_unsupported() {
    let gpu = gpu();
    let numbers = random_u64(3000, 2);
    let mut unsigned = gpu.upload(&[0u64, u64::MAX, 0, 0, 7 << 40]).unwrap();
    let mut signed = gpu.upload(&[0i64, 0, 0]).unwrap();
    let note = functor!([unsigned: &mut [Atomic<u64>], signed: &mut [Atomic<i64>]] |x: u64| {
        unsigned[0].fetch_add(x);
        unsigned[1].fetch_min(x);
        unsigned[2].fetch_xor(x);
        if unsigned[4].compare_and_swap(7 << 40, 1 << 50) == 7 << 40 {
            unsigned[3].store(unsigned[4].load() + 1);
        }
        signed[0].fetch_sub(x as i64 >> 20);
        signed[1].fetch_min(x as i64);
        signed[2].fetch_max(x as i64);
    });
    if !ran(gpu.for_each(&gpu.upload(&numbers).unwrap(), note), gpu.capabilities().int64_atomics) {
        return;
    }
    let fold = |f: fn(u64, u64) -> u64| numbers.iter().copied().reduce(f).unwrap();
    let expected =
        [fold(u64::wrapping_add), fold(u64::min), fold(|a, b| a ^ b), (1 << 50) + 1, 1 << 50];
    assert_eq!(unsigned.to_vec().unwrap(), expected);
    let all = numbers.iter().map(|&x| x as i64);
    let expected = [
        -all.clone().map(|x| x >> 20).sum::<i64>(),
        all.clone().min().unwrap(),
        all.max().unwrap(),
    ];
    assert_eq!(signed.to_vec().unwrap(), expected);

    let mut floats = gpu.upload(&[0.0f64, 0.0]).unwrap();
    let note = functor!([floats: &mut [Atomic<f64>]] |x: u32| {
        floats[0].fetch_add(x as f64 * 0.5);
        floats[1].fetch_min(-(x as f64));
    });
    if ran(gpu.for_each(counter(0, 1000), note), gpu.capabilities().float64) {
        assert_eq!(floats.to_vec().unwrap(), [249_750.0, -999.0]);
    }
}

#[test]
fn a_fence_lets_a_tree_be_refitted_from_its_leaves_or_is_unsupported() {
    const LEAVES: usize = 1 << 18;
    let gpu = gpu();
    // Node `n` has the children `2n` and `2n + 1`, and holds the least, the greatest and the sum below it.
    let leaves = random(LEAVES, 3, |bits| (bits >> 40) as u32);
    let mut expected = vec![(0, 0, 0u64); LEAVES];
    expected.extend(leaves.iter().map(|&leaf| (leaf, leaf, leaf as u64)));
    let join =
        functor!(|a: (u32, u32, u64), b: (u32, u32, u64)| (a.0.min(b.0), a.1.max(b.1), a.2 + b.2));
    for node in (1..LEAVES).rev() {
        expected[node] = join.call((expected[2 * node], expected[2 * node + 1]));
    }

    let mut nodes = gpu.zeros::<(u32, u32, u64)>(2 * LEAVES).unwrap();
    let mut arrivals = gpu.zeros::<u32>(LEAVES).unwrap();
    let refit = functor!([
        nodes: &mut [(u32, u32, u64)],
        arrivals: &mut [Atomic<u32>],
        join: impl Fn((u32, u32, u64), (u32, u32, u64)) -> (u32, u32, u64)
    ] |position: u32, leaf: u32| {
        let mut node = LEAVES as u32 + position;
        nodes[node] = (leaf, leaf, leaf as u64);
        while node > 1 {
            node /= 2;
            fence(SeqCst);
            if arrivals[node].fetch_add(1) == 0 {
                break;
            }
            fence(SeqCst);
            nodes[node] = join(nodes[2 * node], nodes[2 * node + 1]);
        }
    });
    if ran(gpu.for_each(gpu.upload(&leaves).unwrap().enumerate(), refit), gpu.capabilities().fences)
    {
        assert_same(&nodes.to_vec().unwrap(), &expected);
    }
}
