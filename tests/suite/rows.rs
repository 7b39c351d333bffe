//! Rows, axes and spans: their errors, and the launches, waits and scratch that they take.

use impel::prelude::*;
use impel::{Error, Result, f16};

use crate::common::*;

/// The launches, the waits and the bytes beyond the earlier peak that `call` takes.
fn cost<R>(gpu: &Device, call: impl FnOnce() -> Result<R>) -> (u64, u64, u64) {
    let before = gpu.statistics();
    call().unwrap();
    let after = gpu.statistics();
    (
        after.launches - before.launches,
        after.waits - before.waits,
        after.peak_bytes - before.peak_bytes,
    )
}

#[test]
fn folds_along_any_axis_take_two_launches_and_little_scratch() -> Result<()> {
    const LEN: usize = 3 * 100 * 2_000;
    let shapes = [
        [1, LEN, 1],
        [LEN / 3, 3, 1],
        [3, LEN / 3, 1],
        [1, LEN / 3, 3],
        [3, 100, 2_000],
        [1, 6_000, 100],
    ];
    for shape in shapes {
        let gpu = gpu();
        let mut x = gpu.collect(constant(1u32, LEN))?;
        let mut sums = gpu.zeros::<u32>(LEN / shape[1])?;
        let mut at = gpu.zeros::<i64>(LEN / shape[1])?;
        let axis = along(&shape, 1);
        let costs = [
            cost(&gpu, || gpu.segmented_reduce_into(&x, axis, 0, Plus, &mut sums)),
            cost(&gpu, || gpu.segmented_inclusive_scan_in_place(&mut x, axis, Plus)),
            cost(&gpu, || gpu.segmented_max_element_into(&x, axis, Ascending, discard(), &mut at)),
        ];
        for (launches, waits, scratch) in costs {
            assert!(
                launches <= 2 && waits == 0 && scratch < 4 * LEN as u64 / 50,
                "{shape:?}: {costs:?}"
            );
        }
        assert_same(&sums.to_vec()?, &vec![shape[1] as u32; LEN / shape[1]]);
        assert_same(&at.to_vec()?, &vec![shape[1] as i64 - 1; LEN / shape[1]]);
    }
    Ok(())
}

#[test]
fn top_k_by_segment_takes_four_launches_and_no_copy() -> Result<()> {
    const WIDTH: usize = 250_000;
    let host = random(4 * WIDTH, 1, |bits| bits as u32);
    for k in [1, 50, 1_024] {
        let best = |row: &[u32]| {
            let mut sorted = row.to_vec();
            sorted.sort_unstable();
            sorted.into_iter().take(k)
        };
        let expected: Vec<u32> = host.chunks(WIDTH).flat_map(best).collect();
        let gpu = gpu();
        let x = gpu.upload(&host)?;
        let starts = gpu.upload(&[0, 1, 2, 3, 4].map(|row| row * WIDTH))?;
        let mut of_rows = gpu.zeros::<u32>(4 * k)?;
        let mut of_offsets = gpu.zeros::<u32>(4 * k)?;
        let none = discard::<u32>();
        let costs = [
            cost(&gpu, || {
                gpu.segmented_top_k_into(&x, rows(WIDTH), k, Ascending, &mut of_rows, none)
            }),
            cost(&gpu, || {
                gpu.segmented_top_k_into(&x, offsets(&starts), k, By(Less), &mut of_offsets, none)
            }),
            cost(&gpu, || gpu.segmented_top_k(&x, rows(WIDTH), k, Ascending)),
        ];
        for (launches, waits, scratch) in costs {
            assert!(
                launches <= 4 && waits == 0 && scratch < 16 * WIDTH as u64 / 20,
                "{k}: {costs:?}"
            );
        }
        assert_same(&of_rows.to_vec()?, &expected);
        assert_same(&of_offsets.to_vec()?, &expected);
    }
    Ok(())
}

#[test]
fn top_k_of_many_uneven_segments_takes_four_launches() -> Result<()> {
    let gpu = gpu();
    let ends = counter(0u32, 30_001).transform(functor!(|n: u32| n * 3 + n % 2));
    let mut best = gpu.zeros::<u32>(30_000)?;
    let items = counter(0u32, 90_000);
    let top = || {
        gpu.segmented_top_k_into(items, offsets(ends), 1, Descending, &mut best, discard::<u32>())
    };
    assert!(cost(&gpu, top).0 <= 4);
    assert_same(&best.to_vec()?, &Vec::from_iter((1..=30_000).map(|n| n * 3 + n % 2 - 1)));
    Ok(())
}

