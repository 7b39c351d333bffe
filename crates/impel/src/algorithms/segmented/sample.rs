//! Weighted sampling within segments.

use impel_core::{Error, Number, Result};
use impel_primitives::{ItemCount, Segmentation};
use impel_runtime::DeviceVec;
use impel_views::{AnyView, Functor, Sink, View, erase};

use super::{Segments, ranked};
use crate::Device;
use crate::algorithms::Rank;
use crate::prelude::functor;
use crate::random::up_to;

#[impel_macros::calls]
impl Device {
    /// [`Self::sample_weighted`] in each of the [`Segments`]: `count` positions from each, one segment
    /// after another, which count from the start of the segment. The result depends on nothing but the
    /// weights, the segments and `seed`. It waits only if the number of segments is a
    /// [`Count`](crate::Count).
    ///
    /// A weight of zero is never drawn, and one below 2^-31 of its segment's largest counts as zero.
    /// The next wait returns [`Error::OutOfDomain`] if a segment has no weight above zero, or one that
    /// is negative or not finite, and its draws are then unspecified.
    ///
    /// It is one launch with no scratch, in which one cube reads each segment. For a few segments of
    /// millions of weights, [`Self::sample_weighted`] of each is faster, and on lavapipe it avoids
    /// [`Error::LoopLimit`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let weights = gpu.upload(&[0.0f32, 0.7, 0.0, 0.0, 0.0, 0.2])?;
    /// assert_eq!(gpu.segmented_sample_weighted(&weights, rows(3), 2, 42)?.to_vec()?, [1, 1, 2, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "multinomial")]
    pub fn segmented_sample_weighted(
        &self,
        weights: impl View<Item: Number>,
        segments: impl Segments,
        count: usize,
        seed: u64,
    ) -> Result<DeviceVec<u32>> {
        let weights = erase(&weights)?;
        let segments = ranked::<u32>(segments.division()?, &weights)?;
        self.allocating::<u32>(draws(&segments, count)?.view(), &|out| {
            self.draw_in_segments(&weights, &segments, count, seed, out)
        })
    }

    /// [`Self::segmented_sample_weighted`] to `out`, which must have `count` items for each segment.
    pub fn segmented_sample_weighted_into<R: Rank>(
        &self,
        weights: impl View<Item: Number>,
        segments: impl Segments,
        count: usize,
        seed: u64,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        let weights = erase(&weights)?;
        let division = segments.division()?;
        let out = division.guard(&weights, &erase(&out)?);
        let segments = ranked::<R>(division, &weights)?;
        draws(&segments, count)?;
        self.draw_in_segments(&weights, &segments, count, seed, &out)
    }

    fn draw_in_segments(
        &self,
        weights: &AnyView,
        segments: &Segmentation,
        count: usize,
        seed: u64,
        out: &AnyView,
    ) -> Result<()> {
        let draw = functor!([seed: u64] |last: u64, n: u64| up_to(last, seed, n));
        self.primitives.segmented_sample(weights, segments, count, &draw.erase_functor()?, out)
    }
}

/// The number of results, which it checks.
fn draws(segments: &Segmentation, count: usize) -> Result<ItemCount> {
    let segments = segments.count();
    let most = segments.bound().max(1).saturating_mul(count);
    Error::check_limit("items in one call", most as u64, 1 << 60).map(|()| segments.times(count))
}
