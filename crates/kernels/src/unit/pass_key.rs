//! The number whose digits the passes of a radix sort order by.

use impel_core::trace::{Val, Value};
use impel_views::{OrderPlan, Plan, Radix};

/// The top bits of a key that choose its cell of a CDF.
pub const CELL_BITS: u32 = 12;

/// An item's radix key in `order`, or with a `cdf` that key's place in the distribution of the keys.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct PassKey {
    /// The order, which has radix keys.
    pub order: OrderPlan,
    /// A piecewise linear map from keys of one word to words, which never decreases, and spreads the keys
    /// evenly. For each cell it has the end and the width of the range that the cell is mapped to.
    pub cdf: Option<Plan>,
}

impl PassKey {
    /// Opens the function from an item to its number.
    pub(crate) fn open(&self) -> impl Fn(Value) -> Radix + 'static {
        let order = self.order.open();
        let cdf = self.cdf.as_ref().map(Plan::open);
        move |item| {
            let radix = order.radix(order.key(item));
            let Some(cdf) = &cdf else { return radix };
            let key = radix.0[0];
            let cell = cdf.read((key >> (32 - CELL_BITS)).into()).words();
            let to_cell_end = !(key << CELL_BITS);
            let to_end: Val<u64> = (to_cell_end.cast::<u64>() * cell[1].cast::<u64>()) >> 32;
            Radix(vec![cell[0] - 1 - to_end.cast::<u32>()])
        }
    }
}
