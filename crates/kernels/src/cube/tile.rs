//! A cube's tile of the input, and how it is loaded.

use impel_core::trace::{
    Index, Packets, SharedItems, Traced, Val, Value, Var, choose, cube_position, for_range,
    for_short_range, lit, map_each, repeat, select, sync_cube, unit, when, when_else,
};
use impel_core::{Kind, Shape};
use impel_views::Port;

/// The bytes in a cache line, which is what one prefetch brings.
const LINE_BYTES: u32 = 128;

/// The most items in a packet that goes to or from shared memory, where each item takes a word or
/// more. Longer packets would cause bank conflicts.
pub const STAGED_PACKET_ITEMS: u32 = 4;

/// The items that one cube works on. Positions within it are `u32`s.
#[derive(Clone, Copy)]
pub struct Tile {
    /// The units in the cube, and the items for each unit.
    pub shape: Shape,
    /// The tile's index among all tiles.
    pub number: Val<u32>,
    /// The index of its first item.
    pub start: Index,
    /// How many items the tile has. Only the last non-empty tile can have fewer than
    /// `shape.tile()`.
    pub live: Val<u32>,
    /// Whether no items come after it.
    pub is_last: Val<bool>,
}

/// Says whether a position in a tile holds an item.
pub type Holds<'a> = &'a dyn Fn(Val<u32>) -> Val<bool>;

/// This unit's positions in the striped arrangement, in which accesses to memory are coalesced.
pub fn striped(shape: Shape) -> Vec<Val<u32>> {
    (0..shape.items).map(|row| unit() + row * shape.units).collect()
}

/// A grid-stride loop: runs `work` with every `cubes`th number below `count`, from this cube's
/// position on. A cube whose position is `cubes` or more does nothing.
pub fn stride(cubes: Val<u32>, count: Val<u32>, work: impl FnOnce(Val<u32>)) {
    let next = Var::new(select(cube_position().lt(cubes), cube_position(), count));
    repeat(|exit| {
        let number = next.get();
        exit.leave_if(number.ge(count));
        work(number);
        next.set(number + cubes);
        // The next iteration reuses shared memory.
        sync_cube();
    });
}

/// Has the first unit compute a word, and gives the word to every unit. It includes a barrier.
pub fn broadcast(compute: impl FnOnce() -> Val<u32>) -> Val<u32> {
    let shared = SharedItems::new(1, 1);
    when(unit().eq(0), || shared.set(lit(0), compute()));
    shared.uniform_word()
}

/// Prefetches a tile's worth of items from `start` on, from each of `views`, which have `len` items.
pub fn prefetch(start: Index, shape: Shape, len: Index, views: &[&Port]) {
    let live = len.saturating_sub(start).min(shape.tile()).low();
    for view in views {
        let bytes = match view.footprint.word_items() {
            1 => 4 * Kind::total_words(&view.kinds),
            _ => view.footprint.item_bytes(),
        };
        let step = (LINE_BYTES / bytes.max(1) as u32).max(1);
        for_short_range(unit() * step, live, shape.units * step, |at| view.prefetch(start + at));
    }
}

impl Tile {
    /// Tile `number` of `len` items.
    pub fn new(number: Val<u32>, len: Index, shape: Shape) -> Self {
        let start = Index::from(number) * shape.tile();
        let left = len.saturating_sub(start);
        let live = left.min(shape.tile()).low();
        Self { shape, number, start, live, is_last: left.lt(shape.tile() + 1) }
    }

    /// Prefetches the tile `shape.ahead` after this one from each of `views`, which have `len`
    /// items. That keeps memory busy while cubes wait in a look-back.
    pub fn prefetch_ahead(&self, len: Index, views: &[&Port]) {
        if self.shape.ahead == 0 {
            return;
        }

        // Tiles of narrow items follow each other sooner.
        let narrowness = views.iter().map(|view| view.footprint.word_items()).max().unwrap_or(1);
        let start = self.start + self.shape.ahead * narrowness * self.shape.tile();
        prefetch(start, self.shape, len, views);
    }

    /// Whether the tile has work to do. The first tile always has, because an empty input still
    /// needs its count or its result written.
    pub fn is_needed(&self) -> Val<bool> {
        self.live.ne(0) | self.number.eq(0)
    }

    /// Emits `body` twice: for a full tile, where the bounds checks vanish and loads can be issued
    /// together, and for a partial tile.
    pub fn specialised<V: Traced>(&self, body: impl Fn(Holds) -> V) -> V {
        let full = self.live.eq(self.shape.tile());
        choose(full, || body(&|_| lit(true)), || body(&|position| position.lt(self.live)))
    }

    /// How many units have at least one live item in their run of consecutive items.
    pub fn live_units(&self) -> Val<u32> {
        (self.live + (self.shape.items - 1)) / self.shape.items
    }

    /// Folds the live items of this unit's run from `first_row` on, with `step(fold, row, position)`.
    pub fn walk_run(
        &self,
        seed: Value,
        first_row: u32,
        step: impl Fn(Value, u32, Val<u32>) -> Value,
    ) -> Value {
        let start = unit() * self.shape.items;
        self.specialised(|holds| {
            (first_row..self.shape.items).fold(seed, |fold, row| {
                choose(holds(start + row), || step(fold, row, start + row), || fold)
            })
        })
    }

