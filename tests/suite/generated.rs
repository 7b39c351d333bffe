//! Functors that `tests/generator.rs` makes up: the device against rustc's reading of the same body.

use impel::prelude::*;

use crate::numbers::{agrees, edgy};

#[allow(warnings, clippy::all, reason = "the code is random")]
mod functors {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/functors.rs"));
}
