use burn::backend::{Backend, Cube, DispatchDevice};
use burn::tensor::{DType, Device, Tensor};
use impel_burn::{Ascending, Error, Replacement, Result, Side};

use crate::common::{device, distinct, numbers};

#[track_caller]
fn assert_says<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn another_backend_is_refused() {
    for device in [Device::flex(), Device::flex().autodiff()] {
        assert_says(impel_burn::sort(distinct([3], &device), 0, Ascending), "this one is on Flex");
        assert!(matches!(impel_burn::device(&device), Err(Error::NoDevice(_))));
    }
}

#[test]
fn bad_arguments_are_refused() {
    let x = || distinct([2, 3], &device());
    let empty = || Tensor::<2>::empty([2, 0], &device());
    assert_says(impel_burn::cumsum(x(), 2), "rank 2 has no dimension 2");
    assert_says(impel_burn::sort(x(), -3, Ascending), "no dimension -3");
    assert_says(impel_burn::topk(x(), 4, 1), "size 3 has no top 4");
    assert_says(impel_burn::median(empty(), 1), "no median");
    assert_says(impel_burn::multinomial(empty(), 1, 1, Replacement::With, 0), "nothing to draw");
    assert_says(impel_burn::multinomial(x(), 4, 1, Replacement::Without, 0), "size 3 has too few");
    assert_says(impel_burn::searchsorted(x(), x().transpose(), 1, Side::Left), "may differ only");
    assert_says(impel_burn::searchsorted(x(), x().cast(DType::F16), 1, Side::Left), "dtypes");
    assert_says(impel_burn::lend::<i32, _>(&x()), "F32 has no items of I32");

    let gpu = impel_burn::device(&device()).unwrap();
    assert_says(impel_burn::into_tensor(gpu.zeros::<f32>(5).unwrap(), [2, 3]), "5 items");
    assert_says(impel_burn::into_tensor(gpu.zeros::<u8>(5).unwrap(), [5]), "U8");
}

#[test]
fn bad_weights_are_an_error_of_their_own_call() {
    let draw = |weights, count, replacement| {
        let weights = Tensor::<2>::from_data(weights, &device());
        impel_burn::multinomial(weights, count, 1, replacement, 0).map(numbers)
    };
    let gpu = impel_burn::device(&device()).unwrap();
    gpu.gather(impel::constant(0u32, 1), impel::counter(0u32, 2)).unwrap();
    for bad in [0.0, -1.0, f32::NAN] {
        let weights = [[1.0, 0.0], [0.0, bad]];
        assert_says(draw(weights, 2, Replacement::With), "the weights of `multinomial`");
        for replacement in [Replacement::With, Replacement::Without] {
            assert_says(draw(weights, 1, replacement), "needs 1 above zero");
        }
    }
    for bad in [-1.0, f32::INFINITY, f32::NAN] {
        assert_says(draw([[1.0, 0.0], [9.0, bad]], 1, Replacement::Without), "must be finite");
    }
    let one_each = [[1.0, 0.0], [0.0, 1.0]];
    assert_says(draw(one_each, 2, Replacement::Without), "needs 2 above zero");
    assert_eq!(draw(one_each, 1, Replacement::Without), Ok(vec![0., 1.]));
    assert_eq!(draw(one_each, 2, Replacement::With), Ok(vec![0., 0., 1., 1.]));
    assert_eq!(gpu.sync(), Err(Error::OutOfBounds));
}

#[test]
fn a_call_in_a_graph_is_refused() {
    let x = distinct([3], &device());
    let DispatchDevice::Cube(raw) = device().as_dispatch().clone() else { unreachable!() };
    Cube::graph_prepare(&raw).unwrap();
    Cube::graph_start_capture(&raw).unwrap();
    let refused = impel_burn::sort(x.clone(), 0, Ascending);
    drop(Cube::graph_stop_capture(&raw));
    assert_says(refused, "cannot capture");
    assert_eq!(numbers(impel_burn::sort(x, 0, Ascending).unwrap()), [-1., 0., 1.]);
}
