use impel::prelude::*;

use crate::common::*;

#[test]
fn sums_match_std_at_every_size() {
    let gpu = gpu();
    for len in sizes(gpu.tuning().grouped(gpu.tuning().reduce, 1).tile()) {
        let data = random(len, 1, |x| x as u32);
        let sum = gpu.reduce(&gpu.upload(&data).unwrap(), 7, Plus).unwrap();
        assert_eq!(
            sum.read().unwrap(),
            data.iter().fold(7u32, |a, &b| a.wrapping_add(b)),
            "{len} items"
        );
    }
}

#[test]
fn the_operator_need_not_commute() {
    let tile = |gpu: &Device| gpu.tuning().grouped(gpu.tuning().reduce, 3).tile();
    for (gpu, lens) in [(gpu(), sizes(tile(&gpu()))), (gpu_with_tiny_tiles(), vec![MANY])] {
        for len in lens {
            let (data, init) = (random(len, 2, affine), affine(99));
            let folded = gpu.reduce(&gpu.upload(&data).unwrap(), init, compose).unwrap();
            assert_eq!(
                folded.read().unwrap(),
                data.into_iter().fold(init, *compose),
                "{len} items"
            );
        }
    }
}

#[test]
fn tuples_fold_by_component() {
    let gpu = gpu();
    let data = random(10_001, 3, |x| x as i64);
    let x = gpu.upload(&data).unwrap();
    let least =
        gpu.reduce((&x, counter(5.0f32, data.len()).rev()), (i64::MAX, f32::INFINITY), Minimum);
    assert_eq!(least.unwrap().read().unwrap(), (*data.iter().min().unwrap(), 5.0));
}

#[test]
fn extremes_of_floats_follow_the_order_of_sort() {
    let gpu = gpu();
    let x = gpu.upload(&[f32::INFINITY, -f32::NAN, 0.0, -0.0]).unwrap();
    assert!(gpu.reduce(&x, 1.0, Maximum).unwrap().read().unwrap().is_nan());
    assert_eq!(gpu.reduce(&x, f32::NAN, Minimum).unwrap().read().unwrap().to_bits(), 0);
    assert_eq!(
        gpu.reduce(constant(f32::INFINITY, 10), f32::NAN, Minimum).unwrap().read(),
        Ok(f32::INFINITY)
    );
}

#[test]
fn float_sums_are_accurate_and_repeat_exactly() {
    let gpu = gpu();
    let data = random(1 << 22, 4, |x| (x >> 40) as f32 / 1e4);
    let x = gpu.upload(&data).unwrap();
    let sums: Vec<f32> =
        (0..5).map(|_| gpu.reduce(&x, 0.0, Plus).unwrap().read().unwrap()).collect();
    assert_eq!(bits(&sums), [sums[0].to_bits(); 5]);
    let exact: f64 = data.iter().map(|&x| f64::from(x)).sum();
    assert!((f64::from(sums[0]) / exact - 1.0).abs() < 1e-6);
}
