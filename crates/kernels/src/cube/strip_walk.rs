//! A group's walk down a [`Strip`] of columns, straight from memory.

use impel_core::Shape;
use impel_core::trace::{Index, Var, choose, for_range, lit, sync_cube};

use super::Group;
use crate::unit::{Combine, Maybe, Strip};

/// Where the scan of a strip goes.
#[derive(Clone, Copy)]
pub struct StripScans<'a> {
    pub strip: &'a Strip,
    pub is_exclusive: bool,
}

/// Has `group` fold the rows of `input` onto `seed`, and write their `scans`. In each round, each member takes a run of
/// `shape.items` rows.
pub fn walk_strip(
    group: &Group,
    shape: Shape,
    input: &Strip,
    op: Combine,
    seed: Maybe,
    scans: Option<StripScans>,
) -> Maybe {
    let per_round = group.members * shape.items;
    let carry = Var::new(seed);
    for_range(lit(0), input.height.div_ceil(per_round).low(), 1, |round| {
        let first = Index::from(round) * per_round + group.member * shape.items;
        // A scan folds only the rows that it writes. In place, other rows may hold results already.
        let height = scans.map_or(input, |scans| scans.strip).height;
        let live = height.saturating_sub(first).min(shape.items).low();
        let run = input.run(first, shape.items, live, scans.is_some());
        let item_of = |tuple| if scans.is_some() { input.band.own_columns(tuple) } else { tuple };
        // A group of one unit has no use for the first pass, and narrow items leave no time for it.
        let is_one_pass = lit(scans.is_some() && input.band.columns() > 1) & group.members.eq(1);

        let first_pass = || {
            run.with_rows(seed.value, |tuples, holds| {
                let step =
                    |fold, (row, &tuple)| choose(holds(row), || op(fold, item_of(tuple)), || fold);
                (1..).zip(&tuples[1..]).fold(item_of(tuples[0]), step)
            })
        };
        let fold = choose(is_one_pass, || seed.value, first_pass);
        let own = Maybe { present: live.ne(0), value: fold };
        let (before, total) = group.scan(own, shape.units, op);
        let after_group = || carry.get().then(total, op);
        let Some(StripScans { strip: scans, is_exclusive }) = scans else {
            return carry.set(after_group());
        };

        let prefix = carry.get().then(before, op);
        let after_run = run.with_rows(prefix, |tuples, holds| {
            (0..).zip(tuples).fold(prefix, |fold, (row, &tuple)| {
                let through = fold.then(Maybe { present: holds(row), value: item_of(tuple) }, op);
                let result = if is_exclusive { fold } else { through };
                scans.write(first + row, result.value);
                through
            })
        });
        carry.set(choose(is_one_pass, || after_run, after_group));
        // Planes that drifted apart would write the parts of a cache line too long after each other.
        sync_cube();
    });
    carry.get()
}
