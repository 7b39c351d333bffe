//! Finding the first set flag, with an early exit.

use impel_core::trace::{
    Index, Traced, Update, Val, Value, Var, choose, cube_position, lit, repeat, select, sync_cube,
    when,
};
use impel_core::{Length, Shape, Slot};
use impel_views::{Node, Plan, Port};

use crate::cube::{Tile, broadcast};

/// Scratch that starts as zeros. Word 0 is the first tile that has a set flag. Word `1 + cube` is
/// that cube's first set flag, as a position among the cube's own tiles. Every word is stored
/// complemented, so that an atomic maximum keeps the earliest and zero means none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FindState {
    /// The scratch.
    pub state: Slot,
    /// How many cubes share the tiles. Each takes every `cubes`th tile, in ascending order.
    pub cubes: Length,
    /// The items in a tile.
    pub tile: u32,
}

/// Records in `state` the position of the first set flag of `flags`. A cube stops once its next
/// tile is past a tile that has one.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Find {
    pub shape: Shape,
    pub len: Plan,
    pub flags: Plan,
    pub state: FindState,
}

super::kernel!(Find, "find");

impl Find {
    fn run(&self) {
        let flags = self.flags.open();
        let len = self.len.open().len;
        let cube = cube_position();
        let FindState { state, cubes, tile: size } = self.state;
        let cubes = cubes.get().low();
        let round = Var::new(lit(0u32));
        repeat(|exit| {
            let tile = Tile::new(round.get() * cubes + cube, len, self.shape);
            let first_tile = !broadcast(|| state.atomic(0.into()).load());
            exit.leave_if(first_tile.lt(tile.number) | tile.live.eq(0) | cube.ge(cubes));
            let own_first = Var::new(lit(size));
            tile.for_each(&flags, |at, flag| {
                own_first.set(own_first.get().min(select(Val::from_value(flag), at, lit(size))))
            });
            let first = own_first.get();
            when(first.lt(size), || {
                let start = round.get() * size;
                let earlier =
                    !state.atomic((cube + 1).into()).update(Update::Max, !(start + first));
                // Only the cube's first unit to find a flag publishes the tile.
                when(earlier.ge(start + size), || {
                    _ = state.atomic(0.into()).update(Update::Max, !tile.number)
                });
            });
            round.set(round.get() + 1);
            // Every unit must have read this broadcast before the next overwrites it.
            sync_cube();
        });
    }
}

/// What to report about the first set flag.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Finding {
    /// This `bool` if any flag is set, and else its negation.
    Verdict(bool),
    /// The flag's position as a `u64`, or this view's length if no flag is set.
    Position(Plan),
    /// The flag's position plus one as a `u64`, and this view's item at that position. Both are
    /// zero if no flag is set.
    Item(Plan),
}

/// A view of one item: the result of a [`Find`].
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct First(pub FindState, pub Finding);

impl Node for First {
    fn open(&self) -> Port {
        let FindState { state, cubes, tile: size } = self.0;
        let word = |at: Val<u32>| !state.atomic(at.into()).load();
        let tile = word(lit(0));
        let exists = tile.ne(u32::MAX);
        let cubes = cubes.get().low();
        let position = || Index::from(tile) * size + word(tile % cubes.max(lit(1)) + 1) % size;
        let result = match &self.1 {
            Finding::Verdict(if_any) => exists.eq(*if_any).value(),
            Finding::Position(view) => select(exists, position(), view.open().len).to_u64().value(),
            Finding::Item(view) => {
                let view = view.open();
                let position = position();
                let ordinal = select(exists, position + 1, 0.into()).to_u64().value();
                Value::join([
                    ordinal,
                    choose(exists, || view.read(position), || Value::zero(&view.kinds)),
                ])
            }
        };
        Port::new(1.into(), result.kinds()).reading(move |_| result)
    }
}