#[test]
fn deep_ranks_of_spans_are_found_whether_or_not_the_spans_overlap() -> Result<()> {
    let gpu = gpu();
    let host = random(60_000, 4, |bits| bits as u32 % 50_000);
    let x = gpu.upload(&host)?;
    for ranges in
        [[9_743..60_000, 0..100, 100..9_000, 7..7], [0..50_257, 5..9_005, 40..40, 3..9_500]]
    {
        let starts = gpu.upload(&ranges.clone().map(|range| range.start))?;
        let ends = gpu.upload(&ranges.clone().map(|range| range.end))?;
        let sorted = ranges.map(|range| {
            let mut pairs: Vec<(u32, u32)> = host[range].iter().copied().zip(0..).collect();
            pairs.sort_unstable();
            pairs
        });
        let pairs = |(items, at): (DeviceVec<u32>, DeviceVec<u32>)| {
            Vec::from_iter(items.to_vec().unwrap().into_iter().zip(at.to_vec().unwrap()))
        };
        for rank in [8_500, 25_000] {
            let spans = || spans(&starts, &ends);
            let nth = sorted.iter().map(|span| span.get(rank).copied().unwrap_or((0, u32::MAX)));
            let nth = Vec::from_iter(nth);
            assert_same(&pairs(gpu.segmented_nth_element(&x, spans(), rank, Ascending)?), &nth);
            assert_same(&pairs(gpu.segmented_nth_element(&x, spans(), rank, By(Less))?), &nth);
            let top =
                Vec::from_iter(sorted.iter().flat_map(|span| span.iter().take(rank).copied()));
            assert_same(&pairs(gpu.segmented_top_k(&x, spans(), rank, Ascending)?), &top);
            assert_same(&pairs(gpu.segmented_top_k(&x, spans(), rank, By(Less))?), &top);
        }
    }
    Ok(())
}

#[test]
fn deep_ranks_are_selected_with_no_copy_of_the_items() -> Result<()> {
    const LEN: usize = 1_200_000;
    const K: usize = 9_000;
    /// Writes the items and the positions of the top `K`, or else of rank `K`.
    type Select<'a> = &'a dyn Fn(&mut DeviceVec<f32>, &mut DeviceVec<u32>, bool) -> Result<()>;
    let gpu = gpu();
    // Few values, so that the position decides among thousands of ties.
    let host = random(LEN, 5, |bits| (bits % 90) as f32 - 45.0);
    let x = gpu.upload(&host)?;
    let sorted = |range: std::ops::Range<usize>| {
        let mut pairs: Vec<(f32, u32)> = host[range].iter().copied().zip(0..).collect();
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        pairs
    };
    let check = |segments: Select, ranges: &[std::ops::Range<usize>]| {
        let sorted = Vec::from_iter(ranges.iter().cloned().map(sorted));
        let nth = sorted.iter().map(|it| it.get(K).copied().unwrap_or((0.0, u32::MAX))).collect();
        let top = sorted.iter().flat_map(|it| it.iter().take(K).copied()).collect();
        for (is_top, expected) in [(false, nth), (true, top)] as [(bool, Vec<(f32, u32)>); 2] {
            let mut items = zeros(&gpu, expected.len());
            let mut positions = zeros(&gpu, expected.len());
            segments(&mut items, &mut positions, is_top)?;
            let found = items.to_vec()?.into_iter().zip(positions.to_vec()?);
            assert_same(&Vec::from_iter(found), &expected);
        }
        Ok::<(), impel::Error>(())
    };
    macro_rules! of {
        ($segments:expr) => {
            of!($segments, Descending)
        };
        ($segments:expr, $order:expr) => {
            &|items, at, is_top| match is_top {
                true => gpu.segmented_top_k_into(&x, $segments, K, $order, items, at).map(drop),
                false => gpu.segmented_nth_element_into(&x, $segments, K, $order, items, at),
            }
        };
    }
    check(of!(rows(LEN / 2)), &[0..LEN / 2, LEN / 2..LEN])?;
    let starts = gpu.upload(&[3u32, 3, 700, 1_100_001, LEN as u32])?;
    check(of!(offsets(&starts)), &[3..3, 3..700, 700..1_100_001, 1_100_001..LEN])?;
    check(of!(offsets(&starts), By(Greater)), &[3..3, 3..700, 700..1_100_001, 1_100_001..LEN])?;
    let ranges = [5..900_000, 400_000..1_000_000, 1_000_000..LEN];
    let starts = gpu.upload(&ranges.clone().map(|range| range.start))?;
    let ends = gpu.upload(&ranges.clone().map(|range| range.end))?;
    check(of!(spans(&starts, &ends)), &ranges)?;
    let beside_input = gpu.statistics().peak_bytes as usize - 4 * LEN;
    assert!(beside_input < 4 * LEN / 20 + 5 * 8 * 4 * K, "{beside_input} bytes");
    Ok(())
}

