//! Some rows and adjacent columns of a row-major matrix, in shared memory.
//!
//! They move in packets, wherever a row starts. A *line* is a part of the tile that is contiguous in the matrix: the whole
//! tile if it has whole rows, and else one row. Each line has a group of units to itself.

use impel_core::Shape;
use impel_core::trace::{
    Index, Packets, SharedItems, Val, Value, for_short_range, lit, select, sync_cube, unit, when,
};
use impel_views::Port;

use super::{ListStore, STAGED_PACKET_ITEMS};

/// The columns of a matrix that a cube takes. There are no more than it has units.
#[derive(Clone, Copy)]
pub struct ColumnBlock {
    /// The items in a row of the matrix.
    pub stride: Index,
    pub first: Index,
    pub len: Val<u32>,
    /// Whether these are all the matrix's columns.
    pub has_whole_rows: bool,
}

/// `shape.tile()` slots, which hold `shape.items` rows of a block of columns, or as many whole rows as fit.
pub struct MatrixTile {
    shape: Shape,
    block: ColumnBlock,
    items: SharedItems,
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
    /// Uninitialised shared memory for a tile of `matrix`. `shape.units` and `shape.items` are powers of two.
    pub fn new(shape: Shape, block: ColumnBlock, matrix: &Port) -> Self {
        Self { shape, block, items: SharedItems::dense(shape.tile(), &matrix.kinds) }
    }

    /// The slots from one row to the next.
    pub fn pitch(&self) -> Val<u32> {
        if self.block.has_whole_rows { self.block.len } else { lit(self.shape.units) }
    }

    fn slot(&self, row: Val<u32>, column: Val<u32>) -> Val<u32> {
        row * self.pitch() + column
    }

    /// The item in this `row` and `column` of the tile, which has the leaves of `matrix`.
    pub fn get(&self, matrix: &Port, row: Val<u32>, column: Val<u32>) -> Value {
        self.items.get(&matrix.kinds, self.slot(row, column))
    }

    /// Replaces that item.
    pub fn set(&self, row: Val<u32>, column: Val<u32>, item: Value) {
        self.items.set(self.slot(row, column), item);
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
        let members = self.shape.units / self.shape.items;
        let row = unit() / members;
        Line {
            start: (first_row + row) * stride + first,
            slot: row * self.pitch(),
            len: select(row.lt(rows), len, lit(0)),
            member: unit() % members,
            members,
        }
    }

    /// The items in a packet of `matrix`.
    fn packet_items(&self, matrix: &Port) -> u32 {
        let widest = self.shape.packet_items(matrix.footprint.packet_items());
        if self.items.reads_words() { widest } else { widest.min(STAGED_PACKET_ITEMS) }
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
                when(first.lt(in_packets), || self.items.set_run(slot + first, packet));
            }
        });
        for_short_range(in_packets + member, len, members, |at| {
            self.items.set(slot + at, matrix.read((start + at).opaque()));
        });
        sync_cube();
    }

    /// Stores those rows to `matrix`. It starts and ends with a barrier.
    pub fn store(&self, matrix: &Port, first_row: Index, rows: Val<u32>) {
        let Line { start, slot, len, members, .. } = self.line(first_row, rows);
        let read = |at: Val<u32>, count: u32| self.items.get_run(&matrix.kinds, slot + at, count);
        sync_cube();
        ListStore::by_group(members, self.packet_items(matrix)).store(len, read, matrix, start);
        sync_cube();
    }
}
