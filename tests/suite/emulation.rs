//! 64-bit numbers on a device that has no 64-bit types.

use std::fmt::Debug;

use impel::interop::wgpu::{self as interop, wgpu};
use impel::kernel::cubecl::future::block_on;
use impel::prelude::*;
use impel::{Capabilities, Error};

use crate::common::*;

/// On wgpu, a device that was asked for no features, and so rejects a shader that uses one.
fn plain_gpu() -> Device {
    let info = gpu().info();
    if info.backend() != "wgpu" {
        return info.open_within(&Capabilities::BASELINE).unwrap();
    }
    let adapter = block_on(wgpu::Instance::default().request_adapter(&Default::default())).unwrap();
    let (device, queue) = block_on(adapter.request_device(&Default::default())).unwrap();
    interop::device(&device, &queue).unwrap()
}

/// Every pair of numbers whose words are at an edge, and random pairs of every two lengths.
fn pairs() -> Vec<(u64, u64)> {
    let words = [0, 1, 2, 0xffff, 0x1_0000, 0x7fff_ffff, 0x8000_0000, 0x8000_ffff, 0xffff_ffff];
    let edges: Vec<u64> = words.iter().flat_map(|high| words.map(|low| high << 32 | low)).collect();
    let at_edges = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b)));
    let random = random_u64(1 << 15, 1).into_iter().zip(random_u64(1 << 15, 2)).enumerate();
    at_edges.chain(random.map(|(n, (a, b))| (a >> (n % 64), b >> (n / 64 % 64)))).collect()
}

/// Compares `f` on the device with `f` on the host. All NaNs are the same.
#[track_caller]
fn check<A: Element + Debug, F: Functor<A, Output: Debug>>(inputs: &[A], f: F) {
    let gpu = plain_gpu();
    let found = items(&gpu, gpu.upload(inputs).unwrap().transform(f), inputs.len());
    for (&input, found) in inputs.iter().zip(found) {
        assert_eq!(format!("{found:?}"), format!("{:?}", f.call(input)), "of {input:?}");
    }
}

macro_rules! integers {
    ($($name:ident $T:ident),*) => {$(
        #[test]
        fn $name() {
            let inputs: Vec<($T, $T)> = pairs().into_iter().map(|(a, b)| (a as $T, b as $T)).collect();
            check(&inputs, functor!(|a: $T, b: $T| {
                let (divisor, n) = (if b == 0 { 5 } else { b }, b as u32 % 131);
                (
                    (a + b, a - b, a * b, a / divisor, a % divisor, a.div_euclid(divisor), a.rem_euclid(divisor)),
                    (a & b, a | b, a ^ b, !a, a << n, a >> n, a.rotate_left(n), a.pow(n)),
                    (a < b, a <= b, a > b, a >= b, a == b, a != b, a.min(b), a.max(b)),
                    (a.saturating_add(b), a.saturating_sub(b), a.abs_diff(b), a.wrapping_neg(), a.reverse_bits()),
                    (a.count_ones(), a.leading_zeros(), a.trailing_zeros(), a as i16, a as f32, a as f64),
                )
            }));
            // Words that are known while the kernel is built take other paths.
            check(&inputs, functor!(|a: $T, b: $T| {
                let (short, upper) = (b as u32 as $T, b << 32);
                (
                    (a / 7, a % 8, a / (1 << 40), a / 0x3_0000_0000, a % 0x1234_5678_9abc, 1000 / (b | 1), a / (short | 1)),
                    (a * 16, a * (1 << 33), a * 0x9e37_79b9_7f4a_7c15u64 as $T, 3 * a, short * short, upper * short),
                    (a + short, short + upper, upper - a, short - upper, a & 0xffff_ffff, a | 0xffff_ffff, short / (a | 1)),
                    (a << 1, a << 31, a << 32, a << 63, a >> 1, a >> 31, a >> 32, a >> 63),
                    (1 << (b as u32) ^ a, short >> (a as u32), short << 7, short < a, upper < 9, <$T>::MIN >> 35),
                )
            }));
        }
    )*};
}
integers!(u64_operations_match_the_host u64, i64_operations_match_the_host i64);

