//! The cases on the rows and columns of a row-major matrix.

use impel::Segments;
use impel::prelude::*;

use super::digest::{self, exact, rounded};
use super::inputs::{Real, floats};
use super::timer::{Measurement, Timer};
use crate::Result;
use crate::data::clear;

/// Times a call on a matrix of this height and width.
pub type MatrixCase = fn(&Timer, [usize; 2]) -> Result<Measurement>;

/// The axis of the matrix that a call runs along.
pub trait Axis {
    fn segments(shape: [usize; 2]) -> impl Segments;
}

pub struct Rows;

impl Axis for Rows {
    fn segments([_, width]: [usize; 2]) -> impl Segments {
        rows(width)
    }
}

pub struct Columns;

impl Axis for Columns {
    fn segments(shape: [usize; 2]) -> impl Segments {
        along(&shape, 0)
    }
}

pub fn sum<T: Real, A: Axis>(timer: &Timer, shape: [usize; 2]) -> Result<Measurement> {
    let x = floats::<T>(&timer.gpu, shape[0] * shape[1])?;
    timer.time(
        |gpu| gpu.segmented_reduce(&x, A::segments(shape), T::zero(), Plus),
        |sums| rounded(&timer.gpu, &sums),
    )
}

pub fn cumsum<T: Real, A: Axis>(timer: &Timer, shape: [usize; 2]) -> Result<Measurement> {
    let x = floats::<T>(&timer.gpu, shape[0] * shape[1])?;
    timer.time(
        |gpu| gpu.segmented_inclusive_scan(&x, A::segments(shape), Plus),
        |sums| rounded(&timer.gpu, &sums),
    )
}

/// PyTorch too gives the first of equal items.
pub fn argmax<T: Real, A: Axis>(timer: &Timer, shape: [usize; 2]) -> Result<Measurement> {
    let x = floats::<T>(&timer.gpu, shape[0] * shape[1])?;
    timer.time(
        |gpu| gpu.segmented_max_element(&x, A::segments(shape), Ascending),
        |(_, positions)| exact(&timer.gpu, &positions),
    )
}

pub fn argsort<T: Real>(timer: &Timer, [height, width]: [usize; 2]) -> Result<Measurement> {
    let x = floats::<T>(&timer.gpu, height * width)?;
    timer.time(
        |gpu| gpu.segmented_argsort(&x, rows(width), Ascending),
        |positions| exact(&timer.gpu, &positions),
    )
}

/// PyTorch's median is the lower of the two middle items.
pub fn median(timer: &Timer, [height, width]: [usize; 2]) -> Result<Measurement> {
    let x = floats::<f32>(&timer.gpu, height * width)?;
    timer.time(
        |gpu| gpu.segmented_nth_element(&x, rows(width), (width - 1) / 2, Ascending),
        |(values, _)| digest::exact_floats(&timer.gpu, &values),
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
