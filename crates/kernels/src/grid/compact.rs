//! Keeping the items that are flagged.

use impel_core::trace::{Index, Traced, Val, Value, choose, when};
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
    pub output: Plan,
    pub rejected: Option<Plan>,
    pub count: Plan,
}
super::kernel!(Compact, "compact");

impl Compact {
    fn run(&self) {
        let (input, flags, output) = (self.input.open(), self.flags.open(), self.output.open());
        self.carry.with_tile(self.len.open().len, self.shape, |tile| {
            let rows = tile.specialised(|holds| {
                let positions = striped(self.shape);
                let flag = |&at| {
                    choose(holds(at), || flags.read(tile.start + at), || Value::zero(&flags.kinds))
                };
                let kept: Vec<Value> = positions.iter().map(flag).collect();
                Value::join(positions.iter().zip(kept).flat_map(|(&at, keep)| {
                    let read = || input.read(tile.start + at);
                    let wanted =
                        if self.rejected.is_some() { holds(at) } else { Val::from_value(keep) };
                    [keep, choose(wanted, read, || Value::zero(&input.kinds))]
                }))
            });
            let rows = rows.parts(self.shape.items as usize).into_iter().map(|row| row.split(1));
            let (kept, items): (Vec<Val<bool>>, Vec<Value>) =
                rows.map(|(keep, item)| (Val::from_value(keep), item)).unzip();
            let marks = Marks::new(&kept, self.shape);
            self.carry.with_prefix(tile, marks.count.value().cast(self.counter), &add, |prefix| {
                let first = Index::from_value(prefix.or_zero());
                let (rejected, positions) =
                    (self.rejected.as_ref().map(Plan::open), striped(self.shape));
                marks.for_each(|row, is_marked, rank| {
                    when(is_marked, || output.write_if_room(first + rank, items[row]));
                    let (Some(rejected), at) = (&rejected, positions[row]) else { return };
                    when(!is_marked & at.lt(tile.live), || {
                        rejected.write_if_room(tile.start - first + (at - rank), items[row])
                    });
                });
                when(tile.is_last, || write_count(&self.count, first + marks.count));
            });
        });
    }
}
