//! Bitonic sorts across a cube, whose planes exchange entries through shared memory.

use impel_core::trace::{
    SharedItems, Traced, Val, Value, choose, lit, plane_width, sync_cube, sync_memory, unit, when,
};
use impel_core::{Kind, Shape};
use impel_views::{Comparer, Port};

use super::Staged;
use crate::plane::{BitonicNetwork, exchange_in_plane};

/// Computes the permutation that sorts some items. Each group of consecutive units sorts alone.
struct Sorter<'a> {
    order: &'a Comparer,
    form: Vec<Kind>,
    units: u32,
    /// The entries that each unit holds: a power of two.
    height: u32,
    shared: SharedItems,
}

impl<'a> Sorter<'a> {
    fn new(order: &'a Comparer, item: &[Kind], shape: Shape) -> Self {
        let form = order.form_kinds(item);
        let units = shape.units;
        let height = shape.items.next_power_of_two();
        Self {
            order,
            units,
            height,
            shared: SharedItems::new(units * height, 1 + Kind::total_words(&form)),
            form,
        }
    }

    fn exchange_in_shared(&self, rows: &[Value], mask: Val<u32>) -> Vec<Value> {
        // Every unit must have read the previous exchange before it is overwritten.
        sync_cube();
        (0..).zip(rows).for_each(|(row, &entry)| self.shared.set(unit() + row * self.units, entry));
        sync_cube();
        let partner = (unit() ^ mask).min(lit(self.units - 1));
        (0..self.height)
            .map(|row| self.shared.get(&rows[0].kinds(), partner + row * self.units))
            .collect()
    }

    /// Sorts `count` items among `members` units. Returns the original position of the item that
    /// belongs at each of this `member`'s positions.
    fn sources(
        &self,
        member: Val<u32>,
        members: Val<u32>,
        count: Val<u32>,
        read: impl Fn(Val<u32>) -> Value,
    ) -> Vec<Val<u32>> {
        let entry = |row: u32| {
            let position = member * self.height + row;
            let form = choose(
                position.lt(count),
                || self.order.form(read(position)),
                || Value::zero(&self.form),
            );
            Value::join([position.value(), form])
        };
        let exchange = |rows: &[Value], mask: Val<u32>| {
            let by_shuffle = || Value::join(exchange_in_plane(rows, mask));
            choose(mask.lt(plane_width()), by_shuffle, || {
                Value::join(self.exchange_in_shared(rows, mask))
            })
            .parts(rows.len())
        };
        let network = BitonicNetwork {
            member,
            members,
            count,
            order: self.order,
            form_leaves: self.form.len(),
            exchange: &exchange,
        };
        let sorted = network.sort((0..self.height).map(entry).collect());
        sorted.into_iter().map(|entry| Val::from_value(entry.split(1).0)).collect()
    }
}

impl Staged {
    /// Sorts the items stably, and permutes each tile of `values` in the same way. Those tiles must
    /// have this tile's shape. It ends with a barrier.
    pub fn sort(&self, order: &Comparer, values: &[&Self]) {
        let sorter = Sorter::new(order, &self.kinds, self.tile.shape);
        let live = self.tile.live;
        let height = sorter.height;
        let sources = sorter
            .sources(unit(), (live + (height - 1)) / height, live, |position| self.get(position));
        for tile in [&[self], values].concat() {
            let moved: Vec<Value> = sources
                .iter()
                .map(|source| tile.get(source.min(lit(tile.tile.shape.tile() - 1))))
                .collect();
            // Every item has been read before any is replaced.
            sync_cube();
            for (row, item) in (0..).zip(moved) {
                let position = unit() * height + row;
                when(position.lt(live), || tile.set(position, item));
            }
        }
        sync_cube();
    }
}

/// Has each group of `members` units sort its own `segment` stably and in place. `members` is a
/// power of two, the same throughout the cube, and no segment may exceed `members * shape.items`.
///
/// Where a group lies within a plane, the sort stays in registers.
pub fn sort_segments(segment: &Port, members: Val<u32>, order: &Comparer, shape: Shape) {
    let sorter = Sorter::new(order, &segment.kinds, shape);
    let member = unit() & (members - 1);
    let count = segment.len.low();
    let sources = sorter.sources(member, members, count, |position| segment.read(position.into()));

    // Transposes the sources from blocked to striped, so that the stores are coalesced. The XOR
    // swizzle avoids bank conflicts.
    let slot = |position: Val<u32>| position ^ (position >> 5 & (shape.items - 1));
    sync_cube();
    (0..)
        .zip(sources)
        .for_each(|(row, source)| sorter.shared.set(slot(unit() * shape.items + row), source));
    sync_cube();
    let positions: Vec<Val<u32>> = (0..shape.items).map(|row| members * row + member).collect();
    let fetch = |&position: &Val<u32>| {
        let source = sorter.shared.word(slot((unit() - member) * shape.items + position));
        choose(position.lt(count), || segment.read(source.into()), || Value::zero(&segment.kinds))
    };
    let moved: Vec<Value> = positions.iter().map(fetch).collect();
    // Every item has been read before any is replaced.
    sync_memory();
    positions
        .into_iter()
        .zip(moved)
        .for_each(|(position, item)| segment.write_if_room(position.into(), item));
}
