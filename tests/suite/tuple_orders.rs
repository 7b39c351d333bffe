//! Tuples of orders, against `std`'s sorts and searches.

use std::cmp::{Ordering, Reverse};
use std::fmt::Debug;

use impel::kernel::lower_bound;
use impel::prelude::*;
use impel::{Error, Result};

use crate::common::*;

/// Checks every sort of call that takes an order.
fn check_calls<T: Element + PartialEq + Debug>(
    data: &[T],
    order: impl Order<T>,
    compare: impl Fn(&T, &T) -> Ordering,
) -> Result<()> {
    let gpu = gpu();
    let len = data.len();
    let x = gpu.upload(data)?;
    let mut positions: Vec<u32> = (0..len as u32).collect();
    positions.sort_by(|&a, &b| compare(&data[a as usize], &data[b as usize]));
    let expected: Vec<T> = positions.iter().map(|&at| data[at as usize]).collect();

    let mut sorted = x.clone();
    gpu.sort(&mut sorted, order)?;
    assert_same(&sorted.to_vec()?, &expected);
    assert!(gpu.is_sorted(&sorted, order)?.read()?);
    assert_same(&gpu.argsort(&x, order)?.to_vec()?, &positions);
    assert_same(&gpu.top_k(&x, 40, order)?.1.to_vec()?, &positions[..40]);
    let median = (positions[len / 2] as usize, expected[len / 2]);
    assert_eq!(gpu.nth_element(&x, len / 2, order)?.read()?, Some(median));
    assert_eq!(gpu.min_element(&x, order)?.read()?, Some((positions[0] as usize, expected[0])));

    let mut halves = x.clone();
    gpu.segmented_sort(&mut halves, rows(len / 2), order)?;
    let mut merged = gpu.zeros::<T>(len)?;
    gpu.merge_into(halves.slice(..len / 2), halves.slice(len / 2..), order, &mut merged)?;
    assert_same(&merged.to_vec()?, &expected);

    let rank = |needle| expected.partition_point(|item| compare(item, needle).is_lt()) as u32;
    let ranks: Vec<u32> = data.iter().map(rank).collect();
    assert_same(&gpu.lower_bound(&sorted, &x, order)?.to_vec()?, &ranks);
    let index = gpu.search_index(&sorted, order)?;
    assert_same(&items(&gpu, index.lower_bound(&x), len), &ranks);
    let captured = functor!([sorted: [T], order: impl Order<T>] |needle: T| {
        lower_bound(&sorted, needle, order) as u32
    });
    assert_same(&items(&gpu, x.transform(captured), len), &ranks);
    for pair in data.windows(2) {
        assert_eq!(order.is_before(pair[0], pair[1]), compare(&pair[0], &pair[1]).is_lt());
    }
    Ok(())
}

#[test]
fn each_field_has_its_own_direction() -> Result<()> {
    let data = random(20_000, 1, |bits| (bits as u8 % 5, (bits >> 8) as i16 as f32));
    check_calls(&data, (Descending, Ascending), |a, b| b.0.cmp(&a.0).then(a.1.total_cmp(&b.1)))
}

#[test]
fn members_take_keys_and_bits_and_nest() -> Result<()> {
    let data =
        random(20_000, 2, |bits| (bits as u16, (bits >> 20 & 1 == 1, bits as i64), bits as u8));
    let high = functor!(|x: i64| x >> 60);
    let order = (Ascending.bits(9..12), (Descending, Descending.on(high)), Descending.bits(2..5));
    let key = |&(a, (b, c), d): &(u16, (bool, i64), u8)| {
        (a >> 9 & 7, Reverse(b), Reverse(c >> 60), Reverse(d >> 2 & 7))
    };
    check_calls(&data, order, |a, b| key(a).cmp(&key(b)))
}

#[test]
fn comparators_mix_with_keys() -> Result<()> {
    let data =
        random(20_000, 3, |bits| (bits as u8, (bits >> 8) as u32, ((bits >> 40) as i8, 7u8)));
    let by_last_digit = By(functor!(|a: u32, b: u32| a % 10 < b % 10));
    let order = (Descending.bits(6..), by_last_digit, ByKey(Ascending));
    let key = |&(a, b, (c, _)): &(u8, u32, (i8, u8))| (Reverse(a >> 6), b % 10, c);
    check_calls(&data, order, |a, b| key(a).cmp(&key(b)))
}

#[test]
fn eight_orders_sort_keys_with_values() -> Result<()> {
    let gpu = gpu();
    let all = counter(0u8, 256);
    let bit = |n: u8| all.transform(functor!([n: u8] |x: u8| x >> n & 1 == 1));
    let bits = (bit(7), bit(6), bit(5), bit(4), bit(3), bit(2), bit(1), bit(0));
    let pair = (Descending, Ascending);
    let order = (pair.0, pair.1, pair.0, pair.1, pair.0, pair.1, pair.0, pair.1);
    let mut values = gpu.zeros::<u8>(256)?;
    gpu.sorted_into((bits, all), ByKey(order), (discard(), &mut values))?;
    assert_same(&values.to_vec()?, &(0..=255).map(|x| x ^ 0b1010_1010).collect::<Vec<u8>>());
    Ok(())
}

#[test]
fn keys_sort_by_radix_and_skip_the_bits_at_either_end() -> Result<()> {
    let gpu = gpu();
    let mut x = gpu.upload(&random(50_000, 4, |bits| (bits as u32, (bits >> 32) as u32)))?;
    let order = (Descending.bits(..8), Ascending.bits(24..));
    let (_, profile) = gpu.profile(|gpu| gpu.sort(&mut x, order))?;
    assert_eq!(profile.kernels.iter().filter(|run| run.name == "radix_pass").count(), 2);
    Ok(())
}

#[test]
fn a_comparator_runs_only_where_earlier_fields_tie() -> Result<()> {
    let gpu = gpu();
    let failing = By(functor!(|a: u32, b: u32| a / b > 0));
    let rank = |needle| {
        gpu.lower_bound(constant((1u32, 0u32), 1), constant(needle, 1), (Descending, failing))
    };
    assert_eq!(rank((0, 0))?.get(0), Ok(1));
    assert_eq!(rank((2, 0))?.get(0), Ok(0));
    assert_eq!(rank((1, 0))?.get(0), Err(Error::DivisionByZero));
    Ok(())
}

#[test]
fn a_bad_member_is_refused() -> Result<()> {
    let gpu = gpu();
    let mut x = gpu.upload(&[(2u32, 2u8), (1, 1)])?;
    let error = gpu.sort(&mut x, (Ascending, Ascending.bits(..9))).unwrap_err();
    assert_eq!(error.to_string(), "the range 0..9 does not lie within 0..8");
    assert_eq!(x.to_vec()?, [(2, 2), (1, 1)]);
    Ok(())
}
