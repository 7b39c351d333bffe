//! Searches for one needle, and the Eytzinger layout.

use std::cmp::Ordering;

use impel::Error;
use impel::kernel::prelude::*;
use impel::prelude::*;
use proptest::prelude::*;

use crate::common::*;
use crate::numbers::edgy;

/// The lower and the upper bound, the range, presence, and both bounds in the Eytzinger layout.
type Found = (usize, usize, (usize, usize), bool, usize, usize);

#[cube]
fn find<T: CubeValue>(
    sorted: &Input<T>,
    tree: &Input<T>,
    needles: &Input<T>,
    order: Comparator<T>,
    out: &mut Output<Found>,
) {
    if ABSOLUTE_POS < needles.len() {
        let x = needles[ABSOLUTE_POS];
        out[ABSOLUTE_POS] = (
            lower_bound::<T>(sorted, x, order),
            upper_bound::<T>(sorted, x, order),
            equal_range::<T>(sorted, x, order),
            binary_search::<T>(sorted, x, order),
            eytzinger_lower_bound::<T>(tree, x, order),
            eytzinger_upper_bound::<T>(tree, x, order),
        );
    }
}

/// The rank of each position of a tree of `len` nodes, by walking it.
fn ranks_by_walking(len: usize) -> Vec<usize> {
    fn walk(position: usize, next: &mut usize, ranks: &mut [usize]) {
        if position < ranks.len() {
            walk(2 * position + 1, next, ranks);
            ranks[position] = std::mem::replace(next, *next + 1);
            walk(2 * position + 2, next, ranks);
        }
    }
    let mut ranks = vec![0; len];
    walk(0, &mut 0, &mut ranks);
    ranks
}

fn check<T: CubeValue>(
    gpu: &Device,
    mut sorted: Vec<T>,
    needles: &[T],
    order: impl Order<T>,
    compare: impl Fn(&T, &T) -> Ordering,
) {
    sorted.sort_by(&compare);
    let expect = |x: &T| {
        let [low, high] = [Ordering::is_lt, Ordering::is_le]
            .map(|is| sorted.partition_point(|item| is(compare(item, x))));
        (low, high, (low, high), low < high, low, high)
    };
    let expected: Vec<Found> = needles.iter().map(expect).collect();
    let tree: Vec<T> =
        ranks_by_walking(sorted.len()).into_iter().map(|rank| sorted[rank]).collect();
    macro_rules! functor_over {
        ($sorted:expr, $tree:expr) => {{
            let (sorted, tree) = ($sorted, $tree);
            functor!([sorted: [T], tree: [T], order: impl Order<T>] |x: T| (
                lower_bound(sorted, x, order),
                upper_bound(&sorted, x, order),
                equal_range(&sorted[..], x, order),
                binary_search(sorted, x, order),
                eytzinger_lower_bound(tree, x, order),
                eytzinger_upper_bound(tree, x, order),
            ))
        }};
    }
    let on_host = functor_over!(&sorted[..], &tree[..]);
    assert_same(&needles.iter().map(|&x| on_host.call(x)).collect::<Vec<_>>(), &expected);

    let len = needles.len();
    let [sorted, tree, needles] =
        [&sorted[..], &tree, needles].map(|items| gpu.upload(items).unwrap());
    assert_same(
        &items(gpu, needles.transform(functor_over!(&sorted, eytzinger(&sorted))), len),
        &expected,
    );
    let mut out = zeros::<Found>(gpu, len);
    gpu.launch(
        len.div_ceil(64),
        64,
        find::expand::<T>,
        (&sorted, &tree, &needles, order, &mut out),
    )
    .unwrap();
    assert_same(&out.to_vec().unwrap(), &expected);
}

#[test]
fn every_needle_is_found_at_every_small_length() {
    let gpu = gpu();
    for len in 0..=70u32 {
        let needles: Vec<u32> = (0..2 * len + 2).collect();
        check(&gpu, (0..len).map(|i| 2 * i + 1).collect(), &needles, Ascending, u32::cmp);
        check(&gpu, (0..len).map(|i| i / 3).collect(), &needles, Ascending, u32::cmp);
    }
}

#[test]
fn all_u64_keys_are_found() {
    let gpu = gpu();
    let keys = vec![0, 1, (1 << 63) + 5, u64::MAX];
    check(
        &gpu,
        keys,
        &[0, 1, 2, 1 << 63, (1 << 63) + 5, u64::MAX - 1, u64::MAX],
        Ascending,
        u64::cmp,
    );
    let numbers = || prop::collection::vec(edgy(), 0..600);
    proptest!(cases(24), |(keys in numbers(), needles in numbers())| {
        check(&gpu, keys, &needles, Ascending, u64::cmp);
    });
}

#[test]
fn any_order_is_searched() {
    let gpu = gpu();
    let floats = |a: &f32, b: &f32| float_order((*b).into(), (*a).into());
    check(&gpu, random(500, 1, awkward_f32), &random(500, 2, awkward_f32), Descending, floats);
    let pair = |x: u64| (x as u32 % 4, x >> 8 & 0x3_0000_0003);
    let modulus = 3u32;
    let key = functor!([modulus: u32] |a: u32, b: u64| (a % modulus, b & 2 == 0, b));
    let bits = |&(a, b): &(u32, u64)| ((a % modulus) & 1, b & 2 == 0, b >> 33);
    check(
        &gpu,
        random(40, 3, pair),
        &random(200, 4, pair),
        Ascending.on(key).bits(33..66),
        |a, b| bits(a).cmp(&bits(b)),
    );
}

