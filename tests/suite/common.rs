//! Devices, sizes, data and comparisons for the tests.

use std::cmp::Ordering;
use std::fmt::Debug;

use impel::__private::{Kind, Tuning};
use impel::Capabilities;
use impel::kernel::{CubeValue, cubecl, prelude::CubeType};
use impel::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// A new device of the chosen backend. `IMPEL_TEST_AS` makes it take other paths:
///
/// - `webgpu`: a device with WebGPU's default limits, no planes and no 64-bit types. The CPU then runs
///   a GPU's kernels.
/// - `weak`: the paths of that one, but with 64-bit types and all of the device's bindings.
/// - `unreliable`: kernels count their cubes, as they do on Metal.
/// - `full-tiles`: short inputs get the tiles of long ones.
/// - `cramped`: the same, with the shared memory and the bounded waits of a GPU under Vulkan.
/// - `bounded-waits`: no cube depends on another's progress.
/// - `unbounded-waits`: cubes wait. Without CUDA that is safe only where cubes run one at a time, as on
///   lavapipe with `LP_NUM_THREADS=1`.
pub fn gpu() -> Device {
    let info = Device::open().unwrap().info();
    let mode = std::env::var("IMPEL_TEST_AS");
    if mode.as_deref() == Ok("webgpu") {
        return with_gpu_kernels(info.open_within(&Capabilities::BASELINE).unwrap());
    }
    if mode.as_deref() == Ok("full-tiles") {
        return info.open().unwrap().retuned(Tuning::treat_all_inputs_as_long);
    }
    if mode.as_deref() == Ok("cramped") {
        let cramp = |device: &mut Capabilities| {
            device.max_shared_bytes = device.max_shared_bytes.min(48 << 10);
            device.cubes_may_wait = false;
        };
        return info.open_adjusted(cramp).unwrap().retuned(Tuning::treat_all_inputs_as_long);
    }
    let opened = info.open_adjusted(|device| match mode.as_deref() {
        Err(_) => {}
        Ok("bounded-waits") => device.cubes_may_wait = false,
        Ok("unbounded-waits") => device.cubes_may_wait = true,
        Ok("unreliable") => device.reports_dropped_work = false,
        Ok("weak") => {
            let mut limits = Capabilities::BASELINE;
            (limits.int64, limits.float64, limits.max_bindings) = (true, true, u32::MAX);
            *device = device.within(&limits);
        }
        Ok(other) => panic!("IMPEL_TEST_AS is `{other}`"),
    });
    opened.unwrap()
}

/// A device with tiles of 64 items, so that a small input has thousands of them.
pub fn gpu_with_tiny_tiles() -> Device {
    gpu().retuned(Tuning::use_tiny_tiles)
}

/// The same device, which runs a GPU's kernels even if it is the CPU.
pub fn with_gpu_kernels(gpu: Device) -> Device {
    gpu.retuned(|tuning| tuning.chunks = None)
}

/// How often a kernel's `source` has `constant`. Cranelift's IR has it in hexadecimal, or else with a sign.
pub fn copies_of(constant: u32, source: &str) -> usize {
    let in_cranelift = match constant.cast_signed() {
        negative @ ..0 => format!("iconst.i32 {negative}"),
        _ => format!("iconst.i32 0x{:04x}_{:04x}", constant >> 16, constant & 0xffff),
    };
    source.matches(&constant.to_string()).count() + source.matches(&in_cranelift).count()
}

/// The same device, on which a search for however few needles builds a guide and an index.
pub fn aiding_every_search(gpu: &Device) -> Device {
    gpu.clone().retuned(|tuning| (tuning.indexed_needles, tuning.guided_keys) = (1, 1))
}

/// Sizes on both sides of every plane width, of one tile and of a plane of tiles.
pub fn sizes(tile: u32) -> Vec<usize> {
    let tile = tile as usize;
    let edges = [1, 4, 8, 16, 32, 64, 256, tile, 2 * tile, 32 * tile];
    edges.into_iter().flat_map(|edge| [edge - 1, edge, edge + 1]).chain([67 * tile + 5]).collect()
}

/// The tile of a short scan of integers of `words` words.
pub fn scan_tile(gpu: &Device, words: usize) -> u32 {
    gpu.tuning().scan(&vec![Kind::U32; words], 0).tile()
}

/// Enough items for more than 64² tiny tiles: three levels of a reduction, and several windows of a
/// look-back.
pub const MANY: usize = 64 * 64 * 65 + 3;

