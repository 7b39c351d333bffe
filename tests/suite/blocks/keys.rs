//! Bitwise equality and radix keys.

use std::cmp::Ordering;
use std::fmt::Debug;

use impel::kernel::prelude::*;
use impel::prelude::*;

use crate::common::*;

#[derive(
    Clone, Copy, Debug, PartialEq, Element, RadixKey, BitwiseComparable, CubeType, CubeValue,
)]
struct Sample {
    id: i32,
    weight: f32,
    time: i64,
}

fn sample(x: u64) -> Sample {
    let weight = [0.0, -0.0, f32::NAN, -f32::NAN, -1.5][(x >> 8) as usize % 5];
    Sample { id: (x % 2) as i32 - 1, weight, time: (((x >> 20) % 3) as i64 - 1) << (x & 32) }
}

fn sample_order(a: &Sample, b: &Sample) -> Ordering {
    a.id.cmp(&b.id).then(float_order(a.weight.into(), b.weight.into())).then(a.time.cmp(&b.time))
}

fn all_pairs<T: Copy>(values: &[T]) -> Vec<(T, T)> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).collect()
}

#[cube]
fn compare_bits<T: CubeValue + BitwiseComparable<true>>(
    a: &Input<T>,
    b: &Input<T>,
    out: &mut Output<bool>,
) {
    if ABSOLUTE_POS < a.len() {
        out[ABSOLUTE_POS] = bitwise_eq_floats::<T>(a[ABSOLUTE_POS], b[ABSOLUTE_POS]);
    }
}

fn check_bits<T: CubeValue + BitwiseComparable<true>, B: PartialEq>(
    values: &[T],
    bits: impl Fn(T) -> B,
) {
    let (gpu, pairs) = (gpu(), all_pairs(values));
    let expected: Vec<bool> = pairs.iter().map(|&(a, b)| bits(a) == bits(b)).collect();
    assert_same(
        &pairs.iter().map(|&(a, b)| bitwise_eq_floats(a, b)).collect::<Vec<_>>(),
        &expected,
    );
    let (a, b): (Vec<T>, Vec<T>) = pairs.into_iter().unzip();
    let (a, b, len) = (gpu.upload(&a).unwrap(), gpu.upload(&b).unwrap(), a.len());
    assert_same(&items(&gpu, (&a, &b).transform(BitwiseEqualFloats), len), &expected);
    let mut out = zeros(&gpu, len);
    gpu.launch(len.div_ceil(64), 64, compare_bits::expand::<T>, (&a, &b, &mut out)).unwrap();
    assert_same(&out.to_vec().unwrap(), &expected);
}

#[test]
fn every_bit_counts() {
    check_bits(&(0..32).map(|bit| 1 << bit).collect::<Vec<u32>>(), |x| x);
    check_bits(&(0..64).map(|bit| 1 << bit).collect::<Vec<i64>>(), |x| x);
    check_bits(&random(40, 1, |x| (x & 1 == 0, x & 1 << 40, x as u32 & 2)), |x| x);
}

#[test]
fn a_nan_equals_the_same_nan_and_the_zeros_differ() {
    check_bits(&random(100, 2, awkward_f32), f32::to_bits);
    check_bits(&random(100, 3, awkward_f64), f64::to_bits);
    check_bits(&random(100, 4, sample), |x| (x.id, x.weight.to_bits(), x.time));
    assert!(bitwise_eq_floats(f32::NAN, f32::NAN) && !bitwise_eq_floats(0.0, -0.0));
}

#[test]
fn types_with_no_floats_need_no_opt_in() {
    #[derive(Clone, Copy, Element, BitwiseComparable)]
    struct Edge<T>(T, u32);
    let f = functor!(|i: u32| bitwise_eq(Edge(i / 2, i % 2), Edge(1u32, 0)));
    assert_eq!(items(&gpu(), counter(0, 4).transform(f), 4), [false, false, true, false]);
    assert_eq!(
        items(&gpu(), (counter(0, 2), constant(1, 2)).transform(BitwiseEqual), 2),
        [false, true]
    );
    assert!(f.call(2) && !BitwiseEqual.call((Edge(1u32, 2), Edge(1, 3))));
}

