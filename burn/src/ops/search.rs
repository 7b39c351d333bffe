//! Binary searches.

use burn::backend::TensorMetadata;
use burn::tensor::kind::Ordered;
use burn::tensor::{AsIndex, Int, Tensor};
use impel::{Ascending, DeviceVec, Error, Result};

use crate::axis::Axis;
use crate::dtype::{Item, by_dtype};
use crate::operand::Operand;
use crate::view::export;

/// Where [`searchsorted`] puts a value among items that equal it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// Before the first: the result is the number of lesser items.
    Left,
    /// After the last: the result is the number of items that are not greater.
    Right,
}

/// For each of `values`, the index at which it would keep its line of `sorted` in ascending order.
///
/// The lines are along `dim`, and in every other dimension the two tensors have the same size. If `sorted` has one
/// dimension, `values` may have any shape. They have one dtype. A line that is not sorted gives unspecified indices.
#[doc(alias = "bucketize")]
pub fn searchsorted<const D: usize, const E: usize, K: Ordered>(
    sorted: Tensor<D, K>,
    values: Tensor<E, K>,
    dim: impl AsIndex,
    side: Side,
) -> Result<Tensor<E, Int>> {
    let sorted = Operand::new(sorted)?;
    let values = Operand::new(values)?;
    let axis = sorted.axis(dim)?;
    let shape = values.raw.shape();
    let per_line = if D == 1 { shape.num_elements() } else { *shape.get(axis.dim).unwrap_or(&0) };
    let needle_axis = axis.resized(per_line);
    if D > 1 && needle_axis.shape != shape {
        return Err(Error::InvalidArgument(format!(
            "the shapes {:?} and {:?} may differ only in dimension {}",
            &axis.shape[..],
            &shape[..],
            axis.dim
        )));
    }
    if sorted.raw.dtype != values.raw.dtype {
        let dtypes = [&sorted, &values].map(|operand| operand.raw.dtype);
        return Err(Error::InvalidArgument(format!("the dtypes {dtypes:?} differ")));
    }
    let dtype = values.index_dtype(axis.len())?;
    let axes = [&axis, &needle_axis];
    let indices = by_dtype!(sorted.raw.dtype, search(&sorted, &values, axes, side))?;
    Ok(values.indices(export(indices, &shape)?, dtype))
}

fn search<T: Item>(
    sorted: &Operand,
    values: &Operand,
    axes: [&Axis; 2],
    side: Side,
) -> Result<DeviceVec<u32>> {
    let gpu = &values.gpu;
    let items = sorted.view::<T>()?;
    let needles = values.view::<T>()?;
    let [lines, needle_lines] = axes.map(Axis::lines);
    match side {
        Side::Left => gpu.segmented_lower_bound(&items, lines, &needles, needle_lines, Ascending),
        Side::Right => gpu.segmented_upper_bound(&items, lines, &needles, needle_lines, Ascending),
    }
}
