//! Folding each run of equal keys.

use impel_core::trace::{Index, Traced, Val, Value, Var, when, when_else};
use impel_views::{Plan, Port};

use super::chunk::{walk, with_carry};
use super::fold::fold;
use crate::ReduceByKey;
use crate::grid::write_count;
use crate::unit::{Interval, Maybe, Operator};

impl ReduceByKey {
    pub(crate) fn run_serially(&self) {
        let heads = self.heads.open();
        let values = self.values.open();
        let counter = self.counter;
        let kinds = [&[counter], &values.kinds[..]].concat();
        let like = Value::zero(&kinds);
        let operands = Port::new(values.len, kinds)
            .reading(move |i| Value::join([heads.read(i).cast(counter), values.read(i)]));
        with_carry(
            &self.carry,
            (self.len.open().len, self.shape.items),
            like,
            |chunk| fold(&operands, chunk, &Operator::Runs(self.op.clone().into()).open()).value,
            |chunk, prefix, is_last| self.write_runs(chunk, prefix, is_last),
        );
    }

    /// Writes the key of each run that starts in `chunk`, and the fold of each that ends there.
    fn write_runs(&self, chunk: Interval, prefix: Maybe, is_last: Val<bool>) {
        let [heads, keys, values] = [&self.heads, &self.keys, &self.values].map(Plan::open);
        let [run_keys, run_values] = [&self.run_keys, &self.run_values].map(Plan::open);
        let op = self.op.open();
        let (earlier_heads, earlier_fold) = prefix.or_zero().split(1);
        let count = Var::new(Index::from_value(earlier_heads));
        // The current run's items in earlier chunks, and those in this one.
        let carried = Var::new(Maybe { present: prefix.present, value: earlier_fold });
        let own = Var::new(Maybe::none(earlier_fold));
        let end_run = || {
            let total = carried.get().then(own.get(), &op);
            when(total.present & !count.get().eq(0), || {
                run_values.write_if_room(count.get() - 1, total.value);
            });
        };
        walk(chunk, |i| {
            let value = Maybe::some(values.read(i));
            let start_run = || {
                end_run();
                run_keys.write_if_room(count.get(), keys.read(i));
                count.set(count.get() + 1);
                carried.set(Maybe::none(value.value));
                own.set(value);
            };
            when_else(Val::from_value(heads.read(i)), start_run, || {
                own.set(own.get().then(value, &op))
            });
        });
        when(is_last, || {
            end_run();
            write_count(&self.count, count.get());
        });
    }
}
