//! Reductions and scans of the columns of thin matrices, such as the channels of pixels.
//!
//! A cube that walked so few columns would use a small part of each load and store. So each row of a matrix is one
//! item, a tuple that is folded by component, and each slab is one row of those.

use impel_core::{Kind, Result};
use impel_kernels::Operator;
use impel_kernels::views::Tuples;
use impel_views::{AnyView, Binder, Plan};

use super::Axis;
use crate::{Fold, Primitives};

/// A fold of columns, as one of rows of tuples.
pub struct Thin {
    pub width: usize,
    pub rows: Axis,
    pub fold: Fold,
    pub init: Option<AnyView>,
}

impl Thin {
    /// `None` if the tuples of `input`, which has columns along `axis`, would be too wide.
    pub fn new(
        device: &Primitives,
        input: &AnyView,
        axis: &Axis,
        fold: &Fold,
        init: Option<&AnyView>,
    ) -> Result<Option<Self>> {
        let width = axis.stride;
        let words = width.saturating_mul(Kind::total_words(&fold.kinds).max(1));
        // The widest tuples gain only if their items are narrow.
        let most_words = device.tuning.thin_row_words + usize::from(input.word_items() > 1);
        if words > most_words {
            return Ok(None);
        }
        let op = fold.op.clone();
        let fold = Fold {
            kinds: fold.kinds.repeat(width),
            op: Binder::new(move |args| Operator::Tuples(op.bind(args).into(), width)),
        };
        let init = init.map(|init| AnyView::zip(vec![init; width])).transpose()?;
        Ok(Some(Self { width, rows: Axis { stride: 1, ..axis.clone() }, fold, init }))
    }
}

/// The rows of `matrix`, which have `width` items, as tuples.
pub fn tuples(matrix: &AnyView, width: usize) -> AnyView {
    if width == 1 {
        return matrix.clone();
    }
    matrix
        .adapt(move |view, _| Plan::new(Tuples { view, width: width as u32 }))
        .with_kinds(matrix.kinds().repeat(width))
        .with_extent(matrix.extent().map(|len| len / width))
}
