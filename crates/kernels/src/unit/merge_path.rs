//! Merge path: where the merge of two sorted runs can be cut into parts that merge independently.

use impel_core::trace::{Index, Traced, Val, Value, choose, lit};
use impel_views::{Comparer, Port};

use super::{gallop, partition_point};

/// Two sorted runs. A cut lies within both runs even if the comparator is inconsistent.
pub struct MergePath<'a> {
    /// The run that wins ties.
    pub a: Port,
    /// The other run.
    pub b: Port,
    /// How their items compare.
    pub order: &'a Comparer,
}

impl MergePath<'_> {
    fn before(&self, first: Value, second: Value) -> Val<bool> {
        self.order.before(self.order.form(first), self.order.form(second))
    }

    /// How many of the merge's first `diagonal` items come from each run.
    pub fn cut(&self, diagonal: Index) -> [Index; 2] {
        let least = diagonal.saturating_sub(self.b.len);
        let from_a = least
            + partition_point(diagonal.min(self.a.len) - least, |n| {
                !self.before(self.b.read(diagonal - 1 - least - n), self.a.read(least + n))
            });
        [from_a, diagonal - from_a]
    }

    /// The balanced path, for set operations, which match the `k`th copy of an item in one run with
    /// the `k`th copy in the other. Matched copies stay together, so the cut may take one item more
    /// than `diagonal`.
    pub fn balanced_cut(&self, diagonal: Index) -> [Index; 2] {
        let [i, j] = self.cut(diagonal);
        let join = |cut: [Index; 2]| Value::join(cut.map(Index::value));
        let is_tie = || !self.before(self.a.read(i - 1), self.b.read(j));
        let in_a_tie = choose(!i.eq(0) & j.lt(self.b.len), is_tie, || lit(false));
        let cut = choose(in_a_tie, || join(self.balance_tie(i, j)), || join([i, j])).parts(2);
        [0, 1].map(|side| Index::from_value(cut[side]))
    }

    /// Moves the cut at `i` and `j`, which falls among copies of `b[j]`, so that it takes those
    /// copies evenly from both runs.
    fn balance_tie(&self, i: Index, j: Index) -> [Index; 2] {
        let tied = self.b.read(j);
        let in_a = gallop(i, |n| !self.before(self.a.read(i - 1 - n), tied));
        let taken_from_b = gallop(j, |n| !self.before(self.b.read(j - 1 - n), tied));
        let in_b = taken_from_b
            + gallop((self.b.len - j).min(in_a), |n| !self.before(tied, self.b.read(j + n)));
        let taken = in_a + taken_from_b;
        let share =
            |own: Index, other: Index| ((taken + 1) >> 1).max(taken.saturating_sub(other)).min(own);
        [i - in_a + share(in_a, in_b), j - taken_from_b + share(in_b, in_a)]
    }
}
