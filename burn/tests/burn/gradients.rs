use burn::tensor::{Device, Tensor};
use impel_burn::{Ascending, Descending};

use crate::common::{assert_same, device, distinct};

/// The gradient of a weighted sum of `call`'s result, with Burn's operations on both sides of it.
fn gradient(device: &Device, call: impl Fn(Tensor<3>) -> Tensor<3>) -> Tensor<3> {
    let x = distinct([6, 3, 5], device).require_grad();
    let result = call((x.clone() * 2.0).swap_dims(0, 1));
    let weights = distinct(result.dims(), device);
    x.grad(&(result * weights).sum().backward()).unwrap()
}

#[test]
fn gradients_are_burns() {
    type Call = fn(Tensor<3>, usize) -> Tensor<3>;
    let calls: [(&str, Call, Call); 6] = [
        ("sort", |x, dim| impel_burn::sort(x, dim, Ascending).unwrap(), Tensor::sort),
        (
            "sort_with_indices",
            |x, dim| impel_burn::sort_with_indices(x, dim, Descending).unwrap().0,
            Tensor::sort_descending,
        ),
        (
            "argsort",
            |x, dim| x.clone().gather(dim, impel_burn::argsort(x, dim, Ascending).unwrap()),
            Tensor::sort,
        ),
        (
            "topk",
            |x, dim| impel_burn::topk(x, 2, dim).unwrap(),
            |x, dim| x.sort_descending(dim).narrow(dim, 0, 2),
        ),
        ("median", |x, dim| impel_burn::median(x, dim).unwrap(), Tensor::median),
        ("cumsum", |x, dim| impel_burn::cumsum(x, dim).unwrap(), Tensor::cumsum),
    ];
    for device in [device().autodiff(), device().autodiff().gradient_checkpointing()] {
        for (name, ours, burns) in calls {
            for dim in 0..3 {
                let expected = gradient(&device, |x| burns(x, dim));
                let case = format!("{name} along {dim}");
                assert_same(gradient(&device, |x| ours(x, dim)), expected, &case);
            }
        }
    }
}

#[test]
fn a_change_to_the_indices_does_not_reach_the_gradient() {
    let device = device().autodiff();
    let ours = gradient(&device, |x| {
        let (values, indices) = impel_burn::sort_with_indices(x, 2, Ascending).unwrap();
        // Burn computes this in place if it holds the only reference.
        drop(indices.mul_scalar(0).into_data());
        values
    });
    assert_same(ours, gradient(&device, |x| x.sort(2)), "sort");
}

#[test]
fn results_of_untracked_tensors_keep_their_autodiff() {
    let x = distinct([5], &device().autodiff());
    let sorted = impel_burn::sort(x.clone(), 0, Ascending).unwrap();
    let distinct = impel_burn::unique(x.require_grad(), 0).unwrap();
    for result in [sorted, distinct] {
        assert!(result.is_autodiff() && !result.is_tracked());
    }
}
