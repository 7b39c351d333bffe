//! What a device can do.

/// What a device can do. Algorithms choose their paths by these, never by the backend's name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Capabilities {
    /// The fewest units that a plane has, or `None` where there are no plane operations.
    pub plane_width: Option<u32>,
    /// Whether planes are runs of consecutive units that can meet at a barrier of their own.
    pub plane_barrier: bool,
    /// Whether a cube may wait for one that started earlier, as single-pass algorithms do.
    pub cubes_may_wait: bool,
    /// Whether there is 64-bit integer arithmetic.
    pub int64: bool,
    /// Whether there is `f64` arithmetic.
    pub float64: bool,
    /// Whether float arithmetic follows IEEE 754 throughout, with a maths library for `f64`.
    pub ieee_floats: bool,
    /// Whether memory can be written a byte at a time. Elsewhere that takes atomic operations.
    pub byte_access: bool,
    /// Whether a kernel can have the cache fetch memory that it will read later.
    pub prefetch: bool,
    /// The most units in a cube.
    pub max_units: u32,
    /// The most cubes along one axis of a launch.
    pub max_cubes_per_axis: u32,
    /// The most bytes of shared memory in a cube.
    pub max_shared_bytes: u32,
    /// The most buffers that one kernel can use.
    pub max_bindings: u32,
    /// The most turns that all loops together may take in one unit, where the driver has a limit.
    pub max_loop_turns: Option<u32>,
    /// The most bytes in one vector.
    pub max_buffer_bytes: u64,
}

impl Capabilities {
    /// What every WebGPU device offers: its default limits, and no optional features.
    pub const BASELINE: Self = Self {
        plane_width: None,
        plane_barrier: false,
        cubes_may_wait: false,
        int64: false,
        float64: false,
        ieee_floats: false,
        byte_access: false,
        prefetch: false,
        max_units: 256,
        max_cubes_per_axis: 65_535,
        max_shared_bytes: 16 << 10,
        // One of WebGPU's eight storage bindings carries the launch's scalars.
        max_bindings: 7,
        max_loop_turns: None,
        max_buffer_bytes: 128 << 20,
    };

    /// What both can do.
    #[doc(hidden)]
    pub fn within(&self, limits: &Self) -> Self {
        let plane_width = self
            .plane_width
            .min(limits.plane_width)
            .filter(|&width| width >= 4)
            .map(|width| 1 << width.ilog2());
        Self {
            plane_width,
            plane_barrier: self.plane_barrier
                && limits.plane_barrier
                && plane_width == self.plane_width,
            cubes_may_wait: self.cubes_may_wait && limits.cubes_may_wait,
            int64: self.int64 && limits.int64,
            float64: self.float64 && limits.float64 && limits.int64,
            ieee_floats: self.ieee_floats && limits.ieee_floats,
            byte_access: self.byte_access && limits.byte_access,
            prefetch: self.prefetch && limits.prefetch,
            max_units: self.max_units.min(limits.max_units),
            max_cubes_per_axis: self.max_cubes_per_axis.min(limits.max_cubes_per_axis),
            max_shared_bytes: self.max_shared_bytes.min(limits.max_shared_bytes),
            max_bindings: self.max_bindings.min(limits.max_bindings),
            max_loop_turns: self.max_loop_turns,
            max_buffer_bytes: self.max_buffer_bytes.min(limits.max_buffer_bytes & !3),
        }
    }
}
