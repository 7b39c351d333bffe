//! What functors alone put in a kernel.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use impel::prelude::*;

use crate::compiles;

#[test]
fn maths() {
    let all = functor!(|x: f64, y: f32, n: i64, k: u32| {
        let mut sum = (x % 3.0).round() + x.sin().powf(x).ln().tanh() + x.log2() + x.atan2(1.5);
        for i in (0..k).rev() {
            if i.is_multiple_of(3) {
                continue;
            }
            sum += (y.exp().sqrt() / y.powi(n as i32)).mul_add(y, y.floor()) as f64;
            if sum.is_nan() {
                return (n / k as i64) >> k;
            }
        }
        sum as i64 + n.rotate_left(k).leading_zeros() as i64
    });
    compiles(|gpu, _| gpu.collect(constant((1.0, 2.0, 3, 4), 9).transform(all)).map(drop));

    let without_f64 = functor!(|x: f32, n: i64, k: u32| {
        let mut sum = (x % 3.0).round() + x.sin().powf(x).ln().tanh() + x.log2() + x.atan2(1.5);
        for i in (0..k).rev() {
            sum += x.hypot(sum).cbrt() + x.exp2().exp_m1().ln_1p() + i.div_ceil(k).ilog2() as f32;
            sum += (x.exp().sqrt() / x.powi(i as i32)).mul_add(x, x.floor());
            if sum.is_nan() {
                return (n / k as i64) >> k;
            }
        }
        sum as i64 + n.rotate_left(k).leading_zeros() as i64
    });
    compiles(|gpu, _| gpu.collect(constant((1.0, 3, 4), 9).transform(without_f64)).map(drop));
}

const STEPS: [u16; 40] = [3; 40];

#[impel::functor]
fn search(links: &[u32], start: u32) -> Option<u32> {
    let mut stack = [start; 64];
    let mut len = 1;
    while len > 0 {
        len -= 1;
        let node = *links.get(stack[len] as usize)?;
        for step in 0..node % 3 {
            stack[len] = node + STEPS[(node + step) as usize] as u32;
            len += 1;
        }
    }
    Some(stack[5])
}

#[test]
fn functions_local_arrays_and_tables() {
    compiles(|gpu, _| {
        let links = gpu.collect(counter(0u32, 99))?;
        let finds = functor!([links: [u32]] |start: u32| search(links, start).is_some());
        gpu.copy_if_into(&links, links.transform(finds), discard()).map(drop)
    });
}

#[test]
fn wide_atomics_and_fences() {
    compiles(|gpu, _| {
        let (mut least, mut arrivals) = (gpu.zeros::<f32>(9)?, gpu.zeros::<u32>(9)?);
        let lower = functor!([least: &mut [Atomic<f32>]] |i: u32| _ = least[i].fetch_min(1.5));
        gpu.for_each(counter(0, 9), lower)?;
        if gpu.capabilities().fences {
            let publish = functor!([least: &mut [f32], arrivals: &mut [Atomic<u32>]] |i: u32| {
                least[i] = 2.0;
                fence(SeqCst);
                arrivals[0].fetch_add(1);
            });
            gpu.for_each(counter(0, 9), publish)?;
        }
        if gpu.capabilities().int64_atomics {
            let (mut sums, mut greatest) = (gpu.zeros::<u64>(9)?, gpu.zeros::<i64>(9)?);
            let note = functor!([sums: &mut [Atomic<u64>], greatest: &mut [Atomic<i64>]] |i: u64| {
                greatest[i].fetch_max(sums[i].fetch_add(i) as i64);
                sums[0].store(sums[1].compare_and_swap(sums[2].load(), i));
            });
            gpu.for_each(counter(0, 9), note)?;
        }
        Ok(())
    });
}
