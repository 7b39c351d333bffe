use std::collections::BTreeSet;

use burn::tensor::{Bool, DType, Int, Tensor, TensorData};
use impel_burn::{Ascending, Descending, Replacement, Side};

use crate::common::{assert_same, device, distinct, layouts, numbers};

#[test]
fn every_layout_and_dimension_gives_burns_results() {
    for (layout, x) in layouts([3, 37, 6]) {
        let before = numbers(x.clone() + 0.0);
        for dim in 0..3 {
            let case = &format!("{layout}, along {dim}");
            let x = || x.clone();
            assert_same(impel_burn::sort(x(), dim, Ascending).unwrap(), x().sort(dim), case);
            let order = impel_burn::argsort(x(), dim, Descending).unwrap();
            assert_same(order, x().argsort_descending(dim), case);
            assert_same(impel_burn::cumsum(x(), dim).unwrap(), x().cumsum(dim), case);

            let (sorted, order) = x().sort_descending_with_indices(dim);
            let pairs = [
                (impel_burn::sort_with_indices(x(), dim, Ascending), x().sort_with_indices(dim)),
                (impel_burn::median_with_indices(x(), dim), x().median_with_indices(dim)),
                (
                    impel_burn::topk_with_indices(x(), 2, dim),
                    (sorted.narrow(dim, 0, 2), order.narrow(dim, 0, 2)),
                ),
            ];
            for (ours, burns) in pairs {
                let (values, indices) = ours.unwrap();
                assert_same(values, burns.0, case);
                assert_same(indices, burns.1, case);
            }
        }
        assert_eq!(numbers(x), before, "{layout}");
    }
}

#[test]
fn long_lines_give_burns_results() {
    let x = || distinct([70_001], &device());
    assert_same(impel_burn::sort(x(), 0, Descending).unwrap(), x().sort_descending(0), "sort");
    assert_same(impel_burn::argsort(x(), -1, Ascending).unwrap(), x().argsort(0), "argsort");
    assert_same(impel_burn::median(x(), 0).unwrap(), x().median(0), "median");
    let largest = x().sort_descending(0).narrow(0, 0, 40);
    assert_same(impel_burn::topk(x(), 40, 0).unwrap(), largest, "topk");

    // Burn's own takes more turns of a loop than lavapipe allows.
    let sums = impel_burn::cumsum(x().int(), 0).unwrap();
    let add = |sum: &mut f64, item| Some(std::mem::replace(sum, *sum + item) + item);
    assert!(numbers(sums).into_iter().eq(numbers(x()).into_iter().scan(0.0, add)));
}

#[test]
fn a_broadcast_is_read_where_it_lies() {
    let x = distinct([1, 5], &device()).expand([4, 5]);
    assert_same(impel_burn::sort(x.clone(), 1, Ascending).unwrap(), x.clone().sort(1), "sort");
    assert_same(impel_burn::cumsum(x.clone(), 0).unwrap(), x.cumsum(0), "cumsum");
}

#[test]
fn equal_items_keep_their_order_and_nans_come_last() {
    let x = Tensor::<1>::from_data([f32::NAN, 1.0, 0.0, -f32::NAN, -0.0, 1.0], &device());
    let order = impel_burn::argsort(x.clone(), 0, Ascending).unwrap();
    assert_eq!(numbers(order), [2., 4., 1., 5., 0., 3.]);
    let (_, order) = impel_burn::sort_with_indices(x.clone(), 0, Descending).unwrap();
    assert_eq!(numbers(order), [0., 3., 1., 5., 2., 4.]);
    assert_eq!(
        format!("{:?}", numbers(impel_burn::unique(x.clone(), 0).unwrap())),
        "[0.0, 1.0, NaN]"
    );
    assert_eq!(numbers(impel_burn::nonzero(x).unwrap().remove(0)), [0., 1., 3., 5.]);
}

