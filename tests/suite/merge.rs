//! What the merge path serves: merges, set operations and sorts by a comparator.

use std::collections::BTreeMap;

use impel::prelude::*;
use proptest::prelude::*;

use crate::common::*;

/// Orders by `scale` alone, so that `shift` shows which of two equal items was taken.
#[impel::functor]
fn by_scale(a: Affine, b: Affine) -> bool {
    a.scale < b.scale
}

/// Sorted items with about `distinct` scales, half of them in a few long runs.
fn sorted(len: usize, distinct: u64, seed: u64) -> Vec<Affine> {
    let scale =
        |x: u64| if x & 1 == 0 { (x >> 8) % distinct } else { (x >> 8) % 3 * (distinct / 3) };
    let mut items = random(len, seed, |x| Affine { scale: scale(x) as u32, shift: x });
    items.sort_by_key(|item| item.scale);
    items
}

/// The merge, and then the union, intersection, difference and symmetric difference.
fn on_the_host(a: &[Affine], b: &[Affine]) -> [Vec<Affine>; 5] {
    let mut runs = BTreeMap::<u32, [Vec<Affine>; 2]>::new();
    for (side, items) in [a, b].into_iter().enumerate() {
        items.iter().for_each(|item| runs.entry(item.scale).or_default()[side].push(*item));
    }
    std::array::from_fn(|which| {
        let of_run = |[a, b]: &[Vec<Affine>; 2]| {
            let matched = a.len().min(b.len());
            let (a_rest, b_rest) = (&a[matched..], &b[matched..]);
            [[&a[..], b], [a, b_rest], [&a[..matched], &[]], [a_rest, &[]], [a_rest, b_rest]][which]
                .concat()
        };
        runs.values().flat_map(of_run).collect()
    })
}

fn check(gpu: &Device, a: &[Affine], b: &[Affine], order: impl Order<Affine>) {
    let (x, y) = (&gpu.upload(a).unwrap(), &gpu.upload(b).unwrap());
    let found = [
        gpu.merge(x, y, order),
        gpu.set_union(x, y, order),
        gpu.set_intersection(x, y, order),
        gpu.set_difference(x, y, order),
        gpu.set_symmetric_difference(x, y, order),
    ];
    for (found, expected) in found.into_iter().zip(on_the_host(a, b)) {
        assert_same(&found.unwrap().to_vec().unwrap(), &expected);
    }
}

#[test]
fn merges_and_sets_match_the_host_at_every_size() {
    let gpu = gpu();
    for len in sizes(gpu.tuning().staged(gpu.tuning().set_operation, 3).tile()) {
        for (in_a, distinct) in
            [(len / 2, 1 + len as u64), (len / 9, 40), (len, 7), (0, 7), (len - len / 3, 1)]
        {
            check(&gpu, &sorted(in_a, distinct, 1), &sorted(len - in_a, distinct, 2), By(by_scale));
        }
    }
}

#[test]
fn long_runs_of_duplicates_cross_thousands_of_tiles() {
    let order = Ascending.on(functor!(|item: Affine| item.scale));
    for distinct in [1, 50, 100_000] {
        check(
            &gpu_with_tiny_tiles(),
            &sorted(MANY / 3, distinct, 3),
            &sorted(MANY / 2, distinct, 4),
            order,
        );
    }
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn any_two_short_runs_match_the_host(in_a in 0..300usize, in_b in 0..300usize, distinct in 1..200u64, seed: u64) {
        check(&gpu_with_tiny_tiles(), &sorted(in_a, distinct, seed), &sorted(in_b, distinct, !seed), By(by_scale));
    }
}

#[test]
fn floats_merge_and_match_as_they_sort() {
    let gpu = gpu();
    let (a, b) =
        (gpu.upload(&[f32::NAN, 1.0, -0.0]).unwrap(), gpu.upload(&[-f32::NAN, 0.0, -1.0]).unwrap());
    let merged = gpu.merge(&a, &b, Descending).unwrap().to_vec().unwrap();
    assert_eq!(bits(&merged), bits(&[f32::NAN, -f32::NAN, 1.0, -0.0, 0.0, -1.0]));
    assert_eq!(
        bits(&gpu.set_intersection(&a, &b, Descending).unwrap().to_vec().unwrap()),
        bits(&[f32::NAN, -0.0])
    );
}

