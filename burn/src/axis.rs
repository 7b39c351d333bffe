//! A dimension of a tensor, and the lines along it.

use burn::tensor::{AsIndex, Shape};
use impel::prelude::*;
use impel::{Along, Error, Result};

/// A dimension of a row-major tensor.
#[derive(Clone, Debug)]
pub struct Axis {
    pub shape: Shape,
    pub dim: usize,
}

impl Axis {
    /// Dimension `dim` of `shape`. A negative one counts from the last.
    pub fn new(shape: Shape, dim: impl AsIndex) -> Result<Self> {
        let rank = shape.len();
        let missing =
            |_| Error::InvalidArgument(format!("a tensor of rank {rank} has no dimension {dim:?}"));
        Ok(Self { dim: dim.try_dim_index(rank).map_err(missing)?, shape })
    }

    /// The same dimension of a tensor that has `len` items along it.
    pub fn resized(&self, len: usize) -> Self {
        let mut resized = self.clone();
        resized.shape[self.dim] = len;
        resized
    }

    /// The items of one line.
    pub fn len(&self) -> usize {
        self.shape[self.dim]
    }

    /// The items of the whole tensor.
    pub fn items(&self) -> usize {
        self.shape.num_elements()
    }

    /// How far apart the items of a line are.
    pub fn stride(&self) -> usize {
        self.shape[self.dim + 1..].iter().product()
    }

    pub fn lines(&self) -> Along {
        along(&self.shape, self.dim)
    }

    /// For each item of the tensor, what `line` has at that item's place along the dimension.
    pub fn spread<V: View>(&self, line: V) -> impl View<Item = V::Item> + use<V> {
        line.repeat_each(self.stride()).cycle(self.items())
    }

    /// Turns `indices` along the dimension, of which each line has `count`, into positions in the whole tensor.
    pub fn positions<V: View<Item = u32>>(
        &self,
        indices: V,
        count: usize,
    ) -> impl View<Item = usize> + use<V> {
        let len = self.len();
        let stride = self.stride();
        (counter(0usize, self.resized(count).items()), indices).transform(functor!(
            [len: usize, stride: usize, count: usize] |i: usize, index: u32| -> usize {
                let slab = i / (count * stride);
                (slab * len + index as usize) * stride + i % stride
            }
        ))
    }
}
