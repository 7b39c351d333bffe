use impel::Error;
use impel::kernel::prelude::*;
use impel::prelude::*;
use num_traits::checked_pow;
use proptest::prelude::*;

use crate::common::*;
use crate::numbers::edgy;

/// `div_ceil`, `div_at_least_one`, `nth_root_floor`, `floor_log2` and the power of two, in `i128`.
fn reference(a: i128, b: i128, n: u32) -> [i128; 5] {
    let ceiling = if b > 0 { -(-a).div_euclid(b) } else { -a.div_euclid(-b) };
    let fits = |root: i128| checked_pow(root, n as usize).map_or(root < 0, |power| power <= a);
    let (mut low, mut high) = (a.min(0), a.max(0) + 1);
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        (low, high) = if fits(middle) { (middle, high) } else { (low, middle) };
    }
    let log = a.max(1).ilog2();
    [ceiling, (a / b).max(1), low, log.into(), if a > 0 { 1 << log } else { 0 }]
}

macro_rules! integers {
    ($($module:ident $T:ident),*) => {$(
        mod $module {
            use super::*;

            type Results = ($T, $T, $T, u32, $T, $T);

            #[impel::functor]
            fn all(a: $T, b: $T, n: u32) -> Results {
                let log = if a > 0 { floor_log2(a) } else { 0 };
                (div_ceil(a, b), div_at_least_one(a, b), nth_root_floor(a, n), log, round_down_to_power_of_two(a), int_pow(a, n))
            }

            #[cube]
            fn all_in_a_kernel(arguments: &Input<($T, $T, u32)>, out: &mut Output<Results>) {
                if ABSOLUTE_POS < arguments.len() {
                    let (a, b, n) = arguments[ABSOLUTE_POS];
                    let log = floor_log2::<$T>(select(a > 0, a, 1));
                    out[ABSOLUTE_POS] = (
                        div_ceil::<$T>(a, b),
                        div_at_least_one::<$T>(a, b),
                        nth_root_floor::<$T>(a, n),
                        log,
                        round_down_to_power_of_two::<$T>(a),
                        int_pow::<$T>(a, n),
                    );
                }
            }

            fn check(gpu: &Device, mut arguments: Vec<($T, $T, u32)>) {
                arguments.retain(|&(a, b, n)| a.checked_div(b).is_some() && (n % 2 == 1 || i128::from(a) >= 0));
                let expect = |&(a, b, n): &($T, $T, u32)| {
                    let [ceiling, quotient, root, log, power] = reference(a.into(), b.into(), n);
                    (ceiling as $T, quotient as $T, root as $T, log as u32, power as $T, a.wrapping_pow(n))
                };
                let expected: Vec<Results> = arguments.iter().map(expect).collect();
                assert_same(&arguments.iter().map(|&x| all.call(x)).collect::<Vec<_>>(), &expected);
                let (arguments, len) = (gpu.upload(&arguments).unwrap(), arguments.len());
                assert_same(&items(gpu, arguments.transform(all), len), &expected);
                let mut out = zeros::<Results>(gpu, len);
                gpu.launch(len.div_ceil(64), 64, all_in_a_kernel::expand, (&arguments, &mut out)).unwrap();
                assert_same(&out.to_vec().unwrap(), &expected);
            }

            #[test]
            fn small_and_extreme_arguments_are_exact() {
                // Negative numbers wrap to the largest for unsigned types.
                let small = |limit: i64| (-limit..=limit).map(|x| x as $T).chain([$T::MIN, $T::MAX]);
                let pairs = small(300).flat_map(|a| small(9).map(move |b| (a, b)));
                let exponents = [1, 2, 3, 4, 5, 31, 32, 33, 63, 64, 65, u32::MAX];
                check(&gpu(), pairs.flat_map(|(a, b)| exponents.map(|n| (a, b, n))).collect());
            }

            #[test]
            fn roots_change_exactly_at_powers() {
                let powers = (2..64).flat_map(|n| {
                    let largest = reference($T::MAX.into(), 1, n)[2];
                    [2, 3, largest / 2, largest].map(|root| (root.pow(n), n))
                });
                let near = |(power, n): (i128, u32)| [-1, 0, 1].map(|by| [power + by, by - power].map(|a| (a as $T, 1, n)));
                check(&gpu(), powers.flat_map(near).flatten().collect());
            }

            #[test]
            fn random_arguments_are_exact() {
                let (gpu, number) = (gpu(), || edgy().prop_map(|bits| bits as $T));
                proptest!(cases(16), |(arguments in prop::collection::vec((number(), number(), 1..70u32), 0..500))| {
                    check(&gpu, arguments);
                });
            }
        }
    )*};
}
integers!(of_u32 u32, of_i32 i32, of_u64 u64, of_i64 i64);

#[test]
fn values_that_others_get_wrong() {
    let f = functor!(|max: u32| {
        (
            floor_log2(max >> 7),
            div_ceil(max, 2),
            nth_root_floor(max >> 15, 2),
            nth_root_floor(max, 2),
            int_pow(max - max, 0),
        )
    });
    let expected = (24, 1 << 31, 362, 65_535, 1);
    assert_eq!(
        (f.call(u32::MAX), items(&gpu(), constant(u32::MAX, 1).transform(f), 1)[0]),
        (expected, expected)
    );
    assert_eq!(div_ceil(i32::MIN, -1), i32::MIN);
}

#[test]
fn arguments_outside_the_domain_panic_on_the_host_and_are_errors_on_the_device() {
    let f = functor!(|which: u32, x: i32, n: u32| match which {
        0 => floor_log2(x) as i32,
        1 => nth_root_floor(x, n),
        2 => eytzinger_rank(x, n as i32),
        3 => eytzinger_position(x, n as i32),
        4 => div_ceil(1, x),
        _ => div_at_least_one(1, x),
    });
    let gpu = gpu();
    let domain = [(0, 0, 0), (0, -4, 0), (1, 4, 0), (1, -4, 2), (2, 3, 3), (2, -1, 3), (3, 0, 0)];
    let division = [(4, 0, 0), (5, 0, 0)].map(|x| (x, Error::DivisionByZero));
    for (arguments, error) in domain.map(|x| (x, Error::OutOfDomain)).into_iter().chain(division) {
        assert!(panics(|| f.call(arguments)), "{arguments:?}");
        assert_eq!(gpu.collect(constant(arguments, 1).transform(f)).unwrap().to_vec(), Err(error));
    }
}

#[test]
fn a_functor_of_ones_own_may_have_a_library_name() {
    #[impel::functor]
    fn div_ceil<T: Number>(a: T, b: T) -> T {
        a + b
    }
    let f = functor!(|x: u32| div_ceil(x, 2) * impel::kernel::div_ceil(x, 2));
    assert_eq!((f.call(5), items(&gpu(), constant(5, 1).transform(f), 1)[0]), (21, 21));
}
