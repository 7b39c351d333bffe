//! Reductions and scans along an axis that is not the last.

use impel_core::{Args, Kind, Result, Shape};
use impel_kernels::{ColumnResult, ColumnTiling, ColumnWalk};
use impel_views::AnyView;

use super::Axis;
use crate::{Fold, Primitives};

/// How the columns of an axis are shared among cubes. See [`ColumnWalk`].
pub struct Columns<'a> {
    device: &'a Primitives,
    axis: Axis,
    fold: &'a Fold,
    shape: Shape,
    /// The adjacent columns that one unit takes.
    band: u32,
    /// The adjacent bands that one cube takes.
    per_cube: usize,
    /// The items in a piece of a column.
    piece: usize,
}

impl<'a> Columns<'a> {
    /// Cuts the columns into as few pieces as fill the device. `word_items` of their items fill a word of memory.
    pub fn new(device: &'a Primitives, word_items: u32, axis: &Axis, fold: &'a Fold) -> Self {
        let tuning = &device.tuning;
        let whole = Self::whole(device, axis.clone(), fold, word_items, tuning.most_column_pieces);
        let filling = tuning.cubes_to_fill(whole.shape).div_ceil(whole.cubes());
        let wanted =
            filling.max(axis.len / tuning.tallest_column_piece).min(tuning.most_column_pieces);
        let round = whole.shape.tile() as usize / whole.per_cube;
        let piece =
            axis.len.div_ceil(wanted).max(tuning.least_column_piece).next_multiple_of(round);
        Self { piece: piece.min(axis.len), ..whole }
    }

    /// Cuts the columns into pieces of `piece` items.
    pub fn in_pieces(
        device: &'a Primitives,
        word_items: u32,
        axis: &Axis,
        fold: &'a Fold,
        piece: usize,
    ) -> Self {
        let whole = Self::whole(device, axis.clone(), fold, word_items, axis.len.div_ceil(piece));
        Self { piece: piece.min(axis.len), ..whole }
    }

    /// Leaves each column whole. Where the cubes would be few even with `most_pieces`, each takes fewer bands and gives
    /// each more units.
    fn whole(
        device: &'a Primitives,
        axis: Axis,
        fold: &'a Fold,
        word_items: u32,
        most_pieces: usize,
    ) -> Self {
        let tuning = &device.tuning;
        let words = Kind::total_words(&fold.kinds);
        let ColumnTiling { shape, band, most_bands, least_cubes } =
            tuning.column_walk(axis.stride, words, word_items);
        let bands = bands(&axis, band);
        let most_pieces = axis.len.div_ceil(tuning.least_column_piece).min(most_pieces);
        let mut per_cube = bands.min(most_bands).next_power_of_two();
        while per_cube > tuning.coalesced_columns
            && bands.div_ceil(per_cube) * most_pieces < least_cubes
            && shape.tile() as usize / per_cube < axis.len
        {
            per_cube /= 2;
        }
        Self { device, piece: axis.len, axis, fold, shape, band, per_cube }
    }

    fn pieces(&self) -> usize {
        self.axis.len.div_ceil(self.piece)
    }

    fn cubes(&self) -> usize {
        bands(&self.axis, self.band).div_ceil(self.per_cube).max(1) * self.pieces()
    }

    /// Writes the fold of `init` and of each column to `output`.
    pub fn fold(&self, input: &AnyView, init: Option<&AnyView>, output: &AnyView) -> Result<()> {
        match self.piece_folds(input)? {
            None => self.launch(input, init, |_| ColumnResult::Folds, output),
            Some(folds) => {
                let axis = self.axis.with_len(self.pieces());
                let most_pieces = self.device.tuning.most_column_pieces;
                let of_folds = Self::whole(self.device, axis, self.fold, 1, most_pieces);
                of_folds.launch(&folds, init, |_| ColumnResult::Folds, output)
            }
        }
    }

    /// Writes the scan of each column to `output`. It is exclusive if there is an `init`.
    pub fn scan(&self, input: &AnyView, init: Option<&AnyView>, output: &AnyView) -> Result<()> {
        let folds = self.piece_folds(input)?;
        let scans = |args: &mut Args| ColumnResult::Scans(folds.as_ref().map(|it| it.bind(args)));
        self.launch(input, init, scans, output)
    }

    /// The fold of each piece, unless columns are whole.
    pub fn piece_folds(&self, input: &AnyView) -> Result<Option<AnyView>> {
        if self.pieces() == 1 {
            return Ok(None);
        }
        let folds =
            self.device.scratch(&self.fold.kinds, self.axis.count().bound() * self.pieces())?;
        self.launch(input, None, |_| ColumnResult::Folds, &folds).map(|()| Some(folds))
    }

    fn launch(
        &self,
        input: &AnyView,
        init: Option<&AnyView>,
        result: impl FnOnce(&mut Args) -> ColumnResult,
        output: &AnyView,
    ) -> Result<()> {
        let live_bands = self.axis.slabs.times(self.axis.stride.div_ceil(self.band as usize));
        let cubes = live_bands.div_ceil(self.per_cube)?.times(self.pieces());
        self.device.launch_over(&cubes, 1, self.shape, |args| ColumnWalk {
            shape: self.shape,
            slabs: self.axis.slabs.bind(args),
            height: args.length(self.axis.len),
            stride: args.length(self.axis.stride),
            piece: args.length(self.piece),
            pieces: args.length(self.pieces()),
            band: self.band,
            bands: args.length(self.per_cube),
            input: input.bind(args),
            op: self.fold.op.bind(args),
            init: init.map(|init| init.bind(args)),
            result: result(args),
            output: output.bind(args),
        })
    }
}

/// The most bands of `band` columns that the tensor has.
fn bands(axis: &Axis, band: u32) -> usize {
    axis.slabs.bound() * axis.stride.div_ceil(band as usize)
}
