//! The empirical distribution function and its inverse.

use impel::Error;

use impel::prelude::*;
use proptest::prelude::*;

use crate::common::*;
use crate::index::LAYOUTS;

/// The distribution at `points`, which must be the same over a view and over each index.
fn cdf_of<F: Float, T: Number>(gpu: &Device, keys: &[T], points: &[T]) -> Vec<F> {
    let (keys, points, len) =
        (gpu.upload(keys).unwrap(), gpu.upload(points).unwrap(), points.len());
    let mut plain = zeros::<F>(gpu, len);
    gpu.cdf_into(&keys, &points, &mut plain).unwrap();
    let plain = plain.to_vec().unwrap();
    for layout in LAYOUTS {
        let index = gpu.search_index_as(&keys, Ascending, layout).unwrap();
        assert!(items(gpu, index.cdf::<F>(&points), len) == plain, "{layout:?} differs");
    }
    plain
}

/// The quantiles, which must be the same over a view and over each index.
fn quantiles_of<F: Float, T: Number>(gpu: &Device, keys: &[T], p: &[F]) -> Vec<F> {
    let (keys, p, len) = (gpu.upload(keys).unwrap(), gpu.upload(p).unwrap(), p.len());
    let mut plain = zeros::<F>(gpu, len);
    gpu.quantile_into(&keys, &p, &mut plain).unwrap();
    let plain = plain.to_vec().unwrap();
    for layout in LAYOUTS {
        let index = gpu.search_index_as(&keys, Ascending, layout).unwrap();
        let found = items(gpu, index.quantile(&p), len);
        assert!(
            found.iter().zip(&plain).all(|(a, b)| a == b || a.is_nan() && b.is_nan()),
            "{layout:?} differs"
        );
    }
    plain
}

#[test]
fn values_that_others_get_wrong() {
    let gpu = gpu();
    assert_eq!(cdf_of::<f32, u32>(&gpu, &[10, 20, 30], &[5, 15, 30, 35]), [0.0, 0.25, 1.0, 1.0]);
    assert_eq!(cdf_of::<f32, u32>(&gpu, &[10, 20, 20, 30], &[20]), [2.0 / 3.0]);
    assert_eq!(cdf_of::<f32, u32>(&gpu, &[7], &[6, 7, 8]), [0.0, 1.0, 1.0]);
    assert_eq!(cdf_of::<f32, u64>(&gpu, &[1 << 60, (1 << 60) + 4], &[(1 << 60) + 1]), [0.25]);
    assert_eq!(cdf_of::<f32, i64>(&gpu, &[i64::MIN, i64::MAX], &[0]), [0.5]);
}

#[test]
fn the_ends_of_the_floats_give_numbers() {
    let (gpu, inf) = (gpu(), f32::INFINITY);
    assert_eq!(
        cdf_of::<f32, f32>(&gpu, &[f32::MIN, f32::MAX], &[0.0, f32::NAN, -inf]),
        [0.5, 1.0, 0.0]
    );
    let keys = [-inf, 0.0, 1.0, inf, f32::NAN];
    assert_eq!(
        cdf_of::<f32, f32>(&gpu, &keys, &[-inf, -9.0, -0.0, 9.0, inf]),
        [0.0, 0.25, 0.25, 0.5, 0.75]
    );
    assert_eq!(
        quantiles_of(&gpu, &[f32::MIN, f32::MAX], &[0.0f32, 0.5, 1.0]),
        [f32::MIN, 0.0, f32::MAX]
    );
    assert!(quantiles_of(&gpu, &keys, &[0.25f32])[0].is_nan());
}

/// The distribution function of sorted `keys` at `x`, by its formula.
fn host_cdf(keys: &[i32], x: i32) -> f64 {
    match keys.iter().position(|&key| key > x) {
        None => 1.0,
        Some(0) => 0.0,
        Some(i) => {
            let part = f64::from(x - keys[i - 1]) / f64::from(keys[i] - keys[i - 1]);
            ((i - 1) as f64 + part) / (keys.len() - 1) as f64
        }
    }
}

fn numbers() -> impl Strategy<Value = Vec<i32>> {
    prop::collection::vec(-3_000..3_000i32, 1..700)
}

#[test]
fn the_distribution_follows_its_formula() {
    let gpu = gpu();
    proptest!(cases(16), |(mut keys in numbers(), points in numbers())| {
        keys.sort_unstable();
        for (found, &x) in cdf_of::<f32, i32>(&gpu, &keys, &points).into_iter().zip(&points) {
            prop_assert!((f64::from(found) - host_cdf(&keys, x)).abs() < 2e-7);
        }
    });
}

