//! Some rows and adjacent columns of a row-major matrix, in shared memory.
//!
//! They move in packets, wherever a row starts. A *line* is a part of the tile that is contiguous in the matrix: the whole
//! tile if it has whole rows, and else one row. Each line has a group of units to itself.

use impel_core::trace::{
    Index, Packets, SharedItems, Val, Value, for_short_range, lit, select, sync_cube, unit, when,
};
use impel_core::{Kind, Shape};
use impel_views::Port;

use super::{ListStore, STAGED_PACKET_ITEMS};

/// The columns of a matrix that a cube takes. There are no more than its units' bands have.
#[derive(Clone, Copy)]
pub struct ColumnBlock {
    /// The items in a row of the matrix.
    pub stride: Index,
    pub first: Index,
    pub len: Val<u32>,
    /// Whether these are all the matrix's columns.
    pub has_whole_rows: bool,
}

/// `shape.tile()` slots for items, which hold as many rows as fit. A row of a block of columns has a `band` of slots for each unit.
pub struct MatrixTile {
    shape: Shape,
    band: u32,
    kinds: Vec<Kind>,
    block: ColumnBlock,
    /// An element is an item, or else a word that packs a band.
    bands: SharedItems,
}

/// The line of this unit's group.
struct Line {
    /// Where it starts in the matrix, and in shared memory.
    start: Index,
    slot: Val<u32>,
    len: Val<u32>,
    /// This unit's index in the group, and the group's size.
    member: Val<u32>,
    members: u32,
}

impl MatrixTile {
    /// Uninitialised shared memory for a tile of `matrix`. `band` is one, or in a block of columns it may be the items that fill
    /// a word. `shape.units` is a power of two, and in a block so is `shape.items`.
    pub fn new(shape: Shape, band: u32, block: ColumnBlock, matrix: &Port) -> Self {
        let bands = match band {
            1 => SharedItems::dense(shape.tile(), &matrix.kinds),
            _ => SharedItems::new(shape.tile() / band + SharedItems::SPARE_WORDS, 1),
        };
        Self { shape, band, kinds: matrix.kinds.clone(), block, bands }
    }

    /// The adjacent columns that [`Self::get`] and [`Self::set`] take together.
    pub fn band(&self) -> u32 {
        self.band
    }

    pub fn has_whole_rows(&self) -> bool {
        self.block.has_whole_rows
    }

    /// Whether several items lie in one word.
    pub fn shares_words(&self) -> bool {
        self.band > 1 || SharedItems::shares_words(&self.kinds)
    }

    /// The bands from one row to the next.
    pub fn pitch(&self) -> Val<u32> {
        if self.block.has_whole_rows { self.block.len } else { lit(self.shape.units) }
    }

    /// The items of `row` in band `number`, each cast to the leaves `operand`. Copies of the block's last column fill its last band.
    pub fn get(&self, row: Val<u32>, number: Val<u32>, operand: &[Kind]) -> Value {
        let at = row * self.pitch() + number;
        let items = match self.band {
            1 => vec![self.bands.get(&self.kinds, at)],
            _ => Value::unpack_all(&self.kinds, self.bands.word(at)),
        };
        Value::join(items.into_iter().map(|item| item.cast_leaves(operand)))
    }

    /// Replaces those items by a `tuple` of operands.
    pub fn set(&self, row: Val<u32>, number: Val<u32>, tuple: Value) {
        let items = tuple.cast_leaves(&self.kinds.repeat(self.band as usize));
        self.set_bands(row * self.pitch() + number, &items.parts(self.band as usize));
    }

    /// Writes `items`, which are a power of two of whole bands. They start at band `first`, a multiple of that number.
    fn set_bands(&self, first: Val<u32>, items: &[Value]) {
        match self.band {
            1 => self.bands.set_run(first, items),
            _ => self.bands.set_packed(first, items),
        }
    }

    /// Reads `count` items from any `slot` on.
    fn items(&self, slot: Val<u32>, count: u32) -> Vec<Value> {
        match self.band {
            1 => self.bands.get_run(&self.kinds, slot, count),
            _ => self.bands.get_packed(&self.kinds, slot, count),
        }
    }

    /// This unit's line in the tile of `rows` rows from `first_row` on.
    fn line(&self, first_row: Index, rows: Val<u32>) -> Line {
        let ColumnBlock { stride, first, len, has_whole_rows } = self.block;
        if has_whole_rows {
            let start = first_row * stride;
            return Line {
                start,
                slot: lit(0),
                len: rows * len,
                member: unit(),
                members: self.shape.units,
            };
        }
        let members = self.shape.units * self.band / self.shape.items;
        let row = unit() / members;
        Line {
            start: (first_row + row) * stride + first,
            slot: row * self.pitch() * self.band,
            len: select(row.lt(rows), len, lit(0)),
            member: unit() % members,
            members,
        }
    }

    /// The items in a packet of `matrix`.
    fn packet_items(&self, matrix: &Port) -> u32 {
        let widest = self.shape.packet_items(matrix.footprint.packet_items());
        let moves_words = self.band > 1 || self.bands.reads_words();
        if moves_words { widest.max(self.band) } else { widest.min(STAGED_PACKET_ITEMS) }
    }

    /// Loads `rows` rows of `matrix`, at least one, from `first_row` on. It ends with a barrier.
    pub fn load(&self, matrix: &Port, first_row: Index, rows: Val<u32>) {
        let Line { start, slot, len, member, members } = self.line(first_row, rows);
        let items = self.packet_items(matrix);
        let in_packets = len & !(items - 1);
        when(in_packets.ne(0), || {
            let packets = 0..self.shape.items / items;
            let firsts = Vec::from_iter(packets.map(|n| (member + n * members) * items));
            // A unit that has too few packets reads the last again, so that no load has a branch.
            let starts = firsts.iter().map(|at| start + at.min(in_packets - items)).collect();
            let loaded = matrix.read_packets(&Packets { starts, items });
            for (first, packet) in firsts.into_iter().zip(loaded.chunks(items as usize)) {
                when(first.lt(in_packets), || self.set_bands((slot + first) / self.band, packet));
            }
        });
        for_short_range(in_packets + member * self.band, len, members * self.band, |first| {
            let read = |n: u32| matrix.read((start + (first + n).min(len - 1)).opaque());
            self.set_bands((slot + first) / self.band, &Vec::from_iter((0..self.band).map(read)));
        });
        sync_cube();
    }

    /// Stores those rows to `matrix`. It starts and ends with a barrier.
    pub fn store(&self, matrix: &Port, first_row: Index, rows: Val<u32>) {
        let Line { start, slot, len, members, .. } = self.line(first_row, rows);
        let read = |at: Val<u32>, count: u32| self.items(slot + at, count);
        sync_cube();
        ListStore::by_group(members, self.packet_items(matrix)).store(len, read, matrix, start);
        sync_cube();
    }
}
