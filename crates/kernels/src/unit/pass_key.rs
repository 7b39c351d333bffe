//! The number whose digits the passes of a radix sort order by.

use impel_core::trace::{Traced, Val, Value};
use impel_macros::named_functor as functor;
use impel_views::{OrderPlan, Plan, Port, Radix};

/// The top bits of a key that choose its cell of a CDF.
pub const CELL_BITS: u32 = 12;

/// The precision of the start of a cell's range.
pub const CDF_STEP: u32 = 1 << 12;

/// The bits of a cell's word between its start and its shift.
const MANTISSA_MASK: u32 = CDF_STEP - 32;

/// An item's radix key in `order`, or with a `cdf` that key's place in the distribution of the keys.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct PassKey {
    /// The order, which has radix keys.
    pub order: OrderPlan,
    /// A piecewise linear map from keys of one word to words, which never decreases, and spreads the keys
    /// evenly. It has a [`cdf_cell`] for each value of a key's top bits.
    pub cdf: Option<Plan>,
}

impl PassKey {
    /// Opens the function from an item to its number.
    pub(crate) fn open(&self) -> impl Fn(Value) -> Radix + 'static {
        self.open_with(self.cdf.as_ref().map(Plan::open))
    }

    /// [`Self::open`] with a copy of the CDF.
    pub(crate) fn open_with(&self, cdf: Option<Port>) -> impl Fn(Value) -> Radix + 'static {
        let order = self.order.open();
        move |item| {
            let radix = order.radix(order.key(item));
            let Some(cdf) = &cdf else { return radix };
            let key = radix.0[0];
            let cell = Val::<u32>::from_value(cdf.read((key >> (32 - CELL_BITS)).into()));
            let width = (cell & MANTISSA_MASK) << cell;
            let in_cell: Val<u64> = ((key << CELL_BITS).cast::<u64>() * width.cast::<u64>()) >> 32;
            Radix(vec![cell + in_cell.cast::<u32>()])
        }
    }
}

/// The word that maps a cell into the range of `width` words up to `end`. Both are multiples of
/// [`CDF_STEP`], and `width` is at least two steps. The word is the start of the range, to within a step.
/// Its low bits hold the rest of the width, rounded down to a mantissa and a shift.
#[functor]
pub fn cdf_cell(end: u32, width: u32) -> u32 {
    let usable = width - CDF_STEP;
    let shift = 20 - usable.leading_zeros();
    (end - width) | ((usable >> shift) & MANTISSA_MASK) | shift
}
