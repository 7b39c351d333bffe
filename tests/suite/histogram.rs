//! `histogram` and `scatter_reduce`.

use std::fmt::Debug;

use impel::prelude::*;
use impel::{BinNumber, Error, f16};
use proptest::prelude::*;

use crate::common::*;
use crate::numbers::edgy;

fn tally(bins: usize, assigned: impl IntoIterator<Item = Option<usize>>) -> Vec<u32> {
    let mut counts = vec![0; bins];
    assigned.into_iter().flatten().for_each(|bin| counts[bin] += 1);
    counts
}

#[test]
fn any_number_of_bins_counts_even_and_crowded_items() {
    let gpu = gpu();
    let fit = gpu.tuning().histogram_counters as usize;
    for bins in [1, 3, 256, fit - 1, fit, fit + 1, 300_000] {
        for len in [0, 1, 4_097, 200_001] {
            let spreads: [&dyn Fn(u64) -> u64; 3] =
                [&|x| x % (bins as u64 + 2), &|_| bins as u64 - 1, &|x| x >> (x % 64)];
            for spread in spreads {
                let data = random(len, 1, spread);
                let counts = gpu
                    .histogram(&gpu.upload(&data).unwrap(), even_bins(..bins as u64, bins))
                    .unwrap();
                assert_same(
                    &counts.to_vec().unwrap(),
                    &tally(bins, data.iter().map(|&x| Some(x as usize).filter(|&x| x < bins))),
                );
            }
        }
    }
}

fn check_integers<T: BinNumber + Into<i128> + TryFrom<i128> + Debug>(a: T, b: T, bins: usize) {
    let (gpu, (low, high)) = (gpu(), if a < b { (a, b) } else { (b, a) });
    let (first, width) = (low.into(), high.into() - low.into() + 1);
    let near_edges = (0..=bins as i128)
        .flat_map(|bin| (-1..=2).map(move |by| first + bin * width / bins as i128 + by));
    let data: Vec<T> = near_edges.filter_map(|x| x.try_into().ok()).collect();
    let bin = |&x: &T| {
        (low <= x && x <= high).then(|| ((x.into() - first) * bins as i128 / width) as usize)
    };
    let counts = gpu.histogram(&gpu.upload(&data).unwrap(), even_bins(low..=high, bins)).unwrap();
    assert_same(&counts.to_vec().unwrap(), &tally(bins, data.iter().map(bin)));
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn integers_beside_every_edge_are_binned_exactly(a in edgy(), b in edgy(), bins in 1..700usize) {
        check_integers(a as i8, b as i8, bins);
        check_integers(a as u32, b as u32, bins);
        check_integers(a as i64, b as i64, bins);
        check_integers(0, u64::MAX - a % 2, bins);
    }
}

#[test]
fn an_item_on_an_edge_is_in_the_bin_above() -> impel::Result<()> {
    let gpu = gpu();
    let counts = gpu.histogram(counter(0f32, 50_000), even_bins(0.0..50_000.0, 50_000))?;
    assert_same(&counts.to_vec()?, &[1; 50_000]);
    let counts = gpu.histogram(
        counter(f16::ZERO, 2_047),
        even_bins(f16::ZERO..f16::from_f32(2_047.0), 9 * 2_047),
    )?;
    assert_same(&counts.to_vec()?, &[1, 0, 0, 0, 0, 0, 0, 0, 0].repeat(2_047));
    Ok(())
}

