//! The cases on the rows and columns of a row-major matrix.

use impel::prelude::*;

use super::digest::{self, exact, rounded};
use super::inputs::{Real, floats};
use super::timer::{Measurement, Timer};
use crate::Result;
use crate::data::clear;

/// Times a call on a matrix of this height and width.
pub type MatrixCase = fn(&Timer, [usize; 2]) -> Result<Measurement>;

pub fn sum<T: Real>(timer: &Timer, [height, width]: [usize; 2]) -> Result<Measurement> {
    let x = floats::<T>(&timer.gpu, height * width)?;
    timer.time(
        |gpu| gpu.segmented_reduce(&x, rows(width), T::zero(), Plus),
        |sums| rounded(&timer.gpu, &T::vector(sums)),
    )
}

pub fn cumsum<T: Real>(timer: &Timer, [height, width]: [usize; 2]) -> Result<Measurement> {
    let x = floats::<T>(&timer.gpu, height * width)?;
    timer.time(
        |gpu| gpu.segmented_inclusive_scan(&x, rows(width), Plus),
        |sums| rounded(&timer.gpu, &T::vector(sums)),
    )
}

pub fn argmax(timer: &Timer, [height, width]: [usize; 2]) -> Result<Measurement> {
    let x = floats::<f32>(&timer.gpu, height * width)?;
    let larger = functor!(|a: (u32, f32), b: (u32, f32)| if b.1 > a.1 { b } else { a });
    let column = functor!([width: usize] |at: u32| at % width as u32);
    timer.time(
        |gpu| gpu.segmented_reduce((&x).enumerate(), rows(width), (0, f32::NEG_INFINITY), larger),
        |(positions, _)| exact(&timer.gpu, positions.transform(column)),
    )
}

pub fn argsort<T: Real>(timer: &Timer, [height, width]: [usize; 2]) -> Result<Measurement> {
    let x = floats::<T>(&timer.gpu, height * width)?;
    timer.time(
        |gpu| gpu.segmented_argsort(&x, rows(width), Ascending),
        |positions| exact(&timer.gpu, &positions),
    )
}

pub fn top_k<T: Real>(timer: &Timer, [height, width]: [usize; 2], k: usize) -> Result<Measurement> {
    let gpu = &timer.gpu;
    let x = floats::<T>(gpu, height * width)?;
    timer.time_writing(
        (floats::<T>(gpu, height * k)?, gpu.collect(constant(0u32, height * k))?),
        |(values, positions)| clear(gpu, values).and(clear(gpu, positions)),
        |gpu, (values, positions)| {
            gpu.segmented_top_k_into(&x, rows(width), k, Descending, values, positions)
        },
        |(values, positions), _| digest::top_k(gpu, &x, [width, k], values, positions),
    )
}

pub fn column_sum(timer: &Timer, [height, width]: [usize; 2]) -> Result<Measurement> {
    let x = floats::<f32>(&timer.gpu, height * width)?;
    let [down, across] = [height as u32, width as u32];
    let place = functor!([down: u32, across: u32] |i: u32| i % down * across + i / down);
    let transposed = (&x).permute(counter(0u32, x.len()).transform(place));
    timer.time(
        |gpu| gpu.segmented_reduce(&transposed, rows(height), 0.0, Plus),
        |sums| rounded(&timer.gpu, &sums),
    )
}
