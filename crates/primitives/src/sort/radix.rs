//! A least-significant-digit radix sort: what `onesweep` and `digit_table` share, and the choice
//! between them.

use std::ops::Range;

use impel_core::{Args, Kind, Result, Shape};
use impel_kernels::unit::PassKey;
use impel_kernels::{
    DIGIT_BITS, DigitHistogram, DigitOffsets, HistogramTarget, HybridState, RadixPass, Schedule,
};
use impel_views::{AnyOrder, AnyView, Binder};

use super::{Route, by_chunks, digit_table, onesweep};
use crate::{ItemCount, Primitives};

#[derive(Clone)]
pub struct RadixSort<'a> {
    pub(super) device: &'a Primitives,
    pub(super) len: ItemCount,
    /// The leaves of an item, key and value together.
    pub(super) kinds: &'a [Kind],
    pub(super) order: &'a AnyOrder,
    /// See [`PassKey::cdf`].
    pub(super) cdf: Option<AnyView>,
    /// The bits of the radix key to sort by. All other bits are zero.
    pub(super) bits: Range<u32>,
    /// The shape of [`RadixPass`].
    pub(super) shape: Shape,
    /// For a segmented sort, the table that describes each tile of each segment: see `SegmentTile`.
    pub(super) segment_tiles: Option<AnyView>,
    /// The state of the hybrid sort that these passes are part of.
    pub(super) hybrid: Option<Binder<HybridState>>,
}

/// How one launch of [`DigitHistogram`] divides its work.
pub(super) struct HistogramLaunch {
    pub shape: Shape,
    pub cubes: usize,
    /// The passes whose digits the launch counts.
    pub passes: Range<usize>,
    /// How many copies of each counter a cube keeps in shared memory.
    pub copies: u32,
}

impl<'a> RadixSort<'a> {
    pub fn new(
        device: &'a Primitives,
        len: ItemCount,
        kinds: &'a [Kind],
        order: &'a AnyOrder,
        bits: Range<u32>,
    ) -> Self {
        let shape = device.tuning.sort(Kind::total_words(kinds), len.bound());
        Self {
            device,
            len,
            kinds,
            order,
            cdf: None,
            bits,
            shape,
            segment_tiles: None,
            hybrid: None,
        }
    }

    /// The number of items in a tile.
    pub fn tile(&self) -> usize {
        self.shape.tile() as usize
    }

    /// Turns the sort into a segmented sort, of the segments that `segment_tiles` describes.
    pub fn of_segments(self, segment_tiles: AnyView) -> Self {
        Self { segment_tiles: Some(segment_tiles), ..self }
    }

    pub fn run(&self, route: Route) -> Result<()> {
        if let Some(chunks) = &self.device.tuning.chunks {
            return by_chunks::radix_sort(self, chunks, route);
        }
        self.run_with(route, &self.device.scratch(self.kinds, self.len.bound())?)
    }

    /// Sorts with `scratch` as the buffer that alternates with `route.spare`.
    pub(super) fn run_with(&self, route: Route, scratch: &AnyView) -> Result<()> {
        match self.segment_tiles.is_none() || onesweep::suits_segments(self) {
            true => onesweep::run(self, route, scratch),
            false => digit_table::run(self, route, scratch),
        }
    }

    /// The number of passes. A sort of zero key bits still runs one pass, which fills the output.
    ///
    /// A segmented or hybrid sort takes an even number of passes, so that it ends in the output. Its
    /// scratch may lack some of the items, and so cannot be copied back whole. The extra pass sorts by
    /// a digit that is always zero.
    pub(super) fn passes(&self) -> usize {
        let must_be_even = self.segment_tiles.is_some() || self.hybrid.is_some();
        self.digits().next_multiple_of(if must_be_even { 2 } else { 1 })
    }

    pub(super) fn digits(&self) -> usize {
        self.bits.len().div_ceil(DIGIT_BITS as usize).max(1)
    }

