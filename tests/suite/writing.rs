//! Procedures, and the sinks that change or drop what is written.

use impel::Error;
use impel::prelude::*;

use crate::common::*;

const LEN: usize = 50_003;

#[test]
fn a_procedure_writes_through_sinks_once_for_each_item() {
    let gpu = gpu();
    let (data, mut out, mut seen) =
        (random(LEN, 1, affine), zeros::<Affine>(&gpu, LEN), zeros::<bool>(&gpu, 5));
    let mut visits = zeros::<u8>(&gpu, LEN);
    let (mut backwards, borrowed) = ((&mut out).rev(), &mut visits);
    let record = functor!([backwards: &mut [Affine], borrowed: &mut [u8], seen: &mut [bool]] |i: u32, item: Affine| {
        backwards[i] = item;
        backwards[i].scale += borrowed.len() as u32;
        borrowed[i] += 1;
        if i % 2 == 0 {
            seen[i % 4] = true;
        }
    });
    gpu.for_each(gpu.upload(&data).unwrap().enumerate(), record).unwrap();
    let expected = data
        .iter()
        .rev()
        .map(|&item| Affine { scale: item.scale.wrapping_add(LEN as u32), ..item });
    assert_same(&out.to_vec().unwrap(), &expected.collect::<Vec<_>>());
    assert_same(&visits.to_vec().unwrap(), &[1; LEN]);
    assert_eq!(seen.to_vec().unwrap(), [true, false, true, false, false]);
}

#[test]
fn atomics_combine_every_item() {
    let gpu = gpu();
    let data = random(LEN, 2, |x| x as i32);
    let (mut words, mut bounds) =
        (gpu.upload(&[0, 0, u32::MAX, 0, 0, 0, 0, 9]).unwrap(), zeros::<i32>(&gpu, 2));
    let mut sums = zeros::<f32>(&gpu, 500);
    let combine = functor!([words: &mut [Atomic<u32>], bounds: &mut [Atomic<i32>], sums: &mut [Atomic<f32>]] |x: i32| {
        let bits = x as u32;
        words[0].fetch_add(bits);
        words[1].fetch_sub(bits);
        words[2].fetch_and(bits | 0xf0);
        words[3].fetch_or(bits & 0xf0);
        words[4].fetch_xor(bits);
        if words[5].compare_and_swap(0, 1) == 0 {
            words[6].store(words[7].swap(words[5].load()));
        }
        bounds[0].fetch_min(x);
        bounds[1].fetch_max(x);
        sums[bits % 500].fetch_add(0.5);
    });
    gpu.for_each(&gpu.upload(&data).unwrap(), combine).unwrap();
    let fold = |op: fn(u32, u32) -> u32| data.iter().fold(0, |all, &x| op(all, x as u32));
    assert_eq!(
        words.to_vec().unwrap(),
        [fold(u32::wrapping_add), fold(u32::wrapping_sub), 0xf0, 0xf0, fold(|a, b| a ^ b), 1, 9, 1]
    );
    assert_eq!(
        bounds.to_vec().unwrap(),
        [*data.iter().min().unwrap(), *data.iter().max().unwrap()]
    );
    let mut expected = [0.0; 500];
    data.iter().for_each(|&x| expected[x as u32 as usize % 500] += 0.5);
    assert_same(&sums.to_vec().unwrap(), &expected);
}

#[test]
fn a_subscript_with_an_effect_runs_once() {
    let gpu = gpu();
    let (mut next, mut out) = (zeros::<u32>(&gpu, 1), zeros::<u32>(&gpu, LEN));
    let append = functor!([next: &mut [Atomic<u32>], out: &mut [u32]] |x: u32| out[next[0].fetch_add(1)] += x);
    gpu.for_each(counter(0, LEN), append).unwrap();
    gpu.sort(&mut out, Ascending).unwrap();
    assert_same(&out.to_vec().unwrap(), &(0..LEN as u32).collect::<Vec<_>>());
}