#[test]
fn nonzero_gives_burns_results() {
    for (layout, x) in layouts([3, 37, 6]) {
        let mask = x.clone().greater_elem(100.0).swap_dims(0, 2);
        let clamped = x.clamp_min(100.0).swap_dims(0, 2) - 100.0;
        for ours in [impel_burn::nonzero(mask.clone()), impel_burn::nonzero(clamped)] {
            let burns = mask.clone().nonzero();
            assert_eq!((ours.as_ref().unwrap().len(), burns.len()), (3, 3));
            ours.unwrap().into_iter().zip(burns).for_each(|(a, b)| assert_same(a, b, layout));
        }
    }
    let none = impel_burn::nonzero(Tensor::<2, Bool>::zeros([2, 3], &device())).unwrap();
    assert_eq!(none.iter().map(Tensor::dims).collect::<Vec<_>>(), [[0], [0]]);
}

#[test]
fn unique_keeps_one_of_each_slice() {
    // The slices along each dimension repeat, and some differ only in their last item.
    let shape = [5, 7, 9];
    let item = |i: i32| [i / 63 % 3, i / 9 % 7 % 4, i % 9 % 5].iter().product::<i32>() - 2;
    let mut items: Vec<i32> = (0..315).map(item).collect();
    items[314] = -9;
    let x = Tensor::<3, Int>::from_data(TensorData::new(items.clone(), shape), &device());
    let slices = |x: Tensor<3, Int>, dim: usize| -> Vec<Vec<i32>> {
        x.iter_dim(dim).map(|slice| slice.into_data().iter().collect()).collect()
    };
    for (dim, len) in shape.into_iter().enumerate() {
        let expected = BTreeSet::from_iter(slices(x.clone(), dim));
        assert!(expected.len() < len);
        let found = slices(impel_burn::unique(x.clone(), dim).unwrap(), dim);
        assert_eq!(found, Vec::from_iter(expected), "along {dim}");
    }
    let flat = impel_burn::unique(x.flatten::<1>(0, 2), 0).unwrap();
    assert!(flat.into_data().iter::<i32>().eq(BTreeSet::from_iter(items)));
}

#[test]
fn searchsorted_counts_the_items_before_each_value() {
    let device = device();
    for dim in 0..2 {
        let turned = |x: Tensor<2>| if dim == 0 { x.transpose() } else { x };
        let sorted = (distinct([4, 30], &device) / 4.0).floor().sort(1);
        let values = distinct([4, 9], &device);
        let items = sorted.clone().unsqueeze_dim::<3>(1).expand([4, 9, 30]);
        let needles = values.clone().unsqueeze_dim::<3>(2).expand([4, 9, 30]);
        let comparisons = [
            (Side::Left, items.clone().lower(needles.clone())),
            (Side::Right, items.lower_equal(needles)),
        ];
        for (side, is_before) in comparisons {
            let found =
                impel_burn::searchsorted(turned(sorted.clone()), turned(values.clone()), dim, side);
            let counts = turned(is_before.float().sum_dim(2).reshape([4, 9])).int();
            assert_same(found.unwrap(), counts, &format!("{side:?}, along {dim}"));
        }
    }
    let edges = Tensor::<1>::from_data([0.0, 1.0], &device);
    let values = Tensor::<2>::from_data([[-1.0, 0.5], [1.0, 2.0]], &device);
    let buckets = impel_burn::searchsorted(edges, values, 0, Side::Left).unwrap();
    assert_eq!((buckets.dims(), numbers(buckets)), ([2, 2], vec![0., 1., 1., 2.]));
}

#[test]
fn multinomial_draws_as_often_as_the_weights_say() {
    let rows = [[1.0, 0.0, 3.0], [0.0, 2.0, 2.0]];
    let weights = Tensor::<2>::from_data(rows, &device());
    let draw = |weights: Tensor<2>, dim, seed| {
        impel_burn::multinomial(weights, 4000, dim, Replacement::With, seed)
    };
    let by_rows = numbers(draw(weights.clone(), 1, 7).unwrap());
    let by_columns = numbers(draw(weights.clone().transpose(), 0, 7).unwrap().transpose());
    let one_row = numbers(draw(weights.clone().narrow(0, 0, 1), 1, 7).unwrap());
    for drawn in [&by_rows, &by_columns, &one_row] {
        for (line, row) in drawn.chunks(4000).zip(rows) {
            for (index, weight) in row.into_iter().enumerate() {
                let times = line.iter().filter(|&&it| it == index as f64).count() as f64;
                assert!((times - 1000.0 * weight).abs() <= 130.0 * weight, "{times} for {weight}");
            }
        }
    }
    assert_eq!([by_rows.len(), by_columns.len(), one_row.len()], [8000, 8000, 4000]);
    assert!(numbers(draw(weights.clone(), 1, 7).unwrap()) == by_rows);
    assert!(numbers(draw(weights, 1, 8).unwrap()) != by_rows);
}

