//! What the runtime needs of a kernel.

use crate::CacheKey;

/// A kernel, ready to be built. Its value is its key in the kernel cache, so its code must depend
/// on nothing but its fields.
pub trait Kernel: CacheKey {
    /// The kernel's name in profiles and error messages.
    fn name(&self) -> &'static str;
    /// The size of a cube and of its tile.
    fn shape(&self) -> Shape;
    /// Emits the device code.
    fn emit(&self);
}

/// How a kernel divides its work among cubes and units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// Units in a cube: a multiple of 32, or on a CPU any power of two.
    pub units: u32,
    /// Items for each unit.
    pub items: u32,
    /// How many cubes should fit one multiprocessor, as in CUDA's `__launch_bounds__`. A compiler
    /// may limit registers to suit.
    pub residents: u32,
    /// The prefetch distance in tiles, or zero for no prefetching.
    pub ahead: u32,
}

impl Shape {
    /// The items in the largest grid of tiles.
    pub fn most_items(self) -> u64 {
        u64::from(self.tile()) << 31
    }

    /// Items for each cube.
    pub const fn tile(self) -> u32 {
        self.units * self.items
    }

    /// The largest power of two up to `most`, itself a power of two, that divides a unit's items.
    pub fn packet_items(self, most: u32) -> u32 {
        most.min(1 << self.items.trailing_zeros())
    }

    /// How many tiles `len` items take. An empty input takes one tile, so that a launch is never
    /// empty.
    pub fn tiles(self, len: usize) -> usize {
        len.div_ceil(self.tile() as usize).max(1)
    }
}
