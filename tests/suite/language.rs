//! Control flow, patterns, structs and captures in functors: the device against the host's call.

#![expect(
    clippy::nonminimal_bool,
    clippy::unnecessary_cast,
    clippy::needless_late_init,
    reason = "the forms under test"
)]

use impel::prelude::*;
use proptest::prelude::*;

use crate::common::*;
use crate::numbers::agrees;

#[test]
fn what_cube_functions_get_wrong() {
    agrees(
        0..12u32,
        functor!(|x: u32| {
            let by_if = if x > 5 { 1u32 } else { 2u32 };
            let by_match = match x {
                7 => 1u32,
                3 => 5u32,
                _ => 2u32,
            };
            let mut a = x;
            let snapshot = (a, x);
            a += 1;
            (
                by_if,
                by_match,
                (x as f32 * 0.5) as u32 as f32,
                snapshot.0 + a,
                x != 0 && 60 / x > 9,
                x == 0 || 60 % x == 0,
            )
        }),
    );
}

#[test]
fn constants_overflow_as_variables_do() {
    const BIG: u32 = 4_000_000_000;
    agrees(
        any::<i32>(),
        functor!(|x: i32| {
            const LEAST: i32 = i32::MIN;
            let (zero, wide) = (0u32, 1u64 << 63);
            (
                zero - 1,
                BIG + BIG,
                LEAST - 1 + x,
                wide * 2 + 3_000_000_000 as u64,
                -1i32 as u64,
                f32::MAX * 2.0 > 1.0,
                !true ^ false,
            )
        }),
    );
}

#[test]
fn loops_break_continue_and_return() {
    agrees(
        (0..40u32, -5..9i32),
        functor!(|n: u32, k: i32| -> i64 {
            let mut total = 0i64;
            'rows: for row in 0..n {
                if row % 5 == 1 {
                    continue;
                }
                for column in (-2..=k).rev() {
                    let mut steps = 0;
                    while steps < column {
                        steps += 2;
                        if steps as u32 == row {
                            continue 'rows;
                        } else if total > 900 {
                            break 'rows;
                        } else if total == 77 {
                            return -total;
                        }
                        total += steps as i64;
                    }
                    if column == 3 {
                        break;
                    }
                }
                total += 1;
            }
            let found = loop {
                total += 3;
                if total % 7 == 0 {
                    break total * 2;
                }
            };
            'search: {
                if k < 0 {
                    break 'search 5;
                }
                found
            }
        }),
    );
}

