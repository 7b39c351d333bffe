//! Merge-path partitioning: cutting merges into tiles.

use impel_core::trace::{
    Atomic, Index, SharedItems, Traced, Val, Value, choose, cube_position, lit, select, sync_cube,
    unit, when,
};
use impel_core::{Length, Shape, Slot};
use impel_views::{OrderPlan, Plan, Port};

use crate::cube::{Staged, Tile, prefetch};
use crate::unit::{Interval, MergePath};

/// The sorted runs that a launch merges.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Runs {
    /// Two views.
    Two(Plan, Plan),
    /// Each pair of adjacent runs in a pass of a merge sort.
    Neighbours {
        /// The view that holds the runs.
        items: Plan,
        /// A plan whose length is the number of items being sorted.
        len: Plan,
        /// A run is `1 << pass` tiles.
        pass: Length,
        /// A flag for each pass, which starts as zero and is set if the cuts of adjacent tiles
        /// cross. That happens only if the comparator is not a strict weak order. The pass then
        /// cuts as if each first run came wholly before the second, so that no item is lost.
        crossed: Slot,
    },
}

/// The merge of two runs that a tile is part of.
struct TileMerge {
    a: Port,
    b: Port,
    /// The merge path's diagonals at the start and at the end of the tile.
    diagonals: [Index; 2],
    /// `read(from_a, i, j)` is item `i` of `a` if `from_a`, and else item `j` of `b`.
    read: Box<dyn Fn(Val<bool>, Index, Index) -> Value>,
}

impl Runs {
    fn tile_merge(&self, tile: Val<u32>, size: u32) -> TileMerge {
        let (a, b, first_tile, read): (Port, Port, Val<u32>, Box<dyn Fn(_, _, _) -> _>) = match self
        {
            Self::Two(a, b) => {
                let a = a.open();
                let b = b.open();
                (
                    a.clone(),
                    b.clone(),
                    lit(0),
                    Box::new(move |first, i, j| choose(first, || a.read(i), || b.read(j))),
                )
            }
            Self::Neighbours { items, len, pass, .. } => {
                let items = items.open();
                let len = len.open().len;
                let pass = pass.get().low();
                let first_tile = tile >> pass >> 1 << 1 << pass;
                let width = Index::from(size) << pass;
                let start = (Index::from(first_tile) * size).min(len);
                let middle = start + width.min(len - start);
                let run =
                    |start: Index| items.clone().remap(width.min(len - start), move |i| start + i);
                (
                    run(start),
                    run(middle),
                    first_tile,
                    Box::new(move |first, i, j| items.read(select(first, start + i, middle + j))),
                )
            }
        };
        let diagonals =
            [0, 1].map(|next| (Index::from(tile - first_tile + next) * size).min(a.len + b.len));
        TileMerge { a, b, diagonals, read }
    }

    fn crossed(&self) -> Option<Atomic> {
        let Self::Neighbours { pass, crossed, .. } = self else { return None };
        Some(crossed.atomic(pass.get()))
    }

    /// Prefetches the window `shape.ahead` after that of `tile`, if there is one.
    pub(super) fn prefetch_ahead(&self, cuts: &Port, tile: Val<u32>, shape: Shape) {
        let later = tile + shape.ahead;
        when(Index::from(later + 1).lt(cuts.len) & (shape.ahead > 0), || {
            let TileMerge { a, b, .. } = self.tile_merge(later, shape.tile());
            let [starts, ends] = [0, 1].map(|next| cuts.read((later + next).into()).parts(2));
            for (side, run) in [a, b].iter().enumerate() {
                let end = Index::from_value(ends[side]).min(run.len);
                prefetch(Index::from_value(starts[side]), shape, end, &[run]);
            }
        });
    }

    /// How many items of each run of `merge` come before `tile`, and how many before its end.
    fn cuts_around(&self, merge: &TileMerge, cuts: &Port, tile: Val<u32>) -> [[Index; 2]; 2] {
        let TileMerge { a, b, diagonals, .. } = merge;
        let crossed = self.crossed().map_or(lit(false), |word| word.load().ne(0));
        [0, 1].map(|next| {
            let diagonal = diagonals[next as usize];
            let cut = cuts.read((tile + next).into()).parts(2);
            let in_order = crossed | diagonal.eq(a.len + b.len);
            let concatenated = [diagonal.min(a.len), diagonal.saturating_sub(a.len)];
            [0, 1].map(|side| select(in_order, concatenated[side], Index::from_value(cut[side])))
        })
    }

