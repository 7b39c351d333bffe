//! Weighted draws.

use burn::tensor::{AsIndex, Int, Tensor};
use impel::{DeviceVec, Error, Result};

use crate::axis::Axis;
use crate::dtype::{Item, by_dtype};
use crate::operand::Operand;
use crate::view::export;

/// Draws `count` indices from each line along `dim`, with replacement, each as likely as its weight. The
/// result depends on nothing but `weights` and `seed`, so give each draw a new seed.
///
/// Weights need not sum to one, and a weight of zero is never drawn. It waits for the device, to return
/// [`Error::OutOfDomain`] if a line has no weight above zero, or one that is negative or not finite.
#[doc(alias = "categorical")]
pub fn multinomial<const D: usize>(
    weights: Tensor<D>,
    count: usize,
    dim: impl AsIndex,
    seed: u64,
) -> Result<Tensor<D, Int>> {
    let operand = Operand::new(weights)?;
    let axis = operand.axis(dim)?;
    let Some(last) = axis.len().checked_sub(1) else {
        return Err(Error::InvalidArgument("a dimension of size 0 has nothing to draw".into()));
    };
    let dtype = operand.index_dtype(last)?;
    let indices = by_dtype!(operand.raw.dtype, draw(&operand, &axis, count, seed))?;
    operand.gpu.sync()?;
    Ok(operand.indices(export(indices, &axis.resized(count).shape)?, dtype))
}

fn draw<T: Item>(
    operand: &Operand,
    axis: &Axis,
    count: usize,
    seed: u64,
) -> Result<DeviceVec<u32>> {
    let weights = operand.view::<T>()?;
    // The segmented call has one cube read each line.
    match axis.items() == axis.len() {
        true => operand.gpu.sample_weighted(&weights, count, seed),
        false => operand.gpu.segmented_sample_weighted(&weights, axis.lines(), count, seed),
    }
}
