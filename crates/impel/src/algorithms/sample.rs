//! Weighted sampling.

use impel_core::{Error, Float, Kind, Number, Result};
use impel_kernels::Sought;
use impel_kernels::unit::require;
use impel_runtime::{DeviceVec, Scalar};
use impel_views::{Ascending, Bind, Counts, Maximum, Plus, Sequence, Sink, View, counter};

use super::{Cast, Clip, Rank, Typed, bound, check_count};
use crate::Device;
use crate::prelude::functor;
use crate::random::up_to;

#[impel::functor]
fn checked_weight<F: Float>(weight: F) -> F {
    let is_valid = weight.is_finite() && weight >= F::zero();
    require(is_valid);
    if is_valid { weight } else { F::zero() }
}

#[impel_macros::spans]
impl Device {
    /// Draws `count` positions with replacement, each as likely as its weight, without waiting. The
    /// result depends on nothing but the weights and `seed`.
    ///
    /// A weight of zero is never drawn: weights are scaled to integers, whose sums are exact. One
    /// below 2^-31 of the largest may count as zero. It is an error if there are no weights, and
    /// [`Error::OutOfDomain`] at the next wait if all are zero, or if one is negative or not finite.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let drawn = gpu.sample_weighted(&gpu.upload(&[0.0f32, 3.0, 0.0, 1.0])?, 100, 42)?;
    /// assert!(drawn.to_vec()?.iter().all(|&position| position == 1 || position == 3));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "multinomial", alias = "choice", alias = "categorical")]
    pub fn sample_weighted(
        &self,
        weights: impl View<Item: Number>,
        count: usize,
        seed: u64,
    ) -> Result<DeviceVec<u32>> {
        let mut out = self.scratch(count)?;
        self.sample_weighted_into(weights, seed, &mut out).map(|()| out)
    }

    /// [`Self::sample_weighted`] that fills `out`.
    pub fn sample_weighted_into<T: Number, R: Rank>(
        &self,
        weights: impl View<Item = T>,
        seed: u64,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        check_count::<R>(bound(&weights)?)?;
        let sample = if T::KIND == Kind::F64 { Self::sample::<f64> } else { Self::sample::<f32> };
        sample(self, &weights, seed, R::KIND, &out)
    }

    fn sample<F: Float>(
        &self,
        weights: &dyn Bind,
        seed: u64,
        rank: Kind,
        out: &dyn Bind,
    ) -> Result<()> {
        let (len, count) = (bound(weights)?, out.extent(Counts::Unread)?.known());
        match (len, count) {
            (_, 0) => return Ok(()),
            (0, _) => {
                return Err(Error::InvalidArgument("there are no weights to sample by".into()));
            }
            _ => {}
        }
        let weights = Typed::<F, _>::new(Cast(weights, F::KIND)).transform(checked_weight);
        let most = self.reduce(weights, F::zero(), Maximum)?;
        let scale = F::from(1u64 << len.leading_zeros().saturating_sub(1))
            .expect("a float holds any `u64`");
        let scaled = weights.transform(functor!([most: &Scalar<F>, scale: F] |weight: F| if weight > F::zero() { weight / most * scale } else { F::zero() }));
        let mut totals = self.scratch(len)?;
        self.inclusive_scan_into(Typed::<u64, _>::new(Cast(scaled, Kind::U64)), Plus, &mut totals)?;

        let totals = Typed::<u64, _>::new(Clip(&totals, weights));
        let draws = counter(0, count).transform(functor!([totals: [u64], seed: u64] |i: u64| {
            let total = if totals.len() == 0 { 0 } else { totals[totals.len() - 1] };
            require(total > 0);
            up_to(total.max(1) - 1, seed, i)
        }));
        self.search::<u64>(&totals, &draws, &Ascending, Sought::UpperBound(rank), out)
    }
}
