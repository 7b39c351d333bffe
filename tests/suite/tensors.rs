//! Casts, repeats, strides and gathers of rows.

use std::collections::HashSet;
use std::fmt::Debug;

use impel::prelude::*;
use impel::{Error, Result, bf16, f16};

use crate::common::*;

/// Checks a view's items on the device, and as a functor on the host reads them.
#[track_caller]
fn check<T: Element + Debug>(gpu: &Device, view: impl View<Item = T> + Copy, expected: &[T]) {
    // Text tells the two zeros apart, and makes all NaNs equal.
    let texts = |items: &[T]| items.iter().map(|item| format!("{item:?}")).collect::<Vec<_>>();
    assert_same(&texts(&items(gpu, view, expected.len())), &texts(expected));
    let item = functor!([view: [T]] |i: usize| view[i]);
    let fetched: Vec<T> = (0..expected.len()).map(|i| item.call(i)).collect();
    assert_same(&texts(&fetched), &texts(expected));
}

/// Checks the cast of `$data` to several types against `as`, once `$widen` has been applied.
macro_rules! check_casts {
    ($gpu:ident, $data:expr, $widen:expr) => {{
        let data = $data;
        let x = $gpu.upload(&data)?;
        let integers = (x.cast::<u8>(), x.cast::<i16>(), x.cast::<i32>(), x.cast::<u64>());
        let floats = (x.cast::<f16>(), x.cast::<bf16>(), x.cast::<f32>(), x.cast::<f64>());
        let expected = data.map($widen).map(|x| {
            let halves = (f16::from_f32(x as f32), bf16::from_f32(x as f32));
            ((x as u8, x as i16, x as i32, x as u64), (halves.0, halves.1, x as f32, x as f64))
        });
        check(&$gpu, (integers, floats), &expected);
    }};
}

#[test]
fn casts_agree_with_as_on_the_device_and_the_host() -> Result<()> {
    let gpu = gpu();
    // The last lies just above a tie of `f16`, and on that tie once it is an `f32`.
    let floats = [0.0, -0.0, -1.9, 255.5, 7e4, -3e9, 1e30, f64::INFINITY, f64::NAN, 2049.000001];
    check_casts!(gpu, floats, |x| x);
    check_casts!(gpu, floats.map(|x| x as f32), f64::from);
    check_casts!(gpu, floats.map(f16::from_f64), f16::to_f64);
    check_casts!(gpu, floats.map(bf16::from_f64), bf16::to_f64);
    let integers = [0, 1, -1, 200, -129, 65_520, (1 << 24) + 1, (1 << 53) + 1, i64::MIN, i64::MAX];
    check_casts!(gpu, integers, i128::from);
    check_casts!(gpu, integers.map(|x| x as u64), i128::from);
    check_casts!(gpu, integers.map(|x| x as u32), i128::from);
    check_casts!(gpu, integers.map(|x| x as i8), i128::from);
    check_casts!(gpu, [false, true], i128::from);
    Ok(())
}

#[test]
fn items_are_repeated_and_cycled() -> Result<()> {
    let gpu = gpu();
    let x = gpu.upload(&[4u8, 5, 6])?;
    check(&gpu, x.repeat_each(2), &[4, 4, 5, 5, 6, 6]);
    check(&gpu, x.repeat_each(0), &[]);
    check(&gpu, x.cycle(7), &[4, 5, 6, 4, 5, 6, 4]);
    check(&gpu, x.cycle(2), &[4, 5]);
    check(&gpu, x.slice(..0).cycle(0), &[]);
    check(&gpu, x.repeat_each(2).cycle(8).rev(), &[4, 4, 6, 6, 5, 5, 4, 4]);
    Ok(())
}

