//! Inclusive and exclusive scans.

use impel_core::trace::lit;
use impel_core::{Kind, Shape};
use impel_views::Plan;

use super::Carry;
use crate::cube::{Parts, cube_scan};
use crate::unit::{Maybe, Operator};

/// Scans `input` with `op` to `output`. With `init`, the scan is exclusive and starts from its
/// single item. Without, it is inclusive. A cube reads each item before it writes that position, so `input`
/// and `output` may be the same memory. Their items are converted to and from operands, which have
/// the leaves `operand`. A tile goes through shared memory in this many `parts`.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Scan {
    pub shape: Shape,
    pub parts: u32,
    pub carry: Carry,
    pub len: Plan,
    pub input: Plan,
    pub operand: Vec<Kind>,
    pub op: Operator,
    pub init: Option<Plan>,
    pub output: Plan,
}
super::kernel!(Scan, "scan", or serially);

impl Scan {
    fn run(&self) {
        let input = self.input.open();
        let op = self.op.open();
        let output = self.output.open();
        let init = self.init.as_ref().map(|init| Maybe::some(init.open().read(0.into())));
        self.carry.with_tile(self.len.open().len, self.shape, &[&input], |tile, link| {
            let parts = Parts::load(tile, self.parts, &input, &self.operand);
            let scans = parts.map(|items| {
                let run = items.fold_run(&op);
                let scanned = cube_scan(run, items.tile.live_units(), self.shape.units, &op);
                (scanned.before, Maybe { present: items.tile.live.ne(0), value: scanned.total })
            });
            let totals = scans.iter().map(|&(_, total)| total);
            let total = totals.reduce(|a, b| a.then(b, &op)).expect("a tile has a part");
            link.with_prefix(total.value, &op, |prefix| {
                let mut prefix = init.map_or(prefix, |init| init.then(prefix, &op));
                let mut scans = scans.iter();
                parts.map(|items| {
                    let &(before, total) = scans.next().expect("each part has a scan");
                    let seed = prefix.then(before, &op);
                    items.rewrite_run(seed.value, None, |fold, place, item| {
                        let before =
                            Maybe { present: seed.present | lit(!place.is_first), value: fold };
                        let through = before.then(Maybe::some(item), &op).value;
                        (through, if init.is_some() { fold } else { through })
                    });
                    items.store(&output);
                    if scans.len() > 0 {
                        prefix = prefix.then(total, &op);
                    }
                });
            });
        });
    }
}
