//! Zeros, scalars, single items, partial writes, sorted copies, and signed positions.

use std::fmt::Debug;

use impel::prelude::*;
use impel::{Error, Rank, Result, f16};

use crate::common::*;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C, align(16))]
struct Padded {
    flag: bool,
    value: f32,
}

#[test]
fn zeros_are_zero_in_reused_memory() -> Result<()> {
    let gpu = gpu();
    for len in [0, 1, 3, 1_001] {
        drop(gpu.upload(&vec![u8::MAX; len])?);
        assert_eq!(gpu.zeros::<u8>(len)?.to_vec()?, vec![0; len]);
        drop(gpu.upload(&vec![Padded { flag: true, value: 1.0 }; len])?);
        let blank = Padded { flag: false, value: 0.0 };
        assert_eq!(gpu.zeros::<Padded>(len)?.to_vec()?, vec![blank; len]);
    }
    assert!(matches!(gpu.zeros::<u64>(usize::MAX), Err(Error::TooLarge { .. })));
    Ok(())
}

#[test]
fn a_scalar_is_read_and_captured() -> Result<()> {
    let gpu = gpu();
    assert_eq!(gpu.scalar((true, -3i8, 7u64))?.read()?, (true, -3, 7));
    let step = gpu.scalar(5u8)?;
    let scaled = counter(1u8, 3).transform(functor!([step: &Scalar<u8>] |x: u8| x * step));
    assert_eq!(items(&gpu, scaled, 3), [5, 10, 15]);
    Ok(())
}

#[test]
fn get_reads_one_item_and_reports_faults() -> Result<()> {
    let gpu = gpu();
    let colours: Vec<[u8; 3]> = (0..7).map(|n| [n, n + 10, n + 20]).collect();
    let x = gpu.upload(&colours)?;
    assert_eq!((0..7).map(|i| x.get(i)).collect::<Result<Vec<_>>>()?, colours);
    assert_eq!(x.get(7).unwrap_err().to_string(), "the range 7..8 does not lie within 0..7");
    assert!(matches!(x.get(usize::MAX), Err(Error::BadRange { .. })));

    let gathered = gpu.gather(&x, counter(6u32, 2))?;
    assert_eq!(gathered.get(0), Err(Error::OutOfBounds));
    assert_eq!(gathered.get(0)?, colours[6]);
    Ok(())
}

/// Writes every range of a short vector, and checks the whole vector each time.
fn check_every_range<T: Element + PartialEq + Debug>(make: fn(u64) -> T) -> Result<()> {
    let gpu = gpu();
    let mut expected = random(11, 0, make);
    let mut x = gpu.upload(&expected)?;
    for start in 0..=expected.len() {
        for end in start..=expected.len() {
            let new = random(end - start, (1 + 16 * start + end) as u64, make);
            x.write_at(start, &new)?;
            expected[start..end].copy_from_slice(&new);
            assert_eq!(x.to_vec()?, expected, "after writing {start}..{end}");
        }
    }
    Ok(())
}

#[test]
fn write_at_keeps_the_neighbours_of_any_range() -> Result<()> {
    check_every_range(|bits| bits as u8)?;
    check_every_range(|bits| bits & 1 == 1)?;
    check_every_range(|bits| bits as i16)?;
    check_every_range(|bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8])?;
    check_every_range(|bits| (bits as u8, bits))?;
    check_every_range(|bits| Padded { flag: bits & 1 == 1, value: bits as f32 })
}

#[test]
fn write_at_follows_queued_work_and_never_waits() -> Result<()> {
    let gpu = gpu();
    // `bool`s are repacked, and this many take several pieces.
    let flags = random(600_001, 1, |bits| bits & 1 == 1);
    let mut x = gpu.collect(constant(true, flags.len() + 5))?;
    x.write_at(3, &flags)?;
    assert_eq!(gpu.statistics().waits, 0);
    assert_same(&x.to_vec()?, &[&[true; 3], &flags[..], &[true; 2]].concat());
    Ok(())
}

#[test]
fn write_at_past_the_end_writes_nothing() -> Result<()> {
    let mut x = gpu().upload(&[1u8, 2, 3])?;
    let error = x.write_at(2, &[8, 9]).unwrap_err();
    assert_eq!(error.to_string(), "the range 2..4 does not lie within 0..3");
    assert!(matches!(x.write_at(4, &[]), Err(Error::BadRange { .. })));
    assert!(matches!(x.write_at(usize::MAX, &[9]), Err(Error::BadRange { .. })));
    assert_eq!(x.to_vec()?, [1, 2, 3]);
    Ok(())
}