#[test]
fn a_procedure_cannot_write_out_of_bounds() {
    let gpu = gpu();
    let (mut whole, mut counts) = (zeros::<u32>(&gpu, 3), zeros::<i32>(&gpu, 2));
    let mut middle = whole.slice_mut(1..2);
    gpu.for_each(counter(-1, 3), functor!([middle: &mut [u32]] |i: i32| middle[i] = 7)).unwrap();
    assert_eq!(gpu.sync(), Err(Error::OutOfBounds));
    gpu.for_each(
        counter(-1, 4),
        functor!([counts: &mut [Atomic<i32>]] |i: i32| { counts[i].fetch_add(1); }),
    )
    .unwrap();
    assert_eq!(gpu.sync(), Err(Error::OutOfBounds));
    assert_eq!((whole.to_vec().unwrap(), counts.to_vec().unwrap()), (vec![0, 7, 0], vec![1, 1]));
}

#[test]
fn any_algorithm_writes_to_a_procedure_or_through_a_transform() {
    let gpu = gpu();
    let (mut sums, mut halves) = (zeros::<u64>(&gpu, LEN), zeros::<f32>(&gpu, LEN));
    let add = functor!([sums: &mut [u64]] |i: usize, sum: u64| sums[i] += sum);
    gpu.inclusive_scan_into(constant(2, LEN), Plus, sink_with(LEN, add).rev()).unwrap();
    assert_same(
        &sums.to_vec().unwrap(),
        &(1..=LEN as u64).rev().map(|n| 2 * n).collect::<Vec<_>>(),
    );
    let halve = functor!(|rank: u32| rank as f32 / 2.0);
    gpu.argsort_into(&sums, Ascending, (&mut halves).transform_output(halve)).unwrap();
    assert_same(
        &halves.to_vec().unwrap(),
        &(0..LEN).rev().map(|n| n as f32 / 2.0).collect::<Vec<_>>(),
    );
}

#[test]
fn a_transform_both_ways_is_changed_in_place_even_if_it_loses_bits() {
    let gpu = gpu();
    let data = random(LEN, 3, |x| x as u32);
    let (mut x, mut y) = (gpu.upload(&data).unwrap(), gpu.upload(&[1u8, 2, 3]).unwrap());
    gpu.sort((&mut x).transform_both(Identity, functor!(|x: u32| x >> 9)), Ascending).unwrap();
    let mut expected: Vec<u32> = data.iter().map(|x| x >> 9).collect();
    expected.sort_unstable();
    assert_same(&x.to_vec().unwrap(), &expected);
    let tenths = (&mut y).transform_both(
        functor!(|x: u8| x as f32 / 10.0),
        functor!(|x: f32| (x * 10.0).round() as u8),
    );
    gpu.inclusive_scan_in_place(tenths, Plus).unwrap();
    assert_eq!(y.to_vec().unwrap(), [1, 3, 6]);
}

#[test]
fn a_mask_drops_writes_and_a_copy_does_not_read_those_items() {
    let gpu = gpu();
    let indices = random(LEN, 4, |x| (x % 20) as i32 - 10);
    let (i, mut out) = (gpu.upload(&indices).unwrap(), gpu.collect(constant(-1i32, LEN)).unwrap());
    let valid = i.transform(functor!(|i: i32| i >= 0));
    gpu.gather_into(counter(100, 10), i.rev(), (&mut out).masked(valid).rev()).unwrap();
    assert_same(
        &out.to_vec().unwrap(),
        &indices.iter().map(|&i| if i < 0 { -1 } else { 100 + i }).collect::<Vec<_>>(),
    );
    gpu.exclusive_scan_into(constant(1, LEN), 0, Plus, (&mut out).masked(valid)).unwrap();
    assert_same(
        &out.to_vec().unwrap(),
        &(0..).zip(&indices).map(|(n, &i)| if i < 0 { -1 } else { n }).collect::<Vec<_>>(),
    );
    let mut hit = zeros::<bool>(&gpu, 10);
    gpu.fill(true, (&mut hit).permute(&i).masked(valid)).unwrap();
    assert_eq!(hit.to_vec().unwrap(), [true; 10]);
}

