//! Reductions of all the items, or of ranges of them.

use impel_core::{Args, Kind, Result, Shape};
use impel_kernels::unit::Summaries;
use impel_kernels::{Chunks, Operator, Reduce, serial};
use impel_runtime::Count;
use impel_views::{AnyFunctor, AnyView, Binder};

use crate::views::row_ranges;
use crate::{InnerViews, ItemCount, Primitives, counter_kind};

/// An associative operator, and the leaves of its operands.
pub struct Fold {
    /// The leaves of an operand.
    pub kinds: Vec<Kind>,
    /// The operator.
    pub op: Binder<Operator>,
}

impl Fold {
    /// The sum of integers of this kind.
    pub(crate) fn sum(kind: Kind) -> Self {
        Self { kinds: vec![kind], op: Binder::new(|_| Operator::Add) }
    }

    /// The fold by a functor.
    pub fn by(op: &AnyFunctor) -> Self {
        let op = op.clone();
        Self {
            kinds: op.output().to_vec(),
            op: Binder::new(move |args| match op.is_sum() {
                true => Operator::Add,
                false => Operator::Functor(op.bind(args)),
            }),
        }
    }

    /// Whether an operand has no floats, so that the grouping of the items does not change the result.
    fn is_exact(&self) -> bool {
        !Kind::any_float(&self.kinds)
    }

    /// This fold, restarted at each run. An operand has one more leading leaf, of kind `marker`: a
    /// head flag if that is `Bool`, and otherwise a count of heads.
    pub(crate) fn by_runs(&self, marker: Kind) -> Self {
        let op = self.op.clone();
        Self {
            kinds: [&[marker], &self.kinds[..]].concat(),
            op: Binder::new(move |args| Operator::Runs(op.bind(args).into())),
        }
    }

    /// This fold, of operands that may be absent. Each has a leading flag that says whether it is there.
    pub(crate) fn optional(&self) -> Self {
        let op = self.op.clone();
        Self {
            kinds: [&[Kind::Bool], &self.kinds[..]].concat(),
            op: Binder::new(move |args| Operator::Optional(op.bind(args).into())),
        }
    }
}

/// The arguments of a reduction of each of some ranges. See [`Reduce`].
#[derive(Clone, Copy)]
pub(crate) struct RangeFold<'a> {
    pub input: &'a AnyView,
    pub init: Option<&'a AnyView>,
    pub fold: &'a Fold,
    pub output: &'a AnyView,
}

/// A whole cube takes each piece, whatever the length. So the rounding of floats depends on the
/// number of items, and not on its bound.
pub fn fold(
    device: &Primitives,
    len: &ItemCount,
    input: &AnyView,
    init: Option<&AnyView>,
    fold: &Fold,
    output: &AnyView,
) -> Result<()> {
    let units = device.fold_shape(fold).units as usize;
    let arguments = RangeFold { input, init, fold, output };
    arguments.of_rows(device, &ItemCount::exact(1), len, device.fold_piece(fold), |_| units)
}