    /// About how many launches the sort takes.
    pub(super) fn launches(&self) -> usize {
        1 + self.passes()
    }

    /// Whether [`Schedule`] can skip some of the passes.
    pub(super) fn can_schedule(&self) -> bool {
        (2..=Schedule::MAX_PASSES).contains(&self.passes())
            && self.device.tuning.schedule.units <= self.device.context.capabilities().max_units
    }

    /// An upper bound on the number of tiles.
    pub(super) fn tiles(&self) -> usize {
        self.segment_tiles.as_ref().map_or(self.shape.tiles(self.len.bound()), AnyView::bound)
    }

    /// Whether only the device knows how many tiles there are, so that a fixed number of cubes loop over
    /// them.
    fn is_persistent(&self) -> bool {
        self.segment_tiles.is_some() || self.hybrid.is_some()
    }

    /// The number of cubes in a pass.
    pub(super) fn cubes(&self) -> usize {
        match self.is_persistent() {
            true => self.tiles().min(self.device.tuning.cubes_to_fill_device),
            false => self.tiles(),
        }
    }

    /// Calls `pass(number, input, output)` for each pass. Even passes write to scratch and odd
    /// passes read from it, so in place an odd number of passes ends with a copy to `route.to`.
    pub(super) fn for_each_pass(
        &self,
        route: Route,
        scratch: &AnyView,
        pass: impl Fn(usize, &AnyView, &AnyView) -> Result<()>,
    ) -> Result<()> {
        let passes = self.passes();
        let ends_with_copy = route.is_in_place && passes % 2 == 1;
        for number in 0..passes {
            let (input, output) = match number {
                0 => (route.from, scratch),
                _ if number % 2 == 0 => (route.spare, scratch),
                _ => (scratch, route.spare),
            };
            let is_last = number + 1 == passes && !ends_with_copy;
            pass(number, input, if is_last { route.to } else { output })?;
        }
        if ends_with_copy { self.device.map(&self.len, scratch, route.to) } else { Ok(()) }
    }

    /// Launches [`RadixPass`], which scatters the items by their digit for `pass`.
    pub(super) fn scatter(
        &self,
        pass: usize,
        input: &AnyView,
        output: &AnyView,
        offsets: impl FnOnce(&mut Args) -> DigitOffsets,
    ) -> Result<()> {
        let bind = |args: &mut Args| RadixPass {
            shape: self.shape,
            offsets: offsets(args),
            len: self.len.bind(args),
            input: input.bind(args),
            key: self.key(args),
            first_bit: args.length(self.first_bit(pass)),
            persistent_cubes: self.is_persistent().then(|| args.length(self.cubes())),
            keeps_digits: self.is_persistent() || Kind::any_float(self.order.key_kinds()),
            output: output.bind(args),
        };
        match self.is_persistent() {
            true => self.device.context.launch(self.cubes(), bind),
            false => self.device.launch_tiles(&self.len, self.shape, bind),
        }
    }

    /// Launches [`DigitHistogram`] over `input`.
    pub(super) fn count_digits(
        &self,
        input: &AnyView,
        launch: HistogramLaunch,
        target: impl FnOnce(&mut Args) -> HistogramTarget,
    ) -> Result<()> {
        let HistogramLaunch { shape, cubes, passes, copies } = launch;
        self.device.context.launch(cubes, |args| DigitHistogram {
            shape,
            copies,
            passes: passes.len() as u32,
            len: self.len.bind(args),
            input: input.bind(args),
            key: self.key(args),
            first_bit: args.length(self.first_bit(passes.start)),
            target: target(args),
        })
    }

    pub(super) fn key(&self, args: &mut Args) -> PassKey {
        PassKey { order: self.order.bind(args), cdf: self.cdf.as_ref().map(|cdf| cdf.bind(args)) }
    }

    pub(super) fn first_bit(&self, pass: usize) -> usize {
        self.bits.start as usize + pass * DIGIT_BITS as usize
    }
}
