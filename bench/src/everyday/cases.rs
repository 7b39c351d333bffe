//! The list of the cases, and Impel's side of those on flat arrays.

use impel::prelude::*;
use impel::{bf16, f16};

use super::digest::{self, Digest, exact, exact_floats, moments, rounded};
use super::inputs::{Real, below, bytes, floats};
use super::rows::{self, Columns, MatrixCase, Rows};
use super::timer::{Measurement, Timer};
use crate::Result;
use crate::data::{checksum, clear, random_u64};

#[derive(Clone, Copy, PartialEq)]
pub enum Set {
    /// The 45 cases whose mean can be compared from one release to the next.
    Core,
    /// Other widths, types and axes.
    Extra,
}

type Run = dyn Fn(&Timer) -> Result<Measurement>;

pub struct Case {
    pub name: String,
    pub set: Set,
    pub run: Box<Run>,
}

/// Times a call on a flat array of this many items.
type FlatCase = fn(&Timer, usize) -> Result<Measurement>;

const FLAT: &[(&str, FlatCase)] = &[
    ("argsort_f32", |timer, len| argsort(timer, floats::<f32>(&timer.gpu, len)?, Ascending)),
    ("argsort_f16", |timer, len| argsort(timer, floats::<f16>(&timer.gpu, len)?, Ascending)),
    ("argsort_i64", argsort_i64),
    ("top_k_f32_1000", |timer, len| top_k(timer, len, 1000)),
    ("top_k_small_131072", |timer, _| top_k(timer, 131_072, 50)),
    ("median", median),
    ("argmax", argmax),
    ("index_add_1024", |timer, len| index_add(timer, len, 1 << 10)),
    ("index_add_4194304", |timer, len| index_add(timer, len, 1 << 22)),
    ("gather", gather),
    ("gather_64_bytes", |timer, len| gather_64_bytes(timer, len / 16)),
    ("distinct_with_counts", distinct_with_counts),
    ("nonzero", nonzero),
    ("sum_f16", sum_f16),
    ("sum_u8", sum_u8),
    ("map_f16", map_f16),
    ("map_u8", map_u8),
    ("cast_bf16", cast_bf16),
    ("cumsum_f32", cumsum::<f32>),
    ("cumsum_f64", cumsum::<f64>),
    ("histogram_f32", histogram),
    ("repeat_interleave", |timer, len| repeat_interleave(timer, len / 4)),
    ("random_uniform", |timer, len| random(timer, uniform(0.0..1.0f32, len, 1))),
    ("random_normal", |timer, len| random(timer, normal(0.0f32, 1.0, len, 1))),
    ("random_permutation", permutation),
    ("hundred_small_maps", |timer, _| hundred_maps(timer, 10_000)),
    ("sum_and_read_small", |timer, _| sum_and_read(timer, 10_000)),
    ("depth_sort_17", |timer, _| argsort(timer, floats::<f32>(&timer.gpu, 1 << 17)?, Descending)),
    ("depth_sort_20", |timer, _| argsort(timer, floats::<f32>(&timer.gpu, 1 << 20)?, Descending)),
    ("depth_sort_22", |timer, _| argsort(timer, floats::<f32>(&timer.gpu, 1 << 22)?, Descending)),
];

/// The sizes of two language models' vocabularies.
const VOCABULARIES: [usize; 2] = [50_257, 151_936];

/// Cases on about `len` items, which join `set` as they are added.
struct List {
    len: usize,
    set: Set,
    cases: Vec<Case>,
}

impl List {
    fn add(&mut self, name: String, run: impl Fn(&Timer) -> Result<Measurement> + 'static) {
        self.cases.push(Case { name, set: self.set, run: Box::new(run) });
    }

    fn add_matrix(&mut self, name: String, width: usize, run: MatrixCase) {
        let height = (self.len / width).max(1);
        self.add(name, move |timer| run(timer, [height, width]));
    }

    /// Adds the main calls on rows of `T`, for each width.
    fn add_rows<T: Real>(&mut self, widths: &[usize]) {
        let calls: [(&str, MatrixCase); 3] = [
            ("sum", rows::sum::<T, Rows>),
            ("cumsum", rows::cumsum::<T, Rows>),
            ("argsort", rows::argsort::<T>),
        ];
        for &width in widths {
            for (call, run) in calls {
                self.add_matrix(format!("row_{call}{}_{width}", T::SUFFIX), width, run);
            }
        }
    }

    /// Adds rows of `T` whose widths are no powers of two.
    fn add_uneven_rows<T: Real>(&mut self) {
        let widths = [[3, 100], VOCABULARIES].concat();
        self.add_rows::<T>(&widths);
        for width in widths {
            self.add_matrix(
                format!("row_argmax{}_{width}", T::SUFFIX),
                width,
                rows::argmax::<T, Rows>,
            );
        }
        for width in VOCABULARIES {
            let name = format!("row_top_k{}_{width}_k50", T::SUFFIX);
            self.add_matrix(name, width, |timer, shape| rows::top_k::<T>(timer, shape, 50));
        }
    }
}

