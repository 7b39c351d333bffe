//! The copy kernel.

use impel_core::Shape;
use impel_core::trace::{lit, when};
use impel_views::Plan;

use super::chunk::{own_chunk, walk};

/// [`crate::Map`] by chunks.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Map {
    pub shape: Shape,
    pub len: Plan,
    pub input: Plan,
    pub output: Plan,
}
super::kernel!(Map, "map");

impl Map {
    fn run(&self) {
        let input = self.input.open();
        let output = self.output.open();
        walk(own_chunk(self.len.open().len, self.shape.items), |i| {
            let is_wanted = output.mask.as_ref().map_or(lit(true), |mask| mask(i));
            when(is_wanted, || output.write(i, input.read(i)));
        });
    }
}
