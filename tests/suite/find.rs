//! Searches for the first, the least and the greatest item, and counts.

use impel::prelude::*;

use crate::common::*;

fn check_first(gpu: &Device, len: usize, from: usize) {
    let item =
        |i: usize| Affine { scale: u32::from(i >= from && (i - from) % 7 < 3), shift: i as u64 };
    let data: Vec<Affine> = (0..len).map(item).collect();
    let (x, marked) = (&gpu.upload(&data).unwrap(), functor!(|item: Affine| item.scale == 1));
    let first = data.get(from).map(|&item| (from, item));
    assert_eq!(gpu.find_if(x, marked).unwrap().read().unwrap(), first);
    assert_eq!(gpu.any_of(x, marked).unwrap().read().unwrap(), first.is_some());
    let scales = x.transform(functor!(|item: Affine| item.scale));
    assert_eq!(
        gpu.mismatch(scales, constant(0, len)).unwrap().read().unwrap(),
        first.map(|_| (from, (1, 0)))
    );
    assert_eq!(
        gpu.is_sorted_until(scales, Descending).unwrap().read().unwrap(),
        if from == 0 { len.min(7) } else { from.min(len) }
    );
    assert_eq!(
        gpu.count(scales, 1).unwrap().read().unwrap(),
        data.iter().filter(|item| item.scale == 1).count()
    );
}

#[test]
fn the_first_is_found_wherever_it_is() {
    let gpu = gpu();
    for len in sizes(gpu.tuning().in_registers(gpu.tuning().find, 1).tile()) {
        [0, 1, len / 2, len.saturating_sub(1), len]
            .into_iter()
            .for_each(|from| check_first(&gpu, len, from));
    }
    for from in [63, 6_399, 6_400, 6_465, MANY / 2, MANY - 1, MANY] {
        check_first(&gpu_with_tiny_tiles(), MANY, from);
    }
}

#[test]
fn a_search_stops_long_before_the_end_of_a_huge_view() {
    let gpu = gpu();
    let numbers = counter(0u64, 1 << 35);
    assert_eq!(gpu.find(numbers, 70_000).unwrap().read().unwrap(), Some((70_000, 70_000)));
    // To read an item from here on is a fault, and no cube gets so far unless it never stops.
    let guarded = numbers.transform(functor!(|i: u64| i / u64::from(i < 1 << 34)));
    assert_eq!(
        gpu.find_if(guarded, functor!(|i: u64| i > 4)).unwrap().read().unwrap(),
        Some((5, 5))
    );
    assert!(!gpu.is_sorted(guarded, Descending).unwrap().read().unwrap());
    assert!(!gpu.equal(guarded, numbers.rev()).unwrap().read().unwrap());
}

fn check_extremes(gpu: &Device, len: usize) {
    let data =
        random(len, 1, |x| Affine { scale: (x >> 20) as u32 % (len as u32 / 3 + 1), shift: x });
    let (x, order) =
        (gpu.upload(&data).unwrap(), Ascending.on(functor!(|item: Affine| item.scale)));
    let (least, greatest) = gpu.minmax_element(&x, order).unwrap();
    let numbered = || data.iter().copied().enumerate();
    assert_eq!(least.read().unwrap(), numbered().min_by_key(|item| item.1.scale));
    assert_eq!(greatest.read().unwrap(), numbered().rev().max_by_key(|item| item.1.scale));
}

#[test]
fn extremes_are_the_first_of_their_ties_at_every_size() {
    let gpu = gpu();
    sizes(gpu.tuning().grouped(gpu.tuning().reduce, 4).tile())
        .into_iter()
        .for_each(|len| check_extremes(&gpu, len));
    check_extremes(&gpu_with_tiny_tiles(), MANY);
}

#[test]
fn floats_are_found_as_they_sort() {
    let gpu = gpu();
    let infinities = constant(f32::INFINITY, 10);
    assert_eq!(
        gpu.min_element(infinities, Ascending).unwrap().read().unwrap(),
        Some((0, f32::INFINITY))
    );
    let x = gpu.upload(&[1.0, -0.0, -f32::NAN, 0.0, f32::NAN]).unwrap();
    let position = |found: impel::Result<Found<f32>>| found.unwrap().read().unwrap().unwrap().0;
    assert_eq!(
        [
            gpu.min_element(&x, Ascending),
            gpu.max_element(&x, Ascending),
            gpu.find(&x, f32::NAN),
            gpu.find(&x, 0.0)
        ]
        .map(position),
        [1, 2, 2, 1]
    );
    assert!(gpu.equal(&x, &x).unwrap().read().unwrap());
}

#[test]
fn a_counted_view_is_searched_to_its_own_end_with_no_wait() {
    let gpu = gpu();
    let (x, waits) = (gpu.collect(counter(0u32, 50_000)).unwrap(), gpu.statistics().waits);
    let count = gpu.partition_point(&x, functor!(|x: u32| x < 20_000)).unwrap();
    let start = x.slice(..&count);
    let (missing, sorted) =
        (gpu.find(start, 20_000).unwrap(), gpu.is_sorted_until(start, Ascending).unwrap());
    let greatest = gpu.max_element(start, Ascending).unwrap();
    assert_eq!(gpu.statistics().waits, waits);
    assert_eq!(
        format!("{missing:?} {sorted:?} {greatest:?}"),
        "Found(None) Count(20000) Found(Some((19999, 19999)))"
    );
}

#[test]
fn a_stencil_of_another_length_is_an_error() {
    let (gpu, items, flags) = (gpu(), counter(0u32, 3), constant(true, 4));
    let errors = [
        gpu.find_if(items, flags).err(),
        gpu.all_of(items, flags).err(),
        gpu.count_if(items, flags).err(),
        gpu.is_partitioned(items, flags).err(),
        gpu.partition_point(items, flags).err(),
        gpu.partition(items, flags).err(),
        gpu.equal(items, counter(0, 4)).err(),
        gpu.reduce_into(items, 0, Plus, &mut zeros(&gpu, 2)).err(),
    ];
    assert!(
        errors.iter().all(|error| matches!(error, Some(impel::Error::LengthMismatch { .. }))),
        "{errors:?}"
    );
}
