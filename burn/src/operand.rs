//! A call's tensor, taken apart, and its results, put together.

use burn::backend::autodiff::ops::NodeGuard;
use burn::backend::{
    BackendTensor, Cube, DispatchAutodiffContext, DispatchTensor, DispatchTensorKind,
    TensorMetadata,
};
use burn::tensor::kind::Basic;
use burn::tensor::{AsIndex, DType, Int, Shape, Tensor};
use burn_cubecl::kernel::{cast, untile};
use burn_cubecl::tensor::CubeTensor;
use impel::{Device, DeviceVec, Error, Result};

use crate::axis::Axis;
use crate::devices::{on_this_stream, unsupported};
use crate::dtype::Item;
use crate::fusion::Layer;
use crate::gradient::{Gradient, float_result};
use crate::view::{TensorView, export};

pub struct Operand {
    pub gpu: Device,
    pub raw: CubeTensor,
    autodiff: DispatchAutodiffContext,
    /// The tensor's place in the graph, if a gradient must reach it.
    node: Option<NodeGuard>,
}

impl Operand {
    pub fn new<const D: usize, K: Basic>(tensor: Tensor<D, K>) -> Result<Self> {
        Self::of_dispatch(tensor.into_dispatch())
    }

    fn of_dispatch(tensor: DispatchTensor) -> Result<Self> {
        if let DType::QFloat(_) = tensor.dtype() {
            return Err(Error::InvalidArgument("dequantize a tensor before Impel takes it".into()));
        }
        let kind = match tensor.kind {
            DispatchTensorKind::Autodiff(inner) => *inner,
            plain => plain,
        };
        #[allow(irrefutable_let_patterns, reason = "Burn's features decide the variants")]
        let DispatchTensorKind::Cube(on_cube) = kind else {
            return Err(unsupported(&format!("{:?}", kind.device())));
        };
        let (plain, node) = match on_cube {
            BackendTensor::Autodiff(float) => {
                let node = float.is_tracked().then(|| float.node());
                (BackendTensor::Float(float.into_primitive()), node)
            }
            plain => (plain, None),
        };
        let mut operand = Self::of_raw(Cube::resolve(plain))?;
        operand.autodiff = tensor.autodiff;
        operand.node = node;
        Ok(operand)
    }

    /// An operand with no autodiff.
    pub fn of_raw(raw: CubeTensor) -> Result<Self> {
        let gpu = on_this_stream(&raw.device)?;
        // No strides describe a tensor that is stored in tiles.
        let raw = untile(raw);
        Ok(Self { gpu, raw, autodiff: DispatchAutodiffContext::Disabled, node: None })
    }

    pub fn is_tracked(&self) -> bool {
        self.node.is_some()
    }

    pub fn axis(&self, dim: impl AsIndex) -> Result<Axis> {
        Axis::new(self.raw.shape(), dim)
    }

    pub fn view<T: Item>(&self) -> Result<TensorView<T>> {
        TensorView::new(&self.gpu, &self.raw)
    }

    /// Room for a result of `len` items.
    pub fn output<T: Item>(&self, len: usize) -> Result<DeviceVec<T>> {
        DeviceVec::undefined(self.gpu.context(), len)
    }

    /// Makes `values` a tensor of this `shape`, and of the operand's dtype.
    pub fn like<T: Item>(&self, values: DeviceVec<T>, shape: &Shape) -> Result<CubeTensor> {
        Ok(CubeTensor { dtype: self.raw.dtype, ..export(values, shape)? })
    }

    /// The dtype of the device's indices, which must be able to hold `largest`.
    pub fn index_dtype(&self, largest: usize) -> Result<DType> {
        let device = burn::tensor::Device::new(self.raw.device.clone());
        let dtype = DType::from(device.settings().int_dtype);
        let bits = 8 * dtype.size() as u32 - u32::from(dtype.is_int());
        let limit = u64::MAX >> (u64::BITS - bits.min(u32::BITS));
        Error::check_limit("items for the device's integer dtype", largest as u64, limit)?;
        Ok(dtype)
    }

    /// Makes a result of `indices`, which are `u32`s that fit `dtype`.
    pub fn indices<const D: usize>(&self, indices: CubeTensor, dtype: DType) -> Tensor<D, Int> {
        let is_same_bits = dtype.size() == 4 || indices.meta.num_elements() == 0;
        let raw = if is_same_bits { CubeTensor { dtype, ..indices } } else { cast(indices, dtype) };
        let kind = DispatchTensorKind::Cube(Cube::register(raw));
        Tensor::from_dispatch(DispatchTensor { kind, autodiff: self.autodiff })
    }

    /// Makes a result of `values`, through which a `gradient` flows back to the operand.
    pub fn values<const D: usize, K: Basic>(
        mut self,
        values: CubeTensor,
        gradient: Option<Gradient>,
    ) -> Tensor<D, K> {
        let kind = match (Cube::register(values), self.autodiff) {
            (BackendTensor::Float(float), DispatchAutodiffContext::Enabled(strategy)) => {
                float_result(float, strategy, self.node.take().zip(gradient))
            }
            (plain, _) => DispatchTensorKind::Cube(plain),
        };
        Tensor::from_dispatch(DispatchTensor { kind, autodiff: self.autodiff })
    }
}

impl Drop for Operand {
    /// Gives the call's scratch back to Burn's own pool, where a model can use it.
    fn drop(&mut self) {
        self.gpu.trim();
    }
}
