//! Sorts and selections, whose results are some of each line's items, in order.

use burn::tensor::kind::Ordered;
use burn::tensor::{AsIndex, Int, Tensor};
use burn_cubecl::tensor::CubeTensor;
use impel::prelude::*;
use impel::{Error, Result};

use crate::axis::Axis;
use crate::dtype::{Item, by_dtype};
use crate::gradient::Gradient;
use crate::operand::Operand;
use crate::view::export;

/// The direction of a sort: [`Ascending`] or [`Descending`].
pub trait Direction: sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        const IS_DESCENDING: bool;
    }
}

impl Direction for Ascending {}
impl sealed::Sealed for Ascending {
    const IS_DESCENDING: bool = false;
}

impl Direction for Descending {}
impl sealed::Sealed for Descending {
    const IS_DESCENDING: bool = true;
}

/// Sorts each line along `dim`. Gradients flow through it.
pub fn sort<const D: usize, K: Ordered, O: Direction>(
    tensor: Tensor<D, K>,
    dim: impl AsIndex,
    _direction: O,
) -> Result<Tensor<D, K>> {
    let operand = Operand::new(tensor)?;
    let axis = operand.axis(dim)?;
    if operand.is_tracked() {
        return values(operand, axis, Ranks::All { descending: O::IS_DESCENDING });
    }
    let sorted = by_dtype!(operand.raw.dtype, sort_values(&operand, &axis, O::IS_DESCENDING))?;
    Ok(operand.values(sorted, None))
}

/// [`sort`], and the index along `dim` that each item had. Equal items keep their order.
pub fn sort_with_indices<const D: usize, K: Ordered, O: Direction>(
    tensor: Tensor<D, K>,
    dim: impl AsIndex,
    _direction: O,
) -> Result<(Tensor<D, K>, Tensor<D, Int>)> {
    let operand = Operand::new(tensor)?;
    let axis = operand.axis(dim)?;
    values_and_indices(operand, axis, Ranks::All { descending: O::IS_DESCENDING })
}

/// The indices of [`sort_with_indices`] alone.
pub fn argsort<const D: usize, K: Ordered, O: Direction>(
    tensor: Tensor<D, K>,
    dim: impl AsIndex,
    _direction: O,
) -> Result<Tensor<D, Int>> {
    let operand = Operand::new(tensor)?;
    let axis = operand.axis(dim)?;
    let dtype = operand.index_dtype(axis.len().saturating_sub(1))?;
    let indices = by_dtype!(operand.raw.dtype, sort_indices(&operand, &axis, O::IS_DESCENDING))?;
    Ok(operand.indices(indices, dtype))
}

/// The `k` largest items of each line along `dim`, the largest first. It is an error if a line has fewer.
/// Gradients flow through it.
pub fn topk<const D: usize, K: Ordered>(
    tensor: Tensor<D, K>,
    k: usize,
    dim: impl AsIndex,
) -> Result<Tensor<D, K>> {
    let operand = Operand::new(tensor)?;
    let axis = operand.axis(dim)?;
    values(operand, axis, Ranks::Largest(k))
}

/// [`topk`], and the index along `dim` that each item had. Of equal items, the lower index comes first.
pub fn topk_with_indices<const D: usize, K: Ordered>(
    tensor: Tensor<D, K>,
    k: usize,
    dim: impl AsIndex,
) -> Result<(Tensor<D, K>, Tensor<D, Int>)> {
    let operand = Operand::new(tensor)?;
    let axis = operand.axis(dim)?;
    values_and_indices(operand, axis, Ranks::Largest(k))
}

/// The middle item of each line along `dim`, or the lower of two, with `dim` of size one. It is an error
/// if the lines are empty. A NaN counts as the largest item. Gradients flow through it.
pub fn median<const D: usize, K: Ordered>(
    tensor: Tensor<D, K>,
    dim: impl AsIndex,
) -> Result<Tensor<D, K>> {
    let operand = Operand::new(tensor)?;
    let axis = operand.axis(dim)?;
    values(operand, axis, Ranks::Middle)
}

