//! The streaming calls on 8- and 16-bit items, and on 32-bit ones for comparison, each beside a copy of as many bytes.

use impel::prelude::*;
use impel::{RadixKey, bf16};

use crate::Result;
use crate::compare::{case_name, tuned_for};
use crate::data::{HEADER, clear, measure, print_row, random, random_u64};

/// An odd width, which leaves most rows unaligned.
const WIDTH: usize = 50_257;

trait Item: Number + RadixKey {}
impl<T: Number + RadixKey> Item for T {}

/// A call from `x`, whose items are random zeros and ones of either sign, to `out`, which is as long.
type Call<T> = fn(&Device, &DeviceVec<T>, &mut DeviceVec<T>) -> impel::Result<()>;

/// Each case's name, how many items it reads and writes for each item of `x`, and its call.
fn cases<T: Item>() -> Vec<(&'static str, f64, Call<T>)> {
    vec![
        ("map", 2.0, |gpu, x, out| gpu.copy((x, x).transform(Plus), out)),
        ("rev", 2.0, |gpu, x, out| gpu.copy(x.rev(), out)),
        ("chain", 2.0, |gpu, x, out| gpu.copy(x.slice(WIDTH..).chain(x.slice(..WIDTH)), out)),
        ("gather_rows", 2.0, |gpu, x, out| {
            gpu.gather_rows_into(x, 4096, counter(0u32, x.len() / 4096).rev(), out)
        }),
        ("reduce", 1.0, |gpu, x, out| gpu.reduce_into(x, T::zero(), Plus, out.slice_mut(..1))),
        ("scan", 2.0, |gpu, x, out| gpu.inclusive_scan_into(x, Plus, out)),
        ("row_scan", 2.0, |gpu, x, out| {
            gpu.segmented_inclusive_scan_into(x, rows(4096), Plus, out)
        }),
        ("column_sum", 1.0, |gpu, x, out| sum_columns(gpu, x, 4096, out)),
        ("column_sum_odd", 1.0, |gpu, x, out| sum_columns(gpu, x, WIDTH, out)),
        ("column_scan", 2.0, |gpu, x, out| {
            gpu.segmented_inclusive_scan_into(x, along(&[256, x.len() / 256], 0), Plus, out)
        }),
        ("column_scan_odd", 2.0, |gpu, x, out| scan_columns(gpu, x, [16, WIDTH], out)),
        ("column_scan_few", 2.0, |gpu, x, out| scan_columns(gpu, x, [1024, 21], out)),
        ("channel_sum", 1.0, |gpu, x, out| sum_columns(gpu, x, 3, out)),
        ("channel_scan", 2.0, |gpu, x, out| scan_columns(gpu, x, [1024, 3], out)),
        ("segment_sum", 1.0, |gpu, x, out| {
            let starts = counter(0u32, x.len() / 1024 + 1).transform(functor!(|n: u32| n * 1024));
            let sums = out.slice_mut(..x.len() / 1024);
            gpu.segmented_reduce_into(x, offsets(starts), T::zero(), Plus, sums)
        }),
        ("copy_if", 1.5, |gpu, x, out| {
            let zero = T::zero();
            gpu.copy_if_into(x, functor!([zero: T] |item: T| item != zero), out).map(drop)
        }),
        ("copy_by_mask", 2.5, |gpu, x, out| {
            let zero = T::zero();
            let mask = x.rev().transform(functor!([zero: T] |item: T| item != zero));
            gpu.copy_if_into(x, mask, out).map(drop)
        }),
        ("unique", 1.5, |gpu, x, out| gpu.unique_into(x, out).map(drop)),
        ("reduce_by_key", 2.5, |gpu, x, out| {
            gpu.reduce_by_key_into(x, x.rev(), Plus, discard(), out).map(drop)
        }),
    ]
}

fn sum_columns<T: Item>(
    gpu: &Device,
    x: &DeviceVec<T>,
    width: usize,
    out: &mut DeviceVec<T>,
) -> impel::Result<()> {
    let height = x.len() / width;
    let matrix = x.slice(..height * width);
    let columns = along(&[height, width], 0);
    gpu.segmented_reduce_into(matrix, columns, T::zero(), Plus, out.slice_mut(..width))
}

/// Scans the columns of as many matrices as `x` has room for.
fn scan_columns<T: Item>(
    gpu: &Device,
    x: &DeviceVec<T>,
    [height, width]: [usize; 2],
    out: &mut DeviceVec<T>,
) -> impel::Result<()> {
    let matrices = x.len() / (height * width);
    let len = matrices * height * width;
    let columns = along(&[matrices, height, width], 1);
    gpu.segmented_inclusive_scan_into(x.slice(..len), columns, Plus, out.slice_mut(..len))
}

/// Times the cases on `T` that `requests` name. Each result must be that of the wider type `W`.
fn compare<T: Item, W: Item>(
    device: &Device,
    len: usize,
    suffix: &str,
    requests: &[String],
    copy_milliseconds_per_byte: f64,
) -> Result<()> {
    let is_of_type = |request: &String| case_name(request).ends_with(&format!("_{suffix}"));
    if !requests.is_empty() && !requests.iter().any(is_of_type) {
        return Ok(());
    }
    // The sign changes now and then, which keeps every sum of floats exact in any order.
    let signed = functor!(|i: u32, x: u64| (x >> 63) as i32 * (1 - (i >> 19 & 2) as i32));
    let bits = random_u64(len, 1).enumerate().transform(signed);
    let x = device.collect((&bits).cast::<T>())?;
    let wide = device.collect((&bits).cast::<W>())?;
    for ((call_name, traffic, call), (.., wide_call)) in cases::<T>().into_iter().zip(cases::<W>())
    {
        let name = format!("{call_name}_{suffix}");
        let all = [name.clone()];
        let named = requests.iter().filter(|request| case_name(request) == name);
        for request in named.chain(all.iter().filter(|_| requests.is_empty())) {
            let gpu = &tuned_for(device, request)?;
            let mut expected = gpu.zeros::<W>(len)?;
            wide_call(gpu, &wide, &mut expected)?;
            let check = |out: &DeviceVec<T>, ()| match gpu
                .equal(out, expected.cast::<T>())?
                .read()?
            {
                true => Ok(0),
                false => Err(format!("the result of `{name}` differs from the wide one").into()),
            };
            let run = |out: &mut DeviceVec<T>| call(gpu, &x, out);
            let timing = measure(gpu, gpu.zeros::<T>(len)?, |out| clear(gpu, out), run, check)?;
            let bytes = traffic * (len * size_of::<T>()) as f64;
            print_row(request, timing.milliseconds, bytes * copy_milliseconds_per_byte);
        }
    }
    Ok(())
}

pub fn run(log2: u32, requests: &[String]) -> Result<()> {
    let len = 1 << log2;
    let gpu = crate::open()?;
    let words = random(&gpu, len, 1, u32::MAX)?;
    let run = |out: &mut DeviceVec<u32>| gpu.copy(&words, out);
    let copy = measure(&gpu, words.try_clone()?, |_| Ok(()), run, |_, ()| Ok(0))?;
    let per_byte = copy.milliseconds / (8 * len) as f64;
    println!("{HEADER}");
    compare::<u8, u32>(&gpu, len, "u8", requests, per_byte)?;
    compare::<u16, u32>(&gpu, len, "u16", requests, per_byte)?;
    compare::<bf16, f32>(&gpu, len, "bf16", requests, per_byte)?;
    compare::<u32, u64>(&gpu, len, "u32", requests, per_byte)
}
