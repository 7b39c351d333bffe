//! Each view alone, and the algorithms that only copy.

use impel::prelude::*;

use crate::common::*;

#[test]
fn collect_copy_and_update_match_std_at_every_size() {
    let gpu = gpu();
    for len in sizes(gpu.tuning().in_registers(gpu.tuning().map, 1).tile()) {
        let data = random(len, 1, |x| x as u32);
        let x = gpu.upload(&data).unwrap();
        let mut y = gpu.collect(x.rev()).unwrap();
        gpu.update(&x, &mut y, Minus).unwrap();
        let expected: Vec<u32> =
            data.iter().zip(data.iter().rev()).map(|(a, b)| a.wrapping_sub(*b)).collect();
        assert_same(&y.to_vec().unwrap(), &expected);
        gpu.copy(&x, &mut y).unwrap();
        assert_same(&y.to_vec().unwrap(), &data);
    }
}

#[test]
fn counters_wrap_and_reverse() {
    let gpu = gpu();
    assert_eq!(items(&gpu, counter(u32::MAX, 3), 3), [u32::MAX, 0, 1]);
    assert_eq!(items(&gpu, counter(-1i64, 3).rev(), 3), [1, 0, -1]);
    assert_eq!(items(&gpu, counter(0.5f32, 5).step_by(2), 3), [0.5, 2.5, 4.5]);
    assert_eq!(items(&gpu, constant((true, 2.5f32), 2).rev(), 2), [(true, 2.5); 2]);
}

#[test]
fn a_counter_of_f64_steps() {
    assert_eq!(items(&gpu(), counter(0.5f64, 5).step_by(2), 3), [0.5, 2.5, 4.5]);
}

#[test]
fn every_form_of_range_slices() {
    let gpu = gpu();
    let x = gpu.upload(&[0u32, 1, 2, 3]).unwrap();
    let parts = x.slice(..).chain(x.slice(1..3)).chain(x.slice(3..)).chain(x.slice(..1));
    let parts = parts
        .chain(x.slice(1..=2))
        .chain(x.slice(..=1))
        .chain(x.slice(4..))
        .chain(x.step_by(usize::MAX));
    assert_eq!(items(&gpu, parts, 13), [0, 1, 2, 3, 1, 2, 3, 0, 1, 2, 0, 1, 0]);
}

#[test]
fn tuples_collect_to_tuples_of_vectors_and_structs_to_one() {
    let gpu = gpu();
    let (positions, (maps, flags)) =
        gpu.collect((constant(affine(7), 2), constant(true, 2)).enumerate()).unwrap();
    assert_eq!(positions.to_vec().unwrap(), [0, 1]);
    assert_eq!(
        (maps.to_vec().unwrap(), flags.to_vec().unwrap()),
        (vec![affine(7); 2], vec![true; 2])
    );
}

#[test]
fn permutations_take_any_integers() {
    let gpu = gpu();
    let (x, mut y) = (gpu.upload(&[1.5f32, 2.5, 3.5]).unwrap(), gpu.upload(&[0.0f32; 4]).unwrap());
    let (gather, scatter) =
        (gpu.upload(&[2i64, 2, 0]).unwrap(), gpu.upload(&[3i32, 0, 1]).unwrap());
    gpu.copy(x.permute(&gather), (&mut y).permute(&scatter)).unwrap();
    assert_eq!(y.to_vec().unwrap(), [3.5, 1.5, 0.0, 3.5]);
}

#[test]
fn discard_takes_any_length_under_any_adaptor() {
    let gpu = gpu();
    let mut x = gpu.upload(&[0u32; 5]).unwrap();
    gpu.copy(counter(0u32, 5).enumerate(), (discard().rev(), &mut x)).unwrap();
    assert_eq!(x.to_vec().unwrap(), [0, 1, 2, 3, 4]);
    gpu.copy(counter(7u32, 9_000), (&mut x).chain(discard()).slice(1..).step_by(2)).unwrap();
    gpu.copy(counter(7u32, 9_000), discard().step_by(1 << 40).permute(counter(5u32, 9_000)))
        .unwrap();
    assert_eq!(x.to_vec().unwrap(), [0, 7, 2, 8, 4]);
}

