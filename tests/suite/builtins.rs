//! The 15 built-in functors, on the device and the host, against `std`.

use std::fmt::Debug;

use impel::prelude::*;

use crate::common::*;

/// `Debug` tells `0.0` from `-0.0`, and takes all NaNs to be equal.
fn check<A: Element, F: Functor<A, Output: Debug>>(
    inputs: &[A],
    f: F,
    expected: impl Fn(A) -> F::Output,
) {
    let gpu = gpu();
    let show =
        |items: Vec<F::Output>| items.iter().map(|item| format!("{item:?}")).collect::<Vec<_>>();
    let expected = show(inputs.iter().map(|&x| expected(x)).collect());
    assert_same(
        &show(items(&gpu, gpu.upload(inputs).unwrap().transform(f), inputs.len())),
        &expected,
    );
    assert_same(&show(inputs.iter().map(|&x| f.call(x)).collect()), &expected);
}

fn pairs<T: Copy>(values: &[T]) -> Vec<(T, T)> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).collect()
}

fn check_comparisons<T: Key>(values: &[T]) {
    let pairs = pairs(values);
    check(&pairs, EqualTo, |(a, b)| a == b);
    check(&pairs, NotEqualTo, |(a, b)| a != b);
    check(&pairs, Less, |(a, b)| a < b);
    check(&pairs, LessEqual, |(a, b)| a <= b);
    check(&pairs, Greater, |(a, b)| a > b);
    check(&pairs, GreaterEqual, |(a, b)| a >= b);
}

macro_rules! integers {
    ($($name:ident $T:ty),*) => {$(
        #[test]
        fn $name() {
            let values = [0, 1, 2, 7, <$T>::MAX / 3, <$T>::MAX, <$T>::MIN, !0, !6];
            let pairs = pairs(&values);
            check(&values, Identity, |x| x);
            check(&values, Negate, <$T>::wrapping_neg);
            check(&pairs, Plus, |(a, b)| a.wrapping_add(b));
            check(&pairs, Minus, |(a, b)| a.wrapping_sub(b));
            check(&pairs, Multiplies, |(a, b)| a.wrapping_mul(b));
            check(&pairs, Minimum, |(a, b)| a.min(b));
            check(&pairs, Maximum, |(a, b)| a.max(b));
            let divisible: Vec<_> = pairs.into_iter().filter(|pair| pair.1 != 0).collect();
            check(&divisible, Divides, |(a, b)| a.wrapping_div(b));
            check(&divisible, Modulus, |(a, b)| a.wrapping_rem(b));
            check_comparisons(&values);
        }
    )*};
}
integers!(on_u32 u32, on_i32 i32, on_u64 u64, on_i64 i64);

macro_rules! floats {
    ($($name:ident $T:ty),*) => {$(
        #[test]
        fn $name() {
            let finite: [$T; 7] = [1.0, -1.5, 0.1, 3.0, -7.3e-9, 1.6e12, 16_777_215.0];
            let values = [&finite[..], &[0.0, -0.0, <$T>::INFINITY, <$T>::NEG_INFINITY, <$T>::NAN]].concat();
            let (finite, pairs) = (pairs(&finite), pairs(&values));
            let order = |a: $T, b: $T| float_order(a.into(), b.into());
            check(&values, Identity, |x| x);
            check(&values, Negate, |x| -x);
            check(&finite, Plus, |(a, b)| a + b);
            check(&finite, Minus, |(a, b)| a - b);
            check(&finite, Multiplies, |(a, b)| a * b);
            check(&finite, Divides, |(a, b)| a / b);
            check(&pairs, Modulus, |(a, b)| a % b);
            check(&pairs, Minimum, |(a, b)| if order(b, a).is_lt() { b } else { a });
            check(&pairs, Maximum, |(a, b)| if order(b, a).is_gt() { b } else { a });
            check_comparisons(&values);
        }
    )*};
}
floats!(on_f32 f32, on_f64 f64);

#[test]
fn on_bool() {
    check(&pairs(&[false, true]), Minimum, |(a, b)| a && b);
    check(&pairs(&[false, true]), Maximum, |(a, b)| a || b);
    check_comparisons(&[false, true]);
}

#[test]
fn tuples_calculate_by_component_and_compare_lexicographically() {
    let values = [(1i32, 2.0f32), (1, -3.0), (-4, 2.0), (5, 0.5)];
    check(&values, Negate, |(a, b)| (-a, -b));
    check(&pairs(&values), Plus, |(a, b)| (a.0 + b.0, a.1 + b.1));
    check(&pairs(&values), Minimum, |(a, b)| (a.0.min(b.0), a.1.min(b.1)));
    check(&pairs(&values), Maximum, |(a, b)| (a.0.max(b.0), a.1.max(b.1)));
    check_comparisons(&[
        (1u64, f32::NAN, true),
        (1, 0.0, false),
        (1, -0.0, true),
        (0, f32::NAN, true),
        (1 << 32, -1.0, false),
    ]);
}
