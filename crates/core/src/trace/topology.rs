//! A unit's position, and the shuffles, ballots and barriers of its plane and its cube.
//!
//! A plane here is [`plane_width`] consecutive units. A hardware plane may hold several of these,
//! since some drivers choose its width for each kernel. Every unit of a plane or a cube must reach
//! its operations and barriers together.

use cubecl::ir::{Builtin, NonSemantic, Plane, Synchronization, UnaryOperator, Variable};

use super::ir;
use super::memory::word;
use super::tracer::{capabilities, with};
use super::val::Val;
use super::value::Value;
use crate::Kind;

fn builtin(which: Builtin) -> Val<u32> {
    word(ir::copy(Variable::builtin(which, ir::ty(Kind::U32).storage_type())))
}

/// Computes [`unit()`]. Vulkan does not say which units share a plane, so there units are numbered
/// plane by plane.
pub(super) fn locate_unit() {
    let unit = match plane_width() > 1 && !capabilities().consecutive_planes {
        true if planes_are_whole() => builtin(Builtin::PlanePos) * plane_width() + hardware_lane(),
        true => builtin(Builtin::PlanePos) * builtin(Builtin::PlaneDim) + hardware_lane(),
        false => builtin(Builtin::UnitPosX),
    };
    with(|tracer| tracer.unit = Some(unit));
}

/// This unit's position in its cube.
pub fn unit() -> Val<u32> {
    with(|tracer| tracer.unit).expect("planes and cubes work together only under `Device::launch`")
}

/// Runs `body` in one turn of a loop, where `turn` is any value that changes from turn to turn. The
/// compiler then cannot move what is computed from [`unit()`] out of the loop, where it would take
/// registers throughout.
pub fn without_hoisting<R>(turn: Val<u32>, body: impl FnOnce() -> R) -> R {
    let outer = unit();
    let inner = (outer + (turn & unknown_zero())) & (cube_units().next_power_of_two() - 1);
    with(|tracer| tracer.unit = Some(inner));
    let result = body();
    with(|tracer| tracer.unit = Some(outer));
    result
}

/// This cube's position in the launch. A launch may have a few more cubes than were asked for.
pub fn cube_position() -> Val<u32> {
    with(|tracer| tracer.cube).unwrap_or_else(|| {
        builtin(Builtin::CubePosY) * builtin(Builtin::CubeCountX) + builtin(Builtin::CubePosX)
    })
}

/// Runs `body` as the cube at `position` would.
pub fn as_cube(position: Val<u32>, body: impl FnOnce()) {
    let outer = with(|tracer| tracer.cube.replace(position));
    without_hoisting(position, body);
    with(|tracer| tracer.cube = outer);
}

/// A zero that no compiler can fold: the cube's position along the third axis, where Impel's
/// launches have one cube. CubeCL's own launches may have more, so they get a literal zero.
pub(super) fn unknown_zero() -> Val<u32> {
    match with(|tracer| (tracer.launched_by_cubecl, tracer.unknown_zero)) {
        (true, _) => 0.into(),
        (_, Some(given)) => given,
        _ => builtin(Builtin::CubePosZ),
    }
}

/// How many units a cube has.
pub fn cube_units() -> u32 {
    with(|tracer| tracer.target.units)
}

/// Units in a plane: a power of two up to 32. It is 1 where there are no plane operations.
pub fn plane_width() -> u32 {
    capabilities().plane_width.map_or(1, |width| width.min(32))
}

/// Whether each plane is a whole hardware plane, so that planes may take different branches to a
/// [`sync_planes`].
pub fn planes_are_whole() -> bool {
    capabilities().widest_plane == Some(plane_width())
}

/// This unit's position in its plane.
pub fn lane() -> Val<u32> {
    unit() & (plane_width() - 1)
}

fn hardware_lane() -> Val<u32> {
    if capabilities().consecutive_planes { lane() } else { builtin(Builtin::UnitPosPlane) }
}

/// Where this unit's plane starts within the hardware's.
fn plane_start() -> Val<u32> {
    if planes_are_whole() { 0.into() } else { hardware_lane() - lane() }
}

fn move_words(value: Value, op: ir::Binary<Plane>, operand: Val<u32>) -> Value {
    let operand = operand.leaf().native();
    value.map_words(|each| word(ir::binary(Kind::U32, op, each.leaf().native(), operand)))
}

/// The `value` of lane `from`.
pub fn shuffle(value: Value, from: Val<u32>) -> Value {
    // A device with no planes rejects any kernel that names a lane.
    if plane_width() == 1 {
        return value;
    }
    // Lavapipe's compiler can crash on a lane that does not exist, even if the result is unused.
    let from = if capabilities().consecutive_planes { from } else { from & (plane_width() - 1) };
    move_words(value, Plane::Shuffle, from + plane_start())
}

/// The `value` of the lane `by` below this one. Lanes below `by` get an undefined value.
pub fn shuffle_up(value: Value, by: u32) -> Value {
    match plane_width() > 1 && capabilities().consecutive_planes {
        true => move_words(value, Plane::ShuffleUp, by.into()),
        false => shuffle(value, lane() - by),
    }
}

/// A bit for each lane, set where its `flag` is.
pub fn ballot(flag: Val<bool>) -> Val<u32> {
    if plane_width() == 1 {
        return flag.cast();
    }
    let ty = ir::ty(Kind::U32);
    let input = ir::opaque(flag.leaf().native());
    let votes = ir::emit(ty.with_vector_size(4), Plane::Ballot(UnaryOperator { input }));
    let start = plane_start();
    let mask = word(ir::index(ty, votes, (start >> 5).leaf().native()));
    (mask >> start) & (u32::MAX >> (32 - plane_width()))
}

/// Waits for the cube's units, and makes their writes to shared memory visible to each other.
pub fn sync_cube() {
    ir::statement(Synchronization::SyncCube);
}

/// Waits for the cube's units, and orders their reads and writes of device memory.
pub fn sync_memory() {
    ir::statement(Synchronization::SyncStorage);
}

/// CubeCL's WGSL compiler has no barrier for a plane. A backend with `plane_barrier` narrows to one plane
/// the cube's barrier that follows this IR comment.
pub const PLANE_BARRIER: &str = "plane barrier";

/// Whether a barrier for groups of `units` consecutive units, a power of two, can be that of a plane.
pub fn has_plane_barrier(units: u32) -> bool {
    capabilities().plane_barrier && units <= plane_width()
}

/// A barrier within each group of `units` consecutive units, like `__syncwarp`. The whole cube must reach
/// it, since it is [`sync_cube`] unless the device [`has_plane_barrier`].
pub fn sync_planes(units: u32) {
    if has_plane_barrier(units) {
        ir::statement(NonSemantic::Comment { content: PLANE_BARRIER.into() });
    }
    sync_cube();
}
