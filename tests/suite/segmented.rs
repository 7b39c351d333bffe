use std::cmp::Ordering;

use impel::prelude::*;
use impel::{Error, Segments};
use proptest::prelude::*;

use crate::common::*;

/// The offsets of segments with these lengths, after `lead` items that are in none.
fn starts(lead: usize, lengths: &[usize]) -> Vec<u32> {
    (0..=lengths.len())
        .scan(lead, |next, n| {
            Some(std::mem::replace(next, *next + lengths.get(n).unwrap_or(&0)) as u32)
        })
        .collect()
}

/// Lengths of every class and on both sides of each power of two, with empty ones between.
fn every_length() -> Vec<usize> {
    (0..15).flat_map(|power| [(1 << power) - 1, 0, 1 << power, (1 << power) + 1]).collect()
}

/// One long segment among many that are tiny or empty.
fn skewed() -> Vec<usize> {
    [
        random(20_000, 1, |x| x as usize % 4),
        vec![150_001],
        vec![0; 9_000],
        random(300, 2, |x| x as usize % 300),
    ]
    .concat()
}

fn item(x: u64) -> Affine {
    Affine { scale: if x & 2 == 0 { 7 } else { (x >> 32) as u32 & 0x8100_ff03 | 1 }, shift: x }
}

fn check_folds(gpu: &Device, len: usize, starts: &[u32], segments: impl Segments + Copy) {
    let (data, init) = (random(len, 3, affine), affine(99));
    let x = gpu.upload(&data).unwrap();
    let part = |range: &[u32]| &data[range[0] as usize..range[1] as usize];
    let totals: Vec<Affine> =
        starts.windows(2).map(|range| part(range).iter().copied().fold(init, *compose)).collect();
    assert_same(
        &gpu.segmented_reduce(&x, segments, init, compose).unwrap().to_vec().unwrap(),
        &totals,
    );

    let (mut inclusive, mut exclusive) = (Vec::new(), Vec::new());
    for range in [&[0], starts, &[len as u32]].concat().windows(2) {
        let mut fold = None;
        for &item in part(range) {
            exclusive.push(fold.map_or(init, |fold| compose(init, fold)));
            fold = Some(fold.map_or(item, |fold| compose(fold, item)));
            inclusive.extend(fold);
        }
    }
    assert_same(
        &gpu.segmented_inclusive_scan(&x, segments, compose).unwrap().to_vec().unwrap(),
        &inclusive,
    );
    let mut x = x;
    gpu.segmented_exclusive_scan_in_place(&mut x, segments, init, compose).unwrap();
    assert_same(&x.to_vec().unwrap(), &exclusive);
}

fn check_sorts(
    gpu: &Device,
    len: usize,
    starts: &[u32],
    segments: impl Segments + Copy,
    order: impl Order<Affine>,
    compare: fn(&Affine, &Affine) -> Ordering,
) {
    let data = random(len, 4, item);
    let (first, last) = (starts[0] as usize, starts[starts.len() - 1] as usize);
    let mut expected: Vec<(Affine, u32)> = data[..first].iter().copied().zip(0..).collect();
    let mut best = Vec::new();
    for range in starts.windows(2) {
        let mut segment: Vec<(Affine, u32)> =
            data[range[0] as usize..range[1] as usize].iter().copied().zip(0..).collect();
        segment.sort_by(|a, b| compare(&a.0, &b.0));
        best.extend(segment.iter().take(3).copied());
        expected.extend(segment);
    }
    expected.extend(data[last..].iter().copied().zip(0..));
    let (sorted, positions): (Vec<Affine>, Vec<u32>) = expected.into_iter().unzip();

    let mut x = gpu.upload(&data).unwrap();
    assert_same(&gpu.segmented_argsort(&x, segments, order).unwrap().to_vec().unwrap(), &positions);
    let (top, columns) = gpu.segmented_top_k(&x, segments, 3, order).unwrap();
    assert_same(&items(gpu, (&top, &columns), top.len()), &best);
    gpu.segmented_sort(&mut x, segments, order).unwrap();
    assert_same(&x.to_vec().unwrap(), &sorted);
}

#[impel::functor]
fn scale_of(item: Affine) -> u32 {
    item.scale
}

fn with_offsets(
    gpu: &Device,
    (lead, trail): (usize, usize),
    lengths: &[usize],
    check: impl Fn(usize, &[u32], impel::Offsets<&DeviceVec<u32>>),
) {
    let starts = starts(lead, lengths);
    check(starts[lengths.len()] as usize + trail, &starts, offsets(&gpu.upload(&starts).unwrap()));
}

fn layouts() -> Vec<((usize, usize), Vec<usize>)> {
    vec![
        ((0, 0), vec![]),
        ((0, 0), vec![0; 3]),
        ((2, 3), vec![]),
        ((0, 0), every_length()),
        ((5, 4_000), skewed()),
    ]
}

