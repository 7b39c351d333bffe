//! Merging sorted runs of a tile in shared memory, like CUB's `BlockMergeSort`. Each unit searches
//! the merge path for its diagonal, and merges serially from there.

use impel_core::trace::{
    Index, SharedAtomics, SharedItems, Val, Value, Var, for_range, lit, repeat, select, sync_cube,
    unit, when,
};
use impel_views::{Comparer, Port};

use super::Staged;
use crate::unit::MergePath;

/// A position in a run of a filled tile, with the item there and its key's form. Past the run's end
/// the item is another real item of the tile, so a comparator never sees undefined memory.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub position: Val<u32>,
    pub item: Value,
    form: Value,
}

/// One unit's serial merge of the runs `start..middle` and `middle..end` of a filled tile.
pub struct SerialMerge<'a> {
    tile: &'a Staged,
    order: &'a Comparer,
    bounds: [Val<u32>; 3],
    pub a: Cursor,
    pub b: Cursor,
}

fn cursor_at(tile: &Staged, order: &Comparer, position: Val<u32>) -> Cursor {
    let item = tile.get(position.min(lit(tile.tile.shape.tile())));
    Cursor { position, item, form: order.form(item) }
}

fn select_cursor(condition: Val<bool>, yes: Cursor, no: Cursor) -> Cursor {
    Cursor {
        position: select(condition, yes.position, no.position),
        item: select(condition, yes.item, no.item),
        form: select(condition, yes.form, no.form),
    }
}

impl<'a> SerialMerge<'a> {
    /// Starts at this unit's diagonal, where `cut` splits the merge path.
    pub fn new(
        tile: &'a Staged,
        order: &'a Comparer,
        bounds @ [start, middle, end]: [Val<u32>; 3],
        cut: impl Fn(&MergePath, Index) -> [Index; 2],
    ) -> Self {
        let run = |start: Val<u32>, end: Val<u32>| {
            let tile = tile.clone();
            Port::new((end - start).into(), tile.kinds.clone())
                .reading(move |i| tile.get(start + i.low()))
        };
        let path = MergePath { a: run(start, middle), b: run(middle, end), order };
        let [i, j] = cut(&path, (tile.run_start().min(end) - start).into());
        Self {
            tile,
            order,
            bounds,
            a: cursor_at(tile, order, start + i.low()),
            b: cursor_at(tile, order, middle + j.low()),
        }
    }

    /// The position in the tile of the next merged item.
    pub fn position(&self) -> Val<u32> {
        self.a.position + self.b.position - self.bounds[1]
    }

    /// Whether run `a` has an item left that is strictly before every remaining item of run `b`.
    pub fn a_leads(&self) -> Val<bool> {
        let ahead =
            self.b.position.ge(self.bounds[2]) | self.order.before(self.a.form, self.b.form);
        self.a.position.lt(self.bounds[1]) & ahead
    }

    /// Whether run `b` has an item left that is strictly before every remaining item of run `a`.
    pub fn b_leads(&self) -> Val<bool> {
        let ahead =
            self.a.position.ge(self.bounds[1]) | self.order.before(self.b.form, self.a.form);
        self.b.position.lt(self.bounds[2]) & ahead
    }

    /// Steps past the current item of run `a` if `in_a`, and of run `b` if `in_b`.
    pub fn advance(&mut self, in_a: Val<bool>, in_b: Val<bool>) {
        self.a = cursor_at(self.tile, self.order, self.a.position + in_a.cast::<u32>());
        self.b = cursor_at(self.tile, self.order, self.b.position + in_b.cast::<u32>());
    }

    /// Takes the next merged item. Run `a` wins ties, which keeps the merge stable.
    fn take(&mut self) -> Value {
        let from_b = self.b_leads();
        let taken = select_cursor(from_b, self.b, self.a);
        let next = cursor_at(self.tile, self.order, taken.position + 1);
        (self.a, self.b) =
            (select_cursor(from_b, self.a, next), select_cursor(from_b, next, self.b));
        taken.item
    }
}

