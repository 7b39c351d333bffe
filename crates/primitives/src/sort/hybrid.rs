//! The hybrid sort: radix passes on the top digits only, and then each bucket in shared memory.
//!
//! The host queues the launches of every method, and a [`Survey`] of the keys leaves all but one idle:
//!
//! | Verdict | Passes | Then |
//! |---|---|---|
//! | the top two digits make small buckets | two, after a histogram of only those | [`BucketSort`] |
//! | more digits do | those of the plain sort that are not skipped | [`BucketSort`] |
//! | none do, or it saves too little | all of the plain sort | nothing |
//!
//! The top bits of an `f32` are its exponent, and so make few buckets. There the two passes take their
//! digits from the key's place in the distribution of a sample.
//!
//! Of a very wide key, the survey and the passes before the buckets see only the top digits.

use std::ops::RangeInclusive;

use impel_core::{Args, Extent, Kind, Result, Shape};
use impel_kernels::unit::{CDF_STEP, CELL_BITS, PassKey, cdf_cell};
use impel_kernels::{
    BucketCuts, BucketSort, Buckets, HybridState, IfSkipping, LeftoverSort, Survey,
};
use impel_macros::functor;
use impel_views::{AnyOrder, AnyView, Binder, Functor, Plan};

use super::{RadixSort, Route};
use crate::{InnerViews, ItemCount};

pub struct HybridSort<'a> {
    plain: RadixSort<'a>,
    /// The sort by as many of the top digits as a survey takes.
    top: RadixSort<'a>,
    /// The shape of [`BucketSort`].
    shape: Shape,
    /// The shape of the two passes, if they take their digits from a CDF.
    cdf_shape: Option<Shape>,
}

/// Sorts by the hybrid sort if that may pay, and otherwise by `plain`. `order` is the caller's, whose keys
/// `plain` may have in another form.
pub fn radix_sort(plain: RadixSort, order: &AnyOrder, route: Route) -> Result<()> {
    let device = plain.device;
    let words = Kind::total_words(plain.kinds);
    let is_float = order.key_kinds() == [Kind::F32] && plain.bits == (0..32);
    let cdf_shape = device.tuning.cdf_sort(words, plain.len.bound()).filter(|_| is_float);
    let work = plain.len.bound().saturating_mul(words * plain.digits());
    let mut top = plain.clone();
    top.bits.start =
        plain.first_bit(plain.digits().saturating_sub(HybridState::MOST_DIGITS)) as u32;
    let suits = plain.digits() >= device.tuning.hybrid_digits
        && top.can_schedule()
        && work >= device.tuning.hybrid_work;
    let shape = device.tuning.bucket_sort(words, order.radix_kinds().len(), cdf_shape.is_some());
    match shape.filter(|_| suits) {
        Some(shape) => HybridSort { plain, top, shape, cdf_shape }.run(route),
        None => plain.run(route),
    }
}

