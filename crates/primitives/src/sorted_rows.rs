//! Folding rows whose targets are sorted, level by level. See [`ScatterRows`].

use impel_core::Result;
use impel_kernels::ScatterRows;
use impel_views::AnyView;

use crate::views::positions;
use crate::{Fold, InnerViews, ItemCount, Primitives};

/// Rows of `items`, each with the row of `inout` that it is folded into.
pub(crate) struct SortedRows<'a> {
    /// The rows of `inout`, in ascending order.
    pub targets: &'a AnyView,
    /// The row of `items` that goes to each of those.
    pub rows: &'a AnyView,
    pub items: &'a AnyView,
    /// The items in a row.
    pub width: usize,
    pub fold: &'a Fold,
    /// See [`ScatterRows::overwrites`].
    pub overwrites: bool,
    pub inout: &'a AnyView,
    pub inout_rows: &'a ItemCount,
}

impl Primitives {
    pub(crate) fn fold_sorted_rows(&self, sorted: &SortedRows) -> Result<()> {
        let &SortedRows { targets, rows, width, fold, overwrites, inout, .. } = sorted;
        let chunk = self.tuning.scatter_chunk as usize;
        let next_len = |&len: &usize| (len > chunk).then(|| ScatterRows::next_len(len, chunk));
        let lens: Vec<usize> = std::iter::successors(Some(targets.bound()), next_len).collect();

        let first_len = targets.item_count();
        let mut entries = AnyView::zip([targets, rows])?;
        let mut items = sorted.items.clone();
        for (level, len) in lens.iter().enumerate() {
            let next_len = next_len(len).unwrap_or(0);
            let next_targets = self.scratch(targets.kinds(), next_len)?;
            let next_items = self.scratch(&fold.kinds, next_len * width)?;
            let band = self.tuning.band(width, items.words(), items.word_items());
            let words = 2 * items.words() * band as usize;
            let shape = self.tuning.in_registers(self.tuning.scatter_rows, words);
            // A level has at most two entries for each chunk of the last.
            let entries_per_chunk = chunk * (chunk / 2).pow(level as u32);
            let chunks = first_len.div_ceil(entries_per_chunk)?;
            let units = chunks.times(width.div_ceil(band as usize));
            self.launch_over(&units, shape.units as usize, shape, |args| {
                args.reach(items.bound().max(inout.bound()));
                ScatterRows {
                    shape,
                    chunk: self.tuning.scatter_chunk,
                    len: first_len.bind(args),
                    level: args.length(level),
                    levels_left: args.length(lens.len() - 1 - level),
                    entries: entries.bind(args),
                    items: items.bind(args),
                    width: args.length(width),
                    band,
                    op: fold.op.bind(args),
                    overwrites,
                    inout: inout.bind(args),
                    inout_rows: sorted.inout_rows.bind(args),
                    next_targets: next_targets.bind(args),
                    next_items: next_items.bind(args),
                }
            })?;
            entries = AnyView::zip([next_targets, positions(rows.kinds()[0], next_len)])?;
            items = next_items;
        }
        Ok(())
    }
}
