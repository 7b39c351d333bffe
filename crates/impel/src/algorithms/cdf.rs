//! The empirical distribution of sorted numbers.

use impel_core::{Float, Number, Result};
use impel_kernels::SearchKind;
use impel_runtime::Vecs;
use impel_views::{Ascending, Sink, View};

use crate::Device;

#[impel_macros::calls]
impl Device {
    /// The interpolated empirical distribution function of `keys`, at each point.
    ///
    /// `keys` must be in ascending order, and there must be at least one. Below the first key the
    /// result is 0, and at or above the last it is 1. Otherwise, with `k[i]` the first of the `n`
    /// keys above `x`, it is `(i - 1 + (x - k[i - 1]) / (k[i] - k[i - 1])) / (n - 1)`. Integers are
    /// subtracted before they are converted. A NaN is above every number, as in a sort.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (keys, points) = (gpu.upload(&[10u32, 20, 30])?, gpu.upload(&[5, 15, 30])?);
    /// assert_eq!(gpu.cdf::<f32, _>(&keys, &points)?.to_vec()?, [0.0, 0.25, 1.0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "ecdf")]
    pub fn cdf<F: Float, T: Number>(
        &self,
        keys: impl View<Item = T>,
        points: impl View<Item = T>,
    ) -> Result<Vecs<F>> {
        self.searched::<T, F>(&keys, &points, Ascending, SearchKind::Cdf(F::KIND))
    }

    /// [`Self::cdf`] to `out`, which must be as long as `points`.
    pub fn cdf_into<F: Float, T: Number>(
        &self,
        keys: impl View<Item = T>,
        points: impl View<Item = T>,
        out: impl Sink<Item = F>,
    ) -> Result<()> {
        self.search_into::<T>(&keys, &points, Ascending, SearchKind::Cdf(F::KIND), &out)
    }

    /// The inverse of [`Self::cdf`]: the quantile of `keys` for each probability, as NumPy's
    /// default method gives it.
    ///
    /// A probability outside 0 to 1 gives zero, and the next wait returns
    /// [`Error::OutOfDomain`](crate::Error::OutOfDomain). If a key is NaN, so is every quantile.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (keys, p) = (gpu.upload(&[10u32, 20, 30])?, gpu.upload(&[0.25f32, 1.0])?);
    /// assert_eq!(gpu.quantile(&keys, &p)?.to_vec()?, [15.0, 30.0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "percentile", alias = "median")]
    pub fn quantile<F: Float, T: Number>(
        &self,
        keys: impl View<Item = T>,
        probabilities: impl View<Item = F>,
    ) -> Result<Vecs<F>> {
        self.searched::<T, F>(&keys, &probabilities, Ascending, SearchKind::Quantile(F::KIND))
    }

    /// [`Self::quantile`] to `out`, which must be as long as `probabilities`.
    pub fn quantile_into<F: Float, T: Number>(
        &self,
        keys: impl View<Item = T>,
        probabilities: impl View<Item = F>,
        out: impl Sink<Item = F>,
    ) -> Result<()> {
        self.search_into::<T>(&keys, &probabilities, Ascending, SearchKind::Quantile(F::KIND), &out)
    }
}