/// Every case, for about `len` items.
pub fn all(len: usize) -> Vec<Case> {
    let mut list = List { len, set: Set::Core, cases: Vec::new() };
    for (height, width, k) in
        [(1, 131_072, 50), (64, 131_072, 50), (len / 256, 256, 8), (len / 65_536, 65_536, 1024)]
    {
        let name = format!("row_top_k_{height}x{width}_k{k}");
        list.add(name, move |timer| rows::top_k::<f32>(timer, [height, width], k));
    }
    list.add_rows::<f32>(&[32, 4096, 1 << 20]);
    list.add_matrix("row_argmax_32768".into(), 32_768, rows::argmax::<f32, Rows>);
    list.add_matrix("column_sum_4096".into(), 4096, rows::sum::<f32, Columns>);
    for &(name, run) in FLAT {
        list.add(name.into(), move |timer| run(timer, len));
    }

    list.set = Set::Extra;
    list.add_uneven_rows::<f32>();
    list.add_rows::<bf16>(&[4096]);
    list.add_matrix("row_argmax_bf16_32768".into(), 32_768, rows::argmax::<bf16, Rows>);
    list.add_uneven_rows::<bf16>();
    for width in [50_257, 1 << 20] {
        list.add_matrix(format!("row_median_{width}"), width, rows::median);
    }
    for (shape, width) in [("tall", 16), ("wide", len / 16)] {
        list.add_matrix(format!("column_sum_{shape}"), width, rows::sum::<f32, Columns>);
        list.add_matrix(format!("column_cumsum_{shape}"), width, rows::cumsum::<f32, Columns>);
        list.add_matrix(format!("column_argmax_{shape}"), width, rows::argmax::<f32, Columns>);
    }
    list.cases
}

fn argsort<T: Element>(
    timer: &Timer,
    x: DeviceVec<T>,
    order: impl Order<T>,
) -> Result<Measurement> {
    timer.time(|gpu| gpu.argsort(&x, order), |positions| exact(&timer.gpu, &positions))
}

fn argsort_i64(timer: &Timer, len: usize) -> Result<Measurement> {
    let keys = random_u64(len, 1).transform(functor!(|bits: u64| (bits >> 2) as i64));
    argsort(timer, timer.gpu.collect(keys)?, Ascending)
}

fn top_k(timer: &Timer, len: usize, k: usize) -> Result<Measurement> {
    let x = floats::<f32>(&timer.gpu, len)?;
    timer.time(
        |gpu| gpu.top_k(&x, k, Descending),
        |(values, positions)| digest::top_k(&timer.gpu, &x, [len, k], &values, &positions),
    )
}

/// PyTorch's median is the lower of the two middle items.
fn median(timer: &Timer, len: usize) -> Result<Measurement> {
    let x = floats::<f32>(&timer.gpu, len)?;
    timer.time(
        |gpu| gpu.nth_element(&x, (len - 1) / 2, Ascending),
        |found| exact_floats(&timer.gpu, constant(found.read()?.ok_or("it found nothing")?.1, 1)),
    )
}

fn argmax(timer: &Timer, len: usize) -> Result<Measurement> {
    let x = floats::<f32>(&timer.gpu, len)?;
    timer.time(
        |gpu| gpu.max_element(&x, Ascending),
        |found| exact(&timer.gpu, constant(found.read()?.ok_or("it found nothing")?.0 as u32, 1)),
    )
}

fn index_add(timer: &Timer, len: usize, bins: usize) -> Result<Measurement> {
    let gpu = &timer.gpu;
    let x = floats::<f32>(gpu, len)?;
    let indices = gpu.collect(below(bins, len))?;
    timer.time_writing(
        gpu.collect(constant(0.0f32, bins))?,
        |sums| clear(gpu, sums),
        |gpu, sums| gpu.scatter_add(&x, &indices, sums),
        |sums, ()| rounded(gpu, sums),
    )
}

fn gather(timer: &Timer, len: usize) -> Result<Measurement> {
    let x = floats::<f32>(&timer.gpu, len)?;
    let indices = timer.gpu.collect(below(len, len))?;
    timer.time(|gpu| gpu.gather(&x, &indices), |items| exact_floats(&timer.gpu, &items))
}

#[derive(Clone, Copy, Element)]
struct Wide {
    words: [f32; 16],
}

fn gather_64_bytes(timer: &Timer, len: usize) -> Result<Measurement> {
    let gpu = &timer.gpu;
    let x = gpu
        .collect(floats::<f32>(gpu, len)?.transform(functor!(|x: f32| Wide { words: [x; 16] })))?;
    let indices = gpu.collect(below(len, len))?;
    let digest = |items: DeviceVec<Wide>| {
        let word = functor!([items: [Wide]] |i: u32| items[i / 16].words[i as usize % 16]);
        exact_floats(gpu, counter(0u32, 16 * items.len()).transform(word))
    };
    timer.time(|gpu| gpu.gather(&x, &indices), digest)
}

