//! Folds by *groups*. A group is some of a cube's units, its *members*, and works on one segment, so that a cube
//! can take many short segments at once. Its size is a power of two, except that [`Group::scan`] takes any.

use impel_core::trace::{
    Index, Packets, SharedItems, Traced, Val, Value, Var, ballot, choose, lane, lit, plane_width,
    repeat, shuffle, sync_cube, unit, when,
};
use impel_core::{Kind, Shape};
use impel_views::Port;

use crate::plane::doublings;
use crate::unit::{Combine, Maybe, Operator};

/// A unit's place in its group.
#[derive(Clone, Copy)]
pub struct Group {
    /// This unit's index among the members.
    pub member: Val<u32>,
    /// How many members a group has, the same throughout the cube.
    pub members: Val<u32>,
    /// The units from one member to the next.
    pub spacing: Val<u32>,
}

impl Group {
    /// This unit's group of `members` consecutive units.
    pub fn consecutive(members: Val<u32>) -> Self {
        Self { member: unit() & (members - 1), members, spacing: lit(1) }
    }

    /// Scans the members' `own` folds, in a cube of `units` units. Returns the fold of the earlier
    /// members, and that of all.
    pub fn scan(&self, own: Maybe, units: u32, op: Combine) -> (Maybe, Maybe) {
        let kinds = own.value().kinds();
        let shared = SharedItems::new(units, Kind::total_words(&kinds));
        let of_member = |member: Val<u32>| {
            Maybe::from_value(shared.get(&kinds, unit() + (member - self.member) * self.spacing))
        };
        let earlier = |distance: Val<u32>| {
            let other = of_member(self.member.saturating_sub(distance));
            Maybe { present: other.present & self.member.ge(distance), ..other }
        };
        let publish = |fold: Maybe| {
            // The first barrier keeps the writes after all earlier reads.
            sync_cube();
            shared.set(unit(), fold);
            sync_cube();
        };
        let scan = || {
            let inclusive = Var::new(own);
            let distance = Var::new(lit(1u32));
            repeat(|exit| {
                publish(inclusive.get());
                exit.leave_if(distance.get().ge(self.members));
                inclusive.set(earlier(distance.get()).then(inclusive.get(), op));
                distance.set(distance.get() * 2);
            });
            Value::join([earlier(lit(1)), of_member(self.members - 1)].map(Maybe::value))
        };
        let alone = || Value::join([Maybe::none(own.value), own].map(Maybe::value));
        let both = choose(self.members.gt(1), scan, alone).parts(2);
        (Maybe::from_value(both[0]), Maybe::from_value(both[1]))
    }

    /// Has a group of consecutive units fold all its `items`, in order. Member 0 gets the result, and
    /// so do all members if the group has more than one plane. Groups that share a plane must have
    /// equally many items.
    ///
    /// Items go straight into registers, and the cube meets at a barrier only at the end.
    pub fn fold(&self, items: &Port, operator: &Operator, shape: Shape) -> Maybe {
        self.fold_in_batches(items, operator, shape, 1)
    }

    /// [`Self::fold`] with `batch_rounds` times as many loads in flight, and the same result.
    pub fn fold_in_batches(
        &self,
        items: &Port,
        operator: &Operator,
        shape: Shape,
        batch_rounds: u32,
    ) -> Maybe {
        let width = plane_width();
        let in_plane = Self::consecutive(self.members.min(lit(width)));
        let planes = Self {
            member: self.member / width,
            members: (self.members / width).max(lit(1)),
            spacing: lit(width),
        };
        let op = operator.open();
        let (fold, op) = match operator.open_commutative() {
            // The members fold interleaved runs, and are combined once.
            Some(commutative) => {
                let walk = Walk { batch_rounds, ..Walk::new(items, &op, *self, shape, false) };
                let own = walk.fold(0.into(), items.len);
                let live = walk.live_members(items.len.min(self.members * walk.run).low());
                let live_lanes = live.saturating_sub(planes.member * width).min(in_plane.members);
                (
                    Maybe {
                        value: in_plane.fold_lanes(own.value, live_lanes, &commutative),
                        ..own
                    },
                    commutative,
                )
            }
            // Each plane takes a contiguous share, and its lanes are combined in every row.
            None => {
                let walk = Walk { batch_rounds, ..Walk::new(items, &op, in_plane, shape, true) };
                let round = Index::from(in_plane.members * walk.run * walk.rows);
                let share = items.len.div_ceil(round * planes.members) * round;
                let start = (share * planes.member).min(items.len);
                (walk.fold(start, (start + share).min(items.len)), op)
            }
        };
        let of_plane = Maybe::from_value(shuffle(fold.value(), lane() - in_plane.member));
        if shape.units > width * width {
            return planes.scan(of_plane, shape.units, &op).1;
        }
        choose(planes.members.gt(1), || planes.fold_planes(of_plane, shape.units, &op), || of_plane)
    }

    /// The fold of the members' `own` folds, where the members are whole planes, and no more than a
    /// plane has lanes. Those that are present must come first.
    fn fold_planes(&self, own: Maybe, units: u32, op: Combine) -> Maybe {
        let kinds = own.value().kinds();
        let plane = unit() / plane_width();
        let shared = SharedItems::new(units / plane_width(), Kind::total_words(&kinds));
        when(lane().eq(0), || shared.set(plane, own));
        sync_cube();
        let source = plane - self.member + lane().min(self.members - 1);
        let fold = Maybe::from_value(shared.get(&kinds, source));
        let live = ballot(fold.present & lane().lt(self.members)).count_ones();
        let total = Self::consecutive(lit(plane_width())).fold_lanes(fold.value, live, op);
        Maybe { present: live.ne(0), value: shuffle(total, lit(0)) }
    }

