//! Arg-min and arg-max, of all the items and of each segment. Both are reductions of positions and
//! keys, after which only the winning item is read again.

use impel_core::{Kind, Result};
use impel_kernels::Operator;
use impel_kernels::views::{Contestants, Winners};
use impel_views::{AnyOrder, AnyView, Binder, Plan};

use crate::views::{form_kinds, zero};
use crate::{Fold, InnerViews, Primitives, Segmentation, counter_kind};

/// Which end of an order to look for.
#[derive(Clone, Copy)]
pub enum Extreme {
    /// The item that comes first.
    Least,
    /// The item that comes last.
    Greatest,
}

impl Extreme {
    /// The operands of the reduction of `items`, and its fold.
    fn contest(self, items: &AnyView, order: &AnyOrder) -> (AnyView, Fold) {
        let counter = counter_kind(items.bound());
        let kinds = [&[counter], &form_kinds(order)[..]].concat();
        let order = order.clone();
        let order = Binder::new(move |args| order.bind(args));
        let key_order = order.clone();
        let operands = items.adapt(move |items, args| {
            Plan::new(Contestants { items, order: key_order.bind(args), counter })
        });
        let op = Binder::new(move |args| match self {
            Self::Least => Operator::Least(order.bind(args)),
            Self::Greatest => Operator::Greatest(order.bind(args)),
        });
        (operands.with_kinds(&kinds[..]), Fold { kinds, op })
    }
}

/// See [`Winners`].
fn winners(
    fold: &Fold,
    items: &AnyView,
    starts: AnyView,
    stride: usize,
    output: &AnyView,
) -> AnyView {
    let kinds = fold.kinds.clone();
    let items = items.clone();
    let sink = output.adapt(move |output, args| {
        Plan::new(Winners {
            kinds: kinds.clone(),
            items: items.bind(args),
            starts: starts.bind(args),
            stride: args.length(stride),
            output,
        })
    });
    sink.with_kinds(&fold.kinds[..])
}

impl Primitives {
    /// Writes one item to `output`: the ordinal of the first extreme item, and that item. An empty
    /// input gives zeros.
    pub fn extreme(
        &self,
        items: &AnyView,
        order: &AnyOrder,
        which: Extreme,
        output: &AnyView,
    ) -> Result<()> {
        let (operands, fold) = which.contest(items, order);
        let output = winners(&fold, items, zero(&[Kind::U32]), 1, output);
        self.fold(&items.item_count(), &operands, None, &fold, &output)
    }

    /// [`Self::extreme`] of each segment, with ordinals that count from the segment's start.
    pub fn segmented_extreme(
        &self,
        items: &AnyView,
        segments: &Segmentation,
        order: &AnyOrder,
        which: Extreme,
        output: &AnyView,
    ) -> Result<()> {
        let (operands, fold) = which.contest(items, order);
        let output = winners(&fold, items, segments.starts()?, segments.stride(), output);
        self.segmented_fold(&operands, segments, None, &fold, &output)
    }
}
