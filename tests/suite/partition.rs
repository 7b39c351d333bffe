//! Partitions, and removal in place.

use impel::prelude::*;

use crate::common::*;

fn check(gpu: &Device, len: usize, one_in: u64) {
    let data = random(len, 1, affine);
    let chosen = functor!([one_in: u64] |item: Affine| item.shift % one_in == 0);
    let (yes, no): (Vec<Affine>, Vec<Affine>) =
        data.iter().partition(|item| item.shift % one_in == 0);

    let mut x = gpu.upload(&data).unwrap();
    let (selected, rejected) = gpu.partition(&x, chosen).unwrap();
    assert_same(&selected.to_vec().unwrap(), &yes);
    assert_same(&rejected.to_vec().unwrap(), &no);

    let mut y = x.clone();
    assert_eq!(gpu.remove_if(&mut y, x.transform(chosen)).unwrap().read().unwrap(), no.len());
    assert_same(&y.to_vec().unwrap(), &[&no, &data[no.len()..]].concat());

    assert_eq!(gpu.partition_in_place(&mut x, chosen).unwrap().read().unwrap(), yes.len());
    assert_same(&x.to_vec().unwrap(), &[&yes[..], &no].concat());
    assert!(gpu.is_partitioned(&x, chosen).unwrap().read().unwrap());
    assert_eq!(gpu.partition_point(&x, chosen).unwrap().read().unwrap(), yes.len());
}

#[test]
fn partitions_and_removals_match_std_at_every_size_and_density() {
    let gpu = gpu();
    for len in sizes(gpu.tuning().compact(&[impel::__private::Kind::U32; 3], 0, false).0.tile()) {
        [1, 2, 20_011].into_iter().for_each(|one_in| check(&gpu, len, one_in));
    }
    check(&gpu_with_tiny_tiles(), MANY, 3);
}

#[test]
fn calls_in_place_stay_within_a_counted_slice_and_never_wait() {
    let (gpu, len) = (gpu(), 30_000);
    let (mut x, waits) = (gpu.collect(counter(0u32, len)).unwrap(), gpu.statistics().waits);
    let left = gpu.remove_if(&mut x, functor!(|x: u32| x % 3 == 0)).unwrap();
    let even = gpu.partition_in_place(x.slice_mut(..&left), functor!(|x: u32| x % 2 == 0)).unwrap();
    gpu.reverse(x.slice_mut(..&even)).unwrap();
    assert_eq!(gpu.statistics().waits, waits);
    let with = |parity| (0..len as u32).filter(move |x| x % 3 != 0 && x % 2 == parity);
    assert_same(
        &x.to_vec().unwrap(),
        &with(0).rev().chain(with(1)).chain(20_000..30_000).collect::<Vec<_>>(),
    );
}

#[test]
fn each_output_of_a_partition_stops_at_its_own_end() {
    let gpu = gpu();
    let (mut odd, mut even) = (zeros::<u32>(&gpu, 2), zeros::<u32>(&gpu, 3));
    let count = gpu
        .partition_into(counter(0, 20_000), functor!(|x: u32| x % 2 == 1), &mut odd, &mut even)
        .unwrap();
    assert_eq!(
        (count.read().unwrap(), odd.to_vec().unwrap(), even.to_vec().unwrap()),
        (10_000, vec![1, 3], vec![0, 2, 4])
    );
}
