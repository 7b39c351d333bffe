//! Random numbers and permutations. Seeds are fixed, so the statistics are too.

use std::collections::HashMap;
use std::fmt::Debug;
use std::ops::RangeBounds;

use impel::prelude::*;
use impel::{Error, UniformNumber, random_bits};

use crate::common::*;

const LEN: usize = 200_000;

/// Checks that `counts` could be from equally likely bins: chi-squared is within five deviations.
#[track_caller]
fn assert_even(counts: &[usize]) {
    let (mean, freedom) =
        (counts.iter().sum::<usize>() as f64 / counts.len() as f64, counts.len() as f64 - 1.0);
    let chi_squared: f64 = counts.iter().map(|&count| (count as f64 - mean).powi(2) / mean).sum();
    assert!(
        (chi_squared - freedom).abs() < 5.0 * (2.0 * freedom).sqrt(),
        "{chi_squared} for {counts:?}"
    );
}

fn tally(bins: usize, samples: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut counts = vec![0; bins];
    samples.into_iter().for_each(|bin| counts[bin] += 1);
    counts
}

#[test]
fn the_bits_are_the_published_values_of_threefry() {
    let gpu = gpu();
    let inputs = [(0, 0), (u64::MAX, u64::MAX), (0x0370_7344_1319_8a2e, 0x85a3_08d3_243f_6a88)];
    let expected = [0x99ba_4efe_6b20_0159, 0xbb00_2be7_1cb9_96fc, 0x483d_f7a0_c492_3a9c];
    assert_eq!(inputs.map(|input| random_bits.call(input)), expected);
    assert_eq!(items(&gpu, gpu.upload(&inputs).unwrap().transform(random_bits), 3), expected);
}

fn check_integers<T: UniformNumber + Debug>(
    range: impl RangeBounds<T> + Clone,
    bins: usize,
    bin: impl Fn(T) -> usize,
) {
    let view = uniform(range.clone(), LEN, 1);
    let drawn = items(&gpu(), view, LEN);
    assert_same(&drawn[..2_000], &(0..2_000).map(|i| view.get(i).unwrap()).collect::<Vec<_>>());
    assert!(drawn.iter().all(|x| range.contains(x)));
    assert_even(&tally(bins, drawn.into_iter().map(bin)));
}

#[test]
fn integers_are_even_and_the_same_as_on_the_host() {
    check_integers(.., 256, |x: u8| x.into());
    check_integers(-100..=100, 201, |x: i8| (i32::from(x) + 100) as usize);
    check_integers(-7..13, 20, |x: i32| (x + 7) as usize);
    check_integers(.., 64, |x: i64| (x as u64 >> 58) as usize);
    // With too few bits, or a plain remainder, some of these would be twice as likely as others.
    check_integers(..3 << 30, 3, |x: u32| x as usize % 3);
    check_integers(..3 << 62, 3, |x: u64| x as usize % 3);
    check_integers(..3 << 62, 48, |x: u64| (x >> 58) as usize);
}

#[test]
fn floats_are_even_and_never_reach_an_open_end() {
    let gpu = gpu();
    assert_even(&tally(
        50,
        items(&gpu, uniform(-2.0f32..3.0, LEN, 2), LEN)
            .into_iter()
            .map(|x| ((f64::from(x) + 2.0) * 10.0) as usize),
    ));
    assert_eq!(items(&gpu, uniform(1.0..1.0f32.next_up(), 999, 4), 999), [1.0; 999]);
}

#[test]
fn the_low_bits_of_uniform_f64_are_even() {
    let drawn = items(&gpu(), uniform(0.0f64..1.0, LEN, 3), LEN);
    assert_even(&tally(64, drawn.into_iter().map(|x| (x * 2f64.powi(53)) as usize % 64)));
}

/// `drawn` should have the mean 3 and the deviation 2.
fn assert_normal(drawn: Vec<f64>) {
    let deciles = [
        -1.281_551_6,
        -0.841_621_2,
        -0.524_400_5,
        -0.253_347_1,
        0.0,
        0.253_347_1,
        0.524_400_5,
        0.841_621_2,
        1.281_551_6,
    ];
    let standard = || drawn.iter().map(|x| (x - 3.0) / 2.0);
    assert_even(&tally(10, standard().map(|z| deciles.partition_point(|&edge| edge < z))));
    // 0.27% lie beyond three deviations: 540, give or take 23.
    assert!((425..655).contains(&standard().filter(|z| z.abs() > 3.0).count()));
}