#[test]
fn deep_ranks_are_found_in_ordered_items_and_at_both_ends() -> Result<()> {
    const WIDTH: usize = 150_001;
    let organ_pipe = |i: usize| i.min(WIDTH - i);
    let patterns: [fn(usize) -> usize; 4] = [|i| i, |i| WIDTH - i, |_| 7, organ_pipe];
    let host: Vec<u32> = patterns.iter().flat_map(|f| (0..WIDTH).map(|i| f(i) as u32)).collect();
    let sort = |row: &[u32]| {
        let mut pairs: Vec<(u32, u32)> = row.iter().copied().zip(0..).collect();
        pairs.sort_unstable();
        pairs
    };
    let sorted = Vec::from_iter(host.chunks(WIDTH).map(sort));
    // Small samples take more rounds, and their brackets often miss.
    for gpu in [gpu(), gpu_with_tiny_tiles()] {
        let x = gpu.upload(&host)?;
        for rank in [9_000, 9_001, 30_011, WIDTH / 2, 111_111, WIDTH - 2, WIDTH - 1] {
            let (items, at) = gpu.segmented_nth_element(&x, rows(WIDTH), rank, By(Less))?;
            let found = Vec::from_iter(items.to_vec()?.into_iter().zip(at.to_vec()?));
            assert_eq!(found, Vec::from_iter(sorted.iter().map(|row| row[rank])), "{rank}");
        }
    }
    Ok(())
}

#[test]
fn a_deep_selection_by_no_order_ends_with_an_item_of_its_row() -> Result<()> {
    let gpu = gpu();
    let host = random(3 * 50_000, 6, |bits| bits as u32);
    let x = gpu.upload(&host)?;
    for mask in [0u32, 1, 7] {
        let erratic = By(functor!([mask: u32] |a: u32, b: u32| (a ^ b >> 3) & mask == 0));
        let (items, at) = gpu.segmented_nth_element(&x, rows(50_000), 25_000, erratic)?;
        let at_positions = host.chunks(50_000).zip(at.to_vec()?).map(|(row, at)| row[at as usize]);
        assert_eq!(items.to_vec()?, Vec::from_iter(at_positions));
    }
    Ok(())
}

#[test]
fn a_short_selection_takes_one_launch_however_wide_its_key() -> Result<()> {
    let gpu = gpu();
    let host = random(3_000, 2, |bits| [bits % 3, bits % 5, bits % 7, bits]);
    let x = gpu.upload(&host)?;
    let mut sorted = host.clone();
    sorted.sort_unstable();
    let before = gpu.statistics().launches;
    let (best, _) = gpu.top_k(&x, 40, Ascending)?;
    let median = gpu.nth_element(&x, 1_500, Ascending)?;
    assert_eq!(gpu.statistics().launches - before, 2);
    assert_same(&best.to_vec()?, &sorted[..40]);
    assert_eq!(median.read()?.unwrap().1, sorted[1_500]);
    Ok(())
}

#[test]
fn the_sum_of_a_row_of_floats_does_not_depend_on_the_other_rows_or_the_view() -> Result<()> {
    let gpu = gpu();
    for width in [100, 5_000, 50_257] {
        let x = gpu.collect(normal(0.0f32, 1.0, 5 * width, 3).cast::<f16>())?;
        let all = gpu.segmented_reduce(x.cast::<f32>(), rows(width), 0.0, Plus)?.to_vec()?;
        let wide = gpu.collect(x.slice(3 * width..4 * width).cast::<f32>())?;
        let alone = gpu.segmented_reduce(wide.step_by(1), rows(width), 0.0, Plus)?.to_vec()?;
        assert_eq!(bits(&alone), bits(&all[3..4]));
    }
    Ok(())
}

