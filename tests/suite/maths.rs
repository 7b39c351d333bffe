//! The maths functions that Impel computes itself, and integer methods and iterators, against plain Rust.

use std::f64::consts::FRAC_PI_2;
use std::fmt::Debug;

use impel::prelude::*;
use impel::{Error, Result};

use crate::common::*;

/// Compares a closure on the device with the same text as plain Rust.
macro_rules! compare {
    ($gpu:expr, $inputs:expr, $same:expr, $($closure:tt)*) => {
        compare($gpu, $inputs, $same, functor!($($closure)*), $($closure)*)
    };
}

fn compare<A: Element + Debug, R: Element + Debug>(
    gpu: &Device,
    inputs: &[A],
    same: impl Fn(R, R) -> bool,
    on_device: impl Functor<A, Output = R>,
    in_rust: impl Fn(A) -> R,
) {
    let found = items(gpu, gpu.upload(inputs).unwrap().transform(on_device), inputs.len());
    for (&input, found) in inputs.iter().zip(found) {
        let expected = in_rust(input);
        assert!(same(found, expected), "{input:?} gives\n{found:?}, not\n{expected:?}");
    }
}

fn equal<R: PartialEq>(a: R, b: R) -> bool {
    a == b
}

/// Whether each result is within `relative` of the expected one, or both are below `smallest`.
fn within<T: Into<f64>, const N: usize>(
    relative: f64,
    smallest: f64,
) -> impl Fn([T; N], [T; N]) -> bool {
    move |found, expected| {
        found.map(T::into).into_iter().zip(expected.map(T::into)).all(|(a, b): (f64, f64)| {
            let is_close = b.is_finite() && (a - b).abs() <= (relative * b.abs()).max(smallest);
            is_close || a == b || a.is_nan() && b.is_nan()
        })
    }
}

/// Numbers of both signs, whose exponents are spread evenly up to `most` either way.
fn spread(most: i32, seed: u64) -> Vec<f64> {
    random(4_000, seed, |bits| {
        let exponent = ((bits >> 8) % (2 * most as u64)) as i32 - most;
        let sign = if bits & 1 == 0 { 1.0 } else { -1.0 };
        sign * f64::from_bits(1f64.to_bits() | bits >> 12) * 2f64.powi(exponent)
    })
}

/// The device, with its own library of `f64` functions set aside. On a device without `f64` it checks the
/// error, and gives `None`.
fn gpu_without_f64_library() -> Option<Device> {
    let native = gpu();
    if !native.capabilities().float64 {
        let result = native.collect(constant(1.0, 1).transform(functor!(|x: f64| x.exp())));
        assert!(matches!(result, Err(Error::Unsupported(_))));
        return None;
    }
    Some(native.info().open_adjusted(|device| device.float64_functions = false).unwrap())
}

#[test]
fn f64_functions_are_within_a_few_units_in_the_last_place() {
    let Some(gpu) = &gpu_without_f64_library() else { return };
    let right_angles = (1..500).map(|n| f64::from(n) * FRAC_PI_2);
    let edges = [1.0, -1.0, 709.7, 710.4, -708.0, f64::MAX];
    let near_one = spread(50, 3).into_iter().map(|x| 1.0 + x % 1.0);
    let inputs: Vec<f64> = (spread(10, 1).into_iter().chain(spread(1000, 2)))
        .chain(right_angles.chain(edges).chain(near_one))
        .collect();
    let few_units = 4.0 * f64::EPSILON;
    compare!(gpu, &inputs, within(few_units, f64::MIN_POSITIVE), |x: f64| [
        x.exp(),
        x.ln(),
        x.log2(),
        x.log10(),
        x.sinh(),
        x.cosh(),
        x.tanh(),
        x.exp2(),
        x.exp_m1(),
        x.ln_1p(),
        x.cbrt(),
        x.hypot(x * 0.7),
    ]);
    compare!(gpu, &inputs, within(few_units, f64::MIN_POSITIVE), |x: f64| [
        x.sin_cos().0,
        x.cos(),
        x.tan(),
        x.asin(),
        x.acos(),
        x.atan(),
        x.atan2(-3.0),
    ]);
}

/// No `f64` is nearer to a multiple of a right angle. The expected value was computed with 1,500 bits of π,
/// since the host's own is several units off.
#[test]
fn the_hardest_angle_keeps_its_precision() {
    let Some(gpu) = &gpu_without_f64_library() else { return };
    let angle = 6381956970095103.0 * 2f64.powi(797);
    let cosine = functor!(|x: f64| [x.cos()]);
    compare(gpu, &[angle], within(2.0 * f64::EPSILON, 0.0), cosine, |_| [-4.687165924254628e-19]);
}