#[test]
fn floats_convert_and_compare_as_on_the_host() {
    // Halfway cases of both `f32` and `f64`, with and without a bit far below.
    let ties =
        (0..40).flat_map(|by| [0x100_0001u64 << by, 0x100_0003 << by, (0x100_0001 << by) + 1]);
    let ties = ties.chain((0..11).flat_map(|by| [((1 << 53) + 1) << by, ((1 << 53) + 3) << by]));
    let mut inputs: Vec<_> = ties.map(|n| (n, n as f32, n as f64)).collect();
    inputs.extend(random(9_000, 3, |n| (n, awkward_f32(n), awkward_f64(n.rotate_left(9)))));
    // These are the `f64`s around the whole range of `f32`.
    let scaled = |n: u64| n as i64 as f64 * 2f64.powi((n % 300) as i32 - 220);
    inputs.extend(random(9_000, 4, |n| (n, scaled(n) as f32, scaled(n))));
    check(
        &inputs,
        functor!(|n: u64, x: f32, y: f64| (
            (
                n as f32,
                n as i64 as f32,
                n as f64,
                n as i64 as f64,
                n as i32 as f64,
                n as u32 as f64
            ),
            (x as u64, x as i64, y as u64, y as i64, y as u32, y as i32, x as f64, y as f32),
            (y < x as f64, y == x as f64, y >= 0.0, y.min(1.0), -y, y.abs(), y.is_nan()),
        )),
    );
}

#[test]
fn dividing_by_zero_is_still_an_error() {
    let quotients =
        plain_gpu().collect(counter(0u64, 2).transform(functor!(|x: u64| (1 << 40) / x)));
    assert_eq!(quotients.unwrap().to_vec(), Err(Error::DivisionByZero));
}

#[test]
fn f64_sorts_and_only_its_arithmetic_is_missing() {
    let gpu = plain_gpu();
    let mut expected = random(3_000, 5, awkward_f64);
    let mut x = gpu.upload(&expected).unwrap();
    gpu.sort(&mut x, Ascending).unwrap();
    expected.sort_by(|a, b| float_order(*a, *b));
    let bits = |floats: &[f64]| floats.iter().map(|x| x.to_bits()).collect::<Vec<_>>();
    assert_same(&bits(&x.to_vec().unwrap()), &bits(&expected));

    let missing = Some(Error::Unsupported("`f64` arithmetic".into()));
    assert_eq!(gpu.reduce(&x, 0.0, Plus).err(), missing);
    assert_eq!(gpu.launch(1, 32, kernels::halve::expand, (&mut x,)).err(), missing);
}

#[test]
fn algorithms_that_count_in_64_bits_run() -> impel::Result<()> {
    let gpu = plain_gpu();
    let x = gpu.collect(counter(0u32, 600))?;
    assert_eq!(gpu.top_k(&x, 3, Descending)?.1.to_vec()?, [599, 598, 597]);
    assert_eq!(gpu.segmented_reduce(&x, rows(300), 0, Plus)?.to_vec()?, [44_850, 134_850]);
    assert_eq!(gpu.histogram(&x, even_bins(0..700, 3))?.to_vec()?, [234, 233, 133]);
    assert_eq!(gpu.run_length_decode(x.slice(5..8), x.slice(..3))?.to_vec()?, [6, 7, 7]);
    let plus_last = functor!([x: [u32]] |i: u32| x[x.len() - 1] + i);
    assert_eq!(gpu.collect(counter(0, 2).transform(plus_last))?.to_vec()?, [599, 600]);
    // Positions past 2^32 need 64-bit indices.
    let far = counter(0u64, 1 << 40).step_by(1 << 33).slice(3..5);
    assert_eq!(gpu.collect(far)?.to_vec()?, [3 << 33, 4 << 33]);
    Ok(())
}

#[test]
fn a_seed_gives_the_same_values() -> impel::Result<()> {
    let draw = |gpu: Device| -> impel::Result<_> {
        let mut shuffled = gpu.collect(counter(0u32, 1_000))?;
        gpu.shuffle(&mut shuffled, 7)?;
        let integers = gpu.collect(uniform(5..1u64 << 50, 1_000, 8))?;
        let floats = gpu.collect(uniform(0.0..1f32, 1_000, 9))?;
        Ok((shuffled.to_vec()?, integers.to_vec()?, floats.to_vec()?))
    };
    assert!(draw(plain_gpu())? == draw(gpu())?);
    Ok(())
}

