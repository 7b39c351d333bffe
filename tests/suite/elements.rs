//! Elements of 8 and 16 bits, and arrays: how they are stored, sorted and calculated with.

use std::fmt::Debug;

use impel::prelude::*;
use impel::{Error, bf16, f16};
use proptest::prelude::*;

use crate::common::*;
use crate::numbers::agrees;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Element, RadixKey)]
struct Mixed {
    tag: u8,
    level: i16,
    live: bool,
    id: u64,
    colour: [u8; 3],
}

fn mixed(x: u64) -> Mixed {
    Mixed {
        tag: x as u8 % 3,
        level: (x >> 8) as i16 >> 13,
        live: x & 4 == 0,
        id: x >> 62,
        colour: colour(x >> 24),
    }
}

fn colour(x: u64) -> [u8; 3] {
    [x as u8 & 0x83, (x >> 8) as u8, (x >> 16) as u8]
}

/// Transfers, sorts and writes to slices that start and end inside words.
fn check_storage<T: RadixKey + Ord + Debug>(make: impl Fn(u64) -> T) {
    let gpu = gpu();
    for len in (0..6).chain([300_001]) {
        let data = random(len, 1, &make);
        let mut x = gpu.upload(&data).unwrap();
        assert_same(&x.clone().to_vec().unwrap(), &data);
        x.resize(len + 3, make(77)).unwrap();
        assert_same(&x.to_vec().unwrap(), &[&data[..], &[make(77); 3]].concat());
    }
    let mut data = random(20_003, 2, &make);
    let mut x = gpu.upload(&data).unwrap();
    for start in 1..4 {
        gpu.reverse(x.slice_mut(start..20_000).step_by(start)).unwrap();
        let reversed: Vec<T> = data[start..20_000].iter().step_by(start).rev().copied().collect();
        data[start..20_000]
            .iter_mut()
            .step_by(start)
            .zip(reversed)
            .for_each(|(slot, item)| *slot = item);
        assert_same(&x.to_vec().unwrap(), &data);
        assert_eq!(functor!([x: [T]] |i: usize| x[i]).call(start), data[start]);
    }
    crate::sort::check(&gpu, &data, Descending, |a, b| b.cmp(a), |x| x);
    gpu.sort(x.slice_mut(3..19_001), Ascending).unwrap();
    data[3..19_001].sort();
    assert_same(&x.to_vec().unwrap(), &data);
    data.dedup();
    assert_same(
        &items(
            &gpu,
            x.permute(&gpu.unique_by_key(&x, counter(0u32, x.len())).unwrap().1),
            data.len(),
        ),
        &data,
    );
}

#[test]
fn bytes_are_stored_and_sorted() {
    check_storage(|x| x as u8);
    check_storage(|x| x as i8);
    check_storage(|x| x & 1 == 1);
}

#[test]
fn shorts_are_stored_and_sorted() {
    check_storage(|x| x as u16);
    check_storage(|x| x as i16);
}

#[test]
fn arrays_and_structs_of_small_fields_are_stored_and_sorted() {
    check_storage(colour);
    check_storage(|x| [(x as i8 >> 6, x as u16 >> 9); 2]);
    check_storage(mixed);
}

#[test]
fn small_elements_take_only_their_own_bytes() {
    let gpu = gpu().info().open_adjusted(|device| device.max_buffer_bytes = 12 << 10).unwrap();
    fn fits<T: Element>(gpu: &Device, item: T, bytes: usize) -> bool {
        let len = (12 << 10) / bytes;
        gpu.collect(constant([item], len)).is_ok()
            && matches!(gpu.collect(constant([item], len + 1)), Err(Error::TooLarge { .. }))
    }
    assert!(
        fits(&gpu, 1u8, 1)
            && fits(&gpu, true, 1)
            && fits(&gpu, f16::ONE, 2)
            && fits(&gpu, [1u8; 3], 3)
            && fits(&gpu, (1u8, 1i16), 4)
    );
}

#[test]
fn narrow_sums_wrap_unless_a_view_widens_them() {
    let gpu = gpu();
    let ones = gpu.upload(&[1u8; 100_000]).unwrap();
    assert_eq!(
        gpu.reduce(ones.slice(..1_000).transform(functor!(|x: u8| u32::from(x))), 0, Plus)
            .unwrap()
            .read()
            .unwrap(),
        1_000
    );
    assert_eq!(gpu.reduce(&ones, 0, Plus).unwrap().read().unwrap(), 100_000u32 as u8);
    let mut ramp = ones.clone();
    gpu.exclusive_scan_in_place(&mut ramp, 0, Plus).unwrap();
    assert_same(&ramp.to_vec().unwrap(), &(0..100_000).map(|n| n as u8).collect::<Vec<_>>());
}

