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
/// [`Error::InvalidArgument`] if it must draw from a line that has no weight above zero, or one that is negative or not finite.
///
/// A single line takes 8 bytes of scratch for each weight. Of several lines, one cube reads each, which on
/// lavapipe is [`Error::LoopLimit`] past a few million weights.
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
    let drawn = axis.resized(count);
    let mut indices = operand.output::<u32>(drawn.items())?;
    let draw_all =
        || by_dtype!(operand.raw.dtype, draw(&operand, &axis, count, seed, &mut indices));
    operand.gpu.context().run_alone(draw_all).map_err(|error| match error {
        Error::OutOfDomain => Error::InvalidArgument(
            "the weights of `multinomial` must be finite and not negative, and each line needs one above zero".into(),
        ),
        other => other,
    })?;
    Ok(operand.indices(export(indices, &drawn.shape)?, dtype))
}

fn draw<T: Item>(
    operand: &Operand,
    axis: &Axis,
    count: usize,
    seed: u64,
    indices: &mut DeviceVec<u32>,
) -> Result<()> {
    let gpu = &operand.gpu;
    let weights = operand.view::<T>()?;
    match axis.items() == axis.len() {
        true => gpu.sample_weighted_into(&weights, seed, indices),
        false => gpu.segmented_sample_weighted_into(&weights, axis.lines(), count, seed, indices),
    }
}
