//! Long arrays, constant tables, long `match`es, and functors that a kernel has once.

use impel::Error;
use impel::prelude::*;

use super::{as_in_rust, twice};
use crate::common::*;

twice! {
    {
        #[derive(Clone, Copy, Element)]
        pub struct Stack {
            items: [(u16, i64); 24],
            len: usize,
        }

        pub static SQUARES: [u32; 65_536] = {
            let mut table = [0; 65_536];
            let mut n = 0;
            while n < 65_536 {
                table[n] = (n * n) as u32;
                n += 1;
            }
            table
        };

        pub const GRID: [[(u8, f32); 4]; 3] = [
            [(1, 0.5), (2, 1.5), (3, 2.5), (4, 3.5)],
            [(5, 4.5), (6, 5.5), (7, 6.5), (8, 7.5)],
            [(9, 8.5), (10, 9.5), (11, 10.5), (12, 11.5)],
        ];
    }
    marked {
        impl Stack {
            pub fn new() -> Self {
                Self { items: [(0, 0); 24], len: 0 }
            }

            pub fn push(&mut self, item: (u16, i64)) {
                self.items[self.len] = item;
                self.len += 1;
            }

            pub fn pop(&mut self) -> Option<(u16, i64)> {
                self.len = self.len.checked_sub(1)?;
                Some(self.items[self.len])
            }
        }

        /// How many nodes of a made-up tree a search visits.
        pub fn visits(seed: u32) -> u32 {
            let mut stack = [0u32; 64];
            let mut len = 1;
            let mut count = 0;
            while len > 0 {
                len -= 1;
                let node = stack[len];
                count += 1;
                for child in [2 * node + 1, 2 * node + 2] {
                    if child < 40 && (child ^ seed).wrapping_mul(0x9e37_79b9) >> 30 != 0 {
                        stack[len] = child;
                        len += 1;
                    }
                }
            }
            count
        }
    }
}

as_in_rust! {
    fn long_arrays_are_variables_and_values(x) {
        let mut stack = Stack::new();
        for n in 0..x {
            stack.push((n as u16, -(n as i64) << 33));
        }
        let mut copy = stack;
        let mut sum = 0;
        while let Some((small, large)) = stack.pop() {
            sum = sum / 2 + small as i64 + large;
        }
        let mut rows = [[x as u8; 9]; 5];
        rows[x as usize % 5][x as usize % 9] = 99;
        rows[1] = rows[x as usize % 3];
        let fixed = rows.map(|row| row.map(|item| item + 1));
        let mut diagonal = 0;
        for n in 0..x as usize % 6 {
            diagonal += fixed[n][n] as u32;
        }
        (sum, copy.pop(), rows, diagonal, visits(x))
    }

    fn constants_are_tables(x) {
        let n = x as usize;
        let local = [3u16, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4];
        let mut changed = GRID;
        changed[n % 3][1].0 = 0;
        (SQUARES[n * 2849], SQUARES[65_535], SQUARES.len(), GRID[n % 3][n % 4], GRID[2][n % 4].1, local[n % 20], changed)
    }

    fn long_matches_and_chains(x) {
        let of_constants = match x {
            0 => 5i8, 1 | 3 => -6, 2 => 7, 4 => 8, 5..=6 => 9, 4..8 => 0, 8 => 1, 9 => 2, 10 => 3, 11 => 4,
            12 => i8::MIN, 13 => 12, 14 => 13, _ if 60 / (x - 14) > 9 => 14, _ => 15,
        };
        let mut runs = 0;
        let of_code = match (x % 16, x) {
            (0, n) => n, (1, n) => 60 / n, (2, _) => { runs += 1; 2 } (3, n) if n > 3 => 3, (4, _) => return (0, 0, 0, 0),
            (5, n) => n * 5, (6, n) => n * 6, (7, n) => n * 7, (8, n) => n * 8, (9, n) => n * 9, (10, n) => n * 10,
            (11, n) => n * 11, (a, b) => a + b,
        };
        let chained = if x == 0 { 0 } else if 60 / x == 60 { 1 } else if x < 3 { 2 } else if x < 4 { 3 } else if x < 5 { 4 }
            else if x < 6 { 5 } else if x < 7 { 6 } else if x < 8 { 7 } else if x < 9 { 8 } else if x < 10 { 9 }
            else if { runs += 1; x < 11 } { 10 } else if x < 12 { 11 } else if x < 15 { 12 } else { x };
        (of_constants, of_code, chained, runs)
    }
}