fn check_scalar_ends<T: Integer>(start: T, end: T, bad_ends: &[T]) -> Result<()> {
    let gpu = gpu();
    let x = gpu.collect(counter(0u32, 10))?;
    let start = gpu.scalar(start)?;
    let end = gpu.scalar(end)?;
    let middle = x.slice(&start..&end);
    let sum = gpu.reduce(middle, 0, Plus)?;
    assert_eq!(gpu.statistics().waits, 0);
    assert_eq!(sum.read()?, 2 + 3 + 4);
    assert_eq!(functor!([middle: [u32]] |i: u32| (middle[i], middle.len())).call(1), (3, 3));
    for &bad in bad_ends {
        let bad = gpu.scalar(bad)?;
        assert_eq!(gpu.reduce(x.slice(..&bad), 0, Plus)?.read(), Err(Error::OutOfBounds));
        assert_eq!(gpu.reduce(x.slice(&bad..), 0, Plus)?.read(), Err(Error::OutOfBounds));
    }
    Ok(())
}

#[test]
fn a_scalar_of_any_integer_ends_a_slice() -> Result<()> {
    check_scalar_ends(2u8, 5, &[11, u8::MAX])?;
    check_scalar_ends(2i8, 5, &[11, -1, i8::MIN])?;
    check_scalar_ends(2u16, 5, &[11])?;
    check_scalar_ends(2i16, 5, &[-1])?;
    check_scalar_ends(2u32, 5, &[u32::MAX])?;
    check_scalar_ends(2i32, 5, &[-1, i32::MIN])?;
    check_scalar_ends(2u64, 5, &[1 << 32])?;
    check_scalar_ends(2i64, 5, &[-1, i64::MIN, (1 << 32) + 1])?;
    check_scalar_ends(2usize, 5, &[usize::MAX])
}

#[test]
fn a_negative_end_is_no_position_in_a_view_past_32_bits() -> Result<()> {
    let gpu = gpu();
    let huge = counter(0u64, 1 << 33);
    let start = gpu.scalar(-1i32)?;
    assert_eq!(gpu.collect(huge.slice(&start..).slice(..1)).err(), Some(Error::OutOfBounds));
    let start = gpu.scalar(1i64 << 32)?;
    assert_eq!(gpu.collect(huge.slice(&start..).slice(..1))?.to_vec()?, [1 << 32]);
    Ok(())
}

#[test]
fn sorted_leaves_its_input_and_stops_at_a_count() -> Result<()> {
    let gpu = gpu();
    for len in [0, 5, 20_000] {
        let data = random(len, 1, |bits| bits as i16);
        let x = gpu.upload(&data)?;
        let mut expected = data.clone();
        expected.sort_by_key(|&x| x >> 8);
        let high_byte = Ascending.bits(8..);
        assert_same(&gpu.sorted(&x, high_byte)?.to_vec()?, &expected);
        assert_same(&x.to_vec()?, &data);

        let half = gpu.scalar(len / 2)?;
        let mut expected = data[..len / 2].to_vec();
        expected.sort_by_key(|&x| x >> 8);
        assert_same(&gpu.sorted(x.slice(..&half), high_byte)?.to_vec()?, &expected);

        let mut out = gpu.zeros::<i16>(len)?;
        let waits = gpu.statistics().waits;
        gpu.sorted_into(x.slice(..&half), high_byte, &mut out)?;
        assert_eq!(gpu.statistics().waits, waits);
        expected.resize(len, 0);
        assert_same(&out.to_vec()?, &expected);
    }
    let mut short = gpu.upload(&[7u32; 2])?;
    let refused = gpu.sorted_into(counter(0, 3), Ascending, &mut short);
    assert!(matches!(refused, Err(Error::LengthMismatch { .. })));
    assert_eq!(short.to_vec()?, [7, 7]);
    Ok(())
}

