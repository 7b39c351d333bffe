//! Weighted draws.

use burn::tensor::{AsIndex, DType, Int, Tensor};
use impel::prelude::*;
use impel::{Error, Result};

use crate::axis::Axis;
use crate::dtype::{Item, by_dtype};
use crate::operand::Operand;
use crate::view::export;

/// Whether [`multinomial`] may draw an index of a line again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Replacement {
    /// It may: the draws are independent.
    With,
    /// It may not: each draw is from the indices that are left. This is PyTorch's default.
    Without,
}

/// Draws `count` indices from each line along `dim`, each as likely as its weight. The result depends on
/// nothing but the arguments and the device, so give each draw a new seed.
///
/// Weights need not sum to one, and a weight of zero is never drawn. It waits for the device, to return
/// [`Error::InvalidArgument`] if it must draw from a line that has too few weights above zero, or one that is negative or not finite.
///
/// With replacement, a single line takes 8 bytes of scratch for each weight. Of several lines, one cube reads each, which on
/// lavapipe is [`Error::LoopLimit`] past a few million weights. Without replacement it costs what [`topk`](crate::topk) does, and
/// subnormal weights count as the least normal one.
#[doc(alias = "categorical")]
pub fn multinomial<const D: usize>(
    weights: Tensor<D>,
    count: usize,
    dim: impl AsIndex,
    replacement: Replacement,
    seed: u64,
) -> Result<Tensor<D, Int>> {
    let operand = Operand::new(weights)?;
    let axis = operand.axis(dim)?;
    let Some(last) = axis.len().checked_sub(1) else {
        return Err(Error::InvalidArgument("a dimension of size 0 has nothing to draw".into()));
    };
    let needed = if replacement == Replacement::With { 1 } else { count };
    if needed > axis.len() {
        let len = axis.len();
        return Err(Error::InvalidArgument(format!(
            "a dimension of size {len} has too few indices to draw {count} without replacement"
        )));
    }
    let dtype = operand.index_dtype(last)?;
    let drawn = axis.resized(count);
    let mut indices = operand.output::<u32>(drawn.items())?;
    let draws = Draws { operand: &operand, axis: &axis, count, seed };
    let draw_all = || match (replacement, operand.raw.dtype) {
        (Replacement::With, dtype) => by_dtype!(dtype, independent(&draws, &mut indices)),
        (Replacement::Without, DType::F16) => distinct::<impel::f16, f32>(&draws, &mut indices),
        (Replacement::Without, DType::BF16) => distinct::<impel::bf16, f32>(&draws, &mut indices),
        (Replacement::Without, DType::F64) => distinct::<f64, f64>(&draws, &mut indices),
        (Replacement::Without, _) => distinct::<f32, f32>(&draws, &mut indices),
    };
    operand.gpu.context().run_alone(draw_all).map_err(|error| match error {
        Error::OutOfDomain | Error::Panicked => Error::InvalidArgument(format!(
            "the weights of `multinomial` must be finite and not negative, and each line needs {needed} above zero"
        )),
        other => other,
    })?;
    Ok(operand.indices(export(indices, &drawn.shape)?, dtype))
}

struct Draws<'a> {
    operand: &'a Operand,
    axis: &'a Axis,
    count: usize,
    seed: u64,
}

fn independent<T: Item>(draws: &Draws, indices: &mut DeviceVec<u32>) -> Result<()> {
    let Draws { operand, axis, count, seed } = *draws;
    let gpu = &operand.gpu;
    let weights = operand.view::<T>()?;
    match axis.items() == axis.len() {
        true => gpu.sample_weighted_into(&weights, seed, indices),
        false => gpu.segmented_sample_weighted_into(&weights, axis.lines(), count, seed, indices),
    }
}

/// Each index waits for an exponential time whose rate is its weight, and the first to arrive are drawn. Times
/// are compared by their logarithms, as `F`s, which no weight makes overflow.
fn distinct<T: Item, F: Float>(draws: &Draws, indices: &mut DeviceVec<u32>) -> Result<()> {
    let Draws { operand, axis, count, seed } = *draws;
    let weights = operand.view::<T>()?;
    let least_normal = F::min_positive_value();
    let never = F::infinity();
    let log_time = functor!([least_normal: F, never: F] |weight: F, bits: u32| -> F {
        assert!(weight.is_finite() && weight >= F::zero());
        // Short times win, so the chance keeps all its bits where it is small.
        let chance = ((bits as f32 + 0.5) / 4_294_967_296.0).min(1.0 - f32::EPSILON);
        let at_unit_rate = -(-chance).ln_1p();
        if weight > F::zero() { at_unit_rate.ln() as F - weight.max(least_normal).ln() } else { never }
    });
    let log_times = (weights.cast::<F>(), uniform(.., axis.items(), seed)).transform(log_time);
    // A selection has many copies of its input's code, so with these fused in, it would take seconds to compile.
    let log_times = operand.gpu.collect(log_times)?;
    let has_arrived = functor!(|_: usize, log_time: F| assert!(log_time.is_finite()));
    let checked = sink_with(indices.len(), has_arrived);
    operand.gpu.segmented_top_k_into(
        &log_times,
        axis.lines(),
        count,
        Ascending,
        checked,
        indices,
    )?;
    Ok(())
}
