//! Reaching a tensor's memory, whether or not the application builds Burn with `fusion`.

use burn::backend::{Backend, BackendTensor, TensorMetadata};
use burn_cubecl::tensor::CubeTensor;
use burn_cubecl::{CubeBackend, CubeDevice};
use burn_fusion::stream::StreamId;
use burn_fusion::{Fusion, FusionBackend, FusionRuntime, NoOp, get_client};
use burn_ir::{InitOperationIr, OperationIr};

/// One of the two backends that Burn's `Cube` may stand for.
pub trait Layer: Backend {
    /// Runs the operations that `tensor` waits for, and gives its memory.
    fn resolve(tensor: BackendTensor<Self>) -> CubeTensor;

    /// Makes a tensor of `raw`, whose dtype decides its kind.
    fn register(raw: CubeTensor) -> BackendTensor<Self>;
}

/// Marks a `primitive` as a float, an integer or a `bool`, by its dtype.
fn of_kind<P, B>(primitive: P) -> BackendTensor<B>
where
    P: TensorMetadata,
    B: Backend<FloatTensorPrimitive = P, IntTensorPrimitive = P, BoolTensorPrimitive = P>,
{
    match primitive.dtype() {
        dtype if dtype.is_float() => BackendTensor::Float(primitive),
        dtype if dtype.is_bool() => BackendTensor::Bool(primitive),
        _ => BackendTensor::Int(primitive),
    }
}

/// The primitive of a tensor that is neither quantized nor tracked.
fn primitive<P, B>(tensor: BackendTensor<B>) -> P
where
    B: Backend<FloatTensorPrimitive = P, IntTensorPrimitive = P, BoolTensorPrimitive = P>,
{
    match tensor {
        BackendTensor::Float(it) | BackendTensor::Int(it) | BackendTensor::Bool(it) => it,
        other => unreachable!("no operand is {}", other.name()),
    }
}

impl Layer for CubeBackend {
    fn resolve(tensor: BackendTensor<Self>) -> CubeTensor {
        primitive(tensor)
    }

    fn register(raw: CubeTensor) -> BackendTensor<Self> {
        of_kind(raw)
    }
}

// `CubeBackend` has one primitive for all kinds, so the calls for floats serve them all.
impl<B> Layer for Fusion<B>
where
    B: FusionBackend<
            FloatTensorPrimitive = CubeTensor,
            FusionRuntime: FusionRuntime<FusionDevice = CubeDevice>,
        >,
{
    fn resolve(tensor: BackendTensor<Self>) -> CubeTensor {
        let lazy = primitive(tensor);
        lazy.client.clone().resolve_tensor_float::<B>(lazy)
    }

    fn register(raw: CubeTensor) -> BackendTensor<Self> {
        let client = get_client::<B>(&raw.device());
        let shape = raw.shape();
        let dtype = raw.dtype;
        let handle = B::float_tensor_handle(raw);
        let init = InitOperationIr::create(shape, dtype, || client.register_tensor_handle(handle));
        let operation = OperationIr::Init(init);
        of_kind(client.register(StreamId::current(), operation, NoOp::<B>::new()).remove(0))
    }
}