#[test]
fn folds_match_the_host_for_empty_even_and_skewed_segments() {
    for gpu in [gpu(), gpu_with_tiny_tiles()] {
        for (margins, lengths) in layouts() {
            with_offsets(&gpu, margins, &lengths, |len, starts, segments| {
                check_folds(&gpu, len, starts, segments)
            });
        }
    }
}

#[test]
fn radix_sorts_match_the_host_for_empty_even_and_skewed_segments() {
    for gpu in [gpu(), gpu_with_tiny_tiles()] {
        for (margins, lengths) in layouts() {
            with_offsets(&gpu, margins, &lengths, |len, starts, segments| {
                check_sorts(&gpu, len, starts, segments, Descending.on(scale_of), |a, b| {
                    b.scale.cmp(&a.scale)
                });
            });
        }
    }
}

#[test]
fn comparator_sorts_match_the_host_for_empty_even_and_skewed_segments() {
    let (gpu, order) = (gpu(), By(functor!(|a: Affine, b: Affine| a.scale < b.scale)));
    for (margins, lengths) in layouts() {
        with_offsets(&gpu, margins, &lengths, |len, starts, segments| {
            check_sorts(&gpu, len, starts, segments, order, |a, b| a.scale.cmp(&b.scale))
        });
    }
}

#[test]
fn rows_of_every_class_match_the_host() {
    let gpu = gpu();
    for (count, width) in
        [(0, 5), (999, 1), (3_001, 3), (500, 64), (33, 1_000), (5, 9_001), (1, 40_000)]
    {
        let starts = starts(0, &vec![width; count]);
        check_folds(&gpu, count * width, &starts, rows(width));
        // Three digits, so the long rows take an odd number of passes.
        check_sorts(
            &gpu,
            count * width,
            &starts,
            rows(width),
            Ascending.on(scale_of).bits(1..25),
            |a, b| (a.scale << 7 >> 8).cmp(&(b.scale << 7 >> 8)),
        );
    }
}

#[test]
fn floats_move_their_values_at_every_plane_width() {
    let starts = starts(0, &every_length());
    let keys = random(starts[starts.len() - 1] as usize, 5, awkward_f32);
    let mut expected: Vec<u32> = (0..keys.len() as u32).collect();
    let compare =
        |a: &u32, b: &u32| float_order(keys[*a as usize].into(), keys[*b as usize].into());
    starts
        .windows(2)
        .for_each(|range| expected[range[0] as usize..range[1] as usize].sort_by(compare));
    for gpu in gpus_of_every_plane_width() {
        let (mut x, mut values) =
            (gpu.upload(&keys).unwrap(), gpu.collect(counter(0u32, keys.len())).unwrap());
        gpu.segmented_sort_by_key(
            &mut x,
            &mut values,
            offsets(&gpu.upload(&starts).unwrap()),
            Ascending,
        )
        .unwrap();
        assert_same(&values.to_vec().unwrap(), &expected);
        assert_same(
            &bits(&x.to_vec().unwrap()),
            &expected.iter().map(|&i| keys[i as usize].to_bits()).collect::<Vec<_>>(),
        );
    }
}

proptest! {
    #![proptest_config(cases(16))]

    #[test]
    fn any_segments_match_the_host(lengths in prop::collection::vec(prop_oneof![0..3usize, 0..200usize], 0..60), lead in 0..3usize, trail in 0..3usize) {
        let gpu = gpu_with_tiny_tiles();
        with_offsets(&gpu, (lead, trail), &lengths, |len, starts, segments| {
            check_folds(&gpu, len, starts, segments);
            check_sorts(&gpu, len, starts, segments, Descending.on(scale_of), |a, b| b.scale.cmp(&a.scale));
        });
    }
}