macro_rules! halves {
    ($($module:ident $T:ident),*) => {$(
        mod $module {
            use super::*;

            fn every_value() -> Vec<$T> { (0..=u16::MAX).map($T::from_bits).collect() }

            fn canonical(x: f32) -> u32 { if x.is_nan() { u32::MAX } else { x.to_bits() } }

            #[test]
            fn every_value_sorts_as_its_f32_does() {
                let data: Vec<$T> = [every_value(), random(9_000, 3, |x| $T::from_bits(x as u16))].concat();
                crate::sort::check(&gpu(), &data, Ascending, |a, b| float_order(a.to_f64(), b.to_f64()), $T::to_bits);
            }

            #[test]
            fn every_value_widens_and_every_tie_rounds_as_on_the_host() {
                let gpu = gpu();
                let all = every_value();
                let wide = items(&gpu, gpu.upload(&all).unwrap().transform(functor!(|x: $T| x.to_f32())), all.len());
                assert_same(&wide.iter().map(|&x| canonical(x)).collect::<Vec<_>>(), &all.iter().map(|x| canonical(x.to_f32())).collect::<Vec<_>>());

                let ties = wide.windows(2).map(|pair| ((f64::from(pair[0]) + f64::from(pair[1])) / 2.0) as f32);
                let near = ties.chain([65_520.0, f32::MAX]).flat_map(|tie| [tie.next_down(), tie, tie.next_up()]);
                let inputs: Vec<f32> = near.chain(random(50_000, 4, awkward_f32)).chain(wide.clone()).collect();
                let narrow = items(&gpu, gpu.upload(&inputs).unwrap().transform(functor!(|x: f32| $T::from_f32(x))), inputs.len());
                let seen = |x: $T| canonical(x.to_f32());
                assert_same(&narrow.into_iter().map(seen).collect::<Vec<_>>(), &inputs.into_iter().map($T::from_f32).map(seen).collect::<Vec<_>>());
            }

            #[test]
            fn comparisons_and_arithmetic_agree_with_the_host() {
                let any = || any::<u16>().prop_map($T::from_bits);
                agrees((any(), any()), functor!(|a: $T, b: $T| (
                    (a < b, a <= b, a == b, a != b, a.is_nan(), a.is_finite(), a.is_infinite(), a.is_sign_negative()),
                    (-a, a.abs(), a.min(b), a.max(b), a.copysign(b), a.to_bits(), f32::from(a), a < $T::ONE),
                )));
                let moderate = || (0.001..300.0f32, proptest::bool::ANY).prop_map(|(x, flip)| $T::from_f32(if flip { -x } else { x }));
                agrees((moderate(), moderate()), functor!(|a: $T, b: $T| ((a + b).abs(), (a - b).abs(), a * b, a / b, a % b, a.to_f64())));
                let gpu = gpu();
                assert_eq!(gpu.reduce(counter($T::ONE, 15), $T::ZERO, Plus).unwrap().read().unwrap(), $T::from_f32(120.0));
            }
        }
    )*};
}

halves!(half_floats f16, brain_floats bf16);

#[impel::functor]
fn cross([ax, ay, az]: [i32; 3], b: [i32; 3]) -> [i32; 3] {
    [ay * b[2] - az * b[1], az * b[0] - ax * b[2], ax * b[1] - ay * b[0]]
}

#[test]
fn functors_build_index_change_and_match_arrays() {
    const WEIGHTS: [u8; 4] = [1, 3, 5, 7];
    agrees(
        (any::<[i32; 3]>(), [-2..2, -2..2, -2..2i32], any::<u64>().prop_map(mixed)),
        functor!(|a: [i32; 3], b: [i32; 3], item: Mixed| {
            let (mut grid, mut item, mut sum, mut turn) = ([[0u8; 2]; 3], item, 0, 0);
            for x in a {
                grid[x as usize % grid.len()][(x >> 4) as usize & 1] += WEIGHTS[x as usize % 4];
                sum += x;
            }
            item.colour[{
                turn += 1;
                turn
            }] ^= grid[1][0];
            let sort = match b {
                [0, 0, _] => 0,
                [x, ..] if x < 0 => x,
                [_, y, z] => y + z,
            };
            (cross(a, b), grid, item, sum, (sort, turn), a < b, b == [0, 1, -1])
        }),
    );
}

#[test]
fn built_ins_work_on_arrays_by_component() {
    let gpu = gpu();
    let points = random(9_000, 5, |x| [x as i16, (x >> 16) as i16, (x >> 32) as i16]);
    let x = gpu.upload(&points).unwrap();
    let by_axis = |op: fn(i16, i16) -> i16| {
        [0, 1, 2].map(|axis| points.iter().fold(0, |all, point| op(all, point[axis])))
    };
    assert_eq!(gpu.reduce(&x, [0; 3], Minimum).unwrap().read().unwrap(), by_axis(i16::min));
    assert_eq!(gpu.reduce(&x, [0; 3], Plus).unwrap().read().unwrap(), by_axis(i16::wrapping_add));
}

#[test]
fn a_subscript_past_an_array_is_an_error() {
    let (gpu, pick) = (gpu(), functor!(|i: usize| [5u8, 6][i]));
    let picked = gpu.collect(counter(0, 3).transform(pick)).unwrap();
    assert_eq!((picked.to_vec(), picked.to_vec()), (Err(Error::OutOfBounds), Ok(vec![5, 6, 0])));
    assert!(panics(|| pick.call(2)));
}
