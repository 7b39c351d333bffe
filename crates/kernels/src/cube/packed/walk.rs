//! Folding and rewriting a unit's run of a [`PackedTile`]. Operands that share words are walked a word group
//! at a time.

use impel_core::trace::{
    Val, Value, Var, choose, for_range, for_short_range, lit, sync_cube, unit, when, when_else,
};

use super::PackedTile;
use crate::unit::Combine;

/// An operand's place in its unit's run.
#[derive(Clone, Copy)]
pub struct Place {
    pub row: Val<u32>,
    /// Whether `row` is zero.
    pub is_first: bool,
    /// Whether `row` is the marked one.
    pub is_marked: Val<bool>,
}

impl Place {
    fn new(row: Val<u32>, is_first: bool, marked: Option<Val<u32>>) -> Self {
        Self { row, is_first, is_marked: marked.map_or(lit(false), |marked| marked.eq(row)) }
    }
}

/// Takes a fold, a place and the operand there, and gives the next fold and the operand's replacement.
type Step<'a> = &'a dyn Fn(Value, Place, Value) -> (Value, Value);

impl PackedTile {
    /// Where this unit's run starts.
    pub fn run_start(&self) -> Val<u32> {
        unit() * self.tile.shape.items
    }

    /// How many live operands this unit's run has.
    pub fn run_len(&self) -> Val<u32> {
        self.tile.live.saturating_sub(self.run_start()).min(lit(self.tile.shape.items))
    }

    /// Folds this unit's run. A unit with no operands gets an undefined value.
    pub fn fold_run(&self, op: Combine) -> Value {
        if self.word_items > 1 {
            return self.fold_run_from(lit(0), op);
        }
        let first = self.get(self.run_start());
        self.tile.walk_run(first, 1, |fold, _, position| op(fold, self.get(position)))
    }

    /// [`Self::fold_run`] of the operands from `row` on.
    pub fn fold_run_from(&self, row: Val<u32>, op: Combine) -> Value {
        let start = self.run_start();
        let len = self.run_len();
        let fold = || self.fold_range(start + row, start + len, op);
        choose(row.lt(len), fold, || Value::zero(&self.operand))
    }

    /// Has this unit fold the live operands from `start` up to `end`, of which there is at least one.
    pub fn fold_range(&self, start: Val<u32>, end: Val<u32>, op: Combine) -> Value {
        let per_group = self.word_group().operands;
        let fold = Var::new(self.get(start));
        let append = |stored: Value| fold.set(op(fold.get(), stored.cast_leaves(&self.operand)));
        let one_by_one = |from: Val<u32>, to: Val<u32>| {
            if per_group > 1 {
                for_short_range(from, to, 1, |position| append(self.stored_operand(position)));
            }
        };
        let first_group = start / per_group + 1;
        let end_group = (end / per_group).max(first_group);
        one_by_one(start + 1, (first_group * per_group).min(end));
        for_range(first_group, end_group, 1, |group| {
            self.group(group).into_iter().for_each(append)
        });
        one_by_one(end_group * per_group, end);
        fold.get()
    }

    /// Folds this unit's run from `seed`, where `step(fold, place, operand)` gives the next fold and the
    /// operand's replacement. One row may be `marked`. It ends with a barrier.
    pub fn rewrite_run(
        &self,
        seed: Value,
        marked: Option<Val<u32>>,
        step: impl Fn(Value, Place, Value) -> (Value, Value),
    ) {
        if self.word_items == 1 {
            self.tile.walk_run(seed, 0, |fold, row, position| {
                let place = Place::new(lit(row), row == 0, marked);
                let (fold, replacement) = step(fold, place, self.get(position));
                self.words.set(position, self.to_stored(replacement));
                fold
            });
        } else {
            GroupRewrite::new(self, seed, &step).rewrite_all(marked);
        }
        sync_cube();
    }
}

/// The state of [`PackedTile::rewrite_run`], where operands share words.
struct GroupRewrite<'a> {
    tile: &'a PackedTile,
    step: Step<'a>,
    fold: Var<Value>,
    /// The live operands in the run.
    len: Val<u32>,
    /// The operands in a word group.
    per_group: u32,
    /// The number of the run's first word group in the tile.
    first_group: Val<u32>,
}

/// Where a word group lies in its run. The first and the last may have operands that are not live.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    First,
    Whole,
    Last,
}

impl<'a> GroupRewrite<'a> {
    fn new(tile: &'a PackedTile, seed: Value, step: Step<'a>) -> Self {
        let fold = Var::new(seed);
        let len = tile.run_len();
        let per_group = tile.word_group().operands;
        let first_group = unit() * (tile.tile.shape.items / per_group);
        Self { tile, step, fold, len, per_group, first_group }
    }

    fn rewrite_all(&self, marked: Option<Val<u32>>) {
        let whole_groups = self.len / self.per_group;
        self.rewrite(lit(0), Stage::First, marked);
        for_range(lit(1), whole_groups, 1, |group| {
            let plain = || self.rewrite(group, Stage::Whole, None);
            let tested = || self.rewrite(group, Stage::Whole, marked);
            // Only the group of the marked row spends time on a test for each operand.
            match marked {
                Some(row) => when_else((row / self.per_group).eq(group), tested, plain),
                None => plain(),
            }
        });
        if self.per_group > 1 {
            let has_partial_group = whole_groups.ne(0) & (self.len % self.per_group).ne(0);
            when(has_partial_group, || self.rewrite(whole_groups, Stage::Last, marked));
        }
    }

    /// Rewrites word group `group` of the run.
    fn rewrite(&self, group: Val<u32>, stage: Stage, marked: Option<Val<u32>>) {
        let rewrite_one = |(n, stored): (u32, Value)| {
            let row = group * self.per_group + n;
            let place = Place::new(row, stage == Stage::First && n == 0, marked);
            match stage {
                Stage::Whole => self.replacement(place, stored),
                _ => choose(row.lt(self.len), || self.replacement(place, stored), || stored),
            }
        };
        let operands = self.tile.group(self.first_group + group);
        let replacements: Vec<Value> = (0..).zip(operands).map(rewrite_one).collect();
        self.tile.set_group(self.first_group + group, &replacements);
    }

    /// Takes one step. The operand and its replacement have their stored leaves.
    fn replacement(&self, place: Place, stored: Value) -> Value {
        let operand = stored.cast_leaves(&self.tile.operand);
        let (fold, replacement) = (self.step)(self.fold.get(), place, operand);
        self.fold.set(fold);
        self.tile.to_stored(replacement)
    }
}