#[test]
fn a_subscript_past_a_long_array_is_an_error_and_writes_nothing() {
    let gpu = gpu();
    let f = functor!(|i: usize| {
        let mut items = [1u32; 30];
        items[i] = 7;
        (items[0], items[29], items[i], SQUARES[i << 11])
    });
    let mut out = gpu.upload(&[(9, 9, 9, 9); 2]).unwrap();
    gpu.copy(gpu.upload(&[29, 32]).unwrap().transform(f), &mut out).unwrap();
    assert_eq!(gpu.sync(), Err(Error::OutOfBounds));
    assert_eq!(out.to_vec().unwrap(), [(1, 7, 7, SQUARES[29 << 11]), (1, 1, 0, 0)]);
}

#[test]
fn a_local_array_has_a_limit() {
    let f = functor!(|i: usize| {
        let mut items = [0u32; 4097];
        items[i] = 1;
        items[0]
    });
    let refusal = gpu().collect(counter(0, 1).transform(f)).err();
    assert!(
        matches!(refusal, Some(Error::TooLarge { size: 4097, limit: 4096, .. })),
        "{refusal:?}"
    );
}

#[test]
fn a_kernel_has_a_large_functor_once_and_no_table() {
    let gpu = gpu();
    let salt = gpu.upload(&[3u32, 5]).unwrap();
    // The inner functor is large too, and the outer one calls it twice.
    let inner = functor!([salt: [u32]] |x: u32| visits(x + salt[x % 2]));
    let is_kept = functor!([inner: impl Fn(u32) -> u32] |x: u32| {
        let mut sides = [0.0f32; 20];
        sides[inner(x) as usize % 20] = 1.5;
        sides[inner(SQUARES[x as usize]) as usize % 20] * 2.0 < 1.0
    });
    let (kept, profile) = gpu.profile(|gpu| gpu.copy_if(counter(0u32, 3000), is_kept)).unwrap();
    let salted = |x: u32| visits(x + [3, 5][x as usize % 2]) % 20;
    let expected: Vec<u32> = (0..3000).filter(|&x| salted(x) != salted(x * x)).collect();
    assert_same(&kept.to_vec().unwrap(), &expected);

    let copies = profile.kernels.iter().map(|kernel| copies_of(0x9e37_79b9, &kernel.source));
    assert_eq!(copies.max(), Some(1));
    assert!(profile.kernels.iter().all(|kernel| copies_of(SQUARES[65_535], &kernel.source) == 0));
}

#[test]
fn a_large_comparator_and_a_large_operator_work_as_functions() {
    let gpu = gpu_with_tiny_tiles();
    let mut keys = gpu.collect(counter(0u32, 1500)).unwrap();
    gpu.sort(&mut keys, By(functor!(|a: u32, b: u32| visits(a) < visits(b)))).unwrap();
    let mut expected: Vec<u32> = (0..1500).collect();
    expected.sort_by_key(|&key| visits(key));
    assert_same(&keys.to_vec().unwrap(), &expected);

    let busier = functor!(|a: u32, b: u32| if visits(b) > visits(a) { b } else { a });
    let first_busiest = expected.into_iter().rev().max_by_key(|&key| visits(key));
    assert_eq!(gpu.reduce(&keys, 0, busier).unwrap().read().ok(), first_busiest);
}