#[test]
fn the_distribution_in_f64_follows_its_formula_exactly() {
    let gpu = gpu();
    assert_eq!(cdf_of::<f64, i64>(&gpu, &[i64::MIN, i64::MAX], &[0]), [0.5]);
    let quarters = |items: &[i32]| items.iter().map(|&x| f64::from(x) / 4.0).collect::<Vec<_>>();
    proptest!(cases(16), |(mut keys in numbers(), points in numbers())| {
        keys.sort_unstable();
        let expected: Vec<f64> = points.iter().map(|&x| host_cdf(&keys, x)).collect();
        prop_assert_eq!(&cdf_of::<f64, i32>(&gpu, &keys, &points), &expected);
        prop_assert_eq!(&cdf_of::<f64, f64>(&gpu, &quarters(&keys), &quarters(&points)), &expected);
    });
}

const KEYS: [f64; 7] = [-7.5, -1.0, 0.0, 0.0, 2.25, 3.0, 40.0];
const PROBABILITIES: [f64; 9] = [0.0, 0.01, 0.1, 0.25, 0.5, 0.62, 0.9, 0.999, 1.0];
/// `numpy.quantile(KEYS, PROBABILITIES)`.
const NUMPY: [f64; 9] = [
    -7.5,
    -7.11,
    -3.5999999999999996,
    -0.5,
    0.0,
    1.6199999999999994,
    17.80000000000001,
    39.77799999999999,
    40.0,
];

#[test]
fn quantiles_agree_with_numpy() {
    let gpu = gpu();
    let quantiles = quantiles_of(&gpu, &KEYS.map(|x| x as f32), &PROBABILITIES.map(|p| p as f32));
    for (found, numpy) in quantiles.into_iter().zip(NUMPY) {
        assert!((f64::from(found) - numpy).abs() < 2e-5, "{found}, not {numpy}");
    }
    assert_eq!(quantiles_of(&gpu, &[5u32], &[0.0f32, 0.3, 1.0]), [5.0; 3]);
}

#[test]
fn quantiles_in_f64_agree_with_numpy() {
    for (found, numpy) in quantiles_of(&gpu(), &KEYS, &PROBABILITIES).into_iter().zip(NUMPY) {
        assert!((found - numpy).abs() < 1e-13, "{found}, not {numpy}");
    }
}

#[test]
fn a_quantile_in_f64_undoes_the_distribution() {
    let gpu = gpu();
    let keys: Vec<u32> = (0..5_000).map(|i| i * i).collect();
    let points = random(2_000, 1, |x| (x % u64::from(keys[4_999])) as u32);
    let back = quantiles_of(&gpu, &keys, &cdf_of::<f64, u32>(&gpu, &keys, &points));
    assert!(back.iter().zip(points).all(|(back, x)| (back - f64::from(x)).abs() < 1e-6));
}

#[test]
fn no_keys_and_bad_probabilities_are_errors() {
    let gpu = gpu();
    let (keys, half) = (gpu.upload(&[1u32, 3]).unwrap(), constant(0.5f32, 1));
    let empty = gpu.search_index(keys.slice(..0), Ascending).unwrap();
    let errors = [
        gpu.cdf::<f32, _>(keys.slice(..0), &keys),
        gpu.quantile(keys.slice(..0), half),
        gpu.collect(empty.cdf::<f32>(&keys)),
        gpu.collect(empty.quantile(half)),
    ];
    assert!(
        errors.into_iter().all(
            |result| result.unwrap_err().to_string() == "a distribution needs at least one key"
        )
    );
    let none = gpu.copy_if_into(&keys, constant(false, 2), discard()).unwrap();
    assert_eq!(
        gpu.cdf::<f32, _>(keys.slice(..&none), &keys).unwrap().to_vec(),
        Err(Error::OutOfDomain)
    );
    for p in [-0.1f32, 1.1, f32::NAN] {
        let result = gpu.quantile(&keys, constant(p, 1).chain(half)).unwrap();
        assert_eq!(
            (result.to_vec(), result.to_vec()),
            (Err(Error::OutOfDomain), Ok(vec![0.0, 2.0]))
        );
    }
}

mod in_a_kernel {
    use impel::kernel::prelude::*;

    use super::*;

    #[cube]
    fn both(
        keys: &Input<u32>,
        index: &Indexed<u32, Ascending>,
        out: &mut Output<(f32, f32, f32, f32)>,
    ) {
        out[0] = (
            cdf::<f32, u32>(keys, 15u32),
            index.cdf::<f32>(15u32),
            quantile::<f32, u32>(keys, 0.75f32),
            index.quantile::<f32>(0.75f32),
        );
    }

    #[test]
    fn a_view_and_an_index_give_both_functions() {
        let gpu = gpu();
        let (keys, mut out) = (gpu.upload(&[10u32, 20, 30]).unwrap(), zeros(&gpu, 1));
        gpu.launch(
            1,
            32,
            both::expand,
            (&keys, &gpu.search_index(&keys, Ascending).unwrap(), &mut out),
        )
        .unwrap();
        assert_eq!(out.to_vec().unwrap(), [(0.25, 0.25, 25.0, 25.0)]);
    }
}