macro_rules! floats_beside_edges {
    ($($name:ident $T:ident),*) => {$(
        #[test]
        fn $name() {
            let gpu = gpu();
            let check = |data: &[$T], low: $T, high: $T, bins, expected: &[u32]| {
                let counts = gpu.histogram(&gpu.upload(data).unwrap(), even_bins(low..high, bins));
                assert_same(&counts.unwrap().to_vec().unwrap(), expected);
            };
            let ranges: [($T, $T, usize); 5] =
                [(0.0, 1.0, 10), (-0.3, 0.7, 1_000), (1e-3, 77.7, 4_999), (-9e3, -0.1, 7), (1.0, 1.00001, 300_000)];
            for (low, high, bins) in ranges {
                let edges = (0..=bins).map(|n| low + (high - low) * (n as $T / bins as $T));
                let mut data: Vec<$T> = edges.flat_map(|x| [x.next_down(), x, x.next_up()]).collect();
                // Every number here is then a whole multiple of 2^-80.
                data.retain(|x| *x == 0.0 || x.abs() > 1e-6);
                let whole = |x: $T| (f64::from(x) * 2f64.powi(80)) as i128;
                let bin = |&x: &$T| {
                    let scaled = (whole(x) - whole(low)) * bins as i128;
                    (low <= x && x < high).then(|| (scaled / (whole(high) - whole(low))) as usize)
                };
                check(&data, low, high, bins, &tally(bins, data.iter().map(bin)));
            }
            // The least float decides on which side of an edge an item is.
            let tiny = $T::from_bits(1);
            check(&[1.0, 2.0], tiny, 3.0, 3, &[1, 1, 0]);
            check(&[1.0, 2.0], -tiny, 3.0, 3, &[0, 1, 1]);
            check(&[-tiny, -0.0, tiny], -1e30, 1e30, 2, &[1, 2]);
            check(&[0, 1, 2, 3, 5].map($T::from_bits), 0.0, $T::from_bits(6), 3, &[2, 2, 1]);
        }
    )*};
}
floats_beside_edges!(f32_beside_every_edge_is_binned_exactly f32, f64_beside_every_edge_is_binned_exactly f64);

#[test]
fn too_many_bins_are_refused() {
    let gpu = gpu();
    for bins in [1 << 32, (1 << 32) + 1] {
        let of_floats = gpu.histogram(constant(0.5f32, 1), even_bins(0.0..1.0, bins));
        assert!(matches!(of_floats, Err(Error::TooLarge { .. })), "{of_floats:?}");
        let of_integers = gpu.histogram(constant(0u8, 1), even_bins(.., bins));
        assert!(matches!(of_integers, Err(Error::TooLarge { .. })), "{of_integers:?}");
    }
}

/// Floats in and around the range from 0 to 147.
const AROUND_THE_BINS: [f32; 12] = [
    f32::NEG_INFINITY,
    -1e-30,
    -0.0,
    0.0,
    48.0,
    49.0,
    98.0,
    147f32.next_down(),
    147.0,
    f32::INFINITY,
    f32::NAN,
    -f32::NAN,
];

#[test]
fn f64_outside_the_bins_and_nans_are_not_counted() {
    let gpu = gpu();
    let x = gpu.upload(&AROUND_THE_BINS).unwrap();
    let widened = x.transform(functor!(|x: f32| f64::from(x)));
    let counts = gpu.histogram(widened, even_bins(0.0..=147.0, 3)).unwrap();
    assert_eq!(counts.to_vec().unwrap(), [3, 1, 3]);
}

#[test]
fn floats_outside_the_bins_and_nans_are_not_counted() {
    let gpu = gpu();
    let x = gpu.upload(&AROUND_THE_BINS).unwrap();
    let counts = |result: impel::Result<DeviceVec<u32>>| result.unwrap().to_vec().unwrap();
    assert_eq!(counts(gpu.histogram(&x, even_bins(0.0..147.0, 3))), [3, 1, 2]);
    assert_eq!(counts(gpu.histogram(&x, even_bins(0.0..=147.0, 3))), [3, 1, 3]);
    assert_eq!(
        counts(gpu.histogram(counter(f16::ZERO, 9), even_bins(f16::ONE..f16::from_f32(7.0), 2))),
        [3, 3]
    );
    let wide = gpu.upload(&[f32::NEG_INFINITY, 0.0, 49.0, 49.0, f32::INFINITY]).unwrap();
    assert_eq!(counts(gpu.histogram(&x, edges(&wide))), [2, 3, 0, 4]);
}

