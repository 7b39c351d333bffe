//! What one unit does alone.

mod key;
mod operator;
mod search;

pub use key::{DIGIT_BITS, DIGITS, RadixKeys, SortKey};
pub use operator::{Combine, Maybe, Operator, add};
pub use search::{Search, Sought};
