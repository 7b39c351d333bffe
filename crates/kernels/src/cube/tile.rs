//! A cube's share of the items, and how it reads and writes them.

use impel_core::trace::{
    Index, SharedItems, Traced, Val, Value, Var, choose, cube_position, for_range, lit, repeat,
    select, sync_cube, unit, when, when_else,
};
use impel_core::{Kind, Shape};
use impel_views::Port;

/// The words that one prefetch brings.
const LINE_WORDS: u32 = 32;

/// The items that one cube works on. Positions within it are `u32`s.
#[derive(Clone, Copy)]
pub struct Tile {
    /// How its cube is laid out.
    pub shape: Shape,
    /// Its position among the tiles.
    pub number: Val<u32>,
    /// The index of its first item.
    pub start: Index,
    /// How many items it has. Only the last tile that has any can have fewer than its size.
    pub live: Val<u32>,
    /// Whether no items come after it.
    pub is_last: Val<bool>,
}

/// Says whether a position in a tile holds an item.
pub type Holds<'a> = &'a dyn Fn(Val<u32>) -> Val<bool>;

/// This unit's positions when neighbouring units take neighbouring items, as memory likes best.
pub fn striped(shape: Shape) -> Vec<Val<u32>> {
    (0..shape.items).map(|row| unit() + row * shape.units).collect()
}

/// Runs `work` with every `cubes`th number below `count`, from this cube's position on.
pub fn stride(cubes: Val<u32>, count: Val<u32>, work: impl FnOnce(Val<u32>)) {
    let next = Var::new(select(cube_position().lt(cubes), cube_position(), count));
    repeat(|exit| {
        let number = next.get();
        exit.leave_if(number.ge(count));
        work(number);
        next.set(number + cubes);
        // Shared memory is free for the next turn.
        sync_cube();
    });
}

/// Has the first unit compute a word, and gives it to all.
pub fn broadcast(compute: impl FnOnce() -> Val<u32>) -> Val<u32> {
    let shared = SharedItems::new(1, 1);
    when(unit().eq(0), || shared.set(lit(0), compute()));
    shared.uniform_word()
}

impl Tile {
    /// Tile `number` of `len` items.
    pub fn new(number: Val<u32>, len: Index, shape: Shape) -> Self {
        let start = Index::from(number) * shape.tile();
        let left = len.saturating_sub(start);
        let live = left.min(shape.tile()).low();
        Self { shape, number, start, live, is_last: left.lt(shape.tile() + 1) }
    }

    /// Has the cache fetch a later tile of the first `len` items of `views`, so that memory stays
    /// busy while cubes wait for each other.
    pub fn prefetch_ahead(&self, len: Index, views: &[&Port]) {
        if self.shape.ahead == 0 {
            return;
        }

        let start = self.start + self.shape.ahead * self.shape.tile();
        let live = len.saturating_sub(start).min(self.shape.tile()).low();
        for view in views {
            let step = (LINE_WORDS / Kind::total_words(&view.kinds).max(1) as u32).max(1);
            for_range(unit() * step, live, self.shape.units * step, |at| view.prefetch(start + at));
        }
    }

    /// Whether it has work to do. The first tile always has: someone must report on no items.
    pub fn is_needed(&self) -> Val<bool> {
        self.live.ne(0) | self.number.eq(0)
    }

    /// Emits `body` twice: for a full tile, where its tests of positions vanish and reads can be
    /// issued together, and for any other.
    pub fn specialised<V: Traced>(&self, body: impl Fn(Holds) -> V) -> V {
        let full = self.live.eq(self.shape.tile());
        choose(full, || body(&|_| lit(true)), || body(&|position| position.lt(self.live)))
    }

    /// Reads all of this unit's striped items, and then runs `visit` with the position of each.
    pub fn read_then(&self, read: impl Fn(Index) -> Value, visit: impl Fn(Val<u32>, Value)) {
        let full = self.live.eq(self.shape.tile());
        let whole = || {
            let positions = striped(self.shape);
            let items: Vec<Value> = positions.iter().map(|&at| read(self.start + at)).collect();
            positions.into_iter().zip(items).for_each(|(at, item)| visit(at, item));
        };
        let part = || {
            for_range(unit(), self.live, self.shape.units, |at| visit(at, read(self.start + at)))
        };
        when_else(full, whole, part);
    }

    /// This unit's striped items, with zero for each position that holds none.
    pub fn load(&self, kinds: &[Kind], read: impl Fn(Index) -> Value) -> Vec<Value> {
        let all = self.specialised(|holds| {
            let item = |at| choose(holds(at), || read(self.start + at), || Value::zero(kinds));
            Value::join(striped(self.shape).into_iter().map(item))
        });
        all.parts(self.shape.items as usize)
    }
}