#[test]
fn f64_powers_are_close_up_to_the_largest() {
    let Some(gpu) = &gpu_without_f64_library() else { return };
    let bases = spread(1000, 1)
        .into_iter()
        .chain(spread(1, 2))
        .chain(spread(40, 3).into_iter().map(|x| 1.0 + x % 0.5));
    let logarithms = random(12_000, 4, |bits| (bits % 1_500_000) as f64 / 1000.0 - 750.0);
    let inputs: Vec<_> =
        bases.zip(logarithms).map(|(x, ln)| (x.abs(), ln / x.abs().ln())).collect();
    compare!(gpu, &inputs, within(1e-14, f64::MIN_POSITIVE), |(x, y): (f64, f64)| [x.powf(y)]);
}

#[test]
fn f32_functions_keep_their_precision_near_zero_and_their_range() {
    let inputs: Vec<f32> =
        spread(5, 1).into_iter().chain(spread(120, 2)).map(|x| x as f32).collect();
    let smallest = f32::MIN_POSITIVE.into();
    compare!(&gpu(), &inputs, within(5e-7, smallest), |x: f32| [
        x.exp2(),
        x.cbrt(),
        x.hypot(x * 0.7)
    ]);
    // Away from zero these have the precision of the driver's `exp` and `ln`.
    compare!(&gpu(), &inputs, within(2e-5, smallest), |x: f32| [x.exp_m1(), x.ln_1p()]);
    let whole: Vec<f32> = (-100..100).map(|n| n as f32).collect();
    compare!(&gpu(), &whole, equal, |n: f32| (n.exp2(), (n * n * n).cbrt()));
}

#[test]
fn quotients_round_up_and_logarithms_down() {
    let edges = [1, 2, 3, 127, 128, 255, 1 << 31, u32::MAX.into(), 1 << 63, u64::MAX];
    let inputs: Vec<(u64, u64)> = edges.iter().flat_map(|&a| edges.map(|b| (a, b))).collect();
    compare!(&gpu(), &inputs, equal, |(a, b): (u64, u64)| (
        (a.div_ceil(b), (a as u32).div_ceil(b as u32 | 1), (a as u8).div_ceil(b as u8 | 2)),
        (
            a.ilog2(),
            (a as u16 | 1).ilog2(),
            (a as i32 & i32::MAX | 1).ilog2(),
            (a as i8 & 127 | 1).ilog2()
        ),
    ));
}

#[test]
fn ranges_step_in_either_direction_to_the_ends_of_their_type() {
    let ends = [i8::MIN, -127, -3, 0, 1, 9, 126, i8::MAX];
    let ranges = ends.iter().flat_map(|&a| ends.map(|b| (a, b)));
    let steps = [1, 2, 7, 128, 255, 256, 257, usize::MAX];
    let inputs: Vec<_> = ranges.flat_map(|(a, b)| steps.map(|step| (a, b, step))).collect();
    compare!(&gpu(), &inputs, equal, |(a, b, step): (i8, i8, usize)| {
        let mut sums = [1u32; 4];
        for i in (a..b).step_by(step) {
            sums[0] = sums[0].wrapping_mul(31).wrapping_add(i as u32);
        }
        for i in (a..=b).rev().step_by(step) {
            sums[1] = sums[1].wrapping_mul(31).wrapping_add(i as u32);
        }
        for i in (a..b).step_by(step).rev() {
            sums[2] = sums[2].wrapping_mul(31).wrapping_add(i as u32);
        }
        for i in (a..=b).step_by(3).step_by(step) {
            sums[3] = sums[3].wrapping_mul(31).wrapping_add(i as u32);
        }
        sums
    });
}

#[test]
fn arguments_that_panic_in_rust_are_errors() -> Result<()> {
    let gpu = gpu();
    let zero = || constant(0u32, 1);
    let stepping = functor!(|step: u32| {
        let mut turns = 0u32;
        for _ in (0..9u32).step_by(step as usize) {
            turns += 1;
        }
        turns
    });
    assert_eq!(gpu.collect(zero().transform(stepping))?.to_vec(), Err(Error::OutOfDomain));
    let logarithm = functor!(|x: u32| (x as i32 - 1).ilog2());
    assert_eq!(gpu.collect(zero().transform(logarithm))?.to_vec(), Err(Error::OutOfDomain));
    let quotient = functor!(|x: u32| 7u32.div_ceil(x));
    assert_eq!(gpu.collect(zero().transform(quotient))?.to_vec(), Err(Error::DivisionByZero));
    Ok(())
}

#[test]
fn a_closure_of_map_runs_in_order_and_returns_for_itself() {
    let inputs = random(100, 1, |bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]);
    compare!(&gpu(), &inputs, equal, |bytes: [u8; 3]| {
        let mut total = 0u32;
        let sums = bytes.map(|byte| {
            if byte < 100 {
                return (false, total);
            }
            total += byte as u32;
            (true, total)
        });
        for doubled in sums.map(|(_, sum)| -> u32 { 2 * sum }) {
            total ^= doubled;
        }
        (sums, total)
    });
}
