//! Tensors as Impel's views, and Impel's vectors as tensors.

use std::ops::Range;

use burn::backend::{Backend, Cube, DispatchTensor, DispatchTensorKind, TensorMetadata};
use burn::tensor::kind::Basic;
use burn::tensor::{Shape, Tensor};
use burn_cubecl::tensor::CubeTensor;
use impel::{Device, DeviceVec, Error, Result, Sequence, View};
use impel_runtime::Column;
use impel_runtime_cubecl::OnClient;
use impel_views::{AnyView, Counts, Erase};

use crate::client::Pinned;
use crate::dtype::{Item, stored};
use crate::fusion::Layer;
use crate::operand::Operand;

/// A tensor's items in row-major order, whatever its strides. `&TensorView` is a [`View`].
///
/// It keeps the tensor's memory alive, and Burn does not change that in place meanwhile.
#[derive(Debug)]
pub struct TensorView<T: Item> {
    /// The memory from the tensor's first item to its last.
    span: DeviceVec<T>,
    shape: Shape,
    /// `None` if the items lie one after another.
    strides: Option<Vec<usize>>,
}

/// Lends the items of `tensor` to the calls of its [`device`](crate::device), with no copy.
///
/// `T` must be the tensor's dtype. A `Bool` tensor has ones and zeros of the type that Burn stores them in, which is
/// `u32` on wgpu. No gradient flows through a view.
pub fn lend<T: Item, const D: usize>(tensor: &Tensor<D, impl Basic>) -> Result<TensorView<T>> {
    Operand::new(tensor.clone())?.view()
}

/// Hands a vector of a [`device`](crate::device) to Burn as a tensor of this `shape`, with no copy.
///
/// The shape must have as many items as the vector, and Burn must support `T` on that device. The tensor has the dtype
/// of `T`, and no autodiff until `Tensor::autodiff` gives it that.
pub fn into_tensor<T: Item, const D: usize>(
    vector: DeviceVec<T>,
    shape: [usize; D],
) -> Result<Tensor<D, T::Kind>> {
    let raw = export(vector, &shape.into())?;
    if !Cube::supports_dtype(&raw.device, T::DTYPE) {
        return Err(Error::Unsupported(format!("Burn's dtype {:?}", T::DTYPE)));
    }
    let kind = DispatchTensorKind::Cube(Cube::register(raw));
    Ok(Tensor::from_dispatch(DispatchTensor { kind, autodiff: Default::default() }))
}

/// Takes a vector's memory for a contiguous tensor.
pub(crate) fn export<T: Item>(vector: DeviceVec<T>, shape: &Shape) -> Result<CubeTensor> {
    let items = shape.iter().try_fold(1, |items: usize, &len| items.checked_mul(len));
    if items != Some(vector.len()) {
        let why = format!("{} items do not have the shape {:?}", vector.len(), &shape[..]);
        return Err(Error::InvalidArgument(why));
    }
    let column = vector.into_column();
    let backend: &OnClient<Pinned> = column.context().backend_as().ok_or(Error::WrongDevice)?;
    let device = backend.client().device.clone();
    let bytes = column.memory().1;
    let block = OnClient::<Pinned>::handle(&column.into_memory()?).clone();
    let unused = block.size_in_used() - bytes;
    let handle = block.offset_end(unused);
    Ok(CubeTensor::new_contiguous(device.client(), device, shape.clone(), handle, T::DTYPE))
}

impl<T: Item> TensorView<T> {
    pub(crate) fn new(gpu: &Device, raw: &CubeTensor) -> Result<Self> {
        if stored(raw.dtype) != T::DTYPE {
            let why = format!("a tensor of {:?} has no items of {:?}", raw.dtype, T::DTYPE);
            return Err(Error::InvalidArgument(why));
        }
        let shape = raw.shape();
        if shape.contains(&0) {
            return Ok(Self {
                span: DeviceVec::undefined(gpu.context(), 0)?,
                shape,
                strides: None,
            });
        }
        let strides = raw.meta.strides().to_vec();
        let last: usize = shape.iter().zip(&strides).map(|(len, stride)| (len - 1) * stride).sum();
        let bytes = ((last + 1) * size_of::<T>()) as u64;
        Error::check_limit(
            "bytes that a tensor's strides reach",
            bytes,
            raw.handle.size_in_used(),
        )?;
        let span = Column::foreign(gpu.context(), T::LAYOUT, Box::new(raw.handle.clone()), bytes)?;
        let is_dense = raw.is_contiguous() && last + 1 == shape.num_elements();
        let strides = (!is_dense).then_some(strides);
        Ok(Self { span: DeviceVec::from_column(span), shape, strides })
    }
}

impl<T: Item> Sequence for &TensorView<T> {
    type Item = T;
}

impl<T: Item> Erase for &TensorView<T> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        match &self.strides {
            Some(strides) => self.span.strided(&self.shape, strides).erase(counts),
            None => (&self.span).erase(counts),
        }
    }
}

impl<T: Item> View for &TensorView<T> {
    fn fetch(&self, index: usize) -> Result<T> {
        self.fetch_range(index..index + 1).map(|items| items[0])
    }

    fn fetch_range(&self, range: Range<usize>) -> Result<Vec<T>> {
        match &self.strides {
            Some(strides) => self.span.strided(&self.shape, strides).fetch_range(range),
            None => (&self.span).fetch_range(range),
        }
    }
}