#[test]
fn a_bad_shape_is_an_error_that_writes_nothing() -> Result<()> {
    let gpu = gpu();
    let mut x = gpu.upload(&[5i32, 4, 3, 2, 1, 0])?;
    let cases = [
        (along(&[2, 4], 0), "a shape of 8 items does not match 6 items"),
        (along(&[2, 0], 1), "a shape of 0 items does not match 6 items"),
        (along(&[2, 3], 2), "a shape of 2 axes has no axis 2"),
        (along(&[], 0), "a shape of 0 axes has no axis 0"),
        (along(&[usize::MAX, 2, 3], 1), "a shape has more items than `usize` can count"),
    ];
    for (axis, message) in cases {
        let error = gpu.segmented_sort(&mut x, axis, Ascending).unwrap_err();
        assert!(matches!(&error, Error::InvalidArgument(text) if text == message), "{error}");
    }
    assert!(gpu.segmented_nth_element(&x, rows(3), 3, Ascending).is_err());
    assert!(gpu.segmented_lower_bound(&x, rows(3), &x, rows(2), Ascending).is_err());
    assert!(gpu.segmented_reduce_into(counter(0, 6), along(&[2, 3], 0), 0, Plus, &mut x).is_err());
    assert_eq!(x.to_vec()?, [5, 4, 3, 2, 1, 0]);
    Ok(())
}

#[test]
fn a_shape_may_have_no_items() -> Result<()> {
    let gpu = gpu();
    let mut none = gpu.zeros::<u32>(0)?;
    for (shape, segments) in [([2, 0, 3], 6), ([0, 4, 3], 0), ([2, 4, 0], 0)] {
        let axis = along(&shape, 1);
        assert_eq!(gpu.segmented_reduce(&none, axis, 7, Plus)?.to_vec()?, vec![7; segments]);
        assert_eq!(
            gpu.segmented_min_element(&none, axis, Ascending)?.1.to_vec()?,
            vec![u32::MAX; segments]
        );
        assert!(gpu.segmented_top_k(&none, axis, 2, Ascending)?.1.is_empty());
        gpu.segmented_sort(&mut none, axis, Ascending)?;
        gpu.segmented_inclusive_scan_in_place(&mut none, axis, Plus)?;
    }
    gpu.sync()
}

#[test]
fn a_count_that_does_not_match_the_shape_is_an_error_at_the_wait() -> Result<()> {
    let gpu = gpu();
    let x = gpu.collect(counter(0u32, 12))?;
    for (len, matches) in [(6, true), (3, false), (7, false), (12, false)] {
        let len = gpu.scalar(len)?;
        let mut sums = gpu.zeros::<u32>(3)?;
        gpu.segmented_reduce_into(x.slice(..&len), along(&[2, 3], 0), 0, Plus, &mut sums)?;
        match matches {
            true => assert_eq!(sums.to_vec()?, [3, 5, 7]),
            false => assert!(matches!(sums.to_vec(), Err(Error::BadSegments))),
        }
    }
    gpu.sync()
}

/// The counts have a whole slab and a part, two and a part, and three. The last shape has empty segments.
#[test]
fn a_count_that_does_not_match_the_shape_writes_nothing() -> Result<()> {
    let gpu = gpu();
    for shape @ [_, height, width] in
        [[2, 3, 1], [2, 3, 2], [2, 20_000, 1], [2, 700, 19], [2, 0, 3]]
    {
        let slab = height.max(2) * width;
        let segments = 2 * width;
        let axis = along(&shape, 1);
        let one_each = along(&[2, 1, width], 1);
        let host = random(3 * slab, 5, |bits| bits as u32 >> 16);
        for len in [slab + 1, 2 * slab + 1, 3 * slab] {
            let count = gpu.scalar(len as u32)?;
            let x = gpu.upload(&host)?;
            let items = x.slice(..&count);
            let firsts = x.slice(..segments);
            let check =
                |name: &str, room: usize, call: &dyn Fn(&mut DeviceVec<u32>) -> Result<()>| {
                    let mut out = gpu.upload(&host[..room]).unwrap();
                    call(&mut out).unwrap();
                    assert_eq!(gpu.sync(), Err(Error::BadSegments), "{name} of {len} in {shape:?}");
                    // An empty segment has no weight to draw by, whatever the count.
                    if name == "draw" && height == 0 {
                        assert_eq!(gpu.sync(), Err(Error::OutOfDomain));
                    }
                    assert!(
                        out.to_vec().unwrap() == host[..room],
                        "{name} of {len} in {shape:?} wrote"
                    );
                };
            let all = host.len();
            check("reduce", segments, &|out| gpu.segmented_reduce_into(items, axis, 0, Plus, out));
            check("scan", all, &|out| gpu.segmented_inclusive_scan_into(items, axis, Plus, out));
            check("scan in place", all, &|out| {
                gpu.segmented_exclusive_scan_in_place(out.slice_mut(..&count), axis, 0, Plus)
            });
            check("sort", all, &|out| gpu.segmented_sort(out.slice_mut(..&count), axis, Ascending));
            check("argsort", all, &|out| gpu.segmented_argsort_into(items, axis, Ascending, out));
            check("arg-max", segments, &|out| {
                gpu.segmented_max_element_into(items, axis, Ascending, discard(), out)
            });
            check("top-k", all, &|out| {
                gpu.segmented_top_k_into(items, axis, 2, Ascending, discard(), out).map(drop)
            });
            check("rank", segments, &|out| {
                gpu.segmented_nth_element_into(items, axis, height / 2, Ascending, discard(), out)
            });
            check("search", all, &|out| {
                gpu.segmented_lower_bound_into(items, axis, items, axis, Ascending, out)
            });
            check("search in it", segments, &|out| {
                gpu.segmented_lower_bound_into(items, axis, firsts, one_each, Ascending, out)
            });
            check("search for it", all, &|out| {
                gpu.segmented_upper_bound_into(firsts, one_each, items, axis, Ascending, out)
            });
            check("draw", 2 * segments, &|out| {
                gpu.segmented_sample_weighted_into(items, axis, 2, 7, out)
            });
        }
    }
    Ok(())
}

