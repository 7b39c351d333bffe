//! Whole rows of a matrix, picked by their numbers.

use impel_core::trace::{Index, Value, choose, raise};
use impel_core::{Fault, Length};
use impel_views::{Node, Plan, Port};

/// The view whose item `i` is in column `i % width` of row `row_numbers[i]`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct GatheredRows {
    /// The matrix, row by row.
    pub items: Plan,
    /// A view whose length is the number of rows.
    pub rows: Plan,
    /// The items in a row, which is not zero.
    pub width: Length,
    /// The row of each item of this view.
    pub row_numbers: Plan,
}

impl Node for GatheredRows {
    fn open(&self) -> Port {
        let items = self.items.open();
        let width = self.width.get();
        let row_numbers = self.row_numbers.open();
        let height = self.rows.open().len;
        let port = Port::new(row_numbers.len, items.kinds.clone()).following(&row_numbers);
        // The row is checked and not the position, since `row * width` can wrap.
        let row = move |i: Index| Index::saturating_from(row_numbers.read(i));
        let first_row = row.clone();
        let matrix = items.clone();
        port.reading(move |i| {
            let row = row(i);
            let exists = row.lt(height);
            raise(Fault::OutOfBounds, !exists);
            let item = || matrix.read(row * width + i.div_rem(width).1);
            choose(exists, item, || Value::zero(&matrix.kinds))
        })
        .in_runs_of(&items, move |i, count| {
            let row = first_row(i);
            let column = i.div_rem(width).1;
            (row.lt(height) & (column + (count - 1)).lt(width), row * width + column)
        })
    }
}
