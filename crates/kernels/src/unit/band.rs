//! A *band* is a few adjacent columns of a row-major matrix, which one unit takes so that it can move
//! narrow items in packets. The band's items in one row are a tuple, which is folded by component.

use impel_core::trace::{Index, Packets, Val, Value, choose, lit, select, when, when_else};
use impel_views::Port;

use super::Combine;

/// One band of a matrix that has at least `columns` columns.
#[derive(Clone, Copy)]
pub struct Band {
    /// The items in a tuple: a power of two.
    columns: u32,
    /// The first column.
    first: Index,
    /// How many of the columns lie past the matrix. Those repeat its last column, and are not written.
    excess: Val<u32>,
}

impl Band {
    /// Band `number` of a matrix of `width` columns.
    pub fn new(number: Index, columns: u32, width: Index) -> Self {
        let first = number * columns;
        let excess =
            if columns == 1 { lit(0) } else { (first + columns).saturating_sub(width).low() };
        Self { columns, first, excess }
    }

    /// The band's tuple in each of the rows of `matrix` that start at `row_starts`.
    pub fn read(&self, matrix: &Port, row_starts: &[Index]) -> Vec<Value> {
        // The last band's packet starts early, so that it ends with the row.
        let starts = row_starts.iter().map(|&start| start + (self.first - self.excess)).collect();
        let loaded = matrix.read_packets(&Packets { starts, items: self.columns });
        let shift_down = |packet: &[Value]| {
            let last = packet.len() - 1;
            let mut items = packet.to_vec();
            for distance in (0..self.columns.ilog2()).map(|log| 1 << log) {
                let moves = (self.excess & distance as u32).ne(0);
                for n in 0..last {
                    items[n] = select(moves, items[(n + distance).min(last)], items[n]);
                }
            }
            Value::join(items)
        };
        if self.columns == 1 {
            return loaded;
        }
        let as_loaded = || Value::join(loaded.iter().copied());
        let shifted = || Value::join(loaded.chunks(self.columns as usize).map(shift_down));
        choose(self.excess.eq(0), as_loaded, shifted).parts(row_starts.len())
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
            for (n, &item) in (0..).zip(&items) {
                when(self.excess.lt(self.columns - n), || matrix.write_if_room(start + n, item));
            }
        };
        let is_whole = self.excess.eq(0) & (start + (self.columns - 1)).lt(matrix.len);
        when_else(is_whole, as_packet, one_by_one);
    }

    /// The tuple that has `item` in every column.
    pub fn repeated(&self, item: Value) -> Value {
        Value::join((0..self.columns).map(|_| item))
    }

    /// `op` of two tuples, column by column.
    pub fn combine(&self, op: Combine, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|tuple| tuple.parts(self.columns as usize));
        Value::join(a.into_iter().zip(b).map(|(a, b)| op(a, b)))
    }
}
