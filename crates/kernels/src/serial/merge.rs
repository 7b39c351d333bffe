//! Merges.

use impel_core::trace::{Index, Value, Var, cube_position, repeat, select, when};
use impel_views::{Comparer, Port};

use super::chunk::{own_chunk, walk};
use crate::Merge;
use crate::unit::Interval;

/// Merges two runs stably, each an interval of a port, and calls `write` with positions from `first` on. It
/// writes each item once, even if the order is inconsistent.
pub fn merge(
    [(a, in_a), (b, in_b)]: [(&Port, Interval); 2],
    order: &Comparer,
    first: Index,
    write: impl Fn(Index, Value),
) {
    let [next_a, next_b] = [in_a.start, in_b.start].map(Var::new);
    let to_output = first - in_a.start - in_b.start;
    repeat(|exit| {
        let [i, j] = [next_a.get(), next_b.get()];
        exit.leave_if(!i.lt(in_a.end()));
        exit.leave_if(!j.lt(in_b.end()));
        let [x, y] = [a.read(i), b.read(j)];
        // The choice takes no branch, which would be mispredicted half the time.
        let from_b = order.before(order.form(y), order.form(x));
        write(to_output + i + j, select(from_b, y, x));
        next_a.set(select(from_b, i, i + 1));
        next_b.set(select(from_b, j + 1, j));
    });
    walk(in_a.rest_from(next_a.get()), |i| write(to_output + i + in_b.end(), a.read(i)));
    walk(in_b.rest_from(next_b.get()), |j| write(to_output + in_a.end() + j, b.read(j)));
}

impl Merge {
    pub(crate) fn run_serially(&self) {
        let chunk = own_chunk(self.len.open().len, self.shape.items);
        let output = self.output.open();
        when(!chunk.len.eq(0), || {
            let [(a, in_a), (b, in_b)] =
                self.runs.parts(&self.cuts.open(), cube_position(), self.shape.items, chunk.len);
            let write = |position, item| output.write(position, item);
            merge([(&a, in_a), (&b, in_b)], &self.order.open(), chunk.start, write);
        });
    }
}
