//! Bitonic sorts across a cube, whose planes exchange entries through shared memory.

use std::ops::Range;

use impel_core::trace::{
    Index, SharedItems, Traced, Val, Value, choose, lit, plane_width, select, sync_cube,
    sync_memory, unit, when,
};
use impel_core::{Kind, Shape};
use impel_views::{Comparer, Port};

use super::{BinSorter, Staged, striped};
use crate::plane::{BitonicNetwork, exchange_in_plane};
use crate::unit::Interval;

/// Sorts *entries*, each a position and then the form of a key. Each group of consecutive units sorts
/// alone.
pub struct Sorter<'a> {
    order: &'a Comparer,
    /// The leaves of a form.
    pub form: Vec<Kind>,
    units: u32,
    /// The entries that each unit holds: a power of two.
    height: u32,
    /// Room for every unit's entries, which a sort overwrites.
    pub shared: SharedItems,
}

impl<'a> Sorter<'a> {
    /// A sorter of the keys of items with the leaves `item`.
    pub fn new(order: &'a Comparer, item: &[Kind], shape: Shape) -> Self {
        Self::with_room(order, item, shape, 0)
    }

    /// [`Self::new`], whose shared memory also has room for entries of a word and `words` more.
    fn with_room(order: &'a Comparer, item: &[Kind], shape: Shape, words: usize) -> Self {
        let form = order.form_kinds(item);
        let units = shape.units;
        let height = shape.items.next_power_of_two();
        Self {
            order,
            units,
            height,
            shared: SharedItems::new(units * height, 1 + Kind::total_words(&form).max(words)),
            form,
        }
    }

    /// Whether entry `a` comes before entry `b`. It is false unless both are `real`.
    pub fn before(&self, real: Val<bool>, a: Value, b: Value) -> Val<bool> {
        let open = |entry: Value| (entry.split(1).1, Val::from_value(entry.split(1).0));
        self.order.stably_before(real, open(a), open(b))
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
        // The network wants the first `count` slots filled, but with the items in any order. So the
        // members that have no empty slot read striped, which is coalesced.
        let full_members = count / self.height;
        let is_full = member.lt(full_members);
        let first = select(is_full, member, member * self.height);
        let step = select(is_full, full_members, lit(1));
        let entry = |row: u32| {
            let position = first + step * row;
            let form = choose(
                position.lt(count),
                || self.order.form(read(position)),
                || Value::zero(&self.form),
            );
            Value::join([position.value(), form])
        };
        let sorted = self.sort(member, members, count, None, (0..self.height).map(entry).collect());
        sorted.into_iter().map(|entry| Val::from_value(entry.split(1).0)).collect()
    }