    /// Both runs, each with its part of the first `len` items of a `tile` of `size`. The parts have `len` items
    /// together, even if unsorted runs have given arbitrary cuts.
    pub(crate) fn parts(
        &self,
        cuts: &Port,
        tile: Val<u32>,
        size: u32,
        len: Index,
    ) -> [(Port, Interval); 2] {
        let merge = self.tile_merge(tile, size);
        let [[a_start, b_start], [a_end, _]] = self.cuts_around(&merge, cuts, tile);
        let TileMerge { a, b, .. } = merge;
        let least_from_a = len.saturating_sub(b.len - b_start);
        let from_a = a_end.saturating_sub(a_start).min(len).max(least_from_a);
        let in_a = Interval { start: a_start, len: from_a };
        let in_b = Interval { start: b_start, len: len - from_a };
        [(a, in_a), (b, in_b)]
    }

    /// The parts of both runs of `merge` that lie between `tile`'s cuts. Unsorted runs can give arbitrary cuts,
    /// so the parts are clamped to the tile's capacity.
    fn between_cuts(
        &self,
        merge: &TileMerge,
        cuts: &Port,
        tile: Val<u32>,
        is_balanced: bool,
    ) -> [Interval; 2] {
        let [[a_start, b_start], [a_end, b_end]] = self.cuts_around(merge, cuts, tile);
        let room = merge.diagonals[1] - merge.diagonals[0] + u32::from(is_balanced);
        let from_a = a_end.saturating_sub(a_start).min(room);
        let from_b = b_end.saturating_sub(b_start).min(room - from_a);
        [Interval { start: a_start, len: from_a }, Interval { start: b_start, len: from_b }]
    }

    /// Both runs, each with its part between the balanced cuts of a `tile` of `size`.
    pub(crate) fn balanced_parts(
        &self,
        cuts: &Port,
        tile: Val<u32>,
        size: u32,
    ) -> [(Port, Interval); 2] {
        let merge = self.tile_merge(tile, size);
        let [in_a, in_b] = self.between_cuts(&merge, cuts, tile, true);
        [(merge.a, in_a), (merge.b, in_b)]
    }

    /// The parts of both runs that lie between `tile`'s cuts. They are not loaded yet.
    pub(super) fn window(
        &self,
        cuts: &Port,
        tile: Val<u32>,
        shape: Shape,
        is_balanced: bool,
    ) -> Window {
        let merge = self.tile_merge(tile, shape.tile());
        let [in_a, in_b] = self.between_cuts(&merge, cuts, tile, is_balanced);
        let TileMerge { a, read, .. } = merge;
        let len = in_a.len + in_b.len;
        let middle = in_a.len.low();
        let tile = Tile { live: len.low(), ..Tile::new(lit(0), len, shape) };
        let read = Box::new(move |at: Val<u32>| {
            read(at.lt(middle), in_a.start + at, in_b.start + (at - middle))
        });
        Window { items: Staged::empty(tile, a.kinds), middle, read }
    }
}

/// A tile's input in shared memory: its part of run `a`, and then its part of run `b`.
pub(super) struct Window {
    pub items: Staged,
    middle: Val<u32>,
    read: Box<dyn Fn(Val<u32>) -> Value>,
}

impl Window {
    /// Loads the window, which must not be empty, and returns `[start, middle, end]` of its two
    /// parts.
    pub fn fill(&self) -> [Val<u32>; 3] {
        self.items.fill(&self.read);
        [lit(0), self.middle, self.items.tile.live]
    }
}

/// Searches the merge path at the start of each tile of `tile` items, and writes to `cuts` how many
/// items of each run come before that tile. A cube's last unit repeats the next cube's first search
/// and writes nothing, so that every pair of adjacent cuts can be checked for crossing.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Cut {
    pub shape: Shape,
    pub tile: u32,
    pub runs: Runs,
    pub order: OrderPlan,
    /// Whether to use the balanced path, as a set operation needs.
    pub is_balanced: bool,
    pub cuts: Plan,
}

super::kernel!(Cut, "cut");

impl Cut {
    fn run(&self) {
        let order = self.order.open();
        let cuts = self.cuts.open();
        let last = self.shape.units - 1;
        let tile = cube_position() * last + unit();
        let TileMerge { a, b, diagonals, .. } = self.runs.tile_merge(tile, self.tile);
        let path = MergePath { a: a.clone(), b: b.clone(), order: &order };
        let ends_merge = diagonals[1].eq(a.len + b.len);
        let cut =
            if self.is_balanced { path.balanced_cut(diagonals[0]) } else { path.cut(diagonals[0]) };
        when(unit().lt(last), || {
            cuts.write_if_room(
                tile.into(),
                Value::join(cut.map(|count| count.value().cast(cuts.kinds[0]))),
            );
        });
        let Some(crossed) = self.runs.crossed() else { return };
        let from_a = SharedItems::new(self.shape.units, Index::kind().words());
        from_a.set(unit(), cut[0]);
        sync_cube();
        when(unit().lt(last) & !ends_merge, || {
            let step = Index::from_value(from_a.get(&[Index::kind()], unit() + 1)) - cut[0];
            when(Index::from(self.tile).lt(step), || crossed.store(lit(1)));
        });
    }
}
