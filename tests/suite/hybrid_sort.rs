//! The hybrid sort, and the sort by bins that ends it.

use impel::__private::Row;
use impel::Result;
use impel::prelude::*;

use crate::common::*;
use crate::sort::check;

const LEN: usize = 60_000;

/// A device on which a short sort may be hybrid, and one that also takes buckets which do not suit it.
fn gpus() -> [Device; 2] {
    let choosy = with_gpu_kernels(gpu()).retuned(|tuning| {
        tuning.few_launches_len = 0;
        tuning.hybrid_work = 0;
        tuning.hybrid_digits = 4;
        tuning.sample_stride = 4;
    });
    let lenient = choosy.clone().retuned(|tuning| {
        tuning.bucket_fill = 1e6;
        tuning.crowding_tolerance = 1e6;
        tuning.least_giant_samples = LEN;
    });
    [choosy, lenient]
}

/// Keys whose bins are crowded in each way, below the bits of `top`.
fn crowded(len: usize, top: impl Fn(u64) -> u64) -> Vec<Vec<u64>> {
    let lows: [fn(u64) -> u64; 7] = [
        |x| x >> 16,
        |_| 7,
        |x| (x >> 20) % 3 * 0x1234_5678_9abc,
        |x| (x >> 20) % 300 * 0x12_3456_789a,
        // Clusters within clusters, which take a second round, a third, and then more than there are.
        |x| ((x >> 20) % 2) << 47 | x >> 40,
        |x| ((x >> 20) % 2) << 47 | ((x >> 21) % 2) << 36 | ((x >> 22) % 5) << 16,
        |x| ((x >> 20) % 2) << 47 | ((x >> 21) % 2) << 24 | x >> 56,
    ];
    lows.iter().map(|low| random(len, 1, |x| top(x) << 48 | low(x))).collect()
}

#[test]
fn buckets_of_every_size_and_crowding_are_sorted_stably() {
    let tops: [fn(u64) -> u64; 4] = [
        |x| x & 0xffff,
        |x| (x % 400) * 163,
        |x| (x % 9) * 7_001,
        |x| if x % 5 == 0 { 0x8000 } else { x >> 3 & 0xffff },
    ];
    for gpu in gpus() {
        for data in tops.iter().flat_map(|top| crowded(LEN, top)) {
            check(&gpu, &data, Ascending, u64::cmp, |x| x);
            let halves: Vec<u32> = data.iter().map(|&x| (x >> 32) as u32 ^ x as u32 & 3).collect();
            check(&gpu, &halves, Descending, |a, b| b.cmp(a), |x| x);
        }
    }
}

#[test]
fn buckets_too_large_for_a_tile_are_sorted_by_radix() {
    let [_, lenient] = gpus();
    let gpu = lenient.retuned(|tuning| {
        let tiny = Row { units: 64, items: 1, words: 4, residents: 1, ahead: 1 };
        tuning.bucket_sort = tiny;
        tuning.wide_bucket_sort = tiny;
        tuning.short_sort = tiny;
        tuning.sort = tiny;
    });
    for data in crowded(LEN, |x| (x % 400) * 163) {
        check(&gpu, &data, Ascending, u64::cmp, |x| x);
    }
}

#[test]
fn any_number_of_top_digits_can_make_the_buckets() {
    for gpu in gpus() {
        for constant_digits in 0..5 {
            for sparse_digits in 0..3 {
                let key = |x: u64| {
                    let thinned = (0..sparse_digits).fold(x, |x, n| x & !(0xfe << (56 - 8 * n)));
                    thinned >> (8 * constant_digits)
                };
                let data = random(LEN, 2, key);
                check(&gpu, &data, Ascending, u64::cmp, |x| x);
                let bits = |x: &u64| x << 5 >> 8;
                check(&gpu, &data, Ascending.bits(3..59), |a, b| bits(a).cmp(&bits(b)), |x| x);
            }
        }
    }
}

#[test]
fn floats_are_bucketed_by_their_distribution_and_keep_their_bits() -> Result<()> {
    let order = |a: &f32, b: &f32| float_order((*a).into(), (*b).into());
    for gpu in gpus() {
        let bell = gpu.collect(normal(0.0f32, 1.0, LEN, 3))?.to_vec()?;
        let steps = bell.iter().map(|x| (x * 300.0).round() / 300.0).collect();
        let mut specials = bell.clone();
        specials[..400].copy_from_slice(&random(400, 4, awkward_f32));
        for data in [bell, steps, specials] {
            check(&gpu, &data, Ascending, order, f32::to_bits);
            check(&gpu, &data, Descending, |a, b| order(b, a), f32::to_bits);
        }
    }
    Ok(())
}