    /// Sorts the first `count` entries of `members` units, in the blocked arrangement. If the first
    /// `presorted` entries are known to be in order, planes that hold only those skip their own steps.
    pub fn sort(
        &self,
        member: Val<u32>,
        members: Val<u32>,
        count: Val<u32>,
        presorted: Option<Val<u32>>,
        entries: Vec<Value>,
    ) -> Vec<Value> {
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
        let Some(presorted) = presorted else { return network.sort(entries) };
        let width = plane_width();
        let in_plane = BitonicNetwork {
            members: members.min(lit(width)),
            exchange: &exchange_in_plane,
            ..network
        };
        let is_in_order = (((member | (width - 1)) + 1) * self.height).le(presorted);
        let runs = choose(
            is_in_order,
            || Value::join(entries.clone()),
            || Value::join(in_plane.sort(entries.clone())),
        );
        network.merge_runs(runs.parts(entries.len()), width)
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

/// The units that sort one segment together.
#[derive(Clone, Copy)]
pub enum Sorters {
    /// This many: a power of two, the same throughout the cube.
    Group(Val<u32>),
    /// The whole cube, which first tries a [`BinSorter`]. The order must have radix keys.
    Bins,
}

/// The segment of one unit's group.
#[derive(Clone, Copy)]
pub struct OwnSegment {
    /// Where its items are.
    pub range: Interval,
    /// Where its first result goes.
    pub target: Index,
}

impl Traced for OwnSegment {
    fn value(self) -> Value {
        Value::join([self.range.start.value(), self.target.value(), self.range.len.low().value()])
    }

    fn from_value(value: Value) -> Self {
        let [start, target, len] = [0, 1, 2].map(|n| Index::from_value(value.parts(3)[n]));
        Self { range: Interval { start, len }, target }
    }
}

/// Has each group of `sorters` sort its `own` segment of `items` stably. No segment may have more than
/// `shape.items` items for each of them.
///
/// It runs `write(target, source, item)` for each of `ranks` that a segment has. `target` counts on from
/// the segment's own, and `source` is the item's position in the segment. All reads come before the
/// first write.
///
/// Where a group lies within a plane, the sort stays in registers.
pub fn sort_segments(
    items: &Port,
    own: OwnSegment,
    sorters: Sorters,
    order: &Comparer,
    shape: Shape,
    ranks: Range<Val<u32>>,
    write: impl Fn(Index, Val<u32>, Value),
) {
    let Sorters::Group(members) = sorters else {
        let words = Kind::total_words(&items.kinds);
        let sorter = Sorter::with_room(order, &items.kinds, shape, words);
        let is_sorted = sort_by_bins(items, own, &sorter, shape, &ranks, &write);
        return when(!is_sorted, || {
            sort_by_network(items, own, None, &sorter, shape, ranks, write)
        });
    };
    let sorter = Sorter::new(order, &items.kinds, shape);
    sort_by_network(items, own, Some(members), &sorter, shape, ranks, write);
}

/// [`sort_segments`] of the cube's one segment, unless its keys are too crowded. Says whether it did.
fn sort_by_bins(
    items: &Port,
    own: OwnSegment,
    sorter: &Sorter,
    shape: Shape,
    ranks: &Range<Val<u32>>,
    write: impl Fn(Index, Val<u32>, Value),
) -> Val<bool> {
    let count = own.range.len.low();
    let load = |positions: &[Val<u32>]| {
        positions.iter().map(|&at| items.read(own.range.start + at)).collect()
    };
    let emit = |rank: Val<u32>, source, item| {
        let is_wanted = rank.ge(ranks.start) & rank.lt(ranks.end);
        when(is_wanted, || write(own.target + (rank - ranks.start), source, item));
    };
    let sort = || {
        let bins = BinSorter::new(sorter.order, &items.kinds, shape, sorter.shared);
        bins.sort(count, true, load, emit)
    };
    choose(count.ne(0), sort, || lit(true))
}

/// [`sort_segments`] by groups of `group` units, or else by the whole cube.
fn sort_by_network(
    items: &Port,
    own: OwnSegment,
    group: Option<Val<u32>>,
    sorter: &Sorter,
    shape: Shape,
    ranks: Range<Val<u32>>,
    write: impl Fn(Index, Val<u32>, Value),
) {
    let members = group.unwrap_or(lit(shape.units));
    let member = unit() & (members - 1);
    let count = own.range.len.low();
    let read = |position: Val<u32>| items.read(own.range.start + position);

    // The sources go through shared memory, so that the whole cube can store its segments striped. The XOR
    // swizzle avoids bank conflicts.
    let slot = |position: Val<u32>| position ^ (position >> 5 & (shape.items - 1));
    let place = |position: Val<u32>, source: Val<u32>| sorter.shared.set(slot(position), source);
    let sources = sorter.sources(member, members, count, read);
    sync_cube();
    (0..).zip(sources).for_each(|(row, source)| place(unit() * shape.items + row, source));
    let kinds = own.value().kinds();
    let segments = group.map(|_| {
        let segments = SharedItems::new(shape.units, Kind::total_words(&kinds));
        segments.set(unit(), own);
        segments
    });
    sync_cube();

    let fetch = |position: Val<u32>| {
        let of_position =
            |all: SharedItems| OwnSegment::from_value(all.get(&kinds, position / shape.items));
        let OwnSegment { range, target } = segments.map_or(own, of_position);
        let rank = position & (members * shape.items - 1);
        let is_wanted = rank.ge(ranks.start) & rank.lt(ranks.end.min(range.len.low()));
        let read = || {
            let source = sorter.shared.word(slot(position));
            Value::join([source.value(), items.read(range.start + source)])
        };
        let absent = || Value::join([lit(0u32).value(), Value::zero(&items.kinds)]);
        (is_wanted, target + (rank - ranks.start), choose(is_wanted, read, absent))
    };
    let moved: Vec<_> = striped(shape).into_iter().map(fetch).collect();
    // Every item has been read before any is replaced.
    sync_memory();
    for (is_wanted, target, entry) in moved {
        let (source, item) = entry.split(1);
        when(is_wanted, || write(target, Val::from_value(source), item));
    }
}
