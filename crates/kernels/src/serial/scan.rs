//! Scans, of all the items and of rows. An item is read before its position is written, so they may be in place.

use impel_core::trace::{Index, Value, Var, choose, when};
use impel_core::{Kind, Shape};
use impel_views::{Plan, Port};

use super::Ranges;
use super::chunk::{walk_runs, walk_unrolled, with_carry};
use super::fold::fold;
use crate::unit::{Combine, Interval, Maybe, Operator};
use crate::{PieceFolds, Scan};

/// Floats are scanned in runs of this many, each from nothing, which limits their rounding.
const FLOAT_RUN_ITEMS: u32 = 64;

/// The views and the operator of a scan, which is exclusive if it has an `init`.
struct Scanner<'a> {
    input: Port,
    op: Combine<'a>,
    init: Option<Value>,
    output: Port,
}

impl<'a> Scanner<'a> {
    fn new(input: Port, op: Combine<'a>, init: Option<&Plan>, output: Port) -> Self {
        let init = init.map(|init| init.open().read(0.into()));
        Self { input, op, init, output }
    }

    fn nothing(&self) -> Maybe {
        Maybe::none(Value::zero(&self.input.kinds))
    }

    /// Scans `interval`, whose earlier items fold to `prefix`.
    fn scan(&self, interval: Interval, prefix: Maybe) {
        let seed = self.init.map_or(prefix, |init| Maybe::some(init).then(prefix, self.op));
        if !Kind::any_float(&self.input.kinds) {
            self.scan_run(interval, self.nothing(), seed);
            return;
        }
        let earlier_runs = Var::new(self.nothing());
        walk_runs(interval, FLOAT_RUN_ITEMS, |run| {
            let base = seed.then(earlier_runs.get(), self.op);
            // Cranelift moves an operation to where it is used. With a branch in the unrolled loop, each arm would
            // repeat the earlier items' operations.
            let of_run = choose(
                base.present,
                || self.scan_run(run, Maybe::some(base.value), self.nothing()),
                || self.scan_run(run, self.nothing(), self.nothing()),
            );
            earlier_runs.set(earlier_runs.get().then(of_run, self.op));
        });
    }

    /// Scans `run` from `start`, and writes `base` and then each result. Returns the last inclusive result.
    fn scan_run(&self, run: Interval, base: Maybe, start: Maybe) -> Maybe {
        let running = Var::new(start);
        let step = |i: Index, before: Maybe| {
            let through = before.then(Maybe::some(self.input.read(i)), self.op);
            let result = if self.init.is_some() { before } else { through };
            self.output.write(i, base.then(result, self.op).value);
            running.set(through);
        };
        // Only the first item may have nothing before it, which the loop then need not test.
        when(!run.len.eq(0), || {
            step(run.start, start);
            walk_unrolled(run.rest_from(run.start + 1), |i| {
                step(i, Maybe::some(running.get().value))
            });
        });
        running.get()
    }
}

impl Scan {
    pub(crate) fn run_serially(&self) {
        let op = self.op.open();
        let [stored, output] = [&self.input, &self.output].map(Plan::open);
        let operand = self.operand.clone();
        let input = Port::new(stored.len, operand.clone())
            .reading_from(&stored, move |_, item| item.cast_leaves(&operand));
        let result = output.kinds.clone();
        let output = Port::new(output.len, self.operand.clone())
            .writing_to(&output, move |fold| fold.cast_leaves(&result));
        let scanner = Scanner::new(input, &op, self.init.as_ref(), output);
        with_carry(
            &self.carry,
            (self.len.open().len, self.shape.items),
            scanner.nothing().value,
            |chunk| fold(&scanner.input, chunk, &op).value,
            |chunk, prefix, _| scanner.scan(chunk, prefix),
        );
    }
}

/// [`Scan`] of each of `rows` alone. With `piece_folds`, those are the pieces of longer rows. The views have the
/// operands' leaves.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct RowScan {
    pub shape: Shape,
    pub rows: Ranges,
    pub piece_folds: Option<PieceFolds>,
    pub input: Plan,
    pub op: Operator,
    pub init: Option<Plan>,
    pub output: Plan,
}
super::kernel!(RowScan, "row_scan");

impl RowScan {
    fn run(&self) {
        let op = self.op.open();
        let scanner = Scanner::new(self.input.open(), &op, self.init.as_ref(), self.output.open());
        self.rows.for_each(|number, range| {
            let prefix = self.piece_folds.as_ref().map_or(scanner.nothing(), |of_pieces| {
                let piece = number.div_rem(of_pieces.pieces.get()).1;
                fold(&of_pieces.folds.open(), Interval { start: number - piece, len: piece }, &op)
            });
            scanner.scan(range, prefix);
        });
    }
}
