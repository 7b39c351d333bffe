//! The passes of a merge sort.

use impel_core::{Args, Kind, Result};
use impel_kernels::{Runs, SortTiles};
use impel_runtime::Column;
use impel_views::Bind;

use super::merge::Merging;
use super::radix::Route;
use super::{BindPlan, Span, bound};
use crate::Device;

impl Device {
    /// Sorts items with these leaves. A pass writes every item or, if it cannot start, none, so an
    /// error loses no item.
    pub(super) fn merge_sort(
        &self,
        len: Span,
        kinds: Vec<Kind>,
        order: BindPlan,
        route: Route,
    ) -> Result<()> {
        let words = Kind::total_words(&kinds);
        let shape = self.tuning.staged(self.tuning.merge_sort, words);
        let tiles = shape.tiles(bound(&len)?);
        let passes = tiles.next_power_of_two().ilog2() as usize;
        let scratch = Column::new(&self.context, kinds, bound(&len)?)?;
        let crossed = Column::zeroed_words(&self.context, passes.max(1))?;
        let before = |pass: usize| match passes - pass {
            0 => route.to,
            left if left % 2 == 1 => &scratch,
            _ => route.spare,
        };
        self.context.launch(tiles, |args| {
            let (len, input, order) = (len.bind(args)?, route.from.bind(args)?, order(args)?);
            Ok(SortTiles { shape, len, input, order, output: before(0).bind(args)? })
        })?;
        (0..passes).try_for_each(|pass| {
            let runs = |args: &mut Args| {
                let (items, len, crossed) =
                    (before(pass).bind(args)?, len.bind(args)?, crossed.slot(args)?);
                Ok(Runs::Neighbours { items, len, pass: args.length(pass), crossed })
            };
            self.merge_runs(Merging { len, runs: &runs, order, shape }, before(pass + 1))
        })
    }
}