#[test]
fn a_mutable_view_can_be_sliced_and_kept() {
    let gpu = gpu();
    let mut x = gpu.upload(&[0u32; 6]).unwrap();
    let mut backwards = x.slice_mut(1..).rev();
    gpu.copy(counter(1, 2), backwards.slice_mut(..2)).unwrap();
    gpu.update(constant(10, 5), &mut backwards, Plus).unwrap();
    assert_eq!(gpu.reduce(&backwards, 0, Plus).unwrap().read(), Ok(53));
    assert_eq!(x.to_vec().unwrap(), [0, 10, 10, 10, 12, 11]);
}

#[test]
fn a_chain_of_views_is_one_launch_with_no_vector_between() {
    let gpu = gpu();
    let (x, indices) = (gpu.upload(&[1u32, 2, 3]).unwrap(), gpu.upload(&[2u32, 0, 0]).unwrap());
    let mut out = gpu.upload(&[0u32; 3]).unwrap();
    // This allocates the words that faults are raised in, which are no vector.
    gpu.copy(x.permute(&indices), &mut out).unwrap();
    let before = gpu.statistics();
    gpu.copy(
        (x.rev(), x.slice(..).step_by(1)).transform(Multiplies).transform(Negate).transform(Negate),
        &mut out,
    )
    .unwrap();
    let after = gpu.statistics();
    assert_eq!((after.launches - before.launches, after.allocations), (1, before.allocations));
    assert_eq!(items(&gpu, out.permute(&indices).enumerate(), 3), [(0, 3), (1, 3), (2, 3)]);
}

#[test]
fn every_algorithm_takes_slices_at_any_offset() {
    let gpu = gpu();
    let data = random(9_000, 2, |x| x as u32 % 50);
    let results = |x: &mut DeviceVec<u32>, start: usize| {
        let (view, odd) = ((*x).slice(start..), functor!(|x: u32| x % 2 == 1));
        let mut all = vec![
            vec![gpu.reduce(view, 0, Plus).unwrap().read().unwrap()],
            gpu.inclusive_scan(view, Plus).unwrap().to_vec().unwrap(),
            gpu.copy_if(view, view.transform(odd)).unwrap().to_vec().unwrap(),
            gpu.reduce_by_key(view, view, Plus).unwrap().1.to_vec().unwrap(),
            gpu.argsort(view, Ascending).unwrap().to_vec().unwrap(),
        ];
        gpu.sort(x.slice_mut(start..), Ascending).unwrap();
        all.push(
            gpu.lower_bound((*x).slice(start..), (*x).slice(start..), Ascending)
                .unwrap()
                .to_vec()
                .unwrap(),
        );
        all
    };
    for start in 1..=3 {
        let (mut whole, mut copy) =
            (gpu.upload(&data).unwrap(), gpu.upload(&data[start..]).unwrap());
        assert!(results(&mut whole, start) == results(&mut copy, 0), "from {start}");
    }
}

#[test]
fn padded_rows_are_read_and_written_and_the_padding_stays() {
    let gpu = gpu();
    for len in [0, 2, 3, 4, 5, 6, 9_998] {
        let mut x = gpu.collect(counter(0u32, len)).unwrap();
        let mut kept: Vec<u32> = (0..len as u32).filter(|i| i % 5 < 3).collect();
        assert_same(&gpu.collect(x.pitched(3, 5)).unwrap().to_vec().unwrap(), &kept);
        gpu.sort((&mut x).pitched(3, 5), Descending).unwrap();
        let expected: Vec<u32> =
            (0..len as u32).map(|i| if i % 5 < 3 { kept.pop().unwrap() } else { i }).collect();
        assert_same(&x.to_vec().unwrap(), &expected);
    }
    assert!([0, 6].iter().all(|&width| gpu.collect(counter(0u32, 9).pitched(width, 5)).is_err()));
}

#[test]
fn a_counter_of_halves_rounds_only_its_result() {
    let halves = gpu().collect(counter(impel::f16::from_f32(-2_048.0), 4_096)).unwrap();
    let found: Vec<f32> = halves.to_vec().unwrap().iter().map(|half| half.to_f32()).collect();
    assert_same(&found, &(-2_048..2_048).map(|n| n as f32).collect::<Vec<_>>());
}