/// [`median`], and the index along `dim` that each item had. Of equal items, it is the one that a stable sort puts in the middle.
pub fn median_with_indices<const D: usize, K: Ordered>(
    tensor: Tensor<D, K>,
    dim: impl AsIndex,
) -> Result<(Tensor<D, K>, Tensor<D, Int>)> {
    let operand = Operand::new(tensor)?;
    let axis = operand.axis(dim)?;
    values_and_indices(operand, axis, Ranks::Middle)
}

/// The items that a call takes from each line.
#[derive(Clone, Copy)]
enum Ranks {
    All { descending: bool },
    Largest(usize),
    Middle,
}

impl Ranks {
    /// How many items these are, in a line of `len`.
    fn count(self, len: usize) -> Result<usize> {
        match self {
            Self::All { .. } => Ok(len),
            Self::Largest(k) if k <= len => Ok(k),
            Self::Largest(k) => {
                Err(Error::InvalidArgument(format!("a dimension of size {len} has no top {k}")))
            }
            Self::Middle if len > 0 => Ok(1),
            Self::Middle => {
                Err(Error::InvalidArgument("a dimension of size 0 has no median".into()))
            }
        }
    }
}

fn values<const D: usize, K: Ordered>(
    operand: Operand,
    axis: Axis,
    ranks: Ranks,
) -> Result<Tensor<D, K>> {
    let (values, indices) = by_dtype!(operand.raw.dtype, take(&operand, &axis, ranks))?;
    Ok(operand.values(values, Some(Gradient::Scatter { axis, indices: Box::new(indices) })))
}

fn values_and_indices<const D: usize, K: Ordered>(
    operand: Operand,
    axis: Axis,
    ranks: Ranks,
) -> Result<(Tensor<D, K>, Tensor<D, Int>)> {
    let dtype = operand.index_dtype(axis.len().saturating_sub(1))?;
    let (values, indices) = by_dtype!(operand.raw.dtype, take(&operand, &axis, ranks))?;
    let gradient = Gradient::Scatter { axis, indices: Box::new(indices.clone()) };
    let indices = operand.indices(indices, dtype);
    Ok((operand.values(values, Some(gradient)), indices))
}

/// The items of each line that have these `ranks`, and their indices.
fn take<T: Item>(operand: &Operand, axis: &Axis, ranks: Ranks) -> Result<(CubeTensor, CubeTensor)> {
    let gpu = &operand.gpu;
    let items = operand.view::<T>()?;
    let lines = axis.lines();
    let taken = axis.resized(ranks.count(axis.len())?);
    let mut values = operand.output::<T>(taken.items())?;
    let mut indices = operand.output::<u32>(taken.items())?;
    match ranks {
        _ if values.is_empty() => {}
        Ranks::All { descending } => {
            let numbered = (&items, axis.spread(counter(0u32, axis.len())));
            gpu.copy(numbered, (&mut values, &mut indices))?;
            match descending {
                true => gpu.segmented_sort_by_key(&mut values, &mut indices, lines, Descending)?,
                false => gpu.segmented_sort_by_key(&mut values, &mut indices, lines, Ascending)?,
            }
        }
        Ranks::Largest(k) => {
            gpu.segmented_top_k_into(&items, lines, k, Descending, &mut values, &mut indices)?;
        }
        Ranks::Middle => {
            let n = (axis.len() - 1) / 2;
            gpu.segmented_nth_element_into(&items, lines, n, Ascending, &mut values, &mut indices)?;
        }
    }
    Ok((operand.like(values, &taken.shape)?, export(indices, &taken.shape)?))
}

fn sort_values<T: Item>(operand: &Operand, axis: &Axis, descending: bool) -> Result<CubeTensor> {
    let gpu = &operand.gpu;
    let mut values = gpu.collect(&operand.view::<T>()?)?;
    match descending {
        true => gpu.segmented_sort(&mut values, axis.lines(), Descending)?,
        false => gpu.segmented_sort(&mut values, axis.lines(), Ascending)?,
    }
    operand.like(values, &axis.shape)
}

fn sort_indices<T: Item>(operand: &Operand, axis: &Axis, descending: bool) -> Result<CubeTensor> {
    let items = operand.view::<T>()?;
    let indices = match descending {
        true => operand.gpu.segmented_argsort(&items, axis.lines(), Descending)?,
        false => operand.gpu.segmented_argsort(&items, axis.lines(), Ascending)?,
    };
    export(indices, &axis.shape)
}
