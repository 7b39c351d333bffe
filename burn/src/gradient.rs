//! The backward passes.

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::{
    BalancedCheckpointing, CheckpointStrategy, NoCheckpointing,
};
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, NodeGuard, Ops, OpsKind, unary};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, AutodiffBackend, BackendTensor, Cube, DispatchTensorKind};
use burn::tensor::GradientCheckpointingStrategy;
use burn_cubecl::tensor::CubeTensor;
use impel::Result;
use impel::prelude::*;

use crate::axis::Axis;
use crate::dtype::{Item, by_dtype};
use crate::fusion::Layer;
use crate::operand::Operand;
use crate::view::TensorView;

/// How the gradient of a result becomes that of the operand, one of whose dimensions is `axis`.
#[derive(Clone, Debug)]
pub enum Gradient {
    /// The result has the operand's items at `indices`, which are `u32`s, and name no item twice.
    Scatter { axis: Axis, indices: Box<CubeTensor> },
    /// The result has the operand's prefix sums.
    SuffixSums { axis: Axis },
}

/// Makes `float` a tensor with autodiff, which is tracked if it has a `source`.
pub fn float_result(
    float: FloatTensor<Cube>,
    strategy: GradientCheckpointingStrategy,
    source: Option<(NodeGuard, Gradient)>,
) -> DispatchTensorKind {
    let wrapped = match (source, strategy) {
        (None, _) => Autodiff::<Cube>::from_inner(float),
        (Some(source), GradientCheckpointingStrategy::Balanced) => {
            track::<BalancedCheckpointing>(float, source)
        }
        (Some(source), _) => track::<NoCheckpointing>(float, source),
    };
    let kind = DispatchTensorKind::Cube(BackendTensor::Autodiff(wrapped));
    DispatchTensorKind::Autodiff(Box::new(kind))
}

fn track<C: CheckpointStrategy>(
    float: FloatTensor<Cube>,
    (node, gradient): (NodeGuard, Gradient),
) -> FloatTensor<Autodiff<Cube>> {
    match Step.prepare::<C>([node]).compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish(gradient, float),
        OpsKind::UnTracked(step) => step.finish(float),
    }
}

/// One of Impel's calls, in Burn's graph.
#[derive(Debug)]
struct Step;

impl Backward<Cube, 1> for Step {
    type State = Gradient;

    fn backward(self, ops: Ops<Gradient, 1>, grads: &mut Gradients, _: &mut Checkpointer) {
        unary::<Cube, _>(ops.parents, ops.node, grads, |upstream| {
            let upstream = Operand::of_raw(Cube::resolve(BackendTensor::Float(upstream)));
            let raw = upstream.and_then(|it| by_dtype!(it.raw.dtype, pass_back(&it, &ops.state)));
            // Burn's backward pass has no way to return an error.
            Cube::register(raw.unwrap_or_else(|error| panic!("Impel's gradient: {error}"))).float()
        });
    }
}

fn pass_back<T: Item>(upstream: &Operand, gradient: &Gradient) -> Result<CubeTensor> {
    let gpu = &upstream.gpu;
    let items = upstream.view::<T>()?;
    match gradient {
        Gradient::Scatter { axis, indices } => {
            let count = indices.meta.shape()[axis.dim];
            let indices = TensorView::<u32>::new(gpu, indices)?;
            let mut scattered = gpu.zeros::<T>(axis.items())?;
            gpu.scatter(&items, axis.positions(&indices, count), &mut scattered)?;
            upstream.like(scattered, &axis.shape)
        }
        Gradient::SuffixSums { axis } => {
            // To reverse a row-major tensor reverses every line.
            let mut sums = upstream.output::<T>(axis.items())?;
            let reversed = items.rev();
            gpu.segmented_inclusive_scan_into(reversed, axis.lines(), Plus, (&mut sums).rev())?;
            upstream.like(sums, &axis.shape)
        }
    }
}
