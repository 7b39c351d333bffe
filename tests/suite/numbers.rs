//! Operators, casts and methods in functors: the device against the host's call, on random input.

use std::fmt::Debug;

use impel::prelude::*;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::common::*;

/// Runs `f` on random arguments, and has `same` compare each result with the host's.
pub fn agrees_by<A: Element + Debug, F: Functor<A, Output: Debug>>(
    arguments: impl Strategy<Value = A>,
    f: F,
    same: impl Fn(&F::Output, &F::Output) -> bool,
) {
    let gpu = gpu();
    let outcome =
        TestRunner::new(cases(16)).run(&prop::collection::vec(arguments, 1..400), |inputs| {
            let found = items(&gpu, gpu.upload(&inputs).unwrap().transform(f), inputs.len());
            for (input, found) in inputs.into_iter().zip(found) {
                let expected = f.call(input);
                prop_assert!(
                    same(&found, &expected),
                    "{input:?} gives\n{found:?}, not\n{expected:?}"
                );
            }
            Ok(())
        });
    if let Err(
        proptest::test_runner::TestError::Fail(reason, _)
        | proptest::test_runner::TestError::Abort(reason),
    ) = outcome
    {
        panic!("{reason}");
    }
}

/// [`agrees_by`] exactly, except that all NaNs are the same.
pub fn agrees<A: Element + Debug, F: Functor<A, Output: Debug>>(
    arguments: impl Strategy<Value = A>,
    f: F,
) {
    agrees_by(arguments, f, |a, b| format!("{a:?}") == format!("{b:?}"));
}

/// Bits that are often small, negative or near a power of two.
pub fn edgy() -> impl Strategy<Value = u64> + Clone {
    let near_power = (0..64u32, -2..3i64, any::<bool>());
    prop_oneof![
        any::<u64>(),
        (-9..9i64).prop_map(|x| x as u64),
        near_power
            .prop_map(|(power, by, flip)| (1u64 << power).wrapping_add(by as u64)
                ^ if flip { !0 } else { 0 }),
    ]
}

macro_rules! integers {
    ($($name:ident $T:ty),*) => {$(
        #[test]
        fn $name() {
            let number = || edgy().prop_map(|bits| bits as $T);
            agrees((number(), number(), 0..200u32), functor!(|a: $T, b: $T, n: u32| {
                let divisor = if b == 0 { 5 } else { b };
                let positive = (divisor >> 1 & <$T>::MAX) + 1 & <$T>::MAX | 1;
                (
                    (a + b, a - b, a * b, a / divisor, a % divisor, a / 7, a % 8, a.wrapping_neg()),
                    (a & b, a | b, a ^ b, !a, a << n, a >> n, a << b, 1 << n ^ a),
                    (a < b, a <= b, a > b, a >= b, a == b, a != b, a.min(b), a.max(b)),
                    (a.saturating_add(b), a.saturating_sub(b), a.pow(n), a.abs_diff(b), a.clamp(3, 100), a as u8, a as i8, (a as u16, a as i16)),
                    (a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros(), a.reverse_bits()),
                    (a.rotate_left(n), a.rotate_right(n), a.div_euclid(positive), a.rem_euclid(positive)),
                    (a as u32, a as i32, a as u64, a as i64, a as usize, a as f32, a as f64),
                    (a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_shl(n), a.wrapping_shr(n)),
                )
            }));
        }
    )*};
}
integers!(u8_operations u8, i8_operations i8, u16_operations u16, i16_operations i16);
integers!(u32_operations u32, i32_operations i32, u64_operations u64, i64_operations i64);

#[test]
fn operations_of_one_signedness() {
    agrees(
        (edgy(), edgy()),
        functor!(|a: u64, b: u64| {
            let (x, y) = (a as i32, a as i64);
            let unsigned =
                (a.is_power_of_two(), a.is_multiple_of(b), (a as u32).is_multiple_of(b as u32));
            (
                unsigned,
                -x,
                -y,
                x.abs(),
                y.abs(),
                x.signum(),
                y.signum(),
                (y.div_euclid(-7), x.rem_euclid(-7)),
            )
        }),
    );
}

#[test]
fn the_host_wraps_as_std_does() {
    let f = functor!(|a: i32, n: u32| (
        a + 1,
        a * 3,
        -(a + 1),
        a << n,
        (a + 1) / -1,
        (a + 1).abs(),
        a.pow(n)
    ));
    let max = i32::MAX;
    assert_eq!(
        f.call((max, 33)),
        (i32::MIN, max.wrapping_mul(3), i32::MIN, -2, i32::MIN, i32::MIN, max.wrapping_pow(33))
    );
}

