//! The CPU device beside rayon, on the same threads.

use impel::prelude::*;
use rayon::prelude::*;

use crate::Result;
use crate::data::{ALL, HEADER, Timing, checksum, measure, measure_full_output, random, sorted};

const LEN: usize = 1 << 24;

/// Times Impel and then its peer.
type Case = fn(&Device) -> Result<[Timing; 2]>;

const CASES: &[(&str, Case)] = &[
    ("sort", |gpu| sort(gpu, LEN)),
    ("sort_pairs", sort_pairs),
    ("argsort_f32", argsort),
    ("sort_comparator", sort_comparator),
    ("transform_reduce", |gpu| transform_reduce(gpu, LEN)),
    ("transform", |gpu| transform(gpu, LEN)),
    ("scan", |gpu| scan(gpu, LEN)),
    ("copy_if", |gpu| copy_if(gpu, LEN)),
    ("index", index),
    ("sort_1000", |gpu| sort(gpu, 1000)),
    ("transform_reduce_1000", |gpu| transform_reduce(gpu, 1000)),
    ("transform_1000", |gpu| transform(gpu, 1000)),
    ("scan_1000", |gpu| scan(gpu, 1000)),
    ("copy_if_1000", |gpu| copy_if(gpu, 1000)),
];

/// Runs the cases with these `names`, or else all.
pub fn run(names: &[String]) -> Result<()> {
    if let Some(unknown) = names.iter().find(|name| CASES.iter().all(|case| case.0 != *name)) {
        return Err(format!("there is no case `{unknown}`").into());
    }
    let info = Device::list().into_iter().find(|info| info.backend() == "cpu");
    let gpu = info.ok_or("there is no CPU device")?.open()?;
    eprintln!("{} with {} threads", gpu.name(), rayon::current_num_threads());
    println!("{HEADER}");
    for (name, case) in
        CASES.iter().filter(|case| names.is_empty() || names.contains(&case.0.into()))
    {
        let [ours, theirs] = case(&gpu)?;
        ours.report(name, &theirs)?;
    }
    Ok(())
}

/// Times `run` of a copy of `items`, and takes the checksum of each `result` of that copy.
fn on_host<T: Copy>(
    gpu: &Device,
    items: &[T],
    run: impl Fn(&mut Vec<T>),
    result: impl Fn(&T) -> u32,
) -> Result<Timing> {
    let reset = |state: &mut Vec<T>| {
        state.clear();
        state.extend_from_slice(items);
        Ok(())
    };
    let check = |state: &Vec<T>, ()| {
        checksum(gpu, &gpu.upload(&state.iter().map(&result).collect::<Vec<_>>())?)
    };
    let run = |state: &mut Vec<T>| {
        run(state);
        Ok(())
    };
    measure(gpu, Vec::new(), reset, run, check)
}

/// Times `run` of a copy of `keys`.
fn in_place(
    gpu: &Device,
    keys: &DeviceVec<u32>,
    run: impl Fn(&mut DeviceVec<u32>) -> impel::Result<()>,
) -> Result<Timing> {
    measure(
        gpu,
        keys.try_clone()?,
        |state| gpu.copy(keys, state),
        run,
        |state, ()| checksum(gpu, state),
    )
}

fn sort(gpu: &Device, len: usize) -> Result<[Timing; 2]> {
    let keys = random(gpu, len, 1, ALL)?;
    Ok([
        in_place(gpu, &keys, |keys| gpu.sort(keys, Ascending))?,
        on_host(gpu, &keys.to_vec()?, |keys| keys.par_sort_unstable(), |&key| key)?,
    ])
}

fn sort_pairs(gpu: &Device) -> Result<[Timing; 2]> {
    let keys = random(gpu, LEN, 1, ALL)?;
    let values = gpu.collect(counter(0u32, LEN))?;
    let ours = measure(
        gpu,
        (keys.try_clone()?, values.try_clone()?),
        |state| gpu.copy((&keys, &values), (&mut state.0, &mut state.1)),
        |state| gpu.sort_by_key(&mut state.0, &mut state.1, Ascending),
        |state, ()| checksum(gpu, &state.1),
    )?;
    let pairs: Vec<(u32, u32)> = keys.to_vec()?.into_iter().zip(0..).collect();
    Ok([ours, on_host(gpu, &pairs, |pairs| pairs.par_sort_by_key(|pair| pair.0), |pair| pair.1)?])
}

