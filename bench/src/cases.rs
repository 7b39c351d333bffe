//! Impel's side of each case, through its public API.

use impel::prelude::*;

use crate::data::{
    ALL, Timing, checksum, clear, measure, measure_full_output, random, random_u64, sorted,
};
use crate::keys::{self, draw};
use crate::{Result, segments, sorts};

/// Times a case with this many items.
type Case = fn(&Device, usize) -> Result<Timing>;

pub const CASES: &[(&str, Case)] = &[
    ("copy", copy),
    ("fusion", fusion),
    ("reduce", reduce),
    ("scan", scan),
    ("copy_if", copy_if),
    ("unique", unique),
    ("reduce_by_key", reduce_by_key),
    ("sort", |gpu, len| sorts::masked(gpu, len, ALL)),
    ("sort_pairs", |gpu, len| sorts::pairs(gpu, random(gpu, len, 1, ALL)?)),
    ("sort_u64", |gpu, len| sorts::keys(gpu, gpu.collect(random_u64(len, 1))?)),
    ("sort_u64_pairs", |gpu, len| sorts::pairs(gpu, gpu.collect(random_u64(len, 1))?)),
    ("sort_narrow", |gpu, len| sorts::masked(gpu, len, 0xFFFF)),
    ("sort_comparator", sorts::by_comparator),
    ("sort_sorted", sorts::already_sorted),
    ("sort_reversed", sorts::reversed),
    ("sort_equal", |gpu, len| sorts::masked(gpu, len, 0)),
    ("sort_few", |gpu, len| sorts::masked(gpu, len, 0x0101_0101)),
    ("sort_zipf", |gpu, len| sorts::keys(gpu, draw(gpu, len, keys::zipf)?)),
    ("sort_normal", |gpu, len| sorts::keys(gpu, draw(gpu, len, keys::coarse_normal)?)),
    ("argsort_normal", |gpu, len| sorts::argsort(gpu, draw(gpu, len, keys::fine_normal)?)),
    ("sort_morton", |gpu, len| sorts::pairs(gpu, draw(gpu, len, keys::morton)?)),
    ("sort_timestamps", |gpu, len| sorts::keys(gpu, draw(gpu, len, keys::timestamp)?)),
    ("sort_tile_depth", |gpu, len| sorts::pairs(gpu, draw(gpu, len, keys::tile_depth)?)),
    ("sort_crowded_bucket", |gpu, len| sorts::keys(gpu, draw(gpu, len, keys::crowded_bucket)?)),
    ("sort_crowded_bins", |gpu, len| sorts::keys(gpu, draw(gpu, len, keys::crowded_bins)?)),
    ("sort_correlated", |gpu, len| sorts::keys(gpu, draw(gpu, len, keys::correlated)?)),
    ("sort_uneven", |gpu, len| sorts::masked(gpu, len / 3 * 2 + 1, ALL)),
    ("merge", merge),
    ("set_intersection", set_intersection),
    ("segmented_64", |gpu, len| segments::sort_rows(gpu, len, 64)),
    ("segmented_256", |gpu, len| segments::sort_rows(gpu, len, 256)),
    ("segmented_1024", |gpu, len| segments::sort_rows(gpu, len, 1024)),
    ("segmented_4096", |gpu, len| segments::sort_rows(gpu, len, 4096)),
    ("segmented_8192", |gpu, len| segments::sort_rows(gpu, len, 8192)),
    ("segmented_even", |gpu, len| segments::sort_pairs(gpu, segments::even(gpu, len / 256, 20)?)),
    ("segmented_skewed", |gpu, len| segments::sort_pairs(gpu, segments::skewed(gpu, len / 256)?)),
    ("segmented_reduce_even", |gpu, len| {
        segments::reduce(gpu, segments::even(gpu, len / 256, 20)?)
    }),
    ("segmented_reduce_skewed", |gpu, len| {
        segments::reduce(gpu, segments::skewed(gpu, len / 256)?)
    }),
    ("top_k", top_k),
    ("histogram_8", |gpu, len| histogram(gpu, len, 8, ALL)),
    ("histogram_8_one_bin", |gpu, len| histogram(gpu, len, 8, 0)),
    ("histogram_16", |gpu, len| histogram(gpu, len, 16, ALL)),
    ("histogram_16_one_bin", |gpu, len| histogram(gpu, len, 16, 0)),
    ("index_12", |gpu, len| index(gpu, 1 << 12, len)),
    ("index_20", |gpu, len| index(gpu, 1 << 20, len)),
    ("index_24", |gpu, len| index(gpu, 1 << 24, len)),
    ("index_28", |gpu, len| index(gpu, len, len)),
    ("lower_bound", |gpu, len| lower_bound(gpu, len, random(gpu, len / 4, 2, ALL)?)),
    ("lower_bound_sorted", |gpu, len| {
        lower_bound(gpu, len, sorted(gpu, random(gpu, len / 4, 2, ALL)?)?)
    }),
    ("upload", upload),
    ("download", download),
    ("sort_10", |gpu, _| sorts::masked(gpu, 1 << 10, ALL)),
    ("sort_16", |gpu, _| sorts::masked(gpu, 1 << 16, ALL)),
    ("sort_20", |gpu, _| sorts::masked(gpu, 1 << 20, ALL)),
];

fn copy(gpu: &Device, len: usize) -> Result<Timing> {
    let keys = random(gpu, len, 1, ALL)?;
    measure_full_output(gpu, &keys, |out| gpu.copy(&keys, out))
}

