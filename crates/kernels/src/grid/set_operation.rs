//! Unions, intersections and differences of sorted runs.

use impel_core::trace::{
    Index, Traced, Val, choose, for_range, lit, select, sync_cube, unit, when,
};
use impel_core::{Kind, Shape};
use impel_views::{Comparer, OrderPlan, Plan};

use super::cuts::Window;
use super::map::write_count;
use super::{Carry, Runs};
use crate::cube::{SerialMerge, cube_sum};
use crate::unit::add;

/// Which items a set operation keeps. The `k`th copy of an item in one run matches the `k`th copy
/// in the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Keep {
    /// Keep the items of run `a` that have no match.
    pub only_a: bool,
    /// Keep the items of run `a` that have a match.
    pub matched: bool,
    /// Keep the items of run `b` that have no match.
    pub only_b: bool,
}

/// Merges `runs` between their balanced-path `cuts`, and copies the items that `keep` selects to
/// `output`, as far as it has room. Writes the number of selected items to `count`. The prefix that
/// tiles carry is an integer of kind `counter`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct SetOperation {
    pub shape: Shape,
    pub carry: Carry,
    pub counter: Kind,
    pub len: Plan,
    pub runs: Runs,
    pub cuts: Plan,
    pub order: OrderPlan,
    pub keep: Keep,
    pub output: Plan,
    pub count: Plan,
}

super::kernel!(SetOperation, "set_operation", or serially);

impl SetOperation {
    fn run(&self) {
        let order = self.order.open();
        let output = self.output.open();
        self.carry.with_tile(self.len.open().len, self.shape, &[], |tile, link| {
            self.runs.prefetch_ahead(&self.cuts.open(), tile.number, self.shape);
            let window = self.runs.window(&self.cuts.open(), tile.number, self.shape, true);
            let kept = choose(
                window.items.tile.live.ne(0),
                || self.merge_and_compact(&window, &order),
                || lit(0),
            );
            link.with_prefix(kept.value().cast(self.counter), &add, |prefix| {
                let first = Index::from_value(prefix.or_zero());
                for_range(unit(), kept, self.shape.units, |at| {
                    output.write_if_room(first + at, window.items.get(at))
                });
                when(tile.is_last, || write_count(&self.count, first + kept));
            });
        });
    }

    /// Merges the window, moves the items to keep to its start, and returns their number.
    fn merge_and_compact(&self, window: &Window, order: &Comparer) -> Val<u32> {
        let items = &window.items;
        let Keep { only_a, matched, only_b } = self.keep;
        let mut serial = SerialMerge::new(items, order, window.fill(), |path, diagonal| {
            path.balanced_cut(diagonal)
        });
        let end = (items.run_start() + self.shape.items).min(items.tile.live);
        let mut keep_flags = lit(0u32);
        let step = |row: u32| {
            let b_leads = serial.b_leads();
            let a_leads = serial.a_leads() & !b_leads;
            let wanted = a_leads & only_a | b_leads & only_b | !(a_leads | b_leads) & matched;
            keep_flags = (wanted & serial.position().lt(end)).cast::<u32>() << row | keep_flags;
            let item =
                if only_b { select(b_leads, serial.b.item, serial.a.item) } else { serial.a.item };
            serial.advance(!b_leads, !a_leads);
            item
        };
        let taken: Vec<_> = (0..self.shape.items).map(step).collect();
        // The sum's barrier also keeps these writes after every unit's reads.
        let (mut next, total) = cube_sum(keep_flags.count_ones(), self.shape.units);
        for (row, item) in (0u32..).zip(taken) {
            let is_kept = (keep_flags & (1 << row)).ne(0);
            when(is_kept, || items.set(next, item));
            next = next + is_kept.cast::<u32>();
        }
        sync_cube();
        total
    }
}
