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
    /// The most bytes in one vector.
    pub max_buffer_bytes: u64,
}

impl Capabilities {
    /// What every WebGPU device offers. Backends start from this and raise it.
    #[doc(hidden)]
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
        max_buffer_bytes: 128 << 20,
    };
}