fn distinct_with_counts(timer: &Timer, len: usize) -> Result<Measurement> {
    let gpu = &timer.gpu;
    let x = gpu.collect(below(1 << 20, len))?;
    let call = |gpu: &Device| {
        let mut sorted = x.try_clone()?;
        gpu.sort(&mut sorted, Ascending)?;
        gpu.run_length_encode(&sorted)
    };
    timer.time(call, |(values, counts)| {
        Ok(Digest::of_checksum(checksum(gpu, &values)? ^ checksum(gpu, &counts)?))
    })
}

fn nonzero(timer: &Timer, len: usize) -> Result<Measurement> {
    let flags = timer.gpu.collect(below(2, len).transform(functor!(|x: u32| x == 1)))?;
    timer.time(|gpu| gpu.copy_if(counter(0u32, len), &flags), |at| exact(&timer.gpu, &at))
}

fn one_sum(gpu: &Device, sum: f32) -> Result<Digest> {
    rounded(gpu, &gpu.upload(&[sum])?)
}

fn sum_f16(timer: &Timer, len: usize) -> Result<Measurement> {
    let x = floats::<f16>(&timer.gpu, len)?;
    timer.time(|gpu| gpu.reduce(x.cast::<f32>(), 0.0, Plus), |sum| one_sum(&timer.gpu, sum.read()?))
}

fn sum_u8(timer: &Timer, len: usize) -> Result<Measurement> {
    let x = bytes(&timer.gpu, len)?;
    timer.time(
        |gpu| gpu.reduce(x.transform(functor!(|x: u8| x as u32)), 0, Plus),
        |sum| exact(&timer.gpu, constant(sum.read()?, 1)),
    )
}

fn map_f16(timer: &Timer, len: usize) -> Result<Measurement> {
    let x = floats::<f16>(&timer.gpu, len)?;
    timer.time(
        |gpu| gpu.collect(x.transform(functor!(|x: f16| x * x))),
        |squares| exact_floats(&timer.gpu, &squares),
    )
}

fn map_u8(timer: &Timer, len: usize) -> Result<Measurement> {
    let x = bytes(&timer.gpu, len)?;
    timer.time(
        |gpu| gpu.collect(x.transform(functor!(|x: u8| x + 1))),
        |items| exact(&timer.gpu, items.transform(functor!(|x: u8| x as u32))),
    )
}

fn cast_bf16(timer: &Timer, len: usize) -> Result<Measurement> {
    let x = floats::<f32>(&timer.gpu, len)?;
    timer.time(
        |gpu| gpu.collect(x.transform(functor!(|x: f32| bf16::from_f32(x)))),
        |items| exact_floats(&timer.gpu, &items),
    )
}

fn cumsum<T: Real>(timer: &Timer, len: usize) -> Result<Measurement> {
    let x = floats::<T>(&timer.gpu, len)?;
    timer.time(|gpu| gpu.inclusive_scan(&x, Plus), |sums| rounded(&timer.gpu, &sums))
}

fn histogram(timer: &Timer, len: usize) -> Result<Measurement> {
    let x = floats::<f32>(&timer.gpu, len)?;
    timer.time(
        |gpu| gpu.histogram(&x, even_bins(-4.0..4.0, 1000)),
        |counts| exact(&timer.gpu, &counts),
    )
}

fn repeat_interleave(timer: &Timer, len: usize) -> Result<Measurement> {
    let x = floats::<f32>(&timer.gpu, len)?;
    let counts = timer.gpu.collect(below(8, len))?;
    timer.time(|gpu| gpu.run_length_decode(&x, &counts), |items| exact_floats(&timer.gpu, &items))
}

fn random(timer: &Timer, numbers: impl View<Item = f32>) -> Result<Measurement> {
    timer.time(|gpu| gpu.collect(&numbers), |items| moments(&timer.gpu, &items))
}

/// Sorting shows that it is a permutation, and the moments that neighbours are unrelated.
fn permutation(timer: &Timer, len: usize) -> Result<Measurement> {
    let gpu = &timer.gpu;
    let digest = |mut order: DeviceVec<u32>| {
        let fraction = functor!([len: usize] |x: u32| x as f32 / len as f32);
        let moments = moments(gpu, &gpu.collect(order.transform(fraction))?)?;
        gpu.sort(&mut order, Ascending)?;
        Ok(Digest { checksum: checksum(gpu, &order)?, ..moments })
    };
    timer.time(|gpu| gpu.collect(random_permutation(len, 1)), digest)
}

fn hundred_maps(timer: &Timer, len: usize) -> Result<Measurement> {
    let gpu = &timer.gpu;
    let start = floats::<f32>(gpu, len)?;
    let halve = functor!(|x: f32| x * 0.5);
    timer.time_writing(
        start.try_clone()?,
        |x| gpu.copy(&start, x),
        |gpu, x| gpu.batch(|gpu| (0..100).try_for_each(|_| gpu.transform_in_place(&mut *x, halve))),
        |x, ()| exact_floats(gpu, x),
    )
}

fn sum_and_read(timer: &Timer, len: usize) -> Result<Measurement> {
    let x = floats::<f32>(&timer.gpu, len)?;
    timer.time(|gpu| gpu.reduce(&x, 0.0, Plus)?.read(), |sum| one_sum(&timer.gpu, sum))
}
