//! Bad input gets a clear error, nothing is lost, and the device still works.

use impel::prelude::*;
use impel::{Error, Result};

use crate::common::*;

fn message<T>(result: Result<T>) -> String {
    result.err().expect("the call should fail").to_string()
}

#[test]
fn what_the_host_can_see_fails_before_anything_is_written() {
    let (gpu, other) = (gpu(), gpu());
    let (mut x, mut y) = (gpu.upload(&[3u32, 1, 2]).unwrap(), gpu.upload(&[5u32, 4]).unwrap());
    let mut foreign = other.upload(&[0u32; 3]).unwrap();
    let foreign_count = other.copy_if_into(&foreign, constant(true, 3), discard()).unwrap();
    let (three, start) = (counter(0u32, 3), 2);
    let messages = [
        message(gpu.copy(three, &mut y)),
        message(gpu.update(&y, &mut x, Plus)),
        message(gpu.collect((&x, &y))),
        message(gpu.inclusive_scan_into(&x, Plus, &mut y)),
        message(gpu.copy_if_into(&y, constant(true, 3), &mut x)),
        message(gpu.reduce_by_key(&x, &y, Plus)),
        message(gpu.sort_by_key(&mut x, &mut y, Ascending)),
        message(gpu.argsort_into(&x, Ascending, &mut y)),
        message(gpu.lower_bound_into(three, three, Ascending, &mut y)),
        message(x.write_from(&[1])),
        message(x.read_into(&mut [0; 4])),
        message(gpu.sort(x.slice_mut(1..4), Ascending)),
        message(gpu.reduce(x.slice(start..1), 0, Plus)),
        message(gpu.collect(x.slice(..=usize::MAX))),
        message(gpu.copy_if_into(three, constant(true, 3), x.slice_mut(4..))),
        message(gpu.collect(x.slice(..9).permute(three))),
        message(gpu.upper_bound(x.slice(..9), three, Ascending)),
        message(gpu.sort(&mut x, Ascending.bits(8..33))),
        message(gpu.binary_search(&x, three, Descending.bits(33..))),
        message(gpu.collect(x.step_by(0))),
        message(gpu.copy(three, discard().chain(&mut x))),
        message(gpu.copy(three, (&mut x).chain(discard()).rev())),
        message(gpu.reduce(constant(0u32, usize::MAX).chain(three), 0, Plus)),
        message(gpu.collect(counter(0u32, (1 << 32) + 1).enumerate())),
        message(gpu.argsort(counter(0u32, (1 << 32) + 1), Ascending)),
        message(gpu.lower_bound(counter(0u32, 1 << 32), three, Ascending)),
        message(gpu.copy(&foreign, &mut x)),
        message(gpu.sort_by_key(&mut x, &mut foreign, Ascending)),
        message(gpu.sort(x.slice_mut(..&foreign_count), Ascending)),
        message(gpu.sort(&mut x, Ascending.on(functor!([foreign: [u32]] |i: u32| foreign[i])))),
    ];
    insta::assert_snapshot!(messages.join("\n"), @r"
    lengths differ: expected 3 items, found 2
    lengths differ: expected 2 items, found 3
    lengths differ: expected 3 items, found 2
    lengths differ: expected 3 items, found 2
    lengths differ: expected 2 items, found 3
    lengths differ: expected 3 items, found 2
    lengths differ: expected 3 items, found 2
    lengths differ: expected 3 items, found 2
    lengths differ: expected 3 items, found 2
    lengths differ: expected 3 items, found 1
    lengths differ: expected 3 items, found 4
    the range 1..4 does not lie within 0..3
    the range 2..1 does not lie within 0..3
    the range 0..18446744073709551615 does not lie within 0..3
    the range 4..3 does not lie within 0..3
    the range 0..9 does not lie within 0..3
    the range 0..9 does not lie within 0..3
    the range 8..33 does not lie within 0..32
    the range 33..32 does not lie within 0..32
    `step_by` needs a step of at least 1
    nothing can follow `discard()`, which has no end; slice it first
    a sink that goes on with `discard()` has no end to reverse from; slice it first
    a chain has more items than `usize` can count
    too many items to number with `u32`: 4294967297, where the limit is 4294967296
    too many items to number with `u32`: 4294967297, where the limit is 4294967296
    too many items to rank with `u32`: 4294967296, where the limit is 4294967295
    a vector, scalar or count belongs to another device
    a vector, scalar or count belongs to another device
    a vector, scalar or count belongs to another device
    a vector, scalar or count belongs to another device
    ");
    assert_eq!((x.to_vec().unwrap(), y.to_vec().unwrap()), (vec![3, 1, 2], vec![5, 4]));
}

#[test]
fn an_index_out_of_range_reads_zero_or_drops_the_write_and_is_reported_once() {
    let gpu = gpu();
    let (x, mut out) = (gpu.upload(&[5u32, 6]).unwrap(), gpu.upload(&[9u32; 5]).unwrap());
    let indices = gpu.upload(&[1i64, 2, -1, 1 << 32, 0]).unwrap();
    gpu.copy(x.permute(&indices), &mut out).unwrap();
    assert_eq!((out.to_vec(), out.to_vec()), (Err(Error::OutOfBounds), Ok(vec![6, 0, 0, 0, 5])));

    gpu.copy(counter(1, 5), out.slice_mut(1..3).permute(&indices)).unwrap();
    assert_eq!((gpu.sync(), out.to_vec()), (Err(Error::OutOfBounds), Ok(vec![6, 5, 1, 0, 5])));

    let sum =
        gpu.reduce(counter(-1, 4).transform(functor!([x: [u32]] |i: i32| x[i])), 0, Plus).unwrap();
    assert_eq!(format!("{sum:?}"), "Scalar(11)", "`Debug` must leave the error for the next wait");
    assert_eq!((sum.read(), sum.read()), (Err(Error::OutOfBounds), Ok(11)));
}

#[test]
fn integer_division_by_zero_is_reported() {
    let gpu = gpu();
    let quotients = gpu.collect((constant(7i32, 3), counter(-1, 3)).transform(Divides)).unwrap();
    assert_eq!(
        (quotients.to_vec(), quotients.to_vec()),
        (Err(Error::DivisionByZero), Ok(vec![-7, 0, 7]))
    );
    gpu.copy(constant(7u64, 1).transform(functor!(|x: u64| x % 0)), discard()).unwrap();
    assert_eq!(gpu.sync(), Err(Error::DivisionByZero));
}

#[test]
fn a_vector_past_the_limit_gives_its_size_and_the_limit() {
    let gpu = gpu();
    let limit = gpu.capabilities().max_buffer_bytes;
    let len = limit as usize / 4 + 1;
    let expected = format!("too many bytes in one vector: {}, where the limit is {limit}", 4 * len);
    assert_eq!(message(gpu.collect(constant(0u32, len))), expected);
    assert!(matches!(gpu.collect(constant(0u64, usize::MAX)), Err(Error::TooLarge { .. })));
    let mut x = gpu.upload(&[1u32, 2]).unwrap();
    assert_eq!((message(x.resize(len, 0)), x.to_vec().unwrap()), (expected, vec![1, 2]));
}

#[test]
fn a_missing_feature_is_named_and_data_still_moves() {
    let gpu = gpu().info().open_within(&impel::Capabilities::BASELINE).unwrap();
    let mut x = gpu.upload(&[2.5f64, -1.0, 7.0]).unwrap();
    assert_eq!(message(gpu.reduce(&x, 0.0, Plus)), "this device lacks `f64` arithmetic");
    gpu.sort(&mut x, Ascending).unwrap();
    assert_eq!(x.to_vec().unwrap(), [-1.0, 2.5, 7.0]);
}
