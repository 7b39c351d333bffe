//! Helpers that take slices, references and closures.

use impel::Error;
use impel::kernel::lower_bound;
use impel::prelude::*;

use super::{as_in_rust, twice};
use crate::common::*;

twice! {
    {
        #[derive(Clone, Copy, Debug, Element)]
        pub struct Tally {
            pub sum: u32,
            pub seen: [u8; 3],
        }

        pub const PRIMES: &[u32] = &[2, 3, 5, 7, 11];
    }
    marked {
        pub fn total<T: Number>(items: &[T]) -> T {
            let mut sum = T::zero();
            for item in items {
                sum = sum + *item;
            }
            sum
        }

        pub fn bounds<T: Float>(items: &[T]) -> (T, T, bool) {
            let (mut low, mut high) = (T::infinity(), T::neg_infinity());
            for &item in items {
                low = low.min(item);
                high = high.max(item);
            }
            (low, high, high - low < T::epsilon())
        }

        pub fn product_or_most<T: Integer>(a: T, b: T) -> T {
            a.checked_mul(&b).unwrap_or(T::max_value())
        }

        pub fn note(tally: &mut Tally, item: &u32) {
            tally.sum += item * 2;
            bump(&mut tally.seen[*item as usize % 3]);
        }

        pub fn bump(count: &mut u8) -> u8 {
            *count += 1;
            *count
        }

        pub fn insertion_sort(items: &mut [u32], is_before: impl Fn(&u32, &u32) -> bool) {
            for end in 1..items.len() {
                let mut at = end;
                while at > 0 && is_before(&items[at], &items[at - 1]) {
                    items.swap(at, at - 1);
                    at -= 1;
                }
            }
        }

        pub fn each_above<F>(items: &[u32], least: u32, mut visit: F) where F: FnMut(usize, u32) {
            for (position, &item) in items.iter().enumerate().rev() {
                if item > least {
                    visit(position, item);
                }
            }
        }

        pub fn repeated<T: Element>(f: &impl Fn(T) -> T, start: T) -> T {
            f(f(start))
        }

        pub fn triple<T: Number>(x: T) -> T {
            x + x + x
        }

        pub fn with_state(state: &mut u32, step: impl FnOnce(&mut u32, &[u32])) {
            step(state, &PRIMES[1..]);
        }

        pub fn ends(items: &[u32]) -> (Option<u32>, Option<&u32>, Option<u32>, bool) {
            (items.first().copied(), items.get(2), items.last().copied(), items.is_empty())
        }
    }
}

as_in_rust! {
    fn slices_of_arrays_and_constants(x) {
        let items = [x, 4, x * x % 7, 9, 1];
        let n = x as usize % 6;
        let tail = &items[n..];
        let whole: &[u32] = &items;
        let mut products = 0;
        for (a, b) in tail.iter().zip(PRIMES) {
            products += a * b;
        }
        let (first, third, last, is_empty) = ends(tail);
        let sums = (total(&items), total(&whole[..n]), total(PRIMES), total(&[0.5, x as f32]), PRIMES[n % 5]);
        (sums, products, first, third.copied(), last, is_empty, (2..=9).contains(&x))
    }

    fn generic_code_has_its_types_constants(x) {
        let items = [x as f32, 3.0, -2.5];
        (bounds(&items[..x as usize % 4]), product_or_most(x as u8, 20), product_or_most(x as i8, 9))
    }

    fn references_change_their_places(x) {
        let mut tallies = [Tally { sum: 0, seen: [0; 3] }; 2];
        for item in [x, 5, x / 2] {
            note(&mut tallies[item as usize % 2], &item);
        }
        let seen = &mut tallies[1].seen;
        seen[0] += bump(&mut seen[1]) + bump(&mut 7);
        let (mut a, mut b) = (x, 100);
        std::mem::swap(&mut a, &mut b);
        with_state(&mut a, |state: &mut u32, primes: &[u32]| *state += primes[0]);
        (tallies, a, b)
    }

    fn closures_and_functors_are_passed(x) {
        let mut items = [x % 5, 3, x, 7, x * 3 % 11, 0];
        insertion_sort(&mut items[1..], |a, b| a % 4 < b % 4);
        let (mut weighted, mut calls) = (0, 0u8);
        each_above(&items, 2, |position, item| {
            if bump(&mut calls) == 2 {
                return;
            }
            weighted = weighted * 10 + position as u32 * item;
        });
        let shifted = |y: u32| y * 2 + x;
        (items, weighted, calls, repeated(&shifted, 1), items.map(triple), repeated(&|y| repeated(&shifted, y), 0))
    }
}

