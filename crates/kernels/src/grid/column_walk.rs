//! Reductions and scans along an axis that is not the last.
//!
//! The tensor has the shape `[outer, height, stride]`, and a *column* is the `height` items that
//! share an outer and an inner index. Adjacent units take adjacent columns, so reads are coalesced.

use impel_core::trace::{Index, Value, cube_position, lit, select, unit, when};
use impel_core::{Length, Shape};
use impel_views::Plan;

use crate::cube::{Group, StripScans, walk_strip};
use crate::unit::{Band, Maybe, Operator, Strip};

/// What [`ColumnWalk`] writes.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum ColumnResult {
    /// The fold of each piece of each column, in the shape `[outer, pieces, stride]`.
    Folds,
    /// The scan of each column. If columns have several pieces, this view has their folds.
    Scans(Option<Plan>),
}

/// Walks each column of `input` with `op`, and writes a `result` to `output`. `slabs` has the length
/// `outer`, and `init` is as for [`Reduce`](super::Reduce) or [`Scan`](super::Scan).
///
/// A unit takes a *band* of `band` columns, at most `stride`. Bands are cut into `pieces` of `piece`
/// rows. A cube takes one piece of `bands` adjacent bands, a power of two. The units that share a band
/// are a group, and in each round each member takes a run of `shape.items` rows. A cube of one unit takes
/// bands of one column, and at most `shape.items` of them.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct ColumnWalk {
    pub shape: Shape,
    pub slabs: Plan,
    pub height: Length,
    pub stride: Length,
    pub piece: Length,
    pub pieces: Length,
    pub band: u32,
    pub bands: Length,
    pub input: Plan,
    pub op: Operator,
    pub init: Option<Plan>,
    pub result: ColumnResult,
    pub output: Plan,
}
super::kernel!(ColumnWalk, "column_walk", or serially);

impl ColumnWalk {
    fn run(&self) {
        let stride = self.stride.get();
        let pieces = self.pieces.get();
        let bands = self.bands.get().low();
        let shift = bands.trailing_zeros();
        let group = Group {
            member: unit() >> shift,
            members: lit(self.shape.units) >> shift,
            spacing: bands,
        };
        let slab_bands = stride.div_ceil(self.band);
        let all_bands = self.slabs.open().len * slab_bands;
        let blocks = all_bands.div_ceil(bands).max(1);
        let (piece, block) = Index::from(cube_position()).div_rem(blocks);
        when(!all_bands.eq(0) & piece.lt(pieces), || {
            // A unit past the last band repeats that band in a fold, and writes nothing.
            let number = block * bands + (unit() & (bands - 1));
            let is_live = number.lt(all_bands);
            let (outer, inner) = number.min(all_bands - 1).div_rem(slab_bands);
            let band = Band::new(inner, self.band, stride);
            let strip = |view: &Plan, slab_height: Index, first: Index, height: Index| {
                let start = (outer * slab_height + first) * stride;
                Strip { band, matrix: view.open(), start, stride, height }
            };
            let height = self.height.get();
            let first = piece * self.piece.get();
            let len = (height - first).min(self.piece.get());
            let input = strip(&self.input, height, first, len);
            let nothing = Maybe::none(band.repeated(Value::zero(&input.matrix.kinds)));
            let init = self.init.as_ref().map(|init| band.repeated(init.open().read(0.into())));
            let seed = init.map_or(nothing, Maybe::some);
            let op = self.op.open();
            let op = |a, b| band.combine(&op, a, b);

            match &self.result {
                ColumnResult::Folds => {
                    let total = walk_strip(&group, self.shape, &input, &op, nothing, None);
                    when(is_live & group.member.eq(0), || {
                        let result = seed.then(total, &op).value;
                        strip(&self.output, pieces, piece, 1.into()).write(0.into(), result);
                    });
                }
                ColumnResult::Scans(piece_folds) => {
                    let prefix = piece_folds.as_ref().map_or(seed, |folds| {
                        let earlier = strip(folds, pieces, 0.into(), piece);
                        let fold = walk_strip(&group, self.shape, &earlier, &op, seed, None);
                        Maybe { value: band.own_columns(fold.value), ..fold }
                    });
                    let output = strip(&self.output, height, first, select(is_live, len, 0.into()));
                    let scans = StripScans { strip: &output, is_exclusive: self.init.is_some() };
                    walk_strip(&group, self.shape, &input, &op, prefix, Some(scans));
                }
            }
        });
    }
}
