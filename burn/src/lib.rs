#![doc = include_str!("../README.md")]

mod axis;
mod client;
mod devices;
mod dtype;
mod fusion;
mod gradient;
mod operand;
mod ops;
mod view;

pub use devices::device;
pub use dtype::Item;
#[doc(no_inline)]
pub use impel::{self, Ascending, Descending, Error, Result};
pub use ops::{
    Direction, Replacement, Side, argsort, cumsum, median, median_with_indices, multinomial,
    nonzero, searchsorted, sort, sort_with_indices, topk, topk_with_indices, unique,
};
pub use view::{TensorView, into_tensor, lend};
