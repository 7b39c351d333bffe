//! What a device can do.

/// What a device can do. Algorithms choose their paths by these, never by the backend's name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Capabilities {
    /// The fewest units that a plane has, or `None` where there are no plane operations.
    pub plane_width: Option<u32>,
    /// The most units that a plane has, if the driver says.
    pub widest_plane: Option<u32>,
    /// Whether every plane has exactly `plane_width` units, and those are consecutive in their cube.
    #[doc(hidden)]
    pub consecutive_planes: bool,
    /// Whether the units of a plane can meet at a barrier of their own.
    pub plane_barrier: bool,
    /// Whether a cube may wait for one that started earlier, for as long as that takes. Elsewhere a
    /// cube that has waited for a while does the other's work itself.
    pub cubes_may_wait: bool,
    /// Whether there are 64-bit integers. Elsewhere they are emulated, with the same results.
    pub int64: bool,
    /// Whether the compiler can be trusted to compare 64-bit integers. Elsewhere they are compared
    /// word by word. That hides a saturating addition from NVIDIA's Vulkan compiler, which gives it
    /// a wrong high word in a kernel that also has a 64-bit division or square root.
    #[doc(hidden)]
    pub int64_comparisons: bool,
    /// Whether there is `f64` arithmetic.
    pub float64: bool,
    /// Whether the device has its own exponential and trigonometric functions of `f64`. Without them, Impel
    /// computes those from `f64` arithmetic.
    #[doc(hidden)]
    pub float64_functions: bool,
    /// Whether float arithmetic and conversions follow IEEE 754, and the compiler keeps to that.
    pub ieee_floats: bool,
    /// Whether an instruction converts between `f16` and `f32`. Elsewhere that is done on the bits.
    #[doc(hidden)]
    pub half_conversions: bool,
    /// Whether one rounds an `f32` to a `bf16`.
    #[doc(hidden)]
    pub bf16_rounding: bool,
    /// Whether one picks any byte of a word, and one shifts a pair of words.
    #[doc(hidden)]
    pub byte_permutes: bool,
    /// Whether `f32` has an atomic addition. Elsewhere that is a loop of compare-and-swap.
    #[doc(hidden)]
    pub float_atomics: bool,
    /// Whether it has one in shared memory too.
    #[doc(hidden)]
    pub shared_float_atomics: bool,
    /// Whether a compare-and-swap fails only if the value differs. Elsewhere it is unsupported.
    pub compare_and_swap: bool,
    /// Whether there are atomic operations on 64 bits. Elsewhere they are unsupported.
    pub int64_atomics: bool,
    /// Whether a unit can order its reads and writes for all other units by a fence. Elsewhere that is
    /// unsupported.
    pub fences: bool,
    /// Whether a kernel can have functions. Elsewhere each call of a functor repeats its code.
    #[doc(hidden)]
    pub functions: bool,
    /// Whether one buffer can be accessed at any width from 1 to 16 bytes, and shared memory by bytes.
    /// Elsewhere writing one byte takes atomic operations.
    pub byte_access: bool,
    /// Whether one buffer can be accessed at any width from 2 to 16 bytes. Elsewhere writing half a
    /// word takes atomic operations.
    #[doc(hidden)]
    pub half_word_access: bool,
    /// Whether one buffer can be accessed at any width from 4 to 16 bytes.
    #[doc(hidden)]
    pub vector_access: bool,
    /// Whether one array of shared memory can be accessed at several widths.
    #[doc(hidden)]
    pub shared_casts: bool,
    /// Whether a kernel can have the cache fetch memory that it will read later.
    pub prefetch: bool,
    /// Whether a launch can take its grid from device memory.
    #[doc(hidden)]
    pub indirect_launches: bool,
    /// Whether the driver reports a kernel that it drops or stops. Elsewhere kernels count their own
    /// cubes, and a shortfall is an error.
    #[doc(hidden)]
    pub reports_dropped_work: bool,
    /// Whether kernels run on the CPU, where short ones compile much sooner.
    #[doc(hidden)]
    pub runs_on_cpu: bool,
    /// Whether one thread runs all the units of a cube in turn, as on the CPU backend. The main primitives
    /// then have cubes of one unit, which walks consecutive items.
    #[doc(hidden)]
    pub serial_cubes: bool,
    /// The most units in a cube.
    pub max_units: u32,
    /// The most cubes along one axis of a launch.
    pub max_cubes_per_axis: u32,
    /// The most bytes of shared memory in a cube.
    pub max_shared_bytes: u32,
    /// The bytes of shared memory that the cubes on one multiprocessor share, if the driver says.
    #[doc(hidden)]
    pub multiprocessor_shared_bytes: Option<u32>,
    /// How many multiprocessors there are, if the driver says.
    pub multiprocessors: Option<u32>,
    /// The most units that one multiprocessor holds at a time, if the driver says.
    #[doc(hidden)]
    pub multiprocessor_units: Option<u32>,
    /// The most cubes that one multiprocessor holds at a time, if the driver says.
    #[doc(hidden)]
    pub multiprocessor_cubes: Option<u32>,
    /// The 32-bit registers that the units on one multiprocessor share, if the driver says.
    #[doc(hidden)]
    pub multiprocessor_registers: Option<u32>,
    /// The most buffers that one kernel can bind. A kernel that uses more runs on packed copies of
    /// the smallest.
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
        widest_plane: None,
        consecutive_planes: false,
        plane_barrier: false,
        cubes_may_wait: false,
        int64: false,
        int64_comparisons: false,
        float64: false,
        float64_functions: false,
        ieee_floats: false,
        half_conversions: false,
        bf16_rounding: false,
        byte_permutes: false,
        float_atomics: false,
        shared_float_atomics: false,
        compare_and_swap: true,
        int64_atomics: false,
        fences: false,
        functions: true,
        byte_access: false,
        half_word_access: false,
        vector_access: false,
        shared_casts: false,
        prefetch: false,
        indirect_launches: true,
        reports_dropped_work: true,
        runs_on_cpu: false,
        serial_cubes: false,
        max_units: 256,
        max_cubes_per_axis: 65_535,
        max_shared_bytes: 16 << 10,
        multiprocessor_shared_bytes: None,
        multiprocessors: None,
        multiprocessor_units: None,
        multiprocessor_cubes: None,
        multiprocessor_registers: None,
        max_bindings: 8,
        max_loop_turns: None,
        max_buffer_bytes: 128 << 20,
    };

    /// Whether a cube has under 64 KiB of shared memory, as on most wgpu devices. Kernels then spend
    /// registers and instructions to save it.
    #[doc(hidden)]
    pub fn is_cramped(&self) -> bool {
        self.max_shared_bytes < 64 << 10
    }

    /// Whether the driver may be Mesa's lavapipe, which alone limits a unit's loops.
    pub(crate) fn is_lavapipe(&self) -> bool {
        self.max_loop_turns.is_some()
    }

    /// The capabilities that both `self` and `limits` have.
    #[doc(hidden)]
    pub fn within(&self, limits: &Self) -> Self {
        let plane_width = self
            .plane_width
            .min(limits.plane_width)
            .filter(|&width| width >= 4)
            .map(|width| 1 << width.ilog2());
        let keeps_planes = plane_width == self.plane_width;
        Self {
            plane_width,
            widest_plane: plane_width.and(self.widest_plane),
            consecutive_planes: self.consecutive_planes
                && limits.consecutive_planes
                && keeps_planes,
            plane_barrier: self.plane_barrier && limits.plane_barrier && keeps_planes,
            cubes_may_wait: self.cubes_may_wait && limits.cubes_may_wait,
            int64: self.int64 && limits.int64,
            int64_comparisons: self.int64_comparisons && limits.int64_comparisons && limits.int64,
            float64: self.float64 && limits.float64 && limits.int64,
            float64_functions: self.float64_functions && limits.float64_functions,
            ieee_floats: self.ieee_floats && limits.ieee_floats,
            half_conversions: self.half_conversions && limits.half_conversions,
            bf16_rounding: self.bf16_rounding && limits.bf16_rounding,
            byte_permutes: self.byte_permutes && limits.byte_permutes && limits.int64,
            float_atomics: self.float_atomics && limits.float_atomics,
            shared_float_atomics: self.shared_float_atomics && limits.shared_float_atomics,
            compare_and_swap: self.compare_and_swap && limits.compare_and_swap,
            int64_atomics: self.int64_atomics && limits.int64_atomics && limits.int64,
            fences: self.fences && limits.fences,
            functions: self.functions && limits.functions,
            byte_access: self.byte_access && limits.byte_access,
            half_word_access: self.half_word_access && limits.half_word_access,
            vector_access: self.vector_access && limits.vector_access,
            shared_casts: self.shared_casts && limits.shared_casts,
            prefetch: self.prefetch && limits.prefetch,
            indirect_launches: self.indirect_launches && limits.indirect_launches,
            reports_dropped_work: self.reports_dropped_work && limits.reports_dropped_work,
            runs_on_cpu: self.runs_on_cpu,
            serial_cubes: self.serial_cubes,
            max_units: self.max_units.min(limits.max_units),
            max_cubes_per_axis: self.max_cubes_per_axis.min(limits.max_cubes_per_axis),
            max_shared_bytes: self.max_shared_bytes.min(limits.max_shared_bytes),
            multiprocessor_shared_bytes: self.multiprocessor_shared_bytes,
            multiprocessors: self.multiprocessors,
            multiprocessor_units: self.multiprocessor_units,
            multiprocessor_cubes: self.multiprocessor_cubes,
            multiprocessor_registers: self.multiprocessor_registers,
            max_bindings: self.max_bindings.min(limits.max_bindings),
            max_loop_turns: self.max_loop_turns,
            max_buffer_bytes: self.max_buffer_bytes.min(limits.max_buffer_bytes & !3),
        }
    }
}