#[cube]
fn find_in_parts(sorted: &Input<u32>, out: &mut Output<(usize, usize, usize, bool)>) {
    let (i, x) = (unit_position(), unit_position() as u32);
    let mut shared = SharedMemory::<u32>::new(64usize);
    shared[i] = sorted[63 - i];
    let tile = CubeTile::<u32>::load(sorted, 64usize);
    out[i] = (
        lower_bound::<u32>(&sorted.slice(i / 2, 40usize), x, Ascending),
        upper_bound::<u32>(&shared, x, Descending),
        lower_bound::<u32>(&tile.slice(10usize, 20usize), x, Ascending),
        binary_search::<u32>(&tile, x, Ascending),
    );
}

#[test]
fn ranges_and_shared_memory_are_searched() {
    let sorted: Vec<u32> = (0..64).map(|i| i / 3 * 2).collect();
    let expect = |x: u32| {
        let below = |part: &[u32]| part.partition_point(|&key| key < x);
        (
            below(&sorted[x as usize / 2..40]),
            64 - below(&sorted),
            below(&sorted[10..20]),
            sorted.contains(&x),
        )
    };
    let expected: Vec<_> = (0..64).map(expect).collect();
    for gpu in gpus_of_every_plane_width() {
        let (sorted, mut out) = (gpu.upload(&sorted).unwrap(), zeros(&gpu, 64));
        gpu.launch(1, 64, find_in_parts::expand, (&sorted, &mut out)).unwrap();
        assert_eq!(out.to_vec().unwrap(), expected);
        let f = functor!([sorted: [u32]] |x: u32| lower_bound(&sorted[x / 2..40], x, Ascending));
        assert_eq!(
            items(&gpu, counter(0, 64).transform(f), 64),
            expected.iter().map(|x| x.0).collect::<Vec<_>>()
        );
        assert_eq!(f.call(9), expected[9].0);
        assert!(panics(|| f.call(90)));
        assert_eq!(
            gpu.collect(constant(90, 1).transform(f)).unwrap().to_vec(),
            Err(Error::OutOfBounds)
        );
    }
    assert_eq!(equal_range(&[10, 20, 30, 40], 20, Ascending), (1, 2));
}

#[test]
fn ranks_and_positions_match_a_walk_of_every_small_tree() {
    let walk = |len: u32| {
        (0..)
            .zip(ranks_by_walking(len as usize))
            .map(move |(position, rank)| (position, rank as u32, len))
    };
    let (gpu, nodes) = (gpu(), (0..=260).flat_map(walk).collect::<Vec<(u32, u32, u32)>>());
    let f = functor!(|position: u32, rank: u32, len: u32| (
        eytzinger_position(rank, len),
        eytzinger_rank(position, len),
        len
    ));
    assert_same(&nodes.iter().map(|&node| f.call(node)).collect::<Vec<_>>(), &nodes);
    assert_same(&items(&gpu, gpu.upload(&nodes).unwrap().transform(f), nodes.len()), &nodes);
}

/// The rank of `position`, by counting the nodes to its left on the way down from the root.
fn rank_by_counting(position: u64, len: u64) -> u64 {
    let size = |root: u128| {
        (0..64)
            .map(|depth| (u128::from(len) + 1).saturating_sub(root << depth).min(1 << depth))
            .sum::<u128>()
    };
    let node = u128::from(position) + 1;
    let right_turns = (0..node.ilog2()).map(|up| node >> up).filter(|ancestor| ancestor % 2 == 1);
    (right_turns.map(|ancestor| size(ancestor - 1) + 1).sum::<u128>() + size(2 * node)) as u64
}

#[cube]
fn both_ways<T: CubeValue + Integer>(position: T, rank: T, len: T, out: &mut Output<(T, T)>) {
    out[0] = (eytzinger_position::<T>(rank, len), eytzinger_rank::<T>(position, len));
}

#[test]
fn the_largest_trees_do_not_overflow() {
    let gpu = gpu();
    proptest!(cases(200), |(len in edgy(), position in edgy())| {
        macro_rules! check {
            ($($T:ty),*) => {$(
                let short = (len as $T & <$T>::MAX).max(1);
                let place = (position as $T & <$T>::MAX) % short;
                let rank = rank_by_counting(place as u64, short as u64) as $T;
                prop_assert_eq!((eytzinger_position(rank, short), eytzinger_rank(place, short)), (place, rank));
                let mut out = zeros(&gpu, 1);
                gpu.launch(1, 32, both_ways::expand::<$T>, (place, rank, short, &mut out)).unwrap();
                prop_assert_eq!(out.to_vec().unwrap(), [(place, rank)]);
            )*};
        }
        check!(u32, i32, u64);
    });
}

#[test]
fn the_layout_is_a_view_that_reads_and_writes() {
    let (gpu, len) = (gpu(), 3_000);
    let ranks = ranks_by_walking(len);
    let tree = gpu.collect(eytzinger(counter(0usize, len))).unwrap();
    assert_same(&tree.to_vec().unwrap(), &ranks);
    let mut sorted = zeros(&gpu, len);
    gpu.copy(&tree, eytzinger(&mut sorted)).unwrap();
    assert_same(&sorted.to_vec().unwrap(), &(0..len).collect::<Vec<_>>());
    let huge = eytzinger(counter(0u64, (1 << 33) + 7));
    let expected = [0, 1 << 32, 1 << 33].map(|position| rank_by_counting(position, (1 << 33) + 7));
    assert_eq!(items(&gpu, huge.step_by(1 << 32), 3), expected);
    assert_eq!(functor!([huge: [u64]] |i: u64| huge[i]).call(1 << 32), expected[1]);
    assert!(matches!(gpu.copy(&tree, eytzinger(discard())), Err(Error::InvalidArgument(_))));
}