    /// Runs `visit(position, item)` for each of this unit's striped items. In a full tile, all the
    /// loads are issued before the first visit.
    pub fn read_then(&self, read: impl Fn(Index) -> Value, visit: impl Fn(Val<u32>, Value)) {
        let full = self.live.eq(self.shape.tile());
        let full_tile = || {
            let positions = striped(self.shape);
            let items = map_each(&positions, |at| read(self.start + at));
            positions.into_iter().zip(items).for_each(|(at, item)| visit(at, item));
        };
        let partial_tile = || {
            for_range(unit(), self.live, self.shape.units, |at| visit(at, read(self.start + at)))
        };
        when_else(full, full_tile, partial_tile);
    }

    /// The input's positions of this unit's striped items, in a tile that has some. The last live item pads the tile,
    /// so that no load needs a branch.
    pub fn padded_positions(&self) -> Vec<Index> {
        striped(self.shape).into_iter().map(|at| self.start + at.min(self.live - 1)).collect()
    }

    /// This unit's packets of `items` items in a full tile, in the striped arrangement, and the
    /// position of each of their items. `items` divides `shape.items`.
    pub fn packets(&self, items: u32) -> (Packets, Vec<Val<u32>>) {
        let firsts = self.packet_firsts(items);
        let starts = firsts.iter().map(|&first| self.start + first).collect();
        let positions = firsts.iter().flat_map(|&first| (0..items).map(move |n| first + n));
        (Packets { starts, items }, positions.collect())
    }

    /// The first position of each of this unit's striped packets. The last may lie past the tile.
    fn packet_firsts(&self, items: u32) -> Vec<Val<u32>> {
        let row_starts = (0..self.shape.tile()).step_by((self.shape.units * items) as usize);
        row_starts.map(|row_start| unit() * items + row_start).collect()
    }

    /// Runs `visit(position, item)` once in the cube for each live item of `input`. It is
    /// [`Self::read_then`], with narrow items read in packets, or a plain loop in a cube of one unit.
    pub fn for_each(&self, input: &Port, visit: impl Fn(Val<u32>, Value)) {
        if self.shape.units == 1 {
            return for_range(lit(0), self.live, 1, |at| visit(at, input.read(self.start + at)));
        }
        self.for_each_in_packets(input, input.footprint.packet_items(), visit);
    }

    /// [`Self::for_each`] with packets of `items` items.
    pub fn for_each_in_packets(&self, input: &Port, items: u32, visit: impl Fn(Val<u32>, Value)) {
        if items == 1 {
            return self.read_then(|i| input.read(i), visit);
        }
        assert!(items <= self.shape.units, "each item of a partial packet needs a unit");
        let in_packets = self.for_each_whole_packet(input, items, |first, packet| {
            (0u32..).zip(packet).for_each(|(n, &item)| visit(first + n, item))
        });
        let rest = in_packets + unit();
        when(rest.lt(self.live), || visit(rest, input.read((self.start + rest).opaque())));
    }

    /// Runs `visit(position, packet)` once in the cube for each packet of `items` live items of `input`, and returns
    /// how many items those have. All the loads are issued before the first visit.
    pub fn for_each_whole_packet(
        &self,
        input: &Port,
        items: u32,
        visit: impl Fn(Val<u32>, &[Value]),
    ) -> Val<u32> {
        let in_packets = self.live & !(items - 1);
        when(in_packets.ne(0), || {
            // A unit that has no packet in a row reads the last again, so that no load has a branch.
            let firsts = self.packet_firsts(items);
            let starts = firsts.iter().map(|at| self.start + at.min(in_packets - items)).collect();
            let loaded = input.read_packets(&Packets { starts, items });
            for (first, packet) in firsts.into_iter().zip(loaded.chunks(items as usize)) {
                when(first.lt(in_packets), || visit(first, packet));
            }
        });
        in_packets
    }

    /// Writes `item(position)` to each live position of `output`. Narrow items go in aligned packets,
    /// with the few before the first and after the last alone.
    pub fn store(&self, output: &Port, item: impl Fn(Val<u32>) -> Value) {
        let items = output.footprint.packet_items().min(STAGED_PACKET_ITEMS);
        if items == 1 {
            return self.read_then(
                |i| item((i - self.start).low()),
                |at, it| output.write(self.start + at, it),
            );
        }
        let store_after = |head: Val<u32>, items: u32| {
            let in_packets = (self.live - head) & !(items - 1);
            for_range(unit(), in_packets / items, self.shape.units, |number| {
                let first = head + number * items;
                let packet: Vec<Value> = (0..items).map(|n| item(first + n)).collect();
                output.write_packets(&Packets { starts: vec![self.start + first], items }, &packet);
            });
            let alone = select(unit().lt(head), unit(), unit() + in_packets);
            when(alone.lt(self.live), || output.write(self.start + alone, item(alone)));
        };
        // Unless the tile starts on a packet, shared memory is read a word at a time, and the
        // shortest packets then have the fewest bank conflicts.
        let shortest = output.footprint.word_items();
        let head = |items| output.footprint.items_before_packet(self.start, items).min(self.live);
        when_else(
            head(items).eq(0),
            || store_after(lit(0), items),
            || store_after(head(shortest), shortest),
        );
    }

    /// Copies the live items of `input` to `output`, in packets of `items` items, which divides
    /// `shape.items`. A unit reads and writes the same positions.
    pub fn copy_packets(&self, input: &Port, output: &Port, items: u32) {
        let full_tile = || {
            let (packets, _) = self.packets(items);
            output.write_packets(&packets, &input.read_packets(&packets));
        };
        let partial_tile = || {
            for_range(unit(), self.live, self.shape.units, |at| {
                output.write(self.start + at, input.read(self.start + at))
            })
        };
        when_else(self.live.eq(self.shape.tile()), full_tile, partial_tile);
    }
}
