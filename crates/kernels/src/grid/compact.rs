//! Keeping the items that are flagged.

use impel_core::trace::{
    Index, SharedItems, Traced, Val, Value, choose, for_range, lit, select, sync_cube, unit, when,
};
use impel_core::{Kind, Shape};
use impel_views::Plan;

use super::Carry;
use super::map::write_count;
use crate::cube::{Marks, striped};
use crate::unit::add;

/// Copies the items of `input` whose `flags` are set to `output`, as far as it has room, and writes
/// how many there are to `count`. The others go to `rejected`, or are not read. Tiles carry a
/// `counter`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Compact {
    pub shape: Shape,
    pub carry: Carry,
    pub counter: Kind,
    pub len: Plan,
    pub input: Plan,
    pub flags: Plan,
    /// Whether reading a flag reads its item, so that nothing is saved by leaving that out.
    pub flags_read_items: bool,
    pub output: Plan,
    pub rejected: Option<Plan>,
    pub count: Plan,
}
super::kernel!(Compact, "compact");

impl Compact {
    fn run(&self) {
        let (input, flags) = (self.input.open(), self.flags.open());
        let reads_all = self.flags_read_items || self.rejected.is_some();
        let read = |i: Index| {
            let keep = Val::from_value(flags.read(i));
            (keep, choose(keep | reads_all, || input.read(i), || Value::zero(&input.kinds)))
        };
        self.carry.with_tile(self.len.open().len, self.shape, &[&flags], |tile| {
            let (marks, items) = Marks::load(tile, &input.kinds, read);
            let (total, kept) = (marks.count.value().cast(self.counter), marks.count);
            self.carry.announce(tile, total);

            // While earlier tiles catch up, the kept items move to the front, and then the others.
            let (sorted, positions) = (
                SharedItems::new(self.shape.tile(), Kind::total_words(&input.kinds)),
                striped(self.shape),
            );
            marks.for_each(|row, is_marked, rank| match self.rejected {
                Some(_) => {
                    sorted.set(select(is_marked, rank, kept + positions[row] - rank), items[row])
                }
                None => when(is_marked, || sorted.set(rank, items[row])),
            });
            sync_cube();
            self.carry.after_announcing(tile, total, &add, |prefix| {
                let write = |sink: &Plan, first: Index, start: Val<u32>, end: Val<u32>| {
                    let sink = sink.open();
                    let count = sink.len.saturating_sub(first).min(end - start).low();
                    for_range(unit(), count, self.shape.units, |n| {
                        sink.write(first + n, sorted.get(&input.kinds, start + n))
                    });
                };
                let first = Index::from_value(prefix.or_zero());
                write(&self.output, first, lit(0), kept);
                self.rejected
                    .iter()
                    .for_each(|rejected| write(rejected, tile.start - first, kept, tile.live));
                when(tile.is_last, || write_count(&self.count, first + kept));
            });
        });
    }
}