#[test]
fn multinomial_without_replacement_draws_each_pair_as_often_as_it_should() {
    const LINES: usize = 20_000;
    let row = [1.0, 0.0, 2.0, 5.0];
    let weights = Tensor::<2>::from_data([row], &device()).expand([LINES, 4]);
    let draw = |weights: Tensor<2>, dim, seed| {
        impel_burn::multinomial(weights, 2, dim, Replacement::Without, seed).unwrap()
    };
    let by_rows = numbers(draw(weights.clone(), 1, 7));
    let by_columns = numbers(draw(weights.clone().transpose(), 0, 7).transpose());
    let of_halves = numbers(draw(weights.clone().cast(DType::F16), 1, 7));
    let of_huge = numbers(draw(weights.clone() * 6e37, 1, 7));
    for drawn in [&by_rows, &by_columns, &of_halves, &of_huge] {
        assert_eq!(drawn.len(), 2 * LINES);
        for (first, second) in (0..16).map(|pair| (pair / 4, pair % 4)) {
            let then = if first == second { 0.0 } else { row[second] / (8.0 - row[first]) };
            let expected: f64 = LINES as f64 * row[first] / 8.0 * then;
            let times =
                drawn.chunks(2).filter(|pair| *pair == [first as f64, second as f64]).count();
            assert!(
                (times as f64 - expected).abs() <= 4.0 * expected.sqrt(),
                "{times} for {expected}"
            );
        }
    }
    assert!(numbers(draw(weights.clone(), 1, 7)) == by_rows);
    assert!(numbers(draw(weights, 1, 8)) != by_rows);
}

#[test]
fn multinomial_without_replacement_can_draw_a_whole_long_line() {
    let weights = Tensor::<1>::ones([5000], &device());
    let mut drawn =
        numbers(impel_burn::multinomial(weights, 5000, 0, Replacement::Without, 1).unwrap());
    assert!(!drawn.is_sorted());
    drawn.sort_by(f64::total_cmp);
    assert!(drawn.into_iter().eq((0..5000).map(f64::from)));
}

#[test]
fn empty_tensors_give_empty_results() {
    for (shape, dim) in [([0, 3], 0), ([0, 3], 1), ([3, 0], 0), ([3, 0], 1)] {
        let x = || Tensor::<2>::empty(shape, &device());
        assert_eq!(impel_burn::sort(x(), dim, Ascending).unwrap().dims(), shape);
        assert_eq!(impel_burn::argsort(x(), dim, Ascending).unwrap().dims(), shape);
        assert_eq!(impel_burn::sort_with_indices(x(), dim, Ascending).unwrap().1.dims(), shape);
        assert_eq!(impel_burn::cumsum(x(), dim).unwrap().dims(), shape);
        assert_eq!(impel_burn::searchsorted(x(), x(), dim, Side::Left).unwrap().dims(), shape);
        assert_eq!(impel_burn::unique(x(), dim).unwrap().dims()[dim], shape[dim].min(1));
        assert_eq!(impel_burn::nonzero(x()).unwrap()[dim].dims(), [0]);
    }
    let x = distinct([2, 3], &device());
    assert_eq!(impel_burn::topk(x.clone(), 0, 1).unwrap().dims(), [2, 0]);
    for (weights, count, dims) in
        [(x.clone(), 0, [2, 0]), (Tensor::empty([0, 3], &device()), 2, [0, 2])]
    {
        for replacement in [Replacement::With, Replacement::Without] {
            let drawn = impel_burn::multinomial(weights.clone().abs(), count, 1, replacement, 0);
            assert_eq!(drawn.unwrap().dims(), dims);
        }
    }
    let none = Tensor::<2>::empty([2, 0], &device());
    assert_eq!(numbers(impel_burn::searchsorted(none, x, 1, Side::Right).unwrap()), [0.0; 6]);
}
