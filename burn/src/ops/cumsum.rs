//! Prefix sums.

use burn::tensor::kind::Numeric;
use burn::tensor::{AsIndex, Tensor};
use burn_cubecl::tensor::CubeTensor;
use impel::{Plus, Result};

use crate::axis::Axis;
use crate::dtype::{Item, by_dtype};
use crate::gradient::Gradient;
use crate::operand::Operand;

/// The sum of each item and all those before it along `dim`. Gradients flow through it.
///
/// Integers wrap. Sums of `f16` and `bf16` are carried in `f32`, and each is rounded once.
pub fn cumsum<const D: usize, K: Numeric>(
    tensor: Tensor<D, K>,
    dim: impl AsIndex,
) -> Result<Tensor<D, K>> {
    let operand = Operand::new(tensor)?;
    let axis = operand.axis(dim)?;
    let sums = by_dtype!(operand.raw.dtype, scan(&operand, &axis))?;
    Ok(operand.values(sums, Some(Gradient::SuffixSums { axis })))
}

fn scan<T: Item>(operand: &Operand, axis: &Axis) -> Result<CubeTensor> {
    let sums = operand.gpu.segmented_inclusive_scan(&operand.view::<T>()?, axis.lines(), Plus)?;
    operand.like(sums, &axis.shape)
}
