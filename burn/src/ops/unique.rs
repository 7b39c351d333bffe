//! Distinct items, and distinct slices.

#![expect(clippy::eq_op, reason = "that is how a generic number is tested for NaN")]

use burn::tensor::kind::Ordered;
use burn::tensor::{AsIndex, Tensor};
use burn_cubecl::tensor::CubeTensor;
use impel::prelude::*;
use impel::{Error, Result};

use crate::axis::Axis;
use crate::dtype::{Item, by_dtype};
use crate::operand::Operand;

/// The distinct slices of `tensor` along `dim`, in ascending lexicographic order. For a matrix and dimension 0,
/// those are its distinct rows. For the distinct items of any tensor, flatten it first.
///
/// All NaNs count as one value, and so do both zeros. It waits for the device, to learn the result's size.
/// No gradient flows through it.
pub fn unique<const D: usize, K: Ordered>(
    tensor: Tensor<D, K>,
    dim: impl AsIndex,
) -> Result<Tensor<D, K>> {
    let operand = Operand::new(tensor)?;
    let axis = operand.axis(dim)?;
    let distinct = by_dtype!(operand.raw.dtype, distinct(&operand, &axis))?;
    Ok(operand.values(distinct, None))
}

fn distinct<T: Item>(operand: &Operand, axis: &Axis) -> Result<CubeTensor> {
    let gpu = &operand.gpu;
    let items = operand.view::<T>()?;
    if axis.items() == 0 {
        return operand.like(operand.output::<T>(0)?, &axis.resized(axis.len().min(1)).shape);
    }
    if axis.items() == axis.len() {
        let mut sorted = gpu.collect(&items)?;
        gpu.sort(&mut sorted, Ascending)?;
        let values = gpu.unique(sorted.equal_by(is_same))?;
        let shape = axis.resized(values.len()).shape;
        return operand.like(values, &shape);
    }
    let kept = first_of_each_slice(gpu, &items, axis)?;
    let result = axis.resized(kept.len());
    let sources = axis.positions(result.spread(&kept), kept.len());
    operand.like(gpu.collect(items.permute(sources))?, &result.shape)
}

#[impel::functor]
fn is_same<T: Number>(a: T, b: T) -> bool {
    let are_nans = a != a && b != b;
    a == b || are_nans
}

/// The index of the first slice of each value, in the order of the values.
///
/// A slice may be too long for one unit to compare. So each item becomes its rank among all items, and
/// each round ranks pairs of neighbours, until every slice has one rank left.
fn first_of_each_slice<T: Item>(
    gpu: &Device,
    items: impl View<Item = T>,
    axis: &Axis,
) -> Result<DeviceVec<u32>> {
    Error::check_u32_count(axis.items())?;
    let slices = axis.len();
    let slab = slices * axis.stride();
    let shape = [slices, axis.items() / slab, axis.stride()];
    let mut ranks = rank(gpu, items.strided(&shape, &[axis.stride(), slab, 1]))?;
    while ranks.len() > slices {
        let width = (ranks.len() / slices) as u32;
        let pairs = width.div_ceil(2);
        let pair = functor!([ranks: [u32], width: u32, pairs: u32] |i: u32| -> u64 {
            let start = i / pairs * width;
            let left = i % pairs * 2;
            let right = (left + 1).min(width - 1);
            (ranks[start + left] as u64) << 32 | ranks[start + right] as u64
        });
        ranks = rank(gpu, counter(0u32, slices * pairs as usize).transform(pair))?;
    }
    let mut indices = gpu.collect(counter(0u32, slices))?;
    gpu.sort_by_key(&mut ranks, &mut indices, Ascending)?;
    Ok(gpu.unique_by_key(&ranks, &indices)?.1)
}

/// For each of `keys`, the number of lesser ones.
fn rank<T: Item>(gpu: &Device, keys: impl View<Item = T>) -> Result<DeviceVec<u32>> {
    let mut sorted = gpu.collect(&keys)?;
    gpu.sort(&mut sorted, Ascending)?;
    gpu.lower_bound(&sorted, &keys, Ascending)
}