#[test]
fn reversals_swaps_and_differences_match_std_over_many_tiles() {
    let gpu = gpu();
    for len in [LEN - 1, LEN] {
        let (a, b) = (random(len, 5, affine), random(len, 6, affine));
        let (mut x, mut y) = (gpu.upload(&a).unwrap(), gpu.upload(&b).unwrap());
        let steps: Vec<Affine> =
            [a[0]].into_iter().chain(a.windows(2).map(|pair| compose(pair[1], pair[0]))).collect();
        assert_same(&gpu.adjacent_difference(&x, compose).unwrap().to_vec().unwrap(), &steps);
        gpu.reverse(&mut x).unwrap();
        gpu.swap(&mut x, &mut y).unwrap();
        assert_same(&x.to_vec().unwrap(), &b);
        assert_same(&y.to_vec().unwrap(), &a.into_iter().rev().collect::<Vec<_>>());
    }
}

#[test]
fn units_write_different_parts_of_one_item() {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Node {
        left: u32,
        flags: [u8; 3],
        is_leaf: bool,
        weight: u64,
        children: [(u16, i16); 2],
    }

    let gpu = gpu();
    let mut stored = zeros::<Node>(&gpu, LEN);
    let mut nodes = (&mut stored).rev();
    let write = functor!([nodes: &mut [Node]] |unit: u32| {
        let (i, part) = (unit / 9, unit as usize % 9);
        match part {
            0..3 => nodes[i].flags[part] = (unit + 1) as u8,
            3..5 => nodes[i].children[part - 3].1 -= i as i16,
            5 => nodes[i].left = unit,
            6 => nodes[i].is_leaf = true,
            7 => (nodes[i].weight) = u64::MAX - unit as u64,
            _ => nodes[i].children[1].0 = 7,
        }
    });
    gpu.for_each(counter(0, 9 * LEN), write).unwrap();
    let node = |i: u32| Node {
        left: 9 * i + 5,
        flags: [1, 2, 3].map(|n| (9 * i + n) as u8),
        is_leaf: true,
        weight: u64::MAX - u64::from(9 * i + 7),
        children: [0, 7].map(|first| (first, (i as i16).wrapping_neg())),
    };
    assert_same(&stored.to_vec().unwrap(), &(0..LEN as u32).rev().map(node).collect::<Vec<_>>());
}

#[test]
fn a_part_of_a_zipped_item_is_written_alone_and_within_bounds() {
    let gpu = gpu();
    let mut firsts = zeros::<[u32; 2]>(&gpu, 2);
    let mut seconds = zeros::<u8>(&gpu, 2);
    let mut pairs = (&mut firsts, &mut seconds);
    let write = functor!([pairs: &mut [([u32; 2], u8)]] |i: usize| {
        if i < 9 { pairs[i / 3].0[i % 3] = i as u32 + 1 } else { pairs[i - 9].1 = 8 }
    });
    gpu.for_each(counter(0, 10), write).unwrap();
    assert_eq!(gpu.sync(), Err(Error::OutOfBounds));
    assert_eq!(firsts.to_vec().unwrap(), [[1, 2], [4, 5]]);
    assert_eq!(seconds.to_vec().unwrap(), [8, 0]);
}

#[test]
fn items_that_should_stay_are_not_written_back_through_a_lossy_view() -> impel::Result<()> {
    fn lossy(x: &mut DeviceVec<u32>) -> impl ViewMut<Item = u32> {
        x.transform_both(functor!(|x: u32| x >> 8), functor!(|x: u32| x << 8))
    }

    let gpu = gpu();
    let before = [0x4ffu32, 0x3ff, 0x2ff, 0x1ff];
    let after = |call: &dyn Fn(&mut DeviceVec<u32>) -> impel::Result<()>| {
        let mut x = gpu.upload(&before)?;
        call(&mut x).and_then(|()| x.to_vec())
    };
    let inner = offsets(counter(1u32, 3).step_by(2));
    assert_eq!(after(&|x| gpu.replace(lossy(x), 2, 5))?, [0x4ff, 0x3ff, 0x500, 0x1ff]);
    assert_eq!(
        after(&|x| gpu.segmented_sort(lossy(x), inner, Ascending))?,
        [0x4ff, 0x200, 0x300, 0x1ff]
    );
    assert_eq!(
        after(&|x| gpu.scatter_reduce(constant(5, 2), constant(1, 2), Plus, lossy(x)))?,
        [0x4ff, 0xd00, 0x2ff, 0x1ff]
    );
    Ok(())
}