/// Merges and sorts a filled tile in place.
pub struct Merger<'a> {
    tile: &'a Staged,
    order: &'a Comparer,
    /// Each unit's start in run `a`, and a flag that is set if a unit's merge does not end where
    /// the next unit's starts. That happens only if the comparator is not a strict weak order. The
    /// merge then leaves the tile unchanged, so that no item is lost.
    guard: Option<(SharedItems, SharedAtomics)>,
}

impl<'a> Merger<'a> {
    /// A barrier must come between this and [`Self::merge`] or [`Self::sort`].
    pub fn new(tile: &'a Staged, order: &'a Comparer, keeps_every_item: bool) -> Self {
        let guard = keeps_every_item
            .then(|| (SharedItems::new(tile.tile.shape.units, 1), SharedAtomics::new(1)));
        guard.inspect(|(_, inconsistent)| {
            when(unit().eq(0), || inconsistent.at(lit(0)).store(lit(0)))
        });
        Self { tile, order, guard }
    }

    /// Merges the runs `start..middle` and `middle..end`. All units whose items lie in `start..end`
    /// must pass the same bounds. It ends with a barrier.
    pub fn merge(&self, bounds: [Val<u32>; 3]) {
        let first = self.tile.run_start();
        let rows = self.tile.tile.shape.items;
        let mut serial =
            SerialMerge::new(self.tile, self.order, bounds, |path, diagonal| path.cut(diagonal));
        self.guard.inspect(|(starts, _)| starts.set(unit(), serial.a.position));
        let merged: Vec<Value> = (0..rows).map(|_| serial.take()).collect();
        // Every unit must have read its items before any unit overwrites the tile.
        sync_cube();
        let is_consistent = self.guard.map_or(lit(true), |(starts, inconsistent)| {
            when((first + rows).lt(bounds[2]), || {
                when(starts.word(unit() + 1).ne(serial.a.position), || {
                    inconsistent.at(lit(0)).store(lit(1))
                });
            });
            sync_cube();
            inconsistent.at(lit(0)).load().eq(0)
        });
        when(is_consistent, || {
            (0..).zip(merged).for_each(|(row, item)| self.tile.set(first + row, item))
        });
        sync_cube();
    }

    /// Sorts the tile stably. It ends with a barrier.
    pub fn sort(&self) {
        self.sort_own_run();
        let live = self.tile.tile.live;
        let rows = self.tile.tile.shape.items;
        let units = Var::new(lit(1u32));
        repeat(|exit| {
            let width = units.get() * rows;
            exit.leave_if(width.ge(live));
            let start = (unit() & !(units.get() * 2 - 1)) * rows;
            self.merge([start, start + width, start + width * 2].map(|bound| bound.min(live)));
            units.set(units.get() * 2);
        });
    }

    /// Sorts this unit's consecutive items in registers, by odd-even transposition.
    fn sort_own_run(&self) {
        let first = self.tile.run_start();
        let rows = self.tile.tile.shape.items;
        let run: Vec<Var<Value>> =
            (0..rows).map(|row| Var::new(self.tile.get(first + row))).collect();
        for_range(lit(0), lit(rows), 2, |_| {
            for high in (1..rows).step_by(2).chain((2..rows).step_by(2)) {
                let [low_slot, high_slot] = [run[high as usize - 1], run[high as usize]];
                let a = low_slot.get();
                let b = high_slot.get();
                let swap = (first + high).lt(self.tile.tile.live)
                    & self.order.before(self.order.form(b), self.order.form(a));
                low_slot.set(select(swap, b, a));
                high_slot.set(select(swap, a, b));
            }
        });
        (0..).zip(run).for_each(|(row, item)| self.tile.set(first + row, item.get()));
        sync_cube();
    }
}
