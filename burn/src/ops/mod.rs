//! The calls on tensors. Each takes its tensor apart, has a function that is generic over the dtype
//! do the work, and puts the results together.

mod cumsum;
mod multinomial;
mod nonzero;
mod ordered;
mod search;
mod unique;

pub use cumsum::cumsum;
pub use multinomial::{Replacement, multinomial};
pub use nonzero::nonzero;
pub use ordered::{
    Direction, argsort, median, median_with_indices, sort, sort_with_indices, topk,
    topk_with_indices,
};
pub use search::{Side, searchsorted};
pub use unique::unique;
