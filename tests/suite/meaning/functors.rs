//! Inferred types and the order of effects: the device and the host's call against plain Rust.

use impel::prelude::*;

use crate::common::*;

/// Runs the body as a closure, as a functor on the host and as a functor on the device.
macro_rules! means_the_same {
    (|$x:ident: u32| $body:expr) => {{
        let expected: Vec<_> = (0..4).map(|$x: u32| $body).collect();
        let f = functor!(|$x: u32| $body);
        assert_eq!((0..4).map(|x| f.call(x)).collect::<Vec<_>>(), expected, "on the host");
        assert_eq!(items(&gpu(), counter(0, 4).transform(f), 4), expected, "on the device");
    }};
}

#[test]
#[expect(clippy::useless_conversion, clippy::unnecessary_cast, reason = "the forms under test")]
fn inferred_types_agree() {
    let f = functor!(|x: u32| {
        let (by_from, by_pattern) = (200, 200);
        let halved = match (by_pattern + by_pattern) / 2 {
            0 => 0,
            half @ 1u8.. => half as u32,
        };
        (u8::from((by_from + by_from) / 2), halved, ({ 3_000_000_000 }) as u64 + x as u64)
    });
    assert_eq!(f.call(0), (72, 72, 3_000_000_000));
    assert_eq!(items(&gpu(), constant(0, 1).transform(f), 1), [(72, 72, 3_000_000_000)]);
}

#[test]
#[rustfmt::skip]
fn subscripts_run_once_and_in_order() {
    means_the_same!(|x: u32| {
        let (mut a, mut b, mut k) = ([(x, x); 4], [[x; 3]; 3], 0);
        (a[{ k += 1; k }].0, _) = (7, 0);
        (k, (a[k].1, _)) = (0, (8, 0));
        b[k][{ k += 1; k }] = 9;
        b[k][{ k += 1; k }] += 10;
        let read_after_write = a[{ a[3].0 = 11; 3 }].0;
        (k, a, b, read_after_write)
    });
}

#[test]
#[rustfmt::skip]
fn the_start_of_a_range_runs_once() {
    let gpu = gpu();
    let table = gpu.collect(counter(10u32, 9)).unwrap();
    let f = functor!([table: [u32]] |x: u32| {
        let mut k = x;
        let item = table[{ k += 1; k }..][2..][0];
        (item, k)
    });
    assert_eq!(f.call(0), (13, 1));
    assert_eq!(items(&gpu, counter(0, 2).transform(f), 2), [(13, 1), (14, 2)]);
}

#[test]
#[rustfmt::skip]
fn guards_run_as_in_rust() {
    means_the_same!(|x: u32| {
        let (mut pair, mut runs) = ((x % 2, x / 2), 0u32);
        let by_alternatives = match pair {
            (0, _) | (_, 0) if { runs += 1; runs == 2 } => 1u32,
            _ => 2,
        };
        let after_change = match pair {
            (0, _) if { pair.1 = 5; false } => 0,
            (_, second) => second,
        };
        (by_alternatives, runs, after_change)
    });
}

#[test]
fn euclidean_division_wraps() {
    let f = functor!(|a: i32, b: i32| (a.div_euclid(b), i32::rem_euclid(a, b)));
    let pairs = [(i32::MIN, -1), (-7, i32::MIN), (-7, 2), (-7, -2), (7, -2)];
    let expected = pairs.map(|(a, b)| (a.wrapping_div_euclid(b), a.wrapping_rem_euclid(b)));
    assert_eq!(pairs.map(|pair| f.call(pair)), expected);
    let gpu = gpu();
    assert_eq!(items(&gpu, gpu.upload(&pairs).unwrap().transform(f), 5), expected);
}

#[test]
fn clamp_tests_the_low_bound_first() {
    let f = functor!(|x: i32| (x.clamp(2, 1), (x as f32).clamp(f32::NAN, 1.0)));
    let expected = [(2, 0.0), (2, 1.0), (1, 1.0)];
    assert_eq!([0, 1, 2].map(|x| f.call(x)), expected);
    assert_eq!(items(&gpu(), counter(0, 3).transform(f), 3), expected);
}