#[test]
fn normal_f32_has_the_quantiles_of_the_normal_distribution() {
    let drawn = items(&gpu(), normal(3.0f32, 2.0, LEN, 5), LEN);
    assert_normal(drawn.into_iter().map(f64::from).collect());
}

#[test]
fn normal_f64_has_the_quantiles_of_the_normal_distribution() {
    assert_normal(items(&gpu(), normal(3.0f64, 2.0, LEN, 6), LEN));
}

#[test]
fn f64_normals_are_the_box_muller_transform_to_full_precision() {
    let fraction = |index| (random_bits(7, index) >> 11) as f64 / 2f64.powi(53);
    for (i, found) in (0..).zip(items(&gpu(), normal(0.0f64, 1.0, 9_000, 7), 9_000)) {
        let expected = (-2.0 * (1.0 - fraction(i)).ln()).sqrt()
            * (std::f64::consts::PI * (fraction(!i) - 0.5)).sin();
        assert!((found - expected).abs() < 1e-14, "{found}, not {expected}");
    }
}

#[test]
fn senseless_parameters_are_errors() {
    let gpu = gpu();
    let errors = [
        gpu.collect(uniform(3..3, 1, 0)).err(),
        gpu.collect(uniform(..0u8, 1, 0)).err(),
        gpu.collect(uniform(0.0f32.., 1, 0)).err(),
        gpu.collect(uniform(f32::MIN..f32::MAX, 1, 0)).err(),
        gpu.collect(uniform(0.0..f64::NAN, 1, 0)).err(),
        gpu.collect(normal(0.0f32, -1.0, 1, 0)).err(),
    ];
    assert!(
        errors.iter().all(|error| matches!(error, Some(Error::InvalidArgument(_)))),
        "{errors:?}"
    );
    assert!(matches!(uniform(0..9, 3, 0).get(3), Err(Error::BadRange { .. })));
    assert!(matches!(random_permutation((1 << 32) + 1, 0).get(0), Err(Error::TooLarge { .. })));
}

#[test]
fn a_permutation_has_each_position_once_as_on_the_host() {
    let gpu = gpu();
    for len in sizes(1_024) {
        let view = random_permutation(len, len as u64);
        let mut order = items(&gpu, view, len);
        assert!((0..len.min(99)).all(|i| view.get(i).unwrap() == order[i]));
        order.sort_unstable();
        assert_same(&order, &(0..len as u32).collect::<Vec<_>>());
    }
    let sample = items(&gpu, random_permutation(1 << 32, 8).slice(..LEN), LEN);
    assert_even(&tally(
        64,
        sample.windows(2).map(|pair| (pair[0] >> 29 << 3 | pair[1] & 7) as usize),
    ));
}

#[test]
fn short_permutations_are_all_as_likely() {
    let order = |len, seed| {
        (0..len).map(|i| random_permutation(len, seed).get(i).unwrap()).collect::<Vec<_>>()
    };
    let mut counts = HashMap::<Vec<u32>, usize>::new();
    (0..2_400).for_each(|seed| *counts.entry(order(4, seed)).or_default() += 1);
    assert_eq!(counts.len(), 24);
    assert_even(&counts.into_values().collect::<Vec<_>>());
    let inversions = |order: Vec<u32>| {
        (0..16).map(|i| order[..i].iter().filter(|&&x| x > order[i]).count()).sum::<usize>()
    };
    assert_even(&tally(2, (0..400).map(|seed| inversions(order(16, seed)) % 2)));
}

#[test]
fn a_shuffle_moves_structs_within_a_counted_slice() {
    let gpu = gpu();
    let data = random(30_000, 9, affine);
    let mut x = gpu.upload(&data).unwrap();
    let count = gpu.count(constant(0, 20_001), 0).unwrap();
    gpu.shuffle(x.slice_mut(..&count), 10).unwrap();
    let order =
        items(&gpu, random_permutation(20_001, 10), 20_001).into_iter().chain(20_001..30_000);
    assert_same(&x.to_vec().unwrap(), &order.map(|i| data[i as usize]).collect::<Vec<_>>());
}
