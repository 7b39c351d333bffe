//! Zeros, infinities and NaNs, as values and as constants.

use impel::prelude::*;

use crate::common::*;

const SPECIAL: [f64; 13] = {
    let (infinity, nan) = (f64::INFINITY, f64::NAN);
    [0.0, -0.0, infinity, -infinity, nan, -nan, 1.0, -1.0, 0.5, -0.5, 2.0, -2.0, -3.0]
};

/// Runs `f` on each pair of special values. A result that is finite on the host must be within
/// `tolerance` of that, and any other must be the same.
#[track_caller]
fn check<T: Float, F: Functor<(T, T), Output = [T; N]>, const N: usize>(tolerance: f64, f: F) {
    let gpu = gpu();
    let values = SPECIAL.map(|x| <T as num_traits::NumCast>::from(x).unwrap());
    let pairs: Vec<(T, T)> = values.iter().flat_map(|&x| values.map(|y| (x, y))).collect();
    let found = items(&gpu, gpu.upload(&pairs).unwrap().transform(f), pairs.len());
    let wide = |x: T| x.to_f64().unwrap();
    let mut wrong = Vec::new();
    for (&(x, y), found) in pairs.iter().zip(found) {
        for (n, (found, expected)) in
            found.map(wide).into_iter().zip(f.call((x, y)).map(wide)).enumerate()
        {
            let is_right = match expected.is_finite() {
                true => (found - expected).abs() <= tolerance * expected.abs().max(1.0),
                false => found == expected || found.is_nan() && expected.is_nan(),
            };
            if !is_right {
                wrong.push(format!(
                    "result {n} of {:?} is {found}, not {expected}",
                    (wide(x), wide(y))
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

macro_rules! floats {
    ($($module:ident $T:ident),*) => {$(
        mod $module {
            use super::*;

            #[test]
            fn arithmetic_is_exact() {
                check(0.0, functor!(|x: $T, y: $T| [
                    x + y, x - y, x * y, x / y, x % y, x.mul_add(y, x), x.div_euclid(y), x.rem_euclid(y),
                    x.floor(), x.ceil(), x.trunc(), x.round(), x.round_ties_even(), x.fract(), x.recip(),
                    x.powi(0), x.powi(3), x.powi(-2), x.clamp(y, 1.0), x as f32 as $T,
                ]));
            }

            #[test]
            fn nothing_is_simplified_as_if_all_were_finite() {
                check(0.0, functor!(|x: $T, y: $T| [
                    x - x, x / x, x + -x, -x + x, x * y - x * y, x + y - y, x * y / y,
                    x * 0.0, 0.0 * x, 0.0 / x, x / 0.0, x / -0.0, x.mul_add(0.0, y), x.mul_add(1.0, -x),
                    x * $T::INFINITY, x + $T::NEG_INFINITY, x / $T::INFINITY, $T::INFINITY / x, x + $T::NAN,
                    x * if y < 0.0 { 0.0 } else { 1.0 }, x / $T::MAX * 0.0, $T::MAX * 4.0, 0.0 * $T::INFINITY,
                    if (x - x).is_nan() { 1.0 } else { 2.0 },
                ]));
            }

            #[test]
            fn roots_are_special_where_the_hosts_are() {
                check(1e-6, functor!(|x: $T, y: $T| [x.sqrt(), (-1.0 as $T).sqrt(), y.sqrt() * y.sqrt()]));
            }

            #[test]
            fn functions_are_special_where_the_hosts_are() {
                if size_of::<$T>() == 8 && !gpu().capabilities().float64 {
                    return;
                }
                // Vulkan promises the trigonometric functions only to 2^-11.
                check(2e-3, functor!(|x: $T, y: $T| [
                    x.exp(), x.ln(), x.log2(), x.log10(), x.sin(), x.cos(), x.tan(), x.asin(), x.acos(),
                    x.atan(), x.sinh(), x.cosh(), x.tanh(), x.atan2(y), x.powf(y), x.atan2(x), x.powf(x),
                    x.atan2(0.0), (0.0 as $T).atan2(x), x.powf(0.0), x.powf(0.5), x.powf($T::NAN),
                    (1.0 as $T).powf(x), (0.0 as $T).powf(x), $T::NAN.atan(), (0.0 as $T).ln(),
                    x.exp2(), x.exp_m1(), x.ln_1p(), x.cbrt(), x.hypot(y),
                ]));
            }
        }
    )*};
}
floats!(of_f32 f32, of_f64 f64);
