//! A typed layer over CubeCL's IR.
//!
//! Device code is ordinary Rust that runs once, inside [`trace`], and leaves instructions behind.
//! A [`Val<T>`] stands for a `T` that the device will compute, and its operators record the work.
//! Rust's own `if` and `for` therefore run while the kernel is built, and specialise or unroll it;
//! [`when`], [`choose`] and [`repeat`] are the device's control flow.
//!
//! Every operation here means what it means in Rust, on each backend. The workarounds for
//! CubeCL's and the drivers' deviations are in this module and nowhere else.

mod atomic;
mod cast;
mod equality;
mod flow;
mod foreign;
mod function;
mod index;
mod ir;
mod leaf;
mod memory;
mod methods;
mod packets;
mod parts;
mod place;
mod private;
mod shared;
mod subwords;
mod topology;
mod tracer;
mod val;
mod value;

pub use atomic::{Atomic, FENCE, Update, count_cube, count_skipped_cubes, fence, raise};
pub use cast::CASTS;
pub use equality::{Equals, equal, matches_constant};
pub use flow::{
    Label, ROLLED, Var, block, choose, for_range, for_short_range, repeat, select, when, when_else,
};
pub use foreign::{ForeignArray, in_foreign_scope, run_foreign};
pub use function::{
    FunctionMarker, FunctionText, call_marker, call_once_emitted, cut_functions, inline,
    instructions_in, map_each,
};
pub use index::Index;
pub use leaf::{BF16_ROUNDING, Comparison, HALF_CONVERSIONS};
pub use memory::PREFETCH;
pub use packets::Packets;
pub use place::{Location, Place};
pub use shared::{
    BRANCHED_SHARED, SharedAtomics, SharedItems, UNIFORM_LOAD, expect_branched_shared,
};
pub use subwords::{MIDDLE_BYTES, funnel_shift};
pub use topology::{
    PLANE_BARRIER, as_cube, ballot, cube_position, cube_units, has_plane_barrier, lane,
    plane_width, planes_are_whole, shuffle, shuffle_up, sync_cube, sync_memory, sync_planes, unit,
    without_hoisting,
};
pub use tracer::{
    Binding, BindingSource, Packed, Target, Trace, capabilities, note_open_loop, reject, trace,
};
pub use val::{Pack, Val, lit};
pub use value::{Traced, Value};
