//! The copy kernel.

use impel_core::trace::{lit, when};

use super::chunk::{own_chunk, walk_unrolled};
use crate::Map;

impl Map {
    pub(crate) fn run_serially(&self) {
        let input = self.input.open();
        let output = self.output.open();
        walk_unrolled(own_chunk(self.len.open().len, self.shape.items), |i| {
            let is_wanted = output.mask.as_ref().map_or(lit(true), |mask| mask(i));
            when(is_wanted, || output.write(i, input.read(i)));
        });
    }
}
