use std::cmp::Ordering;

use impel::prelude::*;

use crate::common::*;

fn check<T: Element>(
    gpu: &Device,
    mut data: Vec<T>,
    needles: &[T],
    order: impl Order<T>,
    compare: impl Fn(&T, &T) -> Ordering,
) {
    data.sort_by(&compare);
    let ranks = |before: fn(Ordering) -> bool| -> Vec<u32> {
        needles
            .iter()
            .map(|needle| data.partition_point(|item| before(compare(item, needle))) as u32)
            .collect()
    };
    let found: Vec<bool> = needles
        .iter()
        .map(|needle| data.binary_search_by(|item| compare(item, needle)).is_ok())
        .collect();
    let (sorted, needles) = (gpu.upload(&data).unwrap(), gpu.upload(needles).unwrap());
    assert_same(
        &gpu.lower_bound(&sorted, &needles, order).unwrap().to_vec().unwrap(),
        &ranks(Ordering::is_lt),
    );
    assert_same(
        &gpu.upper_bound(&sorted, &needles, order).unwrap().to_vec().unwrap(),
        &ranks(Ordering::is_le),
    );
    let (starts, ends) = gpu.equal_range(&sorted, &needles, order).unwrap();
    assert_same(&starts.to_vec().unwrap(), &ranks(Ordering::is_lt));
    assert_same(&ends.to_vec().unwrap(), &ranks(Ordering::is_le));
    assert_same(&gpu.binary_search(&sorted, &needles, order).unwrap().to_vec().unwrap(), &found);
}

#[test]
fn ranks_match_partition_point_at_every_size() {
    let gpu = gpu();
    let lens = sizes(gpu.tuning().in_registers(gpu.tuning().search, 1).tile());
    for (&len, &needles) in lens.iter().zip(lens.iter().rev()).chain(lens.iter().zip(&lens)) {
        let spread = len as u64 + 2;
        let needles = random(needles, 1, |x| (x % (spread + 2)) as u32);
        check(&gpu, random(len, 2, |x| (x % spread + 1) as u32), &needles, Ascending, u32::cmp);
    }
}

#[test]
fn the_extremes_of_wide_keys_are_found() {
    let keys = vec![0, 1, (1 << 63) + 5, u64::MAX];
    let needles = [0, 1, 2, 1 << 32, 1 << 63, (1 << 63) + 5, u64::MAX - 1, u64::MAX];
    check(&gpu(), keys, &needles, Descending, |a, b| b.cmp(a));
}

#[test]
fn floats_compare_as_they_sort() {
    let gpu = gpu();
    let order = |a: &f32, b: &f32| float_order((*a).into(), (*b).into());
    check(&gpu, random(3_000, 3, awkward_f32), &random(3_000, 4, awkward_f32), Ascending, order);
    let sorted = gpu.upload(&[1.0, 2.0, f32::NAN, f32::NAN]).unwrap();
    assert_eq!(
        gpu.lower_bound(&sorted, constant(-f32::NAN, 1), Ascending).unwrap().to_vec().unwrap(),
        [2]
    );
}

#[test]
fn tuples_keys_and_bits_order_a_search() {
    let gpu = gpu();
    let pair = |x: u64| ((x % 40) as i32 - 20, x & 64 == 0);
    check(&gpu, random(50, 5, pair), &random(500, 6, pair), Ascending, Ord::cmp);
    let order = Ascending.on(functor!(|map: Affine| map.scale)).bits(4..12);
    let key = |map: &Affine| map.scale >> 4 & 0xff;
    check(&gpu, random(300, 7, affine), &random(500, 8, affine), order, |a, b| key(a).cmp(&key(b)));
}

#[test]
fn lazy_views_are_searched_into_any_sink() {
    let gpu = gpu();
    let squares = counter(0u32, 1_000).transform(functor!(|i: u32| i * i));
    let (mut ranks, mut found) =
        (gpu.upload(&[9u64; 4]).unwrap(), gpu.upload(&[false; 3]).unwrap());
    gpu.upper_bound_into(squares, counter(8, 3), Ascending, ranks.slice_mut(1..).rev()).unwrap();
    gpu.binary_search_into(squares, counter(8, 3), Ascending, &mut found).unwrap();
    assert_eq!(
        (ranks.to_vec().unwrap(), found.to_vec().unwrap()),
        (vec![9, 4, 4, 3], vec![false, true, false])
    );
}

#[test]
fn many_needles_find_the_same_through_an_index() {
    let gpu = gpu_with_tiny_tiles();
    for len in (0..70).chain([255, 256, 257, 300_001]) {
        let mut keys = random(len, 9, |x| (x % (len as u64 / 3 + 1) * 2) as i64);
        keys.sort_by_key(|&key| -key);
        let (sorted, needles, launches) =
            (gpu.upload(&keys).unwrap(), len + 4, gpu.statistics().launches);
        let (starts, ends) = gpu.equal_range(&sorted, counter(-2, needles), Descending).unwrap();
        assert_eq!(gpu.statistics().launches - launches, if len < 16 { 1 } else { 2 });
        let range = |x| {
            (
                keys.partition_point(|&key| key > x) as u32,
                keys.partition_point(|&key| key >= x) as u32,
            )
        };
        assert_same(
            &items(&gpu, (&starts, &ends), needles),
            &(-2..).take(needles).map(range).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn needles_in_any_order_find_the_same_through_a_guide() {
    let gpu = aiding_every_search(&gpu());
    for (len, spread, count) in [(16, 9, 1), (17, 99, 251), (999, 3, 252), (20_000, 50_000, 3_000)]
    {
        let keys = random(len, 10, |x| (x % spread + 1) as u32);
        let scattered = random(count, 11, |x| (x % (spread + 2)) as u32);
        let mut ascending = scattered.clone();
        ascending.sort();
        // The guide sees only the needles that are in order.
        let misleading = (0..count).map(|i| if i % 251 == 0 { ascending[i] } else { scattered[i] });
        let descending = ascending.iter().rev().copied().collect();
        for needles in [misleading.collect(), descending, ascending, scattered] {
            let launches = gpu.statistics().launches;
            check(&gpu, keys.clone(), &needles, Ascending, u32::cmp);
            assert_eq!(gpu.statistics().launches - launches, 4 * 5);
        }
    }
}

#[test]
fn a_guide_reads_no_needle_whose_result_is_dropped() {
    let gpu = aiding_every_search(&gpu());
    let (keys, mut ranks) = (gpu.collect(counter(0u32, 600)).unwrap(), zeros::<u32>(&gpu, 900));
    let (positions, exists) = (counter(0u32, 900), functor!(|i: u32| i < 600));
    let sink = (&mut ranks).masked(positions.transform(exists));
    gpu.lower_bound_into(&keys, (&keys).permute(positions), Ascending, sink).unwrap();
    assert_same(&ranks.to_vec().unwrap(), &Vec::from_iter((0..600).chain([0; 300])));
}

#[test]
fn a_search_with_no_bindings_to_spare_goes_without_aids() {
    let few = gpu().info().open_adjusted(|device| device.max_bindings = 3).unwrap();
    let (mut sorted, needles) = (random(500, 12, |x| x as u32), random(900, 13, |x| x as u32));
    sorted.sort();
    let expected = needles.iter().map(|x| sorted.partition_point(|key| key < x) as u32);
    let (keys, x) = (few.upload(&sorted).unwrap(), few.upload(&needles).unwrap());
    let ranks = aiding_every_search(&few).lower_bound(&keys, &x, Ascending).unwrap();
    assert_same(&ranks.to_vec().unwrap(), &Vec::from_iter(expected));
}