/// The peer is the same kernel, written by hand.
fn fusion(gpu: &Device, len: usize) -> Result<Timing> {
    let a = random(gpu, len, 1, ALL)?;
    let b = random(gpu, len, 2, ALL)?;
    let factor = 3u32;
    let chain = ((&a).rev().transform(functor!([factor: u32] |x: u32| x * factor)), &b)
        .transform(Plus)
        .enumerate()
        .transform(functor!(|i: u32, x: u32| i ^ x));
    measure_full_output(gpu, &a, |out| gpu.copy(&chain, out))
}

fn reduce(gpu: &Device, len: usize) -> Result<Timing> {
    let keys = random(gpu, len, 1, ALL)?;
    measure(gpu, (), |()| Ok(()), |()| gpu.reduce(&keys, 0, Plus), |(), sum| Ok(sum.read()?.into()))
}

fn scan(gpu: &Device, len: usize) -> Result<Timing> {
    let keys = random(gpu, len, 1, ALL)?;
    measure_full_output(gpu, &keys, |out| gpu.inclusive_scan_into(&keys, Plus, out))
}

/// Times a call that writes a counted prefix of an output vector as long as `like`.
fn measure_counted_output(
    gpu: &Device,
    like: &DeviceVec<u32>,
    run: impl Fn(&mut DeviceVec<u32>) -> impel::Result<Count>,
) -> Result<Timing> {
    measure(
        gpu,
        like.try_clone()?,
        |out| clear(gpu, out),
        run,
        |out, count| checksum(gpu, out.slice(..&count)),
    )
}

fn copy_if(gpu: &Device, len: usize) -> Result<Timing> {
    let keys = random(gpu, len, 1, ALL)?;
    measure_counted_output(gpu, &keys, |out| {
        gpu.copy_if_into(&keys, functor!(|x: u32| x & 1 == 1), out)
    })
}

fn unique(gpu: &Device, len: usize) -> Result<Timing> {
    let keys = sorted(gpu, random(gpu, len, 1, len as u32 / 8 - 1)?)?;
    measure_counted_output(gpu, &keys, |out| gpu.unique_into(&keys, out))
}

fn sorted_halves(gpu: &Device, len: usize) -> Result<[DeviceVec<u32>; 2]> {
    Ok([sorted(gpu, random(gpu, len / 2, 1, ALL)?)?, sorted(gpu, random(gpu, len / 2, 2, ALL)?)?])
}

fn merge(gpu: &Device, len: usize) -> Result<Timing> {
    let [a, b] = sorted_halves(gpu, len)?;
    measure_full_output(gpu, &random(gpu, len, 1, 0)?, |out| gpu.merge_into(&a, &b, Ascending, out))
}

fn set_intersection(gpu: &Device, len: usize) -> Result<Timing> {
    let [a, b] = sorted_halves(gpu, len)?;
    measure_counted_output(gpu, &a, |out| gpu.set_intersection_into(&a, &b, Ascending, out))
}

fn top_k(gpu: &Device, len: usize) -> Result<Timing> {
    let keys = random(gpu, len, 1, ALL)?;
    measure(
        gpu,
        (),
        |()| Ok(()),
        |()| gpu.top_k(&keys, 100, Ascending),
        |(), (best, _)| checksum(gpu, &best),
    )
}

fn histogram(gpu: &Device, len: usize, log_bins: u32, mask: u32) -> Result<Timing> {
    let keys = random(gpu, len, 1, mask >> 8)?;
    let bins = even_bins(..1 << 24, 1 << log_bins);
    measure_full_output(gpu, &random(gpu, 1 << log_bins, 1, 0)?, |out| {
        gpu.histogram_into(&keys, bins, out)
    })
}

fn reduce_by_key(gpu: &Device, len: usize) -> Result<Timing> {
    let keys = sorted(gpu, random(gpu, len, 1, len as u32 / 8 - 1)?)?;
    let values = random(gpu, len, 2, ALL)?;
    measure(
        gpu,
        (keys.try_clone()?, values.try_clone()?),
        |(runs, sums)| clear(gpu, runs).and(clear(gpu, sums)),
        |(runs, sums)| gpu.reduce_by_key_into(&keys, &values, Plus, runs, sums),
        |(runs, sums), count| {
            Ok(checksum(gpu, runs.slice(..&count))? ^ checksum(gpu, sums.slice(..&count))?)
        },
    )
}

fn lower_bound(gpu: &Device, len: usize, needles: DeviceVec<u32>) -> Result<Timing> {
    let keys = sorted(gpu, random(gpu, len, 1, ALL)?)?;
    measure_full_output(gpu, &needles, |out| gpu.lower_bound_into(&keys, &needles, Ascending, out))
}

fn index(gpu: &Device, keys: usize, len: usize) -> Result<Timing> {
    let index = gpu.search_index(&sorted(gpu, random(gpu, keys, 1, ALL)?)?, Ascending)?;
    let needles = random(gpu, len / 4, 2, ALL)?;
    measure_full_output(gpu, &needles, |out| gpu.copy(index.lower_bound(&needles), out))
}

fn upload(gpu: &Device, len: usize) -> Result<Timing> {
    let keys = random(gpu, len, 1, ALL)?;
    let host = keys.to_vec()?;
    measure_full_output(gpu, &keys, |out| out.write_from(&host))
}

fn download(gpu: &Device, len: usize) -> Result<Timing> {
    let keys = random(gpu, len, 1, ALL)?;
    let reset = |host: &mut Vec<u32>| {
        host.fill(0);
        Ok(())
    };
    measure(
        gpu,
        vec![0; len],
        reset,
        |host| keys.read_into(host),
        |host, ()| checksum(gpu, &gpu.upload(host)?),
    )
}
