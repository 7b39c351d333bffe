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
        Port::new(row_numbers.len, items.kinds.clone()).following(&row_numbers).reading(move |i| {
            // The row is checked and not the position, since `row * width` can wrap.
            let row = Index::saturating_from(row_numbers.read(i));
            let exists = row.lt(height);
            raise(Fault::OutOfBounds, !exists);
            let item = || items.read(row * width + i.div_rem(width).1);
            choose(exists, item, || Value::zero(&items.kinds))
        })
    }
}