/// The peer sorts pairs of a key's ordered bits and its position, which is faster than sorting positions.
fn argsort(gpu: &Device) -> Result<[Timing; 2]> {
    let keys = gpu.collect(normal(0.0f32, 1.0, LEN, 1))?;
    let on_the_host = keys.to_vec()?;
    let ordered_bits = |key: f32| {
        let bits = (key + 0.0).to_bits();
        bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
    };
    let number_and_sort = |pairs: &mut Vec<(u32, u32)>| {
        let numbered = on_the_host.par_iter().enumerate();
        numbered
            .map(|(position, &key)| (ordered_bits(key), position as u32))
            .collect_into_vec(pairs);
        pairs.par_sort_by_key(|pair| pair.0);
    };
    Ok([
        measure_full_output(gpu, &gpu.zeros(LEN)?, |out| gpu.argsort_into(&keys, Ascending, out))?,
        on_host(gpu, &[], number_and_sort, |pair| pair.1)?,
    ])
}

fn sort_comparator(gpu: &Device) -> Result<[Timing; 2]> {
    let keys = random(gpu, LEN, 1, ALL)?;
    Ok([
        in_place(gpu, &keys, |keys| gpu.sort(keys, By(functor!(|a: u32, b: u32| a > b))))?,
        on_host(gpu, &keys.to_vec()?, |keys| keys.par_sort_by(|a, b| b.cmp(a)), |&key| key)?,
    ])
}

#[impel::functor]
fn square_plus_one(x: u32) -> u32 {
    x * x + 1
}

/// The peers' [`square_plus_one`], which the compiler can inline and vectorise.
fn peer_square_plus_one(x: u32) -> u32 {
    x.wrapping_mul(x).wrapping_add(1)
}

fn transform_reduce(gpu: &Device, len: usize) -> Result<[Timing; 2]> {
    let items = random(gpu, len, 1, ALL)?;
    let on_the_host = items.to_vec()?;
    let time = |sum: &dyn Fn() -> impel::Result<u32>| {
        measure(gpu, (), |()| Ok(()), |()| sum(), |(), sum| Ok(sum.into()))
    };
    let terms = || on_the_host.par_iter().map(|&x| peer_square_plus_one(x));
    Ok([
        time(&|| gpu.reduce(items.transform(square_plus_one), 0, Plus)?.read())?,
        time(&|| Ok(terms().reduce(|| 0, u32::wrapping_add)))?,
    ])
}

fn transform(gpu: &Device, len: usize) -> Result<[Timing; 2]> {
    let items = random(gpu, len, 1, ALL)?;
    let on_the_host = items.to_vec()?;
    let by_rayon = |out: &mut Vec<u32>| {
        out.par_iter_mut().zip(&on_the_host).for_each(|(out, &x)| *out = peer_square_plus_one(x));
    };
    Ok([
        measure_full_output(gpu, &items, |out| gpu.copy(items.transform(square_plus_one), out))?,
        on_host(gpu, &vec![0; len], by_rayon, |&item| item)?,
    ])
}

fn scan(gpu: &Device, len: usize) -> Result<[Timing; 2]> {
    let items = random(gpu, len, 1, ALL)?;
    let on_the_host = items.to_vec()?;
    let by_loop = |out: &mut Vec<u32>| {
        let mut sum = 0u32;
        for (out, &item) in out.iter_mut().zip(&on_the_host) {
            sum = sum.wrapping_add(item);
            *out = sum;
        }
    };
    Ok([
        measure_full_output(gpu, &items, |out| gpu.inclusive_scan_into(&items, Plus, out))?,
        on_host(gpu, &vec![0; len], by_loop, |&item| item)?,
    ])
}

/// Both sides allocate their results.
fn copy_if(gpu: &Device, len: usize) -> Result<[Timing; 2]> {
    let items = random(gpu, len, 1, ALL)?;
    let on_the_host = items.to_vec()?;
    let by_impel = |(): &mut ()| gpu.copy_if(&items, functor!(|x: u32| x & 1 == 0));
    let by_rayon = |(): &mut ()| {
        Ok(on_the_host.par_iter().copied().filter(|x| x & 1 == 0).collect::<Vec<_>>())
    };
    Ok([
        measure(gpu, (), |()| Ok(()), by_impel, |(), kept| checksum(gpu, &kept))?,
        measure(gpu, (), |()| Ok(()), by_rayon, |(), kept| checksum(gpu, &gpu.upload(&kept)?))?,
    ])
}

/// 2^22 needles in 2^24 keys.
fn index(gpu: &Device) -> Result<[Timing; 2]> {
    let keys = sorted(gpu, random(gpu, LEN, 1, ALL)?)?;
    let needles = random(gpu, 1 << 22, 2, ALL)?;
    let index = gpu.search_index(&keys, Ascending)?;
    let [keys, host_needles] = [keys.to_vec()?, needles.to_vec()?];
    let by_rayon = |out: &mut Vec<u32>| {
        let rank = |needle: &u32| keys.partition_point(|key| key < needle) as u32;
        host_needles.par_iter().map(rank).collect_into_vec(out);
    };
    Ok([
        measure_full_output(gpu, &needles, |out| gpu.copy(index.lower_bound(&needles), out))?,
        on_host(gpu, &[], by_rayon, |&rank| rank)?,
    ])
}