#[test]
fn counted_items_and_offsets_need_no_wait() {
    let gpu = gpu();
    let (mut x, waits) = (gpu.collect(counter(0u32, 30_000)).unwrap(), gpu.statistics().waits);
    let (len, three) =
        (gpu.count(constant(0, 20_000), 0).unwrap(), gpu.count(constant(0, 3), 0).unwrap());
    let all_starts = gpu.upload(&[0i64, 2, 20_000, -5]).unwrap();
    let segments = offsets(all_starts.slice(..&three));
    let (mut sums, mut best, mut columns, mut order) = (
        zeros::<u32>(&gpu, 4),
        zeros::<u32>(&gpu, 3),
        zeros::<u64>(&gpu, 3),
        zeros::<u64>(&gpu, 30_000),
    );
    gpu.segmented_sort(x.slice_mut(..&len), segments, Descending).unwrap();
    gpu.segmented_reduce_into(x.slice(..&len), rows(10_000), 0, Maximum, &mut sums).unwrap();
    gpu.segmented_argsort_into(x.slice(..&len), segments, Ascending, &mut order).unwrap();
    let count = gpu
        .segmented_top_k_into(x.slice(..&len), segments, 5, Ascending, &mut best, &mut columns)
        .unwrap();
    assert_eq!(gpu.statistics().waits, waits);
    assert_same(
        &x.to_vec().unwrap(),
        &[1, 0].into_iter().chain((2..20_000).rev()).chain(20_000..30_000).collect::<Vec<_>>(),
    );
    assert_eq!(
        (sums.to_vec().unwrap(), order.to_vec().unwrap()[..3].to_vec()),
        (vec![19_999, 10_001, 0, 0], vec![1, 0, 19_997])
    );
    assert_eq!(
        (count.read().unwrap(), best.to_vec().unwrap(), columns.to_vec().unwrap()),
        (7, vec![0, 1, 2], vec![1, 0, 19_997])
    );
}

#[test]
fn bad_segments_are_errors_and_lose_no_item() {
    let gpu = gpu();
    let mut x = gpu.collect(random_permutation(30_000, 6)).unwrap();
    for starts in
        [[0, 20_000, 100, 30_000], [0, 5, 9, 30_001], [-1, 5, 9, 12], [9, 7, 5, 3], [0, 5, 0, 5]]
    {
        let starts = gpu.upload(&starts).unwrap();
        gpu.segmented_sort(&mut x, offsets(&starts), Descending).unwrap();
        assert_eq!(gpu.sync(), Err(Error::BadSegments));
        assert_eq!(
            gpu.segmented_reduce(&x, offsets(&starts), 0, Plus).unwrap().to_vec(),
            Err(Error::BadSegments)
        );
        assert_eq!(
            gpu.segmented_inclusive_scan(&x, offsets(&starts), Plus).unwrap().to_vec(),
            Err(Error::BadSegments)
        );
    }
    let ten = gpu.count(constant(0, 10), 0).unwrap();
    gpu.segmented_sort(x.slice_mut(..&ten), rows(3), Ascending).unwrap();
    assert_eq!(gpu.sync(), Err(Error::BadSegments));

    let errors = [
        gpu.segmented_sort(&mut x, rows(0), Ascending),
        gpu.segmented_sort(&mut x, rows(7), Ascending),
        gpu.segmented_sort(&mut x, offsets(counter(0, 0)), Ascending),
    ];
    assert!(
        errors.iter().all(|error| matches!(error, Err(Error::InvalidArgument(_)))),
        "{errors:?}"
    );
    assert!(matches!(
        gpu.segmented_reduce_into(&x, rows(3), 0, Plus, &mut zeros(&gpu, 9)),
        Err(Error::LengthMismatch { .. })
    ));
    gpu.sort(&mut x, Ascending).unwrap();
    assert_same(&x.to_vec().unwrap(), &(0..30_000).collect::<Vec<_>>());
}

#[test]
fn long_segments_sort_by_any_window_of_bits() {
    let (gpu, data) = (gpu(), random(20_000, 7, |x| x as u32));
    for range in [0..0, 32..32, 0..3, 24..32, 29..31, 8..32, 12..32, 9..30] {
        let (mut x, mut expected) = (gpu.upload(&data).unwrap(), data.clone());
        gpu.segmented_sort(&mut x, rows(10_000), Descending.bits(range.clone())).unwrap();
        let key = |x: &u32| std::cmp::Reverse((u64::from(*x) % (1 << range.end)) >> range.start);
        expected.chunks_mut(10_000).for_each(|row| row.sort_by_key(key));
        assert_same(&x.to_vec().unwrap(), &expected);
    }
}

#[test]
fn nested_views_fit_the_values_of_a_launch() {
    let gpu = gpu();
    let len = gpu.count(constant(0, 10_000), 0).unwrap();
    let mut keys = gpu.collect(counter(0u32, 40_000)).unwrap();
    let mut values = keys.clone();
    let starts = gpu.upload(&[0u32, 0, 10_000]).unwrap();
    let two = gpu.count(constant(0, 2), 0).unwrap();
    gpu.segmented_sort_by_key(
        keys.slice_mut(1..).step_by(2).slice(..&len),
        values.slice_mut(1..).step_by(2).slice(..&len),
        offsets(starts.slice(1..).step_by(1).slice(..&two)),
        Descending,
    )
    .unwrap();
    let sorted = |i: u32| if i % 2 == 1 && i < 20_000 { 20_000 - i } else { i };
    assert_same(&values.to_vec().unwrap(), &(0..40_000).map(sorted).collect::<Vec<_>>());
}