macro_rules! floats {
    ($($module:ident $T:ident $awkward:ident),*) => {$(
        mod $module {
            use super::*;

            /// Any float, near-integers and halves among them.
            fn any_float() -> impl Strategy<Value = $T> {
                prop_oneof![any::<u64>().prop_map($awkward), edgy().prop_map(|x| x as i64 as $T / 2.0)]
            }

            /// Floats whose products and quotients are normal.
            fn moderate() -> impl Strategy<Value = $T> {
                let value = (1.0..2.0 as $T, -40..40, any::<bool>());
                value.prop_map(|(x, power, flip)| if flip { -x } else { x } * (2.0 as $T).powi(power))
            }

            #[test]
            fn what_goes_by_bits_is_exact_for_every_float() {
                agrees((any_float(), any_float()), functor!(|a: $T, b: $T| (
                    (a < b, a <= b, a > b, a >= b, a == b, a != b),
                    (a.is_nan(), a.is_finite(), a.is_infinite(), a.is_sign_negative(), a.is_sign_positive()),
                    (-a, a.abs(), a.signum(), a.copysign(b), a.min(b), a.max(b), a.clamp(-1.0, 2.5), a % b),
                    (a as u32, a as i32, a as u64, a as i64, a.to_bits(), $T::from_bits(b.to_bits() ^ 1)),
                    (a as u8, a as i8, a as u16, a as i16),
                    (a < $T::INFINITY, a == $T::NAN.max(b), $T::MAX, $T::NEG_INFINITY),
                )));
            }

            #[test]
            fn arithmetic_and_rounding_are_exact() {
                let halves = (-40..40).prop_map(|x| x as $T / 4.0 + 20.0);
                agrees((prop_oneof![moderate(), halves.prop_filter("", |x| *x != 0.0)], moderate()), functor!(|a: $T, b: $T| (
                    (a + b, a - b, a * b, a / b, a / 0.1, b.recip(), a.rem_euclid(b)),
                    (a * b + 0.3, (a * 0.1 - b).abs(), (a + b - a).abs(), a * 0.1 * 0.7),
                    // Vulkan need not keep the sign of a zero.
                    (a.floor().abs(), a.ceil().abs(), a.trunc().abs(), a.round().abs(), a.round_ties_even().abs(), a.fract().abs()),
                    (a as f32, a as f64),
                )));
            }
        }
    )*};
}
floats!(f32_operations f32 awkward_f32, f64_operations f64 awkward_f64);

#[test]
fn maths_functions_are_close() {
    let f = functor!(|x: f32, y: f32| (
        (x.exp(), y.ln(), y.log2(), y.log10(), y.sqrt(), y.powf(x), (-y).powf(3.0), y.powi(-3)),
        (
            x.sin(),
            x.cos(),
            (x / 3.0).tan(),
            (x / 4.0).asin(),
            (x / 4.0).acos(),
            x.atan(),
            x.atan2(y - 5.0),
            x.tanh()
        ),
        (
            x.sinh(),
            x.cosh(),
            (x * 100.0).tanh(),
            x.to_degrees(),
            x.to_radians(),
            x.mul_add(y, 1.0),
            0.0f32.powf(y),
            x.div_euclid(7.0)
        ),
    ));
    agrees_by((-3.0..3.0f32, 0.01..10.0f32), f, |a, b| {
        let flat = |x: &(_, _, _)| {
            [<[f32; 8]>::from(x.0), <[f32; 8]>::from(x.1), <[f32; 8]>::from(x.2)].concat()
        };
        // Vulkan promises the trigonometric functions only to 2^-11.
        flat(a).iter().zip(flat(b)).all(|(a, b)| (a - b).abs() <= 5e-4 * b.abs().max(1.0))
    });
}

#[test]
fn logarithms_of_whole_powers_are_whole() {
    let gpu = gpu();
    let f = functor!(|n: i32| (2.0f32.powi(12 * n).log2(), 10.0f32.powi(n).log10()));
    let expected: Vec<_> = (-10..=10).map(|n| (12.0 * n as f32, n as f32)).collect();
    assert_eq!(items(&gpu, counter(-10, 21).transform(f), 21), expected);
}