#[test]
fn an_inclusive_range_may_end_at_the_maximum() {
    agrees(
        0..5u32,
        functor!(|n: u32| {
            let mut turns = 0;
            for _ in u32::MAX - n..=u32::MAX {
                turns += 1;
            }
            for _ in (0..n).rev() {
                turns += 10;
            }
            turns
        }),
    );
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Point<T> {
    x: T,
    y: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Tagged(bool, Point<i64>, (u32, f32));

#[test]
fn patterns_match() {
    const SEVEN: i32 = 7;
    agrees(
        (-3..12i32, any::<bool>(), -2..3i64),
        functor!(|n: i32, flag: bool, x: i64| match (n, flag, Point { x, y: 1 }) {
            (SEVEN, ..) => 0,
            (i32::MIN..0, true, _) => 1,
            (0 | 2, _, Point { x: -1, .. }) => 2,
            (small @ 1..=4, false, Point { x, y }) if x > y - 1 => small as i64 * 10 + x,
            (10.., _, Point { mut y, .. }) => {
                y -= n as i64;
                y
            }
            (other, ..) if flag => return other as i64 + 100,
            _ => -1,
        }),
    );
}

#[test]
fn structs_are_built_taken_apart_and_changed() {
    agrees(
        (any::<i64>(), any::<u32>()),
        functor!(|a: i64, b: u32| {
            let mut tagged = Tagged(a > 0, Point { y: a, x: 5 }, (b, 1.5));
            let before = tagged;
            tagged.1.x *= a;
            tagged.2.0 ^= 0xff;
            tagged.2 = (tagged.2.0 + 1, -tagged.2.1);
            let Tagged(positive, Point { x, .. }, (_, half)) = tagged;
            let later;
            if positive {
                later = Point { x: x + 1, ..before.1 };
            } else {
                later = tagged.1;
            }
            (before, tagged, later, half)
        }),
    );
}

#[impel::functor]
fn gcd<T: Integer>(mut a: T, mut b: T) -> T {
    while b != T::zero() {
        (a, b) = (b, a % b);
    }
    a
}

#[impel::functor]
fn coprime(a: u32, b: u32) -> bool {
    if a == b {
        return a == 1;
    }
    gcd(a, b) == 1 && gcd(u64::from(b), a as u64) == 1
}

#[test]
fn named_functors_are_generic_and_call_each_other() {
    agrees((0..500u32, 0..500u32), functor!(|a: u32, b: u32| (coprime(a, b), gcd(a as i64, 12))));
    assert_eq!((gcd.call((12u32, 18)), coprime(8, 9), coprime(6, 9)), (6, true, false));
    let gpu = gpu();
    assert_eq!(
        gpu.reduce(counter(1u64, 9_000).transform(scaled_by(42)), 0, gcd).unwrap().read(),
        Ok(42)
    );
}

fn scaled_by<T: Number>(factor: T) -> impl Functor<T, Output = T> {
    functor!([factor: T] |x: T| x * factor)
}

#[test]
fn one_generic_closure_gives_a_kernel_for_each_type() {
    let gpu = gpu();
    assert_eq!(items(&gpu, counter(1, 2).transform(scaled_by(3u32)), 2), [3, 6]);
    assert_eq!(items(&gpu, counter(1.0, 2).transform(scaled_by(0.5f32)), 2), [0.5, 1.0]);
}

#[test]
fn a_new_captured_value_compiles_nothing() {
    let gpu = gpu();
    let run = |origin: Point<f32>, flag: bool| {
        let f = functor!([origin: Point<f32>, flag: bool] |x: f32| if flag { x - origin.x } else { origin.y });
        items(&gpu, counter(10.0, 2).transform(f), 2)
    };
    assert_eq!(run(Point { x: 1.0, y: 2.0 }, true), [9.0, 10.0]);
    assert_eq!(gpu.statistics().compiles, 1);
    assert_eq!(run(Point { x: 1.0, y: 7.0 }, false), [7.0, 7.0]);
    assert_eq!(gpu.statistics().compiles, 1);
}

#[test]
fn scalars_counts_and_views_are_captured_without_a_wait() {
    let gpu = gpu();
    let x = gpu.upload(&[5u32, 6, 7, 8]).unwrap();
    let total = gpu.reduce(&x, 0, Plus).unwrap();
    let count = gpu.copy_if_into(&x, x.transform(functor!(|x: u32| x > 5)), discard()).unwrap();
    let view = (x.slice(..&count).rev(), counter(0.5f32, 9)).chain(constant((0, 0.0), 1));
    let f = functor!([x: [u32], total: &Scalar<u32>, count: &Count, view: [(u32, f32)]] |i: usize| {
        (x[i] * total, count, view.len(), i < view.len() && view[i].1 > 1.0, view[i.min(3)].0)
    });
    let mut out = gpu.upload(&[(0, 0, 0, false, 0); 4]).unwrap();
    gpu.copy(counter(0usize, 4).transform(f), &mut out).unwrap();
    assert_eq!(gpu.statistics().waits, 0);
    let expected =
        [(130, 3, 4, false, 7), (156, 3, 4, true, 6), (182, 3, 4, true, 5), (208, 3, 4, false, 0)];
    assert_eq!(out.to_vec().unwrap(), expected);
    assert_eq!([0, 1, 2, 3].map(|i| f.call(i)), expected);
}

#[test]
fn a_host_slice_stands_in_for_a_view_on_the_host() {
    let table = [3u32, 4];
    let table = &table[..];
    assert_eq!(functor!([table: [u32]] |i: i32| table[i] + table.len() as u32).call(1), 6);
}

#[test]
fn operators_and_keys_never_see_padding() {
    let gpu = gpu();
    // Items are 1..=1001, and the table faults on zero or anything larger.
    let table = counter(0u32, 1_001).transform(functor!(|i: u32| i * 7 % 1_001));
    let heavier =
        functor!([table: [u32]] |a: u32, b: u32| if table[b - 1] > table[a - 1] { b } else { a });
    let mut x = gpu.collect(counter(1u32, 1_001)).unwrap();
    assert_eq!(gpu.reduce(&x, 1, heavier).unwrap().read(), Ok(143));
    assert_eq!(gpu.inclusive_scan(&x, heavier).unwrap().to_vec().unwrap()[1_000], 143);
    assert_eq!(gpu.exclusive_scan(&x, 1, heavier).unwrap().to_vec().unwrap()[142], 142);
    let keys = x.transform(functor!([table: [u32]] |i: u32| table[i - 1] < 2_000));
    assert_eq!(gpu.reduce_by_key(keys, &x, heavier).unwrap().1.to_vec().unwrap(), [143]);
    gpu.sort(&mut x, Descending.on(functor!([table: [u32]] |i: u32| table[i - 1]))).unwrap();
    assert_eq!(x.to_vec().unwrap()[..2], [143, 286]);
}