pub fn random_u64(len: usize, seed: u64) -> Vec<u64> {
    let step = |state: &mut u64, _| {
        *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        Some((*state ^ *state >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9).rotate_left(32))
    };
    (0..len).scan(seed, step).collect()
}

pub fn random<T>(len: usize, seed: u64, make: impl Fn(u64) -> T) -> Vec<T> {
    random_u64(len, seed).into_iter().map(make).collect()
}

/// Floats of every sort, with many ties: zeros, infinities, subnormals and NaNs of both signs.
pub fn awkward_f32(bits: u64) -> f32 {
    let special =
        [0.0, f32::INFINITY, f32::from_bits(0x7fc0_0001), f32::from_bits(0x7f80_0001), 1e-40, 1.0];
    let magnitude =
        special.get(bits as usize % 16).copied().unwrap_or(f32::from_bits((bits >> 33) as u32));
    f32::from_bits(magnitude.to_bits() | (bits as u32 & 1 << 31))
}

pub fn awkward_f64(bits: u64) -> f64 {
    let special =
        [0.0, f64::INFINITY, f64::from_bits(0x7ff0_0000_0000_0001), f64::NAN, 1e-310, 1.0];
    let magnitude = special.get(bits as usize % 16).copied().unwrap_or(f64::from_bits(bits >> 1));
    f64::from_bits(magnitude.to_bits() | bits << 32 & 1 << 63)
}

/// Impel's order of floats, from `std`'s total order.
pub fn float_order(a: f64, b: f64) -> Ordering {
    let canonical = |x: f64| if x.is_nan() { f64::NAN.abs() } else { x + 0.0 };
    canonical(a).total_cmp(&canonical(b))
}

pub fn bits(floats: &[f32]) -> Vec<u32> {
    floats.iter().map(|x| x.to_bits()).collect()
}

/// `assert_eq!` for long vectors: it shows the first difference.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len(), "the lengths differ");
    if let Some(i) = found.iter().zip(expected).position(|(a, b)| a != b) {
        panic!("item {i} of {} is {:?}, not {:?}", found.len(), found[i], expected[i]);
    }
}

/// The items of any view, as whole elements.
pub fn items<V: View>(gpu: &Device, view: V, len: usize) -> Vec<V::Item> {
    let mut out = zeros(gpu, len);
    gpu.copy(view, &mut out).unwrap();
    out.to_vec().unwrap()
}

/// Fixed cases in CI, and new ones on each run elsewhere.
pub fn cases(cases: u32) -> Config {
    let rng_seed =
        if std::env::var_os("CI").is_some() { RngSeed::Fixed(1) } else { RngSeed::Random };
    Config { cases, rng_seed, failure_persistence: None, max_shrink_iters: 64, ..Config::default() }
}

/// The map `x -> scale * x + shift`. Composing these is associative, and does not commute.
#[derive(Clone, Copy, Debug, PartialEq, Element, CubeType, CubeValue)]
pub struct Affine {
    pub scale: u32,
    pub shift: u64,
}

#[impel::functor]
pub fn compose(first: Affine, second: Affine) -> Affine {
    // Only the low half of `shift` composes. The high half takes the last, to fill every word.
    let low = first.shift as u32 * second.scale + second.shift as u32;
    Affine { scale: first.scale * second.scale, shift: second.shift >> 32 << 32 | low as u64 }
}

pub fn affine(bits: u64) -> Affine {
    Affine { scale: (bits >> 7) as u32 | 1, shift: bits }
}

/// The device as if it had no planes, and with each narrower plane width that divides its own.
pub fn gpus_of_every_plane_width() -> Vec<Device> {
    let native = gpu();
    let own = native.capabilities().plane_width;
    let narrower = [None, Some(4), Some(8), Some(16)].into_iter().filter(|&width| width < own);
    let narrow = |width| {
        let adjust = |device: &mut Capabilities| {
            (device.plane_width, device.plane_barrier, device.cubes_may_wait) =
                (width, false, false);
            device.consecutive_planes = false;
        };
        native.info().open_adjusted(adjust).unwrap()
    };
    narrower.map(narrow).chain([native.clone()]).collect()
}

/// A vector of `len` zeros.
pub fn zeros<T: Element>(gpu: &Device, len: usize) -> DeviceVec<T> {
    gpu.upload(&vec![T::zeroed(); len]).unwrap()
}

/// Whether `f` panics.
pub fn panics<R>(f: impl FnOnce() -> R) -> bool {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(f)).is_err()
}

/// Whether a call was refused for its arguments.
pub fn is_invalid<T>(result: impel::Result<T>) -> bool {
    matches!(result, Err(impel::Error::InvalidArgument(_)))
}