#[test]
fn strides_transpose_broadcast_and_slide() -> Result<()> {
    let gpu = gpu();
    let mut x = gpu.collect(counter(0u16, 6))?;
    check(&gpu, x.strided(&[3, 2], &[1, 3]), &[0, 3, 1, 4, 2, 5]);
    check(&gpu, x.strided(&[2, 1, 3], &[3, usize::MAX, 1]), &[0, 1, 2, 3, 4, 5]);
    check(&gpu, x.slice(1..).strided(&[2, 3], &[0, 2]), &[1, 3, 5, 1, 3, 5]);
    check(&gpu, x.strided(&[2, 3], &[1, 1]), &[0, 1, 2, 1, 2, 3]);
    check(&gpu, x.rev().strided(&[], &[]), &[5]);
    check(&gpu, x.strided(&[usize::MAX, 9, 0], &[9, 9, 9]), &[]);
    assert_eq!(items(&gpu, (&mut x).strided(&[2, 2], &[0, 1]), 4), [0, 1, 0, 1]);

    let bit_reversed = counter(0u8, 256).strided(&[2; 8], &[1, 2, 4, 8, 16, 32, 64, 128]);
    check(&gpu, bit_reversed, &(0..=255).map(u8::reverse_bits).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_strided_view_is_sorted_in_place() -> Result<()> {
    let gpu = gpu();
    let data = random(150 * 101, 1, |bits| bits as u16);
    let positions: Vec<usize> =
        (0..100).flat_map(|column| (0..150).map(move |row| row * 101 + column)).collect();
    let mut sorted: Vec<u16> = positions.iter().map(|&at| data[at]).collect();
    sorted.sort_unstable();
    let mut expected = data.clone();
    positions.iter().zip(sorted).for_each(|(&at, item)| expected[at] = item);

    let mut x = gpu.upload(&data)?;
    gpu.sort((&mut x).strided(&[100, 150], &[1, 101]), Ascending)?;
    assert_same(&x.to_vec()?, &expected);
    Ok(())
}

#[test]
fn strides_are_written_exactly_if_they_name_no_position_twice() -> Result<()> {
    let gpu = gpu();
    let mut x = gpu.zeros::<u32>(128)?;
    for bits in random_u64(600, 1) {
        let shape = [0, 8, 16].map(|shift| 1 + (bits >> shift) as usize % 4);
        let strides = [24, 32, 40].map(|shift| (bits >> shift) as usize % 14);
        let mut positions = vec![0];
        for (size, stride) in shape.into_iter().zip(strides) {
            let along = |at: usize| (0..size).map(move |n| at + n * stride);
            positions = positions.into_iter().flat_map(along).collect();
        }
        let is_distinct = positions.iter().collect::<HashSet<_>>().len() == positions.len();

        let mut expected = x.to_vec()?;
        let written = gpu.copy(counter(1, positions.len()), (&mut x).strided(&shape, &strides));
        assert_eq!(written.is_ok(), is_distinct, "{shape:?} with {strides:?}");
        if is_distinct {
            positions.into_iter().zip(1..).for_each(|(at, item)| expected[at] = item);
        }
        assert_eq!(x.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn bad_shapes_are_refused_before_anything_is_written() -> Result<()> {
    let gpu = gpu();
    let mut x = gpu.collect(counter(0u32, 6))?;
    let mut y = gpu.collect(counter(0u32, 20_000))?;
    let first = constant(0u32, 1);
    let mut twice = (&mut x).strided(&[2, 2], &[1, 1]);
    let errors = [
        gpu.for_each(first, functor!([twice: &mut [u32]] |i: u32| twice[i] = 9)),
        gpu.fill(9, (&mut x).strided(&[2, 3], &[0, 1])),
        gpu.sort_by_key(&mut y, (&mut x).strided(&[20_000], &[0]), Descending),
        gpu.fill(9, (&mut x).strided(&[2, 3], &[3])),
        gpu.fill(9, (&mut x).strided(&[1; 9], &[1; 9])),
        gpu.fill(9, (&mut x).strided(&[2, 3], &[4, 1])),
        gpu.fill(9, (&mut x).strided(&[3], &[1 << 63])),
        gpu.fill(9, (&mut x).strided(&[1 << 32, 1 << 32], &[0, 0])),
        gpu.copy(counter(0, 4).repeat_each(1 << 62), &mut x),
        gpu.copy(counter(0, 0).cycle(6), &mut x),
        gpu.gather_rows_into(&y, 0, first, &mut x),
        gpu.gather_rows_into(&y, 6, first, &mut x),
        gpu.gather_rows_into(&y, 5, first, &mut x),
    ];
    insta::assert_snapshot!(errors.map(|error| error.unwrap_err().to_string()).join("\n"), @r"
    a view is written whose strides name a position twice
    a view is written whose strides name a position twice
    a view is written whose strides name a position twice
    the shape [2, 3] and the strides [3] have different numbers of axes
    too many axes of a strided view: 9, where the limit is 8
    the shape [2, 3] and the strides [4, 1] reach position 6 in a view of 6 items
    the shape [3] and the strides [9223372036854775808] go further than `usize` can count
    the shape [4294967296, 4294967296] and the strides [0, 0] go further than `usize` can count
    4 times 4611686018427387904 items are more than `usize` can count
    `cycle` cannot make 6 items of an empty view
    rows need a width of at least 1
    20000 items are not whole rows of 6
    lengths differ: expected 5 items, found 6
    ");
    assert_eq!(x.to_vec()?, [0, 1, 2, 3, 4, 5]);
    assert_same(&y.to_vec()?, &(0..20_000).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn strides_too_hard_to_check_are_read_and_not_written() -> Result<()> {
    let gpu = gpu();
    let shape = [1 << 21, 1 << 21];
    let strides = [(1 << 22) + 1, 1 << 22];
    let corner = counter(0u64, 1 << 50).strided(&shape, &strides).slice(..2);
    assert_eq!(items(&gpu, corner, 2), [0, 1 << 22]);
    let refused = gpu.fill(9u32, discard().strided(&shape, &strides).slice(..2));
    assert!(refused.unwrap_err().to_string().contains("interleave too finely"));
    Ok(())
}

#[test]
fn each_view_follows_a_count() -> Result<()> {
    let gpu = gpu();
    let mut x = gpu.collect(counter(1u32, 8))?;
    let four = gpu.scalar(4u32)?;
    let head = x.slice(..&four);
    assert_eq!(gpu.collect(head.cast::<f32>())?.to_vec()?, [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(gpu.collect(head.repeat_each(2).rev())?.to_vec()?, [4, 4, 3, 3, 2, 2, 1, 1]);
    check(&gpu, head.cycle(6), &[1, 2, 3, 4, 1, 2]);
    check(&gpu, head.strided(&[2, 2], &[1, 2]), &[1, 3, 2, 4]);

    let zero = gpu.scalar(0u32)?;
    let of_nothing = gpu.collect(x.slice(..&zero).cycle(2))?;
    assert_eq!(of_nothing.to_vec(), Err(Error::OutOfBounds));
    assert_eq!(of_nothing.to_vec()?, [0, 0]);

    let past_count = gpu.collect(head.strided(&[3], &[2]))?;
    assert_eq!(past_count.to_vec(), Err(Error::OutOfBounds));
    assert_eq!(past_count.to_vec()?, [1, 3, 0]);
    gpu.fill(9, x.slice_mut(..&four).strided(&[3], &[2]))?;
    assert_eq!(gpu.sync(), Err(Error::OutOfBounds));
    assert_eq!(x.to_vec()?, [9, 2, 9, 4, 5, 6, 7, 8]);
    Ok(())
}

#[test]
fn each_view_goes_past_32_bits() -> Result<()> {
    let gpu = gpu();
    let side = 1 << 17;
    let short = counter(0u32, side);
    check(&gpu, short.repeat_each(side).rev().step_by(side << 16), &[131_071, 65_535]);
    check(&gpu, counter(0u32, 7).cycle(1 << 33).rev().slice(..2), &[0, 6]);
    check(
        &gpu,
        short.strided(&[side, side], &[1, 0]).rev().step_by(side << 16),
        &[131_071, 65_535],
    );

    let huge = counter(0u64, 1 << 34);
    check(&gpu, huge.strided(&[2, 2], &[1, 1 << 33]), &[0, 1 << 33, 1, (1 << 33) + 1]);
    check(&gpu, huge.cast::<u32>().rev().slice(..1), &[u32::MAX]);
    let rows = gpu.gather_rows(huge, 2, constant(u32::MAX, 1))?;
    assert_eq!(rows.to_vec()?, [(1 << 33) - 2, (1 << 33) - 1]);

    // A position that wrapped at 32 bits would land in the vector.
    let mut x = gpu.zeros::<u32>(2)?;
    gpu.copy(counter(1, 5), (&mut x).chain(discard()).strided(&[5], &[1 << 30]))?;
    assert_eq!(x.to_vec()?, [1, 0]);
    Ok(())
}

#[test]
fn rows_are_gathered() -> Result<()> {
    let gpu = gpu();
    for width in [1, 3, 100, 5_001] {
        let data = random(width * 13, 1, |bits| bits as u8);
        let numbers = random(20, 2, |bits| (bits % 13) as i16);
        let row = |&number: &i16| &data[number as usize * width..][..width];
        let expected: Vec<u8> = numbers.iter().flat_map(row).copied().collect();
        let x = gpu.upload(&data)?;
        let indices = gpu.upload(&numbers)?;
        assert_same(&gpu.gather_rows(&x, width, &indices)?.to_vec()?, &expected);

        let seven = gpu.scalar(7u32)?;
        let first_rows = gpu.gather_rows(&x, width, indices.slice(..&seven))?;
        assert_same(&first_rows.to_vec()?, &expected[..7 * width]);
    }
    Ok(())
}

#[test]
fn a_missing_row_reads_zeros_and_is_reported() -> Result<()> {
    let gpu = gpu();
    let x = gpu.collect(counter(1u32, 6))?;
    // The last two would wrap to row 0 if they were multiplied by the width.
    for bad in [3, -1, 1 << 31, i64::MIN] {
        let rows = gpu.gather_rows(&x, 2, &gpu.upload(&[bad, 1])?)?;
        assert_eq!(rows.to_vec(), Err(Error::OutOfBounds));
        assert_eq!(rows.to_vec()?, [0, 0, 3, 4]);
    }
    for (len, row, error) in [(4u32, 2u32, Error::OutOfBounds), (5, 0, Error::BadSegments)] {
        let len = gpu.scalar(len)?;
        let rows = gpu.gather_rows(x.slice(..&len), 2, constant(row, 1))?;
        assert_eq!(rows.to_vec(), Err(error));
    }
    Ok(())
}