#[test]
fn rows_and_segments_of_crowded_keys_are_sorted_stably() -> Result<()> {
    let gpu = gpu().retuned(|tuning| tuning.binned_segments_len = 0);
    for width in [130, 300, 1_000, 3_000, 8_192] {
        let host = crowded(width, |_| 0).concat();
        let mut expected: Vec<(u64, u32)> =
            host.iter().copied().zip((0..width as u32).cycle()).collect();
        expected.chunks_mut(width).for_each(<[_]>::sort_unstable);
        let (keys, positions): (Vec<u64>, Vec<u32>) = expected.into_iter().unzip();
        let mut x = gpu.upload(&host)?;
        assert_same(&gpu.segmented_argsort(&x, rows(width), Ascending)?.to_vec()?, &positions);
        let starts = counter(0u32, 8).transform(functor!([width: usize] |n: u32| n * width as u32));
        assert_same(&gpu.segmented_argsort(&x, offsets(&starts), Ascending)?.to_vec()?, &positions);
        gpu.segmented_sort(&mut x, offsets(&starts), Ascending)?;
        assert_same(&x.to_vec()?, &keys);
    }
    Ok(())
}

#[test]
fn one_other_key_anywhere_in_a_bin_of_ties_is_found() -> Result<()> {
    let gpu = with_gpu_kernels(gpu()).retuned(|tuning| tuning.binned_segments_len = 0);
    for width in [130, 1_000] {
        // Two outliers widen each row's range, so that all its other keys share a bin.
        let key = |row: usize, column: usize| match column {
            _ if column == row => (1 << 30) + 5 + 2 * (row as u32 % 2),
            _ if column == (row + 1) % width => 0,
            _ if column == (row + 2) % width => u32::MAX,
            _ => (1 << 30) + 6,
        };
        let mut host: Vec<u32> = (0..width * width).map(|i| key(i / width, i % width)).collect();
        let mut x = gpu.upload(&host)?;
        let starts =
            counter(0u32, width + 1).transform(functor!([width: usize] |n: u32| n * width as u32));
        gpu.segmented_sort(&mut x, offsets(starts), Ascending)?;
        host.chunks_mut(width).for_each(<[_]>::sort_unstable);
        assert_same(&x.to_vec()?, &host);
    }
    Ok(())
}

/// Only in buckets are plain keys examined several rows at a time. A tile has a few buckets, each in one bin.
#[test]
fn one_other_key_anywhere_in_a_tile_of_buckets_of_ties_is_found() -> Result<()> {
    const BUCKET_LEN: u32 = 200;
    let [_, lenient] = gpus();
    let row = Row { units: 64, items: 16, words: 16, residents: 1, ahead: 0 };
    let gpu = lenient.retuned(|tuning| tuning.bucket_sort = row);
    let key = |i: u32| {
        let bucket = i / BUCKET_LEN;
        let is_other = bucket.is_multiple_of(7) && i % BUCKET_LEN == bucket * 37 % BUCKET_LEN;
        let low_digits = (bucket * 7_919) % 0xffff + 1;
        ((bucket * 109) << 16) + low_digits - u32::from(is_other)
    };
    let mut host: Vec<u32> = (0..600 * BUCKET_LEN).map(key).collect();
    let mut x = gpu.upload(&host)?;
    gpu.sort(&mut x, Ascending)?;
    host.sort_unstable();
    assert_same(&x.to_vec()?, &host);
    Ok(())
}

#[test]
fn keys_wider_than_a_survey_takes_are_sorted() -> Result<()> {
    let [gpu, _] = gpus();
    // Two digits make the buckets, or six do, or only digits that the survey does not see differ.
    for constant_words in [0, 1, 8] {
        let word = |x: u64, n: u32| (x.rotate_left(7 * n) % 0xffff_fff1) as u32;
        let key =
            |x| std::array::from_fn(|n| if n < constant_words { 5 } else { word(x, n as u32) });
        let mut host: Vec<[u32; 9]> = random(LEN / 4, 5, key);
        let mut keys = gpu.upload(&host)?;
        gpu.sort(&mut keys, Ascending)?;
        host.sort();
        assert_same(&keys.to_vec()?, &host);
    }
    Ok(())
}

#[test]
fn a_counted_sort_launches_for_its_count() -> Result<()> {
    const ROOM: usize = 1 << 22;
    let [gpu, _] = gpus();
    let gpu = gpu.retuned(|tuning| {
        tuning.most_idle_cubes = 100;
        tuning.bucket_windows = 1;
    });
    let mut host = random(LEN, 6, |x| x as u32);
    let mut x = gpu.zeros::<u32>(ROOM)?;
    x.write_at(0, &host)?;
    let live = gpu.scalar(LEN as u32 - 1)?;
    let ((), profile) = gpu.profile(|gpu| gpu.sort(x.slice_mut(..&live), Ascending))?;
    host[..LEN - 1].sort_unstable();
    assert_same(&items(&gpu, x.slice(..LEN), LEN), &host);

    let buckets = profile.kernels.iter().find(|kernel| kernel.name == "bucket_sort").unwrap();
    let shape = gpu.tuning().bucket_sort(1, 1, false).unwrap();
    assert!(buckets.cubes < ROOM / shape.tile() as usize, "{profile}");
    Ok(())
}