#[test]
fn bad_spans_are_an_error_at_the_wait_and_lose_no_item() -> Result<()> {
    let gpu = gpu();
    // Two that overlap, one that ends before it starts, and two that leave the items.
    for (starts, ends) in [([0, 2], [4, 6]), ([0, 5], [2, 3]), ([0, 4], [2, 7]), ([-1, 4], [2, 6])]
    {
        let mut x = gpu.upload(&[5i32, 4, 3, 2, 1, 0])?;
        let starts = gpu.upload(&starts)?;
        let ends = gpu.upload(&ends)?;
        gpu.segmented_sort(&mut x, spans(&starts, &ends), Ascending)?;
        assert!(matches!(gpu.sync(), Err(Error::BadSegments)));
        assert_eq!(gpu.sorted(&x, Ascending)?.to_vec()?, [0, 1, 2, 3, 4, 5]);
    }
    let past_the_end = spans(constant(4u32, 1), constant(7u32, 1));
    let sums = gpu.segmented_reduce(counter(0u32, 6), past_the_end, 0, Plus)?;
    assert!(matches!(sums.to_vec(), Err(Error::BadSegments)));
    Ok(())
}

#[test]
fn draws_follow_the_weights_of_their_own_segment() -> Result<()> {
    let gpu = gpu();
    // The segments' scales are far apart, and the last has a weight that counts as zero.
    let weights = gpu.upload(&[1e30f32, 0.0, 3e30, 3e-30, 1e-30, 0.0, 1e-12, 0.0, 1.0])?;
    let drawn = gpu.segmented_sample_weighted(&weights, rows(3), 4_000, 5)?.to_vec()?;
    for (drawn, expected) in
        drawn.chunks(4_000).zip([[1_000, 0, 3_000], [3_000, 1_000, 0], [0, 0, 4_000]])
    {
        for (position, expected) in (0..).zip(expected) {
            let count = drawn.iter().filter(|&&it| it == position).count();
            assert!(count.abs_diff(expected) <= expected / 8, "{count} draws for {expected}");
        }
    }
    for bad in [[1.0f32, 1.0, 0.0, 0.0], [1.0, -1.0, 1.0, 1.0], [1.0, 1.0, f32::NAN, 1.0]] {
        let drawn = gpu.segmented_sample_weighted(&gpu.upload(&bad)?, rows(2), 1, 5)?;
        assert!(matches!(drawn.to_vec(), Err(Error::OutOfDomain)));
    }
    Ok(())
}

#[test]
fn a_top_k_along_an_axis_is_cut_to_a_short_output() -> Result<()> {
    let gpu = gpu();
    let mut best = gpu.zeros::<u32>(4)?;
    let columns = along(&[4, 3], 0);
    let count = gpu.segmented_top_k_into(
        counter(0u32, 12),
        columns,
        2,
        Descending,
        &mut best,
        discard::<u32>(),
    )?;
    assert_eq!((count.read()?, best.to_vec()?), (6, vec![9, 10, 11, 6]));
    Ok(())
}
