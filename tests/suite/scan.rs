use std::fmt::Debug;

use impel::prelude::*;

use crate::common::*;

fn check<T: Element + PartialEq + Debug>(
    gpu: &Device,
    data: &[T],
    init: T,
    op: impl Functor<(T, T), Output = T>,
    on_host: fn(T, T) -> T,
) {
    let running = |first: T, rest: &[T]| -> Vec<T> {
        let step = |fold: &mut T, &item: &T| {
            *fold = on_host(*fold, item);
            Some(*fold)
        };
        [first].into_iter().chain(rest.iter().scan(first, step)).collect()
    };
    let x = gpu.upload(data).unwrap();
    let mut out = x.clone();
    gpu.inclusive_scan_into(&x, op, &mut out).unwrap();
    let inclusive = data.split_first().map(|(&first, rest)| running(first, rest));
    assert_same(&out.to_vec().unwrap(), &inclusive.unwrap_or_default());
    gpu.exclusive_scan_into(&x, init, op, &mut out).unwrap();
    assert_same(&out.to_vec().unwrap(), &running(init, data)[..data.len()]);
}

#[test]
fn sums_match_std_at_every_size() {
    let gpu = gpu();
    for len in sizes(scan_tile(&gpu, 1)) {
        check(&gpu, &random(len, 1, |x| x as u32), 7, Plus, u32::wrapping_add);
    }
}

#[test]
fn the_operator_need_not_commute() {
    let gpu = gpu();
    for len in sizes(scan_tile(&gpu, 3)) {
        check(&gpu, &random(len, 2, affine), affine(5), compose, *compose);
    }
}

#[test]
fn thousands_of_tiles_keep_their_order() {
    check(&gpu_with_tiny_tiles(), &random(MANY, 3, affine), affine(5), compose, *compose);
}

#[test]
fn tuples_scan_to_a_tuple_of_vectors() {
    let gpu = gpu();
    let maps = gpu.upload(&[(2, 1), (3, 0), (1, 5)]).unwrap();
    let then = functor!(|(a, b): (i32, i32), (c, d): (i32, i32)| (a * c, b * c + d));
    let (scales, shifts) = gpu.inclusive_scan(&maps, then).unwrap();
    assert_eq!(
        (scales.to_vec().unwrap(), shifts.to_vec().unwrap()),
        (vec![2, 6, 6], vec![1, 3, 8])
    );
    assert_eq!(gpu.exclusive_scan(&maps, (1, 0), then).unwrap().1.to_vec().unwrap(), [0, 1, 3]);
}

#[test]
fn a_scan_in_place_leaves_the_rest_of_the_vector() {
    let gpu = gpu();
    let mut x = gpu.collect(constant(1i64, 50_000)).unwrap();
    gpu.inclusive_scan_in_place(x.slice_mut(3..40_003).rev(), Plus).unwrap();
    gpu.exclusive_scan_in_place(x.slice_mut(40_003..49_999), -5, Plus).unwrap();
    let expected: Vec<i64> =
        [1, 1, 1].into_iter().chain((1..=40_000).rev()).chain(-5..9_991).chain([1]).collect();
    assert_same(&x.to_vec().unwrap(), &expected);
}

#[test]
fn float_scans_are_accurate_and_repeat_exactly() {
    for (gpu, len) in [(gpu(), 1 << 22), (gpu_with_tiny_tiles(), MANY)] {
        let data = random(len, 4, |x| (x >> 40) as f32 / 1e4);
        let x = gpu.upload(&data).unwrap();
        let scan = || gpu.inclusive_scan(&x, Plus).unwrap().to_vec().unwrap();
        let first = scan();
        (0..4).for_each(|_| assert_same(&bits(&scan()), &bits(&first)));
        data.iter().zip(first).fold(0.0, |before, (&item, found)| {
            let exact = before + f64::from(item);
            assert!((f64::from(found) - exact).abs() <= exact * 1e-5);
            exact
        });
    }
}

/// NVIDIA's Vulkan compiler gets these wrong, unless it cannot see the comparison in the operator.
#[test]
fn saturating_sums_of_quotients_are_exact() {
    fn check(op: impl Functor<(u64, u64), Output = u64>) {
        let gpu = gpu();
        let data = random(5_000, 9, |x| x >> (20 + x % 40));
        let x = gpu.upload(&data).unwrap();
        let divisor = 6_144u64;
        let quotients = x.transform(functor!([divisor: u64] |x: u64| x / divisor + 1));
        let add = |sum: &mut u64, x: &u64| {
            *sum += x / divisor + 1;
            Some(*sum)
        };
        let sums: Vec<u64> = data.iter().scan(0, add).collect();
        assert_same(&gpu.inclusive_scan(quotients, op).unwrap().to_vec().unwrap(), &sums);
        assert_eq!(gpu.reduce(quotients, 0, op).unwrap().read(), Ok(sums[4_999]));
    }
    check(functor!(|a: u64, b: u64| a.saturating_add(b)));
    check(functor!(|a: u64, b: u64| if a + b < a { u64::MAX } else { a + b }));
    check(functor!(|a: u64, b: u64| a + b.min(!a)));
}
