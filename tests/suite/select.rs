//! `top_k` and `nth_element`.

use std::cmp::Ordering;
use std::fmt::Debug;

use impel::Error;
use impel::prelude::*;

use crate::common::*;

/// Checks both for each of `ks` against `std`'s stable sort, comparing by `view`.
fn check<T: Element, V: PartialEq + Debug>(
    gpu: &Device,
    data: &[T],
    ks: &[usize],
    order: impl Order<T>,
    compare: impl Fn(&T, &T) -> Ordering,
    view: impl Fn(T) -> V,
) {
    let mut sorted: Vec<usize> = (0..data.len()).collect();
    sorted.sort_by(|&a, &b| compare(&data[a], &data[b]));
    let x = gpu.upload(data).unwrap();
    for &k in ks {
        let expected = &sorted[..k.min(data.len())];
        let (mut best, mut positions) =
            (zeros::<T>(gpu, expected.len()), zeros::<usize>(gpu, expected.len()));
        gpu.top_k_into(&x, k, order, &mut best, &mut positions).unwrap();
        assert_same(&positions.to_vec().unwrap(), expected);
        assert_same(
            &best.to_vec().unwrap().into_iter().map(&view).collect::<Vec<V>>(),
            &expected.iter().map(|&i| view(data[i])).collect::<Vec<V>>(),
        );
        let nth = gpu.nth_element(&x, k, order).unwrap().read().unwrap();
        assert_eq!(
            nth.map(|(i, item)| (i, view(item))),
            sorted.get(k).map(|&i| (i, view(data[i]))),
            "k is {k}"
        );
    }
}

#[test]
fn every_k_matches_a_stable_sort_at_every_size() {
    let gpu = gpu();
    for len in sizes(gpu.tuning().grouped(gpu.tuning().reduce, 1).tile()) {
        let ks = [0, 1, 7, len / 2, len.saturating_sub(1), len, len + 1, usize::MAX];
        check(&gpu, &random(len, 1, |x| x as u32 & 0xc020_0401), &ks, Ascending, u32::cmp, |x| x);
    }
}

#[test]
fn ties_go_to_the_lower_position_however_the_keys_lie() {
    let inputs: [Vec<i32>; 5] = [
        vec![i32::MIN; MANY],
        (0..MANY as i32).collect(),
        (0..MANY as i32).rev().collect(),
        random(MANY, 2, |x| x as i32),
        random(MANY, 3, |x| x.trailing_zeros() as i32),
    ];
    for data in inputs {
        check(
            &gpu_with_tiny_tiles(),
            &data,
            &[1, 100, 1_000, 5_000],
            Descending,
            |a, b| b.cmp(a),
            |x| x,
        );
    }
}

#[test]
fn floats_wide_keys_and_chosen_bits_are_selected_as_they_sort() {
    let (gpu, ks) = (gpu_with_tiny_tiles(), [3, 2_000, 9_000, 29_000]);
    check(
        &gpu,
        &random(30_000, 4, awkward_f32),
        &ks,
        Descending,
        |a, b| float_order((*b).into(), (*a).into()),
        f32::to_bits,
    );
    check(
        &gpu,
        &random(30_000, 5, |x| (x as i8 >> 6, x >> (x % 64), x & 256 == 0)),
        &ks,
        Ascending,
        Ord::cmp,
        |x| x,
    );
    for range in [5..5, 27..37] {
        let key = |x: &u64| (x % (1 << range.end)) >> range.start;
        check(
            &gpu,
            &random_u64(30_000, 6),
            &ks,
            Ascending.bits(range.clone()),
            |a, b| key(a).cmp(&key(b)),
            |x| x,
        );
    }
}

#[test]
fn structs_are_selected_by_a_key_or_a_comparator() {
    let (gpu, data, ks) =
        (gpu_with_tiny_tiles(), random(30_001, 7, affine), [0, 50, 20_000, 30_001]);
    let compare = |a: &Affine, b: &Affine| (a.scale % 999).cmp(&(b.scale % 999));
    check(
        &gpu,
        &data,
        &ks,
        Ascending.on(functor!(|item: Affine| item.scale % 999)),
        compare,
        |x| x,
    );
    check(
        &gpu,
        &data,
        &ks,
        By(functor!(|a: Affine, b: Affine| a.scale % 999 < b.scale % 999)),
        compare,
        |x| x,
    );
}

#[test]
fn a_counted_view_is_selected_from_with_no_wait() {
    fn check(order: impl Order<u32>) {
        let (gpu, all) = (gpu(), counter(0u32, 30_000));
        let (count, waits) = (gpu.count(constant(0, 5), 0).unwrap(), gpu.statistics().waits);
        let (five, mut best, mut median) =
            (all.slice(..&count), zeros::<u32>(&gpu, 7), zeros::<u32>(&gpu, 1));
        gpu.top_k_into(five, 7, order, &mut best, discard::<u32>()).unwrap();
        gpu.nth_element_into(five, 2, order, &mut median).unwrap();
        let missing = gpu.nth_element(five, 5, order).unwrap();
        assert_eq!(gpu.statistics().waits, waits);
        assert_eq!(
            (best.to_vec().unwrap(), median.to_vec().unwrap(), missing.read().unwrap()),
            (vec![4, 3, 2, 1, 0, 0, 0], vec![2], None)
        );
        assert_eq!(gpu.top_k(five, 3, order).unwrap().1.to_vec().unwrap(), [4, 3, 2]);
        assert_eq!(gpu.top_k(five, 9, order).unwrap().0.len(), 5);

        gpu.nth_element_into(five, 5, order, &mut median).unwrap();
        assert_eq!(gpu.sync(), Err(Error::OutOfBounds));
        assert!(matches!(
            gpu.nth_element_into(all, 30_000, order, &mut median),
            Err(Error::BadRange { .. })
        ));
        assert!(matches!(
            gpu.top_k_into(all, 6, order, &mut best, discard::<u32>()),
            Err(Error::LengthMismatch { .. })
        ));
    }
    check(Descending);
    check(By(Greater));
}

#[test]
fn keys_that_fill_no_whole_word_are_selected_in_descending_order() -> impel::Result<()> {
    let gpu = gpu();
    let logits = gpu.upload(&[1.0, 3.0, 2.0].map(impel::f16::from_f32))?;
    assert_eq!(gpu.top_k(&logits, 2, Descending)?.1.to_vec()?, [1, 2]);
    assert_eq!(gpu.nth_element(&gpu.upload(&[1u8, 3, 2])?, 0, Descending)?.read()?, Some((1, 3)));
    let flagged = gpu.upload(&[(false, 9u32), (true, 1), (true, 2)])?;
    assert_eq!(gpu.top_k(&flagged, 2, Descending)?.1.to_vec()?, [2, 1]);
    Ok(())
}