#[impel::functor]
fn apply_twice<T: Element>(f: impl Fn(T) -> T, start: T) -> T {
    repeated(&f, start)
}

#[test]
fn captured_views_and_functors_are_passed() {
    let gpu = gpu();
    let table = gpu.upload(&[1u32, 2, 3, 5, 8]).unwrap();
    let step = 10u32;
    let add = functor!([step: u32, table: [u32]] |x: u32| x + step + table[0]);
    let f = functor!([table: [u32], back: [u32] = table.rev(), add: impl Fn(u32) -> u32, times: impl Fn(u32, u32) -> u32 = Multiplies] |i: u32| {
        let head = &back[..i];
        let sums = (total(table), total(&table[i..]), total(head), lower_bound(head, 4, Descending));
        (sums, apply_twice(add, i), apply_twice(triple, times(i, 2)))
    });
    let expected = [((19, 18, 8, 1), 23, 18), ((19, 16, 13, 2), 24, 36), ((19, 13, 16, 2), 25, 54)];
    assert_eq!([1, 2, 3].map(|i| f.call(i)), expected);
    assert_eq!(items(&gpu, counter(1, 3).transform(f), 3), expected);
}

#[test]
#[expect(clippy::no_effect, reason = "clippy takes the call of a unit struct for a constructor")]
fn helpers_are_called_on_the_host() {
    let mut tally = Tally { sum: 0, seen: [0; 3] };
    note(&mut tally, &4);
    let mut items = [3, 1, 2];
    insertion_sort.call((&mut items, |a, b| a < b));
    assert_eq!((tally.sum, tally.seen, items, total.call(&items)), (8, [0, 1, 0], [1, 2, 3], 6));
}

#[impel::functor]
fn count_each(items: &[u32], counts: &[Atomic<u32>]) {
    for &item in items {
        counts[item as usize].fetch_add(1);
    }
}

#[test]
fn sinks_and_atomics_are_passed() {
    let gpu = gpu();
    let mut rows = gpu.upload(&[3u32, 1, 2, 0, 3, 3]).unwrap();
    let mut counts = gpu.zeros::<u32>(4).unwrap();
    let sort_and_count = functor!([rows: &mut [u32], counts: &mut [Atomic<u32>]] |row: usize| {
        let row = &mut rows[3 * row..][..3];
        insertion_sort(row, |a, b| a < b);
        count_each(&row[1..], counts);
    });
    gpu.for_each(counter(0, 2), sort_and_count).unwrap();
    assert_eq!(rows.to_vec().unwrap(), [1, 2, 3, 0, 3, 3]);
    assert_eq!(counts.to_vec().unwrap(), [0, 0, 1, 3]);
}

#[test]
fn a_slice_keeps_a_helper_within_its_range() {
    let gpu = gpu();
    let f = functor!(|i: usize| {
        let items = [1u32, 2, 3, 4];
        let middle = &items[1..3];
        middle[i]
    });
    assert_eq!(items(&gpu, counter(0, 2).transform(f), 2), [2, 3]);
    assert_eq!(gpu.collect(constant(2, 1).transform(f)).unwrap().to_vec(), Err(Error::OutOfBounds));
}

#[impel::functor]
fn ping(n: u32) -> u32 {
    if n == 0 { 0 } else { pong(n - 1) + pong(n / 2) }
}

#[impel::functor]
fn pong(n: u32) -> u32 {
    ping(n) + ping(n / 3)
}

#[test]
fn a_cycle_of_calls_is_refused_by_name() {
    let Err(Error::InvalidArgument(why)) = gpu().collect(counter(0, 1).transform(ping)) else {
        panic!()
    };
    assert!(why.contains("recursion, and `ping` calls `pong` calls `ping`"), "{why}");
}

/// Defines functors that each call the one before it eight times.
macro_rules! doublings {
    ($last:ident) => {};
    ($inner:ident $outer:ident $($rest:ident)*) => {
        #[impel::functor]
        fn $outer(x: u32) -> u32 {
            $inner($inner($inner($inner($inner($inner($inner($inner(x))))))))
        }
        doublings!($outer $($rest)*);
    };
}
doublings!(triple f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12);

#[test]
fn a_functor_that_inlines_to_too_much_code_is_refused() {
    let refusal = gpu().collect(counter(0, 1).transform(f12)).err();
    assert!(
        matches!(refusal, Some(Error::TooLarge { what: "instructions in one functor", .. })),
        "{refusal:?}"
    );
}
