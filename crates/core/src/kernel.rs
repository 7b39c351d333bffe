//! What the runtime needs of a kernel.

use crate::Identity;

/// A kernel, ready to be built. Its value is its key in the kernel cache, so its code must depend
/// on nothing but its fields.
pub trait Kernel: Identity {
    /// What profilers and error messages call it.
    fn name(&self) -> &'static str;
    /// How its cubes are laid out.
    fn shape(&self) -> Shape;
    /// Emits its device code.
    fn emit(&self);
}

/// How a kernel divides its work among cubes and units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Units in a cube: a multiple of 32.
    pub units: u32,
    /// Items for each unit.
    pub items: u32,
    /// How many cubes should fit one multiprocessor. A compiler may limit registers to suit.
    pub residents: u32,
    /// How many tiles ahead of its own a cube has the cache fetch, or zero for none.
    pub ahead: u32,
}

impl Shape {
    /// Items for each cube.
    pub const fn tile(self) -> u32 {
        self.units * self.items
    }

    /// How many tiles `len` items take. Even no items take one, so that a launch is never empty.
    pub fn tiles(self, len: usize) -> usize {
        len.div_ceil(self.tile() as usize).max(1)
    }
}
