//! Casts, repeats, strides and gathers of rows.

use super::prelude::*;
use crate::elements::{Encoding, Field};
use crate::segments::shape;

/// The bits of each integer `as f32`.
fn as_floats(items: &[Bits], field: Field) -> Vec<Bits> {
    let sign = if field.encoding == Encoding::Signed { 1 << (field.width - 1) } else { 0 };
    items.iter().map(|&item| (((item as i128 ^ sign) - sign) as f32).pack()).collect()
}

pub fn cast<T: IntegerItem, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let input = trial.input::<T>(&items);
    let mut out = trial.output(items.len());
    trial.gpu.copy(N::read(&input).cast::<f32>(), N::Side::write(&mut out))?;
    out.expect(&as_floats(&items, T::FIELDS[0]));
    Ok(())
}

/// The position of each item of a tensor, in row-major order.
fn positions(shape: &[usize], strides: &[usize]) -> Vec<Bits> {
    shape.iter().zip(strides).fold(vec![0], |starts, (&size, &stride)| {
        let along = |start: Bits| (0..size).map(move |step| start + (step * stride) as Bits);
        starts.into_iter().flat_map(along).collect()
    })
}

pub fn repeat_each<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let times = trial.random.magnitude(40);
    let items = trial.some_items(trial.len.div_ceil(times.max(1)));
    let input = trial.input::<T>(&items);
    let mut out = trial.output(items.len() * times);
    trial.gpu.copy(N::read(&input).repeat_each(times), N::Side::write(&mut out))?;
    out.expect(&host::gather(&items, &positions(&[items.len(), times], &[1, 0])));
    Ok(())
}

fn cycled(items: &[Bits], len: usize) -> Vec<Bits> {
    items.iter().copied().cycle().take(len).collect()
}

pub fn cycle<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let period = 1 + trial.other_len();
    let items = trial.some_items(period);
    let input = trial.input::<T>(&items);
    let mut out = trial.output(trial.len);
    trial.gpu.copy(N::read(&input).cycle(trial.len), N::Side::write(&mut out))?;
    out.expect(&cycled(&items, trial.len));
    Ok(())
}

/// The shape and the strides of a tensor within the main input, with its axes in a random order and
/// at times a gap after each.
fn tensor(trial: &mut Trial) -> ([usize; 3], [usize; 3]) {
    let mut axes = [0, 1, 2];
    axes.swap(2, trial.random.below(3));
    axes.swap(1, trial.random.below(2));
    let mut shape = [0; 3];
    let mut strides = [0; 3];
    let mut stride = 1;
    for axis in axes {
        let room = trial.len / stride;
        let size = if axis == axes[2] { room } else { room.min(1 + trial.random.magnitude(40)) };
        shape[axis] = size;
        strides[axis] = stride;
        stride *= (size + trial.random.below(2)).min(room).max(1);
    }
    (shape, strides)
}

pub fn read_strided<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let (shape, mut strides) = tensor(trial);
    // A shorter stride makes the axis overlap others, or broadcasts it.
    let shortened = trial.random.below(3);
    strides[shortened] = trial.random.magnitude(strides[shortened]);
    let expected = host::gather(&items, &positions(&shape, &strides));
    let input = trial.input::<T>(&items);
    let mut out = trial.output(expected.len());
    trial.gpu.copy(N::read(&input).strided(&shape, &strides), N::Side::write(&mut out))?;
    out.expect(&expected);
    Ok(())
}

fn scattered(mut whole: Vec<Bits>, positions: &[Bits], items: &[Bits]) -> Vec<Bits> {
    positions.iter().zip(items).for_each(|(&position, &item)| whole[position as usize] = item);
    whole
}

pub fn write_strided<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let before = trial.items();
    let (shape, strides) = tensor(trial);
    let positions = positions(&shape, &strides);
    let items = trial.some_items(positions.len());
    let input = trial.side::<T>(&items);
    let mut inout = trial.input::<T>(&before);
    trial.gpu.copy(N::Side::read(&input), N::write(&mut inout).strided(&shape, &strides))?;
    inout.expect(&scattered(before, &positions, &items));
    Ok(())
}

fn rows_at(items: &[Bits], width: usize, numbers: &[Bits]) -> Vec<Bits> {
    numbers.iter().flat_map(|&row| &items[row as usize * width..][..width]).copied().collect()
}

pub fn gather_rows<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let [rows, width, _] = shape(trial, 1);
    let items = trial.items();
    let count = if rows == 0 { 0 } else { trial.other_len().div_ceil(width) };
    let numbers = trial.indices(count, rows);
    let input = trial.input::<T>(&items);
    let indices = trial.side::<i32>(&numbers);
    let mut out = trial.output(count * width);
    let indices = N::Side::read(&indices);
    trial.gpu.gather_rows_into(N::read(&input), width, indices, N::Side::write(&mut out))?;
    out.expect(&rows_at(&items, width, &numbers));
    Ok(())
}