#[impel::functor]
fn radix<T: RadixKey>(key: T) -> T::Radix {
    radix_key(key)
}

#[cube]
fn radices<T: CubeValue + RadixKey<Radix: CubeValue>>(keys: &Input<T>, out: &mut Output<T::Radix>) {
    if ABSOLUTE_POS < keys.len() {
        out[ABSOLUTE_POS] = radix_key::<T>(keys[ABSOLUTE_POS]);
    }
}

fn check_radix<T: CubeValue + Debug + RadixKey<Radix: CubeValue + Debug>>(
    keys: &[T],
    order: impl Fn(&T, &T) -> Ordering,
) {
    for (a, b) in all_pairs(keys) {
        assert_eq!(radix_key(a).cmp(&radix_key(b)), order(&a, &b), "{a:?} against {b:?}");
    }
    let (gpu, len) = (gpu(), keys.len());
    let (expected, keys): (Vec<_>, _) =
        (keys.iter().map(|&key| radix_key(key)).collect(), gpu.upload(keys).unwrap());
    assert_same(&items(&gpu, keys.transform(radix), len), &expected);
    let mut out = zeros(&gpu, len);
    gpu.launch(len.div_ceil(64), 64, radices::expand::<T>, (&keys, &mut out)).unwrap();
    assert_same(&out.to_vec().unwrap(), &expected);
}

#[test]
fn radix_keys_keep_the_order() {
    let numbers =
        [random(200, 5, |x| x as i64 >> (x % 64)), vec![i64::MIN, -1, 0, 1, i64::MAX]].concat();
    check_radix(&numbers, Ord::cmp);
    check_radix(&numbers.iter().map(|&x| x as u64).collect::<Vec<_>>(), Ord::cmp);
    check_radix(&numbers.iter().map(|&x| (x >> 32) as i32).collect::<Vec<_>>(), Ord::cmp);
    check_radix(
        &numbers.iter().map(|&x| (x & 1 == 0, x as u32 % 3, x)).collect::<Vec<_>>(),
        Ord::cmp,
    );
    check_radix(&random(300, 6, awkward_f32), |a, b| float_order((*a).into(), (*b).into()));
    check_radix(&random(300, 7, awkward_f64), |a, b| float_order(*a, *b));
    check_radix(&random(100, 8, sample), sample_order);
}

#[test]
fn a_derived_key_sorts_and_groups() {
    let (gpu, samples) = (gpu(), random(9_000, 9, sample));
    let mut positions: Vec<u32> = (0..9_000).collect();
    positions.sort_by(|&a, &b| sample_order(&samples[a as usize], &samples[b as usize]));
    let on_device = gpu.upload(&samples).unwrap();
    let order = gpu.argsort(&on_device, Ascending).unwrap();
    assert_same(&order.to_vec().unwrap(), &positions);
    let (_, sizes) =
        gpu.reduce_by_key(on_device.permute(&order), constant(1u32, 9_000), Plus).unwrap();
    let runs = positions
        .chunk_by(|&a, &b| sample_order(&samples[a as usize], &samples[b as usize]).is_eq());
    assert_eq!(sizes.to_vec().unwrap(), runs.map(|run| run.len() as u32).collect::<Vec<_>>());
}

#[test]
fn a_key_may_have_more_fields_than_a_tuple() {
    #[derive(Clone, Copy, Element, RadixKey)]
    struct Wide(u32, u32, u32, u32, u32, u32, u32, u32, u32, i32);
    let keys = [Wide(0, 0, 0, 0, 0, 0, 0, 0, 1, 0), Wide(0, 0, 0, 0, 0, 0, 0, 0, 1, -1)];
    let gpu = gpu();
    assert!(radix_key(keys[1]) < radix_key(keys[0]));
    assert_eq!(
        gpu.argsort(&gpu.upload(&keys).unwrap(), Ascending).unwrap().to_vec().unwrap(),
        [1, 0]
    );
}