    /// Folds the `value`s of the first `live` members of a group that lies within a plane. Member 0
    /// gets the result.
    fn fold_lanes(&self, value: Value, live: Val<u32>, op: Combine) -> Value {
        doublings(plane_width()).fold(value, |fold, distance| {
            let later = shuffle(fold, lane() + distance);
            choose((self.member + distance).lt(live), || op(fold, later), || fold)
        })
    }
}

/// How a group walks its items. In each *row*, every member takes a run of consecutive items. A *round*
/// is the rows that are folded among themselves, and a *batch* the rounds whose loads are in flight together.
struct Walk<'a> {
    items: &'a Port,
    op: Combine<'a>,
    group: Group,
    /// Whether each row is folded across the members, which then lie within a plane.
    joins_rows: bool,
    run: u32,
    rows: u32,
    batch_rounds: u32,
}

impl<'a> Walk<'a> {
    /// A run of this many words is one load, and the loads of a row are contiguous.
    const COALESCED_RUN: u32 = 4;
    /// The longest run whose items can be loaded one at a time at the speed of memory.
    const SCALAR_RUN: u32 = 8;

    fn new(items: &'a Port, op: Combine<'a>, group: Group, shape: Shape, joins_rows: bool) -> Self {
        // Narrow items get longer runs, but not in a fold of floats, whose rounding would then
        // depend on the view.
        let is_exact = !Kind::any_float(&items.kinds);
        let packet = items.footprint.packet_items();
        let scale = if is_exact { packet.div_ceil(Self::COALESCED_RUN) } else { 1 };
        let per_round = shape.items * scale;
        // Longer runs share the cost of joining a row.
        let run = per_round.min(match joins_rows {
            false => Self::COALESCED_RUN * scale,
            true if items.footprint.has_packets() => 2 * Self::SCALAR_RUN,
            true => Self::SCALAR_RUN,
        });
        Self { items, op, group, joins_rows, run, rows: per_round / run, batch_rounds: 1 }
    }

    /// Folds the items from `start` to `end`. If rows are joined, member 0 gets the result, and
    /// otherwise each member gets the fold of its own runs.
    fn fold(&self, start: Index, end: Index) -> Maybe {
        let row_len = self.group.members * self.run;
        let own_run = self.group.member * self.run;
        let total = Var::new(Maybe::none(Value::zero(&self.items.kinds)));
        let append = |fold: Maybe| total.set(total.get().then(fold, self.op));
        let join_row = |run: Value, live: Val<u32>| match self.joins_rows {
            true => self.group.fold_lanes(run, live, self.op),
            false => run,
        };

        let next = Var::new(start);
        let fold_batches = |rounds: u32| {
            let rows = rounds * self.rows;
            repeat(|exit| {
                let first = next.get();
                exit.leave_if((end - first).lt(row_len * rows));
                let starts = (0..rows).map(|row| first + (own_run + row_len * row)).collect();
                for round in self.fold_runs(starts).chunks(self.rows as usize) {
                    let joined = round.iter().map(|&run| join_row(run, self.group.members));
                    append(Maybe::some(joined.reduce(self.op).expect("a round has rows")));
                }
                next.set(first + row_len * rows);
            })
        };
        if self.batch_rounds > 1 {
            fold_batches(self.batch_rounds);
        }
        fold_batches(1);
        repeat(|exit| {
            let first = next.get();
            exit.leave_if(!first.lt(end));
            let left = (end - first).low();
            let own_len = left.saturating_sub(own_run);
            let run = self.fold_run(first + own_run, own_len);
            append(Maybe { present: own_len.ne(0), value: join_row(run, self.live_members(left)) });
            next.set(first + row_len);
        });
        total.get()
    }

    /// How many members have items in a row that starts `left` items before the end.
    fn live_members(&self, left: Val<u32>) -> Val<u32> {
        ((left + (self.run - 1)) / self.run).min(self.group.members)
    }

    /// The folds of the whole runs at `starts`.
    fn fold_runs(&self, starts: Vec<Index>) -> Vec<Value> {
        let loaded = self.items.read_packets(&Packets { starts, items: self.run });
        let fold = |run: &[Value]| run.iter().copied().reduce(self.op).expect("a run has items");
        loaded.chunks(self.run as usize).map(fold).collect()
    }

    /// The fold of the run at `start`, cut to `len` items. It is undefined if there are none.
    fn fold_run(&self, start: Index, len: Val<u32>) -> Value {
        let partial = || {
            let starts = (0..self.run - 1).map(|n| start + (len - 1).min(lit(n))).collect();
            let items = self.items.read_packets(&Packets { starts, items: 1 });
            let step = |fold, (n, &item): (u32, &Value)| {
                choose(len.gt(n), || (self.op)(fold, item), || fold)
            };
            (1..).zip(&items[1..]).fold(items[0], step)
        };
        let nothing = || Value::zero(&self.items.kinds);
        let short = || if self.run == 1 { nothing() } else { choose(len.ne(0), partial, nothing) };
        choose(len.ge(self.run), || self.fold_runs(vec![start])[0], short)
    }
}