fn check_ranks<R: Rank>() -> Result<()> {
    let gpu = gpu();
    let read = |ranks: &DeviceVec<R>, len: usize| -> Result<Vec<usize>> {
        Ok(ranks.to_vec()?[..len].iter().map(|rank| rank.to_usize().unwrap()).collect())
    };
    let x = gpu.upload(&[30u32, 10, 10, 20])?;
    let mut ranks = gpu.zeros::<R>(4)?;
    let mut others = gpu.zeros::<R>(4)?;

    gpu.argsort_into(&x, Ascending, &mut ranks)?;
    assert_eq!(read(&ranks, 4)?, [1, 2, 3, 0]);
    gpu.top_k_into(&x, 2, Descending, discard(), ranks.slice_mut(..2))?;
    assert_eq!(read(&ranks, 2)?, [0, 3]);
    gpu.equal_range_into(counter(9, 15), &x, Ascending, (&mut ranks, &mut others))?;
    assert_eq!((read(&ranks, 4)?, read(&others, 4)?), (vec![15, 1, 1, 11], vec![15, 2, 2, 12]));
    gpu.histogram_into(&x, even_bins(0..40, 4), &mut ranks)?;
    assert_eq!(read(&ranks, 4)?, [0, 2, 1, 1]);
    gpu.run_length_encode_into(&x, discard(), &mut ranks)?;
    assert_eq!(read(&ranks, 3)?, [1, 2, 1]);
    gpu.expand_into(counter(0u32, 3), &mut ranks, &mut others)?;
    assert_eq!((read(&ranks, 3)?, read(&others, 3)?), (vec![1, 2, 2], vec![0, 0, 1]));
    gpu.sample_weighted_into(counter(0u32, 2), 7, &mut ranks)?;
    assert_eq!(read(&ranks, 4)?, [1; 4]);
    gpu.segmented_argsort_into(&x, rows(2), Ascending, &mut ranks)?;
    assert_eq!(read(&ranks, 4)?, [1, 0, 0, 1]);
    gpu.segmented_top_k_into(&x, rows(2), 1, Descending, discard(), ranks.slice_mut(..2))?;
    assert_eq!(read(&ranks, 2)?, [0, 1]);

    let len = 20_000;
    let mut long = gpu.zeros::<R>(len)?;
    gpu.argsort_into(counter(0u16, len), Descending, &mut long)?;
    assert_same(&read(&long, len)?, &(0..len).rev().collect::<Vec<_>>());
    Ok(())
}

#[test]
fn positions_and_counts_can_be_signed() -> Result<()> {
    check_ranks::<i32>()?;
    check_ranks::<i64>()
}

#[test]
fn an_input_too_long_for_i32_is_refused() -> Result<()> {
    let gpu = gpu();
    let most = i32::MAX as usize;
    let long = |len| counter(0u32, len);
    let mut rank = gpu.zeros::<i32>(1)?;
    let errors = [
        gpu.argsort_into(long(most + 2), Ascending, discard::<i32>()),
        gpu.histogram_into(long(most + 1), even_bins(0..1, 1), &mut rank),
        gpu.lower_bound_into(long(most + 1), long(1), Ascending, &mut rank),
    ];
    insta::assert_snapshot!(errors.map(|error| error.unwrap_err().to_string()).join("\n"), @r"
    too many items to number with `i32`: 2147483649, where the limit is 2147483648
    too many items to count with `i32`: 2147483648, where the limit is 2147483647
    too many items to rank with `i32`: 2147483648, where the limit is 2147483647
    ");
    gpu.lower_bound_into(long(most), constant(u32::MAX, 1), Ascending, &mut rank)?;
    assert_eq!(rank.get(0)?, i32::MAX);
    Ok(())
}

#[test]
fn generic_code_collects_numbers_to_a_vector() -> Result<()> {
    fn first_three<T: Number>(gpu: &Device) -> Result<DeviceVec<T>> {
        gpu.collect(counter(T::one(), 3))
    }
    fn numbered<V: View<Item: Float>>(gpu: &Device, view: V) -> Result<(Vec<u32>, Vec<V::Item>)> {
        let (positions, numbers) = gpu.collect(view.enumerate())?;
        Ok((positions.to_vec()?, numbers.to_vec()?))
    }
    let gpu = gpu();
    assert_eq!(first_three::<i8>(&gpu)?.to_vec()?, [1, 2, 3]);
    assert_eq!(numbered(&gpu, constant(f16::ONE, 2))?, (vec![0, 1], vec![f16::ONE; 2]));
    Ok(())
}
