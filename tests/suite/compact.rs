use impel::prelude::*;

use crate::common::*;

fn check_copy_if(gpu: &Device, len: usize, keep_one_in: u32) {
    let data = random(len, 1, |x| x as u32);
    let x = gpu.upload(&data).unwrap();
    let kept =
        gpu.copy_if(&x, x.transform(functor!([keep_one_in: u32] |x: u32| x % keep_one_in == 0)));
    let expected: Vec<u32> = data.into_iter().filter(|x| x.is_multiple_of(keep_one_in)).collect();
    assert_same(&kept.unwrap().to_vec().unwrap(), &expected);
}

#[test]
fn copy_if_matches_filter_at_every_size_and_density() {
    let gpu = gpu();
    for len in sizes(gpu.tuning().compact(&[impel::__private::Kind::U32], 0, false).0.tile()) {
        [1, 2, 20_011].into_iter().for_each(|one_in| check_copy_if(&gpu, len, one_in));
    }
    check_copy_if(&gpu_with_tiny_tiles(), MANY, 3);
}

#[test]
fn copy_if_moves_structs_by_stored_flags() {
    let gpu = gpu();
    let (data, flags) = (random(30_000, 2, affine), random(30_000, 3, |x| x % 3 == 0));
    let kept = gpu.copy_if(&gpu.upload(&data).unwrap(), &gpu.upload(&flags).unwrap()).unwrap();
    let expected: Vec<Affine> =
        data.into_iter().zip(flags).filter(|pair| pair.1).map(|pair| pair.0).collect();
    assert_same(&kept.to_vec().unwrap(), &expected);
}

#[test]
fn copy_if_does_not_read_the_items_that_it_drops() {
    let gpu = gpu();
    let (table, indices) = (gpu.upload(&[10u32, 11]).unwrap(), gpu.upload(&[1u32, 99, 0]).unwrap());
    let kept = gpu.copy_if(table.permute(&indices), indices.transform(functor!(|i: u32| i < 2)));
    assert_eq!(kept.unwrap().to_vec().unwrap(), [11, 10]);
}

#[test]
fn an_empty_result_works_in_the_next_call() {
    let gpu = gpu();
    let mut none = gpu.copy_if(counter(0u32, 10_000), constant(false, 10_000)).unwrap();
    gpu.sort(&mut none, Ascending).unwrap();
    assert!(gpu.inclusive_scan(&none, Plus).unwrap().to_vec().unwrap().is_empty());
}

#[test]
fn a_short_output_is_filled_and_the_count_says_what_was_needed() {
    let gpu = gpu();
    let (mut first, mut second) =
        (gpu.upload(&[9u32; 5]).unwrap(), gpu.upload(&[9u32; 5]).unwrap());
    let count = gpu.copy_if_into(counter(0, 20_000), constant(true, 20_000), first.slice_mut(1..4));
    assert_eq!(
        (count.unwrap().read().unwrap(), first.to_vec().unwrap()),
        (20_000, vec![9, 0, 1, 2, 9])
    );

    let keys = counter(0u32, 20_000).transform(functor!(|i: u32| i / 2 + 100));
    let count = gpu.reduce_by_key_into(
        keys,
        counter(0, 20_000),
        Plus,
        first.slice_mut(..2),
        second.slice_mut(..4),
    );
    assert_eq!(count.unwrap().read().unwrap(), 10_000);
    assert_eq!(
        (first.to_vec().unwrap(), second.to_vec().unwrap()),
        (vec![100, 101, 1, 2, 9], vec![1, 5, 9, 13, 9])
    );
}

/// Keys whose runs have `mean` items on average. Equal keys recur in separate runs.
pub fn runs(len: usize, mean: u64) -> Vec<u32> {
    let step = |key: &mut u32, x: u64| {
        *key = (*key + u32::from(x.is_multiple_of(mean))) % 3;
        Some(*key)
    };
    random_u64(len, 4).into_iter().scan(0, step).collect()
}

fn check_reduce_by_key(gpu: &Device, len: usize, mean: u64) {
    let (keys, values) = (runs(len, mean), random(len, 5, affine));
    let (run_keys, folds) = gpu
        .reduce_by_key(&gpu.upload(&keys).unwrap(), &gpu.upload(&values).unwrap(), compose)
        .unwrap();
    let pairs: Vec<(u32, Affine)> = keys.into_iter().zip(values).collect();
    let fold =
        |run: &[(u32, Affine)]| (run[0].0, run.iter().map(|pair| pair.1).reduce(*compose).unwrap());
    let expected: (Vec<u32>, Vec<Affine>) = pairs.chunk_by(|a, b| a.0 == b.0).map(fold).unzip();
    assert_same(&run_keys.to_vec().unwrap(), &expected.0);
    assert_same(&folds.to_vec().unwrap(), &expected.1);
}

#[test]
fn reduce_by_key_matches_chunk_by_at_every_size_and_run_length() {
    let gpu = gpu();
    for len in sizes(gpu.tuning().staged(gpu.tuning().reduce_by_key, 4).tile()) {
        [1, 8, 5_000, u64::MAX].into_iter().for_each(|mean| check_reduce_by_key(&gpu, len, mean));
    }
    [5, 9_000].into_iter().for_each(|mean| check_reduce_by_key(&gpu_with_tiny_tiles(), MANY, mean));
}

#[test]
fn float_keys_form_runs_as_they_sort_and_keep_the_first_ones_bits() {
    let gpu = gpu();
    let keys = gpu.upload(&[-0.0, 0.0, f32::INFINITY, -f32::NAN, f32::NAN]).unwrap();
    let (keys, sizes) = gpu.reduce_by_key(&keys, constant(1u32, 5), Plus).unwrap();
    assert_eq!(bits(&keys.to_vec().unwrap()), bits(&[-0.0, f32::INFINITY, -f32::NAN]));
    assert_eq!(sizes.to_vec().unwrap(), [2, 1, 2]);
}

#[test]
fn tuple_keys_can_be_discarded() {
    let gpu = gpu();
    let keys = counter(0u32, 30_000).transform(functor!(|i: u32| (i / 10_000, i % 10_000 < 4)));
    let mut sizes = gpu.upload(&[0u32; 6]).unwrap();
    let count =
        gpu.reduce_by_key_into(keys, constant(1, 30_000), Plus, discard(), &mut sizes).unwrap();
    assert_eq!((count.read().unwrap(), sizes.to_vec().unwrap()), (6, [4, 9_996].repeat(3)));
}
