//! Weighted sampling.

use impel_core::{Error, Number, Result};
use impel_kernels::SearchKind;
use impel_kernels::unit::require;
use impel_runtime::DeviceVec;
use impel_views::{Ascending, Sequence, Sink, View, counter, erase};

use super::{Rank, check_count};
use crate::Device;
use crate::prelude::functor;
use crate::random::up_to;

#[impel_macros::calls]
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
        let weights = erase(&weights)?;
        let count = erase(&out)?.extent().known();
        check_count::<R>(weights.bound())?;
        if count == 0 {
            return Ok(());
        }
        if weights.bound() == 0 {
            return Err(Error::InvalidArgument("there are no weights to sample by".into()));
        }
        let totals = self.primitives.cumulative_weights(&weights)?.typed::<u64>();
        let draw = functor!([totals: [u64], seed: u64] |i: u64| {
            let total = if totals.len() == 0 { 0 } else { totals[totals.len() - 1] };
            require(total > 0);
            up_to(total.max(1) - 1, seed, i)
        });
        let draws = counter(0, count).transform(draw);
        self.search_into::<u64>(&totals, &draws, Ascending, SearchKind::UpperBound(R::KIND), &out)
    }
}
