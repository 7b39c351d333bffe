use std::cmp::Ordering;

use impel::IndexLayout;
use impel::kernel::prelude::*;
use impel::prelude::*;
use proptest::prelude::*;

use crate::common::*;
use crate::numbers::edgy;

pub const LAYOUTS: [IndexLayout; 4] =
    [IndexLayout::Eytzinger, IndexLayout::Tree4, IndexLayout::Tree8, IndexLayout::Tree16];

/// Every search of every layout, against `partition_point`.
fn check<T: Element>(
    gpu: &Device,
    mut keys: Vec<T>,
    needles: &[T],
    order: impl Order<T>,
    compare: impl Fn(&T, &T) -> Ordering,
) {
    keys.sort_by(&compare);
    let expect = |x: &T| {
        let [low, high] = [Ordering::is_lt, Ordering::is_le]
            .map(|is| keys.partition_point(|key| is(compare(key, x))) as u32);
        (low, high, (low, high), low < high)
    };
    let expected: Vec<_> = needles.iter().map(expect).collect();
    let (keys, x) = (gpu.upload(&keys).unwrap(), gpu.upload(needles).unwrap());
    for layout in LAYOUTS {
        let index = gpu.search_index_as(&keys, order, layout).unwrap();
        assert_eq!((index.len(), index.layout()), (keys.len(), layout));
        let all = (
            index.lower_bound(&x),
            index.upper_bound(&x),
            index.equal_range(&x),
            index.binary_search(&x),
        );
        assert_same(&items(gpu, all, x.len()), &expected);
    }
}

#[test]
fn every_needle_is_found_on_both_sides_of_every_level() {
    let gpu = gpu();
    let edges = (7..14).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1]);
    for len in (0..=70).chain(edges).chain([100_003u32]) {
        let needles: Vec<u32> = (0..2 * len + 2).chain([u32::MAX]).collect();
        check(&gpu, (0..len).map(|i| 2 * i + 1).collect(), &needles, Ascending, u32::cmp);
    }
}

#[test]
fn duplicates_and_extreme_keys_need_no_sentinel() {
    let gpu = gpu();
    check(&gpu, vec![u32::MAX; 1_000], &[0, u32::MAX], Ascending, u32::cmp);
    check(&gpu, random(9_000, 1, |x| x as u32 % 7), &[0, 1, 3, 6, 7], Ascending, u32::cmp);
    let numbers = || prop::collection::vec(edgy(), 0..900);
    proptest!(cases(16), |(keys in numbers(), needles in numbers())| {
        check(&gpu, keys, &needles, Descending, |a, b| b.cmp(a));
    });
}

#[test]
fn floats_and_structs_are_indexed() {
    let gpu = gpu();
    let floats = |a: &f32, b: &f32| float_order((*a).into(), (*b).into());
    check(&gpu, random(3_000, 2, awkward_f32), &random(3_000, 3, awkward_f32), Ascending, floats);
    let key = functor!(|map: Affine| (map.scale % 50, map.shift & 1 == 0));
    check(&gpu, random(300, 4, affine), &random(300, 5, affine), Ascending.on(key), |a, b| {
        key.call(*a).cmp(&key.call(*b))
    });
}

#[test]
fn the_layout_goes_by_size() {
    let gpu = gpu();
    let layout = |len| gpu.search_index(counter(0u32, len), Ascending).unwrap().layout();
    // An index of the last size would not fit every device.
    let largest = gpu.tuning().index_layout(1 << 28, 1);
    assert_eq!([layout(1 << 12), layout(1 << 19), layout((1 << 19) + 1), largest], LAYOUTS);
}

#[test]
fn searches_fuse_and_the_index_outlives_its_source() {
    let gpu = gpu();
    let mut evens = zeros(&gpu, 100);
    let count = gpu
        .copy_if_into(
            counter(0u32, 60),
            counter(0u32, 60).transform(functor!(|x: u32| x % 2 == 0)),
            &mut evens,
        )
        .unwrap();
    let index = gpu.search_index(evens.slice(..&count), Ascending).unwrap();
    drop(evens);
    assert_eq!(format!("{index:?}"), "SearchIndex { len: 30, layout: Eytzinger }");
    let (ranks, before) = (index.lower_bound(counter(0, 100)), gpu.statistics().launches);
    let sum = gpu.reduce(ranks, 0, Plus).unwrap();
    assert_eq!(gpu.statistics().launches - before, 1);
    assert_eq!(sum.read().unwrap(), (0..100u32).map(|x| x.div_ceil(2).min(30)).sum::<u32>());
    assert_eq!(functor!([ranks: [u32]] |i: u32| ranks[i]).call(9), 5);
}

#[test]
fn unsorted_keys_give_ranks_within_the_length() {
    let gpu = gpu();
    let keys = gpu.upload(&random(1_001, 6, |x| x as u32)).unwrap();
    for layout in LAYOUTS {
        let index = gpu.search_index_as(&keys, Ascending, layout).unwrap();
        assert!(items(&gpu, index.upper_bound(&keys), 1_001).iter().all(|&rank| rank <= 1_001));
    }
}

type Answers = (usize, usize, (usize, usize), bool, usize);

#[cube]
fn look_up(index: &Indexed<i32>, out: &mut Output<Answers>) {
    let x = UNIT_POS as i32;
    out[UNIT_POS as usize] = (
        index.lower_bound(x),
        index.upper_bound(x),
        index.equal_range(x),
        index.binary_search(x),
        index.len(),
    );
}

#[test]
fn a_kernel_takes_an_index() {
    let gpu = gpu();
    let expect = |x: usize| {
        let (low, high) = (19usize.saturating_sub(x), 20usize.saturating_sub(x));
        (low, high, (low, high), x < 20, 20)
    };
    for layout in LAYOUTS {
        let index = gpu.search_index_as(counter(0, 20).rev(), Descending, layout).unwrap();
        let mut out = zeros(&gpu, 32);
        gpu.launch(1, 32, look_up::expand, (&index, &mut out)).unwrap();
        assert_eq!(out.to_vec().unwrap(), (0..32).map(expect).collect::<Vec<_>>());
    }
}
