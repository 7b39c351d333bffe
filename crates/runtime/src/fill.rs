//! The kernel that sets the new items of a vector that grows.

use impel_core::trace::{Index, cube_position, unit};
use impel_core::{Element, Kernel, Length, Result, Shape, UniformValue};
use impel_views::Plan;

use crate::Column;

const SHAPE: Shape = Shape { units: 64, items: 1, residents: 1, ahead: 0 };

#[derive(Debug, PartialEq, Eq, Hash)]
struct Fill {
    column: Plan,
    first: Length,
    value: UniformValue,
}

impl Kernel for Fill {
    fn name(&self) -> &'static str {
        "fill"
    }

    fn shape(&self) -> Shape {
        SHAPE
    }

    fn emit(&self) {
        let position = self.first.get() + Index::from(cube_position()) * SHAPE.units + unit();
        self.column.open().write_if_room(position, self.value.get());
    }
}

/// Sets the items from `first` on to `value`.
pub fn fill_from<T: Element>(column: &Column, first: usize, value: T) -> Result<()> {
    column.context().launch(SHAPE.tiles(column.len() - first), |args| Fill {
        column: column.view().bind(args),
        first: args.length(first),
        value: args.uniform(value),
    })
}
