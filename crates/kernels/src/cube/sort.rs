//! Sorting a tile in shared memory.

use impel_core::Kind;
use impel_core::trace::{
    SharedItems, Traced, Val, Value, choose, lit, plane_width, sync_cube, unit, when,
};
use impel_views::Comparer;

use super::Staged;
use crate::plane::{Network, trade_in_plane};

impl Staged {
    /// Sorts the items stably, and moves those of each of `followers`, which have the same shape,
    /// in the same way. All units can see the result.
    pub fn sort(&self, order: &Comparer, followers: &[&Self]) {
        let (units, live) = (self.tile.shape.units, self.tile.live);
        let height = self.tile.shape.items.next_power_of_two();
        let positions: Vec<Val<u32>> = (0..height).map(|row| unit() * height + row).collect();
        let form_kinds = order.form_kinds(&self.kinds);
        let entry = |&position: &Val<u32>| {
            let form = || order.form(self.get(position));
            Value::join([
                position.value(),
                choose(position.lt(live), form, || Value::zero(&form_kinds)),
            ])
        };

        let post = SharedItems::new(units * height, 1 + Kind::total_words(&form_kinds));
        let by_post = |rows: &[Value], mask: Val<u32>| {
            // Everyone has collected the last trade before this one is left.
            sync_cube();
            (0..).zip(rows).for_each(|(row, &entry)| post.set(unit() + row * units, entry));
            sync_cube();
            let partner = (unit() ^ mask).min(lit(units - 1));
            (0..height)
                .map(|row| post.get(&rows[0].kinds(), partner + row * units))
                .collect::<Vec<_>>()
        };
        let trade = |rows: &[Value], mask: Val<u32>| {
            let near = || Value::join(trade_in_plane(rows, mask));
            choose(mask.lt(plane_width()), near, || Value::join(by_post(rows, mask)))
                .parts(rows.len())
        };
        let network = Network {
            member: unit(),
            members: (live + (height - 1)) / height,
            count: live,
            order,
            form_leaves: form_kinds.len(),
            trade: &trade,
        };
        let sorted = network.sort(positions.iter().map(entry).collect());

        for tile in [&[self], followers].concat() {
            let source = |entry: &Value| {
                Val::from_value(entry.split(1).0).min(lit(tile.tile.shape.tile() - 1))
            };
            let moved: Vec<Value> = sorted.iter().map(|entry| tile.get(source(entry))).collect();
            // Every item has been read before any is replaced.
            sync_cube();
            for (&position, item) in positions.iter().zip(moved) {
                when(position.lt(live), || tile.set(position, item));
            }
        }
        sync_cube();
    }
}