#[test]
fn given_edges_match_partition_point_with_no_wait() {
    let gpu = gpu();
    let (data, mut limits) = (random(100_000, 2, |x| x as i16), random(1_000, 3, |x| x as i16 / 2));
    limits.sort_unstable();
    let (x, all, waits) =
        (gpu.upload(&data).unwrap(), gpu.upload(&limits).unwrap(), gpu.statistics().waits);
    let (count, mut out) = (gpu.count(constant(0, 901), 0).unwrap(), zeros::<u64>(&gpu, 999));
    gpu.histogram_into(&x, edges(all.slice(..&count)), &mut out).unwrap();
    assert_eq!(gpu.statistics().waits, waits);
    let bin = |x: &i16| {
        limits.partition_point(|limit| limit <= x).checked_sub(1).filter(|&bin| bin < 900)
    };
    assert_same(
        &out.to_vec().unwrap(),
        &tally(999, data.iter().map(bin)).into_iter().map(u64::from).collect::<Vec<_>>(),
    );
}

#[test]
fn senseless_bins_are_errors() {
    let (gpu, x, y) = (gpu(), counter(0, 9), counter(0.0f32, 9));
    let errors = [
        gpu.histogram(x, even_bins(0..9, 0)),
        gpu.histogram(x, even_bins(3..3, 1)),
        gpu.histogram(x, edges(counter(0, 0))),
        gpu.histogram(y, even_bins(0.0.., 1)),
        gpu.histogram(y, even_bins(0.0..f32::NAN, 1)),
        gpu.histogram(y, even_bins(0.0..f32::MAX, 9)),
    ];
    assert!(
        errors.iter().all(|error| matches!(error, Err(Error::InvalidArgument(_)))),
        "{errors:?}"
    );
    assert_eq!(gpu.histogram(x, edges(x.rev())).unwrap().to_vec(), Err(Error::OutOfDomain));
    assert!(matches!(
        gpu.histogram(counter(0u32, 1 << 32), even_bins(.., 1)),
        Err(Error::TooLarge { .. })
    ));
    assert!(matches!(
        gpu.histogram_into(x, even_bins(.., 2), &mut zeros::<u32>(&gpu, 3)),
        Err(Error::LengthMismatch { .. })
    ));
}

#[test]
fn scatter_reduce_folds_in_the_order_of_the_items() {
    let gpu = gpu();
    for (len, slots, used) in [
        (0, 0, 1),
        (0, 3, 1),
        (9, 1, 1),
        (70_001, 256, 1),
        (70_001, 256, 256),
        (70_001, 100_000, 100_000),
    ] {
        let (data, indices) =
            (random(len, 4, affine), random(len, 5, |x| (slots - 1 - x % used) as i32));
        let mut expected = random(slots as usize, 6, affine);
        let (mut out, waits) = (gpu.upload(&expected).unwrap(), gpu.statistics().waits);
        gpu.scatter_reduce(
            &gpu.upload(&data).unwrap(),
            &gpu.upload(&indices).unwrap(),
            compose,
            &mut out,
        )
        .unwrap();
        assert_eq!(gpu.statistics().waits, waits);
        data.iter()
            .zip(indices)
            .for_each(|(&item, i)| expected[i as usize] = compose(expected[i as usize], item));
        assert_same(&out.to_vec().unwrap(), &expected);
    }
}

#[test]
fn scatter_reduce_drops_and_reports_an_index_out_of_range() {
    let gpu = gpu();
    let mut out = gpu.upload(&[10, 20, 30, 40]).unwrap();
    gpu.scatter_reduce(
        counter(1, 5),
        &gpu.upload(&[1i64, -1, 2, 1 << 32, 1]).unwrap(),
        Plus,
        out.slice_mut(..2),
    )
    .unwrap();
    assert_eq!((out.to_vec(), out.to_vec()), (Err(Error::OutOfBounds), Ok(vec![10, 26, 30, 40])));
}