impl HybridSort<'_> {
    fn run(&self, route: Route) -> Result<()> {
        let device = self.plain.device;
        let most_skipped = self.top.digits() - 2;
        let cdf = self.cdf_shape.map(|_| self.sampled_cdf(route.from)).transpose()?;
        let shape = self.cdf_shape.unwrap_or(self.top.shape);
        let mapped = RadixSort { cdf, shape, ..self.top.clone() };
        let state = self.survey(&mapped, route.from)?;
        let scratch = device.scratch(self.plain.kinds, self.plain.len.bound())?;

        let top_two = RadixSort {
            len: self.if_skipping(&state, most_skipped..=most_skipped),
            bits: mapped.first_bit(most_skipped) as u32..mapped.bits.end,
            hybrid: Some(state.clone()),
            ..mapped.clone()
        };
        top_two.run_with(Route { to: route.spare, ..route }, &scratch)?;
        let sees_all = self.top.bits == self.plain.bits;
        let others = RadixSort {
            len: self.if_skipping(&state, usize::from(!sees_all)..=most_skipped - 1),
            hybrid: Some(state.clone()),
            ..self.top.clone()
        };
        others.run_with(route, &scratch)?;
        if !sees_all {
            let len = self.if_skipping(&state, 0..=0);
            RadixSort { len, hybrid: Some(state.clone()), ..self.plain.clone() }
                .run_with(route, &scratch)?;
        }

        let len = self.if_skipping(&state, 1..=most_skipped);
        let spare = route.spare.clone();
        let buckets = Binder::new(move |args| Buckets {
            len: len.bind(args),
            scratch: scratch.bind(args),
            spare: spare.bind(args),
            state: state.bind(args),
        });
        let cuts = self.cut(&mapped, &buckets)?;
        self.sort_buckets(&buckets, &cuts, route.to)
    }

    /// The number of samples of a survey or of a CDF: a power of two.
    fn samples(&self) -> usize {
        let tuning = &self.plain.device.tuning;
        let wanted = (self.plain.len.bound() / tuning.sample_stride).next_power_of_two();
        wanted.clamp(tuning.survey.units as usize, tuning.most_samples)
    }

    /// The [`PassKey::cdf`] of a sample of `items`.
    fn sampled_cdf(&self, items: &AnyView) -> Result<AnyView> {
        let device = self.plain.device;
        let samples = self.samples();
        let len = self.plain.len.view();
        let all = len.typed::<()>();
        let position = functor!([all: [()]] |n: u64| ((n + 1) * 0x9e37_79b9_7f4a_7c15 >> 16) % all.len() as u64);
        let positions = AnyView::counter(0u64, samples).clip(len).transform(position)?;
        let keys = items.permute(&positions).radix_keys(self.plain.order);
        let cells = keys.transform(functor!(|key: u32| key >> (32 - CELL_BITS)))?;
        let counts = device.count_bins(&cells, 1 << CELL_BITS)?;

        // Every cell has two steps beside its share, and the widths add up to less than 2^32.
        let per_sample = (u32::MAX - ((2 * CDF_STEP) << CELL_BITS)) / samples as u32;
        let width = functor!([per_sample: u32] |count: u32| {
            let width = (count * per_sample / CDF_STEP + 2) * CDF_STEP;
            (width, width)
        });
        let append = functor!(|a: (u32, u32), b: (u32, u32)| (a.0 + b.0, b.1));
        let append = Functor::<((u32, u32), (u32, u32))>::erase_functor(&append)?;
        let ranges = device.scratch(&[Kind::U32; 2], 1 << CELL_BITS)?;
        device.scan_by(&counts.transform(width)?, None, &append, &ranges)?;
        device.store(&ranges.transform(cdf_cell)?)
    }

    /// Launches the [`Survey`] of the keys of `mapped`.
    fn survey(&self, mapped: &RadixSort, items: &AnyView) -> Result<Binder<HybridState>> {
        let device = self.plain.device;
        let tuning = &device.tuning;
        let samples = self.samples();
        let digits = mapped.digits();
        let slot = device.zeroed_words(HybridState::words(samples, digits))?.slot_binder();
        let state = Binder::new(move |args| HybridState(slot.bind(args)));
        let shape = tuning.survey;
        let cubes = shape.tiles(samples).min(tuning.survey_cubes);
        let largest_mean = self.shape.tile() as f32 * tuning.bucket_fill;
        let giant = (samples / tuning.giant_ratio).max(tuning.least_giant_samples) as u32;
        device.context.launch(cubes, |args| Survey {
            shape,
            cubes: args.length(cubes),
            samples: args.length(samples),
            len: mapped.len.bind(args),
            input: items.bind(args),
            key: mapped.key(args),
            first_bit: args.length(mapped.first_bit(0)),
            digits: digits as u32,
            limits: args.uniform((largest_mean, tuning.crowding_tolerance, giant)),
            state: state.bind(args),
        })?;
        Ok(state)
    }

    /// The number of items if the verdict skips one of these numbers of `digits`, and otherwise zero.
    fn if_skipping(&self, state: &Binder<HybridState>, digits: RangeInclusive<usize>) -> ItemCount {
        let state = state.clone();
        let len = self.plain.len.view().adapt(move |len, args| {
            let least = args.length(*digits.start());
            let most = args.length(*digits.end());
            Plan::new(IfSkipping { len, state: state.bind(args), least, most })
        });
        ItemCount::of(len.with_extent(Extent::Counted(self.plain.len.bound())))
    }

    fn windows(&self) -> usize {
        self.plain.len.bound().div_ceil(BucketSort::window(self.shape) as usize)
    }

    /// Stores the [`BucketCuts`].
    fn cut(&self, mapped: &RadixSort, buckets: &Binder<Buckets>) -> Result<AnyView> {
        let device = self.plain.device;
        let cuts = device.scratch(&[Kind::U64], 2 * self.windows() + 1)?;
        let window = BucketSort::window(self.shape);
        let reach = (self.windows() + 1) * window as usize;
        let order = mapped.order.clone();
        let cdf = mapped.cdf.clone();
        let first_bit = mapped.first_bit(0);
        let buckets = buckets.clone();
        let searches =
            AnyView::new(Extent::Exact(cuts.bound()), [Kind::U64], move |args: &mut Args| {
                args.reach(reach);
                let key =
                    PassKey { order: order.bind(args), cdf: cdf.as_ref().map(|it| it.bind(args)) };
                let first_bit = args.length(first_bit);
                Plan::new(BucketCuts { buckets: buckets.bind(args), key, first_bit, window })
            });
        device.launch_map(device.tuning.cut, &cuts.item_count(), &searches, &cuts).map(|()| cuts)
    }

    fn sort_buckets(
        &self,
        buckets: &Binder<Buckets>,
        cuts: &AnyView,
        output: &AnyView,
    ) -> Result<()> {
        let RadixSort { device, order, kinds, .. } = self.plain;
        let tuning = &device.tuning;
        let leftovers = device.scratch(&[Kind::U64; 2], 2 * self.windows())?;
        let windows =
            (self.windows() / tuning.cubes_to_fill_device).clamp(1, tuning.bucket_windows);
        let per_cube = windows * BucketSort::window(self.shape) as usize;
        device.launch_over(&self.plain.len, per_cube, self.shape, |args| BucketSort {
            shape: self.shape,
            windows: args.length(windows),
            buckets: buckets.bind(args),
            cuts: cuts.bind(args),
            order: order.bind(args),
            output: output.bind(args),
            leftovers: leftovers.bind(args),
        })?;
        let cubes = self.windows().clamp(1, tuning.cubes_to_fill_device);
        device.context.launch(cubes, |args| LeftoverSort {
            shape: tuning.leftover_sort(Kind::total_words(kinds)),
            cubes: args.length(cubes),
            buckets: buckets.bind(args),
            leftovers: leftovers.bind(args),
            order: order.bind(args),
            first_bit: args.length(self.plain.first_bit(0)),
            digits: args.length(self.plain.digits()),
            output: output.bind(args),
        })
    }
}
