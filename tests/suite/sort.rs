use std::cmp::{Ordering, Reverse};
use std::fmt::Debug;

use impel::prelude::*;

use crate::common::*;

/// Checks `sort`, `sort_by_key` and `argsort` against `std`'s stable sort, comparing by `view`.
pub fn check<T: Element, V: PartialEq + Debug>(
    gpu: &Device,
    data: &[T],
    order: impl Order<T>,
    compare: impl Fn(&T, &T) -> Ordering,
    view: impl Fn(T) -> V,
) {
    let mut positions: Vec<u32> = (0..data.len() as u32).collect();
    positions.sort_by(|&a, &b| compare(&data[a as usize], &data[b as usize]));
    let expected: Vec<V> = positions.iter().map(|&i| view(data[i as usize])).collect();
    let seen = |x: &DeviceVec<T>| x.to_vec().unwrap().into_iter().map(&view).collect::<Vec<V>>();

    // A short input of wide keys may be merged, so it is sorted by radix too.
    let mut x = gpu.upload(data).unwrap();
    let by_radix = gpu.clone().retuned(|tuning| tuning.few_launches_len = 0);
    if gpu.tuning().few_launches_len >= data.len() && size_of::<T>() > 4 {
        assert_same(&by_radix.argsort(&x, order).unwrap().to_vec().unwrap(), &positions);
        let mut sorted = x.clone();
        by_radix.sort(&mut sorted, order).unwrap();
        assert_same(&seen(&sorted), &expected);
    }
    assert_same(&gpu.argsort(&x, order).unwrap().to_vec().unwrap(), &positions);
    let (mut keys, mut values) = (x.clone(), gpu.collect(counter(0u32, data.len())).unwrap());
    gpu.sort_by_key(&mut keys, &mut values, order).unwrap();
    assert_same(&values.to_vec().unwrap(), &positions);
    assert_same(&seen(&keys), &expected);
    gpu.sort(&mut x, order).unwrap();
    assert_same(&seen(&x), &expected);
}

fn check_ord<T: Key + Ord + Debug>(data: &[T]) {
    check(&gpu(), data, Ascending, T::cmp, |x| x);
    check(&gpu(), data, Descending, |a, b| b.cmp(a), |x| x);
}

#[test]
fn u32_keys_match_std_at_every_size() {
    let gpu = gpu();
    let tiles = |words| {
        [gpu.tuning().sort(words, 0), gpu.tuning().small_sort(words, 1, usize::MAX)]
            .map(|shape| shape.tile())
    };
    let mut lens: Vec<usize> =
        [1, 2].into_iter().flat_map(tiles).chain([1_024]).flat_map(sizes).collect();
    lens.sort_unstable();
    lens.dedup();
    for len in lens {
        check(&gpu, &random(len, 1, |x| x as u32 & 0xf3f0_0f3f), Ascending, u32::cmp, |x| x);
    }
}

#[test]
fn a_small_input_takes_one_launch_at_every_plane_width() {
    for gpu in gpus_of_every_plane_width() {
        let (mut x, before) =
            (gpu.collect(counter(0u32, 300).rev()).unwrap(), gpu.statistics().launches);
        gpu.sort(&mut x, Ascending).unwrap();
        assert_eq!(gpu.statistics().launches - before, 1);
        assert_same(&x.to_vec().unwrap(), &(0..300).collect::<Vec<_>>());
    }
}

#[test]
fn a_short_input_of_wide_keys_takes_few_launches() {
    let gpu = gpu();
    let data = random(5_000, 18, |x| (x % 100) as i64 - 50);
    let x = gpu.upload(&data).unwrap();
    let before = gpu.statistics().launches;
    let positions = gpu.argsort(&x, Ascending).unwrap();
    assert!(gpu.statistics().launches - before <= 9);
    let mut expected = Vec::from_iter(0..5_000u32);
    expected.sort_by_key(|&i| data[i as usize]);
    assert_same(&positions.to_vec().unwrap(), &expected);
}