impl RangeFold<'_> {
    /// Folds each of `rows` rows of `width` items. Rows of more than `whole` are cut into pieces, and a
    /// second launch folds the pieces' folds. A row or a piece of `n` items takes `members(n)` units.
    pub fn of_rows(
        self,
        device: &Primitives,
        rows: &ItemCount,
        width: &ItemCount,
        whole: usize,
        members: impl Fn(usize) -> usize,
    ) -> Result<()> {
        if width.bound() <= whole {
            return self.launch(
                device,
                &row_ranges(rows, width, None),
                members(width.bound()),
                None,
            );
        }
        let piece = self.piece(device, rows.bound().saturating_mul(width.bound()));
        let folds = device.fold_pieces(rows, width, piece, self.input, self.fold)?;
        let pieces = width.div_ceil(piece)?;
        let ranges = row_ranges(rows, &pieces, None);
        RangeFold { input: &folds, ..self }.launch(device, &ranges, members(pieces.bound()), None)
    }

    /// The items in a piece, where there are `len` in all. A piece of narrow items has as many bytes as one of words,
    /// if that leaves enough cubes. Floats keep one size, so that their rounding does not depend on the view.
    fn piece(&self, device: &Primitives, len: usize) -> usize {
        let piece = device.fold_piece(self.fold);
        let longer = piece * self.input.word_items() as usize;
        let fills_device = len / longer >= device.tuning.cubes_to_fill_device;
        if self.fold.is_exact() && fills_device { longer } else { piece }
    }

    /// The rounds whose loads are in flight together, where `groups` groups share a cube. A round of narrow floats has few
    /// bytes. Short ranges would only pay for the registers of more.
    fn batch_rounds(&self, groups: usize) -> u32 {
        if self.fold.is_exact() || groups > 1 { 1 } else { self.input.word_items() }
    }

    /// Launches [`Reduce`]. `summaries` are the folds of blocks, and the items in a block.
    pub fn launch(
        self,
        device: &Primitives,
        ranges: &AnyView,
        members: usize,
        summaries: Option<(&AnyView, usize)>,
    ) -> Result<()> {
        let shape = device.fold_shape(self.fold);
        let groups = shape.units as usize / members;
        let summaries = |args: &mut Args| {
            summaries.map(|(folds, block)| Summaries {
                entries: folds.bind(args),
                block: args.length(block),
            })
        };
        if device.tuning.chunks.is_some() {
            return device.launch_ranges(ranges, groups, |args, ranges| serial::Reduce {
                shape: Chunks::ONE_UNIT,
                ranges,
                input: self.input.bind(args),
                summaries: summaries(args),
                op: self.fold.op.bind(args),
                init: self.init.map(|init| init.bind(args)),
                output: self.output.bind(args),
            });
        }
        device.launch_over(&ranges.item_count(), groups, shape, |args| Reduce {
            shape,
            members: args.length(members),
            batch_rounds: self.batch_rounds(groups),
            ranges: ranges.bind(args),
            input: self.input.bind(args),
            summaries: summaries(args),
            op: self.fold.op.bind(args),
            init: self.init.map(|init| init.bind(args)),
            output: self.output.bind(args),
        })
    }
}

impl Primitives {
    /// [`Self::fold`] of all the items by a functor. `output` must have one item.
    pub fn fold_by(
        &self,
        items: &AnyView,
        init: &AnyView,
        op: &AnyFunctor,
        output: &AnyView,
    ) -> Result<()> {
        AnyView::zip_extents([init, output])?;
        let op = op.for_folding();
        let [input, init, output] = [items, init, output].map(|view| view.cast(op.output()));
        self.fold(&items.item_count(), &input, Some(&init), &Fold::by(&op), &output)
    }

    /// Counts the set flags among the first `len`.
    pub fn count_flags(&self, len: &ItemCount, flags: &AnyView) -> Result<Count> {
        let count = Count::undefined(&self.context)?;
        let kinds = [counter_kind(len.bound())];
        let sum = Fold::sum(kinds[0]);
        self.fold(len, &flags.cast(&kinds), None, &sum, &count.any_view().cast(&kinds))?;
        Ok(count)
    }

    pub(crate) fn fold_shape(&self, fold: &Fold) -> Shape {
        self.tuning.grouped(self.tuning.reduce, Kind::total_words(&fold.kinds))
    }

    /// The items that one cube takes of a long reduction.
    pub(crate) fn fold_piece(&self, fold: &Fold) -> usize {
        self.fold_shape(fold).tile() as usize * self.tuning.piece_tiles
    }

    /// The fold of each `piece` items of each of `rows` rows of `width` items, in new scratch.
    pub(crate) fn fold_pieces(
        &self,
        rows: &ItemCount,
        width: &ItemCount,
        piece: usize,
        input: &AnyView,
        fold: &Fold,
    ) -> Result<AnyView> {
        let ranges = row_ranges(rows, width, Some(piece));
        let folds = self.scratch(&fold.kinds, ranges.bound())?;
        let members = self.tuning.fold_members(self.fold_shape(fold), piece, true);
        RangeFold { input, init: None, fold, output: &folds }
            .launch(self, &ranges, members, None)?;
        Ok(folds)
    }
}