mod kernels {
    use impel::kernel::prelude::*;

    #[cube]
    pub fn halve(x: &mut InOut<f64>) {
        x[UNIT_POS as usize] = x[UNIT_POS as usize] * 0.5;
    }

    #[cube]
    pub fn mix(x: &Input<u64>, salt: u64, out: &mut Output<(u64, i64, u32)>) {
        let i = UNIT_POS as usize;
        let mut shared = SharedMemory::<u64>::new(32usize);
        shared[i] = x[i];
        sync_cube();
        let table = Array::<u64>::from_data(comptime![vec![3u64, 1u64 << 40]]);
        let mut sum = shared[31 - i] ^ salt;
        for step in salt..salt + 3 {
            sum = sum * 0x1_0000_0003u64 + step / table[i % 2];
        }
        match x[i] >> 62 {
            0 => {
                sum += 1;
            }
            3 => {
                sum -= 0x2_0000_0000u64;
            }
            _ => {}
        }
        let signed = i64::cast_from(x[i]);
        let least = select(signed < -5, signed % 1000, signed >> 3);
        out[i] = (sum, least, u32::cast_from(sum >> 20) + sum.count_ones());
    }

    #[cube]
    pub fn keep_larger(x: &mut InOut<f64>) {
        let (own, first) = (x[UNIT_POS as usize + 1], x[0]);
        x[UNIT_POS as usize + 1] = select(own >= first, own, first);
    }

    #[cube]
    pub fn across_plane(x: &Input<i64>, out: &mut Output<(i64, i64, i64, u32)>) {
        // Units are numbered plane by plane, since a driver chooses which share one.
        let i = (PLANE_POS * PLANE_DIM + UNIT_POS_PLANE) as usize;
        out[i] = (plane_sum(x[i]), plane_min(x[i]), plane_max(x[i]), PLANE_DIM);
    }
}

#[test]
fn a_kernel_can_hold_64_bit_numbers() -> impel::Result<()> {
    let gpu = plain_gpu();
    let (x, salt) = (random_u64(32, 6), (7 << 40) - 2);
    let mut out = zeros(&gpu, 32);
    gpu.launch(1, 32, kernels::mix::expand, (&gpu.upload(&x)?, salt, &mut out))?;
    let expected = |i: usize| {
        let step = |sum: u64, step| {
            sum.wrapping_mul(0x1_0000_0003).wrapping_add(step / [3, 1 << 40][i % 2])
        };
        let sum = (salt..salt + 3).fold(x[31 - i] ^ salt, step);
        let sum = sum.wrapping_add_signed([1, 0, 0, -0x2_0000_0000][(x[i] >> 62) as usize]);
        let signed = x[i] as i64;
        let least = if signed < -5 { signed % 1000 } else { signed >> 3 };
        (sum, least, ((sum >> 20) as u32).wrapping_add(sum.count_ones()))
    };
    assert_same(&out.to_vec()?, &(0..32).map(expected).collect::<Vec<_>>());

    let floats: Vec<f64> =
        (0..33).map(|n| f64::from(n * 7 % 33 - 16) * 0.1 + 1.6 * f64::from(n == 0)).collect();
    let mut raised = gpu.upload(&floats)?;
    gpu.launch(1, 32, kernels::keep_larger::expand, (&mut raised,))?;
    assert_same(&raised.to_vec()?, &floats.iter().map(|x| x.max(floats[0])).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_kernel_can_fold_64_bit_integers_across_a_plane() -> impel::Result<()> {
    let gpu =
        gpu().info().open_adjusted(|device| (device.int64, device.float64) = (false, false))?;
    let x = random(64, 7, |bits| bits as i64 >> (bits % 2 * 31));
    let mut out = zeros(&gpu, 64);
    gpu.launch(1, 64, kernels::across_plane::expand, (&gpu.upload(&x)?, &mut out))?;
    let found = out.to_vec()?;
    let width = found[0].3;
    for (plane, found) in x.chunks(width as usize).zip(found.chunks(width as usize)) {
        let sum = plane.iter().fold(0, |sum, x| x.wrapping_add(sum));
        let (least, most) = (*plane.iter().min().unwrap(), *plane.iter().max().unwrap());
        assert_same(found, &vec![(sum, least, most, width); plane.len()]);
    }
    Ok(())
}
