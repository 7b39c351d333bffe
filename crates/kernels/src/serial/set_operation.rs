//! Unions, intersections and differences of sorted runs.

use impel_core::trace::{Index, Traced, Value, Var, cube_position, repeat, select, when};

use super::chunk::{walk, with_carry};
use crate::grid::write_count;
use crate::{Keep, SetOperation};

impl SetOperation {
    pub(crate) fn run_serially(&self) {
        with_carry(
            &self.carry,
            (self.len.open().len, self.shape.items),
            Value::zero(&[self.counter]),
            |_| self.for_each_kept(0.into(), |_, _| {}).value().cast(self.counter),
            |_, prefix, is_last| {
                let output = self.output.open();
                let first = Index::from_value(prefix.or_zero());
                let end =
                    self.for_each_kept(first, |place, item| output.write_if_room(place, item));
                when(is_last, || write_count(&self.count, end));
            },
        );
    }

    /// Runs `keep` with each item that this cube keeps, and with its number from `first` on. Returns the next number.
    fn for_each_kept(&self, first: Index, keep: impl Fn(Index, Value)) -> Index {
        let Keep { only_a, matched, only_b } = self.keep;
        let order = self.order.open();
        let [(a, in_a), (b, in_b)] =
            self.runs.balanced_parts(&self.cuts.open(), cube_position(), self.shape.items);
        let [next_a, next_b, place] = [in_a.start, in_b.start, first].map(Var::new);
        let take = |item: Value| {
            keep(place.get(), item);
            place.set(place.get() + 1);
        };
        repeat(|exit| {
            let [i, j] = [next_a.get(), next_b.get()];
            exit.leave_if(!i.lt(in_a.end()));
            exit.leave_if(!j.lt(in_b.end()));
            let [x, y] = [a.read(i), b.read(j)];
            let [x_form, y_form] = [x, y].map(|item| order.form(item));
            let b_leads = order.before(y_form, x_form);
            let a_leads = order.before(x_form, y_form) & !b_leads;
            let is_kept = a_leads & only_a | b_leads & only_b | !(a_leads | b_leads) & matched;
            when(is_kept, || take(select(b_leads, y, x)));
            next_a.set(select(b_leads, i, i + 1));
            next_b.set(select(a_leads, j, j + 1));
        });
        if only_a {
            walk(in_a.rest_from(next_a.get()), |i| take(a.read(i)));
        }
        if only_b {
            walk(in_b.rest_from(next_b.get()), |j| take(b.read(j)));
        }
        place.get()
    }
}