#[test]
fn counted_views_and_short_outputs_need_no_wait() {
    let (gpu, len) = (gpu(), 30_000);
    let (mut thirds, mut out, mut merged) =
        (zeros::<u32>(&gpu, len), zeros::<u32>(&gpu, 5), zeros::<u32>(&gpu, len));
    let waits = gpu.statistics().waits;
    let count =
        gpu.copy_if_into(counter(0, len), functor!(|x: u32| x % 3 == 0), &mut thirds).unwrap();
    let common = gpu
        .set_intersection_into(
            thirds.slice(..&count),
            counter(0, len).step_by(2),
            Ascending,
            &mut out,
        )
        .unwrap();
    gpu.merge_into(counter(1, 2), thirds.slice(..&count), Ascending, &mut merged).unwrap();
    assert_eq!(gpu.statistics().waits, waits);
    assert_eq!((common.read().unwrap(), out.to_vec().unwrap()), (len / 6, vec![0, 6, 12, 18, 24]));
    let expected: Vec<u32> =
        [0, 1, 2].into_iter().chain((3..len as u32).step_by(3)).chain([0]).collect();
    assert_same(&merged.to_vec().unwrap()[..expected.len()], &expected);
    assert!(matches!(
        gpu.merge_into(&thirds, &thirds, Ascending, &mut out),
        Err(impel::Error::LengthMismatch { .. })
    ));
}

#[test]
fn a_comparator_sorts_stably_at_every_size() {
    let gpu = gpu();
    let tile = |words| gpu.tuning().staged(gpu.tuning().merge_sort, words).tile();
    let item =
        |x: u64| Affine { scale: if x & 1 == 0 { 7 } else { (x >> 40) as u32 % 999 }, shift: x };
    for len in [sizes(tile(3)), sizes(tile(4))].concat() {
        crate::sort::check(
            &gpu,
            &random(len, 5, item),
            By(by_scale),
            |a, b| a.scale.cmp(&b.scale),
            |x| x,
        );
    }
    crate::sort::check(
        &gpu_with_tiny_tiles(),
        &random(MANY, 6, |x| x as u32 >> 12),
        By(Greater),
        |a, b| b.cmp(a),
        |x| x,
    );
}

#[test]
fn a_comparator_sees_only_real_items() {
    let (gpu, len) = (gpu(), 20_001);
    let depths = random(len, 7, |x| x as i32);
    let table = gpu.upload(&depths).unwrap();
    // Zero, and anything past the length, is out of range.
    let nearer = By(functor!([table: [i32]] |a: u32, b: u32| table[a - 1] < table[b - 1]));
    let mut ids = gpu.collect(counter(1u32, len)).unwrap();
    gpu.sort(&mut ids, nearer).unwrap();
    let mut expected: Vec<u32> = (1..=len as u32).collect();
    expected.sort_by_key(|&id| depths[id as usize - 1]);
    assert_same(&ids.to_vec().unwrap(), &expected);
    assert_same(&gpu.set_union(ids.step_by(3), &ids, nearer).unwrap().to_vec().unwrap(), &expected);
    assert_eq!(gpu.merge(ids.slice(..0), &ids, nearer).unwrap().len(), len);
    assert_eq!(gpu.set_union(ids.slice(..0), ids.slice(..0), nearer).unwrap().len(), 0);
    assert_eq!(gpu.min_element(&ids, nearer).unwrap().read().unwrap(), Some((0, expected[0])));
    assert!(gpu.is_sorted(&ids, nearer).unwrap().read().unwrap());
}

#[test]
fn a_comparator_that_is_no_order_loses_no_item() {
    for (gpu, len) in [(gpu(), 100), (gpu(), 70_001), (gpu_with_tiny_tiles(), 9_001)] {
        for rule in 0..4u32 {
            let erratic = By(functor!([rule: u32] |a: u32, b: u32| match rule {
                0 => true,
                1 => a % 5 <= b % 5,
                2 => (a + 1) % 3 == b % 3,
                _ => ((a * 0x9e37_79b9) ^ b) * 0x2c1b_3c6d >= 1 << 31,
            }));
            let mut x = gpu.collect(random_permutation(len, 1)).unwrap();
            gpu.sort(&mut x, erratic).unwrap();
            let mut found = x.to_vec().unwrap();
            found.sort_unstable();
            assert_same(&found, &(0..len as u32).collect::<Vec<_>>());
            let merged = gpu.merge(&x, x.rev(), erratic).unwrap().to_vec().unwrap();
            let common = gpu.set_intersection(&x, x.rev(), erratic).unwrap().to_vec().unwrap();
            assert!(merged.iter().chain(&common).all(|&item| item < len as u32));
        }
    }
}
