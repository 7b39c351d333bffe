//! `unique`, and scans by key.

use impel::prelude::*;

use crate::common::*;
use crate::compact::runs;

#[impel::functor]
fn same_scale(a: Affine, b: Affine) -> bool {
    a.scale == b.scale
}

fn check(gpu: &Device, len: usize, mean: u64) {
    let keys: Vec<Affine> =
        (0..).zip(runs(len, mean)).map(|(shift, scale)| Affine { scale, shift }).collect();
    let (values, init) = (random(len, 2, affine), affine(12_345));
    let (mut firsts, mut inclusive, mut exclusive) = (Vec::new(), Vec::new(), Vec::new());
    for run in keys.chunk_by(|a, b| a.scale == b.scale) {
        firsts.push(run[0]);
        let mut fold = None;
        for &value in &values[inclusive.len()..][..run.len()] {
            exclusive.push(fold.map_or(init, |fold| compose(init, fold)));
            fold = Some(fold.map_or(value, |fold| compose(fold, value)));
            inclusive.extend(fold);
        }
    }

    let (mut k, mut v) = (gpu.upload(&keys).unwrap(), gpu.upload(&values).unwrap());
    let grouped = k.equal_by(same_scale);
    assert_same(&gpu.unique(grouped).unwrap().to_vec().unwrap(), &firsts);
    assert_eq!(gpu.unique_count(grouped).unwrap().read().unwrap(), firsts.len());
    assert_same(
        &gpu.inclusive_scan_by_key(grouped, &v, compose).unwrap().to_vec().unwrap(),
        &inclusive,
    );
    gpu.exclusive_scan_by_key_in_place(grouped, &mut v, init, compose).unwrap();
    assert_same(&v.to_vec().unwrap(), &exclusive);

    let left = gpu.unique_in_place((&mut k).equal_by(same_scale)).unwrap().read().unwrap();
    assert_same(&k.to_vec().unwrap()[..left], &firsts);
}

#[test]
fn unique_bytes_in_a_partial_tile_of_the_largest_size() {
    let gpu = gpu().retuned(impel::__private::Tuning::treat_all_inputs_as_long);
    let mut bytes = random(11_580, 1, |bits| bits as u8 % 3);
    let found = gpu.unique(&gpu.upload(&bytes).unwrap()).unwrap().to_vec().unwrap();
    bytes.dedup();
    assert_same(&found, &bytes);
}

#[test]
fn runs_of_every_length_match_chunk_by_at_every_size() {
    let gpu = gpu();
    for len in sizes(scan_tile(&gpu, 4)) {
        [1, 8, 5_000, u64::MAX].into_iter().for_each(|mean| check(&gpu, len, mean));
    }
    [5, 9_000].into_iter().for_each(|mean| check(&gpu_with_tiny_tiles(), MANY, mean));
}

#[test]
fn an_equality_takes_each_key_after_the_one_before_it() {
    let gpu = gpu();
    let (x, follows) = (
        gpu.upload(&[1u32, 2, 3, 2, 7, 8]).unwrap(),
        functor!(|previous: u32, next: u32| previous + 1 == next),
    );
    let (starts, lengths) =
        gpu.reduce_by_key(x.equal_by(follows), constant(1u32, 6), Plus).unwrap();
    assert_eq!(
        (starts.to_vec().unwrap(), lengths.to_vec().unwrap()),
        (vec![1, 2, 7], vec![3, 1, 2])
    );
}

#[test]
fn a_scan_by_key_combines_only_values_of_one_run() {
    let gpu = gpu();
    let mut keys = gpu.upload(&runs(40_000, 300)).unwrap();
    let expected = keys.to_vec().unwrap();
    let checked = functor!(|a: u32, b: u32| a / u32::from(a == b));
    gpu.inclusive_scan_by_key_in_place(&keys.clone(), &mut keys, checked).unwrap();
    assert_same(&keys.to_vec().unwrap(), &expected);
}
