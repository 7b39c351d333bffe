use burn::tensor::{Bool, Tensor};
use impel::prelude::*;

use crate::common::{assert_same, device, distinct, layouts, numbers};

#[test]
fn a_lent_tensor_is_a_view_of_its_items() {
    let gpu = impel_burn::device(&device()).unwrap();
    for (layout, x) in layouts([3, 5, 4]) {
        let view = impel_burn::lend::<f32, _>(&x).unwrap();
        let item = functor!([view: [f32]] |i: u32| -view[i]);
        let negated = gpu.collect(counter(0u32, 60).transform(item)).unwrap();
        assert_eq!(f64::from(-item.call(17)), numbers(x.clone())[17], "{layout}");
        assert_same(impel_burn::into_tensor(negated, [3, 5, 4]).unwrap() + 1.0, -x + 1.0, layout);
    }
    let flags = Tensor::<1, Bool>::from_data([true, false, true], &device());
    let view = impel_burn::lend::<u32, _>(&flags).unwrap();
    assert_eq!(gpu.reduce(&view, 0, Plus).unwrap().read().unwrap(), 2);
}

#[test]
fn burn_does_not_change_a_lent_tensor_in_place() {
    let x = distinct([64], &device());
    let before = numbers(x.clone());
    let view = impel_burn::lend::<f32, _>(&x).unwrap();
    assert_eq!(numbers(x * 0.0), [0.0; 64]);
    let copy = impel_burn::device(&device()).unwrap().collect(&view).unwrap();
    assert_eq!(numbers(impel_burn::into_tensor(copy, [64]).unwrap()), before);
}

#[test]
fn a_second_call_compiles_nothing_and_no_call_waits() {
    let calls = || {
        let sorted = impel_burn::sort(distinct([9, 11], &device()), 1, Ascending).unwrap();
        impel_burn::cumsum(sorted, 1).unwrap();
        impel_burn::device(&device()).unwrap().statistics()
    };
    let first = calls();
    let second = calls();
    assert_eq!((second.compiles, second.waits), (first.compiles, 0));
    assert_eq!(second.launches, 2 * first.launches);
    let other_thread = std::thread::spawn(calls).join().unwrap();
    assert_eq!((other_thread.compiles, other_thread.launches), (0, first.launches));
}

#[test]
fn tensors_pass_between_threads() {
    let start = distinct([9, 11], &device());
    let mut ours = start.clone();
    let mut burns = start;
    for _ in 0..6 {
        let step = move || -impel_burn::sort(ours + 1.0, 1, Ascending).unwrap();
        ours = std::thread::spawn(step).join().unwrap() * 2.0;
        burns = -(burns + 1.0).sort(1) * 2.0;
    }
    assert_same(ours, burns, "six threads in turn");
}
