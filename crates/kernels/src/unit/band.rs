//! A *band* is a few adjacent columns of a row-major matrix, which one unit takes so that it can move
//! narrow items in packets. The band's items in one row are a tuple, which is folded by component.

use impel_core::trace::{Index, Packets, Val, Value, for_short_range, lit, select, when_else};
use impel_views::Port;

use super::Combine;
use super::operator::by_component;

/// One band of a matrix that has at least `columns` columns.
#[derive(Clone, Copy)]
pub struct Band {
    /// The items in a tuple: a power of two.
    columns: u32,
    /// The first column.
    first: Index,
    /// How many of its first columns belong to the band before. The last band starts early, so that it ends with
    /// the row. It does not write those columns.
    overlap: Val<u32>,
}

impl Band {
    /// Band `number` of a matrix of `width` columns.
    pub fn new(number: Index, columns: u32, width: Index) -> Self {
        let own_first = number * columns;
        let overlap =
            if columns == 1 { lit(0) } else { (own_first + columns).saturating_sub(width).low() };
        Self { columns, first: own_first - overlap, overlap }
    }

    /// The items in a tuple.
    pub fn columns(&self) -> u32 {
        self.columns
    }

    /// The band's tuple in each of the rows of `matrix` that start at `row_starts`.
    pub fn read(&self, matrix: &Port, row_starts: &[Index]) -> Vec<Value> {
        let starts = row_starts.iter().map(|&start| start + self.first).collect();
        let loaded = matrix.read_packets(&Packets { starts, items: self.columns });
        loaded
            .chunks(self.columns as usize)
            .map(|items| Value::join(items.iter().copied()))
            .collect()
    }

    /// `tuple` with its last column in the place of the other band's, which that band may have overwritten.
    pub fn own_columns(&self, tuple: Value) -> Value {
        let items = tuple.parts(self.columns as usize);
        let (&last, earlier) = items.split_last().expect("a band has columns");
        let own = (0u32..).zip(earlier).map(|(n, &item)| select(self.overlap.gt(n), last, item));
        Value::join(own.chain([last]))
    }

    /// Writes the band's `tuple` to the row of `matrix` that starts at `row_start`, as far as there
    /// is room.
    pub fn write(&self, matrix: &Port, row_start: Index, tuple: Value) {
        let start = row_start + self.first;
        if self.columns == 1 {
            return matrix.write_if_room(start, tuple);
        }
        let items = tuple.parts(self.columns as usize);
        let as_packet =
            || matrix.write_packets(&Packets { starts: vec![start], items: self.columns }, &items);
        let one_by_one = || {
            let room = matrix.len.saturating_sub(start).min(self.columns).low();
            for_short_range(self.overlap, room, 1, |column| {
                let pick = |picked, (n, &item): (u32, _)| select(column.eq(n), item, picked);
                matrix.write(start + column, (1..).zip(&items[1..]).fold(items[0], pick));
            });
        };
        let is_whole = self.overlap.eq(0) & (start + (self.columns - 1)).lt(matrix.len);
        when_else(is_whole, as_packet, one_by_one);
    }

    /// The tuple that has `item` in every column.
    pub fn repeated(&self, item: Value) -> Value {
        Value::join((0..self.columns).map(|_| item))
    }

    /// `op` of two tuples, column by column.
    pub fn combine(&self, op: Combine, a: Value, b: Value) -> Value {
        by_component(op, self.columns as usize, a, b)
    }
}