#[test]
fn thousands_of_tiles_keep_their_order() {
    check(
        &gpu_with_tiny_tiles(),
        &random(MANY, 2, |x| x as u32 & 0x81ff_00ff),
        Ascending,
        u32::cmp,
        |x| x,
    );
}

#[test]
fn lopsided_inputs_are_stable() {
    let gpu = gpu();
    let inputs: [Vec<u32>; 6] = [
        vec![u32::MAX; 63],
        vec![u32::MAX; 65],
        vec![0x0102_0304; 40_000],
        (0..40_000).collect(),
        (0..40_000).rev().collect(),
        random(40_000, 3, |x| u32::MAX >> x.trailing_zeros()),
    ];
    inputs.iter().for_each(|data| check(&gpu, data, Ascending, u32::cmp, |x| x));
}

#[test]
fn signed_keys() {
    check_ord(
        &[random(20_000, 4, |x| x as i32 >> (x >> 59)), vec![1, i32::MAX, 2, i32::MIN, -1, 0]]
            .concat(),
    );
}

#[test]
fn wide_keys() {
    check_ord(
        &[random(20_000, 5, |x| x as i64 >> (x % 64)), vec![i64::MAX, i64::MIN, -1, 0]].concat(),
    );
    check(&gpu(), &random(20_000, 6, |x| x << (x % 64)), Ascending, u64::cmp, |x| x);
}

#[test]
fn bool_keys() {
    check_ord(&random(20_000, 7, |x| x % 3 == 0));
}

#[test]
fn tuple_keys_order_lexicographically() {
    let key = |x: u64| {
        ((x % 3) as i32 - 1, x & 8 == 0, (x >> 8 & 3 << 54 | x >> 8 & 3) as i64 - 2, x & 16 == 0)
    };
    check_ord(&random(20_000, 8, key));
}

#[test]
fn floats_have_one_order_and_keep_their_bits() {
    let gpu = gpu();
    let order = |a: &f32, b: &f32| float_order((*a).into(), (*b).into());
    for len in [10, 5_000, 1_000_000] {
        check(&gpu, &random(len, 9, awkward_f32), Ascending, order, f32::to_bits);
    }
    check(&gpu, &random(5_000, 10, awkward_f32), Descending, |a, b| order(b, a), f32::to_bits);
    check(
        &gpu,
        &random(20_000, 11, awkward_f64),
        Ascending,
        |a, b| float_order(*a, *b),
        f64::to_bits,
    );
    check(&gpu, &[0.0, -0.0, 0.0, -0.0], Ascending, |_, _| Ordering::Equal, f32::to_bits);
}

#[test]
fn structs_sort_on_a_computed_key() {
    let modulus = 1_000u32;
    let key =
        functor!([modulus: u32] |map: Affine| (map.scale % modulus, -((map.shift & 3) as f32)));
    let compare = |a: &Affine, b: &Affine| {
        let host_key = |map: &Affine| (Reverse(map.scale % modulus), map.shift & 3);
        host_key(a).cmp(&host_key(b))
    };
    check(&gpu(), &random(20_000, 12, affine), Descending.on(key), compare, |x| x);
}

#[test]
fn only_the_chosen_bits_count() {
    let gpu = gpu();
    let data = random_u64(9_000, 13);
    for range in [0..64, 5..5, 64..64, 0..1, 3..20, 27..37, 31..64, 32..56] {
        let key = |x: &u64| (u128::from(*x) % (1 << range.end)) >> range.start;
        check(&gpu, &data, Ascending.bits(range.clone()), |a, b| key(a).cmp(&key(b)), |x| x);
        check(&gpu, &data, Descending.bits(range.clone()), |a, b| key(b).cmp(&key(a)), |x| x);
        check(&gpu, &data[..60], Ascending.bits(range.clone()), |a, b| key(a).cmp(&key(b)), |x| x);
    }
    let mut x = gpu.upload(&[0x0201u32, 0x0102, 0x0100]).unwrap();
    gpu.sort(&mut x, Ascending.bits(8..)).unwrap();
    assert_eq!(x.to_vec().unwrap(), [0x0102, 0x0100, 0x0201]);
    gpu.sort(&mut x, Ascending.on(Negate).bits(..=7)).unwrap();
    assert_eq!(x.to_vec().unwrap(), [0x0100, 0x0102, 0x0201]);
}

