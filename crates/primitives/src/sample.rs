//! The cumulative weights of weighted sampling. Weights are scaled to integers, so that their sums
//! are exact.

use impel_core::{Float, Kind, Result};
use impel_kernels::unit::require;
use impel_macros::{functor, named_functor};
use impel_runtime::Scalar;
use impel_views::{AnyFunctor, AnyView, Functor, Maximum};

use crate::{InnerViews, Primitives};

#[named_functor]
pub(crate) fn checked_weight<F: Float>(weight: F) -> F {
    let is_valid = weight.is_finite() && weight >= F::zero();
    require(is_valid);
    if is_valid { weight } else { F::zero() }
}

impl Primitives {
    /// The inclusive scan of `weights`, as `u64`s. The weights are first scaled up as far as their
    /// sum cannot overflow.
    pub fn cumulative_weights(&self, weights: &AnyView) -> Result<AnyView> {
        let scaled = match weights.kinds() {
            [Kind::F64] => self.scaled_weights::<f64>(weights),
            _ => self.scaled_weights::<f32>(weights),
        };
        let totals = self.scratch(&[Kind::U64], weights.bound())?;
        self.scan_by(
            &scaled?.cast(&[Kind::U64]),
            None,
            &AnyFunctor::sum(vec![Kind::U64]),
            &totals,
        )?;
        Ok(totals.clip(weights))
    }

    fn scaled_weights<F: Float>(&self, weights: &AnyView) -> Result<AnyView> {
        let weights = weights.cast(&[F::KIND]).transform::<F>(checked_weight)?;
        let most = Scalar::<F>::undefined(&self.context)?;
        let maximum = Functor::<(F, F)>::erase_functor(&Maximum)?;
        self.fold_by(&weights, &AnyView::constant(F::zero(), 1), &maximum, &most.any_view())?;
        let scale = F::from(1u64 << weights.bound().leading_zeros().saturating_sub(1))
            .expect("a float holds any `u64`");
        weights.transform(functor!([most: &Scalar<F>, scale: F] |weight: F| {
            if weight > F::zero() { weight / most * scale } else { F::zero() }
        }))
    }
}
