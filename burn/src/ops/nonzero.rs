//! The places of the items that are not zero.

use burn::backend::TensorMetadata;
use burn::tensor::kind::Basic;
use burn::tensor::{Int, Tensor};
use impel::prelude::*;
use impel::{Error, Result};

use crate::dtype::{Item, by_dtype};
use crate::operand::Operand;
use crate::view::export;

/// The indices of the items that are true or not zero, in row-major order, as one tensor for each dimension.
/// A NaN is not zero.
///
/// It waits for the device, to learn their number.
pub fn nonzero<const D: usize, K: Basic>(tensor: Tensor<D, K>) -> Result<Vec<Tensor<1, Int>>> {
    let operand = Operand::new(tensor)?;
    let shape = operand.raw.shape();
    let longest = shape.iter().copied().max().unwrap_or(0);
    let dtype = operand.index_dtype(longest.saturating_sub(1))?;
    let positions = by_dtype!(operand.raw.dtype, positions(&operand, shape.num_elements()))?;
    let indices_along = |dim: usize| {
        let axis = operand.axis(dim)?;
        let len = axis.len() as u32;
        let stride = axis.stride() as u32;
        let index = functor!([len: u32, stride: u32] |position: u32| position / stride % len);
        let indices = operand.gpu.collect(positions.transform(index))?;
        Ok(operand.indices(export(indices, &[positions.len()].into())?, dtype))
    };
    (0..D).map(indices_along).collect()
}

fn positions<T: Item>(operand: &Operand, len: usize) -> Result<DeviceVec<u32>> {
    Error::check_u32_count(len)?;
    let items = operand.view::<T>()?;
    let flags = (&items, constant(T::default(), len)).transform(NotEqualTo);
    operand.gpu.copy_if(counter(0u32, len), flags)
}