#[test]
fn any_mutable_view_sorts_and_its_neighbours_stay() {
    let gpu = gpu();
    let mut data = random(30_000, 14, |x| x as u32);
    let mut x = gpu.upload(&data).unwrap();
    gpu.sort(x.slice_mut(3..20_003).rev(), Ascending).unwrap();
    data[3..20_003].sort_by_key(|&x| Reverse(x));
    assert_same(&x.to_vec().unwrap(), &data);

    let mut y = gpu.upload(&[7u32, 0, 5]).unwrap();
    gpu.sort(x.slice_mut(..).step_by(3).chain(&mut y), Ascending).unwrap();
    let mut picked: Vec<u32> = data.iter().step_by(3).copied().chain([7, 0, 5]).collect();
    picked.sort_unstable();
    data.iter_mut().step_by(3).zip(&picked).for_each(|(slot, &item)| *slot = item);
    assert_same(&x.to_vec().unwrap(), &data);
    assert_eq!(y.to_vec().unwrap(), picked[10_000..]);
}

#[test]
fn zipped_keys_and_values_move_together() {
    let gpu = gpu();
    let mut rows = random(9_000, 15, |x| (x as u32 % 5, (x >> 8) as i32 % 7, affine(x), x as f64));
    let (mut a, mut b, mut c, mut d) = gpu.collect(&gpu.upload(&rows).unwrap()).unwrap();
    gpu.sort_by_key((&mut a, &mut b), (&mut c, &mut d), Ascending).unwrap();
    rows.sort_by_key(|row| (row.0, row.1));
    assert_same(&items(&gpu, (&a, &b, &c, &d), rows.len()), &rows);
}

#[test]
fn argsort_reads_a_lazy_view_and_writes_wide_positions() {
    let gpu = gpu();
    let mut out = gpu.upload(&[0u64; 5]).unwrap();
    let keys = counter(0i32, 5).transform(functor!(|i: i32| (i - 2).abs()));
    gpu.argsort_into(keys, Ascending, (&mut out).rev()).unwrap();
    assert_eq!(out.to_vec().unwrap(), [4, 0, 3, 1, 2]);
}

#[test]
fn an_argsort_to_a_counted_output_sorts_that_many_items_by_every_method() {
    let gpu = gpu();
    let count = gpu.count(constant(1u32, 40), 1).unwrap();
    for len in [100, 900, 3_000, 30_000] {
        let mut out = zeros::<u32>(&gpu, len);
        gpu.argsort_into(counter(0u64, len), Descending, out.slice_mut(..&count)).unwrap();
        assert_same(&out.to_vec().unwrap()[..40], &Vec::from_iter((0..40).rev()));
    }
}

#[test]
fn scratch_full_of_ones_changes_nothing() {
    let gpu = gpu();
    let data = random(50_000, 16, |x| x as u32);
    let dirty = (4..20).flat_map(|power| [1 << power; 3]).chain([data.len(); 4]);
    drop(dirty.map(|len| gpu.collect(constant(u32::MAX, len)).unwrap()).collect::<Vec<_>>());
    check(&gpu, &data, Ascending, u32::cmp, |x| x);
    check(&gpu, &data, Ascending, u32::cmp, |x| x);
}

#[test]
fn digits_that_never_vary_change_nothing_wherever_they_are() {
    let (gpu, data) = (gpu_with_tiny_tiles(), random_u64(5_000, 17));
    for varying in 0..32u32 {
        let mask = (0..5)
            .filter(|digit| varying >> digit & 1 == 1)
            .map(|digit| 0x81u64 << (8 * digit))
            .sum::<u64>();
        let data: Vec<u64> = data.iter().map(|x| x & mask | 0x12_3456_7832).collect();
        check(&gpu, &data, Ascending.bits(..40), u64::cmp, |x| x);
        check(&gpu, &data, Descending, |a, b| b.cmp(a), |x| x);
    }
}
