use std::fmt::Debug;

use impel::prelude::*;

use crate::common::*;

fn round_trip<T: Element + PartialEq + Debug>(make: fn(u64) -> T) {
    let gpu = gpu();
    // The last size takes several pieces, both to convert and to transfer.
    for len in [0, 1, 1_000, (1 << 22) + 77] {
        let (first, second) = (random(len, 1, make), random(len, 2, make));
        let mut x = gpu.upload(&first).unwrap();
        assert_eq!((x.len(), x.is_empty()), (len, len == 0));
        let copy = x.clone();
        x.write_from(&second).unwrap();
        assert_same(&copy.to_vec().unwrap(), &first);
        let mut read = first;
        x.read_into(&mut read).unwrap();
        assert_same(&read, &second);
    }
}

#[test]
fn numbers_go_there_and_back() {
    round_trip(|x| x as i64);
}

#[test]
fn padded_structs_and_bools_go_there_and_back() {
    round_trip(|x| (x & 1 == 0, affine(x)));
}

#[test]
fn resize_keeps_the_items_and_fills_the_rest() {
    let gpu = gpu();
    let (mut x, mut model) = (gpu.upload(&[affine(1)]).unwrap(), vec![affine(1)]);
    for (step, len) in [3, 2, 5, 70_000, 10, 69_000, 0, 1].into_iter().enumerate() {
        x.resize(len, affine(step as u64)).unwrap();
        model.resize(len, affine(step as u64));
        assert_same(&x.to_vec().unwrap(), &model);
    }
}

#[test]
fn debug_shows_the_length_and_the_first_items() {
    let gpu = gpu();
    let show = |len| format!("{:?}", gpu.collect(counter(0u32, len)).unwrap());
    assert_eq!(show(0), "DeviceVec(len 0) []");
    assert_eq!(show(3), "DeviceVec(len 3) [0, 1, 2]");
    assert_eq!(
        show(99),
        "DeviceVec(len 99) [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, ..]"
    );
    let count = gpu.copy_if_into(counter(0u32, 2), constant(true, 2), discard()).unwrap();
    assert_eq!(format!("{count:?}"), "Count(2)");
}

#[test]
fn large_transfers_keep_their_order_with_queued_work() {
    let (gpu, len) = (gpu(), (9 << 20) + 3);
    let (first, second) = (random(len, 1, |x| x as u32), random(len, 2, |x| x as u32));
    let mut x = gpu.upload(&first).unwrap();
    let negated = gpu.collect(x.transform(Negate)).unwrap();
    x.write_from(&second).unwrap();
    assert_same(
        &negated.to_vec().unwrap(),
        &first.iter().map(|x| x.wrapping_neg()).collect::<Vec<_>>(),
    );
    assert_same(&x.to_vec().unwrap(), &second);
}
